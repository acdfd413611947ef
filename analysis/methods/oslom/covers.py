"""Lists of groups, seen from the nodes: who is in which, and how a node or a group is tied to each."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...detection import UNASSIGNED
from ...partitions import Whole
from .border import close_tally
from .network import LINK, YES, Network, Nodes, Tally, from_rows, new_tally, open_ties


class Homes(NamedTuple):
    """Node i is in ``groups[starts[i]:starts[i + 1]]``. A node in none has the one entry UNASSIGNED."""

    starts: NDArray[np.int64]
    groups: NDArray[np.int32]

    @property
    def nodes(self) -> Nodes:
        """The node of each entry in `groups`."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))


def homes_of(groups: list[Nodes], n_nodes: int) -> Homes:
    nodes = np.concatenate([np.empty(0, dtype=np.int32), *groups])
    counts = np.bincount(nodes, minlength=n_nodes)
    homeless = np.flatnonzero(counts == 0)
    numbers = np.repeat(
        np.array([*range(len(groups)), UNASSIGNED], dtype=np.int32), [*map(len, groups), len(homeless)]
    )
    starts = np.zeros(n_nodes + 1, dtype=np.int64)
    np.cumsum(np.maximum(counts, 1), out=starts[1:])
    return Homes(starts, numbers[np.argsort(np.concatenate([nodes, homeless]), kind="stable")])


def by_label(nodes: Nodes, labels: NDArray[np.int32]) -> list[Nodes]:
    """Return the nodes of each label from 0 to the highest."""
    ordered = nodes[np.argsort(labels, kind="stable")]
    ends = np.cumsum(np.bincount(labels + 1)).tolist()
    return [ordered[start:end] for start, end in pairwise(ends)]


def union(groups: list[Nodes]) -> Nodes:
    """Return the nodes that are in any of the groups, in rising order."""
    nodes = np.sort(np.concatenate([np.empty(0, dtype=np.int32), *groups]))
    first = np.ones(len(nodes), dtype=np.bool_)
    first[1:] = nodes[1:] != nodes[:-1]
    return nodes[first]


def shared_counts(groups: list[Nodes], n_nodes: int) -> tuple[Nodes, Nodes, Nodes]:
    """Return each ordered pair of groups that overlap, a group with itself too, and the nodes that they share."""
    from scipy.sparse import csr_array

    nodes = np.concatenate([np.empty(0, dtype=np.int32), *groups])
    starts = np.cumsum([0, *map(len, groups)])
    members = csr_array((np.ones_like(nodes), nodes, starts), shape=(len(groups), n_nodes))
    pairs = (members @ members.T).sorted_indices().tocoo()
    return pairs.row, pairs.col, pairs.data


def contracted(network: Network, groups: list[Nodes]) -> Network:
    """Return the network whose nodes are the groups.

    An arc between nodes with a and b memberships adds 1 / (a b) to each pair of their groups, and the
    sums are rounded. Arcs within a group, or to a node in none, are dropped.
    """
    homes = homes_of(groups, network.null.n_nodes)
    ends = np.cumsum([len(group) for group in groups])
    rows = _contract(network, np.concatenate(groups), ends, homes, new_tally(len(groups)))
    return from_rows(*rows, network.null.directed, network.null.weighted)


@kernel
def tally_groups(
    network: Network, node: Whole, homes: Homes, divided: bool, tally: Tally, used: Whole
) -> int:
    """Add the node's ties with each adjacent group to a tally of `used` slots, and return their new number."""
    starts, groups = homes
    slots, ties, _ = tally
    for place in range(network.indptr[node], network.indptr[node + 1]):
        link, neighbour = network.links[place], network.neighbours[place]
        share = 1.0
        if divided:
            share /= (starts[node + 1] - starts[node]) * (starts[neighbour + 1] - starts[neighbour])
        for entry in range(starts[neighbour], starts[neighbour + 1]):
            group = groups[entry]
            if group == UNASSIGNED:
                continue
            if slots[group] < 0:
                slots[group] = used
                open_ties(ties[used], group)
                used += 1
            sums = ties[slots[group]]
            sums.out_arcs += share * link.out_arcs
            sums.in_arcs += share * link.in_arcs
            sums.out_weight += share * link.out_weight
            sums.in_weight += share * link.in_weight
            sums.out_relative += share * link.out_relative
            sums.in_relative += share * link.in_relative
    return used


@kernel(allocates=True)
def _contract(
    network: Network, members: Nodes, ends: NDArray[np.int64], homes: Homes, tally: Tally
) -> tuple[NDArray[np.int64], Nodes, NDArray[np.void]]:
    indptr = np.zeros(len(ends) + 1, dtype=np.int64)
    neighbours, links = np.empty(0, dtype=np.int32), np.zeros(0, dtype=LINK)
    # The first pass only measures the rows.
    for filling in (False, True):
        count = start = 0
        for group, end in enumerate(ends):
            used = np.int64(0)
            for node in members[start:end]:
                used = tally_groups(network, np.int64(node), homes, YES, tally, used)
            for sums in tally.ties[:used]:
                out_arcs, in_arcs = _rounded(sums.out_arcs), _rounded(sums.in_arcs)
                if sums.other != group and out_arcs + in_arcs > 0:
                    if filling:
                        neighbours[count], link = sums.other, links[count]
                        link.out_arcs, link.in_arcs = out_arcs, in_arcs
                        link.out_weight = sums.out_weight if out_arcs else 0.0
                        link.in_weight = sums.in_weight if in_arcs else 0.0
                    count += 1
            close_tally(tally, used)
            indptr[group + 1], start = count, end
        if not filling:
            neighbours, links = np.empty(count, dtype=np.int32), np.zeros(count, dtype=LINK)
    return indptr, neighbours, links


@kernel
def _rounded(arcs: float) -> float:
    # The two ends of a link add its shares in different orders, and must round an exact half alike.
    return np.floor(arcs + 0.500001)
