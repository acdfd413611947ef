"""Start, pause and end a topic's crawl. The agents find these changes in the database and act on them."""

import math
from typing import Any

from msgspec import structs

from ..domain.clock import Clock
from ..domain.errors import InputError
from ..domain.topic import UNKNOWN_PLATFORM, Crawl, Recheck, Topic, checked_topic_name
from ..sources.platforms import PLATFORMS, check_crawl
from ..storage.follows import reopen_partial_lists
from ..storage.schema import Database
from ..storage.topics import (
    ensure_topic,
    find_topic,
    get_topic,
    note_change,
    note_problem,
    update_topic,
)

_WHAT_IS_COLLECTED = ("keywords", "languages", "max_list", "search", "look_back")
# Some languages have only a three-letter code. These have a shorter one, which is what posts carry.
_LONG_LANGUAGE_CODES = (
    "ara cat chi deu dut eng fra fre ger hin ita jpn kor nld pol por rus spa swe tur ukr zho"
)


def platform_to_crawl(source: str | None, earlier: Topic | None) -> str:
    """Return the source that was named, or else the topic's own, or else the default one."""
    usual = earlier.platform if earlier and earlier.platform != UNKNOWN_PLATFORM else PLATFORMS[0]
    return (source or usual).lower()


def plan_crawl(
    earlier: Topic | None, name: str, platform: str, budget: float | None, **options: Any
) -> Crawl:
    """Check a crawl before anything is stored or spent. `options` are the fields of `Crawl`.

    With no keywords, a topic goes on with what it collected. When to stop is always as given now.
    """
    checked_topic_name(name)
    given: dict[str, Any] = {
        option: value for option, value in options.items() if value not in (None, (), [])
    }
    if earlier and "keywords" not in given:
        given = {option: getattr(earlier.crawl, option) for option in _WHAT_IS_COLLECTED} | given
    crawl = Crawl(keywords=given.pop("keywords", ()), **given)
    if not crawl.keywords:
        raise InputError(
            f"There are no keywords for {name}. Give at least one with -k WORD, or a file with --keywords-file."
        )
    if long := [code for code in crawl.languages if code.lower() in _LONG_LANGUAGE_CODES.split()]:
        raise InputError(
            f"No post has the language {long[0]!r}. Use its two-letter code, such as en, es or fr."
        )
    _check_budget(budget)
    check_crawl(platform, crawl)
    return structs.replace(crawl, keywords=tuple(crawl.keywords), languages=tuple(crawl.languages))


def _check_budget(budget: float | None) -> None:
    if budget is not None and not (math.isfinite(budget) and budget >= 0):
        raise InputError(f"The budget must be a number of dollars, not {budget}.")


def start_crawl(
    db: Database, name: str, platform: str = "x", budget: float | None = None, **options: Any
) -> Topic:
    """Register a crawl, or resume it. What the topic has spent always stands, and so does its budget."""
    crawl = plan_crawl(find_topic(db, name), name, platform, budget, **options)
    topic = ensure_topic(db, name, platform, Clock().now())
    changes: dict[str, Any] = {} if budget is None else {"budget": budget}
    if topic.state in ("finishing", "analysing") and crawl == topic.crawl and budget in (None, topic.budget):
        update_topic(db, name, problems={})
        return topic  # cut off after its stream had ended, so it goes on from there
    if topic.state not in ("streaming", "paused"):
        changes["streamed_for"] = 0.0
    if crawl.max_list > topic.crawl.max_list:
        reopen_partial_lists(db, name)
    update_topic(
        db,
        name,
        state="streaming",
        asked_at=Clock().now(),
        crawl=crawl,
        problems={},
        stream_ended_at=None,
        end_reason=None,
        **changes,
    )
    return get_topic(db, name)


def pause_crawl(db: Database, name: str) -> bool:
    return update_topic(db, name, if_state="streaming", state="paused", gap_reason="the crawl was paused")


def skip_to_analysis(db: Database, name: str) -> bool:
    """Leave any look-ups that are still due, and have the closing analysis run on what is stored."""
    note_change(db, [name])  # a worker that was killed may have stored follows without saying so
    return update_topic(db, name, if_state="finishing", state="analysing", closing_batch=None)


def ask_for_recheck(db: Database, name: str, budget: float | None = None) -> Topic:
    """Have a topic's posts checked for deletion. A check that is unfinished goes on from where it was."""
    topic = get_topic(db, name)
    if topic.platform not in PLATFORMS:
        raise InputError(
            f"The posts of {name} are not from X or Bluesky, so there is nobody to ask about them."
        )
    _check_budget(budget)
    changes: dict[str, Any] = {} if budget is None else {"budget": budget}
    if topic.recheck is None or topic.recheck.done_at:
        changes["recheck"] = Recheck(Clock().now())
    if changes:
        update_topic(db, name, **changes)
    note_problem(db, topic, "recheck", None)
    return get_topic(db, name)
