"""The report: one HTML file that needs nothing else, and can load nothing else."""

import gzip
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..analysis.detection import UNASSIGNED
from ..analysis.flags import EXPLANATIONS
from ..analysis.metrics import BETTER
from .captions import arcs_named, caption, counted, legend_rows, percent
from .map_data import pack_scene, static_text
from .methods_text import methods_paragraph, moment, repeats
from .palette import REMAINDER
from .provenance import Provenance, needs_labels, repeating_commands
from .references import cited_in
from .scene import Scene

MOST_LINKS = 1_000_000  # in the file, which they make about 4 MB larger
SCRIPTS = ("map_graph.js", "map_painter.js", "map_labels.js", "map_gestures.js", "map.js", "report.js")
FIRM = 0.8
CONFIDENCE_BANDS = {"under 50%": 0.0, "50 to 79%": 0.5, "80 to 99%": FIRM, "every run": 1.0}


@dataclass(frozen=True, kw_only=True)
class Report:
    """Everything that a report says. With no `handles`, nothing in it may name an account."""

    title: str
    scene: Scene
    run: Mapping[str, Any]  # a result's summary
    profiles: Sequence[Mapping[str, Any]]
    source: Provenance
    handles: Mapping[str, str] | None


def render_report(report: Report) -> str:
    scene, run, identify = report.scene, report.run, report.handles is not None
    script = "\n".join(map(static_text, SCRIPTS))
    packed = gzip.compress(pack_scene(scene, report.handles, MOST_LINKS), 4, mtime=0)
    methods = methods_paragraph(report.source, run, scene.pull, scene.found.confidence is not None)
    links_kept = min(scene.graph.n_edges, MOST_LINKS)
    page = _environment().get_template("report.html")
    return page.render(
        title=report.title,
        run=run,
        source=report.source,
        identify=identify,
        profiles=report.profiles,
        colours={group.number: group.colour for group in scene.groups},
        remainder=REMAINDER,
        legend=legend_rows(scene),
        caption=caption(scene, run["graph"], links_drawn=links_kept, simulated=report.source.simulated),
        arcs=arcs_named(run["graph"]),
        warnings=[EXPLANATIONS[flag] for flag in run["flags"]],
        confidence=_confidence(scene),
        repeats=repeats(run),
        better=BETTER,
        methods=methods,
        references=cited_in(methods),
        commands=repeating_commands(report.source, run, scene.pull, identify),
        needs_labels=needs_labels(report.source, run),
        map_data=b64encode(packed).decode(),
        style=Markup(static_text("report.css")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("flockmap.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "percent": percent,
        "moment": moment,
        "whole": "{:,}".format,
        "score": lambda value: "–" if value is None else f"{value:z.3f}",
    }
    return environment


def _confidence(scene: Scene) -> dict[str, Any] | None:
    """Sum up the confidence of the accounts that are in a community, overall and for each group."""
    confidence, assigned = scene.found.confidence, scene.found.labels != UNASSIGNED
    if confidence is None or not assigned.any():
        return None
    bands = np.digitize(confidence + 1e-9, list(CONFIDENCE_BANDS.values())) - 1
    rows = [
        {
            "row": row,
            "mean": float(confidence[members].mean()),
            "shares": (np.bincount(bands[members], minlength=len(CONFIDENCE_BANDS)) / members.sum()).tolist(),
        }
        for shade, row in enumerate(legend_rows(scene)[: len(scene.groups) + 1])
        if (members := assigned & (scene.shades == shade)).any()
    ]
    firm = float(np.mean(confidence[assigned] + 1e-9 >= FIRM))
    return {"firm": firm, "firm_from": FIRM, "bands": list(CONFIDENCE_BANDS), "rows": rows}
