"""A topic: one discussion under study, and the crawl that collects it."""

import re
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct, field

from .activity import Position
from .errors import InputError

DEFAULT_BUDGET = 10.0  # dollars
DEFAULT_MAX_LIST = 5000  # accounts in each direction
DEFAULT_REFRESH = 24 * 3600.0  # seconds; X bills an object once a day, so more often gains little
DEFAULT_LOOK_BACK = 7 * 24 * 3600.0  # seconds, which is as far as X's recent search reaches
MAX_NAME_LENGTH = 64
UNKNOWN_PLATFORM = "unknown"  # of a topic that has only edge lists, until posts or a crawl tell

# A crawl goes streaming -> finishing (look-ups) -> analysing -> done. A topic that was only imported is done.
State = Literal["streaming", "paused", "finishing", "analysing", "done"]
Lookup = Literal["authors", "profiles", "following", "followers"]
Work = Lookup | Literal["search", "recheck"]


class Crawl(Struct, kw_only=True, frozen=True):
    """What to collect and when to stop. Times are in seconds, and None is no limit."""

    keywords: tuple[str, ...]
    languages: tuple[str, ...] = ()
    duration: float | None = None
    max_posts: int | None = None
    until_idle: float | None = None
    max_list: int = DEFAULT_MAX_LIST
    refresh_every: float | None = None  # None: daily, and only while the stream runs
    compare: bool = False
    search: bool = True  # to seed the topic and fill its gaps, where the platform has a search
    look_back: float = DEFAULT_LOOK_BACK  # for the seed


class Search(Struct):
    """A period that the stream did not cover, and how far searching it has come."""

    start: datetime
    end: datetime
    state: Literal["pending", "searched", "partial", "unavailable"] = "pending"
    queries: list[tuple[str, str | None]] = []  # those not finished, each with the token of its next page
    is_open_ended: bool = False
    failures: int = 0
    posts: int = 0
    cost: float = 0.0

    def summary(self) -> str | None:
        """Say what the search has brought, if it has been made."""
        if self.state == "unavailable":
            return "could not be searched"
        if self.state == "pending" and not self.posts:
            return None
        extent = "searched" if self.state == "searched" else "partly searched"
        return f"{extent}: {self.posts:,} more posts, but no retweets"


class Recheck(Struct):
    """A request to check the stored posts for deletion, and how far it has come."""

    asked_at: datetime
    after: str = ""  # the id of the last post checked
    checked: int = 0
    deleted: int = 0
    done_at: datetime | None = None


class Topic(Struct, kw_only=True):
    """One document of the ``topics`` collection. See docs/database.md."""

    name: str = field(name="_id")
    platform: str
    created_at: datetime
    state: State = "done"
    crawl: Crawl = Crawl(keywords=())
    asked_at: datetime | None = None  # when the crawl was last started
    budget: float = DEFAULT_BUDGET
    spent: float = 0.0
    data_version: int = 0
    analysed_version: int = 0
    streamed_for: float = 0.0
    heard_at: datetime | None = None
    position: Position | None = None  # in a stream that can be replayed
    seed: Search | None = None
    recheck: Recheck | None = None
    gap_reason: str | None = None
    stream_ended_at: datetime | None = None
    end_reason: str | None = None
    closing_batch: str | None = None
    problems: dict[str, str] = {}

    def stale_before(self, now: datetime) -> datetime:
        """Return the time before which a profile or a follow list is too old for this topic."""
        # Once the stream has ended the mark stands still, or a short refresh period would never let it finish.
        moment = self.stream_ended_at if self.state == "finishing" and self.stream_ended_at else now
        return max(self.created_at, moment - timedelta(seconds=self.crawl.refresh_every or DEFAULT_REFRESH))


def checked_topic_name(name: str) -> str:
    """Return `name` if it can name a topic, which must never be mistaken for a file or an option."""
    if not re.fullmatch(r"\w[\w-]*", name) or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"{name[:80]!r} cannot name a topic. Use up to {MAX_NAME_LENGTH} letters, digits, hyphens and "
            "underscores, such as city-budget-2027."
        )
    return name
