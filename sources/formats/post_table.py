"""Tables of posts: finding a format's columns, and reading the rows beneath them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from ...domain.errors import InputError
from ...domain.records import Parsed
from ..cells import MISSING_MARKS, Header
from ..dates import AmbiguousDate, cell_time, day_comes_first, snowflake_time
from ..readers import PostFile
from ..tables import Table
from ..tally import DamagedRecord, IgnoredRecord, Tally
from .post_rows import Cells, RowMapper

_AUTHOR_ROLES = ("author", "author_handle")
_ID_ROLES = ("id", "author", "_account", "_post")  # how their names end
_TIME_ROLES = ("created_at", "other_time")


class TableFormat(NamedTuple):
    """How one tool lays out its posts."""

    name: str
    platform: str
    # The format is recognised by all the columns of any one of these groups.
    marks: tuple[tuple[str, ...], ...]
    # For each role, the name of its column, or its names in different versions.
    columns: Mapping[str, str | tuple[str, ...]]
    # Changes a row where the format departs from the plain meaning of the roles. May reject the row.
    adjust: Callable[[Cells, Tally], None] | None = None
    # Joins rows, where a post fills several.
    merge: Callable[[Iterator[Cells], Tally], Iterator[Cells]] | None = None
    known: bool = True  # False for a table that the user has described

    def matches(self, header: Header) -> bool:
        return any(all(name in header for name in group) for group in self.marks)


def open_post_table(table: Table, header: Header, format: TableFormat) -> PostFile:
    return PostFile(table.path, f"{format.name} ({table.kind})", _Reader(table, header, format).read)


class _Reader:
    def __init__(self, table: Table, header: Header, format: TableFormat) -> None:
        self._table = table
        self._header = header
        self._format = format
        self._positions = {
            role: position
            for role, names in format.columns.items()
            if (position := header.find([names] if isinstance(names, str) else names)) is not None
        }
        self._sample = table.below(header)
        self._width = max(position for position, name in enumerate(header.names) if name.strip()) + 1
        # A short row is a row cut off, unless the file is one that leaves out empty cells at the end.
        short = sum(len(cells) < self._width for cells in self._sample[:-1])
        self._allow_short = not format.known or short * 2 > len(self._sample) - 1 > 0

    def read(self, tally: Tally) -> Iterator[Parsed]:
        format = self._format
        mapper = RowMapper(
            format.platform, format.known, tally, lambda cells, post: self._time(cells, post, tally)
        )
        rows = self._rows(tally)
        for cells in format.merge(rows, tally) if format.merge else rows:
            try:
                if format.adjust:
                    format.adjust(cells, tally)
                parsed = mapper.to_records(cells)
            except (DamagedRecord, IgnoredRecord) as error:
                tally.reject(error)
            else:
                yield parsed

    def _rows(self, tally: Tally) -> Iterator[Cells]:
        names, positions, width = self._header.names, self._positions.items(), self._width
        if missing := self._missing_mark():
            tally.add("note", f"{missing} is read as an empty cell, since the table has no other", [])
        ids = [position for role, position in positions if role.endswith(_ID_ROLES)]
        # In a tool's export the ids and handles are ASCII, so another encoding costs only letters of the texts.
        for line, cells in self._table.rows_with_ids(tally, self._header.line, ids, lossy=self._format.known):
            tally.line = line
            if len(cells) < width and not self._allow_short:
                tally.damage("fewer cells than the header; the row may be cut off")
            elif any(map(str.strip, cells[len(names) :])):
                tally.damage("more cells than the header; a text may have lost its quotation marks")
            elif cells[1:] == names[1:] and cells[0].lstrip("\ufeff") == names[0]:
                tally.ignore("the header again")
            else:
                cells += [""] * (width - len(cells))
                row = {role: cells[position] for role, position in positions}
                if missing:
                    row |= {
                        role: ""
                        for role, cell in row.items()
                        if cell == missing and role not in _AUTHOR_ROLES
                    }
                yield row

    def _missing_mark(self) -> str | None:
        """Return the word that stands for an empty cell, in a table that has it in place of empty cells."""
        targets: Counter[str] = Counter()
        authors: set[str] = set()
        for role, position in self._positions.items():
            column = [cells[position] for cells in self._sample if position < len(cells)]
            if role in _AUTHOR_ROLES:
                authors.update(column)
            elif role.endswith(("_post", "_account", "_handle")):
                targets.update(column)
        mark = max(MISSING_MARKS, key=targets.__getitem__)
        return mark if targets[mark] > 1 and not targets[""] and mark not in authors else None

    def _time(self, cells: Cells, post_id: str, tally: Tally) -> datetime | None:
        written = [cell for role in _TIME_ROLES if (cell := cells.get(role, "").strip())]
        for cell in written:
            try:
                moment = cell_time(cell, None)
            except AmbiguousDate:
                moment = self._settle(cell, post_id, tally)
            if moment:
                return moment
        if written:
            tally.note("the time cannot be read, so the post has none")
        return None

    def _settle(self, cell: str, post_id: str, tally: Tally) -> datetime | None:
        """Read 01/02/2024 by the other dates in its column or, failing that, by the time in the post's id."""
        if self._day_first is not None:
            return cell_time(cell, self._day_first)
        if self._format.platform == "x" and (made := snowflake_time(post_id)):
            for day_first in (True, False):
                if (moment := cell_time(cell, day_first)) and abs(moment - made) <= timedelta(days=1):
                    return moment
        raise InputError(
            f"The date {cell} on line {tally.line} of {self._table.path} could have its day or its month "
            "first, and no other date settles it. Save the dates as 2024-02-01 13:30."
        )

    @cached_property
    def _day_first(self) -> bool | None:
        columns = [self._positions[role] for role in _TIME_ROLES if role in self._positions]
        rows = self._table.rows(Tally(), self._header.line, lossy=True)
        return day_comes_first(cells[column] for _, cells in rows for column in columns if cells[column:])
