"""Results into the database, and back out of it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from typing import Any

import msgspec
import numpy as np
import polars as pl

from ...analysis import Detection, Graph
from ...analysis.detection import UNASSIGNED
from ...analysis.metrics import BETTER
from ...analysis.scoring import compare_on_shared
from ...domain.errors import InputError
from ...domain.topic import Topic
from ...reports.palette import COLOURS
from ...storage.browsing import has_more_posts_than
from ...storage.communities import read_notable_names
from ...storage.packed import read_packed
from ...storage.runs import MEMBERS_A_DOCUMENT, partition_name, store_run
from ...storage.schema import Database, Document
from ..discussion import Described, as_series, through_links
from ..profiles import PROFILED
from ..requests import Request
from ..results import Result
from ..run_records import public_run
from .discussion import StoredDiscussion
from .lineage import inherited_fields
from .packing import pack_partition, unpack_graph, unpack_partition
from .profiles import profile_fields

# Up to here profiles add about a second, and are stored with the run. Beyond, they wait to be asked for.
FEW_POSTS = 50_000


def save_result(
    db: Database, topic: str, result: Result, request: Request, run_id: str, trigger: str, **fields: Any
) -> Document:
    """Store a result as a run, and return the run's document, in which `fields` have the last word."""
    run = {
        "_id": run_id,
        "topic": topic,
        "created_at": datetime.now(UTC),
        "trigger": trigger,
        **result.summary,
        "seconds": result.seconds,
        "request": msgspec.to_builtins(request),
        "packed_graph": result.on.packed_as,
        **fields,
    }
    partition = pack_partition(result.found)
    if request.within is not None:
        partition["accounts"] = result.found.ids.tolist()
    particular = _particular_fields(db, run, result)
    store_run(db, run, _community_documents(result, particular), _member_documents(result.found), partition)
    result.note_names(particular.values())
    return run


def _particular_fields(db: Database, run: Document, result: Result) -> dict[int, Document]:
    """Return, by index, what some communities have besides their figures: names, colours and profiles."""
    largest = result.names_and_colours().head(PROFILED).to_dicts()
    fields = {each["index"]: each for each in largest}
    for index, inherited in inherited_fields(db, run, result.found).items():
        fields[index] = fields.get(index, {"index": index}) | inherited
    if run["trigger"] != "comparison" and largest and not has_more_posts_than(db, run["topic"], FEW_POSTS):
        for index, described in profile_fields(result, [fields[each["index"]] for each in largest]).items():
            fields[index] |= described
    return fields


def _community_documents(result: Result, particular: dict[int, Document]) -> Iterator[Document]:
    communities = result.communities()
    metrics = [name for name in BETTER if name in communities.columns]
    rows = communities.select("index", "size", "name", "colour", "confidence", *metrics)
    # Column by column, which is several times as fast as Polars' own dictionaries.
    for part in rows.iter_slices():
        for index, size, name, colour, confidence, *scores in zip(*map(pl.Series.to_list, part), strict=True):
            document = {
                "index": index,
                "size": size,
                "name": name,
                "name_source": "number",
                "colour": colour,
                "confidence": confidence,
                "metrics": dict(zip(metrics, scores, strict=True)),
            }
            yield document | particular[index] if index in particular else document


def _member_documents(found: Detection) -> Iterator[Document]:
    nodes = np.concatenate([np.flatnonzero(found.labels == UNASSIGNED), found.memberships.nodes])
    accounts, confidence = found.ids[nodes], None if found.confidence is None else found.confidence[nodes]
    bounds = accumulate([found.unassigned, *found.sizes.tolist()], initial=0)
    for community, (first, end) in enumerate(pairwise(bounds), UNASSIGNED):
        for bucket, start in enumerate(range(first, end, MEMBERS_A_DOCUMENT)):
            stop = min(start + MEMBERS_A_DOCUMENT, end)
            yield {
                "community": community,
                "bucket": bucket,
                "accounts": accounts[start:stop].tolist(),
                "confidence": [None] * (stop - start)
                if confidence is None
                else confidence[start:stop].tolist(),
            }


def load_run(db: Database, run: Document) -> tuple[Described, Detection]:
    """Return the very graph that a run used, and what it found."""
    arcs = unpack_graph(_read_part(db, run, run["packed_graph"]), run["packed_graph"])
    graph = through_links(arcs.graph, msgspec.convert(run["request"], Request).graph)
    partition = _read_part(db, run, partition_name(run["_id"]))
    if "accounts" in partition:
        graph = graph.subgraph(as_series(graph.ids).is_in(partition["accounts"]).to_numpy())
    return arcs._replace(graph=graph, facts=run["graph"]), unpack_partition(partition, run, graph)


def load_result(discussion: StoredDiscussion, run: Document) -> Result:
    """Return a stored run as the result that it was."""
    on, found = load_run(discussion.db, run)
    summary = public_run(run) | {"sizes": found.sizes.tolist()}  # of which the document may hold only some
    result = Result(discussion, on, found, summary, run["seconds"])
    result.note_names(read_notable_names(discussion.db, run["_id"], len(COLOURS)))
    return result


def load_partition(db: Database, run: Document, graph: Graph) -> Detection:
    """Return what a run found, for a caller that already has its graph."""
    return unpack_partition(_read_part(db, run, partition_name(run["_id"])), run, graph)


def _read_part(db: Database, run: Document, name: str) -> Document:
    if (packed := read_packed(db, name)) is None:
        raise InputError(f"The run {run['_id']} has just been deleted. See `flockmap show {run['topic']}`.")
    return packed


def purity_on_shared(db: Database, topic: Topic, hard: Document, soft: Document) -> Document:
    """Compare two runs on the labelled accounts that both contain. `difference` is hard less soft."""
    found_hard, found_soft = load_run(db, hard)[1], load_run(db, soft)[1]
    labels = StoredDiscussion(db, topic).labels_for(found_soft.ids)
    scores = compare_on_shared(found_hard, found_soft, labels, hard["seed"])
    renamed = {re.sub("_a$", "_hard", re.sub("_b$", "_soft", name)): value for name, value in scores.items()}
    return {"method": hard["method"], "relation": hard["graph"]["relation"], **renamed}
