"""The ``exclusions`` collection: marks by which an erased account is known again, and kept out.

A mark is a salted hash of an id or a handle. It cannot be read, but a guess can be checked against it.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b

from msgspec import structs

from ..domain.records import Account, Post, handle_key
from ..domain.topic import UNKNOWN_PLATFORM
from .documents import insert_new, key
from .schema import Database
from .topics import possibly_of

ERASED = "[erased]"  # in place of the account's handle or id in other people's text
PROFILE_TEXTS = ("name", "description", "location")
# What leads up to a mention of an account or a link to it. A bare handle may be an everyday word.
BEFORE_NAME = r"(?:@|(?<![a-z0-9-])(?:twitter|x)\.com/|bsky\.app/profile/|at://)"

_NAMING = re.compile(rf"({BEFORE_NAME})([a-z0-9_.:%-]{{1,256}})", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class Exclusions:
    """The accounts that have been erased from a platform. It is false if there are none."""

    def __init__(self, db: Database, platform: str) -> None:
        self.db, self.platform = db, platform
        self._ours = {} if platform == UNKNOWN_PLATFORM else possibly_of(platform)
        marks = list(db.exclusions.find(self._ours))
        self._marks: set[str] = {mark["mark"] for mark in marks}
        self._without_id: set[str] = {mark["mark"] for mark in marks if mark.get("without_id")}

    def __bool__(self) -> bool:
        return bool(self._marks)

    def add(self, account: str, handle_keys: Iterable[str] = ()) -> None:
        """Keep an account out from now on."""
        without_id = set() if _is_id(account) else {self._mark(handle_key(account))}
        marks = without_id.union(map(self._mark, (account, *handle_keys)))
        own = {"platform": self.platform}
        insert_new(
            self.db.exclusions,
            [
                {"_id": key(self.platform, mark), "mark": mark, "without_id": mark in without_id, **own}
                for mark in marks
            ],
        )
        self._marks |= marks
        self._without_id |= without_id

    def recognise(self, handles: Iterable[tuple[str, str | None]]) -> list[str]:
        """Learn from pairs of an id and its handle, and return the ids that this newly excludes.

        A handle passes from one account to another, so it gives an id away only while none is known.
        """
        found = []
        for account, handle in handles if self else ():
            if not handle:
                continue
            if self.has(account):
                self._marks.add(self._mark(handle_key(handle)))
            elif self._without_id and (mark := self._mark(handle_key(handle))) in self._without_id:
                self.add(account)
                self.db.exclusions.update_many(self._ours | {"mark": mark}, {"$set": {"without_id": False}})
                self._without_id.remove(mark)
                found.append(account)
        return found

    def has(self, name: str | None) -> bool:
        """Tell whether an id, or a handle in any spelling, is that of an erased account."""
        if not (name and self._marks):
            return False
        return self._mark(name) in self._marks or (
            not _is_id(name) and self._mark(handle_key(name)) in self._marks
        )

    def among(self, names: Iterable[str]) -> set[str]:
        return set(filter(self.has, set(names))) if self else set()

    def post(self, post: Post) -> Post | None:
        """Return a post as an erasure would have left it, which for the account's own words is not at all."""
        if not self:
            return post
        if self.has(post.author) or self.has(post.retweeted_account):
            return None
        changes: dict[str, object] = {
            "text": self._redacted(post.text),
            "mentions": tuple(each for each in post.mentions if not self.has(each)),
            "urls": tuple(url for url in post.urls if self._redacted(url) == url),
        }
        if self.has(post.replied_account):
            changes |= {"replied_account": None, "replied_post": None}
        if self.has(post.quoted_account):
            changes |= {"quoted_account": None, "quoted_post": None}
        return structs.replace(post, **changes)

    def posts(self, posts: Sequence[Post]) -> list[Post]:
        return list(filter(None, map(self.post, posts)) if self else posts)

    def accounts(self, accounts: Sequence[Account]) -> list[Account]:
        """Return the other accounts, with no mention of an erased one in their profiles."""
        if not self:
            return list(accounts)
        return [
            structs.replace(
                account,
                **{name: self._redacted(text) for name in PROFILE_TEXTS if (text := getattr(account, name))},
            )
            for account in accounts
            if not self.has(account.id)
        ]

    def _redacted(self, text: str) -> str:
        return _NAMING.sub(self._redacted_name, text)

    def _redacted_name(self, found: re.Match[str]) -> str:
        # A name may have dots in it, but a sentence can also go on after one.
        name = found[2]
        ends = [word.end() for word in _WORD.finditer(name)]
        end = next((end for end in reversed(ends) if self._is_named(name[:end])), None)
        return found[0] if end is None else ERASED + name[end:]

    def _is_named(self, name: str) -> bool:
        return self.has(name) or self.has(handle_key(name))

    def _mark(self, name: str) -> str:
        digest = self._salted.copy()
        digest.update(name.encode(errors="replace"))
        return digest.hexdigest()

    @cached_property
    def _salted(self) -> blake2b:
        """The salt is the database's own, so that marks cannot be matched from one database to another."""
        stamp = self.db.meta.find_one({"_id": "format"})
        assert stamp is not None
        return blake2b(stamp["database_id"].encode(), digest_size=16)


def _is_id(name: str) -> bool:
    return name.isdecimal() or name.startswith("did:")
