"""Hold a stream that bills each message within a topic's budget.

A stream cannot be asked its price first, and what has been sent is billed whether or not it is read. So the
money for the messages on their way is always set aside too, judged by those that have just come.
"""

import time
from collections import deque

from ..domain.topic import Topic
from ..storage.leases import LEASE_SECONDS
from ..storage.schema import Database
from ..storage.wallet import DIGITS, Wallet

STREAM_SHARE = 0.9  # of the budget; the rest is for what still comes while the rules are being deleted
SET_ASIDE = 0.01  # of the budget at a time, so that a crash wastes little
ON_THEIR_WAY = 0.5  # seconds of the stream that may be sent before the platform learns that we have hung up
MOST_A_SECOND = 250  # messages, which is X's ceiling


class Meter:
    def __init__(self, db: Database, topic: Topic, message_cost: float) -> None:
        self._wallet, self._budget = Wallet(db, topic.name), topic.budget
        self._dearest = message_cost
        self._recent: deque[tuple[float, float]] = deque()  # the time and the cost of each message
        self._recent_cost = 0.0
        self.at_cap = False  # the stream is to be ended
        self.out_of_money = False  # it is to be cut at once
        self._set_aside()

    def pay(self, cost: float) -> None:
        if not cost:
            return
        now = time.monotonic()
        self._wallet.pay(cost)
        self._dearest = max(self._dearest, cost)
        self._recent.append((now, cost))
        self._recent_cost += cost
        # A replay may come quicker than X can send, which is no reason to keep half of the budget back.
        while self._recent[0][0] < now - ON_THEIR_WAY or len(self._recent) > MOST_A_SECOND:
            self._recent_cost -= self._recent.popleft()[1]
        self._set_aside()

    def write_off(self, unread_for: float) -> None:
        """Pay for what a connection that we have dropped may have held, having lain unread for some seconds."""
        if self.out_of_money and self._recent:
            self._wallet.pay(max(self._wallet.held, 0.0))
        elif self._recent and self._recent[-1][0] > time.monotonic() - unread_for - ON_THEIR_WAY:
            pace = min(len(self._recent) / ON_THEIR_WAY, MOST_A_SECOND)
            # However long the database keeps the reader waiting, its host hangs up before the lease lapses.
            seconds = ON_THEIR_WAY + min(unread_for, LEASE_SECONDS)
            self._wallet.pay(pace * seconds * self._recent_cost / len(self._recent))
        self._recent.clear()
        self._recent_cost = 0.0

    def settle(self) -> None:
        self._wallet.settle()

    def _set_aside(self) -> None:
        wallet, needed = self._wallet, round(self._dearest + self._recent_cost, DIGITS)
        if wallet.held < needed and not self.at_cap:
            # The stream is not read during a write, so a quick one gets several messages' worth at a time.
            wallet.top_up(max(2 * needed, needed + SET_ASIDE * self._budget), STREAM_SHARE)
            if wallet.held < needed:
                wallet.top_up(self._budget, 1.0)
                self.at_cap = True
        self.out_of_money |= wallet.held < needed
