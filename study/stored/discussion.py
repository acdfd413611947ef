"""A topic's data as a discussion. Each graph is built once for each version of the data, and then shared."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar

import msgspec
import polars as pl

from ...domain.errors import InputError
from ...domain.records import Account, Parsed, Post, Relation, handle_key
from ...domain.topic import Topic
from ...sources.formats.arc_frames import ENDS, accounts_in, as_numbers, handles_among, unify_handles
from ...sources.tally import Tally
from ...storage import arcs
from ...storage.access import if_writable
from ...storage.accounts import handles_of, ids_of_handles, read_accounts
from ...storage.documents import find_by_id
from ...storage.exclusions import Exclusions
from ...storage.labels import read_labels
from ...storage.likes import read_likes
from ...storage.packed import read_packed, write_packed
from ...storage.posts import has_posts, read_posts
from ...storage.schema import Database
from ..discussion import Described, Discussion, graph_of_arcs
from ..follow_lists import crawled_follows
from ..listed_arcs import read_lists
from ..post_frames import POST_FIELDS, frame_of_documents, frame_of_posts
from ..post_keys import participants_of
from ..relations import TARGET_FIELDS, participants, with_ids
from .packing import pack_graph, unpack_graph

Value = TypeVar("Value")


class StoredDiscussion(Discussion):
    def __init__(self, db: Database, topic: Topic) -> None:
        self.db, self.topic = db, topic
        self.name = topic.name
        self.has_posts = has_posts(db, topic.name)

    def post_fields(self, fields: Sequence[str]) -> pl.DataFrame:
        frames = [frame_of_documents(fields, batch) for batch in read_posts(self.db, self.name, fields)]
        return pl.concat(frames) if frames else frame_of_posts(fields, [])

    def records(self) -> Iterator[Parsed]:
        for batch in read_posts(self.db, self.name, POST_FIELDS):
            posts = self.with_known_ids(msgspec.convert(batch, list[Post]))
            keys = list(participants_of(posts))
            found = find_by_id(self.db.accounts, self.topic.platform, keys, Account.__struct_fields__)
            yield Parsed(posts, msgspec.convert(list(found.values()), list[Account]))

    def ids_of_handles(self, keys: Sequence[str]) -> Mapping[str, set[str]]:
        listed = {key: self._listed_ids[key] for key in keys if key in self._listed_ids}
        return listed | ids_of_handles(self.db, self.topic.platform, keys, self.name)

    def handles_of(self, ids: Collection[str]) -> dict[str, str]:
        known = self._listed_handles
        listed = {each: known[each] for each in ids if each in known} if known else {}
        return listed | (handles_of(self.db, self.topic.platform, list(ids)) if self.has_posts else {})

    def given_labels(self) -> Mapping[str, str]:
        return read_labels(self.db, self.name)

    def without_erased(self, by_account: Mapping[str, Value]) -> dict[str, Value]:
        erased = Exclusions(self.db, self.topic.platform).among(by_account)
        return {account: value for account, value in by_account.items() if account not in erased}

    def account_ids(self) -> pl.Series:
        """Return the topic's participants: those of its posts, and those that its edge lists add."""
        entered = [account["id"] for account in read_accounts(self.db, self.name, ["id"])]
        listed = self._listed(arcs.participant_lists(self.db, self.name))
        # Integers are told apart several times as fast as their digits.
        numbers = as_numbers(listed)
        named = accounts_in(listed if numbers is None else numbers).cast(pl.String)
        return pl.concat([pl.Series(entered, dtype=pl.String), named]).unique() if entered else named

    def relation_graph(
        self, relation: Relation | None, since: datetime | None, until: datetime | None
    ) -> Described:
        assert relation is not None
        period = ":".join(moment.isoformat() if moment else "" for moment in (since, until))
        name = f"graph:{self.name}:{self.topic.data_version}:{relation}:{period}"
        if (packed := read_packed(self.db, name)) is not None:
            return unpack_graph(packed, name)
        built = self._build(relation, since, until)
        with if_writable():
            if write_packed(self.db, name, self.name, pack_graph(built)):
                return built._replace(packed_as=name)
            # Another job was quicker. Its graph is the one, so that a comparison's rows agree.
            return self.relation_graph(relation, since, until)
        return built

    def _build(self, relation: Relation, since: datetime | None, until: datetime | None) -> Described:
        is_timed = bool(since or until)
        kinds: list[Relation] = list(TARGET_FIELDS) if relation == "interactions" else [relation]
        lists = arcs.find_lists(self.db, self.name, kinds)
        if is_timed and lists and not self.has_posts:
            raise InputError(
                f"{self.name} has only edge lists, which have no times. Leave out --since and --until."
            )
        posts = self.linking_posts(since, until)
        if relation == "follows":
            return self._follow_graph(posts, lists, is_timed)
        listed = [self._listed(lists)] if lists and not is_timed else []
        if relation == "likes":
            likes = read_likes(self.db, self.name, since, until)
            listed.append(pl.DataFrame(likes, dict.fromkeys(ENDS, pl.String), orient="row"))
        graph, facts, _ = self._graph_of_posts(posts, relation, *listed)
        if lists and is_timed:
            facts["undated_lists_left_out"] = len(lists)
        is_undirected = lists and not self.has_posts and not any(each.directed for each in lists)
        return Described(graph.soft() if is_undirected else graph, facts)

    def _follow_graph(self, posts: pl.DataFrame, lists: list[arcs.ArcList], is_timed: bool) -> Described:
        listed = self._listed(lists).select(ENDS)
        if not self.has_posts:
            graph = graph_of_arcs(listed).unweighted()
            graph = graph if any(each.directed for each in lists) else graph.soft()
            return Described(graph, {"participants": graph.n_nodes + graph.unlinked})
        accounts = participants(posts, self.ids_of)
        if not is_timed:
            others = accounts_in(self._listed(arcs.participant_lists(self.db, self.name)))
            accounts = pl.concat([accounts, others]).unique()
        follows = crawled_follows(self.db, self.topic.platform, accounts)
        among = listed.filter(pl.all_horizontal(pl.col(ENDS).is_in(accounts.implode())))
        graph = graph_of_arcs(follows.arcs, among).unweighted()
        facts: dict[str, float] = {"participants": len(accounts)}
        if lists:
            facts["imported_follows_outside"] = listed.height - among.height
        if follows.with_list or not lists:  # an edge list does not say whose follows it covers
            facts["follow_coverage"] = follows.with_list / max(len(accounts), 1)
            facts["complete_follow_lists"] = follows.with_complete_list / max(len(accounts), 1)
        return Described(replace(graph, unlinked=len(accounts) - graph.n_nodes), facts)

    def _listed(self, lists: Sequence[arcs.ArcList]) -> pl.DataFrame:
        """Return the arcs of edge lists, with each account under the name that the topic has for it."""
        listed = read_lists(self.db, lists)
        if any(each.typed_names for each in lists):
            listed = unify_handles(listed, self._listed_handles, Tally())
        if not self.has_posts:
            return listed
        # Posts name an account by its id or else by its key, whatever the spelling of its handle.
        names = with_ids(handles_among(listed), ("key",), self.ids_of)
        return (
            listed.with_columns(pl.col(ENDS).replace(names["name"], names["key"])) if names.height else listed
        )

    @cached_property
    def _listed_handles(self) -> dict[str, str]:
        return dict(arcs.read_handles(self.db, self.name))

    @cached_property
    def _listed_ids(self) -> dict[str, set[str]]:
        ids = defaultdict(set)
        for account, handle in arcs.read_handles(self.db, self.name):
            ids[handle_key(handle)].add(account)
        return dict(ids)
