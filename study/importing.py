"""Import files of posts and edge lists into a topic. Importing one again changes nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from ..domain.errors import InputError
from ..domain.records import Relation
from ..domain.settings import load_settings
from ..domain.topic import UNKNOWN_PLATFORM, Topic, checked_topic_name
from ..sources.files import ArcFile, PostFile, open_file
from ..sources.formats.named_columns import platform_of
from ..sources.tally import Tally
from ..storage.access import writing
from ..storage.erasure import pending_erasures
from ..storage.exclusions import Exclusions
from ..storage.imports import begin_import, end_import
from ..storage.schema import Database
from ..storage.store import Store
from ..storage.topics import ensure_topic, find_topic
from .post_import import PostWriter, batches_of

if TYPE_CHECKING:
    import polars as pl

COUNTS = ("read", "stored", "duplicate", "damaged", "ignored")

# Called with the file, the records read from it, and the share of its work that is done, if that is known.
Progress = Callable[[Path, int, float | None], None]


@dataclass
class ImportedFile:
    path: Path
    format: str
    tally: Tally
    stored: int
    relation: Relation | None = None  # None for posts

    def summary(self) -> dict[str, Any]:
        tally = self.tally
        counts = (tally.read, self.stored, tally.usable - self.stored, tally.damaged, tally.ignored)
        return {
            "file": str(self.path).encode(errors="replace").decode(),
            "format": self.format,
            "relation": self.relation,
            **dict(zip(COUNTS, counts, strict=True)),
            "reasons": list(map(asdict, tally.reasons)),
        }


@dataclass
class Imported:
    """What became of every record. `summary` is the object that ``import --json`` prints."""

    topic: str
    files: list[ImportedFile] = field(default_factory=list)
    unresolved_targets: int = 0  # references to posts whose author is unknown, which give no arc
    errors: list[str] = field(default_factory=list)  # one for each file that was refused

    @property
    def summary(self) -> dict[str, Any]:
        files = [file.summary() for file in self.files]
        return {
            "topic": self.topic,
            **{count: sum(file[count] for file in files) for count in COUNTS},
            "unresolved_targets": self.unresolved_targets,
            "files": files,
            "errors": self.errors,
        }


class PartlyImported(InputError):
    """Some files were refused. `imported` tells of the others, which are stored."""

    def __init__(self, imported: Imported) -> None:
        super().__init__("\n".join([*imported.errors, "The other files were imported."]))
        self.imported = imported


@writing()
def import_files(
    topic: str,
    paths: str | Path | Sequence[str | Path],
    *,
    relation: Relation | None = None,
    columns: Mapping[str, str] | None = None,
    store: Store | None = None,
    progress: Progress = lambda path, records, share: None,
) -> Imported:
    """Import files into a topic, which is created if need be. `relation` says what an edge list's arcs are.

    A file that cannot be used raises InputError, but only once the others are stored.
    """
    checked_topic_name(topic)
    if relation is not None and relation not in get_args(Relation):
        raise InputError(f"There is no relation {relation!r}. Choose from {', '.join(get_args(Relation))}.")
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    if not paths:
        raise InputError("There is no file to import. Name at least one.")
    with nullcontext(store) if store else Store(load_settings()) as opened:
        imported = _Import(opened.db, topic, progress).run(paths, relation, columns)
    if imported.errors:
        raise PartlyImported(imported) if imported.files else InputError("\n".join(imported.errors))
    return imported


class _Import:
    def __init__(self, db: Database, name: str, progress: Progress) -> None:
        self._db, self._name, self._progress = db, name, progress
        self._topic: Topic | None = None  # opened only once there is something to put in it
        self._writer: PostWriter | None = None
        self._changed = False

    def run(
        self, paths: Sequence[str | Path], relation: Relation | None, columns: Mapping[str, str] | None
    ) -> Imported:
        imported = Imported(self._name)
        try:
            for path in paths:
                try:
                    file = open_file(path, columns)
                    is_posts = isinstance(file, PostFile)
                    imported.files.append(self._posts(file) if is_posts else self._arcs(file, relation))
                except InputError as error:
                    imported.errors.append(str(error))
            if self._writer:
                imported.unresolved_targets = self._writer.finish()
                self._changed |= self._writer.changed
        except KeyboardInterrupt:
            self._end(changed=True)
            raise
        finally:
            if self._writer:
                self._writer.close()
        self._end(self._changed)
        if pending_erasures(self._db):  # a file has shown whose an erased handle was
            from .erasing import clear_results

            clear_results(self._db)
        return imported

    def _open_topic(self, platform: str) -> Topic:
        topic = ensure_topic(self._db, self._name, platform, datetime.now(UTC))
        if self._topic is None:
            self._changed |= begin_import(self._db, self._name)
            self._topic = topic
        return topic

    def _end(self, changed: bool) -> None:
        if self._writer:
            self._writer.close()  # which waits for the batches under way
        if self._topic:
            end_import(self._db, self._name, changed)

    def _posts(self, file: PostFile) -> ImportedFile:
        writer, refused = None, Tally()
        before = self._writer.stored if self._writer else 0
        try:
            for batch in batches_of(file):
                if writer is None and batch.posts:
                    topic = self._open_topic(batch.posts[0].platform)
                    writer = self._writer = self._writer or PostWriter(self._db, topic)
                if writer:
                    writer.write(batch, refused)
                self._report(file)
        except InputError as error:
            if writer is None:
                raise
            writer.wait()
            raise InputError(f"{error} Earlier posts are stored; importing it again adds the rest.") from None
        assert writer is not None  # a file with no posts is an InputError
        writer.wait()
        file.tally.usable -= refused.read
        file.tally.absorb(refused)
        file.check_usable()
        return ImportedFile(file.path, file.format, file.tally, writer.stored - before)

    def _arcs(self, file: ArcFile, relation: Relation | None) -> ImportedFile:
        from . import listed_arcs  # imports Polars, which posts do not need

        relation = relation or file.relation
        if relation is None:
            raise InputError(
                f"{file.path} is an edge list, which does not say what its arcs are. Add --relation, with "
                f"one of {', '.join(get_args(Relation))}."
            )
        found = listed_arcs.survey(self._db, self._name, relation, file, self._frames(file, 0.0))
        existing = find_topic(self._db, self._name)
        topic = self._open_topic(
            platform_of(found.examples, existing.platform if existing else UNKNOWN_PLATFORM)
        )
        if excluded := Exclusions(self._db, topic.platform):
            listed_arcs.leave_out_erased(found, file, excluded)
        if stored := int(found.is_new.sum()):
            listed_arcs.store_rows(self._db, found, self._frames(file, 0.5))
        handles = {account: handle for account, handle in file.handles.items() if not excluded.has(account)}
        self._changed |= listed_arcs.store_handles(self._db, self._name, handles) or stored > 0
        return ImportedFile(file.path, file.format, found.tally, stored, relation)

    def _frames(self, file: ArcFile, start: float) -> "Iterator[pl.DataFrame]":
        """Read an edge list through, which is half of the work."""
        for frame in file.batches():
            self._report(file, start, 0.5)
            yield frame

    def _report(self, file: PostFile | ArcFile, start: float = 0.0, span: float = 1.0) -> None:
        position = file.tally.bytes_read
        share = None if position is None else start + span * position / max(file.path.stat().st_size, 1)
        self._progress(file.path, file.tally.read, share)
