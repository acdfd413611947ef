"""Connected random graphs with the degrees of a given one."""

import numpy as np
from numpy.typing import NDArray

from .compiling import kernel
from .graph import Graph
from .randomness import RandomState, next_below, shuffle
from .rows import as_matrix

# A swap moves two links, so this rewires each about five times. Where most swaps are refused, the sweeps run out.
SWAPS_A_LINK = 2.5
MOST_SWEEPS = 5
_EMPTY = -1


def shuffled(graph: Graph, state: RandomState) -> Graph:
    """Rewire `graph` by swapping the ends of pairs of links (Maslov and Sneppen 2002). Weights are dropped.

    Every node keeps its numbers of outgoing, incoming and mutual links. Without the last, follows that are
    returned would come apart into twice as many links, and the original would look clustered beside them.
    The result is connected as far as the degrees allow. A sparse graph that shed fragments would be left with
    a denser core, and any connected graph, even a random one, would look divided beside that.
    """
    arcs = as_matrix(graph.unweighted().outgoing)
    returned = arcs.multiply(arcs.T)
    one_way, mutual = (
        np.column_stack(kind.nonzero()).astype(np.int32) for kind in (arcs - returned, returned)
    )
    links, n_one_way = np.concatenate([one_way, mutual[mutual[:, 0] < mutual[:, 1]]]), len(one_way)
    is_mutual = np.arange(len(links)) >= n_one_way
    table = np.full(2 ** (3 * len(links)).bit_length(), _EMPTY, dtype=np.int64)
    _fill(table, links)
    _swap(links[:n_one_way], False, table, state)
    _swap(links[n_one_way:], True, table, state)
    while _attach_fragments(links, is_mutual, graph.n_nodes, state):
        pass
    arcs = np.concatenate([links, links[n_one_way:, ::-1]])
    rewired = Graph.from_numbered(graph.ids, arcs[:, 0], arcs[:, 1])
    return rewired if graph.directed else rewired.soft()


def _attach_fragments(
    links: NDArray[np.int32], is_mutual: NDArray[np.bool_], n_nodes: int, state: RandomState
) -> bool:
    """Join other components to the one with most cycles, and say whether any was.

    Swapping the ends of a link on a cycle with those of a link in another component joins the two.
    """
    order = np.arange(len(links), dtype=np.int32)
    shuffle(state, order)
    component, is_spare = np.empty(len(links), dtype=np.int32), np.zeros(len(links), dtype=np.bool_)
    _span(links[order], np.arange(n_nodes, dtype=np.int32), component, is_spare)
    cycles = np.bincount(component[is_spare], minlength=n_nodes)
    in_host = component == cycles.argmax()
    outside = np.flatnonzero(~in_host)
    # One link from each fragment. Those with cycles go first, since they bring spare links for the rest.
    picked = outside[np.unique(component[outside], return_index=True)[1]]
    picked = order[picked[np.lexsort((picked, -cycles[component[picked]]))]]
    spare, n_joined = order[in_host & is_spare], 0
    for kind in (False, True):
        ours, theirs = spare[is_mutual[spare] == kind], picked[is_mutual[picked] == kind]
        ours, theirs = ours[: len(theirs)], theirs[: len(ours)]
        links[ours, 1], links[theirs, 1] = links[theirs, 1], links[ours, 1]
        n_joined += len(ours)
    return n_joined > 0


@kernel
def _span(
    links: NDArray[np.int32],
    parent: NDArray[np.int32],
    component: NDArray[np.int32],
    is_spare: NDArray[np.bool_],
) -> None:
    """Grow a spanning forest link by link. Record each link's component, and whether it closed a cycle."""
    for link in range(len(links)):
        one, other = _root(parent, links[link, 0]), _root(parent, links[link, 1])
        is_spare[link] = one == other
        parent[max(one, other)] = min(one, other)
    for link in range(len(links)):
        component[link] = _root(parent, links[link, 0])


@kernel
def _root(parent: NDArray[np.int32], node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _swap(links: NDArray[np.int32], either_end: bool, table: NDArray[np.int64], state: RandomState) -> None:
    """Turn a→b and c→d into a→d and c→b, unless that would repeat a link or join a node to itself."""
    swaps = 0
    for attempt in range(MOST_SWEEPS * len(links)):
        one, other = attempt % len(links), next_below(state, len(links))
        if one == 0 and swaps >= SWAPS_A_LINK * len(links):
            return
        end = next_below(state, 2) if either_end else 1
        a, b, c, d = links[one, 0], links[one, 1], links[other, 1 - end], links[other, end]
        if a == d or c == b or table[_slot(table, _key(a, d))] >= 0 or table[_slot(table, _key(c, b))] >= 0:
            continue
        _remove(table, _key(a, b))
        _remove(table, _key(c, d))
        for key in (_key(a, d), _key(c, b)):
            table[_slot(table, key)] = key
        links[one, 1], links[other, end] = d, b
        swaps += 1


@kernel
def _key(one: int, other: int) -> np.int64:
    return np.int64(min(one, other)) << 32 | max(one, other)


@kernel
def _home(table: NDArray[np.int64], key: np.int64) -> int:
    return int((key * 0x1E3779B97F4A7C15) >> 32) & (len(table) - 1)


@kernel
def _slot(table: NDArray[np.int64], key: np.int64) -> int:
    """Return where `key` is, or belongs, in a hash table with linear probing."""
    slot = _home(table, key)
    while table[slot] != _EMPTY and table[slot] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _fill(table: NDArray[np.int64], links: NDArray[np.int32]) -> None:
    for link in range(len(links)):
        key = _key(links[link, 0], links[link, 1])
        table[_slot(table, key)] = key


@kernel
def _remove(table: NDArray[np.int64], key: np.int64) -> None:
    """Take `key` out, and move back each later key whose search would now stop at the gap."""
    last = len(table) - 1
    gap = _slot(table, key)
    slot = (gap + 1) & last
    while table[slot] != _EMPTY:
        if (slot - _home(table, table[slot])) & last >= (slot - gap) & last:
            table[gap], gap = table[slot], slot
        slot = (slot + 1) & last
    table[gap] = _EMPTY
