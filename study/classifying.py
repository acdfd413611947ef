"""Extend a researcher's labels to the other accounts of a discussion."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..analysis import Graph
from ..analysis.classify import DEFAULT_MIN_CONFIDENCE, DEFAULT_RULE, check_options, classify
from ..analysis.scoring import match_labels
from ..domain.errors import InputError
from .analysing import Labels, as_labels, nobody_matched
from .discussion import Described, Discussion, as_series
from .files import FileDiscussion
from .requests import GraphChoice, make_request


@dataclass(frozen=True, eq=False, repr=False)
class Classified:
    # `account`, `label` (null where unsure), `confidence` and `given`, by label and then by falling confidence.
    accounts: pl.DataFrame
    summary: dict[str, Any]  # the object that ``classify --json`` prints

    def __repr__(self) -> str:
        counts = ", ".join(f"{self.summary[name]:,} {name}" for name in ("given", "classified", "unsure"))
        return f"Classified({counts})"


def classify_file(
    path: str | Path, labels: Labels, *, columns: Mapping[str, str] | None = None, **options: Any
) -> Classified:
    """Classify the accounts of a file of posts or arcs. The options are the command's."""
    return classify_discussion(FileDiscussion(Path(path), columns), labels, **options)


def classify_discussion(
    discussion: Discussion,
    labels: Labels | None = None,
    *,
    rule: str = DEFAULT_RULE,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    seed: int = 0,
    **graph_options: Any,
) -> Classified:
    """Classify from `labels`, by id or handle, or else from the discussion's own."""
    check_options(rule, min_confidence, seed)
    if unknown := graph_options.keys() - set(GraphChoice.__struct_fields__):
        raise InputError(f"classify has no option {min(unknown)!r}. See docs/classify.md for those it has.")
    choice = make_request(**graph_options).graph
    given = discussion.given_labels() if labels is None else as_labels(labels)
    if not given:
        raise InputError(
            f"There are no labels for {discussion.name}. Give a sheet of account,label rows with --labels, "
            "or store one for a topic with `flockmap label`."
        )
    on = discussion.graph(choice)
    further = _further_graphs(discussion, on, choice, rule)
    ids = np.concatenate([graph.ids for graph in (on.graph, *further)])
    by_id = discussion.labels_for(ids, given)
    if not len(match_labels(ids, by_id).nodes):
        raise nobody_matched(given, f"the graph of {discussion.name}", ids[:3].tolist())
    found = classify(on.graph, by_id, rule=rule, min_confidence=min_confidence, seed=seed, further=further)
    accounts = pl.DataFrame(
        {
            "account": as_series(found.ids),
            "label": pl.Series(found.labels.tolist(), dtype=pl.String),
            "confidence": found.confidence,
            "given": found.given,
        }
    ).sort("label", "confidence", descending=[False, True], nulls_last=True, maintain_order=True)
    return Classified(accounts, found.summary | {"graph": on.facts})


def _further_graphs(discussion: Discussion, on: Described, choice: GraphChoice, rule: str) -> list[Graph]:
    """Return the arcs under soft or hard links, and a topic's follows if the graph is of something else."""
    relation = on.facts["relation"]
    # Hard links leave accounts out, and only the paper's rule needs the direction that soft links lose.
    relations = [relation] if choice.links == "hard" or (choice.links, rule) == ("soft", "paper") else []
    if relation != "follows" and not isinstance(discussion, FileDiscussion):
        relations.append("follows")
    graphs = [discussion.relation_graph(each, choice.since, choice.until).graph for each in relations]
    return [graph.unweighted() if choice.unweighted else graph for graph in graphs]
