"""The ``labels`` collection: what a person has said that an account is."""

from collections.abc import Mapping

from pymongo import UpdateOne

from .documents import KEYS_A_QUERY, in_chunks
from .schema import Database


def store_labels(db: Database, topic: str, labels: Mapping[str, str], *, replace: bool = False) -> None:
    """Add labels to a topic's, or with `replace` put them in place of all that it has."""
    writes = [
        UpdateOne({"topic": topic, "account": account}, {"$set": {"label": label}}, upsert=True)
        for account, label in labels.items()
    ]
    if writes:
        db.labels.bulk_write(writes, ordered=False)
    if replace:
        _remove(db, topic, read_labels(db, topic).keys() - labels.keys())


def change_labels(db: Database, topic: str, changes: Mapping[str, str | None]) -> None:
    """Store some labels, and take away those that are None."""
    given = {account: label for account, label in changes.items() if label is not None}
    store_labels(db, topic, given)
    _remove(db, topic, changes.keys() - given.keys())


def _remove(db: Database, topic: str, accounts: set[str]) -> None:
    for some in in_chunks(list(accounts), KEYS_A_QUERY):
        db.labels.delete_many({"topic": topic, "account": {"$in": some}})


def read_labels(db: Database, topic: str) -> dict[str, str]:
    return {each["account"]: each["label"] for each in db.labels.find({"topic": topic})}
