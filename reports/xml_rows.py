"""The rows of a table as XML. Polars fills in the template, many times faster than any writer of single cells."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

ROWS_AT_ONCE = 50_000
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# What XML has no way to write. Each format puts something of its own in their place.
UNWRITABLE = (*(chr(code) for code in range(0x20) if chr(code) not in "\t\n\r"), "\ufffe", "\uffff")

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}


def xml_rows(table: pl.DataFrame, stand_ins: Mapping[str, str], *parts: str) -> Iterator[bytes]:
    """Yield a line for each row, with each ``{column}`` filled in. A part with a null in it is left out.

    `stand_ins` has a text for each character that is `UNWRITABLE`.
    """

    def filled(part: str) -> pl.Expr:
        # Splitting leaves the literal text at the even places, and the columns at the odd ones.
        pieces = enumerate(re.split(r"[{}]", part))
        return pl.concat_str(pl.col(piece) if place % 2 else pl.lit(piece) for place, piece in pieces)

    escaped = pl.col(pl.String).str.replace_many(_ESCAPES | dict(stand_ins))
    line = pl.concat_str(*map(filled, parts), pl.lit("\n"), ignore_nulls=True)
    for rows in table.iter_slices(ROWS_AT_ONCE):
        yield rows.with_columns(escaped).select(line.str.join("").cast(pl.Binary)).item()
