"""Run independent pieces of work on the available cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    """Return how many cores this process may use, or NUMBA_NUM_THREADS if that is set."""
    from numba.core import config  # on use, since commands that only read results never load Numba

    return config.NUMBA_NUM_THREADS  # pyright: ignore[reportAttributeAccessIssue]


def in_parallel(
    work: Callable[[Piece], Outcome], pieces: Iterable[Piece], *, threaded: bool = True
) -> list[Outcome]:
    """Return ``work(piece)`` for each piece, in order. `work` should spend its time in `nogil` kernels.

    Where it may be too brief for threads to pay, the caller says so with `threaded`.
    The pool lasts for one call and Numba's own threading layer is never used, because queue workers fork.
    """
    pieces = list(pieces)
    n_helpers = min(thread_count(), len(pieces)) - 1 if threaded and len(pieces) > 1 else 0
    if n_helpers < 1:
        return [work(piece) for piece in pieces]
    pool = ThreadPoolExecutor(n_helpers)
    try:
        offered = {index: pool.submit(work, pieces[index]) for index in range(1, len(pieces))}
        # The caller already has a core, so it takes each piece that no helper has begun.
        own = {
            index: work(piece) for index, piece in enumerate(pieces) if index == 0 or offered[index].cancel()
        }
        return [own[index] if index in own else offered[index].result() for index in range(len(pieces))]
    finally:
        pool.shutdown(cancel_futures=True)
