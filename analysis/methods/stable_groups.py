"""Reduce a partition to its large groups: fold the small ones away, or merge down to a given number."""

import heapq
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ..detection import UNASSIGNED
from ..graph import Graph
from ..sizes import least_large_size

# Twice the links of a tree: more than reactions to a few posts bring about.
CLOSE_KNIT_LINKS_A_MEMBER = 2


def fold_small(graph: Graph, labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """Move every group that is neither large nor close-knit to the remainder."""
    sizes = np.bincount(labels)
    kept = sizes >= least_large_size(sizes, graph.n_nodes)
    if not kept[sizes > 0].all():
        homes = np.repeat(labels, np.diff(graph.both_ways.indptr))
        link_ends = np.bincount(homes[homes == labels[graph.both_ways.targets]], minlength=len(sizes))
        kept |= link_ends >= 2 * CLOSE_KNIT_LINKS_A_MEMBER * sizes
    return np.where(kept[labels], labels, np.int32(UNASSIGNED))


def merge_down(graph: Graph, labels: NDArray[np.int32], n_groups: int) -> NDArray[np.int32]:
    """Keep the large groups, or the `n_groups` largest if those are more, and merge until that many remain.

    The smallest group joins the one with the most weight between them for its own strength, as it would
    if the resolution fell. It goes to the remainder if it has no link to another.
    """
    sizes = np.bincount(labels + 1)[1:]
    n_large = np.count_nonzero(sizes >= least_large_size(sizes, graph.n_nodes))
    kept = np.argsort(-sizes, kind="stable")[: max(n_large, n_groups)]
    # The spare last slot, here and below, is the one that UNASSIGNED indexes.
    number = np.full(len(sizes) + 1, UNASSIGNED, dtype=np.int32)
    number[kept] = np.arange(len(kept))
    labels = number[labels]
    if len(kept) <= n_groups:
        return labels
    strengths = np.bincount(labels + 1, graph.out_strength + graph.in_strength)[1:]
    merges = _merges(_ties(graph, labels, len(kept)), sizes[kept].tolist(), strengths.tolist(), n_groups)
    final = np.append(np.arange(len(kept), dtype=np.int32), np.int32(UNASSIGNED))
    for group, host in reversed(merges):
        final[group] = final[host]
    return final[labels]


def _ties(graph: Graph, labels: NDArray[np.int32], n_groups: int) -> list[Counter[int]]:
    """Return, for each group, the weight between it and each other group."""
    ours, theirs = np.repeat(labels, np.diff(graph.indptr)), labels[graph.targets]
    crossing = (ours != theirs) & (ours != UNASSIGNED) & (theirs != UNASSIGNED)
    pairs, pair = np.unique(ours[crossing].astype(np.int64) << 32 | theirs[crossing], return_inverse=True)
    ties: list[Counter[int]] = [Counter() for _ in range(n_groups)]
    for key, weight in zip(pairs.tolist(), np.bincount(pair, graph.weights[crossing]).tolist(), strict=True):
        source, target = divmod(key, 2**32)
        ties[source][target] += weight
        ties[target][source] += weight
    return ties


def _merges(
    ties: list[Counter[int]], sizes: list[int], strengths: list[float], n_groups: int
) -> list[tuple[int, int]]:
    """Return each group that goes, in order, with the group that takes it in."""
    queue = sorted((size, group) for group, size in enumerate(sizes))
    merges: list[tuple[int, int]] = []
    while len(sizes) - len(merges) > n_groups:
        size, group = heapq.heappop(queue)
        if size < sizes[group]:
            heapq.heappush(queue, (sizes[group], group))
            continue
        pull = {other: weight / strengths[other] for other, weight in ties[group].items()}
        host = max(pull, key=pull.__getitem__, default=UNASSIGNED)
        merges.append((group, host))
        for other, weight in ties[group].items():
            del ties[other][group]
            if other != host:
                ties[other][host] += weight
                ties[host][other] += weight
        if host != UNASSIGNED:
            sizes[host] += size
            strengths[host] += strengths[group]
    return merges
