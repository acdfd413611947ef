"""A message of a replayable stream that cannot be read is asked for again, and given up if it comes back so."""

import time

from ..sources.firehose import Batch

REPLAYS_OF_DAMAGE = 3
REPLAY_DAMAGE_AFTER = 2.0  # seconds, so that several damaged messages share one replay


class Damage:
    def __init__(self) -> None:
        self._suspects: set[int] = set()  # the hashes of those being asked for again
        self._new: set[int] = set()
        self._replays = self._replaying_until = 0
        self._since: float | None = None

    @property
    def is_pending(self) -> bool:
        return self._since is not None

    def on_connect(self) -> None:
        if self.is_pending:
            self._suspects, self._new, self._since = self._suspects | self._new, set(), None
            self._replays += 1

    def is_lost(self, batch: Batch) -> bool:
        """Take note of a batch, and tell whether something in it is given up."""
        if batch.damaged - self._suspects and self._replays < REPLAYS_OF_DAMAGE:
            self._since = self._since or time.monotonic()
        if self.is_pending:
            self._new |= batch.damaged
            self._replaying_until = batch.last.time_us if batch.last else self._replaying_until
            return False
        if not batch.damaged and (batch.last is None or batch.last.time_us >= self._replaying_until):
            self._suspects, self._replays = set(), 0
        return bool(batch.damaged)

    def is_replay_due(self, batch: Batch) -> bool:
        return self._since is not None and (
            not batch.events or time.monotonic() - self._since > REPLAY_DAMAGE_AFTER
        )
