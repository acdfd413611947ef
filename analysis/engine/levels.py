"""One level of a search: a symmetric graph whose nodes stand for groups of accounts."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..randomness import RandomState, shuffle
from ..rows import Rows
from ..threads import in_parallel, thread_count
from .prefetch import AHEAD, prefetch_row

# Indices are unsigned throughout the engine, which spares Numba a test for a negative one at every access.
Labels = NDArray[np.uint32]
Floats = NDArray[np.float64]
Label = Any  # one item of Labels, which NumPy's annotations cannot tell from an array

# With fewer links than this to share, one more thread costs more than it saves.
LINKS_FOR_A_THREAD = 80_000
# A large level is shuffled in this many runs of adjacent nodes, so that memory is still read mostly in order.
SHUFFLED_RUNS = 2048


class Level(NamedTuple):
    """Links in compressed rows. Each stands in both its rows and weighs what its two arcs weigh together."""

    indptr: NDArray[np.uint64]
    targets: Labels
    weights: Floats
    masses: Floats  # a row for each node: the quantities that the objective adds up over a community

    @property
    def n_nodes(self) -> int:
        return len(self.masses)

    @property
    def degrees(self) -> NDArray[np.int64]:
        starts = self.indptr.view(np.int64)
        return starts[1:] - starts[:-1]

    @property
    def n_threads(self) -> int:
        """How many threads to share a pass over the links among. Never let a result depend on it."""
        return min(thread_count(), 1 + len(self.targets) // LINKS_FOR_A_THREAD)


def first_level(rows: Rows, masses: Floats) -> Level:
    return Level(rows.indptr.view(np.uint64), rows.targets.view(np.uint32), rows.weights, masses)


def singletons(n_nodes: int) -> Labels:
    return np.arange(n_nodes, dtype=np.uint32)


def renumber(labels: Labels) -> tuple[Labels, int]:
    """Number the labels, which are below their count, from 0 without gaps. Return them and how many differ."""
    numbered = np.empty_like(labels)
    return numbered, _renumber(labels, np.zeros_like(labels), numbered)


def named_after_members(labels: Labels) -> Labels:
    """Label each group with one of its nodes, so that any other node can leave it by taking its own number."""
    member = np.empty(int(labels.max()) + 1, dtype=np.uint32)
    member[labels] = singletons(len(labels))
    return member.take(labels)


def of_groups(values: Labels, labels: Labels, n_groups: int) -> Labels:
    """Return for each group the value that all its nodes share."""
    shared = np.zeros(n_groups, dtype=np.uint32)
    shared[labels] = values
    return shared


def intersection(first: Labels, second: Labels) -> Labels:
    """Number, from 0, the groups of nodes that share both labels, in order of the first and the second."""
    order = singletons(len(first))
    for labels in (second, first):
        order = sorted_by(labels, order, int(labels.max(initial=0)) + 1)[0]
    differs = (np.diff(first.take(order)) != 0) | (np.diff(second.take(order)) != 0)
    both = np.zeros_like(first)
    both[order[1:]] = np.cumsum(differs, dtype=np.uint32)
    return both


def group_masses(level: Level, labels: Labels, n_groups: int) -> Floats:
    totals = np.zeros((n_groups, level.masses.shape[1]))
    _add_masses(level.masses, labels, totals)
    return totals


def visiting_order(level: Level, state: RandomState) -> Labels:
    """Order the nodes at random, then by the octave of their degree, so that hubs choose after followers."""
    run = -(-level.n_nodes // SHUFFLED_RUNS)
    runs = np.arange(-(-level.n_nodes // run), dtype=np.int32)
    shuffle(state, runs)
    shuffled = (runs.view(np.uint32)[:, None] * np.uint32(run) + singletons(run)).ravel()
    octaves = np.frexp(level.degrees.astype(np.float32))[1].view(np.uint32)
    return sorted_by(octaves, shuffled[shuffled < level.n_nodes], 64)[0]


def fold_leaves(level: Level) -> tuple[Level, Labels]:
    """Merge each node that has one neighbour into it. Return the smaller level and each node's place there."""
    hosts = singletons(level.n_nodes)
    _find_hosts(level, hosts)
    hosts, count = renumber(hosts)
    # Copying the links does not pay for a handful of leaves.
    if level.n_nodes - count < len(level.targets) / 200:
        return level, singletons(level.n_nodes)
    return aggregate(level, hosts, count), hosts


def aggregate(level: Level, labels: Labels, n_groups: int) -> Level:
    """Merge each group into one node. Links inside a group drop out, and those between two groups add up."""
    members, starts = sorted_by(labels, singletons(level.n_nodes), n_groups)
    indptr = np.zeros(n_groups + 1, dtype=np.uint64)

    def merge(groups: tuple[int, int]) -> tuple[Labels, Floats]:
        first, last = map(int, groups)
        # Only the part that is written to takes up memory.
        targets, weights = np.empty(len(level.targets) + 1, np.uint32), np.empty(len(level.targets) + 1)
        degrees = indptr[first + 1 : last + 1]
        size = _merge_rows(
            level, labels, members, starts[first : last + 1], np.zeros(n_groups), degrees, targets, weights
        )
        return targets[:size], weights[:size]

    n_threads = level.n_threads
    cuts = [0, *(labels[members[level.n_nodes * cut // n_threads]] for cut in range(1, n_threads)), n_groups]
    pieces = in_parallel(merge, pairwise(cuts))
    targets, weights = pieces[0] if n_threads == 1 else map(np.concatenate, zip(*pieces, strict=True))
    return Level(indptr.cumsum(), targets, weights, group_masses(level, labels, n_groups))


def sorted_by(keys: Labels, nodes: Labels, n_keys: int) -> tuple[Labels, Labels]:
    """Sort all the nodes by key, keeping their order within each. Return them and where each key starts."""
    ordered, starts = np.empty_like(nodes), np.zeros(n_keys + 2, dtype=np.uint32)
    _counting_sort(keys, nodes, starts, ordered)
    return ordered, starts[:-1]


@kernel
def _counting_sort(keys: Labels, nodes: Labels, starts: Labels, ordered: Labels) -> None:
    for node in range(len(keys)):
        starts[keys[node] + 2] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for place in range(len(nodes)):
        slot = keys[nodes[place]] + 1
        ordered[starts[slot]] = nodes[place]
        starts[slot] += 1


@kernel
def _renumber(labels: Labels, number: Labels, numbered: Labels) -> int:
    for node in range(len(labels)):
        number[labels[node]] = 1
    count = 0
    for label in range(len(labels)):
        number[label], count = count, count + number[label]
    for node in range(len(labels)):
        numbered[node] = number[labels[node]]
    return count


@kernel
def _find_hosts(level: Level, hosts: Labels) -> None:
    for node in range(len(hosts)):
        if level.indptr[node + 1] - level.indptr[node] == 1:
            # In a lone pair the second node finds that the first has already chosen it.
            hosts[node] = hosts[level.targets[level.indptr[node]]]


@kernel
def _add_masses(masses: Floats, labels: Labels, totals: Floats) -> None:
    for node in range(len(labels)):
        for column in range(masses.shape[1]):
            totals[labels[node], column] += masses[node, column]


@kernel
def _merge_rows(
    level: Level,
    labels: Labels,
    members: Labels,
    starts: Labels,
    weight_to: Floats,
    merged_degrees: NDArray[np.uint64],
    merged_targets: Labels,
    merged_weights: Floats,
) -> np.uint64:
    indptr, targets, weights, _ = level
    size = np.uint64(0)
    for row in range(len(merged_degrees)):
        first = size
        for place in range(starts[row], starts[row + 1]):
            if place + AHEAD < len(members):
                prefetch_row(indptr, targets, weights, members[place + AHEAD])
            node = members[place]
            group, end = labels[node], size
            # Two short loops without a branch: list the links that leave the group, then add them up in place.
            for link in range(indptr[node], indptr[node + 1]):
                other = labels[targets[link]]
                merged_targets[end], merged_weights[end] = other, weights[link]
                end += np.uint64(other != group)
            for link in range(size, end):
                other = merged_targets[size] = merged_targets[link]
                size += np.uint64(weight_to[other] == 0)
                weight_to[other] += merged_weights[link]
        for link in range(first, size):
            merged_weights[link] = weight_to[merged_targets[link]]
            weight_to[merged_targets[link]] = 0.0
        merged_degrees[row] = size - first
    return size
