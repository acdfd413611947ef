"""A stored topic, as notebooks, commands and jobs all use it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import msgspec
import polars as pl
from msgspec import structs

from ..analysis import DEFAULT_METHOD, Graph
from ..analysis.scoring import match_labels, score_labels
from ..domain.records import Account
from ..domain.settings import load_settings
from ..storage import accounts, runs
from ..storage.access import writing
from ..storage.labels import store_labels
from ..storage.schema import Document
from ..storage.store import Store
from ..storage.topics import get_topic
from .analysing import Labels, analyse, as_labels, nobody_matched
from .classifying import Classified, classify_discussion
from .naming import rename_community
from .post_frames import POST_FIELDS
from .profiles import PROFILED, community_profiles
from .requests import Request, make_request
from .results import Result, inside, member_frame
from .run_records import chosen_run, public_run
from .stored.classifications import load_classification, save_classification
from .stored.discussion import StoredDiscussion
from .stored.runs import load_result, load_run, save_result


def open_topic(name: str) -> "StoredTopic":
    """Open a topic, starting or joining the servers. They stay up until `close` or the end of the process."""
    store = Store(load_settings())
    try:
        return StoredTopic(store, name)
    except BaseException:
        store.close()
        raise


class StoredTopic:
    """Tables come as Polars data frames. Wherever `run` is left out, the default run is meant."""

    def __init__(self, store: Store, name: str, *, data_version: int | None = None) -> None:
        self.store, self.db, self.name = store, store.db, get_topic(store.db, name).name
        self._data_version = data_version

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"StoredTopic({self.name!r}, database: {self.store.description})"

    def close(self) -> None:
        self.store.close()

    def discussion(self) -> StoredDiscussion:
        topic = get_topic(self.db, self.name)
        if self._data_version is not None:
            topic.data_version = self._data_version
        return StoredDiscussion(self.db, topic)

    def posts(self) -> pl.DataFrame:
        return self.discussion().post_fields(POST_FIELDS)

    def accounts(self) -> pl.DataFrame:
        fields = Account.__struct_fields__
        stored = accounts.read_accounts(self.db, self.name, fields)
        profiles = pl.DataFrame(
            stored, list(fields), schema_overrides={"id": pl.String}, infer_schema_length=None
        )
        # An account that only an edge list names has no profile.
        everyone = self.discussion().account_ids().sort().to_frame("id")
        return everyone.join(profiles, on="id", how="left", maintain_order="left")

    def runs(self) -> pl.DataFrame:
        """Return every run, newest first, with its graph, metrics and label scores as columns."""
        return pl.DataFrame(list(map(_run_row, runs.list_runs(self.db, self.name))), infer_schema_length=None)

    def communities(self, run: str | None = None) -> pl.DataFrame:
        stored = runs.read_communities(self.db, self.find_run(run)["_id"])
        frame = pl.DataFrame(stored, infer_schema_length=None)
        return frame.unnest("metrics") if stored else frame

    def members(self, run: str | None = None) -> pl.DataFrame:
        """Return `account`, `community` and `confidence`, one row a membership."""
        return member_frame(load_run(self.db, self.find_run(run))[1])

    def is_analysed(self) -> bool:
        return self.db.runs.find_one({"topic": self.name}, ["_id"]) is not None

    def result(self, run: str | None = None) -> Result:
        """Return a stored run with its graph, as `analyze` returned it."""
        return load_result(self.discussion(), self.find_run(run))

    def find_run(self, run: str | None = None) -> Document:
        """Return a run's document. The last six characters of its id are enough."""
        return chosen_run(self.db, self.name, run)

    def graph(self, **options: Any) -> Graph:
        """Build a graph from `relation`, `links`, `unweighted`, `since` and `until`."""
        return self.discussion().graph(make_request(**options).graph).graph

    def analyze(
        self, method: str = DEFAULT_METHOD, *, labels: Labels | None = None, **options: Any
    ) -> Result:
        """Analyse the topic and store the run. The options are the command's, and the method's parameters."""
        return self.run(make_request(method, **options), labels=as_labels(labels))

    @writing()
    def run(
        self,
        request: Request,
        *,
        labels: Mapping[str, str] | None = None,
        run_id: str | None = None,
        trigger: str = "request",
    ) -> Result:
        on = None
        if request.within is not None and (seen := self._run_to_open(request)):
            on = inside(*load_run(self.db, seen), request.within)
        result = analyse(self.discussion(), request, labels, on)
        if labels is not None and result.summary["labels"]:
            result.summary["labels"]["for_this_run"] = True  # and so needed to repeat it
        run = save_result(self.db, self.name, result, request, run_id or runs.new_id(), trigger)
        if not self.db.packed.files.find_one({"filename": result.on.packed_as}):
            # An account in its graph was erased meanwhile, or the topic deleted.
            runs.delete_runs(self.db, [run["_id"]])
            return self.run(request, labels=labels, run_id=run_id, trigger=trigger)
        return replace(result, summary=public_run(run) | {"sizes": result.summary["sizes"]})

    def _run_to_open(self, request: Request) -> Document | None:
        """Return the run whose numbers the researcher has seen, since newer data could number them otherwise."""
        whole = structs.replace(request, within=None, confidence=False, chance=False)
        for run in runs.list_runs(self.db, self.name):
            asked = structs.replace(msgspec.convert(run["request"], Request), confidence=False, chance=False)
            # The closing analysis names the relation that a plain request leaves open.
            unnamed = structs.replace(asked, graph=structs.replace(asked.graph, relation=None))
            if whole == asked or (whole == unnamed and run["trigger"] in ("schedule", "closing")):
                return run
        return None

    def profiles(self, run: str | None = None, limit: int = PROFILED) -> list[dict[str, Any]]:
        """Return who the largest communities are, as docs/communities.md sets out."""
        return community_profiles(self.result(run), limit)

    @writing()
    def rename(self, index: int, name: str | None, run: str | None = None) -> dict[str, Any]:
        """Name a community, here and in later runs. None goes back to the suggested name."""
        return rename_community(self.db, self.find_run(run)["_id"], index, name)

    @writing()
    def classify(self, labels: Labels | None = None, **options: Any) -> Classified:
        """Extend `labels`, or the stored ones, to the other accounts. The options are the command's."""
        classified = classify_discussion(self.discussion(), labels, **options)
        return save_classification(self.db, self.name, classified)

    def classification(self) -> Classified:
        """Return the latest stored result of `classify`."""
        return load_classification(self.db, self.name)

    @writing()
    def label(self, labels: Labels, *, replace: bool = False) -> dict[str, int]:
        """Store labels by id or handle, score the latest runs against them, and return the counts."""
        given, discussion = as_labels(labels) or {}, self.discussion()
        ids = discussion.account_ids().to_numpy()
        by_id = discussion.without_erased(discussion.labels_for(ids, given))
        matched = match_labels(ids, by_id)
        # A crawl that has only just begun has nobody to match yet.
        if not len(matched.nodes) and (len(ids) or not matched.unmatched):
            raise nobody_matched(given, f"the topic {self.name}", ids[:3].tolist())
        store_labels(self.db, self.name, by_id, replace=replace)
        self.rescore()
        counts = {"matched": len(matched.nodes), "unmatched": matched.unmatched, "left_out": matched.left_out}
        return {"stored": len(by_id), **counts}

    def rescore(self) -> None:
        """Score the latest runs against the labels as they are now."""
        discussion = self.discussion()
        given = discussion.given_labels()
        for run in runs.latest_runs(self.db, self.name):
            scores = None
            if given:
                _, found = load_run(self.db, run)
                scores = score_labels(found, discussion.labels_for(found.ids, given), run["seed"])
            runs.update_run(self.db, run["_id"], labels=scores)


def _run_row(run: Document) -> Document:
    scores = run["labels"] or {}
    return {
        "run_id": run["_id"],
        **{field: run[field] for field in ("created_at", "method", "seed", "communities", "unassigned")},
        **{field: run["graph"][field] for field in ("relation", "links", "nodes", "edges", "weighted")},
        "within": run["graph"].get("within", {}).get("community"),
        **run["metrics"],
        **{field: scores.get(field) for field in ("matched", "purity", "ari", "nmi")},
    }
