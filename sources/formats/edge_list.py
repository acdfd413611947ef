"""Edge lists. Polars reads for as long as the rows are clean; any others are read one by one."""

from collections.abc import Iterator
from functools import cache, partial

import polars as pl

from ...domain.errors import InputError
from ..cells import MISSING_MARKS, Header, clean_id, is_account_id
from ..readers import ArcFile
from ..streams import GZIP_ERRORS, MAX_LINE, open_bytes
from ..tables import ParquetTable, TextTable, cells_of
from ..tally import DamagedRecord, IgnoredRecord, Tally
from .arc_frames import ENDS, Arc, all_digits, to_frames
from .edge_layout import EDGE_TYPES, EdgeLayout, is_comment
from .weights import decimal_mark, is_split_number, parse_weight

BLOCK_BYTES = 8 << 20
BLOCK_ROWS = 500_000
# Names that `clean_id` would leave as they are: numbers, handles, domains and DIDs.
_PLAIN_NAME = r"^(?:[0-9]+|@?(?:[0-9]*[A-DF-Za-df-z_]|[Ee]|[0-9]+[Ee][A-Za-z_])[A-Za-z0-9_.:-]*)$"


def open_edge_list(layout: EdgeLayout) -> ArcFile:
    types = _types(layout)
    reader = _Reader(layout, mixed=len(types) > 1)
    return ArcFile(
        layout.table.path,
        f"{layout.name} ({layout.table.kind})",
        reader.frames,
        directed=types != {"undirected"},
        relation=layout.relation,
        has_typed_names=reader.has_typed_names,
    )


def _column(layout: EdgeLayout, column: int) -> Iterator[str]:
    for _, cells in layout.table.rows(Tally(), layout.after):
        yield from cells[column : column + 1]


def _types(layout: EdgeLayout) -> set[str]:
    """Return which of Gephi's two types of edge the file has."""
    if layout.type is None:
        return set()
    return {cell.strip().lower() for cell in set(_column(layout, layout.type))} & EDGE_TYPES


def _missing_mark(layout: EdgeLayout) -> str | None:
    """Return the word, such as R's NA, that stands for no target in a list whose accounts are all ids."""
    rows = [cells for line, cells in layout.table.sample if line > layout.after]
    sources, targets = cells_of(rows, layout.source), cells_of(rows, layout.target)
    mark = max(MISSING_MARKS, key=targets.count)
    others = sources + [name for name in targets if name != mark]
    return mark if targets.count(mark) > 1 and all(map(is_account_id, others)) else None


class _Reader:
    def __init__(self, layout: EdgeLayout, mixed: bool) -> None:
        self._layout = layout
        self._mixed = mixed
        self._only_numbers = True
        self._missing = _missing_mark(layout)
        self._split_weights: set[int] = set()  # the lines that may have one
        self._mark = cache(self._find_decimal_mark)

    def frames(self, tally: Tally, handles: dict[str, str]) -> Iterator[pl.DataFrame]:
        layout = self._layout
        after = layout.after
        if layout.remark:
            tally.add("note", layout.remark, [])
        for block in self._blocks(tally):
            arcs = None if block is None else self._clean_arcs(block)
            if arcs is None:
                break
            after += arcs.height
            tally.usable += arcs.height
            yield arcs
        else:
            return
        self._only_numbers = False
        yield from to_frames(self._arcs(after, tally, handles), layout.weight is not None, self._mixed)

    def has_typed_names(self) -> bool:
        return not self._only_numbers

    def _find_decimal_mark(self) -> str | None:
        layout = self._layout
        cells = partial(_column, layout, layout.weight or 0)
        if mark := decimal_mark(cells()):
            return mark
        # Only the spreadsheets that write semicolons use points to mark thousands.
        return None if layout.table.delimiter == ";" or any("," in cell for cell in cells()) else "."

    def _blocks(self, tally: Tally) -> Iterator[pl.DataFrame | None]:
        """Yield the table in frames with one row for each line, and None at the first that is not so."""
        layout, table = self._layout, self._layout.table
        has_handles = layout.source_handle is not None or layout.target_handle is not None
        has_rounded_ids = table.rounded_columns((layout.source, layout.target))
        if self._mixed or self._missing or has_handles or has_rounded_ids:
            yield None
        elif isinstance(table, ParquetTable) and layout.after == 1:
            yield from table.frames(BLOCK_ROWS)
        elif isinstance(table, TextTable):
            try:
                yield from _text_blocks(table, layout.after, layout.width, tally)
            except (*GZIP_ERRORS, pl.exceptions.PolarsError):
                yield None
        else:
            yield None

    def _clean_arcs(self, block: pl.DataFrame) -> pl.DataFrame | None:
        """Return the arcs in a block, or None if any row needs a closer look."""
        layout = self._layout
        columns = {
            "source": pl.nth(layout.source).cast(pl.String),
            "target": pl.nth(layout.target).cast(pl.String),
        }
        checks = []
        if layout.weight is not None:
            columns["weight"] = pl.nth(layout.weight).cast(pl.Float64, strict=False)
            checks.append(pl.col("weight").is_finite() & (pl.col("weight") > 0))
            if layout.table.delimiter == ";":
                checks.append(pl.lit(not block.to_series(layout.weight).str.contains(r"\.\d{3}$").any()))
        try:
            arcs = block.select(**columns)
        except pl.exceptions.PolarsError:
            return None
        if not all_digits(arcs):
            self._only_numbers = False
            checks += [pl.col(end).str.contains(_PLAIN_NAME) for end in ENDS]
            if layout.header:
                name = pl.escape_regex(layout.header.names[layout.source].strip())
                checks.append(~pl.col("source").str.contains(f"(?i)^{name}$"))
        is_clean = not checks or arcs.select(pl.all_horizontal(checks).fill_null(False).all()).item()
        return arcs if is_clean else None

    def _arcs(self, after: int, tally: Tally, handles: dict[str, str]) -> Iterator[Arc]:
        layout = self._layout
        account = partial(_account, tally=tally, handles=handles)
        for line, cells in layout.table.rows_with_ids(tally, after, (layout.source, layout.target)):
            tally.line = line
            if is_comment(cells, layout.table):
                continue
            try:
                cells = self._fitted(line, cells)
                if cells[layout.target].strip() == self._missing:
                    cells[layout.target] = ""
                source = account(cells, layout.source, layout.source_handle)
                target = account(cells, layout.target, layout.target_handle)
                weight = 1.0
                if layout.weight is not None:
                    weight = parse_weight(cells[layout.weight], self._mark, layout.table.path, tally)
            except (DamagedRecord, IgnoredRecord) as error:
                tally.reject(error)
                continue
            tally.usable += 1
            is_mutual = self._mixed and cells[layout.type or 0].strip().lower() == "undirected"
            yield source, target, weight, is_mutual

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Return the cells of a row, as many as the layout has."""
        layout = self._layout
        if len(cells) == 1 and layout.table.delimiter == "\t":
            cells = cells[0].split()  # typed with spaces, among rows typed with tabs
        if len(cells) != layout.width:
            if any(map(str.strip, cells[layout.width :])):
                self._refuse_split_weights(line, cells)
                raise DamagedRecord("more cells than the other rows")
            cells = cells + [""] * (layout.width - len(cells))
        if layout.header and _repeats(layout.header, cells, layout.source, layout.target):
            raise IgnoredRecord("the header again")
        return cells

    def _refuse_split_weights(self, line: int, cells: list[str]) -> None:
        """One row that ends in ``1,5`` may be damage. Two are how the file writes its weights."""
        table, weight = self._layout.table, self._layout.weight
        if table.delimiter == "," and weight is not None and is_split_number(*cells[weight : weight + 2]):
            self._split_weights.add(line)
            if len(self._split_weights) > 1:
                raise InputError(
                    f"The weight {cells[weight]},{cells[weight + 1]} on line {line} of {table.path} is split "
                    "over two cells by its comma. Write weights with decimal points and no thousands marks."
                )


def _repeats(header: Header, cells: list[str], source: int, target: int) -> bool:
    def is_name(column: int) -> bool:
        return cells[column].lstrip("\ufeff").strip().lower() == header.names[column].strip().lower()

    # pandas calls unnamed columns 0 and 1, which is also an arc.
    return is_name(target) and is_name(source) and not cells[source].strip().isdigit()


def _account(
    cells: list[str], column: int, handle_column: int | None, tally: Tally, handles: dict[str, str]
) -> str:
    handle = "" if handle_column is None else cells[handle_column].strip().removeprefix("@")
    try:
        account = clean_id(cells[column])
    except DamagedRecord as error:
        if not handle:
            raise
        tally.note(str(error))
        account = ""
    if account and handle:
        handles[account] = handle
    if not (account or handle):
        raise DamagedRecord("the source or the target is missing or unknown")
    return account or f"@{handle}"


def _text_blocks(table: TextTable, after: int, width: int, tally: Tally) -> Iterator[pl.DataFrame | None]:
    schema = {str(column): pl.String for column in range(width)}
    with open_bytes(table.path) as stream:
        tally.stream = stream
        if any(b"\r" in stream.readline(MAX_LINE).rstrip(b"\r\n") for _ in range(after)):
            yield None  # lines end in a bare carriage return, so they were miscounted
        while block := stream.read(BLOCK_BYTES) + stream.readline(MAX_LINE):
            if block.endswith((b"\n\n", b"\n\r\n")) and len(block) < BLOCK_BYTES:
                block = block.rstrip(b"\r\n")
            frame = pl.read_csv(block, has_header=False, separator=table.delimiter or ",", schema=schema)
            # A row is a line, unless a quotation mark joins two or Polars skipped blank ones at the top.
            is_plain = b'"' not in block and not block.startswith((b"\n", b"\r"))
            is_exact = is_plain or frame.height == block.count(b"\n") + (not block.endswith(b"\n"))
            yield frame if is_exact else None
