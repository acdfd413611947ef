"""Take whatever could name an account out of what is to be published."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np

from ..domain.records import handle_key
from .naming import anonymous_name, name_fields, names_accounts
from .profiles import Profile
from .results import Result

HIDDEN = "[hidden]"
LEAST_ACCOUNTS = 5  # that must share a label, a language or a site for it to be shown
SHORTEST_ID = 5  # digits; a shorter number is more likely a year or a count
SHORTEST_HANDLE = 3

_POINTERS = re.compile(
    r"(?:\w+://|www\.|\bdid:)\S+"  # a link, or a Bluesky id
    r"|\b[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/\S*"  # a link without its scheme
    r"|@\w+(?:[.-]\w+)*"
    r"|\b(?:from|to|retweets_of|url|conversation_id):\S+"
    rf"|\d{{{SHORTEST_ID},}}",
    re.IGNORECASE,
)
_PIECE = re.compile(r"[^\W_]+")
_LONGEST_RUN = 8  # pieces, as in a_long_handle or name.bsky.social


def shareable_profiles(result: Result, profiles: list[Profile]) -> list[Profile]:
    """Return the profiles without their central accounts and rare terms, and with names that name nobody."""
    shared = list(map(_shareable, profiles))
    chosen = [each for each in shared if each["name_source"] != "number"]
    for each, name in zip(chosen, without_identities(result, [each["name"] for each in chosen]), strict=True):
        is_audience = each["name_source"] == "suggested" and names_accounts(each["name"])
        each["name"] = anonymous_name(each) if is_audience else name
    return shared


def _shareable(profile: Profile) -> Profile:
    shared = profile | {
        kind: [term for term in profile[kind] if term["shareable"]]
        for kind in ("hashtags", "words", "domains")
    }
    # However many pass it on, a site that only a few posted may be their own.
    shared["domains"] = [site for site in shared["domains"] if site["authors"] >= LEAST_ACCOUNTS]
    withheld = {site["term"] for site in profile["domains"] if site not in shared["domains"]}
    if profile["name_source"] == "suggested" and withheld.intersection(profile["name"].split()):
        shared |= name_fields(profile["index"], None)
    sentiment = profile["sentiment"]
    return shared | {
        "suggested_name": None,
        "central": [],
        "languages": [each for each in profile["languages"] if each["accounts"] >= LEAST_ACCOUNTS],
        "sentiment": sentiment if sentiment and sentiment["accounts"] >= LEAST_ACCOUNTS else None,
    }


def shareable_scores(result: Result, scores: dict[str, Any]) -> dict[str, Any]:
    """Return label scores in which rare labels, which may be people's names, are counted together."""
    totals: Counter[str] = Counter()
    for community in scores["make_up"]:
        totals.update({each["label"]: each["count"] for each in community["labels"]})
    common = [label for label, count in totals.items() if count >= LEAST_ACCOUNTS]
    shown = dict(zip(common, without_identities(result, common), strict=True))

    def folded(community: dict[str, Any]) -> dict[str, Any]:
        kept = [
            each | {"label": shown[each["label"]]} for each in community["labels"] if each["label"] in shown
        ]
        rest = community["labelled"] - sum(each["count"] for each in kept)
        return community | {"labels": kept + [{"label": "other labels", "count": rest}] * bool(rest)}

    return scores | {"make_up": list(map(folded, scores["make_up"]))}


def without_identities(result: Result, texts: list[str]) -> list[str]:
    """Hide each link, id and @handle, and each word that spells the handle of somebody in the discussion."""
    texts = [unicodedata.normalize("NFKC", text) for text in texts]
    spans = [_spans(text) for text in texts]
    words = {
        handle_key(text[start:end]) for text, each in zip(texts, spans, strict=True) for start, end in each
    }
    handles = _handles_among(result, words) if words else set()
    cleaned = []
    for text, each in zip(texts, spans, strict=True):
        hidden = np.zeros(len(text) + 1, dtype=np.bool_)
        named = [(start, end) for start, end in each if handle_key(text[start:end]) in handles]
        for start, end in (*named, *(match.span() for match in _POINTERS.finditer(text))):
            hidden[start:end] = True
        kept = (HIDDEN * (not hidden[at - 1]) if hidden[at] else letter for at, letter in enumerate(text))
        cleaned.append("".join(kept))
    return cleaned


def _spans(text: str) -> list[tuple[int, int]]:
    """Return every stretch of `text` that could be a handle: whole pieces, with any underscores around them."""
    pieces = [match.span() for match in _PIECE.finditer(text)]
    spans = []
    for first, (start, _) in enumerate(pieces):
        for _, end in pieces[first : first + _LONGEST_RUN]:
            starts = {start, len(text[:start].rstrip("_"))}
            ends = {end, len(text) - len(text[end:].lstrip("_"))}
            spans += [(left, right) for left in starts for right in ends if right - left >= SHORTEST_HANDLE]
    return [(start, end) for start, end in spans if not text[start:end].isdecimal()]


def _handles_among(result: Result, keys: set[str]) -> set[str]:
    # An edge list may name its accounts by their handles.
    listed = keys.intersection(handle_key(str(account)) for account in result.on.graph.ids.tolist())
    return listed | set(result.discussion.ids_of_handles(sorted(keys)))
