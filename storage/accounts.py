"""The ``accounts`` collection: the participants of each topic, and when each was last looked up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice

import msgspec
from pymongo import UpdateOne

from ..domain.records import Account, handle_key
from ..domain.topic import Lookup, Topic
from .documents import KEYS_A_QUERY, as_document, find_by_id, in_chunks, insert_new, key
from .schema import Database, Document

_SETS = ("topics", "named_in", "handle_keys")


def add_participants(
    db: Database, topic: str, accounts: Iterable[Account], *, tracked: bool, named: Iterable[Account] = ()
) -> bool:
    """Enter accounts under a topic, and return whether that told anything new of an account with an id.

    The agents look up those that are `tracked` and have an id. The `named` do not take part: the topic's
    files only pair their handles with their ids, which other posts may need.
    """
    documents: dict[str, Document] = {}
    for place, group in (("topics", accounts), ("named_in", named)):
        for document in _documents(group):
            document[place] = [topic]
            if tracked and not document["id"].startswith("@"):
                document["tracked"] = True
            if (earlier := documents.setdefault(document["id"], document)) is not document:
                earlier.update(_additions(document, earlier))
    return _merge(db, list(documents.values()))


def _merge(db: Database, documents: list[Document]) -> bool:
    if not documents:
        return False
    # Looking first is several times quicker than being refused by the index.
    held = find_by_id(db.accounts, documents[0]["platform"], [document["id"] for document in documents])
    fresh = [document for document in documents if document["id"] not in held]
    changes = [
        (document, additions)
        for document in documents
        if (stored := held.get(document["id"])) and (additions := _additions(document, stored))
    ]
    raced = [fresh[position] for position in insert_new(db.accounts, fresh)]
    if changes:
        db.accounts.bulk_write(
            [_update(document["_id"], fields) for document, fields in changes], ordered=False
        )
    _merge(db, raced)
    return any(not each["id"].startswith("@") for each in (*fresh, *(document for document, _ in changes)))


def _additions(document: Document, stored: Document) -> Document:
    """Return the fields that `document` changes. What is stored wins: a look-up knows better than an old post."""
    additions = {name: document[name] for name in document if name not in stored}
    for name in _SETS:
        if name in stored and (new := [item for item in document.get(name, ()) if item not in stored[name]]):
            additions[name] = stored[name] + new
    if "named_in" in additions and document["named_in"][0] in stored.get("topics", ()):
        del additions["named_in"]
    return additions


def _update(own_key: str, fields: Document) -> UpdateOne:
    values = {name: value for name, value in fields.items() if name not in _SETS}
    members = {name: {"$each": fields[name]} for name in _SETS if name in fields}
    return UpdateOne({"_id": own_key}, {"$set": values, "$addToSet": members})


def _documents(accounts: Iterable[Account]) -> list[Document]:
    documents = as_document(list(accounts))
    for document in documents:
        document["_id"] = key(document["platform"], document["id"])
        if handle := document.get("handle"):
            document["handle_keys"] = [handle_key(handle)]
    return documents


def join_handles_to_ids(db: Database, topic: Topic) -> None:
    """Where a participant was entered by its handle and its id is now known, keep only the latter entry."""
    by_handle = {"_id": {"$gte": key(topic.platform, "@"), "$lt": key(topic.platform, "A")}}
    entries = db.accounts.find(by_handle | {"topics": topic.name}, hint="_id_")
    while chunk := list(islice(entries, KEYS_A_QUERY)):
        owners = ids_of_handles(db, topic.platform, [entry["id"] for entry in chunk], topic.name)
        known = [entry for entry in chunk if len(owners.get(entry["id"], ())) == 1]
        if known:
            joined = (msgspec.convert(entry | {"id": min(owners[entry["id"]])}, Account) for entry in known)
            add_participants(db, topic.name, joined, tracked=False)
            remove_from_topic(db, topic.name, {"_id": {"$in": [entry["_id"] for entry in known]}})


def remove_from_topic(db: Database, topic: str, query: Document) -> None:
    """Take the accounts that match out of a topic, and delete those that no other topic needs."""
    here = query | {"$or": [{"topics": topic}, {"named_in": topic}]}
    elsewhere = [{place: {"$elemMatch": {"$ne": topic}}} for place in ("topics", "named_in")]
    db.accounts.delete_many(here | {"$nor": elsewhere})
    db.accounts.update_many(here, {"$pull": {"topics": topic, "named_in": topic}})


def store_profiles(
    db: Database, platform: str, found: Sequence[Account], absent: Mapping[str, str], now: datetime
) -> None:
    """Store the outcome of a look-up: the profiles `found`, and the state of each `absent` account."""
    changes: list[Document] = [
        document | {"profile": {"checked_at": now, "state": "found"}} for document in _documents(found)
    ]
    changes += [
        {"_id": key(platform, account), "profile": {"checked_at": now, "state": state}}
        for account, state in absent.items()
    ]
    db.accounts.bulk_write([_update(each["_id"], each) for each in changes], ordered=False)


def due_accounts(db: Database, topic: Topic, lookup: Lookup, now: datetime, limit: int) -> list[Document]:
    """Return the accounts for which a look-up is due, stalest first."""
    field = _checked_at(lookup)
    return list(db.accounts.find(_due(topic, lookup, now), {"description": 0}).sort(field).limit(limit))


def count_due(db: Database, topic: Topic, lookup: Lookup, now: datetime) -> int:
    return db.accounts.count_documents(_due(topic, lookup, now))


def _checked_at(lookup: Lookup) -> str:
    return f"{'profile' if lookup in ('authors', 'profiles') else lookup}.checked_at"


def _due(topic: Topic, lookup: Lookup, now: datetime) -> Document:
    never, stale = None, {"$lt": topic.stale_before(now)}
    never_or_stale = {"$not": {"$gte": stale["$lt"]}}
    age = {"authors": never, "profiles": stale}.get(lookup, never_or_stale)
    return {"topics": topic.name, "tracked": True, _checked_at(lookup): age}


def count_accounts(db: Database, topic: str) -> int:
    return db.accounts.count_documents({"topics": topic})


def read_accounts(db: Database, topic: str, fields: Sequence[str]) -> list[Document]:
    return list(db.accounts.find({"topics": topic}, {"_id": 0} | dict.fromkeys(fields, 1)))


def ids_of_handles(
    db: Database, platform: str, handle_keys: Sequence[str], topic: str | None = None
) -> dict[str, set[str]]:
    """Return the ids that have been seen with each handle, in a topic or else anywhere.

    A handle can pass from one account to another, and an account can have had several.
    """
    ids: dict[str, set[str]] = defaultdict(set)
    for chunk in in_chunks(handle_keys, KEYS_A_QUERY):
        wanted = set(chunk)
        for found in db.accounts.find({"handle_keys": {"$in": chunk}, "platform": platform}, ["id", *_SETS]):
            is_here = topic is None or topic in (*found.get("topics", ()), *found.get("named_in", ()))
            if is_here and not found["id"].startswith("@"):
                for handle in wanted.intersection(found["handle_keys"]):
                    ids[handle].add(found["id"])
    return ids


def handles_of(db: Database, platform: str, ids: Sequence[str]) -> dict[str, str]:
    found = find_by_id(db.accounts, platform, ids, ["handle"])
    return {account: document["handle"] for account, document in found.items() if "handle" in document}
