"""A discussion, from a file or from the database, and the graphs that can be built from it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from ..analysis import Graph
from ..domain.errors import NoLinksError
from ..domain.records import Parsed, Post, Relation, handle_key
from ..sources.formats.arc_frames import accounts_in, as_numbers
from .post_keys import ACCOUNT_FIELDS, participants_of
from .relations import (
    LINK_FIELDS,
    TARGET_FIELDS,
    count_unresolved,
    in_period,
    participants,
    post_arcs,
    with_known_targets,
)
from .requests import GraphChoice


class Described(NamedTuple):
    """A graph, and the facts about it that a result states."""

    graph: Graph
    facts: dict[str, Any]
    packed_as: str | None = None  # the name under which the database holds its arcs


class Discussion(ABC):
    name: str
    has_posts: bool

    @abstractmethod
    def post_fields(self, fields: Sequence[str]) -> pl.DataFrame:
        """Return these fields of the posts, one row a post."""

    @abstractmethod
    def records(self) -> Iterator[Parsed]:
        """Yield every post once, in batches, with what is known of the accounts that take part in them."""

    @abstractmethod
    def ids_of_handles(self, keys: Sequence[str]) -> Mapping[str, set[str]]:
        """Return the ids that have been seen with each ``@handle``."""

    @abstractmethod
    def handles_of(self, ids: Collection[str]) -> dict[str, str]:
        """Return the handle, without the ``@``, of each of these accounts that has one on record."""

    @abstractmethod
    def relation_graph(
        self, relation: Relation | None, since: datetime | None, until: datetime | None
    ) -> Described:
        """Return all the arcs of a relation, which may be none."""

    def given_labels(self) -> Mapping[str, str]:
        return {}

    def ids_of(self, keys: Sequence[str]) -> dict[str, str]:
        """Return the id of each ``@handle`` that has belonged to just one account."""
        return {key: next(iter(ids)) for key, ids in self.ids_of_handles(keys).items() if len(ids) == 1}

    def with_known_ids(self, posts: list[Post]) -> list[Post]:
        """Change each ``@handle`` in the posts to the account's id, where that is known."""
        keys = [key for key in participants_of(posts) if key.startswith("@")]
        ids = self.ids_of(keys) if keys else {}
        for post in posts if ids else ():
            for field in ACCOUNT_FIELDS:
                setattr(post, field, ids.get(key := getattr(post, field), key))
            post.mentions = tuple(dict.fromkeys(ids.get(key, key) for key in post.mentions))
        return posts

    def graph(self, choice: GraphChoice) -> Described:
        """Build the chosen graph. Raise `NoLinksError`, saying why, if it has no links."""
        relations = self._candidate_relations(choice)
        for relation in relations:
            arcs = self.relation_graph(relation, choice.since, choice.until)
            if arcs.graph.n_edges:
                break
        else:
            period = " in that period" if choice.since or choice.until else ""
            tried = " or ".join(relation or "arcs" for relation in relations[:2])
            raise NoLinksError(
                f"{self.name} has no {tried} between different accounts{period}, so its graph has no links. "
                "Collect or import more, or choose another --relation."
            )
        graph = through_links(arcs.graph, choice)
        if not graph.n_edges:
            raise NoLinksError(
                f"No two accounts of {self.name} have {relation or 'arcs'} both ways, so its graph of hard "
                "links has no links. Try --links soft."
            )
        links = "soft" if choice.links == "directed" and not graph.directed else choice.links
        period = {"since": choice.since, "until": choice.until}
        facts = {"relation": relation, "links": links, **size_of(graph), **arcs.facts}
        facts |= {bound: moment.isoformat() for bound, moment in period.items() if moment}
        return Described(graph, facts, arcs.packed_as)

    def _candidate_relations(self, choice: GraphChoice) -> list[Relation | None]:
        if choice.relation:
            return [choice.relation]
        usual: list[Relation | None] = ["interactions", "follows"]
        return [*(usual if choice.links == "directed" else reversed(usual)), "likes"]

    def linking_posts(
        self, since: datetime | None, until: datetime | None, extra: Sequence[str] = ()
    ) -> pl.DataFrame:
        """Return the posts of a period with their authors and targets, and any `extra` fields."""
        timed = ("created_at",) if since or until else ()
        posts = self.post_fields(list(dict.fromkeys((*LINK_FIELDS, *timed, *extra))))
        return in_period(with_known_targets(posts), since, until)

    def _graph_of_posts(self, posts: pl.DataFrame, relation: Relation, *listed: pl.DataFrame) -> Described:
        """Build a relation's graph from posts, and from any edge lists that add to them."""
        arcs = [post_arcs(posts, relation, self.ids_of)] if relation in TARGET_FIELDS else []
        graph = graph_of_arcs(*arcs, *listed)
        if posts.height:
            accounts = participants(posts, self.ids_of)
            if listed:
                accounts = pl.concat([accounts, *map(accounts_in, listed)]).unique()
            graph = replace(graph, unlinked=len(accounts) - graph.n_nodes)
        return Described(
            graph, {"unresolved_targets": count_unresolved(posts, TARGET_FIELDS.get(relation, ()))}
        )

    def labels_for(self, ids: Collection[str], labels: Mapping[str, str] | None = None) -> dict[str, str]:
        """Return the labels by account id, where they were given by id or by handle."""
        labels = self.given_labels() if labels is None else labels
        if not labels:
            return {}
        present = set(labels).intersection(ids)
        keys = {account: handle_key(account) for account in labels if account not in present}
        id_of = self.ids_of(list(keys.values())) if keys else {}
        if any(not key[1:].isdecimal() and key not in id_of for key in keys.values()):
            # An edge list may name its accounts by their handles.
            id_of = {handle_key(account): account for account in ids} | id_of
        by_handle = {id_of.get(key, account): labels[account] for account, key in keys.items()}
        return by_handle | {account: labels[account] for account in present}


def graph_of_arcs(*frames: pl.DataFrame) -> Graph:
    """Build a graph from frames of `source`, `target` and perhaps `weight`."""
    if not frames:
        return Graph.from_arcs([])
    arcs = pl.concat(frames, how="diagonal")
    is_weighted = "weight" in arcs.columns and (arcs["weight"] != 1).any()
    weights = arcs["weight"].fill_null(1).to_numpy() if is_weighted else None
    numbers = as_numbers(arcs)
    if numbers is None:
        return Graph.from_columns(arcs["source"], arcs["target"], weights)
    # Integers are numbered in the same order as their digits, in a third of the time and memory.
    graph = Graph.from_columns(numbers["source"], numbers["target"], weights)
    return replace(graph, ids=pl.Series(graph.ids).cast(pl.String).to_numpy())


def as_series(ids: NDArray[Any]) -> pl.Series:
    """Return a graph's ids as a column of text."""
    return pl.Series("account", ids.tolist(), pl.String)


def through_links(arcs: Graph, choice: GraphChoice) -> Graph:
    graph = arcs.unweighted() if choice.unweighted else arcs
    if choice.links == "directed":
        return graph
    return graph.hard() if choice.links == "hard" else graph.soft()


def size_of(graph: Graph) -> dict[str, Any]:
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "weighted": graph.weighted,
        "self_arcs": graph.self_arcs,
        "unlinked": graph.unlinked,
    }
