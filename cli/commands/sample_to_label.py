"""``flockmap sample-to-label``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import options
from ..option_groups import GraphOptions, RunOptions

PANEL = "Analyse"


def command(
    name: options.Input,
    graph: GraphOptions,
    out: Annotated[
        Path, Option(metavar="FILE", help="The sheet to write. Choose xlsx to fill it in in Excel.")
    ],
    size: Annotated[int, Option(min=1, help="How many accounts.")] = 100,
    run: options.Run = None,
    seed: Annotated[int, Option(min=0, help="Another seed draws another sample.")] = 0,
    columns: options.Columns = None,
) -> None:
    """Write a sheet of accounts to label, spread over the communities without showing them."""
    from ...domain.errors import InputError
    from ...reports.tables import write_table
    from ...study.sampling import sheet_to_label
    from ..console import say
    from ..inputs import opened, result_of

    if out.exists():
        raise InputError(
            f"{out} already exists, and may hold your labels. Choose another --out, or delete it."
        )
    with opened(name, columns) as source:
        sheet = sheet_to_label(result_of(source, RunOptions(**graph.given(), run=run)), size, seed)
    write_table(sheet, out)
    say(f"Wrote {len(sheet):,} accounts to {out}. Fill in its label column.")
