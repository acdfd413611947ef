"""Moving under the map equation (Rosvall and Bergstrom 2008).

With g(x) = x log2 x, the modules of one parent take g(index) - g(the parent's exit) bits in the parent's
codebook, where index is that exit plus all their entries, and each takes g(exit + visits) - g(exit) - g(entry)
more, less g(visits) for each of its nodes. In a two-level code the only parent is the graph, with no exit.

A node's masses are its visits, its exit less its entry, and its flow on links that were cut from the level.
Unlike entry and exit themselves, these add up when nodes merge.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..compiling import kernel
from .levels import Floats, Label, Labels, Level, of_groups
from .queue import Queue, queue_neighbours, queue_of, take_turn

VISITS, SURPLUS, CUT = range(3)
ENTRY, EXIT, BITS = 1, 2, 3  # with VISITS, the columns of a table of modules
# Smaller savings are rounding errors.
LEAST_SAVING = 1e-14
MOST_SWEEPS = 10
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SERIES = tuple(2 / math.log(2) / odd for odd in range(15, 0, -2))


@dataclass(frozen=True, eq=False)
class MapEquation:
    """The length of the code for modules inside parents. The level must have no link between two parents."""

    parents: Labels  # of each node
    exits: Floats  # of each parent

    @classmethod
    def two_level(cls, level: Level) -> Self:
        return cls(np.zeros(level.n_nodes, dtype=np.uint32), np.zeros(1))

    def merged(self, labels: Labels, n_groups: int) -> Self:
        return replace(self, parents=of_groups(self.parents, labels, n_groups))

    def lengths(self, level: Level, labels: Labels) -> Floats:
        """Return the bits spent within each parent, without the nodes' own term, which no partition changes."""
        n_modules = int(labels.max()) + 1
        modules = module_table(level, labels, n_modules)
        parents = self.merged(labels, n_modules).parents
        index = self.exits + np.bincount(parents, modules[:, ENTRY], len(self.exits))
        return plogp(index) - plogp(self.exits) + np.bincount(parents, modules[:, BITS], len(self.exits))

    def move(self, level: Level, labels: Labels, order: Labels) -> None:
        n_nodes = level.n_nodes
        modules = module_table(level, labels, n_nodes)
        # A module is named after a member, so the node of that number tells its parent.
        index = self.exits + np.bincount(self.parents, modules[:, ENTRY], len(self.exits))
        scratch = np.zeros(n_nodes), np.empty(n_nodes + 2, np.uint32), np.zeros(4 * n_nodes + 8)
        _move(level, labels, self.parents, index, modules, queue_of(order, n_nodes), *scratch)


def plogp(shares: Floats) -> Floats:
    return shares * np.log2(np.maximum(shares, 1e-300))


def module_table(level: Level, labels: Labels, n_modules: int) -> Floats:
    """Return a row for each module: its VISITS, ENTRY, EXIT and BITS."""
    modules = np.zeros((n_modules, 4))
    _tabulate(level, labels, modules)
    return modules


def within(level: Level, parents: Labels) -> tuple[Level, MapEquation]:
    """Cut the links between parents, and return what is left with the code for modules inside them."""
    sources = np.repeat(np.arange(level.n_nodes), level.degrees)
    kept = parents[sources] == parents.take(level.targets)
    masses = level.masses.copy()
    masses[:, CUT] += np.bincount(sources, level.weights * ~kept, level.n_nodes)
    indptr = np.append(0, np.cumsum(kept)).astype(np.uint64).take(level.indptr.view(np.int64))
    exits = module_table(level, parents, int(parents.max()) + 1)[:, EXIT].copy()
    return Level(indptr, level.targets[kept], level.weights[kept], masses), MapEquation(parents, exits)


@kernel(error_model="numpy")
def _plogp(share: float) -> float:
    """Return g(share) to 13 digits in plain arithmetic, which a loop can do for several shares at once."""
    bits = np.float64(max(share, 1e-300)).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (exponent << 52)).view(np.float64)
    # ln x = 2 (z + z^3 / 3 + z^5 / 5 + ...)
    z, series = (near_one - 1) / (near_one + 1), 0.0
    for coefficient in _SERIES:
        series = series * (z * z) + coefficient
    return float(max(share, 0.0) * (exponent + z * series))


@kernel
def _tabulate(level: Level, labels: Labels, modules: Floats) -> None:
    indptr, targets, weights, masses = level
    for node in range(len(labels)):
        home, crossing = labels[node], masses[node, CUT]
        for link in range(indptr[node], indptr[node + 1]):
            crossing += weights[link] * (labels[targets[link]] != home)
        modules[home, VISITS] += masses[node, VISITS]
        modules[home, ENTRY] += (crossing - masses[node, SURPLUS]) / 2
        modules[home, EXIT] += (crossing + masses[node, SURPLUS]) / 2
    for module in range(len(modules)):
        visits, entry, exit = modules[module, VISITS], modules[module, ENTRY], modules[module, EXIT]
        if exit + visits + entry > 0:
            modules[module, BITS] = _plogp(exit + visits) - _plogp(exit) - _plogp(entry)


@kernel
def _adjust(modules: Floats, module: Label, visits: float, entry: float, exit: float, bits: float) -> None:
    modules[module, VISITS] += visits
    modules[module, ENTRY] += entry
    modules[module, EXIT] += exit
    modules[module, BITS] = bits


@kernel
def _move(
    level: Level,
    labels: Labels,
    parents: Labels,
    index: Floats,
    modules: Floats,
    queue: Queue,
    weight_to: Floats,
    touched: Labels,
    terms: Floats,
) -> None:
    indptr, targets, weights, masses = level
    head, waiting = np.int64(0), len(labels)
    for _ in range(MOST_SWEEPS * len(labels)):
        if not waiting:
            break
        node, head = take_turn(queue, head, waiting, level)
        waiting -= 1
        home = touched[0] = labels[node]
        count, crossing, inside = 1, masses[node, CUT], 0.0
        weight_to[home] = 1.0  # so that it is not listed again
        for link in range(indptr[node], indptr[node + 1]):
            other, weight = labels[targets[link]], weights[link]
            touched[count] = other
            count += weight_to[other] == 0
            weight_to[other] += weight
            crossing += weight
            inside += weight * (other == home)
        # The module that bears the node's own number is nearly always empty.
        touched[count] = node
        count += weight_to[node] == 0

        # Four terms for the home without the node, then four for each other module with it.
        visits = masses[node, VISITS]
        entry, exit = (crossing - masses[node, SURPLUS]) / 2, (crossing + masses[node, SURPLUS]) / 2
        terms[0] = index[parents[node]]
        terms[1], terms[2] = modules[home, ENTRY] - entry + inside, modules[home, EXIT] - exit + inside
        terms[3] = terms[2] + modules[home, VISITS] - visits
        for slot in range(1, count):
            other, at = touched[slot], 4 * slot
            terms[at] = terms[0] + inside - weight_to[other]
            terms[at + 1] = modules[other, ENTRY] + entry - weight_to[other]
            terms[at + 2] = modules[other, EXIT] + exit - weight_to[other]
            terms[at + 3] = terms[at + 2] + modules[other, VISITS] + visits
        for at in range(8 * ((count + 1) // 2)):  # in whole vectors of eight
            terms[at] = _plogp(terms[at])

        home_bits = terms[3] - terms[2] - terms[1]
        best, best_weight, best_bits = home, 0.0, 0.0
        least = terms[0] + modules[home, BITS] - home_bits - LEAST_SAVING
        weight_to[home] = 0.0
        for slot in range(1, count):
            other, at = touched[slot], 4 * slot
            bits = terms[at + 3] - terms[at + 2] - terms[at + 1]
            cost = terms[at] + bits - modules[other, BITS]
            if cost < least:
                best, least, best_weight, best_bits = other, cost, weight_to[other], bits
            weight_to[other] = 0.0
        if best == home:
            continue

        labels[node] = best
        index[parents[node]] += inside - best_weight
        _adjust(modules, home, -visits, inside - entry, inside - exit, home_bits)
        _adjust(modules, best, visits, entry - best_weight, exit - best_weight, best_bits)
        waiting = queue_neighbours(queue, head, waiting, level, labels, node)
