"""Partitions of one graph along a ladder of resolutions, each with its stability and its evidence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..components import components
from ..contingency import ari
from ..engine.levels import (
    Floats,
    Labels,
    Level,
    aggregate,
    intersection,
    named_after_members,
    singletons,
    visiting_order,
)
from ..engine.potts import at_resolution, fold_leaves, modularity_level
from ..engine.search import POTTS, leiden_search
from ..graph import Graph
from ..randomness import RandomState, random_state
from ..sizes import in_large_group, least_large_size
from ..threads import Outcome, in_parallel
from .stable_evidence import Evidence, Weigher

# A rung's resolution is 2 ** (rung / 2). These span 1/16 to 5.7, and the ladder grows while that pays.
COARSEST_RUNG, FINEST_RUNG = -8, 5
FIRST_RUNGS = 4  # from resolution 1 up, always climbed
# The ladder ends early once the saving has fallen to this share of its best.
SHATTERED = 0.75
# Agreement is measured on a sample of accounts, which leaves an error of about 0.01.
SAMPLE_SIZE = 4000
# A repeated run scales each link's weight by up to this share, either way.
SHAKE = 0.5
# With fewer, a run is mostly Python, and threads only wait for each other.
LINKS_FOR_THREADS = 20_000
_LADDER, _ORDER, _POLISH, _REPEAT = range(4)


@dataclass(frozen=True, eq=False)
class Split:
    resolution: float
    groups: Labels  # of each host
    sampled: Labels  # the group of each account in the sample
    sizes: NDArray[np.int64]  # of the groups in the main part, largest first
    n_large: int
    evidence: Evidence


@dataclass(frozen=True, eq=False)
class Scale(Split):
    # The adjusted Rand index with each neighbouring rung, unless that is all one group.
    agreements: tuple[float, ...]

    @property
    def stability(self) -> float:
        return sum(self.agreements) / len(self.agreements)


class Scanner:
    """Partitions one graph many times, sharing the work that is the same for each.

    An account with one neighbour is folded into that neighbour, its host. Only the main part of the graph
    is scored, since tiny components are the same at every resolution.
    """

    def __init__(self, graph: Graph, seed: int) -> None:
        self.n_nodes, self.seed = graph.n_nodes, seed
        in_main = in_large_group(components(graph))
        self.level, self.hosts = fold_leaves(modularity_level(graph, 1.0))
        self.weigher = Weigher(graph, in_main, self.level, self.hosts)
        main = self.hosts[in_main]
        self.sample = np.random.default_rng(seed).choice(main, min(SAMPLE_SIZE, len(main)), replace=False)

    def scan(self) -> list[Scale]:
        """Return the scales from coarse to fine. No two neighbouring rungs share any work."""
        splits = self.each(self._fine_split, range(FIRST_RUNGS))
        while _is_worth_climbing([split.evidence.saving for split in splits]):
            splits += self.each(self._fine_split, [len(splits), len(splits) + 1])
        splits = self._coarse_splits(splits)[::-1] + splits
        steps = [max(ari(coarse.sampled, fine.sampled), 0.0) for coarse, fine in pairwise(splits)]
        scales = []
        for place, split in enumerate(splits):
            # At a low enough resolution any graph is one group, which says nothing against the next rung.
            below = steps[place - 1 : place] if place and splits[place - 1].n_large > 1 else []
            agreements = below + steps[place : place + 1]
            scales.append(Scale(**vars(split), agreements=tuple(agreements) or (0.0,)))
        return scales

    def each(self, work: Callable[[int], Outcome], pieces: Iterable[int]) -> list[Outcome]:
        return in_parallel(work, pieces, threaded=len(self.level.targets) >= LINKS_FOR_THREADS)

    def of_accounts(self, of_hosts: Labels) -> NDArray[np.int32]:
        return of_hosts.view(np.int32).take(self.hosts)

    def polished(self, scale: Scale) -> Labels:
        """Return each host's group after one more pass of Leiden, unless that weakens the evidence."""
        level = at_resolution(self.level, scale.resolution)
        groups = leiden_search(level, scale.groups.copy(), random_state(self.seed, _POLISH))
        return groups if self.weigher.weigh(groups)[1].saving >= scale.evidence.saving else scale.groups

    def repeated(self, resolution: float, index: int) -> Labels:
        """Return each host's group in a fresh run.

        The weights are shaken, because otherwise every run breaks a near tie in the same way.
        """
        random = np.random.default_rng([self.seed, index])
        shaken = np.empty_like(self.level.weights)
        _shake(self.level, random.random(self.level.n_nodes), shaken)
        level = self.level._replace(weights=shaken)
        return _leiden(level, resolution, random_state(self.seed, _REPEAT, index))

    def _fine_split(self, rung: int) -> Split:
        return self._split(rung, _leiden(self.level, _resolution(rung), self._state(rung)))

    def _coarse_splits(self, fine: Sequence[Split]) -> list[Split]:
        """Go down from resolution 1 until one large group is left.

        These rungs partition cores, the blocks that several finer rungs all kept together, which is far
        quicker. Odd and even rungs each have their own, so that neighbours do not agree by construction.
        """
        cores = self.each(lambda parity: self._cores(fine[parity : FINEST_RUNG + 1 : 2]), range(2))
        orders = [visiting_order(self.level, random_state(self.seed, _ORDER, parity)) for parity in range(2)]
        splits = []
        for rung in range(-1, COARSEST_RUNG - 1, -1):
            level, core = cores[rung % 2]
            groups = named_after_members(_leiden(level, _resolution(rung), self._state(rung)).take(core))
            # A core can hold a few members of another camp, which would pass for instability.
            POTTS.move(at_resolution(self.level, _resolution(rung)), groups, orders[rung % 2])
            splits.append(self._split(rung, groups))
            if splits[-1].n_large == 1:
                break
        return splits

    def _cores(self, splits: Sequence[Split]) -> tuple[Level, Labels]:
        """Return the graph of cores, and each host's core."""
        core = reduce(intersection, (split.groups for split in splits))
        return aggregate(self.level, core, int(core.max()) + 1), core

    def _state(self, rung: int) -> RandomState:
        return random_state(self.seed, _LADDER, rung - COARSEST_RUNG)

    def _split(self, rung: int, groups: Labels) -> Split:
        sizes, evidence = self.weigher.weigh(groups)
        n_large = int(np.count_nonzero(sizes >= least_large_size(sizes, self.n_nodes)))
        return Split(_resolution(rung), groups, groups.take(self.sample), -np.sort(-sizes), n_large, evidence)


def _is_worth_climbing(savings: list[float]) -> bool:
    """Say whether to add finer rungs to those from resolution 1 up, which save this much."""
    if len(savings) > FINEST_RUNG:
        return max(savings[-2:]) > 1.005 * max(0, *savings[:-2])
    # Real sub-groups would keep the saving up. Cutting up groups that have none is also the slowest work.
    return not (max(savings) > 1 and savings[-1] < SHATTERED * max(savings))


def _resolution(rung: int) -> float:
    return 2 ** (rung / 2)


def _leiden(level: Level, resolution: float, state: RandomState) -> Labels:
    return leiden_search(at_resolution(level, resolution), singletons(level.n_nodes), state)


@kernel
def _shake(level: Level, phases: Floats, shaken: Floats) -> None:
    """Scale each link by a random factor, the same from both of its ends."""
    for node in range(len(phases)):
        for link in range(level.indptr[node], level.indptr[node + 1]):
            turn = phases[node] + phases[level.targets[link]]
            uniform = turn - (turn >= 1)
            shaken[link] = level.weights[link] * (1 + SHAKE * (2 * uniform - 1))
