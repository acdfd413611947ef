"""What the workers run. Arguments and results are plain JSON, and settings come from the worker's own."""

from typing import Any

import msgspec
from pymongo.errors import PyMongoError

from ..domain.clock import Clock
from ..domain.errors import FlockmapError, NoLinksError
from ..domain.settings import load_settings
from ..domain.topic import Lookup
from ..sources.platforms import open_source
from ..storage.store import Store
from ..storage.tasks import list_tasks, update_task
from ..storage.topics import find_topic
from .lookups import LookupSlice, Outcome


def look_up(topic_name: str, lookup: Lookup, clock_offset: float) -> dict[str, Any]:
    with Store(load_settings()) as store:
        outcome = Outcome()
        topic = find_topic(store.db, topic_name)
        if topic and topic.state != "paused":
            source = open_source(topic.platform, store.settings)
            outcome = LookupSlice(store.db, source, topic, lookup, Clock(clock_offset)).run()
        return msgspec.to_builtins(outcome)


def analyse(task_id: str) -> None:
    # Imported here, so that a worker that only looks accounts up never loads NumPy or Polars.
    from ..study.comparing import failure_text
    from ..study.requests import Request
    from ..study.topic import StoredTopic

    with Store(load_settings()) as store:
        for task in list_tasks(store.db, _id=task_id, state="pending"):
            update_task(store.db, task.id, starts=task.starts + 1)
            try:
                topic = StoredTopic(store, task.topic, data_version=task.data_version)
                request = msgspec.convert(task.request, Request)
                topic.run(request, run_id=task.id, trigger=task.trigger)
            except NoLinksError as error:
                update_task(store.db, task.id, state="no-links", message=str(error))
            except PyMongoError:
                raise  # the task stays pending, and is queued again
            except Exception as error:
                update_task(store.db, task.id, state="failed", message=failure_text(error))
                if not isinstance(error, FlockmapError):
                    raise  # a fault of our own, whose traceback belongs in the log
            else:
                update_task(store.db, task.id, state="done")


def clear_erased() -> None:
    from ..study.erasing import clear_results

    with Store(load_settings()) as store:
        clear_results(store.db)
