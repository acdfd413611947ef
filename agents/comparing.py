"""Compare methods on a topic through the queue: one job a method, over one stored graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..analysis import Graph
from ..analysis.scoring import score_labels
from ..storage.queues import ANALYSIS
from ..storage.runs import find_run, new_id
from ..storage.schema import Database
from ..storage.store import Store
from ..storage.tasks import Task, cancel_tasks
from ..storage.topics import get_topic
from ..study.analysing import labels_in
from ..study.comparing import comparison
from ..study.requests import Request
from ..study.run_records import public_run
from ..study.stored.discussion import StoredDiscussion
from ..study.stored.runs import load_partition, load_run
from .awaiting import await_tasks
from .dispatch import plan_tasks


def compare_topic(
    store: Store,
    name: str,
    requests: Sequence[Request],
    labels: Mapping[str, str] | None = None,
    on_progress: Callable[[list[str]], None] = lambda _: None,
) -> dict[str, Any]:
    """Return the object that ``compare --json`` prints. If no worker is running, some are started meanwhile."""
    topic, batch = get_topic(store.db, name), new_id()
    discussion = StoredDiscussion(store.db, topic)
    on = discussion.graph(requests[0].graph)
    by_id = None if labels is None else labels_in(discussion, on, labels)
    plan_tasks(store.db, topic, requests, "comparison", ANALYSIS, batch)
    try:
        tasks = await_tasks(store, {"batch": batch}, on_progress)
    finally:
        cancel_tasks(store.db, batch=batch)
    return collect_comparison(store.db, tasks, on.graph, by_id)


def collect_comparison(
    db: Database, tasks: Sequence[Task], graph: Graph | None = None, labels: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Gather the runs of settled tasks. `graph` saves reading it again, and `labels` stand in for the topic's."""
    stored = [(task, find_run(db, task.id)) for task in tasks]
    runs = [run for _, run in stored if run]
    found = []
    for run in runs:
        graph = graph or load_run(db, run)[0].graph
        found.append(load_partition(db, run, graph))
        if labels is not None:
            run["labels"] = score_labels(found[-1], labels, run["seed"])
    failed = [{"method": task.request["method"], "error": task.message} for task, run in stored if not run]
    return comparison(list(map(public_run, runs)), found, failed)
