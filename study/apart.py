"""Run a generator in a process of its own, since decoding a file holds Python's lock.

The process is started afresh rather than through `multiprocessing`, which would run a user's script again, or
fork a process that already has threads.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")


@contextmanager
def run_apart(work: Callable[..., Iterator[Item]], *arguments: Any) -> Iterator[Iterator[Item]]:
    """Start ``work(*arguments)`` at once, and give its items. It must yield the same each time that it is run."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as module; module.answer()"]
    job = pickle.dumps((work, arguments)).hex()
    with subprocess.Popen([*command, job], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:

        def items() -> Iterator[Item]:
            assert process.stdout is not None
            received = 0
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    yield pickle.load(process.stdout)
                    received += 1
            process.stdout.close()
            # If the process failed, then doing the rest here either succeeds or shows why.
            if process.wait():
                yield from islice(work(*arguments), received, None)

        try:
            yield items()
        finally:
            process.kill()


def answer() -> None:
    """Do the work, as the process that `run_apart` started."""
    work, arguments = pickle.loads(bytes.fromhex(sys.argv[1]))
    for item in work(*arguments):
        sys.stdout.buffer.write(pickle.dumps(item))
        sys.stdout.buffer.flush()
