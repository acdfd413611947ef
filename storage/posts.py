"""The ``posts`` collection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from pymongo import CursorType, UpdateOne

from ..domain.records import Post
from .documents import as_document, find_by_id, insert_new, key
from .schema import Database, Document

POSTS_A_READ = 20_000
# Enough of a post to tell who takes part in it, and whether storing it again would change anything.
_OUTLINE = (
    *("platform", "topics", "edits", "author"),
    *("retweeted_account", "quoted_account", "replied_account", "mentions"),
)


class _Outline(Post, kw_only=True, gc=False):
    topics: list[str]


class Saved(NamedTuple):
    new: int  # posts that the topic did not have
    edited: int  # posts that took the place of a less complete copy
    held: list[Post]  # the authors and targets, as they are stored, of those that were there already
    clashing: list[int]  # the positions of those not stored, because another author's post has their id


def _completeness(post: Post) -> tuple[int, int]:
    """Rank the copies of a post: by version, and then by how many of its references have a known author."""
    return post.edits, bool(post.retweeted_account) + bool(post.quoted_account) + bool(post.replied_account)


def _are_alike(one: str, other: str) -> bool:
    """Tell whether two keys are both ids or both handles. One of each may be of the same account."""
    return one.startswith("@") == other.startswith("@")


def store_posts(db: Database, topic: str, posts: Sequence[Post]) -> int:
    """Store posts under a topic, and return how many were new to it. Storing one again changes nothing."""
    return save_posts(db, topic, posts).new


def save_posts(db: Database, topic: str, posts: Sequence[Post], *, look_first: bool = False) -> Saved:
    """Store the posts of one platform. If many are likely to be there already, it is quicker to `look_first`."""
    held = _outlines(db, posts) if look_first else {}
    fresh = [position for position, post in enumerate(posts) if post.id not in held]
    refused = insert_new(db.posts, _documents([posts[position] for position in fresh], topic))
    if not (held or refused):
        return Saved(len(posts), 0, [], [])
    known = {*range(len(posts))}.difference(fresh).union(fresh[each] for each in refused)
    held |= _outlines(db, [posts[fresh[each]] for each in refused])
    same, joining, edits, clashing = [], [], [], []
    for position in sorted(known):
        post = posts[position]
        if (stored := held.get(post.id)) is None:
            continue  # deleted this very moment
        if post.author != stored.author and _are_alike(post.author, stored.author):
            clashing.append(position)
            continue
        same.append(stored)
        if topic not in stored.topics:
            joining.append(key(post.platform, post.id))
        if _completeness(post) > _completeness(stored):
            edits.append(post)
    new = len(fresh) - len(refused)
    if joining:
        new += db.posts.update_many(
            {"_id": {"$in": joining}}, {"$addToSet": {"topics": topic}}
        ).modified_count
    if edits:
        edits.sort(key=_completeness)
        db.posts.bulk_write(list(map(_replace_older_version, _documents(edits, topic))))
    return Saved(new, len(edits), same, clashing)


def _documents(posts: list[Post], topic: str) -> list[Document]:
    documents, topics = as_document(posts), [topic]
    for document in documents:
        document["_id"], document["topics"] = key(document["platform"], document["id"]), topics
    return documents


def _outlines(db: Database, posts: Sequence[Post]) -> dict[str, _Outline]:
    found = find_by_id(db.posts, posts[0].platform, [post.id for post in posts], _OUTLINE) if posts else {}
    return msgspec.convert(found, dict[str, _Outline])


def _replace_older_version(document: Document) -> UpdateOne:
    newer = {"$mergeObjects": [{"$literal": document}, {"topics": "$topics"}]}
    older = {"_id": document["_id"], "edits": {"$not": {"$gt": document.get("edits", 0)}}}
    return UpdateOne(older, [{"$replaceWith": newer}])


def has_posts(db: Database, topic: str) -> bool:
    return db.posts.find_one({"topics": topic}, ["_id"]) is not None


def count_posts(db: Database, topic: str) -> int:
    return db.posts.count_documents({"topics": topic})


def read_posts(db: Database, topic: str, fields: Sequence[str]) -> Iterator[list[Document]]:
    """Yield the given fields of a topic's posts, in batches."""
    projection = {"_id": 0} | dict.fromkeys(fields, 1)
    # With an exhaust cursor, MongoDB gathers the next batch while this one is being decoded.
    found = db.posts.find(
        {"topics": topic}, projection, batch_size=POSTS_A_READ, cursor_type=CursorType.EXHAUST
    )
    with found:
        while batch := found.to_list(POSTS_A_READ):
            yield batch
