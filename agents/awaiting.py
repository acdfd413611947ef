"""Wait for queued analyses, with workers of our own if there are none."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from ..analysis.threads import thread_count
from ..storage.queues import ANALYSIS
from ..storage.schema import Document
from ..storage.store import Store
from ..storage.tasks import Task, list_tasks
from .dispatch import keep_queued
from .workers import Workers

POLL = 0.1  # seconds
MAX_OWN_WORKERS = 4  # each holds a copy of the graph


def await_tasks(
    store: Store, query: Document, on_progress: Callable[[list[str]], None] = lambda _: None
) -> list[Task]:
    """Return the tasks once none is pending. `on_progress` is told the methods that still are."""
    with ExitStack() as stack:
        own_workers = None
        while True:
            tasks = list_tasks(store.db, **query)
            pending = [task for task in tasks if task.state == "pending"]
            methods = [task.request["method"] for task in pending]
            on_progress(methods)
            if not pending:
                return tasks
            keep_queued(store, pending)
            queues = sorted({ANALYSIS, *(task.queue for task in pending)})
            if own_workers is None and not all(map(store.queues.workers, queues)):
                count = min(thread_count(), MAX_OWN_WORKERS, len(pending))
                own_workers = stack.enter_context(Workers(store, [queues] * count, first_method=methods[0]))
            time.sleep(POLL)
