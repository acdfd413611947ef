"""The ``arcs`` collection: imported edge lists, in buckets of rows.

A list's own document is written after its buckets, and only a list that has one is read. So a list
appears whole or not at all.
"""

import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import compress
from typing import get_args

import msgspec
from msgspec import Struct, field

from ..domain.records import Relation, handle_key
from .documents import as_document, insert_new
from .posts import has_posts
from .schema import Database, Document


class ArcList(Struct, kw_only=True):
    id: str = field(name="_id")
    topic: str
    relation: Relation
    file: str
    rows: int  # in the file, including any that an earlier list already held
    fingerprint: str  # of those rows, whatever their order
    directed: bool
    typed_names: bool  # whether one handle may be spelt in several ways
    buckets: int = 0


def store_bucket(db: Database, owner: ArcList, number: int, columns: Document) -> None:
    """Store rows as parallel arrays, in place of whatever an interrupted import left there."""
    place = {"kind": "arcs", "topic": owner.topic, "relation": owner.relation, "list": owner.id}
    db.arcs.replace_one({"_id": f"{owner.id}:{number}"}, place | columns, upsert=True)


def complete_list(db: Database, arc_list: ArcList) -> None:
    insert_new(db.arcs, [{"kind": "list", **as_document(arc_list)}])


def find_lists(db: Database, topic: str, relations: Sequence[Relation]) -> list[ArcList]:
    found = db.arcs.find({"topic": topic, "relation": {"$in": list(relations)}, "kind": "list"})
    return msgspec.convert(list(found), list[ArcList])


def participant_lists(db: Database, topic: str) -> list[ArcList]:
    """Return the lists whose accounts take part in a topic. Beside posts, follows only link those who do."""
    lists = find_lists(db, topic, get_args(Relation))
    return [each for each in lists if each.relation != "follows"] if lists and has_posts(db, topic) else lists


def read_buckets(db: Database, arc_list: ArcList) -> Iterator[Document]:
    """Yield the buckets in the file's order, which a query for all their ids would not: 10 sorts before 2."""
    found = (db.arcs.find_one({"_id": f"{arc_list.id}:{number}"}) for number in range(arc_list.buckets))
    return filter(None, found)


def store_handles(db: Database, topic: str, ids: list[str], handles: list[str]) -> bool:
    """Store the handles that an edge list gives beside its ids, and return whether that is news."""
    digest = blake2b(msgspec.msgpack.encode((ids, handles)), digest_size=12).hexdigest()
    bucket = {"_id": f"{topic}:handles:{digest}", "kind": "handles", "topic": topic}
    return not insert_new(db.arcs, [bucket | {"ids": ids, "handles": handles}])


def read_handles(db: Database, topic: str) -> Iterator[tuple[str, str]]:
    for bucket in db.arcs.find({"topic": topic, "relation": None, "kind": "handles"}).sort("_id"):
        yield from zip(bucket["ids"], bucket["handles"], strict=True)


def erase_from_arcs(db: Database, topics: Sequence[str], keys: Sequence[str]) -> None:
    """Remove an account, given by its id and its ``@handle`` keys, from the edge lists of some topics."""
    for topic in topics:
        handles = {key for key in keys if key.startswith("@")}
        handles |= {handle_key(handle) for account, handle in read_handles(db, topic) if account in keys}
        spellings = [re.escape(key) for key in keys]
        # A handle of digits alone would be taken for somebody else's id.
        spellings += [f"(?i:@{'' if key[1:].isdecimal() else '?'}{re.escape(key[1:])})" for key in handles]
        named = re.compile(f"^(?:{'|'.join(spellings)})$")
        # The handles go last, because a repeat needs them.
        for naming, beside in ((("sources", "targets"), ("weights", "mutual")), (("ids",), ("handles",))):
            for bucket in db.arcs.find({"topic": topic, "$or": [{array: named} for array in naming]}):
                rows = zip(*(bucket[array] for array in naming), strict=True)
                kept = [not any(map(named.match, row)) for row in rows]
                rest = {
                    name: list(compress(bucket[name], kept)) for name in naming + beside if name in bucket
                }
                db.arcs.update_one({"_id": bucket["_id"]}, {"$set": rest})
