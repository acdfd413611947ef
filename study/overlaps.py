"""Where two lists of rows that have no ids are cut from one longer list. A row is given as its hash."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

# Accounts do repeat themselves, but not this many different arcs in one order, just where a file ends.
SHORTEST_OVERLAP = 3
# In a longer list, the rows of a short one could turn up in their order by chance, above all if both are sorted.
# So each different row of the short one, and each that is known from another, allows this much growth.
_GROWTH_A_ROW, _MOST_GROWTH = 0.1, 10
# Mended rows are mostly new arcs, where another week's list says the same ones again.
_MOST_REPEATS = 0.1  # for each earlier row
# Only a list that says the same over and over has more places that need a full comparison.
_PLACES_TRIED = 100


def shared_rows(rows: NDArray[np.uint64], lists: list[NDArray[np.uint64]]) -> NDArray[np.bool_]:
    """Mark those `rows` that are the same events as rows of the earlier `lists`."""
    is_shared = np.zeros(len(rows), np.bool_)
    for earlier in sorted(lists, key=len, reverse=True):
        places = np.flatnonzero(~is_shared)
        rest = rows[places]
        shared = places[_with_rows_put_in(rest, earlier, len(rows) - len(rest)) or _overlap(rest, earlier)]
        # Of a file that is mended more than once, the topic holds the first version, then each round's few rows.
        is_a_round = is_shared.any() and len(shared) == len(earlier)
        is_shared[shared] = is_a_round or len(np.unique(rows[shared])) >= SHORTEST_OVERLAP
    return is_shared


def _with_rows_put_in(rows: NDArray[np.uint64], earlier: NDArray[np.uint64], known: int) -> list[int]:
    """Find the whole earlier list in its order, as in a file whose damaged rows have been mended since."""
    if not 0 < len(earlier) <= len(rows) or not np.isin(earlier[:100], rows).all():
        return []
    growth = min(1 + _GROWTH_A_ROW * (len(np.unique(earlier)) + known), _MOST_GROWTH)
    every, place = rows[: ceil(growth * len(earlier))].tolist(), -1
    try:
        places = [place := every.index(row, place + 1) for row in earlier.tolist()]
    except ValueError:
        return []
    repeats = np.isin(rows[: place + 1], earlier).sum() - len(earlier)
    return places if repeats <= ceil(_MOST_REPEATS * len(earlier)) else []


def _overlap(rows: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> slice:
    """Find the longest run in which one list begins as the other ends, or holds the whole of it."""
    (_, from_top), (start, further_down) = _beginning(rows, earlier), _beginning(earlier, rows)
    return slice(0, from_top) if from_top >= further_down else slice(start, start + further_down)


def _beginning(inner: NDArray[np.uint64], outer: NDArray[np.uint64]) -> tuple[int, int]:
    """Return the first place from which `outer` reads as `inner` until either ends, and for how many rows."""
    if not (len(inner) and len(outer)):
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
