"""Simulated graphs of many shapes, each with its true groups, for checking the choice of a resolution."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from flockmap.analysis import Graph

from .graphs import Planted

Groups = NDArray[np.int64]


def _popularity(random: np.random.Generator, n_nodes: int, tail: float | None) -> NDArray[np.float64]:
    """Draw from a power law with the exponent `tail`, or return equal values."""
    return (
        np.ones(n_nodes) if tail is None else np.minimum(1 + random.pareto(tail - 1, n_nodes), n_nodes / 10)
    )


def _targets(
    random: np.random.Generator, sources: NDArray[np.int64], groups: Groups, popularity: NDArray[np.float64]
) -> NDArray[np.int64]:
    """Draw, by popularity, a member of each source's group. `groups` must be in rising order."""
    running = np.concatenate([[0], np.cumsum(popularity)])
    homes = groups[sources]
    low, high = (running[np.searchsorted(groups, homes, side)] for side in ("left", "right"))
    return np.searchsorted(running, random.uniform(low, high)) - 1


def blocks(
    sizes: Sequence[int],
    degree: float,
    mixing: float,
    *,
    tail: float | None = None,
    parts: int = 1,
    in_part: float = 0.0,
    fragments: int = 0,
    seed: int = 0,
) -> Planted:
    """Generate groups in which each account sends at least one arc, and `degree` on average.

    A share `mixing` of the arcs aims at anybody, a share `in_part` at the sender's own of the group's `parts`,
    and the rest at its group. `fragments` adds that many components of two to four accounts, in no group.
    """
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    part = groups * parts + np.concatenate([np.arange(size) * parts // size for size in sizes])
    n_nodes = len(groups)
    popularity = _popularity(random, n_nodes, tail)
    activity = _popularity(random, n_nodes, tail and tail + 0.5)
    further = random.choice(n_nodes, round(n_nodes * (degree - 1)), p=activity / activity.sum())
    sources = np.concatenate([np.arange(n_nodes), further])
    reach = random.choice(3, len(sources), p=[mixing, in_part, 1 - mixing - in_part])
    targets = np.choose(
        reach, [_targets(random, sources, among, popularity) for among in (0 * groups, part, groups)]
    )

    hubs = n_nodes + 4 * np.repeat(np.arange(fragments), 3)
    leaves = hubs + np.tile([1, 2, 3], fragments)
    kept = random.random(len(hubs)) < np.tile([1, 0.3, 0.1], fragments)
    ids = random.permutation(n_nodes + 4 * fragments)
    graph = Graph.from_columns(ids[np.append(sources, leaves[kept])], ids[np.append(targets, hubs[kept])])
    truth = np.append(groups, np.full(4 * fragments, -1))
    return Planted(graph.unweighted(), truth[np.argsort(ids)[graph.ids]].astype(np.int32))


def beside_a_clique(planted: Planted, size: int, *, weight: float = 1.0, seed: int = 0) -> Planted:
    """Add a group in which each account has an arc of this `weight` to half of the others, and few beyond."""
    graph, groups = planted
    random, n_nodes = np.random.default_rng(seed), graph.n_nodes
    inside = n_nodes + np.argwhere(random.random((size, size)) < 0.5)
    across = random.integers([0, n_nodes], [n_nodes, n_nodes + size], (n_nodes // 10, 2))
    arcs = np.concatenate([inside, across, np.column_stack([graph.sources, graph.targets])])
    joined = Graph.from_arcs(arcs, np.where(np.arange(len(arcs)) < len(inside), weight, 1))
    return Planted(joined, np.append(groups, np.full(size, groups.max() + 1))[joined.ids])


def _falling(largest: int, count: int, power: float) -> list[int]:
    return [round(largest / rank**power) for rank in range(1, count + 1)]


SHAPES: dict[str, Callable[[int], Planted]] = {
    "2 equal camps": lambda seed: blocks([1500] * 2, 8, 0.3, seed=seed),
    "2 camps, 90% and 10%": lambda seed: blocks([4500, 500], 6, 0.1, tail=2.3, seed=seed),
    "2 sparse camps around hubs": lambda seed: blocks([6000, 4000], 2, 0.05, tail=2.1, seed=seed),
    "2 camps of 4 faint parts": lambda seed: blocks(
        [2000] * 2, 10, 0.1, tail=2.5, parts=4, in_part=0.3, seed=seed
    ),
    "3 sparse camps, 3,000 fragments": lambda seed: blocks(
        [5000, 3000, 1500], 1.8, 0.05, tail=2.1, fragments=3000, seed=seed
    ),
    "5 unequal groups": lambda seed: blocks([2000, 1000, 400, 150, 60], 12, 0.2, tail=2.5, seed=seed),
    "8 sparse groups, 3,000 fragments": lambda seed: blocks(
        [1000] * 8, 2.5, 0.1, tail=2.2, fragments=3000, seed=seed
    ),
    "10 faint groups": lambda seed: blocks([300] * 10, 10, 0.6, seed=seed),
    "40 groups of falling size": lambda seed: blocks(_falling(800, 40, 0.9), 10, 0.3, tail=2.5, seed=seed),
    "200 small groups": lambda seed: blocks([25] * 200, 6, 0.3, seed=seed),
    "150 groups of falling size": lambda seed: blocks(_falling(500, 150, 0.6), 8, 0.35, tail=2.5, seed=seed),
    "4 tiny groups": lambda seed: blocks([20] * 4, 6, 0.2, seed=seed),
    "8 small groups beside a very dense one": lambda seed: beside_a_clique(
        blocks([40] * 8, 5, 0.1, seed=seed), 300, seed=seed
    ),
    "20 small groups beside a very heavy one": lambda seed: beside_a_clique(
        blocks([25] * 20, 5, 0.1, seed=seed), 100, weight=1000, seed=seed
    ),
    "2 sparse camps beside a very dense group": lambda seed: beside_a_clique(
        blocks([2000, 1500], 2.5, 0.05, tail=2.1, seed=seed), 400, seed=seed
    ),
}

STRUCTURELESS: dict[str, Callable[[int], Planted]] = {
    "random, small": lambda seed: blocks([100], 4, 1, seed=seed),
    "random, dense": lambda seed: blocks([2000], 15, 1, seed=seed),
    "random, sparse": lambda seed: blocks([5000], 2, 1, seed=seed),
    "random, around hubs": lambda seed: blocks([5000], 4, 1, tail=2.1, seed=seed),
    "random, nearly a tree": lambda seed: blocks([8000], 1.3, 1, tail=2.1, fragments=2000, seed=seed),
}
