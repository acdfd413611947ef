"""Where a random walker spends its time, which is what the map equation describes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..graph import Graph
from .levels import Floats, Labels, Level, first_level

TELEPORT = 0.15
TOLERANCE = 1e-10  # as a share of the walkers
MOST_SWEEPS = 200


def arc_flow(graph: Graph) -> Floats:
    """Return the share of the walker's steps that follow each entry of `graph.targets`.

    On a directed graph the walker teleports, at random and from dead ends, to a node drawn by its
    out-strength. Teleports are not counted as steps.
    """
    flow = graph.weights / graph.weights.sum()
    if graph.directed:
        sources = graph.sources
        chances = graph.weights / graph.out_strength[sources]
        visits = np.zeros(graph.n_nodes)
        landings = graph.out_strength / graph.out_strength.sum()
        _walk(
            graph.indptr.view(np.uint64),
            graph.targets.view(np.uint32),
            chances,
            landings,
            landings.copy(),
            visits,
        )
        flow = visits[sources] * chances
        flow /= flow.sum()
    # The engine takes a weight of 0 for the absence of a link.
    return np.maximum(flow, np.finfo(np.float64).tiny)


def flow_level(graph: Graph) -> Level:
    """Return links that weigh the flow in both directions, with the masses that `MapEquation` needs."""
    flowing = replace(graph, weights=arc_flow(graph))
    rows = flowing.both_ways if graph.directed else flowing.outgoing._replace(weights=2 * flowing.weights)
    visits = flowing.in_strength
    return first_level(rows, np.column_stack([visits, flowing.out_strength - visits, np.zeros_like(visits)]))


@kernel
def _walk(
    indptr: NDArray[np.uint64],
    targets: Labels,
    chances: Floats,
    landings: Floats,
    waiting: Floats,
    visits: Floats,
) -> None:
    """Pass the waiting walkers on until none is left. Away from dead ends, their visits are PageRank, up to scale."""
    for _ in range(MOST_SWEEPS):
        under_way = 0.0
        for node in range(len(visits)):
            walkers, waiting[node] = waiting[node], 0.0
            visits[node] += walkers
            for arc in range(indptr[node], indptr[node + 1]):
                waiting[targets[arc]] += (1 - TELEPORT) * walkers * chances[arc]
        for node in range(len(visits)):
            # Those at a dead end take no further step, and counting them would only disturb the guess below.
            waiting[node] *= indptr[node] < indptr[node + 1]
            under_way += waiting[node]
        # Guess that those under way will behave like all before them. Only the error of that guess is left
        # waiting, which in a well-knit graph fades much sooner than the walkers would.
        scale, error = 1 / (1 - under_way), 0.0
        for node in range(len(visits)):
            visits[node] *= scale
            waiting[node] = scale * waiting[node] + (1 - scale) * landings[node]
            error += abs(waiting[node])
        if error < TOLERANCE:
            return
