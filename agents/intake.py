"""One topic's share of the stream: what it has taken in, what that has cost, and when it must stop."""

from collections.abc import Sequence
from datetime import datetime

from ..domain.records import Account, Parsed
from ..domain.topic import Topic
from ..storage.accounts import add_participants
from ..storage.erasure import erase_account
from ..storage.exclusions import Exclusions
from ..storage.posts import count_posts, store_posts
from ..storage.schema import Database
from ..storage.topics import note_change
from ..storage.wallet import Wallet

# A stream cannot be asked its price first. So it is ended at this share of the budget, which leaves the rest
# for the posts that are already on their way, and is cut off if they would use even that.
STREAM_SHARE = 0.9
SET_ASIDE = 0.01  # of the budget at a time, which is the most that a crash can waste
REMEMBERED_ACCOUNTS = 100_000


def exclusions_knowing(db: Database, platform: str, profiles: Sequence[Account]) -> Exclusions:
    """Return the exclusions, after erasing any account that these profiles show to have an erased handle."""
    excluded = Exclusions(db, platform)
    for account in excluded.recognise((each.id, each.handle) for each in profiles):
        erase_account(db, platform, account)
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
        self.wallet = Wallet(db, topic.name)
        self._message_cost = message_cost
        self._entered: set[str] = set()
        self.admitted = self.stored = count_posts(db, topic.name)
        self.at_cap = self.out_of_money = False
        self.streamed_for, self.quiet_for = topic.streamed_for, 0.0
        self.heard_at, self.gap_reason = topic.heard_at, topic.gap_reason
        self.position = topic.position
        self.is_behind = False  # the stream may hold posts from before now that have not come yet
        self.opened_at = now
        self.subscribed_at: datetime | None = None
        self.covered_since: datetime | None = None  # the start of the unbroken stretch that `heard_at` is in
        self.left_at: datetime | None = None
        self.pay(0.0)

    @property
    def is_full(self) -> bool:
        return self.topic.crawl.max_posts is not None and self.admitted >= self.topic.crawl.max_posts

    def limit_reached(self) -> str | None:
        crawl = self.topic.crawl
        if crawl.max_posts is not None and self.stored >= crawl.max_posts:
            return "the limit on posts was reached"
        if self.at_cap:
            return "the budget was reached"
        return None if self.is_behind else self.time_limit_reached()

    def time_limit_reached(self) -> str | None:
        crawl = self.topic.crawl
        if crawl.duration is not None and self.streamed_for >= crawl.duration:
            return "the time was up"
        if crawl.until_idle is not None and self.quiet_for >= crawl.until_idle:
            return "no more posts came"
        return None

    def pay(self, cost: float) -> None:
        """Pay for a message, and see that there is money set aside for the next."""
        self.wallet.pay(cost)
        next_cost = self._message_cost = max(self._message_cost, cost)
        if self.wallet.held < next_cost:
            self.wallet.top_up(max(next_cost, SET_ASIDE * self.topic.budget), STREAM_SHARE)
        if self.wallet.held < next_cost:
            self.at_cap = True
            self.wallet.top_up(next_cost, 1.0)
            self.out_of_money = self.wallet.held < next_cost

    def store(self, messages: Sequence[Parsed]) -> None:
        if len(self._entered) > REMEMBERED_ACCOUNTS:
            self._entered.clear()
        self.stored += store_messages(self._db, self.topic, messages, self._entered)

    def forget(self, account: str) -> None:
        self._entered.discard(account)

    def recount(self) -> None:
        """Count afresh after a deletion, or a write that failed part-way."""
        self.stored = count_posts(self._db, self.topic.name)
