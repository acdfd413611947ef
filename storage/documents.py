"""Records to documents and back, and writes that can safely be repeated."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

import bson
import msgspec
from bson.errors import InvalidDocument
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError, OperationFailure

from .schema import Document

Item = TypeVar("Item")

DUPLICATE_KEY = 11000  # MongoDB's error code
KEYS_A_QUERY = 20_000
# A number of over 64 bits gives the first. A document that is too large gives either of the others.
UNSTORABLE_ERRORS = (OverflowError, InvalidDocument, OperationFailure)
MAX_RECORD_BYTES = 1 << 20


def key(platform: str, own_id: str) -> str:
    """Return the ``_id`` of a post or an account."""
    return f"{platform}:{own_id}"


def as_document(record: Any) -> Any:
    return msgspec.to_builtins(record, builtin_types=(datetime,))


def is_storable(record: Any) -> bool:
    try:
        return len(bson.encode(as_document(record))) <= MAX_RECORD_BYTES
    except UNSTORABLE_ERRORS:
        return False


def find_by_id(
    collection: Collection[Document], platform: str, ids: Iterable[str], fields: Sequence[str] | None = None
) -> dict[str, Document]:
    """Return those of the posts or accounts that are stored, by their own ids: whole, or with `fields`."""
    projection = None if fields is None else {"_id": 0} | dict.fromkeys(("id", *fields), 1)
    return {
        found["id"]: found
        for chunk in in_chunks(list(ids), KEYS_A_QUERY)
        for found in collection.find(
            {"_id": {"$in": [key(platform, each) for each in chunk]}}, projection, batch_size=KEYS_A_QUERY
        )
    }


def insert_new(collection: Collection[Document], documents: list[Document]) -> list[int]:
    """Insert the documents that are not there yet, and return the positions of those that were."""
    if not documents:
        return []
    try:
        collection.insert_many(documents, ordered=False)
    except BulkWriteError as error:
        refused = error.details["writeErrors"]
        if error.details["writeConcernErrors"] or any(each["code"] != DUPLICATE_KEY for each in refused):
            raise
        return [each["index"] for each in refused]
    return []


def in_chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]
