"""Where two lists of rows that have no ids are cut from one longer list. A row is given as its hash."""

import numpy as np
from numpy.typing import NDArray

# Accounts do repeat themselves, but not this many different arcs in one order, just where a file ends.
SHORTEST_OVERLAP = 3
# Only a list that says the same over and over has more places that need a full comparison.
_PLACES_TRIED = 100


def shared_rows(rows: NDArray[np.uint64], earlier: NDArray[np.uint64]) -> slice:
    """Return the longest run of `rows` such that, with the two lists laid side by side there, all rows agree.

    So one list begins as the other ends, or holds the whole of it.
    """
    (_, from_top), (start, further_down) = _beginning(rows, earlier), _beginning(earlier, rows)
    longest = slice(0, from_top) if from_top >= further_down else slice(start, start + further_down)
    return longest if len(np.unique(rows[longest][:1000])) >= SHORTEST_OVERLAP else slice(0, 0)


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
