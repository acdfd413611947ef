"""A network with the settings, the random numbers and the room to test groups in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from ...randomness import RandomState, next_bits
from ...threads import in_parallel
from .cleanup import SCREENING, clean, effort_for
from .growth import develop
from .network import Network, Nodes, Tally, induced, new_tally

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

SHARES = 16  # fixed, so that the result does not depend on the number of threads


@dataclass(frozen=True)
class Tester:
    """Serves one thread at a time."""

    network: Network
    threshold: float
    coverage: float
    state: RandomState
    tally: Tally
    threaded: bool  # whether `each` may use all cores

    def check(self, group: Nodes, least: int = 0, *, briefly: bool = False) -> Nodes:
        """Return the significant part of `group`, or nothing if that has fewer than `least` nodes."""
        effort = SCREENING if briefly else effort_for(len(group))
        return clean(self.network, group, False, effort, least, self.threshold, self.tally, self.state)

    def develop(self, group: Nodes) -> Nodes:
        """Return the module that grows from `group`, which may be empty."""
        return develop(self.network, group, self.threshold, self.tally, self.state)

    def within(self, nodes: Nodes) -> Self:
        """Return a tester for the links among `nodes`, in which node i is ``nodes[i]``."""
        network = induced(self.network, nodes, self.tally)
        return replace(self, network=network, tally=new_tally(len(nodes)), threaded=False)

    def each(self, work: Callable[[Self, Piece], Outcome], pieces: Sequence[Piece]) -> list[Outcome]:
        """Return ``work(tester, piece)`` for each piece, in order."""
        if not self.threaded or len(pieces) <= 1:
            return [work(self, piece) for piece in pieces]
        states = [np.array([next_bits(self.state)], dtype=np.uint64) for _ in pieces[:SHARES]]

        def work_share(share: int) -> list[Outcome]:
            tester = replace(
                self, state=states[share], tally=new_tally(len(self.tally.slots)), threaded=False
            )
            return tester.each(work, pieces[share::SHARES])

        shares = in_parallel(work_share, range(len(states)))
        return [shares[place % SHARES][place // SHARES] for place in range(len(pieces))]
