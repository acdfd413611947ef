"""One topic's share of the stream: what it has taken in, what that has cost, and when it must stop."""

from collections.abc import Sequence
from datetime import datetime

from ..domain.records import Account, Parsed
from ..domain.topic import Topic
from ..storage.accounts import add_participants
from ..storage.erasure import erase_recognised
from ..storage.exclusions import Exclusions
from ..storage.posts import count_posts, store_posts
from ..storage.schema import Database
from ..storage.topics import note_change
from .meter import Meter

REMEMBERED_ACCOUNTS = 100_000


def exclusions_knowing(db: Database, platform: str, profiles: Sequence[Account]) -> Exclusions:
    excluded = Exclusions(db, platform)
    erase_recognised(excluded, ((each.id, each.handle) for each in profiles))
    return excluded


def store_messages(db: Database, topic: Topic, messages: Sequence[Parsed], entered: set[str]) -> int:
    """Store posts, after their participants, so that no stored post names an unknown account.

    `entered` are accounts known to be stored, to which the new ones are added. Return how many posts were new.
    """
    described = [account for message in messages for account in message.accounts]
    excluded = exclusions_knowing(db, topic.platform, described)
    posts = excluded.posts([post for message in messages for post in message.posts])
    new = {account for post in posts for account in post.participants()} - entered
    profiles = {account.id: account for account in excluded.accounts(described)}
    accounts = (profiles.get(key) or Account(platform=topic.platform, id=key) for key in new)
    add_participants(db, topic.name, accounts, tracked=True)
    stored = store_posts(db, topic.name, posts)
    note_change(db, [topic.name])
    entered |= new
    return stored


class Intake:
    def __init__(self, db: Database, topic: Topic, message_cost: float, now: datetime) -> None:
        self._db, self.topic = db, topic
        self.meter = Meter(db, topic, message_cost)
        self._entered: set[str] = set()
        self.admitted = self.stored = count_posts(db, topic.name)
        self.streamed_for, self.quiet_for = topic.streamed_for, 0.0
        self.without_posts_for = 0.0  # unlike `quiet_for`, also while the stream is down
        self.is_cut_off = False  # the stream has been failing for too long to wait for it
        self.heard_at, self.gap_reason = topic.heard_at, topic.gap_reason
        self.position = topic.position
        self.is_behind = False  # the stream may hold posts from before now that have not come yet
        self.opened_at = now
        self.subscribed_at: datetime | None = None
        self.covered_since: datetime | None = None  # the start of the unbroken stretch that `heard_at` is in
        self.left_at: datetime | None = None

    @property
    def is_full(self) -> bool:
        return self.topic.crawl.max_posts is not None and self.admitted >= self.topic.crawl.max_posts

    def limit_reached(self) -> str | None:
        crawl = self.topic.crawl
        if crawl.max_posts is not None and self.stored >= crawl.max_posts:
            return "the limit on posts was reached"
        if self.meter.at_cap:
            return "the budget was reached"
        return None if self.is_behind else self.time_limit_reached()

    def time_limit_reached(self) -> str | None:
        crawl = self.topic.crawl
        if crawl.duration is not None and self.streamed_for >= crawl.duration:
            return "the time was up"
        if crawl.until_idle is None:
            return None
        if self.is_cut_off and self.without_posts_for >= crawl.until_idle:
            return "the stream kept failing"
        return "no more posts came" if self.quiet_for >= crawl.until_idle else None

    def pass_time(self, seconds: float) -> None:
        self.streamed_for += seconds
        # A long step means that we were held up ourselves, which says nothing of the stream.
        self.without_posts_for += min(seconds, 1.0)

    def note_post(self) -> None:
        self.quiet_for = self.without_posts_for = 0.0

    def store(self, messages: Sequence[Parsed]) -> None:
        if len(self._entered) > REMEMBERED_ACCOUNTS:
            self._entered.clear()
        self.stored += store_messages(self._db, self.topic, messages, self._entered)

    def forget(self, account: str) -> None:
        self._entered.discard(account)

    def recount(self) -> None:
        """Count afresh after a deletion, or a write that failed part-way."""
        self.stored = count_posts(self._db, self.topic.name)
