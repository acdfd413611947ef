"""Find the groups that may be several, lumped together beside a much heavier one.

A resolution acts on a group in proportion to its share of the graph's weight (the resolution limit of
Fortunato and Barthélemy 2007). So the rungs fine enough to look inside a light group shatter a heavy one,
and no single rung shows both as they are.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..detection import UNASSIGNED
from ..engine.levels import Floats, Labels, fold_leaves, of_groups, singletons, sorted_by
from ..engine.potts import at_resolution, modularity_level
from ..engine.search import leiden_search
from ..graph import Graph
from ..partitions import ranges
from ..randomness import random_state
from ..threads import in_parallel
from .stable_evidence import Weigher, weighed

# A group is overshadowed with less than this share of another's weight, in all or for each member.
LIGHT = 0.5
# The first keeps sparse camps whole, and the second parts faint groups.
RESOLUTIONS = (0.2, 0.75)
# Parts are faint if they have this share of the links between them that their degrees predict. Two equal
# camps are kept whole from about there, so a camp is not split merely for being the smaller one.
FAINT = 0.5
# But a group with less than this share of the usual weight for each member is no peer of the heavy ones.
DWARFED = 0.2


def suspected_lumps(graph: Graph, labels: NDArray[np.int32], seed: int) -> list[Graph]:
    """Return the overshadowed groups that, each as a graph of its own, fall into parts that save some bits.

    Their ids are positions in `graph`. This only spares most groups a ladder of their own: each run of
    Leiden tries them all, side by side.
    """
    is_overshadowed = _is_overshadowed(graph, labels)
    if not is_overshadowed.any():
        return []
    apart = graph.inside_groups(np.where(is_overshadowed, labels, UNASSIGNED))
    if apart.n_nodes == 0:
        return []
    homes = labels[apart.ids]
    level = modularity_level(apart, 1.0)
    level.masses[:, 1] = apart.in_strength / np.bincount(homes, apart.in_strength)[homes]
    level.masses[:, 1] /= 1 if apart.directed else 2
    level, hosts = fold_leaves(level)
    weigher = Weigher(apart, np.ones(apart.n_nodes, dtype=np.bool_), level, hosts)
    n_links = np.bincount(homes, np.diff(apart.both_ways.indptr)) / 2

    def divisible(resolution: float) -> set[int]:
        parts = leiden_search(at_resolution(level, resolution), singletons(level.n_nodes), random_state(seed))
        totals = weigher.totals(parts)
        home_of_part = of_groups(homes.view(np.uint32), parts.take(hosts), totals.shape[1])
        by_home = np.split(totals[:, np.argsort(home_of_part)], np.cumsum(np.bincount(home_of_part)), axis=1)
        return {
            group
            for group, own in enumerate(by_home)
            if own.shape[1] > 1 and _pay_their_way(own, n_links[group])
        }

    suspects = sorted(set().union(*in_parallel(divisible, RESOLUTIONS, threaded=level.n_threads > 1)))
    by_home, starts = sorted_by(homes.view(np.uint32), singletons(len(homes)), int(homes.max()) + 1)
    return [_cut_out(apart, by_home[starts[group] : starts[group + 1]]) for group in suspects]


def are_hidden_groups(parts: Floats, lump: Graph, usual: float) -> bool:
    """Say whether the parts with these `Weigher.totals` are more than the faint sub-groups of one camp."""
    _, volumes, leaving = parts
    expected = volumes.sum() - np.sum(volumes**2) / volumes.sum()
    return bool(leaving.sum() < FAINT * expected or _strengths(lump).mean() < DWARFED * usual)


def usual_strength(graph: Graph, labels: NDArray[np.int32]) -> float:
    """Return the weight for each member in the groups where most of the weight lies."""
    weights, densities = _weights_and_densities(graph, labels)
    return float(np.average(densities, weights=weights / weights.max()))


def _pay_their_way(parts: Floats, n_links: float) -> bool:
    """Say whether the parts save more than it takes to state their numbers of links, which tells in a small group."""
    bits = weighed(parts, n_links).plain_saving * parts[0].sum()
    return bits > parts.shape[1] * math.log2(n_links)


def _cut_out(graph: Graph, nodes: Labels) -> Graph:
    """Return the graph of `nodes`, which rise and have no link to others, without reading the other rows."""
    lengths = graph.indptr[nodes + 1] - graph.indptr[nodes]
    arcs = ranges(graph.indptr[nodes], lengths)
    targets = np.searchsorted(nodes, graph.targets[arcs]).astype(np.int32)
    return Graph(
        graph.ids[nodes], np.append(0, np.cumsum(lengths)), targets, graph.weights[arcs], graph.directed
    )


def _is_overshadowed(graph: Graph, labels: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Say which accounts are in a group far lighter than the heaviest, or far sparser than most weight lies in."""
    weights, densities = _weights_and_densities(graph, labels)
    is_light = (weights < LIGHT * weights.max()) | (densities < LIGHT * usual_strength(graph, labels))
    # The spare last slot is the one that UNASSIGNED indexes.
    return np.append(is_light, False)[labels]


def _weights_and_densities(graph: Graph, labels: NDArray[np.int32]) -> tuple[Floats, Floats]:
    """Return each group's weight, in all and for each member."""
    weights = np.bincount(labels + 1, _strengths(graph))[1:].astype(np.float64, copy=False)
    return weights, weights / np.maximum(np.bincount(labels + 1)[1:], 1)


def _strengths(graph: Graph) -> Floats:
    return graph.out_strength + graph.in_strength
