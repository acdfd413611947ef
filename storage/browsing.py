"""Small answers from the posts and accounts, for somebody who is looking at a topic."""

from array import array
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import chain

from ..domain.records import Account, handle_key
from ..domain.topic import Topic
from .access import if_writable
from .documents import key
from .posts import count_posts, read_posts
from .remembered import remembered
from .schema import Database, Document

MOST_BARS = 120
INDEXED_FROM = 50_000  # posts
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_STEPS = (1, 5, 15, _MINUTE, 5 * _MINUTE, 15 * _MINUTE, 30 * _MINUTE, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR)
_STEPS += tuple(days * _DAY for days in (1, 2, 7, 14, 30, 90, 365, 36_500))
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def posts_over_time(db: Database, topic: Topic) -> Document:
    """Count the dated posts in equal periods of `step` seconds, the first of which begins at `start`."""
    # The count also follows an import that is under way, which raises the version only at its end.
    version = [topic.data_version, count_posts(db, topic.name)]
    return remembered(db, topic.name, "timeline", version, lambda: _count_in_periods(db, topic.name))


def _count_in_periods(db: Database, topic: str) -> Document:
    # MongoDB takes three times as long to work with the dates as to hand them over.
    posts = chain.from_iterable(read_posts(db, topic, ["created_at"]))
    seconds = array("d", (post["created_at"].timestamp() for post in posts if post))
    if not seconds:
        return {"start": None, "step": None, "counts": []}
    first, last = min(seconds), max(seconds)
    step = next(step for step in _STEPS if last - first < step * MOST_BARS)
    counts, periods = (
        Counter(each // step for each in seconds),
        range(int(first // step), int(last // step) + 1),
    )
    start = _EPOCH + timedelta(seconds=periods[0] * step)
    return {"start": start, "step": step, "counts": [counts[period] for period in periods]}


def index_authors(db: Database, topic: str) -> None:
    """Let `describe_account` find an author's posts without reading all of a large topic's.

    Every later import pays for the index, so it is made only once somebody looks accounts up.
    """
    if has_more_posts_than(db, topic, INDEXED_FROM):
        with if_writable():
            db.posts.create_index(["author", "created_at"])


def has_more_posts_than(db: Database, topic: str, count: int) -> bool:
    return db.posts.count_documents({"topics": topic}, limit=count + 1) > count


def describe_account(db: Database, topic: Topic, account: str, posts: int) -> Document:
    """Return what is on record of an account, its label, and its latest posts in the topic."""
    fields = [field for field in Account.__struct_fields__ if field not in ("id", "platform")]
    stored = db.accounts.find_one({"_id": key(topic.platform, account), "topics": topic.name}) or {}
    keys = [account, *([handle_key(stored["handle"])] if "handle" in stored else [])]
    written = (
        db.posts.find({"topics": topic.name, "author": {"$in": keys}}).sort("created_at", -1).limit(posts)
    )
    label = db.labels.find_one({"topic": topic.name, "account": account})
    return {
        "account": account,
        **{field: stored.get(field) for field in fields},
        "label": label and label["label"],
        "posts": [
            {
                "created_at": post.get("created_at"),
                "text": post.get("text", ""),
                "is_retweet": "retweeted_post" in post or "retweeted_account" in post,
            }
            for post in written
        ],
    }
