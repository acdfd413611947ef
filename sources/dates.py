"""Times as the platforms and spreadsheets write them. All come back in UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate(
        ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"), 1
    )
}
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# An id on X starts with its time, in milliseconds since this moment. Smaller ids are from before they did.
_SNOWFLAKE_EPOCH_MS = 1288834974657
_FIRST_SNOWFLAKE = 10**14
_UNIX_TIME = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9})?(?:[.,]\d+)?")
_EXCEL_DAYS = re.compile(r"[3-7]\d{4}(?:[.,]\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)\b")
_YEAR_OR_MONTH = re.compile(r"\d{4}|[A-Za-z]{3}")


class AmbiguousDate(ValueError):
    """The date could have its day or its month first."""


def twitter_time(text: str | None) -> datetime | None:
    """Parse ``Sun Jan 08 15:11:48 +0000 2017`` or ISO 8601, whatever the locale; otherwise return None."""
    if text and len(text) == 30 and (month := _MONTHS.get(text[4:7])):
        text = f"{text[26:]}-{month}-{text[8:10]}T{text[11:19]}{text[20:25]}"
    return iso_time(text)


def iso_time(text: str | None) -> datetime | None:
    try:
        return in_utc(datetime.fromisoformat(text)) if text else None
    except ValueError:
        return None


def in_utc(moment: datetime | None) -> datetime | None:
    """Convert to UTC. A time with no zone is taken to be in UTC already."""
    if moment is None or moment.tzinfo is UTC:
        return moment
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (OverflowError, ValueError):  # the second, for an offset of a day or more
        return None


def unix_time(microseconds: int) -> datetime | None:
    try:
        return _UNIX_EPOCH + timedelta(microseconds=microseconds)
    except OverflowError:
        return None


def snowflake_time(post_id: str) -> datetime | None:
    """Return the second at which a post on X was made, which its id tells since late 2010."""
    if not post_id.isdecimal() or len(post_id) > 19 or int(post_id) < _FIRST_SNOWFLAKE:
        return None
    return unix_time(((int(post_id) >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000 * 10**6)


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Tell 28/05/2022 from 05/28/2022 by the first date in a column that can be only one of them."""
    for cell in cells:
        if match := _DAY_AND_MONTH.match(cell.strip()):
            if int(match[1]) > 12 or int(match[3]) > 12:
                return int(match[1]) > 12
            if match[2] == ".":  # no country puts the month first with dots
                return True
    return None


def cell_time(cell: str, day_first: bool | None) -> datetime | None:
    """Parse a time in any usual spelling, or return None. Raise AmbiguousDate rather than guess."""
    text = cell.strip()
    if match := _UNIX_TIME.fullmatch(text):
        return unix_time(int(match[1] + (match[2] or "").ljust(6, "0")[:6]))
    if _EXCEL_DAYS.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return twitter_time(text) or _written_time(text, day_first)


def _written_time(text: str, day_first: bool | None) -> datetime | None:
    from dateutil import parser

    match = _DAY_AND_MONTH.match(text)
    if len(text) > 60 or not (match or _YEAR_OR_MONTH.search(text)):
        return None
    if match and day_first is None and int(match[1]) != int(match[3]):
        raise AmbiguousDate(text)
    try:
        # The parser fills in whatever is missing, so a default in year 1 shows up a text that has no date.
        moment = parser.parse(
            text, default=datetime(1, 1, 1, tzinfo=UTC), dayfirst=bool(match and day_first), tzinfos=_offset
        )
    except (ValueError, OverflowError):
        return None
    return in_utc(moment) if moment.year >= _UNIX_EPOCH.year else None


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError(f"{zone} stands for different zones in different countries")
    return seconds or 0
