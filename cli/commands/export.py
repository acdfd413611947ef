"""``flockmap export``"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from .. import options
from ..option_groups import RunOptions

PANEL = "Share"

_UNITS = {"members": "memberships", "graph": "links"}


def command(
    name: options.Input,
    choice: RunOptions,
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="Its suffix picks the format: .csv, .tsv, .xlsx or .parquet for a table, .gexf or .graphml "
            "for the graph, .jsonl for the posts, .txt for their ids. Add .gz to compress it.",
        ),
    ],
    what: Annotated[
        Literal["members", "communities", "graph", "posts", "ids"] | None,
        Option(
            metavar="KIND",
            case_sensitive=False,
            help="What a table holds: members (the default), communities, graph, posts or ids.",
        ),
    ] = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Write members, communities, the graph or the posts for other tools. The files hold identities.

    A topic gives its latest run, unless an option asks for another.
    """
    from ...domain.errors import InputError
    from ...reports.output import format_suffix
    from ...study.exporting import NEED_NO_ANALYSIS, export, kind_of
    from ..console import say, show_json, working
    from ..inputs import is_topic, opened, refuse_overwriting, result_of

    kind = kind_of(out, what)
    refuse_overwriting(out, name)
    if kind in NEED_NO_ANALYSIS and choice.given():
        raise InputError(f"An export of {kind} holds all the posts. Leave out the options that choose a run.")
    summary = {}
    with opened(name, columns) as source, working(f"Exporting {name}"):
        if kind in NEED_NO_ANALYSIS:
            rows = export(source.discussion() if is_topic(source) else source, out, kind)
        else:
            result = result_of(source, choice)
            rows, summary = export(result, out, kind), result.summary
    if as_json:
        used = {key: summary[key] for key in ("run_id", "method", "graph") if key in summary}
        show_json({"file": str(out), "what": kind, "rows": rows, **used})
    say(f"Wrote {rows:,} {_UNITS.get(kind, kind)} to {out}.")
    if format_suffix(out) in (".csv", ".tsv") and kind != "communities":
        say("Excel rounds long ids when it opens a CSV file. For a spreadsheet, export .xlsx.", "dim")
