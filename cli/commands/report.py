"""``flockmap report``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import options
from ..option_groups import RunOptions

PANEL = "Share"


def command(
    name: options.Input,
    choice: RunOptions,
    out: Annotated[Path, Option(metavar="FILE.html", help="Where to write it.")],
    identify: Annotated[bool, Option("--identify", help="Add handles, ids and rare terms.")] = False,
    title: Annotated[str | None, Option(help="The heading, which is printed as it is.")] = None,
    quick: Annotated[
        bool,
        Option(
            "--quick", help="Do not work out confidence or the comparison with chance if the run lacks them."
        ),
    ] = False,
    pull: options.Pull = 10.0,
    labels: options.LabelsFile = None,
    columns: options.Columns = None,
) -> None:
    """Write one offline web page with the map, the profiles, the evidence and the methods. It names no account."""
    from ...analysis.layout import checked_pull
    from ...study.reporting import check_report, write_report
    from ..console import say, working
    from ..inputs import opened, refuse_overwriting, result_of

    check_report(out)
    checked_pull(pull)
    refuse_overwriting(out, name, labels)
    with opened(name, columns) as source, working(f"Reporting on {name}"):
        result = result_of(source, choice, labels, with_profiles=True)
        write_report(result, out, identify, title=title, pull=pull, quick=quick)
    say(
        f"Wrote the report to {out}. It names {'accounts: take care in sharing it' if identify else 'no account'}."
    )
