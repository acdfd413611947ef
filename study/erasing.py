"""Erase an account from the data, and from the results without changing anyone else's community."""

import hashlib
import time
from dataclasses import replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..analysis import Detection, Graph
from ..analysis.detection import Grouping, Memberships, number_by_size
from ..domain.errors import InputError
from ..domain.records import handle_key
from ..domain.topic import UNKNOWN_PLATFORM
from ..storage.erasure import erase_account, finish_erasures, known_handles, pending_erasures
from ..storage.exclusions import Exclusions
from ..storage.leases import lease_holder
from ..storage.packed import delete_packed, read_packed, write_packed
from ..storage.runs import delete_runs
from ..storage.schema import Database, Document
from ..storage.topics import list_topics, possibly_of
from .discussion import Described, as_series, size_of, through_links
from .requests import Request
from .results import score_detection
from .stored.discussion import StoredDiscussion
from .stored.packing import pack_graph, unpack_graph
from .stored.runs import load_run, save_result

WRITES_UNDER_WAY = 2.0  # seconds, for the agents to store what they had let through before the exclusion


def find_account(db: Database, name: str, platform: str | None = None) -> tuple[str, str]:
    """Return the platform and the id of the one stored account with this id or handle."""
    name, found = name.strip(), set()
    for topic in list_topics(db, **(possibly_of(platform) if platform else {})):
        discussion = StoredDiscussion(db, topic)
        ids = discussion.account_ids()
        named = {*ids.filter(ids == name)} or discussion.ids_of_handles([handle_key(name)]).get(
            handle_key(name)
        )
        # An edge list may name its accounts by their handles.
        named = named or {*ids.filter("@" + ids.str.strip_prefix("@").str.to_lowercase() == handle_key(name))}
        is_outsider = not named and _is_listed_elsewhere(db, topic.platform, name)
        found |= {(topic.platform, account) for account in ([name] if is_outsider else named)}
    # An erasure that was cut short has left the account in the results alone.
    for note in pending_erasures(db):
        if {name, handle_key(name)} & set(note["accounts"]) and platform in (None, note["platform"]):
            found.add((note["platform"], note["accounts"][0]))
    if not found:
        if any(Exclusions(db, each).has(name) for each in db.exclusions.distinct("platform")):
            raise InputError(f"{name!r} has been erased already, so there is nothing to erase.")
        raise InputError(f"No topic has an account {name!r}, so there is nothing to erase. Try its id.")
    found -= {(UNKNOWN_PLATFORM, account) for known, account in found if known != UNKNOWN_PLATFORM}
    if len(found) > 1:
        choices = ", ".join(f"{account} on {platform}" for platform, account in sorted(found))
        raise InputError(f"{name!r} could be {choices}. Give the id, and if need be --platform.")
    return found.pop()


def _is_listed_elsewhere(db: Database, platform: str, account: str) -> bool:
    """Tell whether an account that takes part in no topic is in a follow list, or has liked a post."""
    return bool(
        db.follows.find_one({"platform": platform, "ids": account}) or db.likes.find_one({"author": account})
    )


def erase(db: Database, platform: str, account_id: str) -> int:
    """Erase an account everywhere, keep it out from now on, and return how many runs held it."""
    Exclusions(db, platform).add(account_id, known_handles(db, platform, account_id))
    if lease_holder(db, platform):
        time.sleep(WRITES_UNDER_WAY)
    erase_account(db, platform, account_id)
    return clear_results(db)


def clear_results(db: Database) -> int:
    """Take the accounts that have been erased from the data out of the runs, and return how many held one."""
    notes, replaced = pending_erasures(db), 0
    for topic in list_topics(db):
        ours = [note for note in notes if topic.platform in (note["platform"], UNKNOWN_PLATFORM)]
        if not (erased := [key for note in ours for key in note["accounts"]]):
            continue
        graphs = {"metadata.topic": topic.name, "filename": {"$regex": "^graph:"}}
        for name in db.packed.files.distinct("filename", graphs):
            replaced += _clear_graph(StoredDiscussion(db, topic), name, erased)
    finish_erasures(db, notes)
    return replaced


def _clear_graph(discussion: StoredDiscussion, name: str, erased: list[str]) -> int:
    db, users = discussion.db, {"topic": discussion.name, "packed_graph": name}
    if (packed := read_packed(db, name)) is None:
        return 0
    arcs = unpack_graph(packed, name)
    is_erased = as_series(arcs.graph.ids).is_in(erased).to_numpy()
    if not is_erased.any():
        return 0
    rest = Described(
        arcs.graph.subgraph(~is_erased), arcs.facts, f"graph:{discussion.name}:{_successor(name)}"
    )
    if runs := list(db.runs.find(users).sort("created_at")):
        write_packed(db, str(rest.packed_as), discussion.name, pack_graph(rest))
    for run in runs:
        _store_copy(discussion, run, rest)
    delete_runs(db, [run["_id"] for run in runs])
    delete_packed(db, {"filename": name})
    # Any that a job has stored meanwhile. The data has changed, so the agents will analyse it again.
    delete_runs(db, db.runs.distinct("_id", users))
    return len(runs)


def _store_copy(discussion: StoredDiscussion, run: Document, arcs: Described) -> None:
    request, (on, found) = msgspec.convert(run["request"], Request), load_run(discussion.db, run)
    graph = through_links(arcs.graph, request.graph)
    if request.within is not None:
        graph = graph.subgraph(as_series(graph.ids).is_in(as_series(on.graph.ids).implode()).to_numpy())
    if not graph.n_edges:
        return
    kept = as_series(on.graph.ids).is_in(as_series(graph.ids).implode()).to_numpy()
    sizes = {name: size_of(graph)[name] for name in ("nodes", "edges", "weighted")}
    on = arcs._replace(graph=graph, facts=run["graph"] | sizes)
    # A test against chance was of the graph as it then was, so it is not carried over.
    request = msgspec.structs.replace(request, chance=False)
    found = _among(found, kept, graph)
    result = score_detection(discussion, on, request, found, discussion.labels_for(graph.ids), run["seconds"])
    same = {name: run[name] for name in ("created_at", "renamed_at") if name in run}
    former_ids = [*run.get("former_ids", ()), run["_id"]]
    copy_id = _successor(run["_id"])
    save_result(
        discussion.db,
        discussion.name,
        result,
        request,
        copy_id,
        run["trigger"],
        former_ids=former_ids,
        **same,
    )


def _among(found: Detection, kept: NDArray[np.bool_], graph: Graph) -> Detection:
    """Return `found` for the nodes that are `kept`, which are those of `graph` in the same order."""
    grouping = Grouping(found.labels[kept], details=found.details)
    if found.confidence is not None:
        grouping = replace(grouping, confidence=found.confidence[kept])
    if found.cover is not None:
        nodes, communities = (column[kept[found.cover.nodes]] for column in found.cover)
        grouping = replace(
            grouping, cover=Memberships(np.cumsum(kept, dtype=np.int32)[nodes] - 1, communities)
        )
    return number_by_size(grouping, graph.ids, found.method, found.seed, found.parameters)


def _successor(name: str) -> str:
    """Derive a copy's name from its original's, so that an erasure that is repeated makes no second copy."""
    return hashlib.sha256(name.encode()).hexdigest()[:24]
