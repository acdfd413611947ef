"""Who votes for labels, and the count: a dense tally with a list of the candidates that got any vote.

Indices are cast to unsigned, which spares Numba a test for a negative one at every access.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..graph import Graph
from ..partitions import Whole
from ..randomness import RandomState, shuffle

BLOCKS = 128
LONG_ROW = 256


class Dealt(NamedTuple):
    """Nodes dealt into rows in random order. A leaf has one neighbour, its host, and shares its row."""

    is_leaf: NDArray[np.bool_]
    hosts: NDArray[np.int32]  # for each row, its one node that is not a leaf
    row_of: NDArray[np.int32]


def deal_rows(graph: Graph, state: RandomState) -> Dealt:
    """Shuffle the nodes that are not leaves. Of a lone pair, the first node is the host of the second."""
    rows = graph.both_ways
    is_leaf = np.diff(rows.indptr) == 1
    leaves = np.flatnonzero(is_leaf)
    neighbours = rows.targets.take(rows.indptr.take(leaves))
    is_leaf[leaves[is_leaf.take(neighbours) & (leaves < neighbours)]] = False
    hosts = np.flatnonzero(~is_leaf).astype(np.int32)
    shuffle(state, hosts)
    hosts = _in_runs_of_like_degree(hosts, np.diff(rows.indptr))
    row_of = np.zeros(graph.n_nodes, dtype=np.int32)
    row_of[hosts] = np.arange(len(hosts))
    # The host of a pair is among `leaves` too, and keeps its row.
    row_of[leaves] += row_of.take(neighbours)
    return Dealt(is_leaf, hosts, row_of)


def _in_runs_of_like_degree(nodes: NDArray[np.int32], degrees: NDArray[np.int64]) -> NDArray[np.int32]:
    """Sort each of many short blocks by degree, so that the processor can guess how long the next row is.

    Neighbours hardly ever share a block, so their turns still come in random order.
    """
    blocks = np.arange(len(nodes)) * BLOCKS // len(nodes)
    keys = blocks * LONG_ROW + np.minimum(degrees.take(nodes), LONG_ROW - 1)
    return nodes.take(np.argsort(keys.astype(np.uint16), kind="stable"))


def ballot_box(n_labels: int) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Return an empty tally, and room for its candidates."""
    return np.zeros(n_labels), np.empty(n_labels + 1, dtype=np.int32)


@kernel
def add_vote(
    tally: NDArray[np.float64], candidates: NDArray[np.int32], n_candidates: Whole, label: Whole, vote: float
) -> int:
    """Add a positive vote, and return the new number of candidates."""
    # No branch to mispredict: the slot is simply written again if the label was not new.
    slot = np.uint32(label)
    candidates[np.uint32(n_candidates)] = label
    n_candidates += tally[slot] == 0
    tally[slot] += vote
    return n_candidates


@kernel
def leaders(
    tally: NDArray[np.float64], candidates: NDArray[np.int32], n_candidates: Whole
) -> tuple[int, float]:
    """Move the labels with the most votes to the front and clear the tally. Return their number and votes."""
    most = 0.0
    for index in range(np.uint32(n_candidates)):
        most = max(most, tally[np.uint32(candidates[index])])
    n_leaders = 0
    for index in range(np.uint32(n_candidates)):
        label = np.uint32(candidates[index])
        candidates[np.uint32(n_leaders)] = label
        n_leaders += tally[label] == most
        tally[label] = 0
    return n_leaders, most
