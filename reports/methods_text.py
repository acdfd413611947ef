"""The methods paragraph of a report, written from the run itself."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from ..domain.topic import UNKNOWN_PLATFORM
from .captions import arcs_named, counted, percent
from .provenance import Gap, Provenance
from .references import METHOD_PHRASES

GAPS_LISTED = 5
LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "Numba": "numba", "Polars": "polars"}
_PLATFORMS = {
    "x": "X",
    "bluesky": "Bluesky",
    "simulated": "a simulated debate, which describes no real people",
    UNKNOWN_PLATFORM: "a platform that is not on record",
}


def methods_paragraph(source: Provenance, run: Mapping[str, Any], pull: float, has_confidence: bool) -> str:
    """`run` is a result's summary."""
    parts = [*_data(source), *_graph(run["graph"]), *_detection(run), *_checks(run, has_confidence)]
    parts.append(
        "The map is a force-directed layout (López Sánchez et al. 2015) with Barnes–Hut repulsion "
        "(Barnes and Hut 1986), in which links inside a community pull "
        + ("no harder than others." if pull == 1 else f"{pull:g} times harder than others.")
    )
    libraries = LIBRARIES | (
        {"python-louvain": "python-louvain"} if run["method"] == "python-louvain" else {}
    )
    versions = [
        f"Python {platform.python_version()}",
        *(f"{name} {version(each)}" for name, each in libraries.items()),
    ]
    parts.append(f"This report was made with flockmap {version('flockmap')} on {listed(versions)}.")
    return " ".join(parts)


def repeats(run: Mapping[str, Any]) -> str:
    """Say which runs a result's confidence comes from."""
    return "runs with other seeds" + " and randomly perturbed link weights" * (run["method"] == "stable")


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def moment(time: datetime | str) -> str:
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    time = time.astimezone(UTC) if time.tzinfo else time
    return f"{time.day} {time:%b %Y %H:%M}"


def _data(source: Provenance) -> Iterator[str]:
    what = counted(source.posts, "post") if source.posts else "a list of links"
    origin = (
        _PLATFORMS.get(source.platform or "", source.platform)
        or f"a file in the format “{source.file_format}”"
    )
    dated = f", dated {moment(source.period[0])} to {moment(source.period[1])} UTC," if source.period else ""
    yield f"The data are {what}{dated} from {origin}."
    if source.keywords:
        query = listed([f"“{keyword}”" for keyword in source.keywords], "or")
        languages = f" in the languages {listed(source.languages)}" if source.languages else ""
        ending = f", until {source.ending}" if source.ending else ""
        yield f"Posts that matched {query}{languages} were collected from the stream{ending}."
        if source.look_back and source.look_back.filled:
            yield f"The crawl also looked back at the time before it began ({_period(source.look_back)})."
        yield _gaps(source.gaps)
    elif source.platform:
        yield "They were imported from files, so their query and any gaps are not on record."
    if source.damaged or source.ignored:
        yield (
            f"Of the file's records, {source.damaged:,} could not be read and {source.ignored:,} were ignored "
            "as neither posts nor links."
        )
    if source.deleted:
        yield f"The last check for deletions removed {counted(source.deleted, 'post')}."
    if source.has_changed:
        yield "The topic's data have changed since the run: the figures above are today's, those below the run's."


def _gaps(gaps: Sequence[Gap]) -> str:
    if not gaps:
        return "No gap in collection was recorded."
    seconds = sum((gap.end - gap.start).total_seconds() for gap in gaps)
    total = counted(round(seconds), "second") if seconds < 120 else counted(round(seconds / 60), "minute")
    longest = sorted(gaps, key=lambda gap: gap.start - gap.end)[:GAPS_LISTED]
    periods = "; ".join(map(_period, longest))
    return (
        f"Posts may have been missed in {counted(len(gaps), 'gap')}, of {total} in all "
        f"({'the longest: ' if len(gaps) > GAPS_LISTED else ''}{periods})."
    )


def _period(gap: Gap) -> str:
    return f"{moment(gap.start)} to {moment(gap.end)} UTC" + (f", {gap.filled}" if gap.filled else "")


def _graph(facts: Mapping[str, Any]) -> Iterator[str]:
    bounds = {"since": "from {} UTC on", "until": "before {} UTC"}
    if period := [phrase.format(moment(facts[bound])) for bound, phrase in bounds.items() if bound in facts]:
        yield f"Only posts {listed(period)} were used."
    arcs = arcs_named(facts)
    yield {
        "directed": f"The graph is directed: its {arcs} run from the acting account to the target.",
        "soft": f"The graph joins two accounts if there are {arcs} between them in either direction (soft links).",
        "hard": f"The graph joins two accounts only if there are {arcs} between them both ways (hard links).",
    }[facts["links"]]
    if "within" in facts:
        yield f"It was narrowed to community {facts['within']['community']} of the same analysis of the whole."
    weighted = "weighted" if facts["weighted"] else "unweighted"
    yield f"It has {counted(facts['nodes'], 'account')} and {counted(facts['edges'], weighted + ' link')}."
    nouns = {
        "unlinked": ("account with no link", "accounts with no link"),
        "self_arcs": ("link from an account to itself", "links from an account to itself"),
        "unresolved_targets": ("reaction whose target is unknown", "reactions whose target is unknown"),
    }
    left_out = [counted(facts[name], *forms) for name, forms in nouns.items() if facts.get(name)]
    yield f"It leaves out {listed(left_out)}." if left_out else "No account or link was left out of it."
    if "follow_coverage" in facts:
        yield (
            f"Follows were known for {percent(facts['follow_coverage'])} of the {facts['participants']:,} "
            f"participants, and in full for {percent(facts['complete_follow_lists'])}."
        )


def _detection(run: Mapping[str, Any]) -> Iterator[str]:
    method, parameters = run["method"], run["parameters"]
    # A method may have chosen its own resolution.
    parameters = parameters | {
        name: run["details"][name] for name in ("resolution",) if name in run["details"]
    }
    settings = [f"method {method}", f"seed {run['seed']}"]
    settings += [
        f"{name.replace('_', ' ')} {format(value, '.4g' if isinstance(value, float) else '')}"
        for name, value in parameters.items()
        if value is not None
    ]
    yield f"Communities were detected with {METHOD_PHRASES.get(method, method)} ({', '.join(settings)})."
    if note := run["details"].get("note"):
        yield note
    unassigned = f", and left {counted(run['unassigned'], 'account')} unassigned" if run["unassigned"] else ""
    yield f"This gave {counted(run['communities'], 'community', 'communities')}{unassigned}."
    if run.get("former_ids"):
        yield "Accounts that were erased afterwards have been taken out, without detecting the communities again."
    conventions = "with their conventions" if run["paper"] else "as means weighted by size"
    yield f"Metrics follow Blekanov et al. 2021, {conventions}."


def _checks(run: Mapping[str, Any], has_confidence: bool) -> Iterator[str]:
    if has_confidence:
        yield f"An account's confidence is the share of {repeats(run)} that place it in the same community."
    if chance := run.get("chance"):
        yield (
            "Modularity and random-walk controversy (Garimella et al. 2018) were compared with those of "
            f"{chance['shuffles']} random graphs with the same degrees, each divided afresh (Salloum et al. 2022)."
        )
    if (scores := run["labels"]) and scores["matched"]:
        yield (
            f"Against {counted(scores['matched'], 'labelled account')}, purity is {scores['purity']:.3f} and the "
            f"adjusted Rand index {scores['ari']:.3f}."
        )
