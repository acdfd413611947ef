"""Find the groups that may be several, lumped together beside a much heavier one.

A resolution acts on a group in proportion to its share of the graph's weight (the resolution limit of
Fortunato and Barthélemy 2007). So the rungs fine enough to look inside a light group shatter a heavy one,
and no single rung shows both as they are.
"""

import numpy as np
from numpy.typing import NDArray

from ..detection import UNASSIGNED
from ..engine.levels import fold_leaves, of_groups, singletons
from ..engine.potts import at_resolution, modularity_level
from ..engine.search import leiden_search
from ..graph import Graph
from ..randomness import random_state
from ..threads import in_parallel
from .stable_evidence import Weigher, weighed

# A group is overshadowed with less than this share of another's weight, in all or for each member.
LIGHT = 0.5
# The first keeps sparse camps whole, and the second parts faint groups.
RESOLUTIONS = (0.25, 0.75)


def suspected_lumps(graph: Graph, labels: NDArray[np.int32], seed: int) -> list[int]:
    """Return the overshadowed groups that, each as a graph of its own, fall into parts that save some bits.

    This only spares most groups a ladder of their own: one run of Leiden tries them all, side by side.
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
            if own.shape[1] > 1 and weighed(own, n_links[group]).saving > 0
        }

    return sorted(set().union(*in_parallel(divisible, RESOLUTIONS)))


def _is_overshadowed(graph: Graph, labels: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Say which accounts are in a group far lighter than the heaviest, or far sparser than most weight lies in."""
    sizes = np.bincount(labels + 1)[1:]
    weights = np.bincount(labels + 1, graph.out_strength + graph.in_strength)[1:]
    weights /= weights.max()
    densities = weights / np.maximum(sizes, 1)
    is_light = (weights < LIGHT) | (densities < LIGHT * np.average(densities, weights=weights))
    # The spare last slot is the one that UNASSIGNED indexes.
    return np.append(is_light, False)[labels]
