"""Signs that a result says little about the discussion, however well it scores."""

import numpy as np

from .components import components
from .detection import UNASSIGNED, Detection
from .graph import Graph
from .partitions import pair_counts

GIANT_SHARE = 0.8
ALONE_SHARE = 0.5
COMPONENT_SHARE = 0.95

EXPLANATIONS = {
    "giant": f"One community holds at least {GIANT_SHARE:.0%} of the accounts, so any camps are inside it.",
    "singletons": "Most accounts are alone in their community, or in none.",
    "components": "The communities are little more than the graph's disconnected pieces.",
}


def flags(graph: Graph, found: Detection) -> list[str]:
    """Return the keys of `EXPLANATIONS` that apply to a result."""
    if graph.n_nodes == 0:
        return []
    accompanied = np.zeros(graph.n_nodes, dtype=np.bool_)
    if found.cover is None:
        accompanied[np.append(found.sizes, 0)[found.labels] > 1] = True
    else:
        accompanied[found.cover.nodes[found.sizes[found.cover.communities] > 1]] = True
    applies = {
        "giant": found.sizes.max(initial=0) >= GIANT_SHARE * graph.n_nodes,
        "singletons": 1 - accompanied.mean() > ALONE_SHARE,
        "components": _follows_components(graph, found),
    }
    return [code for code in EXPLANATIONS if applies[code]]


def _follows_components(graph: Graph, found: Detection) -> bool:
    """Say whether the graph is in pieces and nearly every account is in its piece's largest community.

    Pieces that are wholly unassigned do not count, so leaving out the small ones hides nothing.
    """
    component, assigned = components(graph), found.labels != UNASSIGNED
    if component.max() == 0 or not assigned.any():
        return False
    pieces, _, counts = pair_counts(component[assigned], found.labels[assigned])
    in_largest = np.zeros(component.max() + 1, dtype=np.int64)
    np.maximum.at(in_largest, pieces, counts)
    return bool(in_largest.sum() >= COMPONENT_SHARE * np.bincount(component)[in_largest > 0].sum())
