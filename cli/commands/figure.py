"""``flockmap figure``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import options
from ..option_groups import RunOptions

PANEL = "Share"


def command(
    name: options.Input,
    choice: RunOptions,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it: .png, .svg or .pdf.")],
    identify: Annotated[bool, Option("--identify", help="Name the most linked accounts.")] = False,
    width: Annotated[float, Option(metavar="MM", help="From 140 on, the legend stands beside the map.")] = 90,
    dpi: Annotated[int, Option(help="Of a PNG, and of the dense parts of an SVG or a PDF.")] = 600,
    caption: Annotated[
        bool, Option(help="Write the caption into the figure. It is printed either way.")
    ] = True,
    pull: options.Pull = 10.0,
    columns: options.Columns = None,
) -> None:
    """Draw the map of the communities for a paper, with its legend and caption. It names no account."""
    from ...analysis.layout import checked_pull
    from ...reports.figure_format import Format, check_figure
    from ...study.reporting import write_figure
    from ..console import say, show, working
    from ..inputs import opened, refuse_overwriting, result_of

    form = Format(width, dpi, caption)
    check_figure(out, form)
    checked_pull(pull)
    refuse_overwriting(out, name)
    with opened(name, columns) as source, working(f"Drawing {name}"):
        result = result_of(source, choice, with_profiles=True)
        text = write_figure(result, out, identify, pull=pull, form=form)
    say(f"Wrote the figure to {out}.")
    show(text)
