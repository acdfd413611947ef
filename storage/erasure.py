"""Erase one account from the collected data. `study.erasing` then takes it out of the stored results."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from pymongo import UpdateOne

from ..domain.records import handle_key
from .arcs import erase_from_arcs, read_handles
from .classifications import erase_from_classifications
from .documents import key
from .exclusions import BEFORE_NAME, ERASED, PROFILE_TEXTS, Exclusions
from .packed import delete_packed
from .schema import Database, Document
from .topics import note_change, possibly_of


def erase_account(db: Database, platform: str, account_id: str) -> None:
    """Delete the account with all that it did, and every reference to it. Repeating this is harmless.

    The ``erasures`` collection holds its id until the results no longer do.
    """
    handles = known_handles(db, platform, account_id)
    keys = [account_id, *handles]
    topics = db.topics.distinct("_id", possibly_of(platform))
    note = {"platform": platform, "accounts": keys, "erased_at": datetime.now(UTC)}
    db.erasures.replace_one({"_id": key(platform, account_id)}, note, upsert=True)
    _erase_from_posts(db, platform, keys)
    _erase_from_follows(db, platform, keys)
    erase_from_arcs(db, topics, keys)
    erase_from_classifications(db, topics, keys)
    named = _naming(keys)
    _redact(db, "posts", platform, ("text", "urls"), named)
    _redact(db, "accounts", platform, PROFILE_TEXTS, named)
    db.likes.delete_many(
        {"topics": {"$in": topics}, "$or": [{"author": account_id}, {"liked_account": account_id}]}
    )
    # A handle of digits alone would be taken for somebody else's id.
    typed = [handle[1:] for handle in handles if not handle[1:].isdecimal()]
    as_typed = [re.compile(f"^@?{re.escape(handle)}$", re.IGNORECASE) for handle in typed]
    db.labels.delete_many({"topic": {"$in": topics}, "account": {"$in": [*keys, *as_typed]}})
    # Texts that wait to be scored may be the account's, and are gathered again on the next run.
    db.sentiments.delete_many({"topic": {"$in": topics}, "waiting": True})
    delete_packed(db, {"metadata.topic": {"$in": topics}, "filename": {"$regex": "^download:"}})
    note_change(db, topics)
    # Last, because a repeat needs its handle.
    db.accounts.delete_many({"_id": {"$in": [key(platform, each) for each in keys]}})


def erase_recognised(excluded: Exclusions, handles: Iterable[tuple[str, str | None]]) -> None:
    """Erase any account that these pairs of an id and its handle show to have an erased handle."""
    for account in excluded.recognise(handles):
        erase_account(excluded.db, excluded.platform, account)


def known_handles(db: Database, platform: str, account_id: str) -> list[str]:
    """Return the keys of all the handles that an account has been seen with."""
    account = db.accounts.find_one({"_id": key(platform, account_id)}) or {}
    unfinished = db.erasures.find_one({"_id": key(platform, account_id)}) or {}
    listed = [
        handle_key(handle)
        for topic in db.topics.distinct("_id", possibly_of(platform))
        for each, handle in read_handles(db, topic)
        if each == account_id
    ]
    return list(
        dict.fromkeys([*account.get("handle_keys", ()), *unfinished.get("accounts", [])[1:], *listed])
    )


def pending_erasures(db: Database) -> list[Document]:
    return list(db.erasures.find())


def finish_erasures(db: Database, notes: list[Document]) -> None:
    for note in notes:
        db.erasures.delete_one(note)  # unless the account has been erased again since


def _erase_from_posts(db: Database, platform: str, keys: list[str]) -> None:
    among = {"$in": keys}
    # A retweet holds the original's text.
    db.posts.delete_many({"platform": platform, "$or": [{"author": among}, {"retweeted_account": among}]})
    for kind in ("replied", "quoted"):
        reference = {f"{kind}_account": "", f"{kind}_post": ""}
        db.posts.update_many({"platform": platform, f"{kind}_account": among}, {"$unset": reference})
    db.posts.update_many({"platform": platform, "mentions": among}, {"$pull": {"mentions": among}})


def _erase_from_follows(db: Database, platform: str, keys: list[str]) -> None:
    among = {"$in": keys}
    db.follows.delete_many({"account": among, "platform": platform})
    db.follows.update_many({"platform": platform, "ids": among}, {"$pull": {"ids": among}})


def _naming(keys: list[str]) -> re.Pattern[str]:
    """Match a mention of the account or a link to it, but not a handle that is also an everyday word."""
    names = "|".join(re.escape(name.removeprefix("@")) for name in keys)
    return re.compile(rf"{BEFORE_NAME}(?:{names})(?![a-z0-9_])", re.IGNORECASE)


def _redact(
    db: Database, collection: str, platform: str, fields: tuple[str, ...], named: re.Pattern[str]
) -> None:
    query = {"platform": platform, "$or": [{field: named} for field in fields]}
    writes = []
    for document in db[collection].find(query, fields):
        changes = {
            field: named.sub(ERASED, value)
            if isinstance(value, str)
            else [x for x in value if not named.search(x)]
            for field in fields
            if (value := document.get(field))
        }
        writes.append(UpdateOne({"_id": document["_id"]}, {"$set": changes}))
    if writes:
        db[collection].bulk_write(writes, ordered=False)
