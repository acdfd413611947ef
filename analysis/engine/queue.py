"""The nodes that wait for their turn to move, in a ring that has room for each node once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..partitions import Whole
from .levels import Label, Labels, Level
from .prefetch import AHEAD, prefetch_row


class Queue(NamedTuple):
    """Its head, and how many are waiting, are left to the kernel, which keeps them in registers."""

    ring: Labels
    is_queued: NDArray[np.bool_]


def queue_of(nodes: Labels, n_nodes: int) -> Queue:
    queue = Queue(np.empty(n_nodes, dtype=np.uint32), np.zeros(n_nodes, dtype=np.bool_))
    queue.ring[: len(nodes)] = nodes
    queue.is_queued[nodes] = True
    return queue


@kernel
def take_turn(queue: Queue, head: Whole, waiting: int, level: Level) -> tuple[Label, int]:
    """Return the node at the head, and the next head."""
    ring = queue.ring
    if waiting > AHEAD and head + AHEAD < len(ring):
        prefetch_row(level.indptr, level.targets, level.weights, ring[head + AHEAD])
    queue.is_queued[ring[head]] = False
    return ring[head], head + 1 if head + 1 < len(ring) else 0


@kernel
def queue_neighbours(
    queue: Queue, head: Whole, waiting: int, level: Level, labels: Labels, mover: Label
) -> int:
    """Queue the mover's neighbours outside its new community, and return how many nodes now wait."""
    ring, is_queued = queue
    for link in range(level.indptr[mover], level.indptr[mover + 1]):
        neighbour = level.targets[link]
        if not is_queued[neighbour] and labels[neighbour] != labels[mover]:
            is_queued[neighbour] = True
            tail = head + waiting
            ring[tail if tail < len(ring) else tail - len(ring)] = neighbour
            waiting += 1
    return waiting
