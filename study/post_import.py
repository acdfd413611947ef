"""Posts and their accounts into a topic, a batch at a time."""

import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import NamedTuple

import msgspec

from ..domain.records import Account, Post, handle_key
from ..domain.topic import Topic
from ..sources.files import PostFile
from ..sources.tally import Tally
from ..storage import accounts, posts
from ..storage.documents import KEYS_A_QUERY, UNSTORABLE_ERRORS, find_by_id, is_storable
from ..storage.erasure import erase_recognised
from ..storage.exclusions import Exclusions
from ..storage.schema import Database
from .post_keys import participants_of

POSTS_A_BATCH = 4000
ACCOUNTS_A_BATCH = 40_000
MARK_SLOTS = 1 << 21  # 16 MB
TAKEN_ID = "another author's post has this id; if the ids only number the rows, leave their column out"
OTHER_PLATFORM = "a post from another platform than the topic's"
ERASED_AUTHOR = "by an erased account, or a retweet of one"
TOO_LARGE = "a text or a number is too large to store"


class Batch(NamedTuple):
    posts: list[Post]
    lines: list[int]  # of each post
    accounts: list[Account]


def batches_of(file: PostFile) -> Iterator[Batch]:
    batch, tally = Batch([], [], []), file.tally
    for new_posts, new_accounts in file:
        batch.posts.extend(new_posts)
        batch.lines.extend([tally.line] * len(new_posts))
        batch.accounts.extend(new_accounts)
        if len(batch.posts) >= POSTS_A_BATCH or len(batch.accounts) >= ACCOUNTS_A_BATCH:
            yield batch
            batch = Batch([], [], [])
    yield batch


class PostWriter:
    """Writes the posts of one import.

    While the caller reads a batch, one thread stores the posts of the batch before, and another the accounts
    of the one before that. So Python and MongoDB are both kept busy.
    """

    def __init__(self, db: Database, topic: Topic) -> None:
        self._db, self._topic = db, topic
        self._excluded = Exclusions(db, topic.platform)
        self.stored = 0
        self._posts_changed = self._accounts_changed = False
        self._expect_duplicates = True  # since looking costs little, and being refused by the index much
        self._posts, self._accounts = _InTurn(), _InTurn()
        # Hashes of what has been stored, each in a slot of its own choosing, so that memory stays flat.
        # One that is overwritten costs only a second look at the database.
        self._entered = array("q", [0]) * MARK_SLOTS
        # The posts whose authors are unknown so far. On disk, since there can be millions.
        self._referenced = tempfile.TemporaryFile()  # noqa: SIM115

    @property
    def changed(self) -> bool:
        return self._posts_changed or self._accounts_changed

    def write(self, batch: Batch, refused: Tally) -> None:
        """Begin to store a batch, and to count in `refused` the posts that cannot be."""
        self._posts.start(partial(self._write_posts, batch, refused))

    def wait(self) -> None:
        self._posts.wait()
        self._accounts.wait()

    def close(self) -> None:
        self._posts.close()
        self._accounts.close()
        self._referenced.close()

    def finish(self) -> int:
        """Join the accounts that are now known both ways, and return the number of unresolved targets."""
        db, topic, unresolved = self._db, self._topic, 0
        accounts.join_handles_to_ids(db, topic)
        self._referenced.seek(0)
        while ids := list(map(msgspec.json.decode, islice(self._referenced, KEYS_A_QUERY))):
            held = find_by_id(db.posts, topic.platform, ids, ["topics"])
            unresolved += sum(each not in held or topic.name not in held[each]["topics"] for each in ids)
        return unresolved

    def _write_posts(self, batch: Batch, refused: Tally) -> None:
        save = partial(posts.save_posts, self._db, self._topic.name, look_first=self._expect_duplicates)
        foreign = _where(batch, lambda post: post.platform != self._topic.platform)
        batch = _without(batch, foreign, partial(refused.add, "ignored", OTHER_PLATFORM))
        if self._excluded:
            batch = _without_erased(batch, self._excluded, refused)
        try:
            saved = save(batch.posts)
        except UNSTORABLE_ERRORS:
            unstorable = _where(batch, lambda post: not is_storable(post))
            batch = _without(batch, unstorable, partial(refused.add, "damaged", TOO_LARGE))
            saved = save(batch.posts)
        batch = _without(batch, saved.clashing, partial(refused.add, "damaged", TAKEN_ID))
        self.stored += saved.new
        self._posts_changed |= saved.new + saved.edited > 0
        self._expect_duplicates = len(saved.held) * 10 > len(batch.posts)
        self._referenced.write(msgspec.json.Encoder().encode_lines(_unattributed(batch.posts)))
        # A post keeps the form in which it was first stored, which may name its accounts otherwise.
        self._accounts.start(partial(self._write_accounts, batch.posts + saved.held, batch.accounts))

    def _write_accounts(self, new_posts: Sequence[Post], described: Sequence[Account]) -> None:
        try:
            self._enter(new_posts, described)
        except UNSTORABLE_ERRORS:
            self._enter(list(filter(is_storable, new_posts)), list(filter(is_storable, described)))

    def _enter(self, new_posts: Sequence[Post], described: Sequence[Account]) -> None:
        """Enter the posts' participants with what the file says of them, and the handles of anybody else."""
        platform, entered = self._topic.platform, self._entered

        def is_new(seen: object) -> bool:
            mark = hash(seen)
            return entered[mark % MARK_SLOTS] != mark

        keys = participants_of(new_posts)
        views = {
            (each.id, each.handle, each.name is None): each for each in described if each.platform == platform
        }
        if by_handle := {key for key in keys if key.startswith("@")}:
            ids = {handle_key(handle): key for key, handle, _ in views if handle and not key.startswith("@")}
            keys = (keys - ids.keys()) | {ids[key] for key in by_handle & ids.keys()}
        taking_part, named, marks = [], [], []
        for view, account in views.items():
            key, handle, _ = view
            if key in keys:
                if is_new(view):
                    taking_part.append(account)
                    marks += hash(view), hash(key), hash((key, handle))
            elif handle and not key.startswith("@") and is_new((key, handle)):
                named.append(Account(platform=platform, id=key, handle=handle))
                marks.append(hash((key, handle)))
        for key in keys.difference(key for key, _, _ in views):
            if is_new(key):
                taking_part.append(Account(platform=platform, id=key))
                marks.append(hash(key))
        self._accounts_changed |= accounts.add_participants(
            self._db, self._topic.name, taking_part, tracked=False, named=named
        )
        for mark in marks:
            entered[mark % MARK_SLOTS] = mark


class _InTurn:
    """A thread that does one piece of work at a time. Its failure is raised by the next call."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._running: Future[None] | None = None

    def start(self, work: Callable[[], None]) -> None:
        self.wait()
        self._running = self._thread.submit(work)

    def wait(self) -> None:
        if self._running:
            self._running.result()

    def close(self) -> None:
        self._thread.shutdown()


def _unattributed(new_posts: Iterable[Post]) -> Iterator[str]:
    for post in new_posts:
        if post.retweeted_post and not post.retweeted_account:
            yield post.retweeted_post
        if post.quoted_post and not post.quoted_account:
            yield post.quoted_post
        if post.replied_post and not post.replied_account:
            yield post.replied_post


def _without_erased(batch: Batch, excluded: Exclusions, refused: Tally) -> Batch:
    """Return the batch as the erasures so far would have left it."""
    erase_recognised(excluded, ((account.id, account.handle) for account in batch.accounts))
    redacted = list(map(excluded.post, batch.posts))
    gone = [position for position, post in enumerate(redacted) if post is None]
    lines = _without(batch, gone, partial(refused.add, "ignored", ERASED_AUTHOR)).lines
    return Batch(list(filter(None, redacted)), lines, excluded.accounts(batch.accounts))


def _where(batch: Batch, is_wanted: Callable[[Post], bool]) -> list[int]:
    return [position for position, post in enumerate(batch.posts) if is_wanted(post)]


def _without(batch: Batch, positions: list[int], count: Callable[[list[int], int], None]) -> Batch:
    """Take posts out of a batch, and `count` them with their lines."""
    if not positions:
        return batch
    count([batch.lines[position] for position in positions], len(positions))
    kept = sorted({*range(len(batch.posts))}.difference(positions))
    return Batch([batch.posts[each] for each in kept], [batch.lines[each] for each in kept], batch.accounts)
