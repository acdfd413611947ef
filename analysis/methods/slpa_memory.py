"""The rounds of SLPA, in which nodes speak from their memories and remember what they hear most.

Most accounts in a discussion are leaves, with one neighbour, their host. Leaves listen last in each round, so
entry t of a leaf's memory is one of its host's entries 0 to t, and a hash of the leaf and t says which. So
leaves need neither storage nor visits.

The other nodes are dealt at random into batches, which listen in a fresh random order each round. Neighbours
hardly ever share a batch, so this acts as a shuffle of the nodes, but it reads the links in sequence.
In a large graph they are shared among lanes, which hear each other's new entries only from the next round.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..detection import Memberships
from ..graph import Graph
from ..partitions import Whole, ranges
from ..randomness import RandomState, next_below, next_bits, random_state, shuffle
from ..threads import in_parallel
from .voting import Dealt, add_vote, ballot_box, deal_rows, leaders

NO_LEAF = -1
LEAST_BATCHES = 1024
LANES = 2  # fixed, because the result depends on it
LINKS_FOR_LANES = 100_000
ROUNDS_IN_TURN = 15  # while memories are this short, the newest entry matters, so there is one lane


def remembered_labels(
    graph: Graph, seed: int, rounds: int, threshold: float
) -> tuple[NDArray[np.int32], Memberships]:
    """Return each node's most frequent label, and the labels that fill a share `threshold` of its memory."""
    n_nodes, state, key = graph.n_nodes, random_state(seed), random_state(seed, 1)[0]
    dealt = deal_rows(graph, state)
    memory = _memories(graph, dealt, rounds, state, key)

    # Rounded first, or 0.1 × 30 would ask for four entries.
    least = max(math.ceil(round(threshold * (rounds + 1), 9)), 1)
    main, counts = np.empty(n_nodes, dtype=np.int32), np.zeros(n_nodes, dtype=np.int64)
    frequent = np.empty(n_nodes * ((rounds + 1) // least), dtype=np.int32)
    box, by_row = ballot_box(n_nodes), memory.T.copy()
    _read_memories(dealt.is_leaf, dealt.row_of, by_row, key, least, *box, main, counts, frequent)
    return main, Memberships(np.repeat(np.arange(n_nodes, dtype=np.int32), counts), frequent[: counts.sum()])


def _memories(
    graph: Graph, dealt: Dealt, rounds: int, state: RandomState, key: np.uint64
) -> NDArray[np.int32]:
    """Return, for the start and each round, the label that each row remembers."""
    rows, listeners = graph.both_ways, dealt.hosts
    degrees = np.diff(rows.indptr)[listeners]
    links = ranges(rows.indptr[listeners], degrees)
    speakers = rows.targets[links]
    leaves = np.where(dealt.is_leaf[speakers], speakers, NO_LEAF)
    hearing = np.append(0, np.cumsum(degrees)), dealt.row_of[speakers], leaves, rows.weights[links]
    memory = np.empty((rounds + 1, len(listeners)), dtype=np.int32)
    memory[0] = listeners
    batch_bits = max((len(listeners) // LEAST_BATCHES).bit_length() - 1, 0)
    batches = np.arange((len(listeners) - 1 >> batch_bits) + 1, dtype=np.int32)
    n_lanes = LANES if len(links) >= LINKS_FOR_LANES else 1
    scratch = [(np.empty_like(speakers), *ballot_box(graph.n_nodes)) for _ in range(n_lanes)]

    def listen(this_round: int, seeds: list[int], lane: int) -> None:
        own, filled = batches[lane :: len(seeds)].copy(), np.full(len(batches), this_round)
        luck = np.array([seeds[lane]], dtype=np.uint64)
        _converse(*hearing, memory, batch_bits, own, filled, *scratch[lane], luck, key)

    for this_round in range(1, rounds + 1):
        shuffle(state, batches)
        seeds = [int(next_bits(state)) for _ in range(n_lanes if this_round > ROUNDS_IN_TURN else 1)]
        in_parallel(partial(listen, this_round, seeds), range(len(seeds)))
    return memory


@kernel
def _drawn_entry(key: np.uint64, speaker: Whole, last: Whole) -> int:
    """Draw an entry from 0 to `last`, by a hash. With the run's key, it is what a leaf heard in round `last`."""
    bits = (key ^ np.uint64(speaker << 32 | last)) * np.uint64(0xD6E8FEB86659FD93)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)))


@kernel
def _converse(
    indptr: NDArray[np.int64],
    speaker_rows: NDArray[np.int32],
    leaves: NDArray[np.int32],
    weights: NDArray[np.float64],
    memory: NDArray[np.int32],
    batch_bits: int,
    batches: NDArray[np.int32],
    filled: NDArray[np.int64],
    heard: NDArray[np.int32],
    tally: NDArray[np.float64],
    candidates: NDArray[np.int32],
    state: RandomState,
    key: np.uint64,
) -> None:
    """Let each of `batches` add an entry. Batch b is the rows whose number is b after a shift by `batch_bits`."""
    for batch in batches:
        first, last = batch << batch_bits, min(batch + 1 << batch_bits, len(indptr) - 1)
        start = indptr[first]
        n_heard, luck = np.uint64(indptr[last] - start), next_bits(state)
        rows, own_leaves = speaker_rows[start:], leaves[start:]
        # Hearing everyone before counting lets the processor fetch many memories at once.
        for slot in range(n_heard):
            row, leaf = np.uint32(rows[slot]), own_leaves[slot]
            entry = _drawn_entry(luck, np.int64(slot), filled[row >> np.uint32(batch_bits)] - 1)
            copied = _drawn_entry(key, np.int64(leaf), entry)
            heard[slot] = entry if leaf == NO_LEAF else copied if entry else -1
        for slot in range(n_heard):
            entry = heard[slot]
            said = memory[np.uint32(max(entry, 0)), np.uint32(rows[slot])]
            heard[slot] = said if entry >= 0 else own_leaves[slot]
        for row in range(first, last):
            n_candidates = 0
            for link in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                label = heard[link - np.uint64(start)]
                n_candidates = add_vote(tally, candidates, n_candidates, label, weights[link])
            n_leaders, _ = leaders(tally, candidates, n_candidates)
            memory[filled[batch], row] = candidates[next_below(state, n_leaders)]
        filled[batch] += 1


@kernel
def _read_memories(
    is_leaf: NDArray[np.bool_],
    row_of: NDArray[np.int32],
    memory: NDArray[np.int32],
    key: np.uint64,
    least: int,
    tally: NDArray[np.float64],
    candidates: NDArray[np.int32],
    main: NDArray[np.int32],
    counts: NDArray[np.int64],
    frequent: NDArray[np.int32],
) -> None:
    used = 0
    for node in range(len(main)):
        n_candidates = add_vote(tally, candidates, np.int64(0), np.int32(node), 1.0)
        for entry in range(1, memory.shape[1]):
            label = memory[row_of[node], _drawn_entry(key, node, entry) if is_leaf[node] else entry]
            n_candidates = add_vote(tally, candidates, n_candidates, label, 1.0)
        for index in range(n_candidates):
            if tally[candidates[index]] >= least:
                frequent[used] = candidates[index]
                counts[node] += 1
                used += 1
        n_leaders, _ = leaders(tally, candidates, n_candidates)
        # Of equally frequent labels, the last to appear is the one that is gaining.
        main[node] = candidates[n_leaders - 1]
