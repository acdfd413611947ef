"""Weakly connected pieces of a graph, or of its communities."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .compiling import kernel
from .detection import UNASSIGNED
from .graph import Graph
from .partitions import checked_labels


def components(graph: Graph) -> NDArray[np.int32]:
    """Label each node with its component, ignoring direction. They are numbered in order of first node."""
    return split_disconnected(graph, np.zeros(graph.n_nodes, dtype=np.int64))


def split_disconnected(graph: Graph, labels: ArrayLike) -> NDArray[np.int32]:
    """Give each connected piece of a community its own label, in order of first node. -1 stays -1."""
    return connected_pieces(graph.indptr, graph.targets, checked_labels(labels, graph.n_nodes))


def connected_pieces(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    labels: NDArray[np.integer],
    most_links: int = 2**31,
) -> NDArray[np.int32]:
    """Like `split_disconnected`, for bare rows in which a link may stand at one end only.

    Only the first `most_links` links that a row has within its community are followed.
    """
    pieces = np.arange(len(labels), dtype=np.int32)
    _number_pieces(indptr, targets, labels.astype(np.int64), most_links, pieces)
    return pieces


@kernel
def _number_pieces(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    labels: NDArray[np.int64],
    most_links: int,
    parent: NDArray[np.int32],
) -> None:
    """Join equal labels along arcs in a union-find forest, then overwrite `parent` with piece numbers."""
    for node in range(len(labels)):
        followed = 0
        for arc in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            target = np.uint32(targets[arc])
            followed += labels[target] == labels[node]
            if followed > most_links:
                break
            # One test, which is nearly always true in a dense graph and so is predicted well.
            if (labels[target] != labels[node]) | (parent[target] == parent[node]):
                continue
            # Rem's algorithm: climb from both ends, hanging the higher branch under the lower.
            high, low = node, targets[arc]
            while parent[high] != parent[low]:
                if parent[high] < parent[low]:
                    high, low = low, high
                above = parent[high]
                parent[high] = parent[low]
                high = above
    n_pieces = 0
    for node in range(len(labels)):
        if labels[node] == UNASSIGNED:
            parent[node] = UNASSIGNED
        elif parent[node] == node:
            parent[node] = n_pieces
            n_pieces += 1
        else:
            # A parent precedes its child, so it already holds the piece's number.
            parent[node] = parent[parent[node]]
