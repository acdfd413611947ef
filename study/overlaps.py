"""Where two lists of rows that have no ids are cut from one longer list. A row is given as its hash."""

import numpy as np
from numpy.typing import NDArray

# Accounts do repeat themselves, but not this many different arcs in one order, just where a file ends.
SHORTEST_OVERLAP = 3
# In a much longer list, the rows of a short one could turn up in their order by chance.
_MOST_GROWTH = 10
# Only a list that says the same over and over has more places that need a full comparison.
_PLACES_TRIED = 100


def shared_rows(rows: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> slice | list[int]:
    """Return the places of those `rows` that are the same events as rows of an `earlier` list."""
    shared = _with_rows_put_in(rows, earlier) or _overlap(rows, earlier)
    return shared if len(np.unique(rows[shared])) >= SHORTEST_OVERLAP else []


def _with_rows_put_in(rows: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> list[int]:
    """Find the whole earlier list in its order, as in a file whose damaged rows have been mended since."""
    if not len(earlier) <= len(rows) <= _MOST_GROWTH * len(earlier) or not np.isin(earlier[:100], rows).all():
        return []
    every, place = rows.tolist(), -1
    try:
        return [place := every.index(row, place + 1) for row in earlier.tolist()]
    except ValueError:
        return []


def _overlap(rows: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> slice:
    """Find the longest run in which one list begins as the other ends, or holds the whole of it."""
    (_, from_top), (start, further_down) = _beginning(rows, earlier), _beginning(earlier, rows)
    return slice(0, from_top) if from_top >= further_down else slice(start, start + further_down)


def _beginning(inner: NDArray[np.uint64], outer: NDArray[np.uint64]) -> tuple[int, int]:
    """Return the first place from which `outer` reads as `inner` until either ends, and for how many rows."""
    if not len(inner):
        return 0, 0
    starts = np.flatnonzero(outer == inner[0])
    lengths = np.minimum(len(outer) - starts, len(inner))
    for probe in (lengths - 1, lengths // 2, lengths // 4):
        lengths = np.where(outer[starts + probe] == inner[probe], lengths, 0)
    for place in np.flatnonzero(lengths)[:_PLACES_TRIED]:
        start, length = int(starts[place]), int(lengths[place])
        if np.array_equal(outer[start : start + length], inner[:length]):
            return start, length
    return 0, 0
