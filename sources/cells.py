"""The meaning of a cell, however a spreadsheet or a typist has written it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from .tally import DamagedRecord

# A float holds every whole number of up to 15 digits, and a spreadsheet keeps no more than that.
EXACT_DIGITS = 15
RUINED_ID = (
    "an id lost its digits in a spreadsheet (like 1.2316E+18 or 1231600000000000000); "
    "export it again, with ids as text"
)

# What stands where an account is unknown or a look-up failed, and cannot be a handle.
NO_VALUE = frozenset(
    ("-1", "@", "N/A", "n/a", "\\N", "<NA>", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!")
)
# What R, pandas and databases write for an empty cell. Most are possible handles too.
MISSING_MARKS = ("NA", "nan", "NaN", "NULL", "null", "None", "N/A", "#N/A", "\\N")

_LONGEST_ID = 20  # digits, in 64 bits
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+|\d[eE]1\d")
_FLOAT_ID = re.compile(r"(-?\d+)[.,]0+")
_GROUPED_ID = re.compile(r"[1-9]\d{0,2}([,.'’ \xa0\u202f])\d{3}(?:\1\d{3})*")
_FLOAT_OR_GROUPED = re.compile(r"[1-9]\d{0,2}\.000")
_KEPT_AS_TEXT = re.compile(r"""'(\d+|[=+@-].*)|="(.*)\"""")
_PROFILE_LINK = re.compile(
    r"(?:https?://)?(?:(?:www\.|mobile\.)?(?:twitter|x)\.com|bsky\.app/profile)/(@?[\w.:-]+)/?(?:\?.*)?", re.I
)
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u202a\u202c\u2060"))
# East Asian keyboards type letters, digits and signs in full width.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN = _INVISIBLE | _FULL_WIDTH
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def clean_id(cell: str) -> str:
    """Return the id or account name in a cell, or "" if it is empty or has `NO_VALUE`."""
    if cell.isdigit():
        return cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    name = (cell if cell.isascii() and "\0" not in cell else plain(cell)).strip()
    if name.removeprefix("@").isidentifier():
        return name
    if match := _KEPT_AS_TEXT.fullmatch(name) or _PROFILE_LINK.fullmatch(name):
        name = match[match.lastindex or 0]
    elif is_ruined(name):
        raise DamagedRecord(RUINED_ID)
    elif _FLOAT_OR_GROUPED.fullmatch(name):
        raise DamagedRecord("an id such as 4.000 could be 4 or 4000; export it again, with ids as text")
    elif match := _GROUPED_ID.fullmatch(name) or _FLOAT_ID.fullmatch(name):
        name = match[1] if match.re is _FLOAT_ID else _NOT_ALPHANUMERIC.sub("", name)
        # Long digits are sound only if no float could have printed them, exactly or padded with zeros.
        if len(name) > EXACT_DIGITS and (name.endswith("0") or f"{float(name):.0f}" == name):
            raise DamagedRecord(RUINED_ID)
    return "" if name in NO_VALUE else name


def is_ruined(cell: str) -> bool:
    """Tell an id that went through a floating-point number, and so may now equal other ids."""
    return _SCIENTIFIC.fullmatch(cell) is not None


def ruined(number: float) -> str:
    """Write a number that has lost its last digits so that `is_ruined` knows it."""
    return f"{number:.15E}"


def is_account_id(name: str) -> bool:
    """Tell an id from a handle. No id on X starts with a zero, so ``007`` is a handle."""
    return name.startswith("did:") or (name.isascii() and name.isdigit() and not name.startswith("0"))


def is_long_id(cell: str) -> bool:
    return EXACT_DIGITS < len(cell) <= _LONGEST_ID and cell.isdecimal() and not cell.startswith("0")


def could_be_rounded(cell: str) -> bool:
    """Tell a long id that is a float's digits filled up with zeros, as spreadsheets and JavaScript print it."""
    return is_long_id(cell) and cell.endswith("0") and Decimal(repr(float(cell))) == int(cell)


def plain(cell: str) -> str:
    """Return a cell without invisible characters, and with full-width letters and digits as usual ones."""
    return cell.translate(_PLAIN)


def clean_text(cell: str) -> str:
    """Return a typed word or phrase with plain, single spaces and composed accents."""
    return " ".join(unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).split())


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Return what is left of a column's name without its case, spaces and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", name).casefold()


class Header:
    """A row of column names, found whatever their case and spacing."""

    def __init__(self, line: int, names: Sequence[str]) -> None:
        self.line = line
        self.names = list(names)
        # The last of two equal names wins: minet puts the columns of its input before its own.
        self._positions = {column_key(name): position for position, name in enumerate(names)}
        self._positions.pop("", None)

    def __contains__(self, name: str) -> bool:
        return self.find([name]) is not None

    def __str__(self) -> str:
        names = [name.strip()[:40] for name in self.names if name.strip()]
        return ", ".join(names[:30]) + (", …" if len(names) > 30 else "")

    def find(self, names: Iterable[str]) -> int | None:
        """Return the position of the first of these names that is a column."""
        for name in names:
            if self.names.count(name) == 1:
                return self.names.index(name)
            if (position := self._positions.get(column_key(name))) is not None:
                return position
        return None
