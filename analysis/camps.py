"""Whether a graph falls into a few camps, and not into many groups, or slices of one continuum."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .controversy import two_sides
from .detection import UNASSIGNED
from .graph import Graph
from .methods.stable_choice import choose, other_scales
from .methods.stable_scales import Scanner
from .registry import detect
from .sizes import FEW_CAMPS, in_large_group

# A camp holds together if its best cut is at least this share as open as that of a shuffled graph.
COHESIVE = 0.5
# Cutting up the halves of an even chain is twice as hard as halving it. Camps must stand out twice as much.
GAP = 4


def few_camps(graph: Graph, seed: int) -> list[NDArray[np.int32]]:
    """Return the large groups of each stable scale that has only a few."""
    scanner = Scanner(graph, seed)
    scales = scanner.scan()
    chosen, is_stable, _ = choose(scales)
    stable = [chosen, *other_scales(scales, chosen)] if is_stable else []
    divisions = [scanner.of_accounts(scale.groups) for scale in stable if scale.n_large <= FEW_CAMPS]
    return [np.where(in_large_group(labels), labels, np.int32(UNASSIGNED)) for labels in divisions]


def are_distinct(graph: Graph, camps: NDArray[np.int32], shuffled_openness: float, seed: int) -> bool:
    """Say whether the camps hold together, or at least are far harder to cut than to tell apart.

    Where everybody links only to those near them, as on a map, a cut anywhere is as good as the one found.
    """
    names, sizes = np.unique(camps[camps != UNASSIGNED], return_counts=True)
    cuts = []
    for name in names:
        camp = graph.inside_groups(np.where(camps == name, 0, UNASSIGNED))
        cuts.append(
            openness(camp, two_sides(camp, detect(camp, "leiden", seed).labels)) if camp.n_nodes else 0.0
        )
    return bool(
        np.average(cuts, weights=sizes) >= min(COHESIVE * shuffled_openness, GAP * openness(graph, camps))
    )


def openness(graph: Graph, labels: NDArray[Any]) -> float:
    """Return the links between groups as a share of what their degrees predict, or 1 for a single group."""
    indptr, targets, _ = graph.both_ways
    ours, theirs = np.repeat(labels, np.diff(indptr)), labels.take(targets)
    counted = (ours != UNASSIGNED) & (theirs != UNASSIGNED)
    ours, theirs = ours[counted], theirs[counted]
    expected = 1 - np.sum((np.bincount(ours) / len(ours)) ** 2)
    return float(np.mean(ours != theirs) / expected) if expected > 0 else 1.0
