"""Agreement between overlapping covers, without visiting all pairs of nodes or of communities.

A node with no membership is in no community, and so shares none with any other node.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compiling import kernel
from .detection import Memberships
from .engine.levels import intersection, of_groups, singletons, sorted_by
from .links import find
from .partitions import ranges, run_starts, sorted_pairs


def overlapping_nmi(a: Memberships, b: Memberships, n_nodes: int) -> float:
    """Return the overlapping NMI of McDaid, Greene and Hurley (2011), normalised by the larger entropy."""
    a, b = _by_node(a), _by_node(b)
    cells = _cells(a, b, n_nodes)
    sizes_a, sizes_b = np.bincount(a.communities), np.bincount(b.communities)
    shared = np.bincount(cells.cover.communities)
    entropy_a, known_a = _explained(sizes_a, sizes_b, cells.in_a, cells.in_b, shared, n_nodes)
    entropy_b, known_b = _explained(sizes_b, sizes_a, cells.in_b, cells.in_a, shared, n_nodes)
    if entropy_a == entropy_b == 0:
        # Each cover is either empty or puts everybody together.
        return float(bool(len(sizes_a)) == bool(len(sizes_b)))
    return min(max((known_a + known_b) / 2 / max(entropy_a, entropy_b), 0.0), 1.0)


def omega(a: Memberships, b: Memberships, n_nodes: int) -> float:
    """Return the omega index (Collins and Dent 1988), which on partitions is the adjusted Rand index.

    It is the share of node pairs that have equally many communities in common in both covers, less chance.
    """
    a, b = _by_node(a), _by_node(b)
    cells = _cells(a, b, n_nodes)
    pairs = n_nodes * (n_nodes - 1) // 2
    in_a, in_b = _pairs_sharing(a, n_nodes)[0], _pairs_sharing(b, n_nodes)[0]
    # Two nodes that share i communities of a and j of b share i·j cells.
    in_both, alike = _pairs_sharing(cells.cover, n_nodes, cells.in_a)
    in_neither = in_a[0] + in_b[0] - in_both[0]
    by_chance = sum(x * y for x, y in zip(in_a, in_b, strict=False))
    if by_chance == pairs**2:
        return 1.0
    return ((in_neither + alike) * pairs - by_chance) / (pairs**2 - by_chance)


class _Cells(NamedTuple):
    """The intersections of a community of one cover with a community of the other."""

    cover: Memberships  # with the cells as communities, ordered by node and then by cell
    in_a: NDArray[np.int64]
    in_b: NDArray[np.int64]


def _by_node(cover: Memberships) -> Memberships:
    return Memberships(*sorted_pairs(np.asarray(cover.nodes), np.asarray(cover.communities)))


def _cells(a: Memberships, b: Memberships, n_nodes: int) -> _Cells:
    starts = run_starts(b.nodes, n_nodes)
    counts = np.diff(starts)[a.nodes]
    columns = np.repeat(a.communities, counts), b.communities[ranges(starts[a.nodes], counts)]
    in_a, in_b = (column.view(np.uint32) for column in columns)
    cells = intersection(in_a, in_b)
    n_cells = int(cells.max()) + 1 if len(cells) else 0
    cover = Memberships(np.repeat(a.nodes, counts), cells.view(np.int32))
    return _Cells(cover, *(of_groups(column, cells, n_cells).astype(np.int64) for column in (in_a, in_b)))


def _explained(
    sizes: NDArray[Any],
    other_sizes: NDArray[Any],
    own: NDArray[Any],
    other: NDArray[Any],
    shared: NDArray[Any],
    n_nodes: int,
) -> tuple[float, float]:
    """Return a cover's entropy, and how much of it each community's best match in the other explains."""

    def h(count: NDArray[Any]) -> NDArray[np.float64]:
        return -count * np.log2(np.maximum(count, 1) / n_nodes)

    def entropy(size: NDArray[Any]) -> NDArray[np.float64]:
        return h(size) + h(n_nodes - size)

    def information(x: NDArray[Any], y: NDArray[Any], both: NDArray[Any]) -> NDArray[np.float64]:
        same, differ = h(both) + h(n_nodes - x - y + both), h(x - both) + h(y - both)
        return np.where(same > differ, entropy(x) + entropy(y) - same - differ, 0)

    def best_disjoint(size: int, candidates: NDArray[Any], touching: NDArray[Any]) -> NDArray[np.float64]:
        both = np.zeros(len(candidates), dtype=np.int64)
        both[touching] = np.minimum(candidates[touching], size)
        return np.where(both == 0, information(np.asarray(size), candidates, both), 0)

    best = np.zeros(len(sizes))
    np.maximum.at(best, own, information(sizes[own], other_sizes[other], shared))
    # Disjoint communities can match too, but only if between them they hold over half of the nodes.
    for large in np.flatnonzero(4 * sizes > n_nodes):
        best[large] = best_disjoint(sizes[large], other_sizes, other[own == large]).max(initial=best[large])
    for large in np.flatnonzero(4 * other_sizes > n_nodes):
        best = np.maximum(best, best_disjoint(other_sizes[large], sizes, own[other == large]))
    return float(entropy(sizes).sum()), float(best.sum())


def _pairs_sharing(
    cover: Memberships, n_nodes: int, family: NDArray[np.int64] | None = None
) -> tuple[list[int], int]:
    """Return how many node pairs share 0, 1, 2, ... communities, and how many share j in each of j families.

    Only pairs that share two or more are visited, with nodes of the same memberships taken as one.
    The rest follow from the sizes.
    """
    sizes = np.bincount(cover.communities)
    starts = run_starts(cover.nodes, n_nodes)
    counts = np.diff(starts)
    overlapping = np.flatnonzero(counts > 1)
    # A sum of random 64-bit codes identifies a set of communities.
    codes = np.random.default_rng(0).integers(2**64, size=len(sizes), dtype=np.uint64)
    running = np.cumsum(np.insert(codes[cover.communities], 0, 0))
    _, first, copies = np.unique(np.diff(running[starts])[overlapping], return_index=True, return_counts=True)
    kinds = overlapping[first]
    communities = cover.communities[ranges(starts[kinds], counts[kinds])]
    holders = np.repeat(np.arange(len(kinds), dtype=np.int32), counts[kinds])
    sharing = np.zeros(counts.max(initial=1) + 1, dtype=np.int64)
    alike = _count_overlaps(
        run_starts(holders, len(kinds)),
        communities,
        run_starts(communities, len(sizes)),
        holders.take(sorted_by(communities.view(np.uint32), singletons(len(holders)), len(sizes))[0]),
        copies,
        np.zeros(len(sizes), dtype=np.int64) if family is None else family,
        sharing,
        np.zeros((4, len(kinds)), dtype=np.int64),
    )
    sharing[1] = np.sum(sizes * (sizes - 1) // 2) - np.sum(sharing * np.arange(len(sharing)))
    sharing[0] = n_nodes * (n_nodes - 1) // 2 - sharing.sum()
    return sharing.tolist(), alike + int(sharing[1])


@kernel
def _count_overlaps(
    kind_starts: NDArray[np.int64],
    communities: NDArray[np.int32],
    community_starts: NDArray[np.int64],
    kinds: NDArray[np.int32],
    copies: NDArray[np.int64],
    family: NDArray[np.int64],
    sharing: NDArray[np.int64],
    scratch: NDArray[np.int64],
) -> int:
    """Fill ``sharing[2:]``, and return how many of those pairs share j communities in each of j families."""
    met, common, first_family, in_first_family = scratch[0], scratch[1], scratch[2], scratch[3]
    alike = 0
    for kind in range(len(copies)):
        own = communities[kind_starts[kind] : kind_starts[kind + 1]]
        # Whoever shares two communities is met in one that is not the largest, so that one is never read.
        largest, most = own[0], 0
        for community in own:
            if community_starts[community + 1] - community_starts[community] > most:
                largest, most = community, community_starts[community + 1] - community_starts[community]
        n_met = 0
        for community in own:
            if community == largest:
                continue
            for other in kinds[community_starts[community] : community_starts[community + 1]]:
                if other > kind:
                    break
                if common[other] == 0:
                    met[n_met], first_family[other], in_first_family[other] = other, family[community], 0
                    n_met += 1
                common[other] += 1
                in_first_family[other] += family[community] == first_family[other]
        for other in met[:n_met]:
            if find(communities, kind_starts[other], kind_starts[other + 1], largest) >= 0:
                common[other] += 1
                in_first_family[other] += family[largest] == first_family[other]
            if common[other] > 1:
                pairs = (
                    copies[kind] * copies[other] if other < kind else copies[kind] * (copies[kind] - 1) // 2
                )
                sharing[common[other]] += pairs
                alike += pairs * (in_first_family[other] * in_first_family[other] == common[other])
            common[other] = 0
    return alike
