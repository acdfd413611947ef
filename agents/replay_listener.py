"""Listen to a stream that can be replayed, as Bluesky's.

Each batch is stored before the next is read, and only then do the topics' positions pass it. So there is no
queue to grow while MongoDB is down: the connection is dropped, and the next one begins at the oldest position.
"""

import time
from contextlib import closing
from datetime import datetime, timedelta

from ..domain.activity import Position
from ..domain.clock import Clock
from ..sources.firehose import Batch, Firehose
from ..storage.schema import Database
from ..storage.topics import forget_gap, last_gap, record_gap, update_topic
from .applying import apply_batch
from .damage import REPLAY_DAMAGE_AFTER, Damage
from .intake import Intake
from .listener import PATIENCE, Listener

# A new connection replays the last event. Silence after that shows that the old one was quiet, and not stalled.
CONFIRMING_SILENCE = 0.7  # seconds
# One that sends nothing at all shows nothing. After so many of them a crawl that is due to end does, with a gap.
SILENCE_BEFORE_REPLAY = 5.0  # seconds
MUTE_CONNECTIONS = 2
# The real stream never pauses. Once so many batches in a row have had events, a short silence is a stall.
STEADY_BATCHES = 8
STALL = 2.0  # seconds
DAMAGED = "a message was damaged"
ENDED_BEHIND = "the crawl ended while it was behind the stream; resuming it soon fills this in"


class ReplayListener(Listener):
    longest_wait = 60.0

    def __init__(
        self, db: Database, platform: str, firehose: Firehose, intakes: dict[str, Intake], clock: Clock
    ) -> None:
        super().__init__(db, intakes, clock, firehose.hang_up)
        self._platform, self._firehose = platform, firehose
        self._damage = Damage()
        self._batch_at = self._progress_at = clock.now()
        self._progress_to: datetime | None = None  # the stream's own time at `_progress_at`
        self._mute_connections = 0  # in a row
        # These describe one connection.
        self._riders: set[Intake] = set()  # that have had every batch since their position
        self._resuming: set[Intake] = set()  # for which the first event will show whether any were missed
        self._confirming: set[Intake] = set()  # whose time was up already when it was opened
        self._event_at = 0.0
        self._is_mute = True
        self._batches_in_a_row = 0  # with events, and kept once it shows a steady stream

    def keep_time(self, intake: Intake, elapsed: float) -> None:
        stuck_for = (self._clock.now() - max(self._progress_at, intake.opened_at)).total_seconds()
        intake.is_cut_off = stuck_for > PATIENCE and self.failure is not None
        if intake.is_cut_off:
            intake.is_behind = False
        elif intake not in self._riders or self.unbroken_since is None:
            intake.is_behind = True

    def record_missed_end(self, intake: Intake, ended_at: datetime) -> None:
        start = intake.position.time if intake.position else intake.opened_at
        is_behind = ended_at - (intake.heard_at or start) > timedelta(seconds=REPLAY_DAMAGE_AFTER)
        if is_behind or intake.is_cut_off or self._mute_connections or self._damage.is_pending:
            record_gap(self._db, intake.topic.name, start, ended_at, ENDED_BEHIND)

    def _staying(self) -> set[Intake]:
        intakes = list(self._intakes.values())
        return {each for each in intakes if each.subscribed_at and not each.left_at and not each.is_full}

    def _read(self) -> None:
        while self._wanted and self._read_one_connection():
            pass

    def _read_one_connection(self) -> bool:
        """Return whether another connection is needed at once, from an earlier position."""
        with self.receiving:
            self._riders = self._staying()
            for intake in self._riders:
                intake.recount()  # a write may have failed part-way
                intake.admitted = intake.stored
        self._resuming = {intake for intake in self._riders if intake.position}
        self._confirming = {intake for intake in self._riders if intake.time_limit_reached()}
        if not self._confirming:
            self._mute_connections = 0
        positions = [intake.position for intake in self._riders if intake.position]
        start = min(positions, key=lambda position: position.time_us, default=None)
        if start and self._progress_to:
            self._progress_to = min(
                self._progress_to, start.time
            )  # a topic may have joined from further back
        with closing(self._firehose.read(start, self._on_connect)) as batches:
            for batch in batches:
                with self.receiving:
                    if not self._wanted:
                        return False
                    if not self._board(batch) or not self._take(batch):
                        return True
        return False

    def _on_connect(self) -> None:
        super()._on_connect()
        self._damage.on_connect()
        self._batch_at, self._event_at = self._clock.now(), time.monotonic()
        self._is_mute, self._batches_in_a_row = True, 0
        for intake in self._riders:
            self._anchor(intake, self._batch_at)

    def _anchor(self, intake: Intake, now: datetime) -> None:
        """Store a topic's first position at once. Without it, a host that takes over would begin at the present."""
        intake.position = intake.position or Position.at(now)
        if intake.topic.position is None:
            update_topic(self._db, intake.topic.name, position=intake.position)

    def _board(self, batch: Batch) -> bool:
        """Let new topics join. One that has a position of its own cannot, since it would miss the time between."""
        staying = {intake for intake in self._staying() if intake.topic.name in batch.topics}
        if any(intake.position for intake in staying - self._riders):
            return False
        for intake in staying - self._riders:
            self._anchor(intake, self._clock.now())
        self._riders = staying
        return True

    def _take(self, batch: Batch) -> bool:
        """Store a batch, and return whether the connection can go on."""
        self._check_resumption(batch)
        before = {intake: intake.stored for intake in self._riders}
        self._riders = apply_batch(self._db, self._platform, batch, self._riders, self._clock.now())
        now = self._clock.now()
        elapsed, self._batch_at = (now - self._batch_at).total_seconds(), now
        self._note_progress(batch, now)
        is_lost = self._damage.is_lost(batch)
        for intake in self._riders:
            if is_lost:
                self._record_damage(intake, batch.last.time if batch.last else now)
            if has_new_posts := intake.stored > before[intake]:
                intake.note_post()
                self._confirming.discard(intake)
            self._advance(intake, batch, now)
            # Only now, or the agent could end the topic before it is known to be behind.
            if batch.ended_live and not has_new_posts:
                intake.quiet_for += min(elapsed, 1.0)  # a slow write is not silence
        return not (self._damage.is_replay_due(batch) or (not batch.events and self._is_silence_in_doubt()))

    def _is_silence_in_doubt(self) -> bool:
        """Tell whether it takes a new connection to show that nothing is being missed."""
        if any(intake.time_limit_reached() for intake in self._riders - self._confirming):
            return True
        if self._is_mute and self._confirming and self._silent_for > SILENCE_BEFORE_REPLAY:
            self._mute_connections += 1
            return self._mute_connections < MUTE_CONNECTIONS
        return self._batches_in_a_row >= STEADY_BATCHES and self._silent_for > STALL

    @property
    def _silent_for(self) -> float:
        return time.monotonic() - self._event_at

    def _note_progress(self, batch: Batch, now: datetime) -> None:
        """Connections that keep breaking make progress only if they reach the present, or gain on it."""
        if batch.events:
            self._event_at, self._is_mute, self._mute_connections = time.monotonic(), False, 0
            self._batches_in_a_row += 1
        elif self._batches_in_a_row < STEADY_BATCHES:
            self._batches_in_a_row = 0
        if batch.last:
            gained = (batch.last.time - (self._progress_to or batch.last.time)).total_seconds()
            # No more than the patience, or the hours in which no topic was streaming would count.
            waited = min((now - self._progress_at).total_seconds(), PATIENCE)
            if batch.ended_live or not self._progress_to or gained > 2 * waited:
                self._progress_at, self._progress_to = now, batch.last.time
        elif not self._is_mute and self._silent_for > CONFIRMING_SILENCE:
            self._progress_at = now

    def _record_damage(self, intake: Intake, end: datetime) -> None:
        assert intake.position is not None
        name, start = intake.topic.name, intake.position.time
        if end >= start:
            last = last_gap(self._db, name)
            # A run of damaged batches is one gap.
            if (
                last
                and last["reason"] == DAMAGED
                and start - last["end"] < timedelta(seconds=REPLAY_DAMAGE_AFTER)
            ):
                start, end = min(start, last["start"]), max(end, last["end"])
            record_gap(self._db, name, start, end, DAMAGED)

    def _advance(self, intake: Intake, batch: Batch, now: datetime) -> None:
        assert intake.position is not None
        if self._damage.is_pending:
            intake.is_behind = True
            return
        # While older events are replayed for another topic, this one's position stays ahead of them.
        if batch.last and (batch.began_live or batch.last.time_us >= intake.position.time_us):
            intake.position = batch.last
        if batch.events:
            intake.heard_at = now if batch.ended_live else intake.position.time
            intake.is_behind = not batch.ended_live
        elif self._is_mute:
            intake.is_behind = not (self._mute_connections >= MUTE_CONNECTIONS and intake in self._confirming)
        else:
            intake.heard_at = now
            intake.is_behind = not (self._silent_for > CONFIRMING_SILENCE and intake in self._confirming)

    def _check_resumption(self, batch: Batch) -> None:
        """Store a gap for each topic whose position the server no longer has, which it need not tell us."""
        now = self._clock.now()
        for intake in self._resuming & self._riders:
            position, name = intake.position, intake.topic.name
            assert position is not None
            # By our own clock too, since a server may play a recording with its old times.
            absence = now - max(position.time, intake.heard_at or position.time)
            is_too_old = batch.is_outdated or absence > self._firehose.retention
            if batch.first:
                # A replay begins at or before the event that a position names, unless that is gone.
                is_missed = batch.first.time_us > position.time_us and (
                    is_too_old or position.server is not None
                )
            else:
                is_missed = is_too_old
            if is_missed:
                reason = "the stream was not read for longer than the platform can replay"
                record_gap(self._db, name, position.time, batch.first.time if batch.first else now, reason)
            elif batch.first:
                forget_gap(self._db, name, position.time, ENDED_BEHIND)
        if batch.first:
            self._resuming = set()
