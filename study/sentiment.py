"""Which texts a sentiment model is given, and what its verdicts say about each community."""

import re
from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import polars as pl

from ..domain.errors import InputError, ServiceError
from ..storage import sentiment as stored
from ..storage.communities import update_communities
from ..storage.runs import update_run
from ..storage.schema import Database
from ..storage.sentiment import Scoring
from .profiles import members_posts
from .profiles.own_words import is_retweet, own_words
from .profiles.terms import HANDLE, LINK
from .results import Result

Classifier = Callable[[Sequence[str]], Sequence[Mapping[str, float]]]

TEXTS_A_CLAIM = 256  # the most work that a crash can lose
MIN_FOR_INTERVAL = 10  # authors
_SIGNS = {"negative": -1, "neg": -1, "neutral": 0, "neu": 0, "positive": 1, "pos": 1}


def as_model_input(text: pl.Expr) -> pl.Expr:
    """Mask handles and links as Twitter models expect, and drop those that only address a reply."""
    body = text.str.replace(rf"^\s*\.?(?:{HANDLE}\s+)+", "")
    masked = body.str.replace_all(LINK, "http").str.replace_all(rf"(?-u:\B){HANDLE}", "@user")
    return masked.str.replace_all(r"\s+", " ").str.strip_chars()


def own_texts(result: Result) -> pl.DataFrame:
    """Return `post`, `account`, `text` and `digest` for each post in which an account of the graph speaks."""
    posts = members_posts(result, ("text",)).filter(~is_retweet())
    texts = posts.select(post="id", account="author", text=as_model_input(own_words(pl.col("text"))))
    texts = texts.filter(
        pl.col("text").str.replace_all("@user|http", "").str.contains(r"[\p{L}\p{So}]|[:;]-?[()]")
    )
    if texts.is_empty():
        raise InputError(
            f"No account in this run of {result.discussion.name} has a post in its own words, so there is nothing "
            "to score. Retweets and edge lists have none: import or collect posts with their text."
        )
    digests = [blake2b(text.encode(), digest_size=16).hexdigest() for text in texts["text"]]
    return texts.with_columns(digest=pl.Series(digests))


def due_texts(db: Database, scoring: Scoring, texts: pl.DataFrame) -> dict[str, str]:
    """Return, by digest, each distinct text that this model has not scored yet."""
    scored = stored.read_verdicts(db, scoring)
    return {
        digest: text for digest, text in texts.select("digest", "text").iter_rows() if digest not in scored
    }


def score_waiting(db: Database, scoring: Scoring, job_id: str, classify: Classifier) -> None:
    """Score texts of like length, a claim at a time, until none is left."""
    try:
        while claimed := stored.claim_texts(db, scoring, job_id, TEXTS_A_CLAIM):
            stored.store_scores(db, zip(claimed, classify(list(claimed.values())), strict=True))
    finally:
        stored.release_claims(db, scoring, job_id)


def store_summary(db: Database, scoring: Scoring, result: Result, texts: pl.DataFrame) -> dict[str, Any]:
    """Summarise the scored texts by community, store that with the run, and return it."""
    verdicts = pl.DataFrame(
        list(stored.read_verdicts(db, scoring).items()),
        dict.fromkeys(("digest", "label"), pl.String),
        orient="row",
    )
    labelled = texts.join(verdicts, on="digest")
    if len(labelled) < len(texts):
        raise ServiceError("Another command has just removed some of the scores. Run this one again.")
    labels, run_id = stored.model_labels(db, scoring), result.summary["run_id"]
    by_community = summarise(labelled, result.members(), labels)
    silent = {"accounts": 0, "posts": 0, "shares": {}, "tone": None, "tone_interval": None}
    summaries = [by_community.get(index, silent) for index in range(result.found.n_communities)]
    head = {
        "model": scoring.model,
        "labels": labels,
        "note": caveat(labels),
        "texts": texts["digest"].n_unique(),
    }
    changes = {index: {"sentiment": {"model": scoring.model, **each}} for index, each in enumerate(summaries)}
    update_communities(db, run_id, changes)
    update_run(db, run_id, sentiment=head)
    names = result.names_and_colours()["name"]
    communities = [{"index": index, "name": names[index], **each} for index, each in enumerate(summaries)]
    return {"topic": scoring.topic, "run_id": run_id, **head, "communities": communities}


def summarise(
    labelled: pl.DataFrame, members: pl.DataFrame, labels: Sequence[str]
) -> dict[int, dict[str, Any]]:
    """Average each author's `label`s, and then each community's authors, so that the loud count no more."""
    signs = signs_of(labels)
    tone = pl.col("label").replace_strict(signs).mean() if signs else pl.lit(None, pl.Float64)
    shares = {f"share {number}": (pl.col("label") == label).mean() for number, label in enumerate(labels)}
    authors = labelled.group_by("account").agg(posts=pl.len(), tone=tone, **shares)
    margin = pl.when(pl.len() >= MIN_FOR_INTERVAL).then(1.96 * pl.col("tone").std() / pl.len().sqrt())
    communities = (
        members.join(authors, on="account")
        .group_by("community")
        .agg(pl.sum("posts"), pl.col("tone", *shares).mean(), accounts=pl.len(), margin=margin)
        .with_columns(low=pl.col("tone") - pl.col("margin"), high=pl.col("tone") + pl.col("margin"))
        .with_columns(pl.col(pl.Float64).clip(-1, 1).round(6))
    )
    return {
        row["community"]: {
            "accounts": row["accounts"],
            "posts": row["posts"],
            "shares": {label: row[column] for label, column in zip(labels, shares, strict=True)},
            "tone": row["tone"],
            "tone_interval": None if row["margin"] is None else [row["low"], row["high"]],
        }
        for row in communities.iter_rows(named=True)
    }


def signs_of(labels: Sequence[str]) -> dict[str, int] | None:
    """Return -1, 0 or 1 for each label, but only if the model itself says what every one of them means."""
    signs = {label: _SIGNS[key] for label in labels if (key := label.lower().removeprefix("very ")) in _SIGNS}
    return signs if len(signs) == len(labels) and {-1, 1} <= set(signs.values()) else None


def caveat(labels: Sequence[str]) -> str | None:
    if signs := signs_of(labels):
        no_neutral = "This model has no neutral label, so it counts neutral posts as positive or negative."
        return None if 0 in signs.values() else no_neutral
    if all(re.fullmatch(r"LABEL_\d+", label) for label in labels):
        return "This model does not name its labels, so no tone is given. Its model card says what they mean."
    return "This model's labels are not negative, neutral and positive, so no tone is given."
