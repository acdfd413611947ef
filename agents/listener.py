"""The thread that reads a stream, and when to connect again after it fails."""

import logging
import threading
from collections.abc import Callable
from datetime import datetime, timedelta

from pymongo.errors import PyMongoError

from ..domain.clock import Clock
from ..domain.errors import FlockmapError
from ..sources.live import RateLimited, Refused, Unreachable
from ..storage.schema import Database
from .intake import Intake
from .scheduled import Backoff

# A server that accepts and closes at once must not reset the waits, so only a connection this old does.
HEALTHY = timedelta(seconds=25)
AFTER_REFUSAL = 300.0  # seconds
PATIENCE = 45.0  # seconds for which a crawl that is due to end waits for a failing stream

log = logging.getLogger(__name__)


class Listener:
    """Feeds `intakes` from a stream, and accounts for the times when it could not."""

    longest_wait = 320.0  # seconds, after the server has answered with an error; X asks for this

    def __init__(
        self, db: Database, intakes: dict[str, Intake], clock: Clock, end_connection: Callable[[], None]
    ) -> None:
        self._db, self._intakes, self._clock, self._end_connection = db, intakes, clock, end_connection
        self._thread: threading.Thread | None = None
        self._wanted = False
        self._retry_at = clock.now()
        self._after_network, self._after_error = Backoff(0.25, 16), Backoff(2, self.longest_wait)
        self.receiving = threading.Lock()  # held while something is being handed to the intakes
        self.unbroken_since: datetime | None = None  # None while not connected
        self.break_reason: str | None = None
        self.broken_at: datetime | None = None
        self.failure: Exception | None = None

    def keep_time(self, intake: Intake, elapsed: float) -> None:
        """Bring the intake's timers and gaps up to date. The agent calls this several times a second."""
        raise NotImplementedError

    def is_still_coming(self, intake: Intake) -> bool:
        """Tell whether a topic that has left must wait for posts that are on their way."""
        return False

    def wait_until_stored(self, timeout: float) -> bool:
        return True

    def record_missed_end(self, intake: Intake, ended_at: datetime) -> None:
        """Store a gap if a topic's stream ended while its posts were being missed."""
        raise NotImplementedError

    def _read(self) -> None:
        """Connect, and return after `hang_up`. Any other end raises."""
        raise NotImplementedError

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def keep_connected(self) -> None:
        if not self.is_running and self._clock.now() >= self._retry_at:
            self._wanted = True
            self._thread = threading.Thread(target=self._listen, name="stream", daemon=True)
            self._thread.start()

    def forget_refusal(self) -> None:
        if isinstance(self.failure, Refused):
            self._retry_at, self.failure = self._clock.now(), None

    def hang_up(self, reason: str | None = None) -> None:
        self._wanted = False
        self.break_reason = reason
        self._end_connection()

    def close(self) -> None:
        self.hang_up()
        if self._thread:
            self._thread.join(timeout=2)

    def _listen(self) -> None:
        started = self._clock.now()
        try:
            self._read()
        except Exception as error:
            now = self._clock.now()
            if self.unbroken_since and now - started >= HEALTHY:
                self._after_network.reset()
                self._after_error.reset()
            wait = self._wait_after(error)
            log.info(
                "The stream is down, and will be opened again in %.3g s: %s",
                wait,
                error,
                exc_info=not isinstance(error, FlockmapError | PyMongoError),
            )
            self._retry_at = now + timedelta(seconds=wait)
            self.failure = error
            if self.unbroken_since:
                self.break_reason, self.broken_at = str(error), now
        finally:
            self.unbroken_since = None

    def _wait_after(self, error: Exception) -> float:
        if isinstance(error, RateLimited) and error.wait:
            return error.wait
        if isinstance(error, Refused):
            return AFTER_REFUSAL
        is_passing = isinstance(error, Unreachable | PyMongoError)
        return (self._after_network if is_passing else self._after_error).next()

    def _on_connect(self) -> None:
        self.failure = None
        self.unbroken_since = self._clock.now()
        if not self._wanted:
            self._end_connection()
