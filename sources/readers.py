"""What `open_file` returns: a file of posts, or a file of arcs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..domain.errors import InputError
from ..domain.records import Parsed, Relation
from .streams import WHOLE, Share
from .tally import Tally

if TYPE_CHECKING:
    import polars as pl

NO_END = "the source or the target is missing or unknown"
SKIPPABLE_FIELDS = frozenset({"hashtags", "urls"})


class PostFile:
    """A file of posts. Each iteration streams it from the start, and counts afresh in `tally`."""

    def __init__(
        self,
        path: Path,
        format: str,
        read: Callable[[Tally], Iterator[Parsed]],
        read_share: Callable[[Tally, Share, bool], Iterator[Parsed]] | None = None,
        is_divisible: bool = False,
    ) -> None:
        self.path = path
        self.format = format
        self.tally = Tally()
        self.is_divisible = is_divisible  # whether a share can be less than the whole
        self._read = read
        self._read_share = read_share

    def __iter__(self) -> Iterator[Parsed]:
        self.tally.reset()
        yield from self.read_share(WHOLE, self.tally)
        self.check_usable()

    def read_share(self, share: Share, tally: Tally, links_only: bool = False) -> Iterator[Parsed]:
        """Yield the records of one share. With `links_only`, `SKIPPABLE_FIELDS` and profiles may be left out."""
        for parsed in self._read_share(tally, share, links_only) if self._read_share else self._read(tally):
            tally.usable += len(parsed.posts)
            yield parsed

    def check_usable(self) -> None:
        if not self.tally.usable:
            raise _nothing_usable(self, "posts")


class ArcFile:
    """An edge list or a graph. Each reading starts from the top, and counts afresh in `tally`.

    Frames have the String columns ``source`` and ``target`` and, if the file has weights, the Float64
    column ``weight``. Repeated arcs and self-arcs are left in. In a file that is not `directed`, each row
    is a link both ways.
    """

    def __init__(
        self,
        path: Path,
        format: str,
        read: "Callable[[Tally, dict[str, str]], Iterator[pl.DataFrame]]",
        *,
        directed: bool = True,
        relation: Relation | None = None,
        has_typed_names: Callable[[], bool] = bool,
    ) -> None:
        self.path = path
        self.format = format
        self.tally = Tally()
        self.directed = directed
        self.relation: Relation | None = relation  # only where the format itself says what an arc means
        self.handles: dict[str, str] = {}  # by id; filled in as the file is read
        self._read = read
        # Known once the file is read: whether it may spell one handle in several ways.
        self.has_typed_names = has_typed_names

    def batches(self) -> "Iterator[pl.DataFrame]":
        """Yield one row for each record, in frames of bounded size, with each name as it is written.

        A file with both arcs and undirected links marks the latter in the Boolean column ``mutual``.
        """
        self.tally.reset()
        yield from (frame for frame in self._read(self.tally, self.handles) if frame.height)
        if not self.tally.usable:
            raise _nothing_usable(self, "arcs")

    def frame(self) -> "pl.DataFrame":
        """Return all the arcs. In an edge list, handles that differ in case or ``@`` get one spelling."""
        import polars as pl

        from .formats.arc_frames import unify_handles, with_returns

        arcs = with_returns(pl.concat(self.batches(), rechunk=False))
        return unify_handles(arcs, self.handles, self.tally) if self.has_typed_names() else arcs


def _nothing_usable(file: PostFile | ArcFile, wanted: str) -> InputError:
    return InputError(
        f"{file.path} has no usable {wanted}. Read as {file.format}, it has {file.tally.summary()}. "
        "Check that it is the right file and, if it is damaged, export it again."
    )
