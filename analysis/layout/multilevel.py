"""Merge linked nodes level by level, lay out the few that remain, and unfold them again."""

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..engine.levels import Labels, Level, aggregate, renumber, visiting_order
from ..partitions import each_alone
from ..randomness import RandomState, random_state
from .forces import settle
from .repulsion import Singles

GRAVITY = 0.25  # against a typical node's springs, which add up to 1
COARSEST = 30  # nodes
LEAST_SHRINKAGE = 0.95
LEAST_GROWTH = 1.5  # over the last level that was settled, for another to be worth settling
UNMERGED = 2**32 - 1


def unfold(level: Level, homes: NDArray[np.int64], seed: int) -> Singles:
    """Return the nodes' places. Nodes merge within their `homes` (communities) before any merge across them."""
    random = np.random.default_rng(seed)
    levels, parents = _coarsen(level, homes, random_state(seed))
    total = level.n_nodes
    places = _in_discs(random, np.full(levels[-1].n_nodes, np.sqrt(total / GRAVITY)))
    # Under weak gravity there is room to pass, so linked groups find each other before the disc closes.
    closing = np.geomspace(GRAVITY / 20, GRAVITY, _iterations(levels[-1]))
    settle(levels[-1], places, closing.tolist(), np.sqrt(total))
    settled = levels[-1].n_nodes
    for fine, coarse, parent in zip(levels[-2::-1], levels[::-1], parents[::-1], strict=False):
        room = (coarse.masses[parent, 0] - fine.masses[:, 0]) / (1 + GRAVITY)
        places = places[parent] + _in_discs(random, np.sqrt(room) + 0.01)
        if fine is level or fine.n_nodes > LEAST_GROWTH * settled:
            settle(fine, places, [GRAVITY] * _iterations(fine), 0.1 * np.sqrt(total))
            settled = fine.n_nodes
    return places


def _iterations(level: Level) -> int:
    """Large levels need fewer, since the coarser ones have left only local moves to make."""
    return int(np.clip(20_000 / np.sqrt(level.n_nodes), 40, 200))


def _in_discs(random: np.random.Generator, radii: NDArray[np.float64]) -> Singles:
    distances, angles = radii * np.sqrt(random.random(len(radii))), 2 * np.pi * random.random(len(radii))
    return np.column_stack([distances * np.cos(angles), distances * np.sin(angles)]).astype(np.float32)


def _coarsen(level: Level, homes: NDArray[np.int64], state: RandomState) -> tuple[list[Level], list[Labels]]:
    """Return the levels, finest first, and for each but the last its nodes' parents in the next."""
    levels, parents = [level], []
    while level.n_nodes > COARSEST or homes.any():
        parent = np.full(level.n_nodes, UNMERGED, dtype=np.uint32)
        _merge_with_neighbours(level, homes, visiting_order(level, state), level.masses[:, 0].copy(), parent)
        parent, n_merged = renumber(parent)
        if n_merged > LEAST_SHRINKAGE * level.n_nodes:
            if not homes.any():
                break
            # What is left of each community is in pieces, or has stopped shrinking. It still starts as one.
            parent, n_merged = renumber(each_alone(homes).astype(np.uint32))
            merged_homes = np.zeros(n_merged, dtype=np.int64)
        else:
            merged_homes = np.empty(n_merged, dtype=np.int64)
            merged_homes[parent] = homes
        homes = merged_homes
        if n_merged < level.n_nodes:
            level = aggregate(level, parent, n_merged)
            levels.append(level)
            parents.append(parent)
    return levels, parents


@kernel(error_model="numpy")
def _merge_with_neighbours(
    level: Level, homes: NDArray[np.int64], order: Labels, masses: NDArray[np.float64], parent: Labels
) -> None:
    """Let each node that is still alone join the neighbour of its home to which it is bound most tightly."""
    indptr, targets, springs, _ = level
    for node in order:
        if parent[node] != UNMERGED:
            continue
        host, tightest = node, 0.0
        for link in range(indptr[node], indptr[node + 1]):
            other = targets[link]
            group = other if parent[other] == UNMERGED else parent[other]
            tightness = springs[link] / np.sqrt(masses[group])
            if homes[other] == homes[node] and tightness > tightest:
                host, tightest = group, tightness
        parent[node] = parent[host] = host
        masses[host] += masses[node]
