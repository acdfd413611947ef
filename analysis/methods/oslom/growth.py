"""From a rough group to a significant module, or to nothing."""

import math

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...randomness import RandomState, next_uniform
from .border import close_tally, open_group
from .cleanup import SCREENING, clean, effort_for
from .network import YES, Network, Nodes, Tally
from .ordering import sort_by_score
from .scores import middle_score
from .tails import FLOOR

SMALL = 1_000  # only a group below this size is regrown, or retried with its neighbours
REGROWTHS = 10
RETRIES = 5
MOST_ADDED = 200
# A neighbour with this many times the group's own links is never added untested.
# Otherwise each of the many small groups around a hub would read all of the hub's links.
HUB_RATIO = 10


def develop(network: Network, group: Nodes, threshold: float, tally: Tally, state: RandomState) -> Nodes:
    """Grow and check `group`, and go on while it gains members. Return nothing if it is not significant."""
    module = _viable_start(network, group, threshold, tally, state)
    for _ in range(1 + REGROWTHS if len(group) < SMALL else 1):
        size = len(module)
        if size == 0:
            break
        grown = clean(network, module, True, effort_for(size), 0, threshold, tally, state)
        module = clean(network, grown, False, effort_for(size), 0, threshold, tally, state)
        if len(module) <= size:
            break
    return module


def _viable_start(
    network: Network, group: Nodes, threshold: float, tally: Tally, state: RandomState
) -> Nodes:
    """Return `group` if it passes a brief check, or else with some of its best neighbours if that does.

    Most groups fail, and a brief check costs far less than growing, which scores every neighbour.
    """
    if len(clean(network, group, False, SCREENING, 0, threshold, tally, state)):
        return group
    if len(group) < SMALL:
        enlarged, sizes = np.empty(len(group) + MOST_ADDED, dtype=np.int32), np.empty(RETRIES, dtype=np.int64)
        _enlarge(network, group, tally, state, enlarged, sizes)
        for size in sorted(set(sizes.tolist()) - {len(group)}):
            if len(clean(network, enlarged[:size], False, SCREENING, 0, threshold, tally, state)):
                return enlarged[:size]
    return group[:0]


@kernel(allocates=True)
def _enlarge(
    network: Network,
    group: Nodes,
    tally: Tally,
    state: RandomState,
    enlarged: Nodes,
    sizes: NDArray[np.int64],
) -> None:
    """Fill `enlarged` with the group and then its neighbours, best first, and draw the `sizes` to try.

    The number added has a density that is flat up to three times the mean degree, and then falls as q^-3.
    """
    totals = tally.totals[0]
    used = open_group(network, group, YES, tally)
    scores, nodes, eligible = np.empty(used), np.empty(used, dtype=np.int32), 0
    for slot in range(used):
        ties = tally.ties[slot]
        degrees = network.degrees[ties.other]
        if degrees.out_degree + degrees.in_degree <= HUB_RATIO * (totals.out_degree + totals.in_degree):
            scores[eligible] = (
                -1.0 if ties.inside else middle_score(network.null, totals, degrees, ties, FLOOR)
            )
            nodes[eligible] = ties.other
            eligible += 1
    sort_by_score(scores, nodes, eligible)
    for place in range(min(eligible, len(enlarged))):
        enlarged[place] = nodes[place]
    close_tally(tally, used)
    flat = 3 * network.null.n_arcs / network.null.n_nodes
    for retry in range(len(sizes)):
        draw = next_uniform(state)
        added = 1.5 * draw * flat if draw < 2 / 3 else flat / math.sqrt(3 * (1 - draw))
        sizes[retry] = min(len(group) + math.ceil(added), eligible, len(enlarged))
