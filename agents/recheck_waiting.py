"""See a check for deleted posts through: by waiting for the agents or, if none run, by doing their work."""

import time
from collections.abc import Callable

from ..domain.clock import Clock
from ..domain.topic import Topic
from ..sources.platforms import open_source, post_price
from ..storage.leases import lease_holder
from ..storage.store import Store
from ..storage.topics import get_topic, note_problem
from ..storage.wallet import affordable
from .allowance import money_for
from .lookups import LookupSlice

POLL = 0.25  # seconds
GIVEN_BACK_WITHIN = 3.0


def see_recheck_through(store: Store, name: str, say: Callable[[str], None]) -> Topic:
    """Return once the work is done or cannot go on. `say` is told of each wait for a rate limit."""
    spent_since = None
    while (topic := get_topic(store.db, name)).recheck and topic.recheck.done_at is None:
        # A running job counts what it has set aside as spent, and may give some back.
        is_spent = not affordable(1, post_price(topic.platform, store.settings), money_for(topic, "recheck"))
        spent_since = (spent_since or time.monotonic()) if is_spent else None
        is_hosted = lease_holder(store.db, topic.platform) is not None and topic.state != "paused"
        is_out_of_money = spent_since and (
            not is_hosted or time.monotonic() - spent_since > GIVEN_BACK_WITHIN
        )
        if "recheck" in topic.problems or is_out_of_money:
            break
        if is_hosted:
            time.sleep(POLL)
            continue
        source = open_source(topic.platform, store.settings)
        outcome = LookupSlice(store.db, source, topic, "recheck", Clock()).run()
        if outcome.wait is None:
            note_problem(store.db, topic, "recheck", outcome.problem)
        else:
            say(f"{outcome.problem} That takes {outcome.wait:.0f} s.")
            time.sleep(outcome.wait)
    return topic
