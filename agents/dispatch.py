"""Analyses for the queue. Each is first a task in MongoDB, from which its job can be queued again."""

from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from ..domain.topic import Topic
from ..storage.queues import is_under_way
from ..storage.runs import new_id
from ..storage.schema import Database
from ..storage.store import Store
from ..storage.tasks import Task, Trigger, add_tasks, update_task
from ..study.requests import Request

MAX_STARTS = 3


def plan_tasks(
    db: Database, topic: Topic, requests: Iterable[Request], trigger: Trigger, queue: str, batch: str
) -> list[Task]:
    """Store one task for each request. They share the topic's present version, and so its stored graphs."""
    tasks = [
        Task(
            id=new_id(),
            topic=topic.name,
            batch=batch,
            trigger=trigger,
            queue=queue,
            data_version=topic.data_version,
            request=msgspec.to_builtins(request),
            created_at=datetime.now(UTC),
        )
        for request in requests
    ]
    add_tasks(db, tasks)
    return tasks


def keep_queued(store: Store, tasks: Iterable[Task]) -> None:
    """Queue each pending task that has no job: a new one, or one lost with Redis or with its worker."""
    for task in tasks:
        if task.state != "pending" or is_under_way(store.queues.job(task.job_id)):
            continue
        if task.starts >= MAX_STARTS:
            message = (
                f"It was cut off {task.starts} times. Its worker may lack memory, or a server keeps failing."
            )
            update_task(store.db, task.id, state="failed", message=message)
        else:
            job_id = store.queues.enqueue(task.queue, f"{__package__}.jobs.analyse", task.id)
            update_task(store.db, task.id, job_id=job_id)
