"""How often repeated runs put an account in the same community."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..domain.errors import InputError
from .detection import UNASSIGNED, Detection
from .graph import Graph
from .partitions import pair_counts
from .registry import detect
from .threads import in_parallel

MOST_RUNS = 1000


def with_confidence(graph: Graph, found: Detection, runs: int = 10) -> Detection:
    """Run the method again with `runs` other seeds, and return `found` with each account's confidence.

    That is the share of the runs that put the account in the counterpart of its (main) community or, if it
    is unassigned, in the counterpart of none.
    """
    if not 1 <= runs <= MOST_RUNS:
        raise InputError(f"Confidence takes from 1 to {MOST_RUNS:,} runs, not {runs}.")
    if found.ids is not graph.ids and not np.array_equal(found.ids, graph.ids):
        raise InputError("This result is for other accounts. Pass the graph in which it was found.")

    seeds = np.random.default_rng(found.seed).integers(2**32, size=runs).tolist()

    def agrees(run: int) -> NDArray[np.bool_]:
        again = detect(graph, found.method, seeds[run], **found.parameters)
        return as_counterparts(again.labels, found.labels) == found.labels

    return replace(found, confidence=np.mean(in_parallel(agrees, range(runs)), axis=0))


def community_confidence(found: Detection) -> NDArray[np.float64]:
    """Return the mean confidence of each community's members, in the order of `found.sizes`."""
    if found.confidence is None:
        raise InputError("This result has no confidence yet. Add it with with_confidence(graph, found).")
    nodes, communities = found.memberships
    return np.bincount(communities, found.confidence[nodes], found.n_communities) / found.sizes


def as_counterparts(labels: NDArray[np.int32], reference: NDArray[np.int32]) -> NDArray[np.int32]:
    """Give each community the number of its counterpart in `reference`, or UNASSIGNED if it has none.

    Two communities are counterparts if each shares more members with the other than with any third. So a
    run that splits a community, or merges two, agrees only about the larger part.
    """
    both = (labels != UNASSIGNED) & (reference != UNASSIGNED)
    ours, theirs, shared = pair_counts(labels[both], reference[both])
    order = np.lexsort((theirs, ours, -shared))
    ours, theirs = ours[order], theirs[order]
    mutual = _is_first(ours) & _is_first(theirs)
    # The spare last slot is the one that UNASSIGNED indexes.
    number = np.full(labels.max(initial=0) + 2, UNASSIGNED, dtype=np.int32)
    number[ours[mutual]] = theirs[mutual]
    return number[labels]


def _is_first(values: NDArray[Any]) -> NDArray[np.bool_]:
    first = np.zeros(len(values), dtype=np.bool_)
    first[np.unique(values, return_index=True)[1]] = True
    return first
