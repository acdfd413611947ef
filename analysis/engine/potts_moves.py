"""The loops that move nodes under a Potts objective. `potts` explains the masses.

The inner loops have no branch: they write every link to a list, and advance only past those that count.
"""

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from .levels import Floats, Label, Labels, Level, group_masses, singletons
from .prefetch import AHEAD, prefetch_row
from .queue import Queue, queue_neighbours, queue_of, take_turn

# A smaller gain, as a share of the node's strength, is a rounding error.
LEAST_GAIN = 1e-10
# Larger seeds would save more sweeps, but begin to fuse groups that later moves cannot part.
SEED_SIZE = 8
ALONE = 2**32 - 1


def move_nodes(level: Level, labels: Labels, nodes: Labels, *, revisit: bool) -> None:
    """Move each of `nodes` to its best community and, with `revisit`, go on until their neighbours rest."""
    totals = group_masses(level, labels, level.n_nodes)
    _move(level, labels, totals, queue_of(nodes, level.n_nodes), len(nodes), revisit, *_scratch(level))


def sow(level: Level, labels: Labels, nodes: Labels) -> None:
    """Gather those of `nodes` that are alone into small seeds.

    The best first move only makes pairs, and among many neighbours a pair is as hard to notice as one node.
    """
    totals, sizes = group_masses(level, labels, level.n_nodes), np.bincount(labels, minlength=level.n_nodes)
    _sow(level, labels, totals, sizes, nodes, *_scratch(level)[:2])


def grow_parts(level: Level, labels: Labels, nodes: Labels, *, large: bool) -> Labels:
    """Let each of `nodes` that is still alone join the best part beside it in its own community.

    With `large`, it pairs up with another lone node only if it can join no part that has already grown.
    """
    parts, grown_in = singletons(level.n_nodes), np.full(level.n_nodes, ALONE, dtype=np.uint32)
    _refine(level, labels, parts, level.masses.copy(), nodes, grown_in, large, *_scratch(level))
    return parts


def _scratch(level: Level) -> tuple[Floats, Labels, Floats]:
    """Return zeros to add up a node's weight to each community in, and room to list its links."""
    return np.zeros(level.n_nodes), np.empty(level.n_nodes, dtype=np.uint32), np.empty(level.n_nodes)


@kernel
def _transfer(totals: Floats, home: Label, best: Label, sent: float, received: float) -> None:
    totals[home, 0] -= sent
    totals[home, 1] -= received
    totals[best, 0] += sent
    totals[best, 1] += received


@kernel
def _choose(
    sent: float,
    received: float,
    totals: Floats,
    best: Label,
    best_gain: float,
    count: np.uint64,
    weight_to: Floats,
    others: Labels,
    amounts: Floats,
) -> Label:
    """Return the community with the highest gain, of `best` and those that the `count` listed links reach."""
    for slot in range(count):
        weight_to[others[slot]] += amounts[slot]
    for slot in range(count):
        other = others[slot]
        weight, weight_to[other] = weight_to[other], 0.0
        if weight > best_gain:
            gain = weight - sent * totals[other, 1] - received * totals[other, 0]
            if gain > best_gain:
                best, best_gain = other, gain
    return best


@kernel
def _move(
    level: Level,
    labels: Labels,
    totals: Floats,
    queue: Queue,
    waiting: int,
    revisit: bool,
    weight_to: Floats,
    others: Labels,
    amounts: Floats,
) -> None:
    indptr, targets, weights, masses = level
    head = np.int64(0)
    while waiting:
        node, head = take_turn(queue, head, waiting, level)
        waiting -= 1
        home, count, strength, inside = labels[node], np.uint64(0), 0.0, 0.0
        for link in range(indptr[node], indptr[node + 1]):
            other, weight = labels[targets[link]], weights[link]
            others[count], amounts[count] = other, weight
            count += np.uint64(other != home)
            inside += weight * (other == home)
            strength += weight
        sent, received = masses[node, 0], masses[node, 1]
        gain = inside - sent * (totals[home, 1] - received) - received * (totals[home, 0] - sent)
        gain += LEAST_GAIN * strength
        # No community could do better, even if all the other links led to it.
        if gain >= strength - inside:
            continue
        best = home
        if gain < 0:
            # The community that bears the node's own number is nearly always empty.
            apart = -sent * totals[node, 1] - received * totals[node, 0]
            if apart > gain:
                best, gain = node, apart
        best = _choose(sent, received, totals, best, gain, count, weight_to, others, amounts)
        if best == home:
            continue
        labels[node] = best
        _transfer(totals, home, best, sent, received)
        if revisit:
            waiting = queue_neighbours(queue, head, waiting, level, labels, node)


@kernel
def _refine(
    level: Level,
    labels: Labels,
    parts: Labels,
    totals: Floats,
    order: Labels,
    grown_in: Labels,  # for each node, its community once it has company, and ALONE until then
    large: bool,
    weight_to: Floats,
    others: Labels,
    amounts: Floats,
) -> None:
    indptr, targets, weights, masses = level
    for place in range(len(order)):
        if place + AHEAD < len(order):
            prefetch_row(indptr, targets, weights, order[place + AHEAD])
        node = order[place]
        if grown_in[node] != ALONE:
            continue
        home, best = labels[node], node
        sent, received = masses[node, 0], masses[node, 1]
        for attempt in range(0 if large else 1, 2):
            eligible, count = labels if attempt else grown_in, np.uint64(0)
            for link in range(indptr[node], indptr[node + 1]):
                others[count], amounts[count] = targets[link], weights[link]
                count += np.uint64(eligible[targets[link]] == home)
            for slot in range(count):
                others[slot] = parts[others[slot]]
            best = _choose(sent, received, totals, node, 0.0, count, weight_to, others, amounts)
            if best != node:
                parts[node] = best
                grown_in[node] = grown_in[best] = home
                _transfer(totals, node, best, sent, received)
                break


@kernel
def _sow(
    level: Level,
    labels: Labels,
    totals: Floats,
    sizes: NDArray[np.int64],
    nodes: Labels,
    weight_to: Floats,
    others: Labels,
) -> None:
    indptr, targets, weights, masses = level
    for place in range(len(nodes)):
        if place + AHEAD < len(nodes):
            prefetch_row(indptr, targets, weights, nodes[place + AHEAD])
        node = nodes[place]
        home = best = labels[node]
        if sizes[home] > 1:
            continue
        start, heaviest, count = indptr[node], 0.0, np.uint64(0)
        for link in range(start, indptr[node + 1]):
            other = others[link - start] = labels[targets[link]]
            weight_to[other] += weights[link]
            heaviest = max(heaviest, weight_to[other])
        for slot in range(indptr[node + 1] - start):
            other = others[count] = others[slot]
            count += np.uint64(weight_to[other] == heaviest)
            weight_to[other] = 0.0
        sent, received, largest = masses[node, 0], masses[node, 1], -1
        # Start anywhere among the heaviest, or every tie would go to the lowest account id.
        first = np.uint64(node) % max(count, np.uint64(1))
        for slot in range(first, first + count):
            other = others[slot if slot < count else slot - count]
            size = sizes[other] if sizes[other] < SEED_SIZE else 0
            if size > largest and heaviest > sent * totals[other, 1] + received * totals[other, 0]:
                best, largest = other, size
        labels[node] = best
        sizes[home] -= 1
        sizes[best] += 1
        _transfer(totals, home, best, sent, received)
