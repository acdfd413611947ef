"""What is added to a stored run's communities afterwards: names, profiles and summaries."""

from collections.abc import Mapping
from datetime import UTC, datetime

from pymongo import UpdateOne

from .schema import Database, Document

NAME_FIELDS = ("name", "name_source", "suggested_name", "colour")

# Worked out by the database, so that a suggestion and a user's name that arrive together both count.
_SHOWN_NAME = {
    "name": {
        "$ifNull": ["$user_name", "$suggested_name", {"$concat": ["Community ", {"$toString": "$index"}]}]
    },
    "name_source": {"$cond": ["$user_name", "user", {"$cond": ["$suggested_name", "suggested", "number"]}]},
}


def update_communities(db: Database, run_id: str, changes: Mapping[int, Document]) -> None:
    """Set fields of the communities with these indices, and keep their names in step."""
    updates = [
        UpdateOne(
            {"run_id": run_id, "index": index},
            [
                {"$set": {field: {"$literal": value} for field, value in fields.items()}},
                {"$set": _SHOWN_NAME},
            ],
        )
        for index, fields in changes.items()
    ]
    if updates:
        db.communities.bulk_write(updates)


def set_user_name(db: Database, run_id: str, index: int, name: str | None) -> None:
    """Record the user's choice. Taking a name away is a choice too, which overrules the earlier ones."""
    now = datetime.now(UTC)
    db.runs.update_one({"_id": run_id}, {"$set": {"renamed_at": now}})
    update_communities(db, run_id, {index: {"user_name": name, "named_at": now}})


def read_names(db: Database, run_id: str, indices: list[int]) -> list[Document]:
    return _read_names(db, {"run_id": run_id, "index": {"$in": indices}})


def read_notable_names(db: Database, run_id: str, largest: int) -> list[Document]:
    """Return the name fields of the `largest` communities, and of any other that has more than a number."""
    notable = [{"index": {"$lt": largest}}, {"name_source": {"$ne": "number"}}]
    return _read_names(db, {"run_id": run_id, "$or": notable})


def _read_names(db: Database, query: Document) -> list[Document]:
    fields = dict.fromkeys(("index", *NAME_FIELDS, "user_name", "named_at"), 1)
    return list(db.communities.find(query, {"_id": 0} | fields).sort("index"))


def read_members(db: Database, run_id: str, largest: int) -> dict[str, list]:
    """Return the columns `account` and `community`, for the `largest` communities and those that a user named."""
    named = db.communities.distinct("index", {"run_id": run_id, "named_at": {"$exists": True}})
    query = {"run_id": run_id, "community": {"$in": [*range(largest), *named]}}
    accounts, communities = [], []
    for bucket in db.members.find(query, {"_id": 0, "community": 1, "accounts": 1}):
        accounts += bucket["accounts"]
        communities += [bucket["community"]] * len(bucket["accounts"])
    return {"account": accounts, "community": communities}
