"""Directed label propagation (Li 2019).

Most accounts in a discussion are leaves, which can only take the label of their one neighbour, their host.
They follow it at once, so they need no turn, and their votes count for whichever label the host holds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..components import connected_pieces, split_disconnected
from ..detection import Grouping
from ..graph import Graph, Rows
from ..randomness import RandomState, next_below, random_state
from ..threads import in_parallel, thread_count
from .voting import Dealt, add_vote, ballot_box, deal_rows, leaders

# Each arc adds this share of the lightest weight to its vote, so that between equal weights more arcs win.
TIE_BREAK = 1e-8
# A lead within rounding moves nobody, so every move raises the total inner vote and the sweeps come to an end.
CLEAR_LEAD = 1 + 1e-12
LINKS_WORTH_A_THREAD = 200_000
DENSE_DEGREE = 20
LEAF = -1


class Voters(NamedTuple):
    """Each host's links to other hosts, and its leaves' votes, stored in the order of the turns."""

    starts: NDArray[np.uint64]
    stops: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    votes: NDArray[np.float64]
    from_leaves: NDArray[np.float64]


def dlpa(graph: Graph, seed: int) -> Grouping:
    """Let each node take the label with the largest vote over its in- and out-arcs, until none would change.

    An arc s→t votes with its weight times 1 − k_out(s)·k_in(t) / (k(s)·k(t)), so it counts least if it runs
    from a pure reactor to a pure author. On a tie a node keeps its label if it can, and otherwise draws.
    """
    state = random_state(seed)
    dealt = deal_rows(graph, state)
    labels = np.arange(len(dealt.hosts), dtype=np.int32)
    # No finite floor is known before a node's first turn.
    lead = np.full(len(labels), -np.inf)
    _propagate(link_votes(graph, dealt), labels, lead, *ballot_box(len(labels)), state)
    return Grouping(connected_labels(graph, labels.take(dealt.row_of)))


def connected_labels(graph: Graph, labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """Split disconnected labels. In a dense graph, a few links of each node usually show that there are none."""
    rows = graph.both_ways
    if len(rows.targets) > DENSE_DEGREE * graph.n_nodes:
        pieces = connected_pieces(rows.indptr, rows.targets, labels, most_links=2)
        if pieces.max() + 1 == np.count_nonzero(np.bincount(labels)):
            return pieces
    return split_disconnected(graph, labels)


def link_votes(graph: Graph, dealt: Dealt) -> Voters:
    """Work out the vote of each link: that of its one arc, or of its two together."""
    rows, sent = graph.both_ways, np.diff(graph.indptr)
    sending = sent / (sent + np.bincount(graph.targets, minlength=graph.n_nodes))
    own_row = np.full(graph.n_nodes, LEAF, dtype=np.int32)
    own_row[dealt.hosts] = np.arange(len(dealt.hosts))
    degrees = np.diff(rows.indptr).take(dealt.hosts).view(np.uint64)
    stops = np.cumsum(degrees)
    voters = Voters(
        stops - degrees, stops, np.empty(stops[-1], np.uint32), np.empty(stops[-1]), np.empty(len(stops))
    )
    per_arc = TIE_BREAK * graph.weights.min()

    def fill(nodes: NDArray[np.int64]) -> None:
        _fill_votes(nodes, graph.outgoing, rows, sending, own_row, per_arc, np.zeros(graph.n_nodes), voters)

    n_pieces = min(thread_count(), 1 + len(rows.targets) // LINKS_WORTH_A_THREAD)
    in_parallel(fill, np.array_split(np.flatnonzero(~dealt.is_leaf), n_pieces))
    return voters


@kernel
def _fill_votes(
    nodes: NDArray[np.int64],
    outgoing: Rows,
    both_ways: Rows,
    sending: NDArray[np.float64],
    own_row: NDArray[np.int32],
    per_arc: float,
    weight_to: NDArray[np.float64],
    voters: Voters,
) -> None:
    for node in nodes:
        for arc in range(np.uint64(outgoing.indptr[node]), np.uint64(outgoing.indptr[node + 1])):
            weight_to[np.uint32(outgoing.targets[arc])] = outgoing.weights[arc]
        row, own = own_row[node], sending[node]
        used, from_leaves = voters.starts[row], 0.0
        for link in range(np.uint64(both_ways.indptr[node]), np.uint64(both_ways.indptr[node + 1])):
            other = np.uint32(both_ways.targets[link])
            sent, weight_to[other] = weight_to[other], 0
            received, other_row = both_ways.weights[link] - sent, own_row[other]
            vote = (
                sent * (1 - own * (1 - sending[other]))
                + received * (1 - sending[other] * (1 - own))
                + per_arc * ((sent > 0) + (received > 0))
            )
            # A leaf's slot is simply written again, which costs less than a mispredicted branch.
            voters.neighbours[used], voters.votes[used] = other_row, vote
            used += np.uint64(other_row != LEAF)
            from_leaves += vote * (other_row == LEAF)
        voters.stops[row], voters.from_leaves[row] = used, from_leaves


@kernel
def _propagate(
    voters: Voters,
    labels: NDArray[np.int32],
    lead: NDArray[np.float64],
    tally: NDArray[np.float64],
    candidates: NDArray[np.int32],
    state: RandomState,
) -> None:
    """Sweep until nobody moves, skipping a node while `lead`, a floor under its label's lead, is 0 or more."""
    starts, stops, neighbours, votes, from_leaves = voters
    moved = True
    while moved:
        moved = False
        for node in range(np.uint32(len(labels))):
            if lead[node] >= 0:
                continue
            old, links, n_candidates = labels[node], range(starts[node], stops[node]), np.int64(0)
            for link in links:
                n_candidates = add_vote(
                    tally, candidates, n_candidates, labels[neighbours[link]], votes[link]
                )
            for_staying, tally[old] = tally[old] + from_leaves[node], 0
            n_leaders, most = leaders(tally, candidates, n_candidates)
            lead[node] = max(for_staying - most, 0.0)
            if most <= for_staying * CLEAR_LEAD:
                continue
            new = labels[node] = candidates[next_below(state, n_leaders)]
            moved = True
            for link in links:
                # A neighbour gains the vote if it holds the new label, loses it twice if it holds the old,
                # and otherwise may see a rival gain it.
                other = neighbours[link]
                lead[other] += votes[link] * (2 * (labels[other] == new) - (labels[other] == old) - 1)
