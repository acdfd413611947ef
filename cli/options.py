"""The arguments and options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..domain.errors import InputError

_SPELLINGS = {
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86_400: "d day days",
    604_800: "w week weeks",
}
_UNITS = {unit: length for length, units in _SPELLINGS.items() for unit in units.split()}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([a-z]+)\s*")

TopicName = Annotated[str, Argument(metavar="TOPIC", help="The topic's name.")]
Input = Annotated[str, Argument(metavar="INPUT", help="A topic's name, or a file of posts or links.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Pull = Annotated[
    float, Option(help="How many times harder links inside a community pull. At 1, communities play no part.")
]
LabelsFile = Annotated[Path | None, Option("--labels", metavar="FILE", help="A sheet of account,label rows.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="Name a column of an unknown table, such as author=User."),
]
Run = Annotated[
    str | None, Option("--run", metavar="ID", help="One of a topic's runs, instead of its latest.")
]
Keywords = Annotated[
    list[str] | None,
    Option("--keyword", "-k", metavar="WORD", help='A word, "a phrase" or a #hashtag. Repeatable.'),
]
KeywordsFile = Annotated[
    Path | None, Option("--keywords-file", metavar="FILE", help="A file with one keyword on each line.")
]


def assignments(option: str, given: Sequence[str] | None) -> dict[str, str]:
    """Return the values of a repeatable ``NAME=VALUE`` option."""
    for each in given or ():
        if "=" not in each:
            raise InputError(f"{option} takes NAME=VALUE, not {each!r}.")
    return {name.strip(): value.strip() for name, value in (each.split("=", 1) for each in given or ())}


def seconds(option: str, text: str | None) -> float | None:
    """Read a duration such as ``90s``, ``2h`` or ``1h30m``."""
    if text is None:
        return None
    typed = text.strip().lower()
    parts = _DURATION_PART.findall(typed)
    if not _DURATION_PART.sub("", typed) and all(unit in _UNITS for _, unit in parts):
        total = sum(float(number) * _UNITS[unit] for number, unit in parts)
        if 0 < total < 100 * 365 * _UNITS["d"]:
            return total
    raise InputError(
        f"{option} takes a length of time with its unit, such as 30s, 15m, 2h or 7d, not {text!r}."
    )
