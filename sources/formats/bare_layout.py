"""Where the arcs are in a table with no known header, by what its columns hold."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ...domain.errors import InputError
from ..cells import Header
from ..tables import WHITESPACE, Row, Table, cells_of
from ..tally import Tally
from .edge_layout import EdgeLayout, could_be_weights, is_comment, layout_under
from .weights import is_number, is_split_number

# Beneath this many arcs, of which none stands apart from the others, a first row that does is in doubt.
_ENOUGH_ARCS = 10
_NOT_A_NAME = re.compile(r"[\x00-\x1f{}\[\]=]|^<|[,.:>]$")
_SMALL_NUMBER = re.compile(r"[\d.,]{1,5}")
_ACCOUNT = re.compile(r"@[\w.-]+|did:\S+|\S+\.bsky\.social")
_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_TITLE_WORD = re.compile(
    r"(?:re)?tweets|replies|quotes|mentions|likes|follow(?:s|ers)|interactions|network|graph|edges|edge ?list",
    re.IGNORECASE,
)


def bare_layout(table: Table) -> EdgeLayout | None:
    """Read a table with no known header as source, target and weight, if that is what it looks like."""
    rows = [(line, _trimmed(cells)) for line, cells in table.sample if not is_comment(cells, table)]
    rows = [(line, cells) for line, cells in rows if sum(map(bool, cells)) > 1]
    # A header with the weight in the place of an end has lost a column.
    if not rows or "weight" in map(str.lower, rows[0][1][:2]):
        return None
    if _has_row_numbers([cells for _, cells in rows]):
        source = top = 1
    else:
        source = min(next(column for column, cell in enumerate(cells) if cell) for _, cells in rows)
        top = _titles([cells[source:] for _, cells in rows])
    body = [cells[source:] for _, cells in rows[top:]]
    arcs = [(line, cells[source:]) for line, cells in rows[top:]]
    if table.delimiter == "," and not (top and len(rows[top - 1][1]) == source + 4):
        _check_commas(table, arcs)
    widths = Counter(map(len, body))
    width = widths.most_common(1)[0][0]
    if width == 2 and widths[3] * 5 > len(body):  # only some arcs have a weight
        width = 3
    weighted = width > 2 and could_be_weights(cells_of(body, 2))
    if not _looks_like_arcs(body, width, weighted):
        return None
    _check_columns(table, body)
    _check_first_row(table, arcs)
    layout = EdgeLayout(
        table, rows[top][0] - 1, source + width, source, source + 1, source + 2 if weighted else None
    )
    if top and len(rows[top - 1][1]) == layout.width:
        header = Header(*rows[top - 1])
        names = " to ".join(repr(name[:40]) for name in header.names[source : source + 2])
        layout = layout_under(table, header, source, source + 1) if table.delimiter != WHITESPACE else layout
        return replace(layout, remark=layout.remark or f"arcs are taken to run from {names}")
    first = set(body[0][:2])
    if not any(map(is_number, first)) and first.isdisjoint(cell for cells in body[1:] for cell in cells):
        return replace(
            layout, remark="the first row is read as an arc; if it is a header, make it source,target"
        )
    return layout


def _has_row_numbers(rows: list[list[str]]) -> bool:
    """pandas and R number the rows in a first column that has no name."""
    header, *body = rows
    numbers = {cells[0] for cells in body if cells[0].isdigit()}
    return not header[0] and len(numbers) == len(body) > 0 and all(len(cells) > 2 for cells in body)


def _looks_like_arcs(rows: list[list[str]], width: int, weighted: bool) -> bool:
    """Without these tests any table, or any prose, would be a graph."""
    sources, targets = cells_of(rows, 0), cells_of(rows, 1)
    names = sources + targets
    if width > 4 or sum(len(cells) <= width for cells in rows) < 0.7 * len(rows):
        return False
    if sum(map(is_number, names)) > 0.7 * len(names):
        return True
    if sum(_NOT_A_NAME.search(name) is not None for name in names) > 0.2 * len(names):
        return False
    is_linked = not set(sources).isdisjoint(targets)
    return is_linked or ((width == 2 or weighted) and sum(" " in name for name in names) < 0.3 * len(names))


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    return cells


def _titles(rows: list[list[str]]) -> int:
    """Count the rows at the top that are unlike those below: titles, and a header in unknown words."""
    for top in range(min(5, len(rows) - 1), 0, -1):
        above, last, below = rows[:top], rows[top - 1], rows[top:]
        names, weights = cells_of(below, 0) + cells_of(below, 1), cells_of(below, 2)
        if any(all(map(is_number, cells[:2])) or not set(cells[:2]).isdisjoint(names) for cells in above):
            continue
        if (
            (not any(map(is_number, last[:2])) and sum(map(is_number, names)) > 0.8 * len(names))
            or (
                len(last) > 2
                and last[2].isalpha()
                and could_be_weights(weights)
                and not could_be_weights(last[2:3])
            )
            or (all(" " in cells[0] for cells in above) and not any(" " in name for name in names))
            or min(map(len, above)) > max(3, *map(len, below))
        ):
            return top
    return 0


def _check_columns(table: Table, body: list[list[str]]) -> None:
    """Refuse rows in which the first two cells may not be the ends of an arc."""
    first, second, *later = (
        {cell for cell in cells_of(body, column) if not _SMALL_NUMBER.fullmatch(cell)} for column in range(4)
    )
    if any(len(names & (first | second)) > len(first & second) for names in later):
        raise InputError(
            f"More than two columns of {table.path} hold accounts, so it is not clear which are the ends of "
            "an arc. Name those two source and target, in a header or with --column."
        )


def _check_commas(table: Table, rows: list[Row]) -> None:
    """Refuse rows such as ``a,b,1,5``, unless there is just one among many, which is damage."""
    wide = [row for row in rows if len(row[1]) > 3]
    if (len(wide) > 1 or len(wide) * 2 >= len(rows)) and all(
        len(cells) == 4 and is_split_number(*cells[2:]) for _, cells in wide
    ):
        line, cells = wide[0]
        raise InputError(
            f"Line {line} of {table.path} ends in {cells[2]},{cells[3]}, which could be one weight or two "
            "columns. Write weights with a decimal point, or add a header such as source,target,weight,other."
        )


def _check_first_row(table: Table, rows: list[Row]) -> None:
    """Refuse a first row that is unlike the others and names none of their accounts: it may be a title."""
    (line, first), rest = rows[0], [cells for _, cells in rows[1:]]
    names = Counter(name for cells in rest for name in cells[:2])
    if not rest or _is_plainly_an_arc(first, names):
        return
    is_unlike = (
        any(map(_TITLE_WORD.fullmatch, first[:2]))
        or not set(map(_kind, first[:2])) <= set(map(_kind, names))
        or len(first) not in set(map(len, rest))
        or (len(rest) >= _ENOUGH_ARCS and all(names[cells[0]] + names[cells[1]] > 2 for cells in rest))
    )
    # Among numbered accounts, a title's year can be one of them by chance.
    own = {_spelling(name) for name in first[:2] if not _YEAR.fullmatch(name)}
    if is_unlike and all(own.isdisjoint(map(_spelling, cells)) for _, cells in table.rows(Tally(), line)):
        raise InputError(
            f"Line {line} of {table.path} has {str(Header(line, first))!r}, which could be a title, a header or "
            "an arc. Put the header source,target (and weight, if there is one) just above the first arc."
        )


def _is_plainly_an_arc(cells: list[str], others: Iterable[str]) -> bool:
    """Tell a row that no title or header looks like, beside the names of the `others`."""
    ends = cells[:2]
    numbered = {_DIGITS.sub("0", name) for name in others if _DIGITS.search(name)}
    has_weight = len(cells) == 3 and is_number(cells[2]) and not _YEAR.fullmatch(cells[2])
    return (
        all(is_number(end) or _ACCOUNT.fullmatch(end) or _DIGITS.sub("0", end) in numbered for end in ends)
        or ends[0] == ends[1]
        or (has_weight and not any(" " in end or _TITLE_WORD.fullmatch(end) for end in ends))
    )


def _kind(name: str) -> str:
    return "number" if is_number(name) else "phrase" if " " in name else "word"


def _spelling(name: str) -> str:
    return name.strip().removeprefix("@").lower()
