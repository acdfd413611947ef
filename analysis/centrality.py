"""Where a community's links go: to which of its own members, and to which other communities."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .detection import Detection
from .graph import Graph
from .partitions import ranges


class Attention(NamedTuple):
    central: NDArray[Any]  # members, by falling `linked_by`
    linked_by: NDArray[Any]  # how many other members have an arc to each
    flow: NDArray[Any]  # the weight sent to each community, its own included
    to_unassigned: float


def attention(graph: Graph, found: Detection, community: int, members: NDArray[Any]) -> Attention:
    """Follow the arcs that leave `members`. In a cover, an outsider counts for its main community.

    Centrality is the number of members who link to an account, so one admirer's thousand retweets count
    once. Weight only breaks ties.
    """
    is_member = np.zeros(graph.n_nodes, dtype=np.bool_)
    is_member[members] = True
    arcs = ranges(graph.indptr[members], graph.indptr[members + 1] - graph.indptr[members])
    targets, weights = graph.targets[arcs], graph.weights[arcs]
    stays = is_member[targets]
    linked, target, linked_by = np.unique(targets[stays], return_inverse=True, return_counts=True)
    order = np.lexsort((-np.bincount(target, weights[stays]), -linked_by))
    destination = np.where(stays, community, found.labels[targets])
    flow = np.bincount(destination + 1, weights, found.n_communities + 1)
    return Attention(linked[order], linked_by[order], flow[1:], float(flow[0]))
