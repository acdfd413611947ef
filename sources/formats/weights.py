"""The weights of arcs, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ...domain.errors import InputError
from ..cells import plain
from ..tally import DamagedRecord, IgnoredRecord, Tally

# Could be a whole number with one thousands mark, or a number with three decimals.
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3})")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")
# Decimals or thousands, but not the ten or thirteen digits of a Unix time.
_AFTER_A_COMMA = re.compile(r"(?!\d{10}$|\d{13}$)\d+|\d{3}\.\d+")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_SPACING.sub("", cell.strip())) is not None


def is_split_number(before: str, after: str) -> bool:
    """Tell two cells that could be one number, written with a comma and no quotation marks."""
    return before.strip().isdecimal() and _AFTER_A_COMMA.fullmatch(after.rstrip()) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of a column, from the first number that shows it."""
    for cell in map(str.strip, cells):
        if ("," in cell or "." in cell) and is_number(cell) and not _EITHER_WAY.fullmatch(cell):
            last = max(",.", key=cell.rfind)
            return last if cell.count(last) == 1 else ",.".replace(last, "")
    return None


def parse_weight(cell: str, find_mark: Callable[[], str | None], path: Path, tally: Tally) -> float:
    """Return the weight in the cell at `tally.line`, where `find_mark` gives the column's decimal mark.

    A weight that no method can use stops the reading: the file is then a signed network or a failed
    computation, and the rest of its weights would not be the graph that the user has in mind.
    """
    text = (cell if cell.isascii() else plain(cell)).strip()
    if not text:
        tally.note("no weight, so the arc weighs 1")
        return 1.0
    if not text.isdigit():
        text = _SPACING.sub("", text).replace("−", "-")
        if _EITHER_WAY.fullmatch(text):
            mark = find_mark()
            if mark is None:
                raise InputError(
                    f"The weight {text} on line {tally.line} of {path} could have decimals or a thousands "
                    "mark. Save the file with commas between cells, decimal points and no thousands marks."
                )
        else:
            mark = decimal_mark([text])
        if mark is not None and _GROUPED[mark].fullmatch(text):
            text = text.replace(",.".replace(mark, ""), "")
    try:
        weight = float(text.replace(",", "."))
    except ValueError:
        raise DamagedRecord("the weight is not a number") from None
    if not 0 <= weight < math.inf:
        raise InputError(
            f"Line {tally.line} of {path} has the weight {cell.strip()[:40]}. Weights must be finite and not "
            "negative. Correct or remove the arc, or remove the weights."
        )
    if weight == 0:
        raise IgnoredRecord("the weight is zero")
    return weight
