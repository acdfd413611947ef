"""Generalised k-means (Hajij, Said and Todd 2020): cells by distance, and centres by PageRank."""

from heapq import heappop, heappush
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...domain.errors import InputError
from ..compiling import kernel
from ..detection import UNASSIGNED, Grouping
from ..graph import Graph, Rows
from ..randomness import random_state
from .louvain import louvain
from .voting import add_vote, ballot_box, leaders

DAMPING = 0.85
MOST_ROUNDS = 50
# The largest relative error in a PageRank. Only each cell's top node is read.
RANK_TOLERANCE = 1e-3
# Keeps every path finite where a weight, such as one that decays with time, is all but 0.
LONGEST_ARC = 1e295


def kmeans(
    graph: Graph, seed: int, *, k: int | None = None, start: Literal["spread", "pagerank"] = "spread"
) -> Grouping:
    """Give each node to its nearest centre and move each centre to its cell's top PageRank, until they recur.

    Rounds seldom move a centre to another group, so `start="spread"` begins with the centre of each community
    of a Louvain run, largest first. Any further centres, and all with `start="pagerank"`, are drawn in
    proportion to PageRank. By default `k` is the number of those communities. Components with no centre stay
    unassigned.
    """
    if k is not None and not 1 <= k <= graph.n_nodes:
        raise InputError(f"k must be from 1 to the number of accounts, {graph.n_nodes:,}, not {k}.")
    centres = _first_centres(graph, seed, k, start)
    seen = {centres.tobytes()}
    while True:
        labels = nearest_centre(graph, centres)
        centres = np.sort(_top_of_each(labels, cell_pagerank(graph, labels)))
        settled = centres.tobytes() in seen
        if settled or len(seen) == MOST_ROUNDS:
            return Grouping(labels, details={"k": len(centres), "rounds": len(seen), "settled": settled})
        seen.add(centres.tobytes())


def nearest_centre(graph: Graph, centres: NDArray[np.int64]) -> NDArray[np.int32]:
    """Label each node with the index of the centre nearest along its arcs, each of length 1/weight.

    Nodes that reach no centre join the nearest labelled node, ignoring direction. A node with several
    neighbours nearer to a centre takes the label that has most of its weight, and then the lowest. Without
    weights that only breaks ties; with them it keeps one heavy stray arc from outvoting many lighter ones.
    """
    labels = np.full(graph.n_nodes, UNASSIGNED, dtype=np.int32)
    labels[centres] = np.arange(len(centres))
    if graph.directed:
        _spread(graph.incoming, graph.outgoing, labels, dead_end=0)
    _spread(graph.both_ways, graph.both_ways, labels, dead_end=1)
    return labels


def cell_pagerank(graph: Graph, labels: NDArray[np.int32]) -> NDArray[np.float64]:
    """Return each node's PageRank within its own cell's subgraph, up to a factor for each cell."""
    starts = np.zeros(graph.n_nodes + 1, dtype=np.int64)
    targets, shares = np.empty_like(graph.targets), np.empty_like(graph.weights)
    _inner_shares(*graph.outgoing, labels, starts, targets, shares)
    rank = np.zeros(graph.n_nodes)
    _push_rank(starts, targets, shares, rank, np.ones(graph.n_nodes))
    return rank


def _first_centres(graph: Graph, seed: int, k: int | None, start: str) -> NDArray[np.int64]:
    # Ordering by weight over exponential noise is drawing without replacement in proportion to weight.
    noise = np.random.default_rng(random_state(seed, 1)).exponential(size=graph.n_nodes)
    priority = cell_pagerank(graph, np.zeros(graph.n_nodes, dtype=np.int32)) / noise
    if start == "spread" or k is None:
        groups = louvain(graph, seed).labels
        first = _top_of_each(groups, cell_pagerank(graph, groups))
        k = k or len(first)
        if start == "spread":
            priority[first[np.argsort(-np.bincount(groups)[groups[first]], kind="stable")[:k]]] = np.inf
    return np.sort(np.argpartition(-priority, k - 1)[:k])


def _top_of_each(labels: NDArray[np.int32], values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return, for each label in use, the first of its nodes with the highest value."""
    # The spare last slot is the one that UNASSIGNED indexes.
    highest = np.zeros(labels.max() + 2)
    np.maximum.at(highest, labels, values)
    tops = np.flatnonzero((values == highest[labels]) & (labels != UNASSIGNED))
    return tops[np.unique(labels[tops], return_index=True)[1]]


def _spread(outward: Rows, back: Rows, labels: NDArray[np.int32], dead_end: int) -> None:
    """Label all that `outward` reaches from labelled nodes. Rows as short as `dead_end` lead nowhere new."""
    distance, order = np.where(labels == UNASSIGNED, np.inf, 0), np.empty_like(labels)
    sources = np.flatnonzero(labels != UNASSIGNED)
    if len(sources) == len(labels):
        return
    order[: len(sources)] = sources
    n_settled = _search(*outward, dead_end, len(sources), order, distance)
    dead_ends = np.flatnonzero(
        (distance < np.inf) & (labels == UNASSIGNED) & (np.diff(outward.indptr) <= dead_end)
    )
    reached = np.concatenate([order[len(sources) : n_settled], dead_ends.astype(np.int32)])
    _inherit(*back, reached, distance, labels, *ballot_box(int(labels.max()) + 1))


@kernel(allocates=True)
def _search(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    weights: NDArray[np.float64],
    dead_end: int,
    n_sources: int,
    order: NDArray[np.int32],
    distance: NDArray[np.float64],
) -> int:
    """Run Dijkstra's search from the nodes that open `order`, append those it settles, and return the total.

    Dead ends, most of a discussion, get their distance but stay out of the heap and of `order`.
    """
    heap = [(0.0, order[0])][:0]
    n_settled = 0
    while n_settled < n_sources or heap:
        if n_settled >= n_sources:
            length, nearest = heappop(heap)
            if length > distance[nearest]:
                continue
            order[n_settled] = nearest
        node = order[n_settled]
        n_settled += 1
        for arc in range(indptr[node], indptr[node + 1]):
            target, length = targets[arc], distance[node] + min(1 / weights[arc], LONGEST_ARC)
            if length < distance[target]:
                distance[target] = length
                if indptr[target + 1] - indptr[target] > dead_end:
                    heappush(heap, (length, target))
    return n_settled


@kernel
def _inherit(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    weights: NDArray[np.float64],
    nodes: NDArray[np.int32],
    distance: NDArray[np.float64],
    labels: NDArray[np.int32],
    tally: NDArray[np.float64],
    candidates: NDArray[np.int32],
) -> None:
    """Give each of `nodes`, in turn, the heaviest label among its neighbours that are nearer a centre."""
    for node in nodes:
        n_candidates = 0
        for arc in range(indptr[node], indptr[node + 1]):
            step = targets[arc]
            # The sum covers a step so short that rounding loses it.
            through = distance[step] + min(1 / weights[arc], LONGEST_ARC)
            nearer = distance[step] < distance[node] or through == distance[node]
            if nearer and labels[step] != UNASSIGNED:
                n_candidates = add_vote(tally, candidates, n_candidates, labels[step], weights[arc])
        n_leaders, _ = leaders(tally, candidates, n_candidates)
        labels[node] = candidates[0]
        for index in range(1, n_leaders):
            labels[node] = min(labels[node], candidates[index])


@kernel
def _inner_shares(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    weights: NDArray[np.float64],
    labels: NDArray[np.int32],
    inner_indptr: NDArray[np.int64],
    inner_targets: NDArray[np.int32],
    shares: NDArray[np.float64],
) -> None:
    """Keep the arcs inside cells, each with the share of its source's rank that it passes on."""
    used = 0
    for node in range(len(labels)):
        strength = 0.0
        for arc in range(indptr[node], indptr[node + 1]):
            if labels[targets[arc]] == labels[node]:
                inner_targets[used], shares[used] = targets[arc], weights[arc]
                strength += weights[arc]
                used += 1
        for arc in range(inner_indptr[node], used):
            shares[arc] = DAMPING * (shares[arc] / strength)  # 1/strength alone can overflow
        inner_indptr[node + 1] = used


@kernel
def _push_rank(
    indptr: NDArray[np.int64],
    targets: NDArray[np.int32],
    shares: NDArray[np.float64],
    rank: NDArray[np.float64],
    pending: NDArray[np.float64],
) -> None:
    """Solve rank = 1 + sharesᵀ·rank. Dead ends pass nothing on, which only rescales their cell's ranks."""
    moving = True
    while moving:
        moving = False
        for node in range(len(rank)):
            if pending[node] > RANK_TOLERANCE:
                passed, pending[node], moving = pending[node], 0, True
                rank[node] += passed
                for arc in range(indptr[node], indptr[node + 1]):
                    pending[targets[arc]] += passed * shares[arc]
