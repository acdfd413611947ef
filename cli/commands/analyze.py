"""``flockmap analyze``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import options
from ..option_groups import AnalysisOptions

PANEL = "Analyse"


def command(
    name: options.Input,
    choice: AnalysisOptions,
    labels: options.LabelsFile = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Say how sure each membership is, also in the --out file.")
    ] = False,
    chance: Annotated[bool, Option("--chance", help="Test the graph against shuffled ones.")] = False,
    columns: options.Columns = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write account,community rows: CSV, xlsx or Parquet.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find the communities of a topic or a file. A topic's run is stored."""
    from ...reports.tables import check_table_path, write_table
    from ...study.requests import make_request
    from ..console import say, show_json, working
    from ..inputs import analysed, labels_from, opened, refuse_overwriting
    from ..run_tables import COMMUNITIES_SHOWN, show_run

    request = make_request(**choice.given(), confidence=confidence, chance=chance)
    if out:
        check_table_path(out)
    refuse_overwriting(out, name, labels)
    given = labels_from(labels)
    with opened(name, columns) as source, working(f"Analysing {name}"):
        result = analysed(source, request, given)
    if out:
        members = result.members()
        write_table(members if confidence else members.drop("confidence"), out)
        say(f"Wrote {len(members):,} rows to {out}.")
    if as_json:
        show_json(result.summary)
    else:
        show_run(result.summary, result.communities().head(COMMUNITIES_SHOWN).to_dicts())
