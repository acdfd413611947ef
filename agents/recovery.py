"""The recovery agent: keeps the stream open for the topics that want it, and records when it was not."""

import logging
import time
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from ..domain.topic import Topic
from ..sources.firehose import Firehose
from ..sources.live import RateLimited, SourceError
from ..storage.topics import end_stream, find_topic, note_change, note_problem, update_topic
from .intake import Intake
from .live_listener import DRAIN_AT_MOST, LiveListener
from .replay_listener import ReplayListener
from .scheduled import Backoff, ScheduledAgent

if TYPE_CHECKING:
    from .model import AgentModel

PERIOD = 0.1  # seconds
SAVE_EVERY = timedelta(seconds=1)
RETRY_WHEN_ASKED = timedelta(seconds=1)
CHECK_RULES_EVERY = timedelta(minutes=5)  # someone else may have deleted them

log = logging.getLogger(__name__)


class RecoveryAgent(ScheduledAgent):
    def __init__(self, host: "AgentModel") -> None:
        super().__init__(host, "recovery")
        self.intakes: dict[str, Intake] = {}
        self._stream = host.source.stream(host.store.database_id)
        self._listener = (
            ReplayListener(self.db, host.source.platform, self._stream, self.intakes, self.clock)
            if isinstance(self._stream, Firehose)
            else LiveListener(self.db, self._stream, self.intakes, self.clock)
        )
        self._subscribed: object = None  # unknown at first, since a killed host leaves its rules behind
        self._rules_problem: str | None = None
        self._after_rules_failure = Backoff(1, 60)
        self._stepped_at = self._saved_at = self._check_rules_at = self._retry_rules_at = self.clock.now()

    def work(self) -> float:
        self._attend([topic for topic in self.host.topics if topic.state == "streaming"])
        return PERIOD

    def stop(self) -> None:
        """Delete our rules, take what is on its way, and store it."""
        deadline = time.monotonic() + 2 * DRAIN_AT_MOST.total_seconds()
        self._retry_rules_at = self.clock.now()
        while self.intakes and time.monotonic() < deadline:
            self._attend([])
            time.sleep(PERIOD)

    def abandon(self) -> None:
        """Hang up and store what has come. The rules are left, since another host may have taken over."""
        self._listener.close()

    def hang_up(self) -> None:
        self._listener.hang_up("the agents lost touch with the database")

    def _attend(self, streaming: list[Topic]) -> None:
        now = self.clock.now()
        elapsed, self._stepped_at = (now - self._stepped_at).total_seconds(), now
        topics = {topic.name: topic for topic in streaming}
        for intake in self.intakes.values():
            if intake.left_at is None:
                intake.pass_time(elapsed)
            self._listener.keep_time(intake, elapsed)
        for name in topics.keys() - self.intakes.keys():
            self._open(name)
        for name, intake in self.intakes.items():
            if intake.left_at is None:
                earlier, intake.topic = intake.topic, topics.get(name, intake.topic)
                if earlier.asked_at != intake.topic.asked_at:
                    self._try_again()
                reason = intake.limit_reached()
                if reason and end_stream(self.db, name, now, reason):
                    log.info("The stream of %s has ended: %s.", name, reason)
                if reason or name not in topics:
                    intake.left_at, intake.quiet_for = now, 0.0
        self._subscribe(now)
        self._close_drained()
        if self._may_connect():
            self._listener.keep_connected()
        elif not self.intakes and self._listener.is_running:
            self._listener.hang_up()
        if now - self._saved_at >= SAVE_EVERY:
            self._saved_at = now
            for intake in self.intakes.values():
                self._save(intake)

    def _may_connect(self) -> bool:
        intakes = self.intakes.values()
        # With rules that are out of date, the stream would bill for a topic that has ended.
        wanted = self._rules_problem is None and any(intake.left_at is None for intake in intakes)
        return wanted and self.host.is_leased() and not any(intake.meter.out_of_money for intake in intakes)

    def _open(self, name: str) -> None:
        # A host that was killed may have stored posts without saying so.
        note_change(self.db, [name])
        topic = find_topic(self.db, name)
        if topic and topic.state == "streaming":
            self.intakes[name] = Intake(self.db, topic, self._stream.message_cost, self.clock.now())
            self._listener.keep_time(self.intakes[name], 0.0)
            self._try_again()

    def _try_again(self) -> None:
        """Cut a long wait short, because somebody has started a crawl and so may have mended its cause."""
        self._listener.forget_refusal()
        self._retry_rules_at = min(self._retry_rules_at, self.clock.now() + RETRY_WHEN_ASKED)

    def _subscribe(self, now: datetime) -> None:
        staying = [intake for intake in self.intakes.values() if intake.left_at is None]
        wanted = [
            (each.topic.name, each.topic.crawl.keywords, each.topic.crawl.languages) for each in staying
        ]
        is_due = wanted != self._subscribed or (staying and now >= self._check_rules_at)
        if not is_due or now < self._retry_rules_at:
            return
        try:
            rejected = self._stream.subscribe([intake.topic for intake in staying])
        except SourceError as error:
            wait = (isinstance(error, RateLimited) and error.wait) or self._after_rules_failure.next()
            self._retry_rules_at, self._rules_problem = now + timedelta(seconds=wait), str(error)
            if any(intake.left_at for intake in self.intakes.values()):
                # Its rules are still in force, so only hanging up stops a topic from being billed.
                self._listener.hang_up(str(error))
            return
        self._after_rules_failure.reset()
        for intake in staying:
            if intake.topic.name in self._stream.lapsed:
                # The stream has looked healthy all along, but without the topic's posts since some time after this.
                intake.heard_at = intake.heard_at and min(
                    intake.heard_at, self._check_rules_at - CHECK_RULES_EVERY
                )
                intake.subscribed_at, intake.gap_reason = None, "somebody else had deleted its rules"
        self._subscribed, self._rules_problem, self._check_rules_at = wanted, None, now + CHECK_RULES_EVERY
        for intake in staying:
            intake.subscribed_at = intake.subscribed_at or self.clock.now()
        for name, reason in rejected.items():
            update_topic(self.db, name, if_state="streaming", state="paused", **{"problems.stream": reason})
            self.intakes[name].left_at = now

    def _close_drained(self) -> None:
        for name, intake in list(self.intakes.items()):
            if intake.left_at is None or self._listener.is_still_coming(intake):
                continue
            # Not while MongoDB is down and the reader is stuck: the other agents must go on.
            if not self._listener.receiving.acquire(timeout=1):
                continue
            try:
                if not self._listener.wait_until_stored(timeout=2):
                    continue
                intake.meter.settle()
                # A topic that was only paused gets its gap when it goes on.
                if (topic := find_topic(self.db, name)) and topic.stream_ended_at:
                    self._listener.record_missed_end(intake, topic.stream_ended_at)
                self._save(intake)
                del self.intakes[name]
            finally:
                self._listener.receiving.release()

    def _save(self, intake: Intake) -> None:
        progress = {"heard_at": intake.heard_at, "streamed_for": intake.streamed_for}
        if position := intake.position:  # the listener may be storing the first one just now
            progress["position"] = position
        update_topic(self.db, intake.topic.name, **progress)
        if intake.left_at is None:
            failure = self._listener.failure
            note_problem(self.db, intake.topic, "stream", self._rules_problem or (failure and str(failure)))
