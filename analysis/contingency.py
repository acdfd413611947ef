"""Agreement between two partitions, in which each unassigned node (-1) counts as a community of its own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .partitions import checked_labels, each_alone, pair_counts, ranges


def ari(a: ArrayLike, b: ArrayLike) -> float:
    """Return the adjusted Rand index (Hubert and Arabie 1985): 1 if equal, near 0 by chance."""
    table = _contingency(a, b)
    if table.identical:
        return 1.0
    # Python integers, since these products pass 64 bits at about 100,000 nodes.
    both, in_a, in_b = (int(np.sum(counts * (counts - 1))) for counts in table)
    pairs = table.n_nodes * (table.n_nodes - 1)
    return 2 * (both * pairs - in_a * in_b) / ((in_a + in_b) * pairs - 2 * in_a * in_b)


def nmi(a: ArrayLike, b: ArrayLike) -> float:
    """Return the mutual information over the mean of the two entropies, from 0 to 1."""
    table = _contingency(a, b)
    return 1.0 if table.identical else table.information / table.mean_entropy


def ami(a: ArrayLike, b: ArrayLike) -> float:
    """Return NMI corrected for chance (Vinh, Epps and Bailey 2010): (I − E[I]) / (mean entropy − E[I])."""
    table = _contingency(a, b)
    if table.identical:
        return 1.0
    expected = _expected_information(table)
    return (table.information - expected) / (table.mean_entropy - expected)


class _Contingency(NamedTuple):
    """The cells of a contingency table that are not empty, and its two margins."""

    cells: NDArray[np.int64]
    sizes_a: NDArray[np.int64]
    sizes_b: NDArray[np.int64]

    @property
    def n_nodes(self) -> int:
        return int(self.cells.sum())

    @property
    def identical(self) -> bool:
        return len(self.cells) == len(self.sizes_a) == len(self.sizes_b)

    @property
    def mean_entropy(self) -> float:
        return (_entropy(self.sizes_a) + _entropy(self.sizes_b)) / 2

    @property
    def information(self) -> float:
        return max(2 * self.mean_entropy - _entropy(self.cells), 0.0)


def _contingency(a: Any, b: Any) -> _Contingency:
    a, b = each_alone(checked_labels(a, len(a))), each_alone(checked_labels(b, len(a)))
    return _Contingency(pair_counts(a, b)[2], np.bincount(a), np.bincount(b))


def _entropy(counts: NDArray[np.int64]) -> float:
    shares = counts / counts.sum()
    return float(-np.sum(shares * np.log(shares)))


def _expected_information(table: _Contingency) -> float:
    """Return the mean mutual information over all shuffles, in which each cell is hypergeometric.

    A cell's term depends only on its two margins, and n nodes allow at most √(2n) different sizes.
    """
    n = table.n_nodes
    log_factorial = np.concatenate([[0], np.cumsum(np.log(np.arange(1, n + 1)))])

    def log_choose(total: Any, chosen: Any) -> NDArray[np.float64]:
        return log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]

    sizes_b, repeats_b = np.unique(table.sizes_b, return_counts=True)
    expected = 0.0
    for a, repeats_a in zip(*np.unique(table.sizes_a, return_counts=True), strict=True):
        mean = a * sizes_b // n
        # By Bernstein's inequality, less than e⁻⁴⁰ of the probability lies further from the mean.
        reach = (10 * np.sqrt(mean + 1)).astype(np.int64) + 30
        least = np.maximum(np.maximum(a + sizes_b - n, 1), mean - reach)
        lengths = np.minimum(np.minimum(a, sizes_b), mean + reach) - least + 1
        cell, b = ranges(least, lengths), np.repeat(sizes_b, lengths)
        chance = np.exp(log_choose(a, cell) + log_choose(n - a, b - cell) - log_choose(n, b))
        terms = chance * cell / n * np.log(n * cell / (a * b))
        expected += float(repeats_a * np.sum(terms * np.repeat(repeats_b, lengths)))
    return expected
