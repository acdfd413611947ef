"""The tail probabilities behind the significance test."""

import math

from ...compiling import kernel

FLOOR = 1e-100  # no single score is smaller
PRECISION = 1e-9  # a sum ends at the first term below this share of it


@kernel(error_model="numpy")
def link_tail(
    population: float, marked: float, draws: float, hits: float, no_loops: bool
) -> tuple[float, float]:
    """Return P(X > hits) and P(X = hits), for X hypergeometric.

    With `no_loops` the drawing node may not link to itself, which matters for an undirected hub. Then
    P(x) ∝ 2^-x / [x! (draws - x)! (marked - x)! (x + (population - 2 draws - marked) / 2)!].
    Terms are summed outwards from `hits`, each from the last, so no factorial is needed.
    """
    if no_loops:
        spare, pairing = (population - 2 * draws - marked) / 2, 2.0
    else:
        spare, pairing = population - draws - marked, 1.0
    above, term, x = 0.0, 1.0, hits
    while x < draws and x < marked and term > PRECISION * above:
        term *= (draws - x) * (marked - x) / (pairing * (x + 1) * (x + 1 + spare))
        above += term
        x += 1
        if above * PRECISION > 1e6:
            return 1.0, 0.0
    below, term, x = 0.0, 1.0, hits
    while x > 0 and x + spare > 0 and term > PRECISION * below:
        term *= pairing * x * (x + spare) / ((draws - x + 1) * (marked - x + 1))
        below += term
        x -= 1
        if below * FLOOR > 1:
            return FLOOR, 0.0
    exactly = 1 / (below + 1 + above)
    return above * exactly, exactly


@kernel(error_model="numpy")
def gamma_tail(count: float, total: float) -> float:
    """Return the chance that `count` unit exponentials add up to more than `total`: e^-s Σ_{t<count} s^t/t!."""
    if total <= 0:
        return 1.0
    if count == 1:
        return math.exp(-total)
    last = math.exp((count - 1) * math.log(total) - total - math.lgamma(count))
    # Sum whichever side of the last term falls away from it.
    terms, term, t = 0.0, 1.0, count - 1
    if total > t:
        while t >= 0 and term > PRECISION * terms:
            terms += term
            term *= t / total
            t -= 1
        return last * terms
    while term > PRECISION * terms:
        t += 1
        term *= total / t
        terms += term
    return 1 - last * terms


@kernel(error_model="numpy")
def combined(product: float, count: int) -> float:
    """Return the chance that `count` uniform scores have a product below `product` (Fisher's method)."""
    if count <= 1:
        return product
    product = max(product, FLOOR**3)
    surprise = -math.log(product)
    terms = term = 1.0
    for t in range(1, count):
        term *= surprise / t
        terms += term
    return product * terms


@kernel(error_model="numpy")
def binomial_tail(tries: int, chance: float, hits: int) -> float:
    """Return P(X ≥ hits) for X binomial, where `hits` is no less than the mean and 0 < `chance` < 1."""
    ways = math.lgamma(tries + 1.0) - math.lgamma(hits + 1.0) - math.lgamma(tries - hits + 1.0)
    first = math.exp(ways + hits * math.log(chance) + (tries - hits) * math.log1p(-chance))
    odds = chance / (1 - chance)
    terms, term, x = 1.0, 1.0, hits
    while x < tries and term > PRECISION * terms:
        term *= odds * (tries - x) / (x + 1)
        terms += term
        x += 1
    return first * terms
