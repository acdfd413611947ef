"""The quick way through an edge list: Polars splits a block of lines, and picks out those that need care."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from ..streams import GZIP_ERRORS, MAX_LINE, open_bytes
from ..tables import ParquetTable, TextTable
from ..tally import Tally
from .arc_frames import ENDS, all_digits
from .edge_layout import EdgeLayout

BLOCK_BYTES = 8 << 20
BLOCK_ROWS = 500_000

# Names that `clean_id` would leave as they are: numbers, handles, domains, DIDs and words in any script.
_LETTER = r"[\p{L}--[\x{ff00}-\x{ffff}]]"
_PLAIN_NAME = (
    r"^(?:[0-9]+|@?(?:[0-9]*[A-DF-Za-df-z_]|[Ee]|[0-9]+[Ee][A-Za-z_])[A-Za-z0-9_.:-]*"
    rf"|{_LETTER}(?: ?[{_LETTER}0-9_.-])*)$"
)
# A point or a comma before three digits could mark thousands.
_THOUSANDS = r"^[1-9]\d{0,2}[.,]\d{3}$"


class Block(NamedTuple):
    arcs: pl.DataFrame  # one for each line, of which the odd ones are not to be used
    odd_lines: list[tuple[int, str]]  # each with its place in the block
    only_numbers: bool


def blocks_of(layout: EdgeLayout, tally: Tally) -> Iterator[Block | None]:
    """Yield the table in blocks, and None where the rest must be read row by row."""
    table = layout.table
    try:
        if isinstance(table, ParquetTable) and layout.after == 1:
            yield from (_block(frame, None, layout) for frame in table.frames(BLOCK_ROWS))
        elif isinstance(table, TextTable):
            yield from _text_blocks(table, layout, tally)
        else:
            yield None
    except (*GZIP_ERRORS, pl.exceptions.PolarsError):
        yield None


def with_mended(block: Block, mended: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    """Return the arcs in their order, with the odd lines replaced by `mended`: a place, then an arc's values."""
    arcs = block.arcs.with_row_index()
    clean = arcs.filter(~pl.col("index").is_in([place for place, _ in block.odd_lines]))
    others = pl.DataFrame([row[: arcs.width] for row in mended], arcs.schema, orient="row")
    return clean.merge_sorted(others, "index").drop("index")


def _text_blocks(table: TextTable, layout: EdgeLayout, tally: Tally) -> Iterator[Block | None]:
    schema = {str(column): pl.String for column in range(layout.width)}
    with open_bytes(table.path) as stream:
        tally.stream = stream
        if any(b"\r" in stream.readline(MAX_LINE).rstrip(b"\r\n") for _ in range(layout.after)):
            yield None  # lines end in a bare carriage return, so they were miscounted
        while text := stream.read(BLOCK_BYTES) + stream.readline(MAX_LINE):
            if text.endswith((b"\n\n", b"\n\r\n")) and len(text) < BLOCK_BYTES:
                text = text.rstrip(b"\r\n")
            frame = pl.read_csv(text, has_header=False, separator=table.delimiter or ",", schema=schema)
            # A row is a line, unless a quotation mark joins two or Polars skipped blank ones at the top.
            is_plain = b'"' not in text and not text.startswith((b"\n", b"\r"))
            is_exact = is_plain or frame.height == text.count(b"\n") + (not text.endswith(b"\n"))
            has_bare_return = b"\r" in text and text.count(b"\r") != text.count(b"\r\n")
            yield _block(frame, text, layout) if is_exact and not has_bare_return else None


def _block(cells: pl.DataFrame, text: bytes | None, layout: EdgeLayout) -> Block | None:
    columns = {
        "source": pl.nth(layout.source).cast(pl.String),
        "target": pl.nth(layout.target).cast(pl.String),
    }
    checks = []
    if layout.weight is not None:
        columns["weight"] = _weights(pl.nth(layout.weight), layout.table.delimiter)
        checks.append(pl.col("weight").is_finite() & (pl.col("weight") > 0))
    arcs = cells.select(**columns)
    if not (only_numbers := all_digits(arcs)):
        checks += [pl.col(end).str.contains(_PLAIN_NAME) for end in ENDS]
        if layout.header:
            name = pl.escape_regex(layout.header.names[layout.source].strip())
            checks.append(~pl.col("source").str.contains(f"(?i)^{name}$"))
    odd = arcs.select(pl.arg_where(~pl.all_horizontal(checks).fill_null(False))).to_series() if checks else []
    if not len(odd):
        return Block(arcs, [], only_numbers)
    if text is None:
        return None
    lines = text.split(b"\n")
    odd_lines = [(place, lines[place].decode("utf-8-sig").removesuffix("\r")) for place in odd]
    # Such a line may not be one row.
    is_tangled = any(line.count('"') % 2 for _, line in odd_lines)
    return None if is_tangled else Block(arcs, odd_lines, only_numbers)


def _weights(cells: pl.Expr, delimiter: str | None) -> pl.Expr:
    """Return the weights that can be read in only one way, and null for the others."""
    if delimiter:
        may_have_commas = cells.str.contains(",", literal=True).any() | (delimiter == ";")
        is_in_doubt = may_have_commas & cells.str.contains(_THOUSANDS)
        cells = pl.when(~is_in_doubt).then(cells.str.replace(",", ".", literal=True))
    return cells.cast(pl.Float64, strict=False)
