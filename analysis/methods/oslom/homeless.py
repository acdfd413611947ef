"""Place the nodes that no significant module holds, and name each node's main module."""

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...components import connected_pieces
from ...detection import UNASSIGNED
from .border import close_tally
from .covers import Homes, by_label, homes_of, tally_groups, union
from .moves import group_totals, move
from .network import NO, Network, Nodes, Records, Tally, new_tally
from .scores import middle_score
from .tails import FLOOR
from .tester import Tester

STRUCTURED = 0.2  # the share of a component's arcs that its modules' members must hold


def in_structured_component(network: Network, in_module: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say which nodes lie in a component where the modules are more than a few islands in noise.

    Elsewhere nobody is attached untested, or one small module would swallow a whole random graph.
    """
    component = connected_pieces(network.indptr, network.neighbours, np.zeros(len(in_module), dtype=np.int64))
    degrees = network.degrees["out_degree"] + network.degrees["in_degree"]
    held, total = np.bincount(component, degrees * in_module), np.bincount(component, degrees)
    return (held >= STRUCTURED * total)[component]


def attach_untested(network: Network, modules: list[Nodes], eligible: NDArray[np.bool_]) -> list[Nodes]:
    """Add each eligible homeless node to its best adjacent module, outwards until no more can be reached."""
    homes, tally = homes_of(modules, network.null.n_nodes), new_tally(len(modules))
    _spread(network, homes, group_totals(network, homes, len(modules), tally), tally, ~eligible)
    return by_label(homes.nodes, homes.groups)


def attach_tested(tester: Tester, modules: list[Nodes]) -> list[Nodes]:
    """Like `attach_untested`, but a newcomer stays only if it survives a check of its enlarged module."""
    everybody = np.ones(tester.network.null.n_nodes, dtype=np.bool_)
    checked = tester.each(Tester.check, attach_untested(tester.network, modules, everybody))
    return [union([module, survivors]) for module, survivors in zip(modules, checked, strict=True)]


def main_modules(
    network: Network, homes: Homes, n_modules: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return, for each node, the one of its modules against which it scores best, and that score."""
    labels = homes.groups[homes.starts[:-1]]
    scores, tally = np.ones(len(labels)), new_tally(n_modules)
    _pick_main(network, homes, group_totals(network, homes, n_modules, tally), tally, labels, scores)
    return labels, scores


@kernel(allocates=True)
def _spread(
    network: Network, homes: Homes, totals: Records, tally: Tally, reached: NDArray[np.bool_]
) -> None:
    """Search breadth first from the modules' members, placing each homeless node when its turn comes."""
    queue = np.empty(network.null.n_nodes, dtype=np.int32)
    end = 0
    for node in range(len(queue)):
        if homes.groups[homes.starts[node]] != UNASSIGNED:
            queue[end], reached[node] = node, True
            end += 1
    n_members, turn = end, 0
    while turn < end:
        node = np.int64(queue[turn])
        if turn >= n_members:
            move(network, node, homes, totals, tally)
        turn += 1
        for neighbour in network.neighbours[network.indptr[node] : network.indptr[node + 1]]:
            if not reached[neighbour]:
                queue[end], reached[neighbour] = neighbour, True
                end += 1


@kernel
def _pick_main(
    network: Network,
    homes: Homes,
    totals: Records,
    tally: Tally,
    labels: NDArray[np.int32],
    scores: NDArray[np.float64],
) -> None:
    for node in range(len(labels)):
        used = tally_groups(network, node, homes, NO, tally, np.int64(0))
        for module in homes.groups[homes.starts[node] : homes.starts[node + 1]]:
            if module != UNASSIGNED and tally.slots[module] >= 0:
                ties = tally.ties[tally.slots[module]]
                ties.inside = True
                score = middle_score(network.null, totals[module], network.degrees[node], ties, FLOOR)
                if score < scores[node]:
                    labels[node], scores[node] = module, score
        close_tally(tally, used)
