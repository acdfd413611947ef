"""What a method returns, and the numbered result that callers get."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

UNASSIGNED = -1


class Memberships(NamedTuple):
    """One entry for each community that a node belongs to."""

    nodes: NDArray[np.int32]
    communities: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Grouping:
    """A method's raw answer, with communities numbered in any way."""

    labels: NDArray[np.int32]  # each node's main community, or UNASSIGNED
    cover: Memberships | None = None  # only from overlapping methods; it includes the main communities
    confidence: NDArray[np.float64] | None = None  # for each node, from 0 to 1
    details: dict[str, Any] = field(default_factory=dict)  # small, and fit for JSON


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Detection(Grouping):
    """The communities that a method found, numbered from 0 by falling size. `labels` is aligned with `ids`."""

    ids: NDArray[Any]
    method: str
    seed: int
    parameters: dict[str, Any]
    sizes: NDArray[np.int64]

    def __repr__(self) -> str:
        return f"Detection({self.method}: {self.n_communities:,} communities, {self.unassigned:,} unassigned)"

    @property
    def n_communities(self) -> int:
        return len(self.sizes)

    @property
    def unassigned(self) -> int:
        return int(np.count_nonzero(self.labels == UNASSIGNED))

    @cached_property
    def memberships(self) -> Memberships:
        """Every membership, ordered by community and then by node. Unassigned nodes have none."""
        nodes, communities = memberships_of(self)
        keys = np.sort(communities.astype(np.int64) << 32 | nodes)
        return Memberships(keys.astype(np.int32), (keys >> 32).astype(np.int32))

    @cached_property
    def communities(self) -> list[NDArray[Any]]:
        """The ids in each community, largest first. They overlap in a cover."""
        return np.split(self.ids[self.memberships.nodes], np.cumsum(self.sizes))[:-1]


def memberships_of(grouping: Grouping) -> Memberships:
    """Return every membership, in the order that is at hand: that of the cover, or else of the nodes."""
    if grouping.cover is not None:
        return grouping.cover
    nodes = np.flatnonzero(grouping.labels != UNASSIGNED).astype(np.int32)
    return Memberships(nodes, grouping.labels[nodes])


def number_by_size(
    grouping: Grouping, ids: NDArray[Any], method: str, seed: int, parameters: dict[str, Any]
) -> Detection:
    """Number the communities by falling size. Those of equal size keep the method's order."""
    cover = grouping.cover
    sizes = np.bincount((grouping.labels if cover is None else cover.communities) + 1)[1:]
    used = np.flatnonzero(sizes)
    order = used[np.argsort(-sizes[used], kind="stable")]
    # The spare last slot is the one that UNASSIGNED indexes.
    number = np.full(len(sizes) + 1, UNASSIGNED, dtype=np.int32)
    number[order] = np.arange(len(order))
    return Detection(
        labels=number[grouping.labels],
        cover=None if cover is None else Memberships(cover.nodes, number[cover.communities]),
        confidence=grouping.confidence,
        details=grouping.details,
        ids=ids,
        method=method,
        seed=seed,
        parameters=parameters,
        sizes=sizes[order],
    )
