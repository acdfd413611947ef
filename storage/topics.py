"""The ``topics`` and ``gaps`` collections."""

from collections.abc import Iterable
from datetime import datetime
from difflib import get_close_matches
from typing import Any

import msgspec

from ..domain.errors import InputError
from ..domain.topic import UNKNOWN_PLATFORM, Recheck, Search, State, Topic, checked_topic_name
from .documents import as_document
from .schema import Database, Document

NAMES_LISTED = 8


def find_topic(db: Database, name: str) -> Topic | None:
    return next(iter(list_topics(db, _id=name)), None)


def get_topic(db: Database, name: str) -> Topic:
    if topic := find_topic(db, name):
        return topic
    names = [topic.name for topic in list_topics(db)]
    if not names:
        raise InputError(
            f"There is no topic {name!r}: this database has none yet. "
            "Start one with `flockmap crawl` or `flockmap import`, or try `flockmap demo`."
        )
    if nearest := get_close_matches(name, names, n=1):
        raise InputError(f"There is no topic {name!r}. Did you mean {nearest[0]}?")
    listed = ", ".join(names[:NAMES_LISTED]) + (" and others" if len(names) > NAMES_LISTED else "")
    raise InputError(
        f"There is no topic {name!r}. The topics are: {listed}. `flockmap import` or `flockmap crawl` starts one."
    )


def list_topics(db: Database, **query: Any) -> list[Topic]:
    return msgspec.convert(list(db.topics.find(query).sort("_id")), list[Topic])


def possibly_of(platform: str) -> Document:
    """Return the query for the topics that may hold a platform's accounts."""
    return {"platform": {"$in": [platform, UNKNOWN_PLATFORM]}}


def ensure_topic(db: Database, name: str, platform: str, now: datetime) -> Topic:
    """Return the topic, creating it if it is new. A topic holds one platform's accounts."""
    fresh = as_document(Topic(name=checked_topic_name(name), platform=platform, created_at=now))
    db.topics.update_one({"_id": name}, {"$setOnInsert": fresh}, upsert=True)
    db.topics.update_one({"_id": name, "platform": UNKNOWN_PLATFORM}, {"$set": {"platform": platform}})
    topic = get_topic(db, name)
    if topic.platform != platform:
        raise InputError(
            f"The topic {name} holds data from {topic.platform}, so it cannot take any from {platform}. "
            "Choose another name."
        )
    return topic


def update_topic(db: Database, name: str, *, if_state: State | None = None, **fields: Any) -> bool:
    """Set fields of a topic, and return whether it was there and in the state asked for."""
    query = {"_id": name} | ({"state": if_state} if if_state else {})
    return db.topics.update_one(query, {"$set": as_document(fields)}).matched_count > 0


def end_stream(db: Database, name: str, now: datetime, reason: str) -> bool:
    """Move a streaming topic on to its last look-ups."""
    return update_topic(
        db,
        name,
        if_state="streaming",
        state="finishing",
        stream_ended_at=now,
        end_reason=reason,
        gap_reason="the stream had ended",
    )


def note_change(db: Database, names: Iterable[str]) -> None:
    """Record that these topics' graphs may have changed. Call it after the write, never before."""
    db.topics.update_many({"_id": {"$in": list(names)}}, {"$inc": {"data_version": 1}})


def note_problem(db: Database, topic: Topic, work: str, problem: str | None) -> None:
    """Record, or with None clear, what holds up one kind of work on a topic."""
    if topic.problems.get(work) != problem:
        db.topics.update_one(
            {"_id": topic.name}, {"$set" if problem else "$unset": {f"problems.{work}": problem}}
        )


def record_gap(db: Database, topic: str, start: datetime, end: datetime, reason: str) -> None:
    """Store a period in which posts may have been missed."""
    db.gaps.update_one(
        {"topic": topic, "start": start}, {"$set": {"end": end, "reason": reason}}, upsert=True
    )


def forget_gap(db: Database, topic: str, start: datetime, reason: str) -> None:
    db.gaps.delete_one({"topic": topic, "start": start, "reason": reason})


def last_gap(db: Database, topic: str) -> Document | None:
    return db.gaps.find_one({"topic": topic}, sort=[("start", -1)])


def list_gaps(db: Database, topic: str) -> list[Document]:
    """Return each gap's ``start``, ``end`` and ``reason``, and as ``filled`` what a search has found in it."""
    return [
        {
            "start": gap["start"],
            "end": gap["end"],
            "reason": gap["reason"],
            "filled": _search_of(gap).summary(),
        }
        for gap in db.gaps.find({"topic": topic}).sort("start")
    ]


def pending_searches(db: Database, topic: Topic) -> list[Search]:
    """Return the seed and the oldest gap, as far as they have not been searched."""
    gap = db.gaps.find_one(
        {"topic": topic.name, "search.state": {"$in": [None, "pending"]}}, sort=[("start", 1)]
    )
    return [
        each for each in (topic.seed, _search_of(gap) if gap else None) if each and each.state == "pending"
    ]


def _search_of(gap: Document) -> Search:
    return msgspec.convert(gap.get("search") or {"start": gap["start"], "end": gap["end"]}, Search)


def save_search(db: Database, topic: Topic, search: Search) -> None:
    if search is topic.seed:
        update_topic(db, topic.name, seed=search)
    else:
        db.gaps.update_one(
            {"topic": topic.name, "start": search.start}, {"$set": {"search": as_document(search)}}
        )


def save_recheck(db: Database, name: str, recheck: Recheck) -> None:
    """Store its progress, unless a newer request has taken its place."""
    db.topics.update_one(
        {"_id": name, "recheck.asked_at": recheck.asked_at}, {"$set": {"recheck": as_document(recheck)}}
    )
