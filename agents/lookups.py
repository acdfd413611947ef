"""One slice of a filter agent's work on a topic, and whether any is due."""

from datetime import datetime

from msgspec import Struct

from ..domain.clock import Clock
from ..domain.topic import Lookup, Topic, Work
from ..sources.live import BadRequest, RateLimited, Refused, Source, SourceError
from ..storage.accounts import due_accounts, store_profiles
from ..storage.erasure import erase_account
from ..storage.exclusions import Exclusions
from ..storage.schema import Database
from ..storage.wallet import affordable
from .allowance import Allowance, money_for, risking
from .intake import exclusions_knowing
from .list_reading import ListReader, due_lists
from .rechecking import is_recheck_due, recheck_posts
from .searching import next_search, search_on


class Outcome(Struct):
    """How a slice ended. With no problem, more can follow at once."""

    problem: str | None = None
    wait: float | None = None  # seconds, if the platform said how long
    refused: bool = False


def is_due(db: Database, source: Source, topic: Topic, work: Work, now: datetime) -> bool:
    """Tell whether the topic wants some of this work done, and can pay for one more request."""
    match work:
        case "search":
            return next_search(db, source, topic, now) is not None
        case "recheck":
            return is_recheck_due(source, topic)
        case "following" | "followers":
            can_pay = affordable(1, source.follow_price, money_for(topic, work)) > 0
            return can_pay and topic.crawl.max_list > 0 and bool(due_lists(db, topic, work, now, 1))
        case _:
            can_pay = affordable(1, source.profile_price, money_for(topic, work)) > 0
            return can_pay and bool(due_accounts(db, topic, work, now, 1))


class LookupSlice:
    def __init__(self, db: Database, source: Source, topic: Topic, work: Work, clock: Clock) -> None:
        self._db, self._source, self._topic, self._clock = db, source, topic, clock
        self._work: Work = work
        self._allowance = Allowance(db, topic, work)

    def run(self) -> Outcome:
        db, source, topic, allowance = self._db, self._source, self._topic, self._allowance
        try:
            match self._work:
                case "search":
                    search_on(db, source, topic, allowance, self._clock)
                case "recheck":
                    recheck_posts(db, source, topic, allowance, self._clock)
                case "following" | "followers":
                    ListReader(db, source, topic, self._work, allowance, self._clock).read()
                case _:
                    self._read_profiles(self._work)
        except RateLimited as limit:
            return Outcome(str(limit), limit.wait)
        except SourceError as error:
            return Outcome(str(error), refused=isinstance(error, Refused))
        finally:
            allowance.wallet.settle()
        return Outcome()

    def _read_profiles(self, lookup: Lookup) -> None:
        source, allowance = self._source, self._allowance
        while due := due_accounts(self._db, self._topic, lookup, self._clock.now(), source.profile_batch):
            # An interrupted erasure leaves one. Its profile is never stored, so it would be due for ever.
            if erased := Exclusions(self._db, source.platform).among(account["id"] for account in due):
                for account in erased:
                    erase_account(self._db, source.platform, account)
                continue
            ids = [account["id"] for account in due[: allowance.afford(len(due), source.profile_price)]]
            if not ids:
                return
            try:
                with risking(allowance.wallet, len(ids) * source.profile_price):
                    found, absent = source.profiles(ids)
            except BadRequest:
                found, absent = [], dict.fromkeys(ids, "unavailable")
            allowance.wallet.pay(len(found) * source.profile_price)
            found = exclusions_knowing(self._db, source.platform, found).accounts(found)
            if found or absent:
                store_profiles(self._db, source.platform, found, absent, self._clock.now())
            if len(due) < source.profile_batch:
                return  # rather than spend a request on each author as the stream brings them
