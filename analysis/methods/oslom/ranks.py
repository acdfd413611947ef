"""Order statistics: are the best scores on a group's border better than the best of N uniform ones?"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from .tails import binomial_tail


class Bar(NamedTuple):
    """What the scores of a border must beat. Rank q has Ω = P(Binomial(contenders, its score) ≥ q)."""

    contenders: int
    cutoff: float  # no higher score is ranked
    omega: float  # a rank with a lower Ω is significant
    deviations: float  # and it must stand at least this many standard deviations above its mean


@kernel
def effective_tests(contenders: int) -> float:
    """Return a, the paper's fit by which the least Ω over all ranks has the p-value 1 - exp(-a Ω)."""
    if contenders <= 1:
        return 1.0
    log = math.log(contenders)
    if contenders > 100:
        return 4.2 * log - 8.5
    if contenders > 30:
        return 3.5 * log - 5.5
    if contenders > 7:
        return 2.5 * log - 2
    return 1.3 * log + 0.1


@kernel(error_model="numpy")
def set_bar(contenders: int, threshold: float) -> Bar:
    omega = -math.log1p(-threshold) / effective_tests(contenders)
    # For chances up to 1/4, a binomial tail is no thinner than the normal one (Slud 1977),
    # which at z deviations exceeds exp(-z² / 1.6) / 4.
    deviations = math.sqrt(1.6 * max(math.log(0.25 / omega), 0.0))
    return Bar(contenders, min(0.1, 100 / max(contenders, 1)), omega, deviations)


@kernel(error_model="numpy")
def within_reach(bar: Bar, score: float, rank: int) -> bool:
    """Rule out cheaply most scores that are not significant at this rank, and never one that is."""
    mean = bar.contenders * score
    return rank >= mean and (rank - mean) ** 2 >= bar.deviations**2 * mean * (1 - score)


@kernel
def significant_ranks(bar: Bar, rising_scores: NDArray[np.float64]) -> int:
    """Count the best scores to admit: those up to the first significant rank."""
    for place, score in enumerate(rising_scores):
        if (
            within_reach(bar, score, place + 1)
            and binomial_tail(bar.contenders, score, place + 1) < bar.omega
        ):
            return place + 1
    return 0
