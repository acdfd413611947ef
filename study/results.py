"""Run one method on one graph, and score what it finds."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ..analysis import Detection, detect
from ..analysis.detection import UNASSIGNED
from ..analysis.metrics import CommunityScores, score_communities
from ..analysis.scoring import score_labels
from ..domain.errors import InputError, NoLinksError
from ..reports.palette import COLOURS, REMAINDER
from .discussion import Described, Discussion, as_series, size_of
from .requests import Request


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`summary` is the object that ``analyze --json`` prints."""

    discussion: Discussion
    on: Described
    found: Detection
    summary: dict[str, Any]
    seconds: float  # that the method itself took
    known_scores: CommunityScores | None = None
    # By index, the names and colours that may not be the plain ones. Storing, loading and profiling enter them.
    names: dict[int, tuple[str, str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Result({self.found!r} in {self.on.graph!r})"

    @cached_property
    def scores(self) -> CommunityScores:
        """Most uses of a stored run need none, so they are worked out again only when asked for."""
        return self.known_scores or score_communities(self.on.graph, self.found, paper=self.summary["paper"])

    def note_names(self, communities: Iterable[Mapping[str, Any]]) -> None:
        self.names.update({each["index"]: (each["name"], each["colour"]) for each in communities})

    def members(self) -> pl.DataFrame:
        return member_frame(self.found)

    def names_and_colours(self) -> pl.DataFrame:
        """Return each community's `index`, `size`, `name` and `colour`."""
        sizes = self.found.sizes
        frame = pl.DataFrame({"index": np.arange(len(sizes)), "size": sizes}).with_columns(
            name=pl.format("Community {}", "index"),
            colour=pl.col("index").replace_strict(dict(enumerate(COLOURS)), default=REMAINDER),
        )
        if not self.names:
            return frame
        rows = [(index, *look) for index, look in self.names.items()]
        return frame.update(pl.DataFrame(rows, ["index", "name", "colour"], orient="row"), on="index")

    def communities(self) -> pl.DataFrame:
        """Return each community's `index`, `size`, `name`, `colour`, metrics and `confidence`."""
        count = self.found.n_communities
        metrics = {name: values[:count] for name, values in self.scores.per_community.items()}
        frame = self.names_and_colours().with_columns(**metrics)
        if self.found.confidence is None:
            return frame.with_columns(confidence=pl.lit(None, pl.Float64))
        from ..analysis.confidence import community_confidence

        return frame.with_columns(confidence=pl.Series(community_confidence(self.found)))


def member_frame(found: Detection) -> pl.DataFrame:
    """Return `account`, `community` and `confidence`, one row a membership, with the unassigned last."""
    alone = np.flatnonzero(found.labels == UNASSIGNED)
    nodes = np.concatenate([found.memberships.nodes, alone])
    communities = np.concatenate([found.memberships.communities, found.labels[alone]])
    accounts = as_series(found.ids).gather(nodes)
    confidence = pl.lit(None, pl.Float64) if found.confidence is None else pl.Series(found.confidence[nodes])
    return pl.DataFrame({"account": accounts, "community": communities}).with_columns(confidence=confidence)


def run_request(discussion: Discussion, on: Described, request: Request, labels: Mapping[str, str]) -> Result:
    """Detect, measure and score. `labels` is by account id. See `inside` for `request.within`."""
    # Imported here, so that reading a stored run does not load Numba.
    from ..analysis.warming import warm_up

    graph = on.graph
    warm_up(request.method, directed=graph.directed)  # or loading its kernels would count as run time
    started = time.perf_counter()
    found = detect(graph, request.method, request.seed, **request.parameters)
    seconds = time.perf_counter() - started
    if request.confidence and found.confidence is None:
        from ..analysis.confidence import with_confidence

        found = with_confidence(graph, found)
    return score_detection(discussion, on, request, found, labels, seconds)


def score_detection(
    discussion: Discussion,
    on: Described,
    request: Request,
    found: Detection,
    labels: Mapping[str, str],
    seconds: float,
) -> Result:
    from ..analysis.flags import flags  # loads Numba

    graph = on.graph
    scores = score_communities(graph, found, paper=request.paper)
    summary = {
        "method": found.method,
        "seed": found.seed,
        "parameters": found.parameters,
        "details": found.details,
        "communities": found.n_communities,
        "sizes": found.sizes.tolist(),
        "unassigned": found.unassigned,
        "overlapping": found.cover is not None,
        "graph": on.facts,
        "paper": request.paper,
        "metrics": scores.plain_means if request.paper else scores.weighted_means,
        "plain_means": scores.plain_means,
        "flags": flags(graph, found),
        "labels": score_labels(found, labels, request.seed) if labels else None,
    }
    if request.chance:
        from ..analysis.chance import against_chance

        summary["chance"] = against_chance(graph, found, seed=request.seed)
    return Result(discussion, on, found, summary, seconds, scores)


def inside(on: Described, found: Detection, community: int) -> Described:
    """Return the graph among the members of one community."""
    if not 0 <= community < found.n_communities:
        raise InputError(
            f"There is no community {community}: {found.method} found {found.n_communities:,}, numbered from 0. "
            "Run the same command without --within to see them."
        )
    nodes, communities = found.memberships
    graph = on.graph.subgraph(nodes[communities == community])
    if not graph.n_edges:
        raise NoLinksError(f"Community {community} has no links inside it, so it cannot be split further.")
    within = {"community": community, "size": int(found.sizes[community])}
    # The weights chose the community, even if those inside it all happen to be 1.
    facts = on.facts | size_of(graph) | {"weighted": on.facts["weighted"], "within": within}
    return on._replace(graph=graph, facts=facts)
