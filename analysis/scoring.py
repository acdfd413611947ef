"""Score communities against a researcher's labels, which may cover few of the accounts.

Only main communities are scored. An unassigned account is wrong for purity, and alone for ARI, NMI and AMI.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domain.errors import InputError
from .contingency import ami, ari, nmi
from .detection import UNASSIGNED, Detection

LEFT_OUT = frozenset({"", "ambiguous"})
Z_95 = 1.959963984540054

# These keep a stored result small, whatever the labels file holds.
MOST_COMMUNITIES_LISTED = 100
MOST_LABELS_LISTED = 10
LONGEST_LABEL = 100

# A sample holds at least one member of a community with this share of the accounts.
NOTABLE_SHARE = 0.005


class MatchedLabels(NamedTuple):
    """The usable labels of a graph's accounts: node ``nodes[i]`` has the label ``names[codes[i]]``."""

    nodes: NDArray[np.int64]  # rising
    codes: NDArray[np.int64]
    names: list[str]
    unmatched: int  # labelled accounts that are not in the graph
    left_out: int  # empty or ambiguous labels


def match_labels(ids: NDArray[Any], labels: Mapping[str, str]) -> MatchedLabels:
    """Find the labelled accounts among `ids`. Labels that differ only in case or spacing are one label."""
    spellings: dict[str, str] = {}
    key_of: dict[str, str] = {}
    for label, _ in sorted(Counter(labels.values()).items(), key=lambda each: (-each[1], str(each[0]))):
        text = "" if label is None else " ".join(str(label).split())
        if text.casefold() not in LEFT_OUT:
            key_of[label] = text.casefold()
            spellings.setdefault(text.casefold(), text)
    code_of_key = {key: code for code, key in enumerate(sorted(spellings))}
    code_of = {
        str(account): code_of_key[key_of[label]] for account, label in labels.items() if label in key_of
    }
    codes = np.array([code_of.get(str(account), -1) for account in ids.tolist()], dtype=np.int64)
    nodes = np.flatnonzero(codes >= 0)
    names = [spellings[key] for key in code_of_key]
    return MatchedLabels(nodes, codes[nodes], names, len(code_of) - len(nodes), len(labels) - len(code_of))


def score_labels(found: Detection, labels: Mapping[str, str], seed: int = 0) -> dict[str, Any]:
    """Return the label scores, fit for JSON and MongoDB. With no account matched, each score is None.

    Purity is the share of the matched accounts that carry their community's commonest label, and its interval
    is Wilson's, at 95%. `labels` maps an account's id, as text, to its label.
    """
    matched = match_labels(found.ids, labels)
    n_matched, codes, communities = len(matched.nodes), matched.codes, found.labels[matched.nodes]
    counts = {
        "matched": n_matched,
        "unmatched": matched.unmatched,
        "left_out": matched.left_out,
        "coverage": n_matched / max(len(found.ids), 1),
    }
    if not n_matched:
        scores = ("purity", "purity_interval", "majority_baseline", "shuffled_baseline", "ari", "nmi", "ami")
        return counts | dict.fromkeys(scores) | {"make_up": []}
    purity = float(_in_majority(communities, codes).mean())
    return counts | {
        "purity": purity,
        "purity_interval": _wilson_interval(purity, n_matched),
        "majority_baseline": int(np.bincount(codes).max()) / n_matched,
        "shuffled_baseline": _shuffled_purity(communities, codes, seed),
        "ari": ari(communities, codes),
        "nmi": nmi(communities, codes),
        "ami": ami(communities, codes),
        "make_up": _make_up(found, matched),
    }


def compare_on_shared(
    found_a: Detection, found_b: Detection, labels: Mapping[str, str], seed: int = 0
) -> dict[str, Any]:
    """Compare two results' purity on the labelled accounts that both contain. With none, each score is None.

    `difference` is a's purity less b's. Its 95% interval is Agresti and Min's (2005) for paired proportions,
    and it `exceeds_noise` if that interval leaves out 0.
    """
    in_a, in_b = match_labels(found_a.ids, labels), match_labels(found_b.ids, labels)
    node_in_b = dict(zip(map(str, found_b.ids[in_b.nodes].tolist()), in_b.nodes.tolist(), strict=True))
    nodes_b = np.array([node_in_b.get(str(account), -1) for account in found_a.ids[in_a.nodes].tolist()])
    shared = nodes_b >= 0
    n_shared = int(shared.sum())
    if not n_shared:
        scores = ("purity_a", "purity_b", "shuffled_baseline_a", "shuffled_baseline_b")
        return {"shared": 0} | dict.fromkeys((*scores, "difference", "difference_interval", "exceeds_noise"))
    a, b, codes = found_a.labels[in_a.nodes[shared]], found_b.labels[nodes_b[shared]], in_a.codes[shared]
    right_a, right_b = _in_majority(a, codes), _in_majority(b, codes)
    only_a, only_b = int(np.sum(right_a & ~right_b)), int(np.sum(right_b & ~right_a))
    lead, padded = only_a - only_b, n_shared + 2
    margin = Z_95 * math.sqrt(only_a + only_b + 1 - lead**2 / padded)
    return {
        "shared": n_shared,
        "purity_a": float(right_a.mean()),
        "purity_b": float(right_b.mean()),
        "shuffled_baseline_a": _shuffled_purity(a, codes, seed),
        "shuffled_baseline_b": _shuffled_purity(b, codes, seed),
        "difference": lead / n_shared,
        "difference_interval": [max((lead - margin) / padded, -1.0), min((lead + margin) / padded, 1.0)],
        "exceeds_noise": abs(lead) > margin,
    }


def sample_to_label(found: Detection, size: int, seed: int = 0, exclude: Iterable[Any] = ()) -> NDArray[Any]:
    """Draw `size` ids, or all that are not in `exclude` if those are fewer, in shuffled order.

    Each community, and the unassigned, are drawn from in proportion to size, so that scores on the sample
    speak for the graph. Up to a third of the sample goes to notable communities too small to earn a draw.
    """
    if size < 1:
        raise InputError(f"The sample must hold at least 1 account, not {size}.")
    random, excluded = np.random.default_rng(seed), set(map(str, exclude))
    pool = random.permutation(
        np.flatnonzero([str(account) not in excluded for account in found.ids.tolist()])
    )
    if size >= len(pool):
        return found.ids[pool]
    pool = pool[np.argsort(found.labels[pool], kind="stable")]
    communities, first, members = np.unique(found.labels[pool], return_index=True, return_counts=True)
    overlooked = (members * size < len(pool)) & (members >= NOTABLE_SHARE * len(pool))
    reserved = np.flatnonzero(overlooked)[: size // 3]
    rest, draws = pool[~np.isin(found.labels[pool], communities[reserved])], size - len(reserved)
    # Even steps along the communities give each its share, to within one account.
    drawn = rest[(random.integers(len(rest)) + np.arange(draws) * len(rest)) // draws]
    return found.ids[random.permutation(np.concatenate([pool[first[reserved]], drawn]))]


def _tally(communities: NDArray[Any], codes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return community, label and count, ordered by community and then by falling count."""
    keys = (communities.astype(np.int64) << 32 | codes)[communities != UNASSIGNED]
    keys, counts = np.unique(keys, return_counts=True)
    order = np.lexsort((-counts, keys >> 32))
    return keys[order] >> 32, keys[order].astype(np.int32), counts[order]


def _in_majority(communities: NDArray[Any], codes: NDArray[Any]) -> NDArray[np.bool_]:
    """Say which accounts carry their community's commonest label, the first in the alphabet on a tie."""
    community, code, _ = _tally(communities, codes)
    first = np.diff(community, prepend=-1) > 0
    # The spare last slot is the one that UNASSIGNED indexes.
    commonest = np.full(communities.max() + 2, -1)
    commonest[community[first]] = code[first]
    return commonest[communities] == codes


def _shuffled_purity(communities: NDArray[Any], codes: NDArray[Any], seed: int) -> float:
    random = np.random.default_rng(seed)
    # The more labels, the less one shuffle differs from the next.
    shuffles = min(max(500_000 // len(codes), 2), 200)
    return float(
        np.mean([_in_majority(communities, random.permutation(codes)).mean() for _ in range(shuffles)])
    )


def _wilson_interval(share: float, n: int) -> list[float]:
    centre, margin = n * share + Z_95**2 / 2, Z_95 * math.sqrt(n * share * (1 - share) + Z_95**2 / 4)
    low, high = (centre - margin) / (n + Z_95**2), (centre + margin) / (n + Z_95**2)
    return [low if share > 0 else 0.0, high if share < 1 else 1.0]


def _make_up(found: Detection, matched: MatchedLabels) -> list[dict[str, Any]]:
    community, code, count = _tally(found.labels[matched.nodes], matched.codes)
    bounds = np.flatnonzero(np.diff(community, prepend=-1, append=found.n_communities)).tolist()
    return [
        {
            "community": int(community[start]),
            "size": int(found.sizes[community[start]]),
            "labelled": int(count[start:stop].sum()),
            "labels": [
                {"label": matched.names[code[row]][:LONGEST_LABEL], "count": int(count[row])}
                for row in range(start, stop)[:MOST_LABELS_LISTED]
            ],
        }
        for start, stop in pairwise(bounds[: MOST_COMMUNITIES_LISTED + 1])
    ]
