"""Checks, conventions and array routines for community labels and memberships."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..domain.errors import InputError
from .detection import UNASSIGNED

Whole = Any  # an integer of any width that a kernel passes on, which type checkers often take for an array


def checked_labels(labels: ArrayLike, n_nodes: int) -> NDArray[np.int64]:
    """Return `labels` as an array, after checking that it holds one community number for each node."""
    if isinstance(labels, list | tuple) and labels and isinstance(labels[0], Collection):
        raise InputError("Give one community number for each account, or the whole result of detect.")
    labels = np.asarray(labels)
    if labels.shape != (n_nodes,):
        raise InputError(
            f"Got {labels.size:,} labels for {n_nodes:,} accounts. Give one label for each account; "
            "if the graph was filtered after detection, detect the communities again."
        )
    if n_nodes and (labels.dtype.kind not in "iub" or labels.min() < UNASSIGNED):
        raise InputError("Community labels must be whole numbers from 0 up, or -1 for an unassigned account.")
    return labels.astype(np.int64, copy=False)


def each_alone(labels: NDArray[Any]) -> NDArray[np.int64]:
    """Number the communities 0, 1, ... in the labels' order, then give each unassigned node its own."""
    assigned = labels != UNASSIGNED
    given = labels[assigned]
    if given.max(initial=0) < len(labels):
        given = np.cumsum(np.bincount(given) > 0)[given] - 1
    else:
        given = np.unique(given, return_inverse=True)[1]
    if len(given) == len(labels):
        return given
    numbers = given.max(initial=-1) + np.cumsum(~assigned)
    numbers[assigned] = given
    return numbers


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Return ``range(start, start + length)`` for each start and length, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)


def run_starts(owners: NDArray[Any], n_owners: int) -> NDArray[np.int64]:
    """Return where each owner's entries begin, and the last end, once the entries are sorted by owner."""
    return np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=n_owners))])


def pair_counts(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[np.int64], ...]:
    """Return the distinct pairs of labels from 0 up, as two columns in no set order, and how often each occurs."""
    # Two partitions of one graph mostly agree. Those with their label's usual partner need no sorting.
    partner = np.zeros(first.max(initial=0) + 1, dtype=second.dtype)
    partner[first] = second
    is_other = partner.take(first) != second
    others = first[is_other].astype(np.int64)
    counts = np.bincount(first, minlength=len(partner)) - np.bincount(others, minlength=len(partner))
    used = np.flatnonzero(counts)
    keys, other_counts = np.unique(others << 32 | second[is_other], return_counts=True)
    return (
        np.append(used, keys >> 32),
        np.append(partner[used], keys % 2**32),
        np.append(counts[used], other_counts),
    )


def sorted_pairs(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return two columns of 32-bit numbers, ordered by the first and then by the second."""
    keys = first.astype(np.int64) << 32 | second
    if np.any(keys[1:] < keys[:-1]):
        keys.sort()
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
