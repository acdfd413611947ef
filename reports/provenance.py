"""Where a result's data came from, and the command that repeats the result."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from ..analysis.layout import DEFAULT_PULL


class Gap(NamedTuple):
    """A period that the stream did not cover."""

    start: datetime
    end: datetime
    filled: str | None  # what a search made of it


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Every text in it is fit to print: whatever had to be hidden has been."""

    input: str  # as a command names it
    platform: str | None = None  # None for a file
    simulated: bool = False
    posts: int = 0
    period: tuple[datetime, datetime] | None = None  # of the posts
    keywords: Sequence[str] = ()
    languages: Sequence[str] = ()
    gaps: Sequence[Gap] = ()
    look_back: Gap | None = None  # the time before the stream began
    deleted: int = 0  # posts, at the last check for deletions
    ending: str | None = None  # why the stream stopped
    has_changed: bool = False  # the topic's data, since the run
    file_format: str | None = None
    checksum: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    damaged: int = 0
    ignored: int = 0


def needs_labels(source: Provenance, run: Mapping[str, Any]) -> bool:
    """Say whether the run was scored against a sheet that was given with it, and that no topic holds."""
    return bool(run["labels"]) and (not source.platform or "for_this_run" in run["labels"])


def repeating_commands(source: Provenance, run: Mapping[str, Any], pull: float, identify: bool) -> list[str]:
    """Return the commands that analyse the same data in the same way, and write the report again."""
    graph = run["graph"]
    analysis = ["--method", run["method"], "--seed", run["seed"]]
    for name, value in run["parameters"].items():
        analysis += [] if value is None else ["--param", f"{name}={str(value).lower()}"]
    for name in ("relation", "links", "since", "until"):
        analysis += [f"--{name}", graph[name]] if graph.get(name) else []
    analysis += [] if graph["weighted"] else ["--unweighted"]
    analysis += ["--within", graph["within"]["community"]] if "within" in graph else []
    report = [] if pull == DEFAULT_PULL else ["--pull", pull]
    report += [*(["--identify"] if identify else []), "--out", "report.html"]
    analysis += ["--labels", "LABELS"] if needs_labels(source, run) else []
    if source.platform:
        commands = [["analyze", source.input, *analysis], ["report", source.input, *report]]
    else:
        for role, column in source.columns.items():
            analysis += ["--column", f"{role}={column}"]
        commands = [["report", source.input, *analysis, *report]]
    return [shlex.join(["flockmap", *map(str, words)]) for words in commands]
