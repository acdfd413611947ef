"""The legend and the caption, which between them explain everything that a map draws."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .palette import REMAINDER
from .scene import Scene

MOST_TINTED_ROWS = 2
LEAST_FAN = 100  # accounts, from which their dots merge into a patch

_ARCS = {
    "interactions": "retweets, replies, quotes and mentions",
    None: "links",
}


class LegendRow(NamedTuple):
    number: int | None  # None for several together
    name: str
    colour: str
    size: int
    share: str


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float | None) -> str:
    """Round to a whole percentage, but never to none or all of what is only nearly so."""
    if share is None:
        return "–"
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def legend_rows(scene: Scene, *, short: bool = False) -> list[LegendRow]:
    """Return a row for each group, and the grey ones. In a `short` legend, several tinted groups share one."""
    found, tinted = scene.found, [group for group in scene.groups if group.is_tinted]
    rows: list[tuple[int | None, str, str, int]] = list(scene.groups)
    if short and len(tinted) > MOST_TINTED_ROWS:
        name = f"{tinted[0].number} to {tinted[-1].number}"
        rows[-len(tinted) :] = [(None, name, tinted[0].colour, sum(group.size for group in tinted))]
    if in_others := int(np.count_nonzero(scene.shades == len(scene.groups))) - found.unassigned:
        others = counted(found.n_communities - len(scene.groups), "other")
        rows.append((None, others, REMAINDER, in_others))
    if found.unassigned:
        rows.append((None, "Unassigned", REMAINDER, found.unassigned))
    return [LegendRow(*row, percent(row[3] / scene.graph.n_nodes)) for row in rows]


def arcs_named(facts: Mapping[str, Any]) -> str:
    """Say what a graph's arcs are, as a plural."""
    return _ARCS.get(facts["relation"]) or facts["relation"]


def caption(scene: Scene, facts: Mapping[str, Any], *, links_drawn: int, simulated: bool = False) -> str:
    """Describe a map of the graph with these `facts`."""
    graph, found = scene.graph, scene.found
    links = counted(graph.n_edges, "mutual link" if facts["links"] == "hard" else "link")
    if facts["relation"]:
        links += f" ({arcs_named(facts)}{', in either direction' * (facts['links'] == 'soft')})"
    sample = f", a random {links_drawn:,} of them drawn" if links_drawn < graph.n_edges else ""
    grey = (
        "; grey accounts are in smaller ones or in none" if np.any(scene.shades == len(scene.groups)) else ""
    )
    sentences = [
        "Simulated data." if simulated else "",
        f"Only the members of community {facts['within']['community']} are shown."
        if "within" in facts
        else "",
        f"Dots are {graph.n_nodes:,} accounts, larger the more accounts link to them.",
        f"Lines are {links}{sample}, in the colour of {'their source' if graph.directed else 'one end'}.",
        f"Colours and numbers mark communities found by the {found.method} method (seed {found.seed}){grey}.",
        "The division is not stable: it is one of many." if found.details.get("is_stable") is False else "",
        "An account in several communities has its main one's colour, and counts in each."
        if found.cover is not None
        else "",
        "A round patch is a crowd of accounts that are linked to just one." if _has_fans(scene) else "",
        _pull_sentence(scene.pull),
    ]
    if in_ring := int(np.count_nonzero(scene.in_ring)):
        sentences.append(
            f"Set apart at the rim are {in_ring:,} accounts in small pieces with no link to the rest."
        )
    return " ".join(filter(None, sentences))


def _has_fans(scene: Scene) -> bool:
    indptr, neighbours, _ = scene.graph.both_ways
    sole_neighbours = neighbours[indptr[:-1][np.diff(indptr) == 1]]
    return bool(np.bincount(sole_neighbours).max(initial=0) >= LEAST_FAN)


def _pull_sentence(pull: float) -> str:
    if pull == 1:
        return "In the force-directed layout, links inside a community pull no harder than others."
    return (
        f"In the force-directed layout, links inside a community pull {pull:g} times harder than others, "
        "which exaggerates the separation."
    )
