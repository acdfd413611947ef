"""Greedy moves: each node goes to the adjacent group against which it scores best."""

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...components import connected_pieces
from ...detection import UNASSIGNED
from ...partitions import Whole
from ...randomness import RandomState, shuffle
from .border import close_tally
from .covers import Homes, by_label, tally_groups
from .network import NO, TOTALS, Network, Nodes, Records, Tally, new_tally, open_ties
from .scores import middle_score, shift

LOYALTY = 0.999  # a node's own group wins ties
# Scores below this count as equal. Beyond it a hub's score mostly reflects a group's size, so the hub would
# leave its own followers for the largest group nearby, and their module would never be tested.
CERTAIN = 1e-25
MOST_SWEEPS = 50
PATIENCE = 5  # sweeps without a new low in the number of moves; no quantity falls with every move


def rough_groups(network: Network, state: RandomState) -> list[Nodes]:
    """Move nodes, starting from singletons, until they settle. Return the groups' connected pieces."""
    n_nodes = network.null.n_nodes
    nodes = np.arange(n_nodes, dtype=np.int32)
    homes = Homes(np.arange(n_nodes + 1), nodes.copy())
    tally = new_tally(n_nodes)
    _settle(network, homes, group_totals(network, homes, n_nodes, tally), nodes.copy(), tally, state)
    return by_label(nodes, connected_pieces(network.indptr, network.neighbours, homes.groups))


@kernel(allocates=True)
def group_totals(network: Network, homes: Homes, n_groups: int, tally: Tally) -> Records:
    totals = np.zeros(n_groups, dtype=TOTALS)
    for node in range(network.null.n_nodes):
        used = tally_groups(network, node, homes, NO, tally, np.int64(0))
        for group in homes.groups[homes.starts[node] : homes.starts[node + 1]]:
            if group != UNASSIGNED:
                slot = tally.slots[group]
                shift(
                    totals[group], network.degrees[node], tally.ties[slot].out_arcs if slot >= 0 else 0.0, 1.0
                )
                # Groups are only ranked here, so link scores are not rescaled to the neighbours.
                totals[group]["neighbours"] = network.null.n_nodes
        close_tally(tally, used)
    return totals


@kernel
def move(network: Network, node: Whole, homes: Homes, totals: Records, tally: Tally) -> bool:
    """Put a node with at most one group into its best one. Return whether that is a change."""
    slots, ties, _ = tally
    degrees, home = network.degrees[node], homes.groups[homes.starts[node]]
    used = tally_groups(network, node, homes, NO, tally, np.int64(0))
    if home != UNASSIGNED:
        if slots[home] < 0:
            slots[home] = used
            open_ties(ties[used], home)
            used += 1
        ties[slots[home]].inside = True
    best, lowest = 0, np.inf
    for slot in range(used if used > 1 else 0):
        score = middle_score(network.null, totals[ties[slot].other], degrees, ties[slot], CERTAIN)
        if ties[slot].inside:
            score *= LOYALTY
        if score < lowest:
            best, lowest = slot, score
    moved = used > 0 and not ties[best].inside
    if moved:
        if home != UNASSIGNED:
            shift(totals[home], degrees, ties[slots[home]].out_arcs + ties[slots[home]].in_arcs, -1.0)
        shift(totals[ties[best].other], degrees, ties[best].out_arcs + ties[best].in_arcs, 1.0)
        homes.groups[homes.starts[node]] = ties[best].other
    close_tally(tally, used)
    return moved


@kernel(allocates=True)
def _settle(
    network: Network,
    homes: Homes,
    totals: Records,
    order: NDArray[np.int32],
    tally: Tally,
    state: RandomState,
) -> None:
    due = np.ones(len(order), dtype=np.bool_)
    fewest, stalled = len(order) + 1, 0
    shuffle(state, order)
    for _ in range(MOST_SWEEPS):
        moves = 0
        for node in order:
            if not due[node]:
                continue
            due[node] = False
            if move(network, np.int64(node), homes, totals, tally):
                moves += 1
                for link in range(network.indptr[node], network.indptr[node + 1]):
                    due[network.neighbours[link]] = True
        stalled = 0 if moves < fewest else stalled + 1
        fewest = min(fewest, moves)
        if moves == 0 or stalled == PATIENCE:
            return
