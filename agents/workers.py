"""A group of worker processes that is kept at strength and never outlives its parent."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Self

from ..storage.queues import ANALYSIS, COMPARISONS, lookup_queue
from ..storage.store import Store
from .logs import log_format

ANALYSIS_QUEUES = (ANALYSIS, COMPARISONS)  # in order of priority
RESTART_AFTER = 2.0  # seconds


def queue_groups(platforms: Sequence[str], analysts: int = 1) -> list[Sequence[str]]:
    """Give look-ups a process of their own, so that an analysis never holds up collection."""
    return [*([lookup_queue(platform)] for platform in platforms), *[ANALYSIS_QUEUES] * analysts]


class Workers:
    """One process for each group of queues.

    An analyst loads `first_method` before its first job or, without that, the methods that close a crawl.
    """

    def __init__(
        self,
        store: Store,
        groups: Sequence[Sequence[str]],
        log_level: int = logging.WARNING,
        first_method: str = "",
    ) -> None:
        self._groups, self._arguments = groups, [log_format(), str(log_level), first_method]
        self._environment = os.environ | store.shared_settings().as_environment()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._replace_the_dead, name="workers", daemon=True)

    def __enter__(self) -> Self:
        self._processes = [self._start(queues) for queues in self._groups]
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._keeper.join()
        for process in self._processes:
            _dismiss(process)
        for process in self._processes:
            process.wait()

    def _start(self, queues: Sequence[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", *self._arguments, *queues],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=self._environment,
            # Out of reach of Ctrl-C, after which a crawl still needs its workers.
            start_new_session=True,
        )

    def _replace_the_dead(self) -> None:
        while not self._stopping.wait(RESTART_AFTER):
            for slot, process in enumerate(self._processes):
                if process.poll() is not None:
                    _dismiss(process)
                    self._processes[slot] = self._start(self._groups[slot])


def _dismiss(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin is not None
    process.stdin.close()
