"""How far a division into groups shortens the description of a graph.

The model is the degree-corrected planted partition (Zhang and Peixoto 2020), in its limit for large graphs.
Knowing the groups saves, on each link, the Kullback-Leibler divergence between where links fall and where the
degrees alone would put them. Naming an account's group costs the entropy of the groups' sizes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..engine.levels import Floats, Labels, Level, aggregate, first_level
from ..graph import Graph

N_CLASSES = 16


class Evidence(NamedTuple):
    """Bits for each account. Both savings are net of `cost`."""

    saving: float  # if each group may be as closed as it is, which suits groups of unequal size
    plain_saving: float  # if all are taken to be equally closed, so that a few tight knots prove nothing
    cost: float


class Weigher:
    """Weighs divisions of the main part of one graph, whose leaves are folded into their hosts."""

    def __init__(self, graph: Graph, in_main: NDArray[np.bool_], folded: Level, hosts: Labels) -> None:
        rows = graph.both_ways
        degrees = np.diff(rows.indptr)
        self.n_links = degrees.sum(where=in_main) / 2
        self.level = folded
        self.ends_by_class: Floats | None = None
        if graph.weighted:
            # At face value a few very heavy links would be proof of groups, even in a random graph.
            # The unit is a typical account's lightest link: the median link may well lie in one dense group.
            unit = np.median(np.minimum.reduceat(rows.weights, rows.indptr[:-1]))
            rows = rows._replace(weights=np.logaddexp(0, np.log(rows.weights) - np.log(unit)))
            self.level = aggregate(first_level(rows, np.zeros((graph.n_nodes, 2))), hosts, folded.n_nodes)
            self.classes = _classes(self.level.weights)
            self.ends_by_class = np.bincount(_classes(rows.weights[np.repeat(in_main, degrees)])).astype(
                float
            )
        self.members = np.bincount(hosts, in_main).astype(np.float64, copy=False)
        strengths = np.add.reduceat(rows.weights, rows.indptr[:-1])
        self.volumes = np.bincount(hosts, strengths * in_main).astype(np.float64, copy=False)

    def weigh(self, labels: Labels) -> tuple[NDArray[np.int64], Evidence]:
        """Return the sizes of the groups in the main part, and the evidence for them."""
        totals = self.totals(labels)
        sizes = totals[0].astype(np.int64)
        saving, plain_saving, cost = weighed(totals, self.n_links)
        if self.ends_by_class is not None:
            most = self._bits_by_class(labels, self.ends_by_class, totals[1]) / sizes.sum() - cost
            excess = max(plain_saving - float(most), 0.0)
            saving, plain_saving = saving - excess, plain_saving - excess
        return sizes, Evidence(saving, plain_saving, cost)

    def _bits_by_class(self, labels: Labels, ends: Floats, volumes: Floats) -> float:
        """Return the bits saved if each link counts once, and each class of weights has its own closure.

        Even a random graph can be cut up along its heaviest links. Counted so, that does not pay.
        """
        leaving = np.zeros(N_CLASSES)
        _count_leaving(self.level, self.members, self.classes, labels, leaving)
        between = leaving[: len(ends)] / np.maximum(ends, 1)
        expected = np.full(len(ends), np.sum((volumes / volumes.sum()) ** 2))
        return float(np.sum(ends / 2 * (_bits(1 - between, expected) + _bits(between, 1 - expected))))

    def totals(self, labels: Labels) -> Floats:
        """Return a column for each group in the main part: its size, volume, and weight to other groups."""
        totals = np.zeros((3, int(labels.max()) + 1))
        _add_up(self.level, self.members, self.volumes, labels, totals)
        return totals[:, totals[0] > 0]


def weighed(totals: Floats, n_links: float) -> Evidence:
    """Weigh the groups with these `Weigher.totals`, which have `n_links` in and between them."""
    sizes, volumes, leaving = totals
    total = volumes.sum()
    return evidence((volumes - leaving) / total, (volumes / total) ** 2, sizes, n_links / sizes.sum())


def evidence(inside: Floats, expected: Floats, sizes: Floats, links_an_account: float) -> Evidence:
    """Weigh groups that hold the shares `inside` of the links, where the degrees predict `expected`."""
    shares = sizes / sizes.sum()
    cost = float(-np.sum(shares * np.log2(shares)))
    all_inside, all_expected = inside.sum(), expected.sum()
    if len(sizes) == 1 or all_inside <= all_expected:
        return Evidence(0 - cost, 0 - cost, cost)
    within, between = _bits(
        np.array([all_inside, 1 - all_inside]), np.array([all_expected, 1 - all_expected])
    )
    return Evidence(
        float((_bits(inside, expected).sum() + between) * links_an_account - cost),
        float((within + between) * links_an_account - cost),
        cost,
    )


def _classes(log_weights: Floats) -> NDArray[np.uint8]:
    """Sort links into classes, each about twice as heavy as the last."""
    return np.minimum(np.rint(log_weights / np.log(2)), N_CLASSES - 1).astype(np.uint8)


def _bits(observed: Floats, expected: Floats) -> Floats:
    return observed * np.log2(np.maximum(observed, 1e-100) / np.maximum(expected, 1e-100))


@kernel
def _add_up(level: Level, members: Floats, volumes: Floats, labels: Labels, totals: Floats) -> None:
    """Add up each group's members, volume, and weight of links to other groups."""
    indptr, targets, weights = level.indptr, level.targets, level.weights
    for node in range(len(labels)):
        if members[node] == 0:
            continue
        home, leaving = labels[node], 0.0
        for link in range(indptr[node], indptr[node + 1]):
            leaving += weights[link] * (labels[targets[link]] != home)
        totals[0, home] += members[node]
        totals[1, home] += volumes[node]
        totals[2, home] += leaving


@kernel
def _count_leaving(
    level: Level, members: Floats, classes: NDArray[np.uint8], labels: Labels, leaving: Floats
) -> None:
    """Count, in each class, the ends of links between groups."""
    for node in range(len(labels)):
        if members[node] > 0:
            for link in range(level.indptr[node], level.indptr[node + 1]):
                if labels[level.targets[link]] != labels[node]:
                    leaving[classes[link]] += 1
