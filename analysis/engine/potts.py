"""Moving and refining under modularity or the Constant Potts Model.

Both reward the weight inside communities, less what is expected there. A node has two masses, and the weight
expected between two groups is the first mass of each times the second of the other. Modularity takes the
masses from the strengths, and the Constant Potts Model from the number of accounts.
"""

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from ...domain.errors import InputError
from ..graph import Graph
from ..partitions import ranges
from ..threads import in_parallel
from .levels import Labels, Level, first_level, fold_leaves, singletons
from .potts_moves import grow_parts, move_nodes, sow

# A large level with many links to a node starts with sweeps in lanes, which can run on separate cores.
DENSE_DEGREE = 16
DENSE_LINKS = 400_000
DENSE_NODES = 4000
LANES = 2  # fixed, because the result depends on it
EXCHANGES = 2  # how often in a sweep the lanes learn of each other's moves
MOST_LANE_SWEEPS = 8
# Once the nodes that move hold less than this share of the links, a queue is quicker than a sweep.
FEW_MOVERS = 0.03


def checked_resolution(resolution: float) -> float:
    if not 0 < resolution < math.inf:
        raise InputError(f"The resolution must be a number above 0, not {resolution}.")
    return resolution


def modularity_level(graph: Graph, resolution: float) -> Level:
    total = graph.out_strength.sum() * (1 if graph.directed else 2)
    masses = np.empty((graph.n_nodes, 2))
    masses[:, 0] = graph.out_strength
    masses[:, 1] = graph.in_strength / total * resolution
    return first_level(graph.both_ways, masses)


def at_resolution(level: Level, resolution: float) -> Level:
    """Return the level with its resolution multiplied by this one."""
    return level._replace(masses=level.masses * math.sqrt(resolution))


def folded_modularity_level(graph: Graph, resolution: float) -> tuple[Level, Labels]:
    """Return the level to search, and each node's place there.

    Up to a resolution of 1, a node with one neighbour always gains by joining it (Lu et al. 2015).
    """
    level = modularity_level(graph, checked_resolution(resolution))
    return fold_leaves(level) if resolution <= 1 else (level, singletons(graph.n_nodes))


def cpm_level(graph: Graph, resolution: float) -> Level:
    mass = (resolution if graph.directed else resolution / 2) ** 0.5
    return first_level(graph.both_ways, np.full((graph.n_nodes, 2), mass))


class Potts:
    """The objective that a level's two masses define."""

    def merged(self, labels: Labels, n_groups: int) -> Self:
        return self

    def move(self, level: Level, labels: Labels, order: Labels) -> None:
        if _is_dense(level):
            order = _sweep_in_lanes(level, labels, order)
        move_nodes(level, labels, order, revisit=True)


def refine(level: Level, labels: Labels, order: Labels) -> Labels:
    """Split each community into connected parts, each named after a member."""
    # Merging pairs and triples would leave a dense level nearly all of its links.
    large, n_nodes, n_threads = _is_dense(level), level.n_nodes, level.n_threads
    if n_threads == 1:
        return grow_parts(level, labels, order, large=large)
    # Communities do not affect each other, so each thread takes some of them.
    threads = ((np.cumsum(np.bincount(labels)) - 1) * n_threads // n_nodes).take(labels)
    in_order = threads.take(order)
    shares = in_parallel(
        lambda thread: grow_parts(level, labels, order[in_order == thread], large=large), range(n_threads)
    )
    return np.stack(shares).take(threads * n_nodes + singletons(n_nodes))


def _is_dense(level: Level) -> bool:
    return level.n_nodes >= DENSE_NODES and len(level.targets) >= max(
        DENSE_LINKS, DENSE_DEGREE * level.n_nodes
    )


def _sweep_in_lanes(level: Level, labels: Labels, order: Labels) -> Labels:
    """Sweep while many nodes move, each lane on its own copy of the labels. Return the nodes still in doubt."""
    degrees, n_shares = level.degrees, EXCHANGES * LANES
    links_so_far = np.cumsum(degrees.take(order))
    shares = np.split(
        order, np.searchsorted(links_so_far, np.arange(1, n_shares) * links_so_far[-1] // n_shares)
    )
    if np.array_equal(labels, singletons(level.n_nodes)):
        _sweep(labels, shares, lambda own, nodes: sow(level, own, nodes))
    for _ in range(MOST_LANE_SWEEPS):
        before = labels.copy()
        _sweep(labels, shares, lambda own, nodes: move_nodes(level, own, nodes, revisit=False))
        in_doubt = labels != before
        lengths = degrees[in_doubt]
        if lengths.sum() < FEW_MOVERS * len(level.targets):
            neighbours = level.targets[ranges(level.indptr.view(np.int64)[:-1][in_doubt], lengths)]
            in_doubt[neighbours[labels[neighbours] != np.repeat(labels[in_doubt], lengths)]] = True
            return order[in_doubt[order]]
    return order


def _sweep(labels: Labels, shares: list[Labels], step: Callable[[Labels, Labels], None]) -> None:
    def run_lane(nodes: Labels) -> Labels:
        own = labels.copy()
        step(own, nodes)
        return own.take(nodes)

    for first in range(0, len(shares), LANES):
        lanes = shares[first : first + LANES]
        for nodes, chosen in zip(lanes, in_parallel(run_lane, lanes), strict=True):
            labels[nodes] = chosen
