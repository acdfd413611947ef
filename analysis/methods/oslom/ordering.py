"""Order scores in place. NumPy's routines would allocate at every step, and take seconds to compile."""

import numpy as np
from numpy.typing import NDArray

from ...compiling import kernel
from ...partitions import Whole


@kernel
def select(values: NDArray[np.float64], count: int, rank: int) -> float:
    """Return the value of that rank among the first `count`, and leave none that is lower after it (Hoare)."""
    first, last = 0, count - 1
    while first < last:
        pivot, up, down = values[rank], first, last
        while up <= down:
            while values[up] < pivot:
                up += 1
            while values[down] > pivot:
                down -= 1
            if up <= down:
                values[up], values[down] = values[down], values[up]
                up, down = up + 1, down - 1
        if down < rank:
            first = up
        if rank < up:
            last = down
    return values[rank]


@kernel
def sort_by_score(scores: NDArray[np.float64], items: NDArray[np.int32], count: Whole) -> None:
    """Sort the first `count` scores, rising, and their items with them (Shell)."""
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for start in range(gap, count):
            place, score, item = start, scores[start], items[start]
            while place >= gap and scores[place - gap] > score:
                scores[place], items[place] = scores[place - gap], items[place - gap]
                place -= gap
            scores[place], items[place] = score, item
