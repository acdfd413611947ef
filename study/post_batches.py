"""Read a file's posts in batches for an import. A large file is read by another process, while this one stores."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..domain.records import Account, Post
from ..sources.files import PostFile, open_file
from ..sources.tally import Tally
from .apart import run_apart

POSTS_A_BATCH = 4000
ACCOUNTS_A_BATCH = 40_000
SMALLEST_READ_APART = 30 << 20  # bytes, from which the process saves more time than it takes to start

# What tells one description of an account from another that may add to it.
_VIEW = attrgetter("id", "handle", "name", "platform")
View = tuple[str, str | None, str | None, str]


class Batch(NamedTuple):
    posts: list[Post]
    lines: list[int]  # of each post
    accounts: list[Account]  # one for each view
    bytes_read: int | None = None  # of the file, up to the end of the batch


def by_view(described: Sequence[Account]) -> dict[View, Account]:
    return dict(zip(map(_VIEW, described), described, strict=True))


def batches_of(file: PostFile, columns: Mapping[str, str] | None) -> Generator[Batch, None, None]:
    """Yield the batches of a file that was opened with `columns`, and count its records in its tally."""
    if file.path.stat().st_size < SMALLEST_READ_APART:
        yield from _read(file)
        return
    decoder = msgspec.json.Decoder(Batch)
    with run_apart(_read_encoded, file.path, columns and dict(columns)) as answers:
        for encoded, counted in answers:
            file.tally.reset()
            file.tally.absorb(counted)
            yield decoder.decode(encoded)


def _read(file: PostFile) -> Iterator[Batch]:
    posts, lines, views = [], [], {}
    for new_posts, new_accounts in file:
        posts += new_posts
        lines += [file.tally.line] * len(new_posts)
        views |= by_view(new_accounts)
        if len(posts) >= POSTS_A_BATCH or len(views) >= ACCOUNTS_A_BATCH:
            yield Batch(posts, lines, list(views.values()), file.tally.bytes_read)
            posts, lines, views = [], [], {}
    yield Batch(posts, lines, list(views.values()))


def _read_encoded(path: Path, columns: Mapping[str, str] | None) -> Iterator[tuple[bytes, Tally]]:
    """Yield each batch as JSON, which is many times quicker than a pickle, with the counts so far."""
    file = open_file(path, columns)
    assert isinstance(file, PostFile)
    for batch in _read(file):
        counted = Tally()
        counted.absorb(file.tally)
        yield msgspec.json.encode(batch), counted
