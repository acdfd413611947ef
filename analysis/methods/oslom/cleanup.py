"""The clean-up, which decides whether a group is significant and who belongs to it.

A trial tests the group's border. If anyone is admitted, its result is the group and them; otherwise the
worst member is expelled and the border is tested again. Trials differ only in where each score is drawn
within its interval, so they all share one sequence of expulsions.

Growing keeps the largest result. Checking keeps that of the trial which completes the quorum, since the
largest is just the luckiest draw and would keep members that most trials expel.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...randomness import RandomState, next_bits, next_uniform, shuffle
from .border import close_tally, expel, is_linked, open_group
from .network import Network, Nodes, Records, Tally
from .ordering import select, sort_by_score
from .ranks import Bar, set_bar, significant_ranks, within_reach
from .scores import Attachment, attachment, middle_score, product_at
from .tails import FLOOR, combined

QUORUM = 0.55  # the share of trials that must end with members
STRIDE = 4  # a step expels up to one member for every STRIDE gone, or left, so steps number O(log size)
MOST_ADMITTED = 200  # scores are cut off where chance gives 100 of them, so this rank is always significant
CANDIDATE = np.dtype(
    [("slot", np.int64), *((name, np.float64) for name in Attachment._fields[:-1]), ("parts", np.int64)]
)


class Effort(NamedTuple):
    trials: int
    finest: int  # a step expels no fewer than one member in this many


# Enough to say whether a group is worth a full clean-up, though not exactly who belongs to it.
SCREENING = Effort(3, 16)


def effort_for(size: int) -> Effort:
    return Effort(25 if size <= 1_000 else 10 if size <= 10_000 else 5 if size <= 100_000 else 3, 1_000)


@kernel(allocates=True)
def clean(
    network: Network,
    group: Nodes,
    grow: bool,
    effort: Effort,
    least: int,
    threshold: float,
    tally: Tally,
    state: RandomState,
) -> Nodes:
    """Return the cleaned group, which is empty if it is not significant. Only `grow` admits outsiders.

    A result with fewer than `least` nodes counts as empty, which lets a hopeless group stop early.
    """
    members, trials = group.copy(), effort.trials
    shuffle(state, members)
    totals, null = tally.totals[0], network.null
    used = open_group(network, members, grow or null.weighted, tally)
    eligible = used if grow else len(members)
    candidates = np.empty(eligible, dtype=CANDIDATE)
    scores, spare, slots = np.empty(eligible), np.empty(len(members)), np.empty(eligible, dtype=np.int32)
    undecided = np.empty(trials, dtype=np.uint64)
    for trial in range(trials):
        undecided[trial] = next_bits(state)
    may_fail = trials - math.ceil(QUORUM * trials)
    luck = state.copy()
    best = members[:0]
    _expel_unlinked(network, len(members), tally)
    while totals.size > max(least - MOST_ADMITTED, 0) and trials > may_fail:
        bar = set_bar(int(totals.neighbours if null.weighted else null.n_nodes - totals.size), threshold)
        count = _find_candidates(network, tally.ties[:eligible], totals, bar, candidates)
        for trial in range(trials - 1, -1, -1):
            admitted = _test_border(candidates[:count], bar, undecided[trial], luck, scores, slots)
            if admitted > 0:
                trials -= 1
                undecided[trial] = undecided[trials]
                if totals.size + admitted > len(best) if grow else trials == may_fail:
                    best = _members_with(tally.ties[:eligible], int(totals.size), slots[:admitted])
        if trials > may_fail:
            _expel_worst(network, len(members), effort.finest, tally, scores, spare)
            _expel_unlinked(network, len(members), tally)
    close_tally(tally, used)
    return best if trials <= may_fail and len(best) >= least else best[:0]


@kernel
def _find_candidates(network: Network, ties: Records, totals: Any, bar: Bar, candidates: Records) -> int:
    """List the neighbours whose score can fall below the cutoff, and return their number."""
    null, degrees = network.null, network.degrees
    count = 0
    for slot in range(len(ties)):
        if ties[slot].inside or not is_linked(ties[slot]):
            continue
        parts = attachment(null, totals, degrees[ties[slot].other], ties[slot])
        if combined(product_at(parts, 0.0, 0.0, FLOOR), parts.parts) <= bar.cutoff:
            entry = candidates[count]
            entry.slot = slot
            (
                entry.out_least,
                entry.out_spread,
                entry.in_least,
                entry.in_spread,
                entry.by_weight,
                entry.parts,
            ) = parts
            count += 1
    return count


@kernel
def _test_border(
    candidates: Records,
    bar: Bar,
    trial: np.uint64,
    luck: RandomState,
    scores: NDArray[np.float64],
    slots: NDArray[np.int32],
) -> int:
    """Draw the candidates' scores, put those admitted at the start of `slots`, and return their number."""
    count = 0
    for candidate in candidates:
        # A node keeps its draw for the whole trial. A fresh one at each step would be a fresh chance.
        luck[0] = trial + np.uint64(candidate.slot)
        product = product_at(candidate, next_uniform(luck), next_uniform(luck), FLOOR)
        if product <= bar.cutoff:
            score = combined(product, candidate.parts)
            if score <= bar.cutoff:
                scores[count], slots[count] = score, candidate.slot
                count += 1
    # Dropping scores that fail even at the last rank lowers the last rank, and so drops more.
    before = count + 1
    while 0 < count < before:
        before, count = count, 0
        for place in range(before):
            if within_reach(bar, scores[place], before):
                scores[count], slots[count] = scores[place], slots[place]
                count += 1
    sort_by_score(scores, slots, count)
    return significant_ranks(bar, scores[:count])


@kernel
def _expel_worst(
    network: Network,
    n_members: int,
    finest: int,
    tally: Tally,
    scores: NDArray[np.float64],
    spare: NDArray[np.float64],
) -> None:
    null, degrees, ties, totals = network.null, network.degrees, tally.ties, tally.totals[0]
    left = 0
    for slot in range(n_members):
        if ties[slot].inside:
            scores[slot] = spare[left] = middle_score(
                null, totals, degrees[ties[slot].other], ties[slot], FLOOR
            )
            left += 1
    batch = max(min(n_members - left, left) // STRIDE, left // finest, 1)
    bar = select(spare, left, left - batch)
    # Of those who tie at the bar, the first go. The members stand in random order.
    tied = 0
    for place in range(left - batch, left):
        tied += spare[place] == bar
    for slot in range(n_members):
        if ties[slot].inside and (scores[slot] > bar or (scores[slot] == bar and tied > 0)):
            tied -= scores[slot] == bar
            expel(network, slot, tally)


@kernel
def _expel_unlinked(network: Network, n_members: int, tally: Tally) -> None:
    for slot in range(n_members):
        if tally.ties[slot].inside and not is_linked(tally.ties[slot]):
            expel(network, slot, tally)


@kernel(allocates=True)
def _members_with(ties: Records, size: int, admitted: NDArray[np.int32]) -> Nodes:
    nodes = np.empty(size + len(admitted), dtype=np.int32)
    for count, slot in enumerate(admitted):
        nodes[count] = ties[slot].other
    count = len(admitted)
    for each in ties:
        if each.inside:
            nodes[count] = each.other
            count += 1
    return nodes
