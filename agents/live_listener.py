"""Listen to a stream that bills each message and cannot be replayed, as X's. Whatever is missed is a gap."""

from datetime import datetime, timedelta

from pymongo.errors import PyMongoError

from ..domain.clock import Clock
from ..domain.topic import Search
from ..sources.live import Delivery, Stream
from ..storage.schema import Database
from ..storage.topics import last_gap, record_gap, update_topic
from .inbox import Inbox
from .intake import Intake
from .listener import PATIENCE, Listener

# After its rules are deleted, a topic still takes the posts on their way: until they stop, or at most this long.
DRAIN_QUIET = 0.4  # seconds
DRAIN_AT_MOST = timedelta(seconds=8)
# X delivers 99% of posts within 7 s. So a break also loses posts that were written a little before it.
DELIVERY_DELAY = timedelta(seconds=10)
OVERDUE = timedelta(seconds=25)  # X shows a sign of life every 20 s


class LiveListener(Listener):
    """Reads the stream into an inbox, charging each message to its topics as it arrives."""

    def __init__(self, db: Database, stream: Stream, intakes: dict[str, Intake], clock: Clock) -> None:
        super().__init__(db, intakes, clock, stream.hang_up)
        self._stream = stream
        self._inbox = Inbox()
        self._held_up_for = 0.0  # seconds that the last message took, in which the stream was not read

    def keep_time(self, intake: Intake, elapsed: float) -> None:
        stored_until, unbroken_since = self._inbox.stored_until, self.unbroken_since
        intake.is_cut_off = False
        if unbroken_since is None or intake.subscribed_at is None:
            intake.is_cut_off = intake.without_posts_for - intake.quiet_for >= PATIENCE
            intake.gap_reason = intake.gap_reason or self.break_reason
            return
        if self._inbox.is_stored or intake.left_at:
            intake.quiet_for += elapsed
        covered_since = max(unbroken_since, intake.subscribed_at)
        if intake.covered_since != covered_since:
            if intake.heard_at is None:
                self._plan_seed(intake, covered_since)
            self._record_gap(intake, covered_since)
            intake.covered_since = intake.heard_at = covered_since
            intake.gap_reason = None
            if intake.left_at is None:
                name = intake.topic.name
                update_topic(self._db, name, if_state="streaming", gap_reason=None, heard_at=covered_since)
        if stored_until and intake.heard_at:
            intake.heard_at = max(intake.heard_at, min(stored_until, intake.left_at or stored_until))

    def is_still_coming(self, intake: Intake) -> bool:
        in_time = intake.left_at is not None and self._clock.now() - intake.left_at < DRAIN_AT_MOST
        return in_time and self.unbroken_since is not None and intake.quiet_for < DRAIN_QUIET

    def wait_until_stored(self, timeout: float) -> bool:
        return self._inbox.wait_until_stored(timeout)

    def record_missed_end(self, intake: Intake, ended_at: datetime) -> None:
        if intake.heard_at and ended_at - intake.heard_at > OVERDUE:
            intake.gap_reason = intake.gap_reason or self.break_reason or "the stream had stalled"
        if intake.gap_reason or intake.covered_since is None:
            self._record_gap(intake, ended_at)

    def close(self) -> None:
        self.hang_up()
        self._inbox.close()
        super().close()

    def _plan_seed(self, intake: Intake, end: datetime) -> None:
        crawl = intake.topic.crawl
        if crawl.search and intake.topic.seed is None:
            update_topic(
                self._db, intake.topic.name, seed=Search(end - timedelta(seconds=crawl.look_back), end)
            )

    def _record_gap(self, intake: Intake, end: datetime) -> None:
        topic = intake.topic
        if intake.heard_at or (self.broken_at and self.broken_at >= intake.opened_at):
            start = (intake.heard_at or intake.opened_at) - DELIVERY_DELAY
            reason = intake.gap_reason or self.break_reason or "the agents were not running"
        elif end - intake.opened_at > DELIVERY_DELAY:
            start, reason = intake.opened_at, "the stream could not be opened"
        else:
            return
        if last := last_gap(self._db, topic.name):
            start = max(start, last["end"])
        if start < end:
            record_gap(self._db, topic.name, start, end, reason)

    def _read(self) -> None:
        try:
            self._stream.listen(self._on_connect, self._on_delivery)
        except PyMongoError:
            self._write_off_unread()
            raise
        self._write_off_unread()

    def _write_off_unread(self) -> None:
        with self.receiving:
            for intake in list(self._intakes.values()):
                intake.meter.write_off(self._held_up_for)

    def _on_delivery(self, delivery: Delivery) -> None:
        now = self._clock.now()
        if delivery.damaged:
            self.break_reason, self.broken_at, self.unbroken_since = "a message was damaged", now, now
            return
        with self.receiving:
            try:
                self._admit(delivery, now)
            finally:
                self._held_up_for = (self._clock.now() - now).total_seconds()

    def _admit(self, delivery: Delivery, now: datetime) -> None:
        intakes = [intake for name in delivery.topics if (intake := self._intakes.get(name))]
        admitting = [intake for intake in intakes if not intake.is_full]
        self._inbox.put(now, delivery.parsed, admitting)
        for intake in admitting:
            intake.admitted += len(delivery.parsed.posts)
            intake.note_post()
        for intake in intakes:
            intake.meter.pay(delivery.cost)
        if any(intake.meter.out_of_money for intake in intakes):
            self.broken_at = now
            self.hang_up("the stream was cut to hold a topic's budget")
        elif any(intake.is_full for intake in admitting):
            self._check_limits_on_posts(admitting)

    def _check_limits_on_posts(self, intakes: list[Intake]) -> None:
        # Some of the posts admitted may have been repeats, which only the database can tell.
        self._inbox.wait_until_stored()
        for intake in intakes:
            intake.admitted = intake.stored
        if all(intake.is_full for intake in list(self._intakes.values())):
            self.hang_up()
