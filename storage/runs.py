"""The ``runs``, ``communities`` and ``members`` collections."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from bson import ObjectId

from .documents import insert_new
from .packed import delete_packed, write_packed
from .schema import Database, Document

MEMBERS_A_DOCUMENT = 10_000
DOCUMENTS_A_WRITE = 10_000
MAX_SIZES = 200_000  # in a run's own document, which may not pass 16 MB; `communities` has them all
SERIES_FIELDS = ("relation", "links", "weighted", "since", "until")  # of a run's graph
KEPT_SCHEDULED_RUNS = 3  # of each graph and method
UNUSED_GRAPH_LIFE = timedelta(hours=1)


def new_id() -> str:
    """Return a unique id. Those made later by the same process sort later."""
    return str(ObjectId())


def store_run(
    db: Database,
    run: Document,
    communities: Iterable[Document],
    members: Iterable[Document],
    partition: dict[str, Any],
) -> None:
    """Store a run's parts and then the run, whose presence therefore means that it is complete.

    Every ``_id`` follows from the run's, so a job that is repeated after a crash fills in what is missing.
    """
    run_id = run["_id"]

    def store_all(collection: str, documents: Iterable[Document], place: str) -> None:
        rest = iter(documents)
        while batch := list(islice(rest, DOCUMENTS_A_WRITE)):
            for document in batch:
                document["_id"], document["run_id"] = f"{run_id}:{place % document}", run_id
            insert_new(db[collection], batch)

    # Side by side, so that the server writes one batch while the next is being made.
    with ThreadPoolExecutor() as pool:
        parts = [
            pool.submit(store_all, "communities", communities, "%(index)d"),
            pool.submit(store_all, "members", members, "%(community)d:%(bucket)d"),
            pool.submit(write_packed, db, partition_name(run_id), run["topic"], partition),
        ]
    for part in parts:
        part.result()
    insert_new(db.runs, [run | {"sizes": run["sizes"][:MAX_SIZES]}])


def partition_name(run_id: str) -> str:
    return f"partition:{run_id}"


def find_run(db: Database, run_id: str) -> Document | None:
    """Return a run or, if an erasure has replaced it, its copy."""
    return db.runs.find_one({"_id": run_id}) or db.runs.find_one({"former_ids": run_id})


def list_runs(db: Database, topic: str) -> list[Document]:
    """Return a topic's runs, newest first."""
    return list(db.runs.find({"topic": topic}).sort("created_at", -1))


def latest_runs(db: Database, topic: str) -> list[Document]:
    """Return the latest run of each graph and method, newest first.

    A comparison does not push aside the user's latest `analyze`, which the other commands go on using.
    """
    own = db.runs.find_one({"topic": topic, "trigger": "request"}, ["_id"], sort=[("created_at", -1)]) or {}
    compared = set(db.runs.distinct("_id", {"topic": topic, "trigger": "comparison"}))
    newest = []
    for ids in _series(db, {"topic": topic}):
        uncompared = next((run_id for run_id in ids if run_id not in compared), ids[0])
        newest.append(uncompared if uncompared == own.get("_id") else ids[0])
    return list(db.runs.find({"_id": {"$in": newest}}).sort("created_at", -1))


def _series(db: Database, query: Document) -> list[list[str]]:
    """Group runs by graph and method, and return the ids in each group, newest first."""
    graph_fields = (*SERIES_FIELDS, "within.community")
    series = [*(f"$graph.{field}" for field in graph_fields), "$method"]
    grouped = {"_id": series, "ids": {"$push": "$_id"}}
    pipeline = [{"$match": query}, {"$sort": {"created_at": -1}}, {"$group": grouped}]
    return [group["ids"] for group in db.runs.aggregate(pipeline)]


def update_run(db: Database, run_id: str, **fields: Any) -> None:
    db.runs.update_one({"_id": run_id}, {"$set": fields})


def read_communities(db: Database, run_id: str, limit: int = 0, *, whole: bool = False) -> list[Document]:
    """Return the largest communities: as the rows of a table, or `whole`, with profiles and the like."""
    row = dict.fromkeys(("index", "size", "name", "colour", "confidence", "metrics"), 1)
    fields = {"_id": 0} | ({"run_id": 0} if whole else row)
    return list(db.communities.find({"run_id": run_id}, fields).sort("index").limit(limit))


def delete_runs(db: Database, run_ids: Sequence[str]) -> None:
    """Delete runs, each before its parts, so that none is ever seen incomplete."""
    listed = {"$in": list(run_ids)}
    db.runs.delete_many({"_id": listed})
    db.communities.delete_many({"run_id": listed})
    db.members.delete_many({"run_id": listed})
    positions = [re.compile(f"^positions:{re.escape(run_id)}:") for run_id in run_ids]
    delete_packed(db, {"filename": {"$in": [*map(partition_name, run_ids), *positions]}})


def prune(db: Database, topic: str) -> None:
    """Delete all but the last few scheduled runs, and old graphs that no run uses. Other runs stay."""
    # A run in which the user named a community is the record of who was meant.
    series = _series(db, {"topic": topic, "trigger": "schedule", "renamed_at": None})
    delete_runs(db, [run_id for ids in series for run_id in ids[KEPT_SCHEDULED_RUNS:]])
    if not db.tasks.find_one({"state": "pending", "topic": topic}):
        unused = {"$regex": "^graph:", "$nin": db.runs.distinct("packed_graph", {"topic": topic})}
        old = {"$lt": datetime.now(UTC) - UNUSED_GRAPH_LIFE}
        delete_packed(db, {"metadata.topic": topic, "filename": unused, "uploadDate": old})
        db.tasks.delete_many({"topic": topic, "trigger": "schedule", "created_at": old})
