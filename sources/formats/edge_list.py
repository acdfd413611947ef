"""Edge lists. Polars reads the rows that are clean, and any others are read one by one."""

import re
from collections.abc import Generator, Iterator
from functools import cache, partial

import polars as pl

from ...domain.errors import InputError
from ..cells import MISSING_MARKS, Header, clean_id, is_account_id
from ..readers import NO_END, ArcFile
from ..streams import NOT_UTF8, UNREADABLE
from ..tables import Row, TextTable, cells_of
from ..tally import DamagedRecord, IgnoredRecord, Tally
from .arc_frames import Arc, to_frames
from .edge_blocks import blocks_of, with_mended
from .edge_layout import EDGE_TYPES, EdgeLayout, is_comment
from .weights import decimal_mark, is_split_number, parse_weight

_DECIMAL_ID = re.compile(r"^(\d{1,15})\.000$")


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
    for _, cells in layout.table.rows(Tally(), layout.after, lossy=True):
        yield from cells[column : column + 1]


def _types(layout: EdgeLayout) -> set[str]:
    """Return which of Gephi's two types of edge the file has."""
    if layout.type is None:
        return set()
    return {cell.strip().lower() for cell in set(_column(layout, layout.type))} & EDGE_TYPES


def _first_rows(layout: EdgeLayout) -> list[list[str]]:
    return [cells for line, cells in layout.table.sample if line > layout.after]


def _missing_mark(layout: EdgeLayout) -> str | None:
    """Return the word, such as R's NA, that stands for no target in a list whose accounts are all ids."""
    rows = _first_rows(layout)
    sources, targets = cells_of(rows, layout.source), cells_of(rows, layout.target)
    mark = max(MISSING_MARKS, key=targets.count)
    others = sources + [name for name in targets if name != mark]
    return mark if targets.count(mark) > 1 and all(map(is_account_id, others)) else None


def _has_decimal_ids(layout: EdgeLayout) -> bool:
    """Tell ids that NumPy printed as it did the weights, such as 4.000, from a spreadsheet's thousands."""
    rows = [cells for cells in _first_rows(layout) if not is_comment(cells, layout.table)]
    ends = cells_of(rows, layout.source) + cells_of(rows, layout.target)
    return layout.table.delimiter != ";" and bool(ends) and all(map(_DECIMAL_ID.fullmatch, ends))


class _Reader:
    def __init__(self, layout: EdgeLayout, mixed: bool) -> None:
        self._layout = layout
        self._mixed = mixed
        self._ends = (layout.source, layout.target)
        self._only_numbers = True
        self._missing = _missing_mark(layout)
        self._decimal_ends = self._ends if _has_decimal_ids(layout) else ()
        self._split_weights: set[int] = set()  # the lines that may have one
        self._unreadable: set[int] = set()  # lines
        self._mark = cache(self._find_decimal_mark)

    def frames(self, tally: Tally, handles: dict[str, str]) -> Iterator[pl.DataFrame]:
        layout = self._layout
        if layout.remark:
            tally.add("note", layout.remark, [])
        after = yield from self._quick_frames(tally, handles)
        if after is not None:
            self._only_numbers = False
            rows = layout.table.rows_with_ids(tally, after, self._ends, lossy=True)
            arcs = self._arcs(rows, tally, handles)
            yield from to_frames(arcs, layout.weight is not None, self._mixed)

    def has_typed_names(self) -> bool:
        return not self._only_numbers

    def _find_decimal_mark(self) -> str | None:
        layout = self._layout
        cells = partial(_column, layout, layout.weight or 0)
        if mark := decimal_mark(cells()):
            return mark
        # Only the spreadsheets that write semicolons use points to mark thousands.
        return None if layout.table.delimiter == ";" or any("," in cell for cell in cells()) else "."

    def _quick_frames(
        self, tally: Tally, handles: dict[str, str]
    ) -> Generator[pl.DataFrame, None, int | None]:
        """Read block by block for as long as that works. Return the last line read, if it is not the end."""
        layout, after = self._layout, self._layout.after
        has_handles = layout.source_handle is not None or layout.target_handle is not None
        if self._mixed or self._missing or has_handles or layout.table.rounded_columns(self._ends):
            return after
        for block in blocks_of(layout, tally):
            if block is None:
                return after
            self._only_numbers &= block.only_numbers
            arcs = block.arcs
            if block.odd_lines:
                assert isinstance(layout.table, TextTable)
                rows = layout.table.split(
                    ((after + 1 + place, text) for place, text in block.odd_lines), tally
                )
                mended = [(tally.line - after - 1, *arc) for arc in self._arcs(rows, tally, handles)]
                arcs = with_mended(block, mended)
            tally.usable += block.arcs.height - len(block.odd_lines)
            after += block.arcs.height
            yield arcs
        return None

    def _arcs(self, rows: Iterator[Row], tally: Tally, handles: dict[str, str]) -> Iterator[Arc]:
        layout = self._layout
        account = partial(_account, tally=tally, handles=handles)
        for line, cells in rows:
            tally.line = line
            if is_comment(cells, layout.table):
                continue
            try:
                cells = self._fitted(line, cells)
                if cells[layout.target].strip() == self._missing:
                    cells[layout.target] = ""
                for end in self._decimal_ends:
                    cells[end] = _DECIMAL_ID.sub(r"\1", cells[end].strip())
                source = account(cells, layout.source, layout.source_handle)
                target = account(cells, layout.target, layout.target_handle)
                if UNREADABLE in source or UNREADABLE in target:
                    self._reject_unreadable(line)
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

    def _reject_unreadable(self, line: int) -> None:
        """One row with such an account may be damage. Two are how the file was saved."""
        self._unreadable.add(line)
        if len(self._unreadable) > 1:
            raise InputError(f"Line {min(self._unreadable)} of {self._layout.table.path} is {NOT_UTF8}.")
        raise DamagedRecord(NOT_UTF8)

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
        raise DamagedRecord(NO_END)
    return account or f"@{handle}"
