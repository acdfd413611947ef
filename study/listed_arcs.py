"""Edge lists into a topic, and back out of it as frames."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..domain.records import Relation
from ..sources.files import ArcFile
from ..sources.formats.arc_frames import ENDS, accounts_in, with_returns
from ..sources.tally import Tally
from ..storage import arcs
from ..storage.arcs import ArcList
from ..storage.erasure import erase_recognised
from ..storage.exclusions import Exclusions
from ..storage.schema import Database
from .overlaps import shared_rows

BUCKET_BYTES = 2 << 20
_ROW_OVERHEAD = 48  # BSON spends about 12 bytes on each item of an array
_ARRAYS = {"source": "sources", "target": "targets", "weight": "weights", "mutual": "mutual"}
_TYPES = {"source": pl.String, "target": pl.String, "weight": pl.Float64, "mutual": pl.Boolean}
_ARC = pl.concat_str(*ENDS, "mutual", separator="\x1f")
ADDS_UP = (
    "an earlier list has this arc too, and their weights add up; "
    "if the two lists cover the same events, join them without the repeats and import that into a new topic"
)
ERASED_END = "an arc of an erased account"


class Survey(NamedTuple):
    """What a first reading of an edge list found."""

    arc_list: ArcList
    is_new: NDArray[np.bool_]  # for each row, whether the topic lacks it
    examples: list[str]  # of its accounts
    tally: Tally  # of that reading, which later ones do not touch


def survey(
    db: Database, topic: str, relation: Relation, file: ArcFile, frames: Iterable[pl.DataFrame]
) -> Survey:
    """Find the rows of a file that the topic does not hold yet. Nothing is written.

    A follow is there or not, so each is judged alone. Other arcs add up and have no ids. There, only the
    whole of an earlier list can be recognised, in any order, or the `shared_rows` of two lists.
    """
    earlier = arcs.find_lists(db, topic, [relation])
    rows, total, known_rows, hashes, examples = 0, np.zeros(1, np.uint64), 0, [], []
    for frame in frames:
        frame = _in_full(frame, file.directed)
        totals = np.cumsum(_row_digests(frame)) + total
        for each in earlier:
            if (
                rows < each.rows <= rows + frame.height
                and _hex(totals[each.rows - rows - 1]) == each.fingerprint
            ):
                known_rows = max(known_rows, each.rows)
        if earlier or relation == "follows":
            hashes.append(_hashes(frame, relation))
        rows, total = rows + frame.height, totals[-1:]
        examples = examples or frame["source"].head(100).to_list()
    tally, is_new = Tally(), np.ones(rows, np.bool_)
    tally.absorb(file.tally)
    is_new[:known_rows] = False
    if hashes and known_rows < rows:
        held = [[_hashes(frame, relation) for frame in _frames(db, each)] for each in earlier]
        lists = [pl.concat(buckets) for buckets in held if buckets]
        if relation == "follows":
            is_new &= pl.concat([*lists, *hashes])["arc"].is_first_distinct().tail(rows).to_numpy()
        elif lists:
            _find_overlaps(pl.concat(hashes), lists, is_new, tally)
    arc_list = ArcList(
        id=f"{topic}:{relation}:{_hex(total[0])}",
        topic=topic,
        relation=relation,
        file=file.path.name.encode(errors="replace").decode(),
        rows=rows,
        fingerprint=_hex(total[0]),
        directed=file.directed,
        typed_names=file.has_typed_names(),
    )
    return Survey(arc_list, is_new, examples, tally)


def _find_overlaps(
    own: pl.DataFrame, lists: list[pl.DataFrame], is_new: NDArray[np.bool_], tally: Tally
) -> None:
    """Clear `is_new` where the rows overlap an earlier list, and tell of the repeats that are left."""
    is_new &= ~shared_rows(own["row"].to_numpy(), [earlier["row"].to_numpy() for earlier in lists])
    if repeats := int(own["arc"].filter(is_new).is_in(pl.concat(lists)["arc"].implode()).sum()):
        tally.add("note", ADDS_UP, [], repeats)


def leave_out_erased(found: Survey, file: ArcFile, excluded: Exclusions) -> None:
    """Count as ignored the rows that name an erased account."""
    erase_recognised(excluded, file.handles.items())
    is_erased = pl.concat(
        frame.select(pl.any_horizontal(pl.col(ENDS).is_in(list(excluded.among(accounts_in(frame))))))
        for frame in file.batches()
    )
    rows = np.flatnonzero(is_erased.to_series().head(len(found.is_new)))
    if len(rows):
        found.is_new[rows] = False
        found.tally.usable -= len(rows)
        found.tally.add("ignored", ERASED_END, [], len(rows))


def store_rows(db: Database, found: Survey, frames: Iterable[pl.DataFrame]) -> None:
    """Store the new rows of a second reading of the file."""
    arc_list, start = found.arc_list, 0
    for frame in frames:
        # Rows that were appended since the first reading are left for the next import.
        is_new = found.is_new[start : start + frame.height]
        start += frame.height
        for bucket in _buckets(frame.head(len(is_new)).filter(is_new)):
            columns = {_ARRAYS[column.name]: column.to_list() for column in bucket}
            arcs.store_bucket(db, arc_list, arc_list.buckets, columns)
            arc_list.buckets += 1
    arcs.complete_list(db, arc_list)


def store_handles(db: Database, topic: str, handles: dict[str, str]) -> bool:
    """Store an edge list's handles by id, and return whether any bucket of them is new."""
    pairs = pl.DataFrame(
        [list(handles), list(handles.values())], dict.fromkeys(ENDS, pl.String), orient="col"
    )
    buckets = _buckets(pairs.sort("source"))
    return sum(arcs.store_handles(db, topic, *(column.to_list() for column in each)) for each in buckets) > 0


def read_lists(db: Database, lists: Sequence[ArcList]) -> pl.DataFrame:
    """Return `source`, `target` and `weight` for all the lists. An undirected link gives an arc each way."""
    frames = [frame for each in lists for frame in _frames(db, each)]
    return with_returns(pl.concat(frames, rechunk=False) if frames else pl.DataFrame(schema=_TYPES))


def _frames(db: Database, arc_list: ArcList) -> Iterator[pl.DataFrame]:
    for bucket in arcs.read_buckets(db, arc_list):
        columns = [
            pl.Series(name, bucket[array], _TYPES[name]) for name, array in _ARRAYS.items() if array in bucket
        ]
        yield _in_full(pl.DataFrame(columns), arc_list.directed)


def _in_full(frame: pl.DataFrame, directed: bool) -> pl.DataFrame:
    """Return the rows with all four columns."""
    usual = {"weight": pl.lit(1.0), "mutual": pl.lit(not directed)}
    return frame.with_columns(**{name: usual[name] for name in usual if name not in frame}).select(*_TYPES)


def _buckets(frame: pl.DataFrame) -> list[pl.DataFrame]:
    size = pl.sum_horizontal(pl.col(ENDS).str.len_bytes().cast(pl.Int64)) + _ROW_OVERHEAD
    return frame.with_columns(bucket=size.cum_sum() // BUCKET_BYTES).partition_by("bucket", include_key=False)


def _row_digests(frame: pl.DataFrame) -> NDArray[np.uint64]:
    """Hash each row. Their sum is stored, and Polars' own hash changes from one version to the next."""
    ends = frame.select(_ARC.cast(pl.Binary)).to_series()
    digests = np.fromiter(map(crc32, ends.to_list()), np.uint64, frame.height)
    # Scrambled, because plain CRCs add up to the same sum too often when two rows swap their targets.
    return _scrambled(_scrambled(digests) ^ frame["weight"].to_numpy().view(np.uint64))


def _scrambled(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Apply the finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values


def _hashes(frame: pl.DataFrame, relation: Relation) -> pl.DataFrame:
    """Hash each `arc` and, where weights count, each whole `row`."""
    arcs = frame.select("weight", arc=_ARC.hash())
    return (
        arcs.select("arc")
        if relation == "follows"
        else arcs.select("arc", row=pl.col("arc") ^ pl.col("weight").hash())
    )


def _hex(total: np.uint64) -> str:
    return f"{int(total):016x}"
