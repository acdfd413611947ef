"""A topic's classifications, to and from the database."""

from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from ...domain.errors import InputError
from ...storage.classifications import (
    ACCOUNTS_A_DOCUMENT,
    latest_classification,
    read_buckets,
    store_classification,
)
from ...storage.runs import new_id
from ...storage.schema import Database
from ..classifying import Classified

_BUCKET = {
    "accounts": pl.List(pl.String),
    "label": pl.String,
    "confidence": pl.List(pl.Float64),
    "given": pl.Boolean,
}


def save_classification(db: Database, topic: str, classified: Classified) -> Classified:
    """Store a result, and return it with its `classification_id`, `topic` and `created_at`."""
    parts = (
        part
        for alike in classified.accounts.partition_by("label", "given")
        for part in alike.iter_slices(ACCOUNTS_A_DOCUMENT)
    )
    buckets = (
        {
            "bucket": number,
            "label": part["label"][0],
            "given": part["given"][0],
            "accounts": part["account"].to_list(),
            "confidence": part["confidence"].to_list(),
        }
        for number, part in enumerate(parts)
    )
    own_id, summary = new_id(), {"topic": topic, "created_at": datetime.now(UTC), **classified.summary}
    store_classification(db, {"_id": own_id, **summary}, buckets)
    return replace(classified, summary={"classification_id": own_id, **summary})


def load_classification(db: Database, topic: str) -> Classified:
    """Return a topic's latest classification."""
    summary = latest_classification(db, topic)
    if summary is None:
        raise InputError(f"{topic} has not been classified yet. Run `flockmap classify {topic}`.")
    own_id = summary.pop("_id")
    rows = [[bucket[field] for field in _BUCKET] for bucket in read_buckets(db, own_id) if bucket["accounts"]]
    accounts = pl.DataFrame(rows, _BUCKET, orient="row").explode("accounts", "confidence")
    return Classified(accounts.rename({"accounts": "account"}), {"classification_id": own_id, **summary})
