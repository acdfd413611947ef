"""Whether a graph is more divided than random graphs with the same degrees (Salloum, Chen and Kivelä 2022)."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..domain.errors import InputError, NoLinksError
from .camps import are_distinct, few_camps, openness
from .components import components
from .controversy import random_walk_controversy, two_sides
from .detection import Detection
from .graph import Graph
from .metrics import modularity
from .randomness import random_state
from .registry import detect
from .shuffling import shuffled
from .sizes import FEW_CAMPS, least_large_size
from .threads import in_parallel

DEFAULT_SHUFFLES = 20
FEWEST_SHUFFLES = 5
MOST_SHUFFLES = 1000
# The chance, for each score, that a random graph passes, if the shuffles' scores are normally distributed.
FALSE_ALARM = 0.001
# In a large graph the shuffles hardly vary, and a lead too slight to matter would pass on its z alone.
LEAST_LEAD = 0.02
# From this many arcs, shuffles are slow and much alike, so by default the fewest do if they leave no doubt.
MANY_ARCS = 100_000
# With a smaller share of the accounts, a camp is a knot beside a crowd, not one of two sides.
LEAST_SIDE = 0.1


class _Scores(NamedTuple):
    modularity: float
    controversy: float
    openness: float  # of the cut between the two sides


def against_chance(
    graph: Graph, found: Detection, *, shuffles: int | None = None, seed: int = 0
) -> dict[str, Any]:
    """Return modularity and random-walk controversy beside those of shuffles, with a verdict, fit for JSON.

    The graph's main part and each shuffle of it are partitioned in the same way, without weights, so the
    verdict is about the graph, whichever method was used. The modularity of `found` is given for comparison.
    By default there are 20 `shuffles`, or 5 of a large graph if those settle the verdict.
    """
    if shuffles is not None and not FEWEST_SHUFFLES <= shuffles <= MOST_SHUFFLES:
        raise InputError(f"Ask for {FEWEST_SHUFFLES} to {MOST_SHUFFLES:,} shuffles, not {shuffles}.")
    if graph.n_nodes == 0:
        raise NoLinksError("The graph has no links to shuffle. Choose another relation, or soft links.")
    result_modularity = modularity(graph, found.labels)
    # Numbers in place of the ids, because copying text would hold up the other threads.
    main = _main_part(replace(graph.unweighted(), ids=np.arange(graph.n_nodes)))
    observed, null = _beside_shuffles(main, shuffles, seed)
    clustered = _compared(observed.modularity, [each.modularity for each in null])
    divided, polarised = _polarisation(main, observed, null, seed)
    return {
        "shuffles": len(null),
        "seed": int(seed),
        "accounts": main.n_nodes,
        "modularity": clustered,
        "controversy": divided,
        "result_modularity": result_modularity,
        "structured": clustered["beats_chance"] or polarised,
        "polarised": polarised,
        "verdict": _verdict(clustered["beats_chance"], divided["beats_chance"], polarised)
        + (" Only who is linked to whom was tested, not the weights." if graph.weighted else ""),
    }


def _main_part(graph: Graph) -> Graph:
    """Keep the largest component, and the other large ones that have more links than accounts.

    A random graph has at most one such component. Its other pieces are all but trees, which any shuffle
    would dissolve, whatever the rest is like.
    """
    piece = components(graph)
    sizes, link_ends = np.bincount(piece), np.bincount(piece, np.diff(graph.both_ways.indptr))
    kept = (sizes >= least_large_size(sizes, graph.n_nodes)) & (link_ends > 2 * sizes)
    kept[sizes.argmax()] = True
    return graph if kept.all() else graph.subgraph(kept[piece])


def _beside_shuffles(graph: Graph, shuffles: int | None, seed: int) -> tuple[_Scores, list[_Scores]]:
    def scores(index: int | None) -> _Scores:
        return _scores(graph if index is None else shuffled(graph, random_state(seed, index)), seed)

    most = shuffles or DEFAULT_SHUFFLES
    first = FEWEST_SHUFFLES if shuffles is None and graph.n_edges >= MANY_ARCS else most
    observed, *null = in_parallel(scores, [None, *range(first)])
    if not (
        _is_settled(observed.modularity, [each.modularity for each in null])
        and _is_settled(observed.controversy, [each.controversy for each in null])
    ):
        null += in_parallel(scores, range(first, most))
    return observed, null


def _polarisation(
    graph: Graph, observed: _Scores, null: list[_Scores], seed: int
) -> tuple[dict[str, Any], bool]:
    """Return controversy beside that of the shuffles, and whether the graph is polarised.

    Any graph made of many separate clusters can be dealt to two distant sides, so controversy is not enough.
    """
    controversies = [each.controversy for each in null]
    shuffled_openness = float(np.mean([each.openness for each in null]))
    divided = _compared(observed.controversy, controversies)
    for camps in few_camps(graph, seed):
        between = divided
        if not divided["beats_chance"]:
            # Modularity favours even sides, so it may halve a large camp and miss the minority beside it.
            sides = two_sides(graph, camps)
            if LEAST_SIDE <= sides.mean() <= 1 - LEAST_SIDE:
                between = _compared(random_walk_controversy(graph, sides), controversies)
        if between["beats_chance"] and are_distinct(graph, camps, shuffled_openness, seed):
            return between, True
    return divided, False


def _scores(graph: Graph, seed: int) -> _Scores:
    labels = detect(graph, "leiden", seed).labels
    sides = two_sides(graph, labels)
    return _Scores(modularity(graph, labels), random_walk_controversy(graph, sides), openness(graph, sides))


def _margin(null: list[float]) -> float:
    """Return how far Student's prediction interval for one more shuffle reaches above the mean."""
    from scipy.special import stdtrit

    return float(stdtrit(len(null) - 1, 1 - FALSE_ALARM) * np.std(null, ddof=1) * np.sqrt(1 + 1 / len(null)))


def _is_settled(observed: float, null: list[float]) -> bool:
    """Say whether the lead is so far from the least that counts that more shuffles would not change the verdict."""
    lead, margin = observed - float(np.mean(null)), _margin(null)
    return lead > max(margin, LEAST_LEAD + margin / 2) or lead < LEAST_LEAD - margin / 2


def _compared(observed: float, null: list[float]) -> dict[str, Any]:
    mean, spread = float(np.mean(null)), float(np.std(null, ddof=1))
    return {
        "observed": observed,
        "null_mean": mean,
        "null_spread": spread,
        "z": (observed - mean) / spread if spread > 1e-12 else None,
        "beats_chance": bool(observed - mean > max(_margin(null), LEAST_LEAD)),
    }


def _verdict(clustered: bool, divided: bool, polarised: bool) -> str:
    if polarised:
        return (
            "Structured and polarised: the graph falls into a few stable camps, and its two sides are "
            "further apart than those of random graphs with the same degrees."
        )
    verdict = (
        "Structured, but not polarised: the communities are stronger than those of random graphs "
        "with the same degrees, but they do not form a few opposed camps."
        if clustered
        else "No structure beyond chance: random graphs with the same degrees divide about as well."
    )
    if divided:
        verdict += (
            " Controversy does beat chance, but that alone is not polarisation: no stable division into "
            f"2 to {FEW_CAMPS} distinct camps was found."
        )
    return verdict
