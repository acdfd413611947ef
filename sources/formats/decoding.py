"""What the JSON formats share: typed decoding, with reasons that a user can act on."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from ...domain.records import Parsed
from ..streams import NOT_UTF8
from ..tally import DamagedRecord, Tally

T = TypeVar("T")
LineParser = Callable[[bytes, Tally], Parsed]

NO_POST_ID = "the post has no id"
NO_AUTHOR = "the post has no author"
ADVERTISEMENT = "an advertisement"
CONTEXT = "collected only as the context of another post"

_LIST_POSITION = re.compile(r"\[\d+\]")


class WrongShape(DamagedRecord):
    """The line is sound JSON, but a field is missing or of another type."""


class JsonFormat(NamedTuple):
    """A format with one JSON object on each line."""

    name: str
    matches: Callable[[Mapping[str, Any]], bool]
    # Raises DamagedRecord or IgnoredRecord for a whole line, and tells the tally of parts of a line.
    parse: LineParser
    # For a format in which later lines bear on earlier ones: given all the lines, returns a better parser.
    look_ahead: Callable[[Iterable[tuple[int, bytes]]], LineParser] | None = None
    # A quicker parser, which may leave out hashtags, links and all of a profile but its handle.
    parse_links: LineParser | None = None


def decode(decoder: "msgspec.json.Decoder[T]", line: bytes | msgspec.Raw) -> T:
    """Decode one JSON value, or raise DamagedRecord."""
    try:
        try:
            return decoder.decode(line)
        except msgspec.DecodeError as error:
            if isinstance(error, msgspec.ValidationError):
                raise
            # X has cut texts in the middle of an emoji. msgspec refuses the half that is left.
            mended = json.dumps(json.loads(str(line, "utf-8")), ensure_ascii=False)
            return decoder.decode(mended.encode(errors="replace"))
    except msgspec.ValidationError as error:
        raise WrongShape(f"unexpected content: {_LIST_POSITION.sub('[]', str(error))}") from None
    except UnicodeDecodeError:
        raise DamagedRecord(NOT_UTF8) from None
    except RecursionError:
        raise DamagedRecord("JSON nested many hundreds of levels deep") from None
    except ValueError:
        raise DamagedRecord("not valid JSON, or cut off") from None
