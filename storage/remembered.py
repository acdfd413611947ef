"""Answers that take a reading of a topic's data, kept in its document until the data changes."""

from collections.abc import Callable
from typing import TypeVar

from .access import if_writable
from .schema import Database

Answer = TypeVar("Answer")


def remembered(db: Database, topic: str, name: str, version: list[int], work: Callable[[], Answer]) -> Answer:
    """Return what `work` gave for this `version` of the data, and call it only if that is not known."""
    field = f"remembered.{name}"
    if kept := db.topics.find_one({"_id": topic, f"{field}.version": version}, [field]):
        return kept["remembered"][name]["answer"]
    answer = work()
    with if_writable():
        db.topics.update_one({"_id": topic}, {"$set": {field: {"version": version, "answer": answer}}})
    return answer
