"""The score r of a node against a group: the chance of ties this strong if the graph were rewired.

The null model keeps the arcs inside the group and rewires all others (Lancichinetti et al. 2011).
A small score means attached. Links are counts, so r is only known to lie in an interval.
"""

from typing import Any, NamedTuple

from ...compiling import kernel
from .network import NO, NullModel
from .tails import FLOOR, combined, gamma_tail, link_tail


class Attachment(NamedTuple):
    """The independent parts of a score. A side's part lies between `least` and `least + spread`."""

    out_least: float
    out_spread: float
    in_least: float
    in_spread: float
    by_weight: float  # the product of the weight scores
    parts: int


@kernel
def shift(totals: Any, degrees: Any, arcs: float, sign: float) -> None:
    """Add a node to a group's totals (`sign` 1) or take it out (-1). It has `arcs` to and from the group."""
    totals.size += sign
    totals.out_degree += sign * degrees.out_degree
    totals.in_degree += sign * degrees.in_degree
    totals.arcs += sign * arcs


@kernel(error_model="numpy")
def attachment(null: NullModel, totals: Any, degrees: Any, ties: Any) -> Attachment:
    """Weigh a node's `ties` with a group. A member is first taken out of the totals."""
    own = 1.0 if ties.inside else 0.0
    out_sum = totals.out_degree - own * degrees.out_degree
    in_sum = totals.in_degree - own * degrees.in_degree
    internal = totals.arcs - own * (ties.out_arcs + ties.in_arcs)
    # Only neighbours have a weight score, so the link scores are made uniform among neighbours too.
    scale = 1.0
    if null.weighted:
        scale = max((null.n_nodes - totals.size + own + 1) / (totals.neighbours + own + 1), 1.0)
    out_least, out_spread, in_least, in_spread, by_weight, parts = 1.0, 0.0, 1.0, 0.0, 1.0, 0
    if degrees.out_degree > 0:
        stubs = null.n_arcs - out_sum
        hub = not null.directed and degrees.out_degree**2 >= stubs
        out_least, out_spread = link_tail(stubs, in_sum - internal, degrees.out_degree, ties.out_arcs, hub)
        parts += 1
    if null.weighted and ties.out_arcs > 0:
        by_weight *= max(gamma_tail(ties.out_arcs, ties.out_relative), FLOOR)
        parts += 1
    if null.directed and degrees.in_degree > 0:
        stubs = null.n_arcs - in_sum
        in_least, in_spread = link_tail(stubs, out_sum - internal, degrees.in_degree, ties.in_arcs, NO)
        parts += 1
    if null.directed and null.weighted and ties.in_arcs > 0:
        by_weight *= max(gamma_tail(ties.in_arcs, ties.in_relative), FLOOR)
        parts += 1
    return Attachment(
        scale * out_least, scale * out_spread, scale * in_least, scale * in_spread, by_weight, parts
    )


@kernel
def product_at(parts: Any, out_place: float, in_place: float, floor: float) -> float:
    """Multiply the parts of an `Attachment`, taking each side at a place from 0 to 1 in its interval."""
    outgoing = min(max(parts.out_least + out_place * parts.out_spread, floor), 1.0)
    incoming = min(max(parts.in_least + in_place * parts.in_spread, floor), 1.0)
    return outgoing * incoming * parts.by_weight


@kernel
def middle_score(null: NullModel, totals: Any, degrees: Any, ties: Any, floor: float) -> float:
    """Return r at the middle of its interval, which serves for ranking."""
    parts = attachment(null, totals, degrees, ties)
    return combined(product_at(parts, 0.5, 0.5, floor), parts.parts)
