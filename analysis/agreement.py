"""How far two results agree, whether they are partitions or overlapping covers."""

import numpy as np

from ..domain.errors import InputError
from .contingency import ami, ari, nmi
from .covers import omega, overlapping_nmi
from .detection import Detection, memberships_of

__all__ = ["agreement", "ami", "ari", "nmi", "omega", "overlapping_nmi"]


def agreement(found_a: Detection, found_b: Detection) -> dict[str, float]:
    """Return `ari` for two partitions of one graph, or `overlapping_nmi` and `omega` if either is a cover."""
    if found_a.ids is not found_b.ids and not np.array_equal(found_a.ids, found_b.ids):
        raise InputError("These results are for different accounts. Compare results for the same graph.")
    if found_a.cover is None and found_b.cover is None:
        return {"ari": ari(found_a.labels, found_b.labels)}
    covers = (memberships_of(found_a), memberships_of(found_b), len(found_a.ids))
    return {"overlapping_nmi": overlapping_nmi(*covers), "omega": omega(*covers)}
