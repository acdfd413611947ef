"""Follows and unfollows as a stream reports them, between two readings of a list.

A follow is stored as a page of one. An unfollow names only the follow's id, which the lists do not give, so for
any follow older than the crawl all that is known is that the list has changed and must be read again.
"""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from pymongo import UpdateMany

from ..domain.activity import Act
from ..domain.topic import Topic
from .documents import find_by_id, insert_new, key
from .schema import Database, Document
from .topics import note_change

# The lists come from a cache. One that is read sooner than this after a change is read once more.
CACHE_LAG = timedelta(minutes=2)


def apply_follow_events(
    db: Database,
    platform: str,
    topics: Collection[str],
    follows: Collection[Act],
    unfollows: Mapping[str, str],
    now: datetime,
) -> None:
    """Store the follows of those who take part in `topics`, and apply the unfollows of any known account."""
    actors = {*(act.actor for act in follows), *unfollows.values()}
    known = find_by_id(db.accounts, platform, list(actors), ["topics"])
    undone = {follow: actor for follow, actor in unfollows.items() if actor in known}
    if undone:
        _remove(db, platform, undone, now)
    new = [
        act
        for act in follows
        if act.actor in known and not set(topics).isdisjoint(known[act.actor].get("topics", ()))
    ]
    page = {"platform": platform, "direction": "following", "seen_at": now}
    insert_new(
        db.follows,
        [{"_id": key(platform, act.id), "account": act.actor, "ids": [act.subject], **page} for act in new],
    )
    if changed := {*undone.values(), *(act.actor for act in new)}:
        note_change(db, {topic for actor in changed for topic in known[actor].get("topics", ())})


def _remove(db: Database, platform: str, unfollows: Mapping[str, str], now: datetime) -> None:
    pages = {"_id": {"$in": [key(platform, follow) for follow in unfollows]}}
    removals = [
        UpdateMany(
            {"account": account, "direction": direction, "platform": platform}, {"$pull": {"ids": other}}
        )
        for page in db.follows.find(pages)
        for followed in page["ids"]
        for account, direction, other in (
            (followed, "followers", page["account"]),
            (page["account"], "following", followed),
        )
    ]
    if removals:
        db.follows.bulk_write(removals)
        db.follows.delete_many(pages)
    # Also where the follow was known, since a reading that is under way may still show it.
    db.accounts.update_many(
        {"_id": {"$in": [key(platform, actor) for actor in unfollows.values()]}},
        {"$set": {"unfollowed": {"at": now, "read_at": now}}},
    )


def outdated_lists(db: Database, topic: Topic, now: datetime, limit: int) -> list[Document]:
    """Return the accounts whose followings are to be read again because of an unfollow."""
    due = {"unfollowed.read_at": {"$lte": now}, "topics": topic.name, "tracked": True}
    return list(db.accounts.find(due, {"description": 0}).sort("unfollowed.read_at").limit(limit))


def after_reading(started_at: datetime) -> list[Document]:
    """Return the update that settles an unfollow, as far as a reading begun at that time does."""
    again = {
        "at": "$unfollowed.at",
        "read_at": {"$add": ["$unfollowed.at", CACHE_LAG // timedelta(milliseconds=1)]},
    }
    branches = [
        {"case": {"$lte": ["$unfollowed.at", started_at - CACHE_LAG]}, "then": "$$REMOVE"},
        {"case": {"$lte": ["$unfollowed.at", started_at]}, "then": again},
    ]
    return [{"$set": {"unfollowed": {"$switch": {"branches": branches, "default": "$unfollowed"}}}}]
