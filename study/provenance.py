"""Gather what is on record about where a result's data came from."""

import hashlib
from datetime import datetime
from typing import TYPE_CHECKING, Any, cast

from ..reports.provenance import Gap, Provenance
from ..sources.platforms import SIMULATED
from .anonymity import HIDDEN, without_identities
from .files import FileDiscussion
from .results import Result

if TYPE_CHECKING:
    from .stored.discussion import StoredDiscussion


def is_simulated(result: Result) -> bool:
    discussion = result.discussion
    return not isinstance(discussion, FileDiscussion) and _stored(result).topic.platform == SIMULATED


def provenance_of(result: Result, identify: bool) -> Provenance:
    discussion = result.discussion
    if not isinstance(discussion, FileDiscussion):
        return _of_topic(result, identify)
    file = discussion.file
    checksum = None
    if file.path.is_file():
        with file.path.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
    columns = discussion.columns or {}
    names = list(columns.values())
    return Provenance(
        # People name their files after the accounts in them, and their folders after themselves.
        input=file.path.name if identify else "FILE",
        file_format=file.format,
        checksum=checksum,
        columns=dict(zip(columns, names if identify else without_identities(result, names), strict=True)),
        **_posts(result),
        damaged=file.tally.damaged,
        ignored=file.tally.ignored,
    )


def _stored(result: Result) -> "StoredDiscussion":
    return cast("StoredDiscussion", result.discussion)


def _of_topic(result: Result, identify: bool) -> Provenance:
    # Imported here, so that reporting on a file never loads the database's libraries.
    from ..storage.topics import get_topic, list_gaps

    db = _stored(result).db
    topic = get_topic(db, result.discussion.name)
    typed = [topic.name, *topic.crawl.keywords]
    name, *keywords = typed if identify else without_identities(result, typed)
    return Provenance(
        input="TOPIC" if HIDDEN in name else topic.name,
        platform=topic.platform,
        simulated=is_simulated(result),
        keywords=keywords,
        languages=topic.crawl.languages,
        gaps=[Gap(gap["start"], gap["end"], gap["filled"]) for gap in list_gaps(db, topic.name)],
        look_back=topic.seed and Gap(topic.seed.start, topic.seed.end, topic.seed.summary()),
        deleted=topic.recheck.deleted if topic.recheck else 0,
        ending=topic.end_reason,
        has_changed=not (result.on.packed_as or "").startswith(f"graph:{topic.name}:{topic.data_version}:"),
        **_posts(result),
    )


def _posts(result: Result) -> dict[str, Any]:
    times = result.discussion.post_fields(["created_at"])["created_at"]
    first, last = times.min(), times.max()
    return {"posts": len(times), "period": (first, last) if isinstance(first, datetime) else None}
