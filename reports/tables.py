"""Write a table as CSV, TSV, a workbook or Parquet."""

import io
from pathlib import Path
from typing import IO

import polars as pl

from ..domain.errors import InputError
from .output import check_destination, format_suffix, replacing

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
TABLE_SUFFIXES = (*SEPARATORS, ".xlsx", ".parquet")

_FORMULA_START = r"^(?:\s*[=+\-@]|[\t\r])"
# A number or a bare @handle calls nothing, and a script must find an account under its own name.
_HARMLESS = r"^(?:-[0-9]+|@[\w.-]+)$"
_ROWS_AT_ONCE = 100_000


def check_table_path(path: str | Path) -> None:
    """Refuse a path that `write_table` would refuse, before the table is computed."""
    path = Path(path)
    check_destination(path)
    if format_suffix(path) not in TABLE_SUFFIXES:
        raise InputError(
            f"Cannot write a table as {path.name}. End the name in .csv, .tsv, .xlsx or .parquet."
        )


def write_table(table: pl.DataFrame, path: str | Path) -> None:
    """Write a table in the format that the suffix names. A failed write leaves an existing file as it was.

    In CSV and TSV, text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    check_table_path(path)
    suffix = format_suffix(Path(path))
    with replacing(path) as stream:
        try:
            if suffix == ".parquet":
                table.write_parquet(stream)
            elif suffix == ".xlsx":
                from .workbooks import write_workbook

                write_workbook(_flat(table), stream)
            else:
                _write_text(_flat(table), stream, SEPARATORS[suffix])
        except pl.exceptions.ComputeError as error:  # how the Parquet writer reports a full disk
            raise OSError(str(error)) from error


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Give every cell one plain value: a list becomes its items with spaces between them."""
    return table.with_columns(
        pl.col(name).cast(pl.List(pl.String)).list.join(" ")
        if isinstance(dtype, pl.List)
        else pl.col(name).cast(pl.String)
        for name, dtype in table.schema.items()
        if isinstance(dtype, pl.List | pl.Categorical | pl.Enum)
    )


def _write_text(table: pl.DataFrame, stream: IO[bytes], separator: str) -> None:
    for start in range(0, max(table.height, 1), _ROWS_AT_ONCE):
        rows, text = table.slice(start, _ROWS_AT_ONCE), io.BytesIO()
        rows.with_columns(_as_text(column) for column in rows if column.dtype == pl.String).write_csv(
            text, separator=separator, include_header=start == 0, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ"
        )
        # Through the stream's own `write`, since Polars would go round a gzip stream to the file beneath.
        stream.write(text.getbuffer())


def _as_text(column: pl.Series) -> pl.Series:
    is_risky = column.str.contains(_FORMULA_START)
    if not is_risky.any():
        return column
    return column.zip_with((~is_risky | column.str.contains(_HARMLESS)).fill_null(True), "'" + column)
