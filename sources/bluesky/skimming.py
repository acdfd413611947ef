"""A quick look at a message, by which nearly all posts are ruled out before they are parsed."""

from msgspec import DecodeError
from msgspec.json import Decoder

from ..formats.bluesky import POSTS
from ..formats.bluesky_schema import Frame, Record

_FRAME, _RECORD = Decoder(Frame), Decoder(Record)
_NAMES_POSTS = f'"{POSTS}"'.encode()


def searchable_text(message: bytes) -> str | None:
    """Return all in which a keyword could be found, if the message is a new post with nothing amiss."""
    if _NAMES_POSTS not in message:
        return None
    try:
        frame = _FRAME.decode(message)
        frame = frame.payload or frame
        commit = frame.commit or frame
        if commit.collection != POSTS or commit.operation != "create" or not (frame.time or frame.time_us):
            return None
        record = _RECORD.decode(commit.record)
    except (DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if not (record.facets or record.tags or record.embed):
        return record.text
    parts: list[str | None] = [record.text, *(record.tags or ())]
    for facet in record.facets or ():
        for feature in facet.features:
            parts += feature.tag, feature.uri
    if record.embed and (card := (record.embed.media or record.embed).external):
        parts.append(card.uri)
    return " ".join(filter(None, parts))
