"""The simple undirected graph under a `Graph`, its parts inside communities, and its triangles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compiling import kernel
from .detection import Memberships
from .graph import Graph
from .partitions import Whole, run_starts


class Links(NamedTuple):
    """Each linked pair once, in the row of the end with fewer arcs, so that a hub's row is short."""

    indptr: NDArray[np.int64]
    targets: NDArray[np.int32]
    arcs: NDArray[np.uint8]  # 2 for a mutual or undirected link, else 1
    weights: NDArray[np.float64]  # of those arcs together

    def row_sums(self, values: NDArray[np.number]) -> NDArray[np.float64]:
        """Add up, for each node, the values of the links in its row."""
        sums = np.zeros(len(self.indptr) - 1)
        _add_to_ends(self.indptr, self.targets, values.astype(np.float64), sums, False)
        return sums

    def node_sums(self, values: NDArray[np.number]) -> NDArray[np.float64]:
        """Add up, for each node, the values of all its links."""
        sums = np.zeros(len(self.indptr) - 1)
        _add_to_ends(self.indptr, self.targets, values.astype(np.float64), sums, True)
        return sums


def simple_links(graph: Graph) -> Links:
    """Merge the arcs between each pair of nodes."""
    degrees = np.diff(graph.indptr) + np.bincount(graph.targets, minlength=graph.n_nodes)
    links = _room_for(graph.n_nodes, len(graph.targets))
    _orient(graph.indptr, graph.targets, graph.weights, degrees, links.indptr, links.targets, links.weights)
    _merge_repeats(*links, np.full(graph.n_nodes, -1))
    return _trimmed(links)


def inner_links(links: Links, cover: Memberships) -> Links:
    """Return the communities' induced subgraphs side by side, with a node for each membership.

    `cover` must be ordered by node and then by community.
    """
    starts = run_starts(cover.nodes, len(links.indptr) - 1)
    inner = _room_for(len(cover.nodes), int(np.sum(np.diff(starts) * np.diff(links.indptr))))
    _copy_inner(*links, starts, cover.communities, *inner)
    return _trimmed(inner)


def clustering(links: Links) -> NDArray[np.float64]:
    """Return each node's clustering coefficient (Fagiolo 2007), ignoring weights.

    With A the 0/1 adjacency matrix and k the in- plus out-degree, it is
    (A + Aᵀ)³ᵢᵢ / (2·[k(k − 1) − 2·mutual partners]). With every arc mutual, that is the ordinary coefficient.
    """
    n_nodes = len(links.indptr) - 1
    triangles = np.zeros(n_nodes, dtype=np.int64)
    _count_triangles(links.indptr, links.targets, links.arcs, np.zeros(n_nodes, dtype=np.uint8), triangles)
    possible = links.node_sums(links.arcs) ** 2 - links.node_sums(links.arcs**2)
    return triangles / np.maximum(possible, 1)


def _room_for(n_nodes: int, n_links: int) -> Links:
    indptr = np.zeros(n_nodes + 1, dtype=np.int64)
    return Links(indptr, np.empty(n_links, np.int32), np.empty(n_links, np.uint8), np.empty(n_links))


def _trimmed(links: Links) -> Links:
    used = links.indptr[-1]
    return Links(links.indptr, links.targets[:used], links.arcs[:used], links.weights[:used])


@kernel
def _add_to_ends(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    values: NDArray[np.float64],
    sums: NDArray[np.float64],
    both_ends: bool,
) -> None:
    for node in range(len(sums)):
        for link in range(indptr[node], indptr[node + 1]):
            sums[node] += values[link]
            if both_ends:
                sums[targets[link]] += values[link]


@kernel
def _orient(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    weights: NDArray[np.float64],
    degrees: NDArray[np.int64],
    new_indptr: NDArray[np.int64],
    new_targets: NDArray[np.int32],
    new_weights: NDArray[np.float64],
) -> None:
    """Sort the arcs by their end of lower degree: count the rows, then fill each from its end."""
    for filling in range(2):
        for source in range(len(degrees)):
            for arc in range(indptr[source], indptr[source + 1]):
                target = targets[arc]
                forward = (degrees[source] << 32 | source) < (degrees[target] << 32 | target)
                low = source if forward else target
                if filling:
                    new_indptr[low] -= 1
                    new_targets[new_indptr[low]] = source + target - low
                    new_weights[new_indptr[low]] = weights[arc]
                else:
                    new_indptr[low] += 1
        if not filling:
            for node in range(len(degrees)):
                new_indptr[node + 1] += new_indptr[node]


@kernel
def _merge_repeats(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    arcs: NDArray[np.uint8],
    weights: NDArray[np.float64],
    last_slot: NDArray[np.int64],
) -> None:
    used = 0
    for node in range(len(last_slot)):
        first, indptr[node] = indptr[node], used
        for arc in range(first, indptr[node + 1]):
            target = targets[arc]
            if last_slot[target] >= indptr[node]:
                arcs[last_slot[target]] = 2
                weights[last_slot[target]] += weights[arc]
            else:
                last_slot[target] = used
                targets[used], arcs[used], weights[used] = target, 1, weights[arc]
                used += 1
    indptr[-1] = used


@kernel
def _copy_inner(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    arcs: NDArray[np.uint8],
    weights: NDArray[np.float64],
    starts: NDArray[np.int64],
    communities: NDArray[np.int32],
    new_indptr: NDArray[np.int64],
    new_targets: NDArray[np.int32],
    new_arcs: NDArray[np.uint8],
    new_weights: NDArray[np.float64],
) -> None:
    used = 0
    for node in range(len(starts) - 1):
        for member in range(starts[node], starts[node + 1]):
            for link in range(indptr[node], indptr[node + 1]):
                target = targets[link]
                fellow = find(communities, starts[target], starts[target + 1], communities[member])
                if fellow >= 0:
                    new_targets[used], new_arcs[used], new_weights[used] = fellow, arcs[link], weights[link]
                    used += 1
            new_indptr[member + 1] = used


@kernel
def _count_triangles(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    arcs: NDArray[np.uint8],
    arcs_to: NDArray[np.uint8],
    triangles: NDArray[np.int64],
) -> None:
    """Find each triangle from its corner of lowest degree, in O(m·√m), and count its choices of arcs."""
    for low in range(len(triangles)):
        if indptr[low + 1] - indptr[low] < 2:
            continue
        row = range(indptr[low], indptr[low + 1])
        for link in row:
            arcs_to[targets[link]] = arcs[link]
        for link in row:
            middle, first_side, found = targets[link], np.int64(arcs[link]), 0
            # Unsigned indices spare the innermost loop Numba's test for negative ones.
            for onward in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
                high = np.uint32(targets[onward])
                ways = first_side * np.int64(arcs[onward]) * np.int64(arcs_to[high])
                triangles[high] += ways
                found += ways
            triangles[low] += found
            triangles[middle] += found
        for link in row:
            arcs_to[targets[link]] = 0


@kernel
def find(values: NDArray[np.int32], start: Whole, stop: Whole, wanted: np.int32) -> int:
    """Return where `wanted` stands in the rising ``values[start:stop]``, or -1."""
    while start < stop:
        middle = (start + stop) >> 1
        if values[middle] == wanted:
            return middle
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return -1
