"""The graph as OSLOM reads it: each node's neighbours, with the arcs to and from each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...graph import Graph
from ...partitions import Whole

Nodes = NDArray[np.int32]
Records = Any  # a structured array; kernels read its fields as attributes, which type checkers cannot follow

# "Out" is from the row's node to its neighbour. "Relative" is the weight over the expected weight.
LINK = np.dtype(
    [(f"{side}_{what}", np.float32) for what in ("arcs", "weight", "relative") for side in ("out", "in")]
)
DEGREES = np.dtype([("out_degree", np.float64), ("in_degree", np.float64)])
# All the links between one node and one group. `other` is whichever of the two varies within a tally.
TIES = np.dtype(
    [("other", np.int32), ("inside", np.bool_), *((name, np.float64) for name in LINK.fields or ())],
    align=True,
)
# A group's sums. `neighbours` counts the nodes outside it that have a link with it.
TOTALS = np.dtype([(name, np.float64) for name in ("size", "out_degree", "in_degree", "arcs", "neighbours")])
# Numba compiles a kernel again for each plain constant that another kernel passes to it, but not for these.
YES: Any = np.True_
NO: Any = np.False_
LIGHTEST = 1e-30  # of the heaviest weight; anything less would vanish in single precision
# The null model takes weights to be exponential, of which 98% lie below this many times the mean. Counts of
# retweets have a far longer tail, and at face value the heaviest would pass for modules in a random graph.
HEAVIEST = 4


class NullModel(NamedTuple):
    """What rewiring keeps, beside the degrees. An undirected link counts as an arc each way."""

    n_nodes: int
    n_arcs: float
    directed: bool
    weighted: bool


class Network(NamedTuple):
    """Row i lists node i's neighbours in either direction. A pair may be joined by many arcs."""

    indptr: NDArray[np.int64]
    neighbours: Nodes
    links: Records
    degrees: Records
    null: NullModel


class Tally(NamedTuple):
    """Room for one thread to add up ties. Between uses, every slot is -1."""

    slots: NDArray[np.int32]  # where in `ties` each node or group stands
    ties: Records
    # One record, for the group under test. Numba would free a kernel's own array under a record in use.
    totals: Records


def new_tally(size: int) -> Tally:
    return Tally(np.full(size, -1, dtype=np.int32), np.empty(size, dtype=TIES), np.zeros(1, dtype=TOTALS))


def from_graph(graph: Graph) -> Network:
    """Convert a graph. Weights that are all equal say nothing, and are ignored."""
    indptr, neighbours, _ = graph.both_ways
    pairs = np.repeat(np.arange(graph.n_nodes) << 32, np.diff(indptr)) | neighbours
    sources, targets = graph.sources.astype(np.int64), graph.targets.astype(np.int64)
    weights = capped(graph.weights)
    links = np.zeros(len(neighbours), dtype=LINK)
    for side, arcs in (("out", sources << 32 | targets), ("in", targets << 32 | sources)):
        places = np.searchsorted(pairs, arcs)
        links[f"{side}_arcs"][places] = 1
        links[f"{side}_weight"][places] = weights
    return from_rows(indptr, neighbours, links, graph.directed, bool(weights.min() < 1))


def capped(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Lower the heaviest weights to HEAVIEST times the mean that results, and scale the largest to 1."""
    weights = np.maximum(weights / weights.max(), np.finfo(np.float64).tiny)
    rising = np.sort(weights)
    totals, n_above = np.cumsum(rising), np.arange(len(rising))[::-1]
    last_kept = np.flatnonzero(rising * (len(rising) / HEAVIEST - n_above) <= totals)[-1]
    cap = rising[-1]
    if n_above[last_kept]:
        cap = totals[last_kept] / (len(rising) / HEAVIEST - n_above[last_kept])
    return np.maximum(np.minimum(weights, cap) / cap, LIGHTEST)


def from_rows(
    indptr: NDArray[np.int64], neighbours: Nodes, links: Records, directed: bool, weighted: bool
) -> Network:
    """Complete rows of arcs and weights with the degrees and the relative weights."""
    degrees = np.zeros(len(indptr) - 1, dtype=DEGREES)
    n_arcs = _count_degrees(indptr, links, degrees)
    if weighted:
        _relate_weights(indptr, neighbours, links, degrees)
    return Network(indptr, neighbours, links, degrees, NullModel(len(degrees), n_arcs, directed, weighted))


def induced(network: Network, nodes: Nodes, tally: Tally) -> Network:
    """Return the links among `nodes` as a network of its own, in which node i is ``nodes[i]``."""
    indptr, neighbours, kept = _rows_among(network.indptr, network.neighbours, nodes, tally.slots)
    return from_rows(indptr, neighbours, network.links[kept], network.null.directed, network.null.weighted)


@kernel
def open_ties(ties: Any, other: Whole) -> None:
    ties.other = other
    ties.inside = False
    ties.out_arcs = ties.in_arcs = 0.0
    ties.out_weight = ties.in_weight = 0.0
    ties.out_relative = ties.in_relative = 0.0


@kernel
def _count_degrees(indptr: NDArray[np.int64], links: Records, degrees: Records) -> float:
    n_arcs = 0.0
    for node in range(len(degrees)):
        for link in range(indptr[node], indptr[node + 1]):
            degrees[node].out_degree += links[link].out_arcs
            degrees[node].in_degree += links[link].in_arcs
        n_arcs += degrees[node].out_degree
    return n_arcs


@kernel(allocates=True)
def _relate_weights(indptr: NDArray[np.int64], neighbours: Nodes, links: Records, degrees: Records) -> None:
    """Divide each weight by the harmonic mean of the source's mean outgoing and the target's mean incoming."""
    out_mean, in_mean = np.zeros(len(degrees)), np.zeros(len(degrees))
    for node in range(len(degrees)):
        for place in range(indptr[node], indptr[node + 1]):
            out_mean[node] += links[place].out_weight / max(degrees[node].out_degree, 1.0)
            in_mean[node] += links[place].in_weight / max(degrees[node].in_degree, 1.0)
    for node in range(len(degrees)):
        for place in range(indptr[node], indptr[node + 1]):
            link, neighbour = links[place], neighbours[place]
            if link.out_arcs > 0:
                link.out_relative = link.out_weight * (0.5 / out_mean[node] + 0.5 / in_mean[neighbour])
            if link.in_arcs > 0:
                link.in_relative = link.in_weight * (0.5 / out_mean[neighbour] + 0.5 / in_mean[node])


@kernel(allocates=True)
def _rows_among(
    indptr: NDArray[np.int64], neighbours: Nodes, nodes: Nodes, slots: NDArray[np.int32]
) -> tuple[NDArray[np.int64], Nodes, NDArray[np.int64]]:
    most = 0
    for slot, node in enumerate(nodes):
        slots[node] = slot
        most += indptr[node + 1] - indptr[node]
    starts = np.zeros(len(nodes) + 1, dtype=np.int64)
    renumbered, kept = np.empty(most, dtype=np.int32), np.empty(most, dtype=np.int64)
    count = 0
    for slot, node in enumerate(nodes):
        for link in range(indptr[node], indptr[node + 1]):
            if slots[neighbours[link]] >= 0:
                renumbered[count], kept[count] = slots[neighbours[link]], link
                count += 1
        starts[slot + 1] = count
    for node in nodes:
        slots[node] = -1
    return starts, renumbered[:count], kept[:count]
