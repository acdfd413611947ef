"""Write the report and the figure. They are made to be published, so by default they name nobody."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..analysis.layout import DEFAULT_PULL, checked_pull
from ..domain.errors import InputError
from ..reports.figure_format import Format, check_figure
from ..reports.output import check_destination, format_suffix, replacing
from ..reports.scene import Scene
from .anonymity import shareable_scores
from .mapping import all_handles, profiles_to_show, scene_of
from .provenance import is_simulated, provenance_of
from .results import Result

NAMED_ON_FIGURE = 14
LEAST_PROFILED = 20  # accounts, for a community that has no colour


def check_report(path: Path) -> None:
    """Refuse a path for a report, before any long work is done for it."""
    if format_suffix(path) not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so end {path} in .html. A browser prints it as a PDF.")
    check_destination(path)


def write_report(
    result: Result,
    path: str | Path,
    identify: bool = False,
    *,
    title: str | None = None,
    pull: float = DEFAULT_PULL,
    quick: bool = False,
) -> None:
    """Write one offline HTML file. `identify` adds handles, ids and rare terms.

    Confidence and the comparison with chance are worked out if the run lacks them, unless it is to be `quick`.
    """
    from ..reports.report import Report, render_report

    check_report(Path(path))
    profiles = profiles_to_show(result, identify)
    scene, run = scene_of(result, profiles, checked_pull(pull)), dict(result.summary)
    if not quick and scene.found.confidence is None:
        from ..analysis.confidence import with_confidence

        scene = replace(scene, found=with_confidence(scene.graph, scene.found))
    if not quick and "chance" not in run:
        from ..analysis.chance import against_chance

        run["chance"] = against_chance(scene.graph, scene.found, seed=scene.found.seed)
    if run["labels"] and not identify:
        run["labels"] = shareable_scores(result, run["labels"])
    source = provenance_of(result, identify)
    coloured = {group.number for group in scene.groups}
    report = Report(
        title=title
        or f"Communities in {'a discussion' if source.input in ('FILE', 'TOPIC') else source.input}",
        scene=scene,
        run=run,
        profiles=[each for each in profiles if each["index"] in coloured or each["size"] >= LEAST_PROFILED],
        source=source,
        handles=all_handles(result) if identify else None,
    )
    page = render_report(report).encode(errors="replace")
    with replacing(path) as stream:
        stream.write(page)


def write_figure(
    result: Result,
    path: str | Path,
    identify: bool = False,
    *,
    pull: float = DEFAULT_PULL,
    form: Format | None = None,
) -> str:
    """Write a PNG, SVG or PDF, and return its caption. `identify` names the most linked accounts."""
    from ..reports.figure import save_figure

    path, form = Path(path), form or Format()
    check_figure(path, form)
    scene = scene_of(result, profiles_to_show(result, identify), checked_pull(pull))
    names = _leading_names(result, scene) if identify else {}
    return save_figure(scene, result.on.facts, names, path, form, is_simulated(result))


def _leading_names(result: Result, scene: Scene) -> dict[int, str]:
    """Name the most linked account of each group, and then the most linked of all."""
    ranked = np.argsort(-scene.linked_by, kind="stable")
    shades, firsts = np.unique(scene.shades[ranked], return_index=True)
    nodes = [*ranked[firsts[shades < len(scene.groups)]].tolist(), *ranked[:NAMED_ON_FIGURE].tolist()]
    accounts = {node: str(scene.graph.ids[node]) for node in list(dict.fromkeys(nodes))[:NAMED_ON_FIGURE]}
    handles = result.discussion.handles_of(list(accounts.values()))
    return {node: f"@{handles[key]}" if key in handles else key for node, key in accounts.items()}
