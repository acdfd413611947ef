"""One group under test: its totals, and the ties that its members and neighbours have with it."""

from typing import Any

from ...compiling import kernel
from ...partitions import Whole
from .network import Network, Nodes, Tally, open_ties
from .scores import shift


@kernel
def open_group(network: Network, members: Nodes, with_neighbours: bool, tally: Tally) -> int:
    """Tally the members, in the first slots, and then the neighbours. Return the number of slots in use."""
    indptr, neighbours, links, degrees, _ = network
    slots, ties, totals = tally.slots, tally.ties, tally.totals[0]
    for slot, node in enumerate(members):
        slots[node] = slot
        open_ties(ties[slot], node)
        ties[slot].inside = True
    totals.size = totals.out_degree = totals.in_degree = totals.arcs = 0.0
    used = len(members)
    for node in members:
        for link in range(indptr[node], indptr[node + 1]):
            neighbour = neighbours[link]
            if slots[neighbour] < 0:
                if not with_neighbours:
                    continue
                slots[neighbour] = used
                open_ties(ties[used], neighbour)
                used += 1
            _add_reversed(ties[slots[neighbour]], links[link], 1.0)
    for slot, node in enumerate(members):
        shift(totals, degrees[node], ties[slot].out_arcs, 1.0)
    totals.neighbours = used - len(members)
    return used


@kernel
def close_tally(tally: Tally, used: Whole) -> None:
    for slot in range(used):
        tally.slots[tally.ties[slot].other] = -1


@kernel
def expel(network: Network, slot: Whole, tally: Tally) -> None:
    """Move a member to the border."""
    indptr, neighbours, links, degrees, _ = network
    slots, ties, totals = tally.slots, tally.ties, tally.totals[0]
    leaver = ties[slot]
    shift(totals, degrees[leaver.other], leaver.out_arcs + leaver.in_arcs, -1.0)
    leaver.inside = False
    totals.neighbours += is_linked(leaver)
    for link in range(indptr[leaver.other], indptr[leaver.other + 1]):
        if slots[neighbours[link]] >= 0:
            theirs = ties[slots[neighbours[link]]]
            _add_reversed(theirs, links[link], -1.0)
            if not theirs.inside and not is_linked(theirs):
                totals.neighbours -= 1


@kernel
def is_linked(ties: Any) -> bool:
    return ties.out_arcs + ties.in_arcs > 0


@kernel
def _add_reversed(ties: Any, link: Any, sign: float) -> None:
    """Count a link from a member's row for the node at its far end."""
    ties.out_arcs += sign * link.in_arcs
    ties.in_arcs += sign * link.out_arcs
    ties.out_relative += sign * link.in_relative
    ties.in_relative += sign * link.out_relative
