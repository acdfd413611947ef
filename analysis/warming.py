"""Load a method's kernels ahead of their use."""

from functools import cache

import numpy as np

from .flags import flags
from .graph import Graph
from .metrics import measure
from .registry import detect


@cache
def warm_up(method: str, *, directed: bool) -> None:
    """Load, and if need be compile, what an analysis by `method` needs, by running one on a ring of cliques."""
    cliques, size = 4, 8
    pairs = [(a, b) for a in range(cliques * size) for b in range(a - a % size, a)]
    ring = [(size * each, size * ((each + 1) % cliques)) for each in range(cliques)]
    graph = Graph.from_arcs(np.array(pairs + ring))
    graph = graph if directed else graph.soft()
    found = detect(graph, method)
    measure(graph, found)
    flags(graph, found)
