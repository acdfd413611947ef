"""Apply to the stored data what happens on a platform after it was collected. Everything can be repeated.

Most of what a stream reports concerns nothing that is stored, so each function looks before it writes.
"""

from collections.abc import Collection, Iterable, Mapping

from pymongo import UpdateOne
from pymongo.collection import Collection as MongoCollection

from ..domain.records import Post, handle_key
from ..domain.topic import Topic
from .documents import as_document, find_by_id, key
from .schema import Database, Document
from .topics import note_change

_PLACE = ("_id", "topics")
_CONTENT = ("text", "lang", "hashtags", "urls")  # what a retweet holds of its original


def find_originals(db: Database, platform: str, ids: Iterable[str]) -> dict[str, Document]:
    """Return those of the posts that are stored and can be retweeted or liked."""
    found = find_by_id(db.posts, platform, ids, ("topics", "author", "retweeted_post", *_CONTENT))
    return {post_id: post for post_id, post in found.items() if "retweeted_post" not in post}


def delete_posts(db: Database, platform: str, ids: Collection[str]) -> int:
    """Delete posts from every topic, with their retweets, which hold their text, and their likes."""
    found = find_by_id(db.posts, platform, ids, _PLACE)
    if not found:
        return 0
    among = {"$in": list(found)}
    db.likes.delete_many({"liked_post": among})
    retweets = db.posts.delete_many({"platform": platform, "retweeted_post": among}).deleted_count
    return retweets + _delete(db, db.posts, found)


def delete_likes(db: Database, platform: str, ids: Collection[str]) -> None:
    _delete(db, db.likes, find_by_id(db.likes, platform, ids, _PLACE))


def _delete(db: Database, collection: MongoCollection[Document], found: Mapping[str, Document]) -> int:
    if found:
        collection.delete_many({"_id": {"$in": [each["_id"] for each in found.values()]}})
        note_change(db, {topic for each in found.values() for topic in each["topics"]})
    return len(found)


def revise_posts(db: Database, platform: str, versions: Collection[Post]) -> None:
    """Replace stored posts by their later versions, on a platform that does not number them."""
    stored = find_by_id(
        db.posts, platform, (post.id for post in versions), (*_PLACE, *Post.__struct_fields__)
    )
    for post in versions:
        if old := stored.get(post.id):
            kept = {name: old[name] for name in ("_id", "topics", "created_at") if name in old}
            new = as_document(post) | kept | {"edits": old.get("edits", 0)}
            new = {name: list(value) if isinstance(value, tuple) else value for name, value in new.items()}
            if new != old | {"edits": new["edits"]}:
                content = {name: {"$literal": new[name]} if name in new else "$$REMOVE" for name in _CONTENT}
                db.posts.update_many({"platform": platform, "retweeted_post": post.id}, [{"$set": content}])
                db.posts.replace_one({"_id": old["_id"]}, new | {"edits": old.get("edits", 0) + 1})
                note_change(db, old["topics"])


def withdraw_records(db: Database, platform: str, accounts: Collection[str], topics: Collection[str]) -> None:
    """Take these accounts' posts and likes out of the topics, which are about to get them afresh."""
    theirs = {"author": {"$in": list(accounts)}, "topics": {"$in": list(topics)}}
    for collection, query in ((db.posts, theirs | {"platform": platform}), (db.likes, theirs)):
        if collection.find_one(query, ["_id"]):
            collection.delete_many(
                query | {"$expr": {"$setIsSubset": ["$topics", {"$literal": list(topics)}]}}
            )
            collection.update_many(query, {"$pullAll": {"topics": list(topics)}})
            note_change(db, topics)


def update_accounts(
    db: Database, platform: str, handles: Mapping[str, str], inactive: Mapping[str, str | None]
) -> None:
    """Store new handles, and why accounts are inactive or, with None, that they no longer are."""
    changes = [
        (account, {"$set": {"handle": handle}, "$addToSet": {"handle_keys": handle_key(handle)}})
        for account, handle in handles.items()
    ]
    changes += [
        (account, {"$set": {"inactive": why}} if why else {"$unset": {"inactive": ""}})
        for account, why in inactive.items()
    ]
    known = find_by_id(db.accounts, platform, (account for account, _ in changes), ())
    if writes := [
        UpdateOne({"_id": key(platform, each)}, change) for each, change in changes if each in known
    ]:
        db.accounts.bulk_write(writes)


def accounts_with_data(db: Database, platform: str, ids: Collection[str]) -> set[str]:
    """Return those of the accounts that take part in a topic or have liked one of its posts."""
    likers = db.likes.distinct("author", {"author": {"$in": list(ids)}}) if ids else ()
    return {*find_by_id(db.accounts, platform, ids, ()), *likers}


def posts_after(db: Database, topic: Topic, post_id: str, limit: int) -> list[str]:
    """Return the next ids of a topic's posts, in an order that new posts do not disturb."""
    later = {"_id": {"$gt": key(topic.platform, post_id), "$lt": f"{topic.platform};"}, "topics": topic.name}
    return [post["id"] for post in db.posts.find(later, ["id"]).hint("_id_").sort("_id").limit(limit)]
