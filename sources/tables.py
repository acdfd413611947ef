"""Delimited text, workbooks and Parquet files as rows of text."""

import csv
import io
import re
import zipfile
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..domain.errors import InputError
from .cells import EXACT_DIGITS, Header, could_be_rounded, is_long_id, ruined
from .streams import MAX_WHOLE_FILE, NOT_UTF8, UNREADABLE, first_bytes, read_whole, text_lines, too_large
from .tally import Tally

if TYPE_CHECKING:
    import polars as pl

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

SAMPLE_ROWS = 500
HEADER_WITHIN = 50
PARQUET_BATCH = 100_000
STRAY_NULS = 3  # a text may end in one, where UTF-16 and binary files have many
TELLING_ZEROS = 8  # at the ends of different ids, which chance gives less than once in 100,000 columns
WHITESPACE = " "
# Rarest in ordinary text first, so that decimal commas do not outvote the semicolons between them.
DELIMITERS = {"\t": "TSV", ";": "CSV, semicolons", "|": "CSV, bars", ",": "CSV", WHITESPACE: "text"}
COMMENT_MARKS = ("#", "%")
BAD_QUOTES = f"a quotation mark is not closed, or a cell has over {csv.field_size_limit():,} characters"

_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+)')
# NetworkX ends each line with the edge's attributes, such as {'weight': 2}.
_NETWORKX_DATA = re.compile(r"(?<= )\{(?:[^{}]*'weight': ([^,{}]+))?[^{}]*\}")
_RUN_OF_TABS = re.compile(r"\S *\t\t+ *\S")
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Table(ABC):
    """One way to see a file as a table."""

    kind: str
    delimiter: str | None = None

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def rows(self, tally: Tally, after: int = 0, lossy: bool = False) -> Generator[Row, None, None]:
        """Yield the rows that are not blank, from below line `after`. For `lossy`, see `text_lines`."""

    @cached_property
    def sample(self) -> list[Row]:
        with closing(self.rows(Tally(), lossy=True)) as rows:
            return list(islice(rows, SAMPLE_ROWS))

    @cached_property
    def headers(self) -> list[Header]:
        """The rows that could be the header: it may have titles and notes above it."""
        return [Header(line, cells) for line, cells in self.sample[:HEADER_WITHIN]]

    def below(self, header: Header) -> list[list[str]]:
        """Return the first rows under a header."""
        return [cells for line, cells in self.sample if line > header.line]

    def rounded_columns(self, id_columns: Iterable[int]) -> list[int]:
        """Return those of the columns in which long ids have had their last digits turned into zeros.

        A sound id can end in zeros too, so this shows only in a column in which all of them do.
        """
        rows = [cells for _, cells in self.sample]
        long_ids = {column: set(filter(is_long_id, cells_of(rows, column))) for column in id_columns}
        suspect = {column: ids for column, ids in long_ids.items() if all(map(could_be_rounded, ids))}
        zeros = sum(min(len(id) - len(id.rstrip("0")), 4) for id in set().union(*suspect.values()))
        return list(suspect) if zeros >= TELLING_ZEROS else []

    def rows_with_ids(
        self, tally: Tally, after: int, id_columns: Iterable[int], lossy: bool = False
    ) -> Iterator[Row]:
        """Yield the `rows`, with each rounded id written so that it is seen to be ruined."""
        rounded = self.rounded_columns(id_columns)
        for line, cells in self.rows(tally, after, lossy):
            for column in rounded:
                if column < len(cells) and could_be_rounded(cell := cells[column].strip()):
                    cells[column] = ruined(float(cell))
            yield line, cells


def cells_of(rows: list[list[str]], column: int) -> list[str]:
    """Return the cells of one column that are not blank."""
    return [cell for cells in rows if column < len(cells) and (cell := cells[column].strip())]


class TextTable(Table):
    def __init__(self, path: Path, delimiter: str) -> None:
        super().__init__(path)
        self.delimiter = delimiter
        self.kind = DELIMITERS[delimiter]

    def rows(self, tally: Tally, after: int = 0, lossy: bool = False) -> Generator[Row, None, None]:
        with closing(text_lines(self.path, tally, lossy)) as every_line:
            yield from self.split(dropwhile(lambda numbered: numbered[0] <= after, every_line), tally)

    def split(self, lines: Iterator[tuple[int, str]], tally: Tally) -> Iterator[Row]:
        """Yield the rows in some of the table's numbered lines."""
        delimiter = self.delimiter or WHITESPACE
        rows = _spaced_rows(lines) if delimiter == WHITESPACE else _csv_rows(lines, delimiter, tally)
        if delimiter == "\t" and self._is_lined_up:
            rows = ((number, list(filter(None, cells))) for number, cells in rows)
        for row in rows:
            # A table pasted from a chat or a README keeps the fence that was round it.
            if any(map(str.strip, row[1])) and not (len(row[1]) == 1 and row[1][0].startswith("```")):
                yield row

    @cached_property
    def _is_lined_up(self) -> bool:
        """Tell whether tabs were typed to line up the columns: rows differ in tabs, but not in values."""
        lines = [line for line in _first_lines(self.path) if "\t" in line and line[0] not in COMMENT_MARKS]
        values = {sum(bool(cell.strip()) for cell in line.split("\t")) for line in lines if line.strip()}
        tabs = {line.count("\t") for line in lines}
        return len(values) == 1 and len(tabs) > 1 and any(map(_RUN_OF_TABS.search, lines))


def _spaced_rows(lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    for number, line in lines:
        line = line.partition(" #")[0]
        if "{" in line:
            line = _NETWORKX_DATA.sub(lambda match: match[1] or "", line)
        yield number, ["".join(cell) for cell in _SPACED_CELL.findall(line)] if '"' in line else line.split()


def _csv_rows(lines: Iterator[tuple[int, str]], delimiter: str, tally: Tally) -> Iterator[Row]:
    """Split lines into rows. After a quote that never closes, go back and read the lines it swallowed."""
    taken: list[tuple[int, str]] = []
    again: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while numbered := (again.popleft() if again else next(lines, None)):
            taken.append(numbered)
            yield numbered[1]

    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
    width, swallowed_until = 0, 0
    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                number = taken[0][0]
                taken.clear()
                # A short row among the swallowed lines is the rest of the row already counted as damaged.
                if number > swallowed_until or len(cells) >= width:
                    width = len(cells) or width
                    yield number, cells
            return
        except csv.Error:
            number, line = taken[0]
            if len(taken) == 1 and line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
                yield number, next(csv.reader([line], **dialect))  # only stray text after a closing quote
            elif number > swallowed_until or line.count(delimiter) + 1 >= width:
                tally.add("damaged", BAD_QUOTES, [number])
            swallowed_until = max(swallowed_until, taken[-1][0])
            again.extendleft(reversed(taken[1:]))
            taken.clear()


class SheetTable(Table):
    def __init__(self, path: Path, sheet: Any) -> None:
        super().__init__(path)
        self._sheet = sheet
        self.kind = f"workbook, sheet {sheet.name}"

    def rows(self, tally: Tally, after: int = 0, lossy: bool = False) -> Generator[Row, None, None]:
        for number, values in islice(enumerate(self._sheet.iter_rows(), 1), after, None):
            cells = [_cell_text(value) for value in values]
            if any(map(str.strip, cells)):
                yield number, cells


class ParquetTable(Table):
    """The column names count as line 1, as they would in a CSV file."""

    kind = "Parquet"

    def frames(self, size: int = PARQUET_BATCH) -> "Iterator[pl.DataFrame]":
        import polars as pl

        with self.path.open("rb") as stream:
            source = self.path if stream.read(4) == b"PAR1" else read_whole(self.path)
        try:
            scan = pl.scan_parquet(source, glob=False)
            for offset in range(0, max(scan.select(pl.len()).collect().item(), 1), size):
                yield scan.slice(offset, size).collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"{self.path} is a damaged Parquet file ({error}). Copy it again.") from None

    def rows(self, tally: Tally, after: int = 0, lossy: bool = False) -> Generator[Row, None, None]:
        number = 1
        for frame in self.frames():
            if number == 1 and after == 0:
                yield number, frame.columns
            for values in frame.iter_rows():
                number += 1
                if number > after and any(cells := [_cell_text(value) for value in values]):
                    yield number, cells


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        # A long id in a numeric cell has lost its last digits.
        return str(int(value)) if abs(value) < 10**EXACT_DIGITS else ruined(value)
    if isinstance(value, list):
        return "|".join(map(_cell_text, value))
    return "" if value is None else value.isoformat() if isinstance(value, datetime) else str(value)


def open_tables(path: Path) -> Iterator[Table]:
    """Yield the ways to see a file as a table, likeliest first: by each sheet, or by each delimiter."""
    start = first_bytes(path)
    if start.startswith(b"PAR1"):
        yield ParquetTable(path)
    elif start.startswith(_WORKBOOK_MARKS):
        yield from _sheets(path)
    elif start[:200].count(b"\0") > STRAY_NULS:
        raise InputError(f"{path} is {NOT_UTF8}. If it is an archive other than gzip, unpack it first.")
    else:
        yield from (TextTable(path, delimiter) for delimiter in _delimiters(path))


def _first_lines(path: Path) -> list[str]:
    with closing(text_lines(path, Tally(), lossy=True)) as lines:
        return [line[:10_000] for _, line in islice(lines, SAMPLE_ROWS)]


def _delimiters(path: Path) -> list[str]:
    sample = [line.strip() for line in _first_lines(path)]
    lines = [line for line in sample if line and not line.startswith(COMMENT_MARKS)] or sample
    share = {mark: sum(mark in line for line in lines) / max(len(lines), 1) for mark in DELIMITERS}
    return sorted(DELIMITERS, key=lambda mark: (share[mark] <= 0.5, not any(mark in line for line in sample)))


def _sheets(path: Path) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_whole(path))
    try:
        if zipfile.is_zipfile(content):
            with zipfile.ZipFile(content) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WHOLE_FILE:
                    raise too_large(path)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for name in workbook.sheet_names:
            if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height:
                yield SheetTable(path, sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). "
            "If it is a zip archive, unpack it; otherwise save it again as .xlsx, with no password."
        ) from None


def first_row(tables: list[Table]) -> str:
    """Describe how a file begins, for a message that says why it was not understood."""
    for table in tables:
        if table.headers:
            widest = max(table.headers[:5], key=lambda header: sum(map(bool, header.names)))
            hint = f" It is {NOT_UTF8}." if UNREADABLE in str(widest) else ""
            return f"Line {widest.line} has: {str(widest)!r}.{hint}"
    return "It is empty."
