"""Keyword files: one keyword or phrase on each line or in each cell."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..domain.errors import InputError
from .cells import Header, clean_text
from .tables import WHITESPACE, Row, Table, TextTable, open_tables
from .tally import Tally

KEYWORD_COLUMNS = (
    *("keyword", "keywords", "term", "terms", "search term", "search terms"),
    *("hashtag", "hashtags", "phrase", "phrases", "query", "queries"),
)

_TITLE = re.compile(r"(?<![#\w])(?:key ?words?|search terms)\b", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\b\d{1,3},(?=\d)")
# A comma that is not inside a number, a semicolon, a search operator, or two hashtags in a row.
_LIKE_A_LIST = re.compile(r"\D,|,\D|[;，；、\t]| (OR|AND) |#\w+ +#\w")
_QUOTED = re.compile(r'["“][^"“”]*["”]')


def refuse_lists(typed: Iterable[str], advice: str) -> None:
    """Taken as one phrase, a list would collect next to nothing, and those posts would be gone."""
    for keyword in typed:
        if _LIKE_A_LIST.search(keyword) and not _QUOTED.fullmatch(keyword.strip()):
            raise InputError(
                f"{keyword[:80]!r} could be several keywords or one phrase. {advice}, or make double quotes "
                "part of the phrase."
            )


def read_keywords(path: str | Path) -> list[str]:
    """Return the keywords in a file, in order and without repeats. ``#`` starts a hashtag, not a comment.

    Under a header such as ``keyword``, only the columns so named are read.
    """
    tally = Tally()
    table = next((table for table in open_tables(Path(path)) if table.delimiter != WHITESPACE), None)
    if table and table.delimiter == ",":
        table = _unsplit_numbers(table)
    keywords: dict[str, str] = {}
    for line, cells in _keyword_rows(table, tally) if table else ():
        for keyword in filter(None, (clean_text(clean_text(cell).strip("“”")) for cell in cells)):
            if keyword.split()[0] == "#":
                raise InputError(
                    f"Line {line} of {path} has {keyword!r}. A keyword file has no comments: "
                    "remove the line or, for a hashtag, the space after the #."
                )
            keywords.setdefault(keyword.casefold(), keyword)
    if tally.damaged:
        raise InputError(f"Cannot read {path}: {tally.summary()}. Mend the file and try again.")
    if not keywords:
        raise InputError(f"{path} has no keywords. Put one keyword or phrase on each line.")
    return list(keywords.values())


def _unsplit_numbers(table: Table) -> Table:
    """Keep ``1,5 degrees`` whole: where cells end at semicolons, Excel puts no quotes round a comma."""
    whole = TextTable(table.path, "\t")
    lines = [cells[0] for _, cells in whole.sample if "," in cells[0]]
    return whole if lines and not any("," in _DECIMAL_COMMA.sub("", line) for line in lines) else table


def _check_header(table: Table, header: Header) -> None:
    """Refuse to drop, as titles, what may be the first keywords of a list that has ``terms`` in it."""
    name = clean_text(header.names[0])
    above = [cells[0].strip() for line, cells in table.sample if line < header.line]
    words = [cell for cell in above if " " not in cell and not cell.startswith("sep=")]
    if any(word.startswith("#") or (word.islower() and not _TITLE.search(name)) for word in words):
        raise InputError(
            f"Line {header.line} of {table.path} has {name!r}, which could be a header or a keyword. "
            "Make 'keyword' the first line, and leave only keywords beneath it."
        )


def _keyword_rows(table: Table, tally: Tally) -> list[Row]:
    # A header comes after a few titles at most. Further down, "hashtag" is a keyword like any other.
    for header in table.headers[:5]:
        columns = [
            column
            for column, name in enumerate(header.names)
            if clean_text(name).casefold().rstrip(":") in KEYWORD_COLUMNS
        ]
        if columns:
            if len(header.names) == 1:
                _check_header(table, header)
            return [
                (line, cells if len(header.names) == 1 else [cells[c] for c in columns if c < len(cells)])
                for line, cells in table.rows(tally, header.line)
            ]
    rows = [row for row in table.rows(tally) if not row[1][0].lower().startswith("sep=")]
    return rows[1:] if rows and _TITLE.search(" ".join(rows[0][1])) else rows
