"""The ``follows`` collection: follow lists, one document a page.

A follow can be seen from both ends, at different times. It holds unless a *complete* list of either end was
begun after it was last seen. So a list that was cut short only ever adds follows.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal, get_args

from msgspec import Struct
from pymongo import DeleteMany, UpdateMany, UpdateOne

from ..domain.records import Direction
from .documents import KEYS_A_QUERY, as_document, in_chunks, insert_new, key
from .exclusions import Exclusions
from .follow_events import after_reading
from .schema import Database, Document

ListState = Literal["complete", "partial", "protected", "unavailable"]


class Cursor(Struct):
    """How far the reading of one list has come. It is stored, so that no page is paid for twice."""

    started_at: datetime
    token: str | None = None
    pages: int = 0
    count: int = 0
    failures: int = 0


class FollowWriter:
    """Gathers the pages of many lists and stores them together, each page before the cursor that passes it."""

    def __init__(self, db: Database, platform: str, direction: Direction) -> None:
        self._db, self._platform, self._direction = db, platform, direction
        self._pages: list[Document] = []
        self._states: list[UpdateOne] = []
        self._tidying: list[DeleteMany | UpdateMany] = []
        self._topics: set[str] = set()

    def add_page(self, account: Document, cursor: Cursor, ids: list[str], seen_at: datetime) -> None:
        if not ids:
            return
        # Not by its number alone: a page that is read again after a crash may hold other entries.
        name = f"{account['_id']}:{self._direction}:{seen_at:%Y%m%dT%H%M%S.%f}:{cursor.pages}"
        page = {"_id": name, **self._list_of(account), "seen_at": seen_at, "ids": ids}
        self._pages.append(page)
        self._topics.update(account["topics"])
        if self._direction in account and account[self._direction].get("checked_at"):
            # Without this, a list that is never complete would grow with every refresh.
            rest = [{"$set": {"ids": {"$setDifference": ["$ids", {"$literal": ids}]}}}]
            self._tidying.append(UpdateMany(self._older(account, cursor), rest))
            self._tidying.append(DeleteMany(self._list_of(account) | {"ids": []}))

    def suspend(self, account: Document, cursor: Cursor) -> None:
        """Note where to go on with a list."""
        self._states.append(
            UpdateOne({"_id": account["_id"]}, {"$set": {f"{self._direction}.cursor": as_document(cursor)}})
        )

    def finish(self, account: Document, cursor: Cursor, state: ListState, now: datetime) -> None:
        fields = {"checked_at": now, "state": state, "count": cursor.count}
        if state == "complete":
            fields["complete_at"] = cursor.started_at
            self._topics.update(account["topics"])
            if self._direction in account:
                self._tidying.append(DeleteMany(self._older(account, cursor)))
        change = {
            "$set": {f"{self._direction}.{name}": value for name, value in fields.items()},
            "$unset": {f"{self._direction}.cursor": ""},
        }
        self._states.append(UpdateOne({"_id": account["_id"]}, change))
        if self._direction == "following" and "unfollowed" in account:
            self._states.append(UpdateOne({"_id": account["_id"]}, after_reading(cursor.started_at)))

    def flush(self) -> set[str]:
        """Store what was gathered, and return the topics whose follow graphs may have changed."""
        insert_new(self._db.follows, self._without_erased(self._pages))
        if self._states:
            self._db.accounts.bulk_write(self._states)
        if self._tidying:
            self._db.follows.bulk_write(self._tidying)
        changed, self._topics = self._topics, set()
        self._pages, self._states, self._tidying = [], [], []
        return changed

    def _without_erased(self, pages: list[Document]) -> list[Document]:
        if not (excluded := Exclusions(self._db, self._platform)):
            return pages
        return [
            page | {"ids": [each for each in page["ids"] if not excluded.has(each)]}
            for page in pages
            if not excluded.has(page["account"])
        ]

    def _list_of(self, account: Document) -> Document:
        return {"platform": self._platform, "account": account["id"], "direction": self._direction}

    def _older(self, account: Document, cursor: Cursor) -> Document:
        return self._list_of(account) | {"seen_at": {"$lt": cursor.started_at}}


def reopen_partial_lists(db: Database, topic: str) -> None:
    """Make the lists that were cut short due at once, because more of them is now wanted."""
    for direction in get_args(Direction):
        long_ago = {f"{direction}.checked_at": datetime.fromtimestamp(0, UTC)}
        db.accounts.update_many({"topics": topic, f"{direction}.state": "partial"}, {"$set": long_ago})


def read_pages(db: Database, platform: str, accounts: Sequence[str]) -> Iterator[Document]:
    for chunk in in_chunks(accounts, KEYS_A_QUERY):
        yield from db.follows.find(
            {"account": {"$in": chunk}, "platform": platform}, {"_id": 0, "platform": 0}
        )


def read_list_states(db: Database, platform: str, accounts: Sequence[str]) -> Iterator[Document]:
    """Yield the id and the state of both lists for each of the accounts that has had one read."""
    has_list = [{"following": {"$exists": True}}, {"followers": {"$exists": True}}]
    for chunk in in_chunks(accounts, KEYS_A_QUERY):
        query = {"_id": {"$in": [key(platform, account) for account in chunk]}, "$or": has_list}
        yield from db.accounts.find(query, ["id", "following", "followers"])
