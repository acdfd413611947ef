"""The sets of options that choose a graph, an analysis or a stored run.

A command takes a set as one parameter, and `spread` turns its fields into options.
"""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Option

from .options import Run, assignments

_GRAPH, _METHOD = "Which graph", "Which method"


@dataclass(frozen=True)
class GraphOptions:
    """Nothing here has a default of its own: to a command that shows a stored run, naming one asks for another."""

    relation: Annotated[
        Literal["follows", "interactions", "retweets", "replies", "quotes", "mentions", "likes"] | None,
        Option(
            metavar="NAME",
            case_sensitive=False,
            rich_help_panel=_GRAPH,
            help="follows, interactions, retweets, replies, quotes, mentions or likes. By default interactions, "
            "or follows for hard and soft links.",
        ),
    ] = None
    links: Annotated[
        Literal["directed", "soft", "hard"] | None,
        Option(
            metavar="KIND",
            case_sensitive=False,
            rich_help_panel=_GRAPH,
            help="directed (the default), soft or hard. A soft link needs an arc either way, a hard link both.",
        ),
    ] = None
    unweighted: Annotated[
        bool, Option("--unweighted", rich_help_panel=_GRAPH, help="Let every arc weigh 1.")
    ] = False
    since: Annotated[
        str | None,
        Option(metavar="TIME", rich_help_panel=_GRAPH, help="Only posts from then on, as 2027-01-31 (UTC)."),
    ] = None
    until: Annotated[
        str | None, Option(metavar="TIME", rich_help_panel=_GRAPH, help="Only posts before then.")
    ] = None

    def given(self) -> dict[str, Any]:
        """Return the options that were typed, as `study.requests.make_request` takes them."""
        # Not by truth, since a seed of 0 has been given.
        return {
            name: value for name, value in asdict(self).items() if value is not None and value is not False
        }


@dataclass(frozen=True)
class AnalysisOptions(GraphOptions):
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            rich_help_panel=_METHOD,
            help="stable (the default), louvain, leiden, leiden-cpm, infomap, infomap-top, infomap-leiden, dlpa, "
            "slpa, slpa-overlap, kmeans, oslom or python-louvain.",
        ),
    ] = None
    seed: Annotated[
        int | None,
        Option(
            metavar="N", rich_help_panel=_METHOD, help="The same seed gives the same result; 0 by default."
        ),
    ] = None
    resolution: Annotated[
        float | None, Option(metavar="R", rich_help_panel=_METHOD, help="Higher gives smaller communities.")
    ] = None
    groups: Annotated[
        int | None,
        Option(metavar="K", rich_help_panel=_METHOD, help="Ask the stable method for K large groups."),
    ] = None
    parameters: Annotated[
        list[str] | None,
        Option(
            "--param",
            metavar="NAME=VALUE",
            rich_help_panel=_METHOD,
            help="A method's own parameter. Repeatable.",
        ),
    ] = None
    within: Annotated[
        int | None, Option(metavar="N", rich_help_panel=_METHOD, help="Split community N further.")
    ] = None

    def given(self) -> dict[str, Any]:
        given = super().given()
        if given.pop("parameters", None):
            given["parameters"] = assignments("--param", self.parameters)
        return given


@dataclass(frozen=True)
class RunOptions(AnalysisOptions):
    run: Run = None


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` as Typer must see it, with each set of options replaced by its fields."""
    declared = inspect.signature(command).parameters.values()
    sets: dict[str, Any] = {each.name: each.annotation for each in declared if is_dataclass(each.annotation)}
    fields = {name: inspect.signature(kind).parameters for name, kind in sets.items()}

    @wraps(command)
    def gathering(**values: Any) -> None:
        for name, kind in sets.items():
            values[name] = kind(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    parameters = [
        part.replace(kind=part.KEYWORD_ONLY)
        for each in sorted(declared, key=lambda each: each.name in sets)
        for part in fields.get(each.name, {each.name: each}).values()
    ]
    gathering.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering
