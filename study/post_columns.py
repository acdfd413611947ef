"""Read a file's posts into columns. A large file of JSON lines is shared among the machine's cores.

Decoding holds Python's lock, so the other readers are processes. They are started afresh rather than through
`multiprocessing`, which would run a user's script again, or fork a process that already has threads.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from ..domain.records import Parsed
from ..sources.files import PostFile, open_file
from ..sources.readers import SKIPPABLE_FIELDS
from ..sources.streams import Share
from ..sources.tally import Tally
from .post_frames import frame_of_posts

POSTS_AT_ONCE = 5000
SMALLEST_SHARE = 100 << 20  # bytes, which take about as long to read as a process takes to start
MAX_READERS = 8


class Columns(NamedTuple):
    posts: pl.DataFrame
    handles: list[tuple[str, str | None]]  # each id with each of its handles, in the file's order


def in_batches(records: Iterator[Parsed]) -> Iterator[Parsed]:
    batch = Parsed([], [])
    for posts, accounts in records:
        batch.posts.extend(posts)
        batch.accounts.extend(accounts)
        if len(batch.posts) >= POSTS_AT_ONCE:
            yield batch
            batch = Parsed([], [])
    yield batch


def read_columns(file: PostFile, fields: Sequence[str], cores: int) -> Columns:
    """Return the fields of every post in the file's order, and count its records in its tally."""
    count = min(cores, MAX_READERS, file.path.stat().st_size // SMALLEST_SHARE) if file.is_divisible else 1
    *others, own = (Share(index, max(count, 1)) for index in range(max(count, 1)))
    with ExitStack() as running:
        readers = [running.enter_context(_reader(file, fields, share)) for share in others]
        last = _read_share(file, fields, own)
        parts = []
        for reader, share in zip(readers, others, strict=True):
            answer = reader.stdout.read() if reader.stdout else b""
            # If a reader failed, then reading its share here either succeeds or shows why.
            parts.append(_read_share(file, fields, share) if reader.wait() else pickle.loads(answer))
    parts.append(last)
    file.tally.reset()
    for _, tally in parts:
        file.tally.absorb(tally)
    file.check_usable()
    return Columns(
        pl.concat(columns.posts for columns, _ in parts),
        [pair for columns, _ in parts for pair in columns.handles],
    )


def _read_share(file: PostFile, fields: Sequence[str], share: Share) -> tuple[Columns, Tally]:
    frames, handles, tally = [], {}, Tally()
    for posts, accounts in in_batches(file.read_share(share, tally, SKIPPABLE_FIELDS.isdisjoint(fields))):
        frames.append(frame_of_posts(fields, posts))
        handles.update(dict.fromkeys(map(attrgetter("id", "handle"), accounts)))
    tally.stream = None
    return Columns(pl.concat(frames), list(handles)), tally


@contextmanager
def _reader(file: PostFile, fields: Sequence[str], share: Share) -> Iterator["subprocess.Popen[bytes]"]:
    command = [sys.executable, "-P", "-c", f"import {__name__} as module; module.answer()"]
    arguments = [str(file.path), str(share.number), str(share.of), *fields]
    with subprocess.Popen(command + arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def answer() -> None:
    """Read one share, as a process that `_reader` started."""
    path, number, of, *fields = sys.argv[1:]
    file = open_file(path)
    assert isinstance(file, PostFile)
    pickle.dump(_read_share(file, fields, Share(int(number), int(of))), sys.stdout.buffer)
