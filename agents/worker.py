"""One RQ worker process, started by `Workers` with the arguments ``json|text LOG_LEVEL FIRST_METHOD QUEUE…``."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

from redis import Redis
from rq import Worker
from rq.serializers import JSONSerializer

from ..domain.errors import FlockmapError
from ..domain.garbage import collect_garbage_rarely
from ..domain.settings import load_settings
from ..sources.platforms import PLATFORMS, SIMULATED, open_source
from ..storage.queues import ANALYSIS, DASHBOARD, lookup_queue
from ..storage.store import Store
from .logs import log_as_json

# Seconds that a running job gets to finish. A slice of look-ups does; an analysis is queued again later.
GRACE = 4.0

log = logging.getLogger(__package__)


def serve(queue_names: list[str], first_method: str) -> None:
    running: list[Worker] = []
    threading.Thread(target=_exit_with_parent, args=(running,), daemon=True).start()
    with Store(load_settings()) as store:
        queues = [store.queues.queue(name) for name in queue_names]
        redis = Redis.from_url(store.redis_url)
    # Each job runs in a fork, which inherits what is loaded here instead of loading it again.
    import_module(f"{__package__}.jobs")
    for platform in (*PLATFORMS, SIMULATED):
        if lookup_queue(platform) in queue_names:
            open_source(platform, store.settings)
    if {ANALYSIS, DASHBOARD} & set(queue_names):
        import_module(f"{__package__}.web_jobs")
    if DASHBOARD in queue_names:
        import_module(f"{__package__}.web_work").load_for_drawing()
    if ANALYSIS in queue_names:
        from ..analysis.warming import warm_up
        from ..study.plans import CLOSING_METHODS

        for method in [first_method] if first_method else CLOSING_METHODS:
            with suppress(Exception):  # a method that fails must fail its own job, not keep the worker down
                warm_up(method, directed=True)
    worker = Worker(
        queues,
        connection=redis,
        serializer=JSONSerializer,
        # With RQ's defaults, a dead worker goes unnoticed for a quarter of an hour.
        worker_ttl=20,
        job_monitoring_interval=2,
        maintenance_interval=10,
    )
    running.append(worker)
    gc.freeze()  # so that no job searches, and thereby copies, what it has inherited
    worker.work(logging_level=logging.getLevelName(log.getEffectiveLevel()))


def _exit_with_parent(running: list[Worker]) -> None:
    """Stop when standard input closes, which it does however the parent ends."""
    os.read(0, 1)
    for worker in running:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE)
        if worker.horse_pid:
            worker.kill_horse()
        time.sleep(1)
    os._exit(0)


if __name__ == "__main__":
    collect_garbage_rarely()
    log_format, level, first_method, *names = sys.argv[1:]
    if log_format == "json":
        log_as_json(int(level))
    else:
        logging.basicConfig(level=int(level), format="%(message)s")
    try:
        serve(names, first_method)
    except FlockmapError as error:
        log.error("%s", error)
        sys.exit(error.exit_code)
