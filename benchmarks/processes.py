"""Measure a command as a whole process, against a database of the benchmark's own."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from flockmap.domain.settings import Settings
from flockmap.storage.store import Store

FLOCKMAP = Path(sys.executable).with_name("flockmap")
# Linux counts a parent's memory in the peak of its child, so a small process in between starts the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: int

    def cells(self) -> tuple[str, str]:
        return f"{self.seconds:.2f}", f"{self.megabytes:,}"


def run(*command: object, repeats: int = 1) -> Cost:
    """Return the cost of the median run of a command."""
    # An install has its bytecode, so a checkout must be allowed to keep its own.
    costs, environment = [], os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *map(str, command)],
            capture_output=True,
            text=True,
            env=environment,
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        seconds, peak = done.stdout.split()
        costs.append(Cost(float(seconds), int(peak) >> (20 if sys.platform == "darwin" else 10)))
    return sorted(costs)[repeats // 2]


@contextmanager
def database(folder: Path) -> Iterator[Store]:
    """Hold the benchmark's own servers, with an empty database."""
    with Store(Settings(home=folder / "home", mongo_uri=None, redis_url=None)) as store:
        os.environ.update(FLOCKMAP_MONGO_URI=store.mongo_uri, FLOCKMAP_REDIS_URL=store.redis_url)
        yield store
        store.db.client.drop_database(store.db)
