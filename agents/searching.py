"""Seed a topic and fill its gaps by searching. Search returns no retweets, so neither is ever complete."""

from datetime import datetime, timedelta

from ..domain.clock import Clock
from ..domain.topic import Search, Topic
from ..sources.live import BadRequest, Searcher, ServerTrouble, Source
from ..storage.posts import count_posts
from ..storage.schema import Database
from ..storage.topics import pending_searches, save_search
from ..storage.wallet import affordable
from .allowance import Allowance, money_for, risking
from .intake import store_messages

SEED_SHARE = 0.1  # of the budget
# A seed reaches back as far as the search does, and that edge moves on while it waits and is read.
SEED_SLACK = timedelta(hours=1)
MAX_FAILURES = 5  # in a row, after which a search is given up, so that the crawl can end


def next_search(db: Database, source: Source, topic: Topic, now: datetime) -> Search | None:
    """Return a search that is due and can be paid for."""
    searcher = source.search
    if searcher is None or not topic.crawl.search or topic.state not in ("streaming", "finishing"):
        return None
    if (
        affordable(searcher.smallest_page, searcher.result_price, money_for(topic, "search"))
        < searcher.smallest_page
    ):
        return None
    is_streaming = topic.state == "streaming"
    # The stream has first call on a limited number of posts.
    if is_streaming and topic.crawl.max_posts is not None:
        return None
    # The last seconds of a gap can be found only a little later. Nobody waits for those of a seed.
    ready = (
        each
        for each in pending_searches(db, topic)
        if each is topic.seed or not is_streaming or each.end <= now - searcher.lag
    )
    search = next(ready, None)
    return search if search and _room(db, topic, searcher) > 0 else None


def search_on(db: Database, source: Source, topic: Topic, allowance: Allowance, clock: Clock) -> None:
    search, searcher = next_search(db, source, topic, clock.now()), source.search
    if search is None or searcher is None:
        return
    try:
        _read_pages(db, searcher, topic, search, allowance, clock)
    except BadRequest:
        search.state = "partial" if search.posts else "unavailable"
    except ServerTrouble:
        search.failures += 1
        if search.failures < MAX_FAILURES:
            raise
        search.state = "partial" if search.posts else "unavailable"
    finally:
        save_search(db, topic, search)


def _read_pages(
    db: Database, searcher: Searcher, topic: Topic, search: Search, allowance: Allowance, clock: Clock
) -> None:
    start = max(search.start, clock.now() - searcher.reach)
    if start >= search.end:
        search.state = "partial" if search.posts else "unavailable"
        return
    if not search.queries:
        search.queries = [(query, None) for query in searcher.queries(topic.crawl)]
        # The platform refuses an end that is too recent. Without one, what is later is paid for and dropped.
        search.is_open_ended = search.end > clock.now() - searcher.lag
    while search.queries:
        wanted = room = _room(db, topic, searcher)
        if search is topic.seed:
            wanted = affordable(
                searcher.largest_page, searcher.result_price, SEED_SHARE * topic.budget - search.cost
            )
        if room <= 0 or (search is topic.seed and wanted < searcher.smallest_page):
            search.state = "partial"
            return
        size = allowance.afford(max(min(wanted, room), searcher.smallest_page), searcher.result_price)
        if size < searcher.smallest_page:
            return
        query, token = search.queries[0]
        with risking(allowance.wallet, size * searcher.result_price):
            page = searcher.page(query, start, None if search.is_open_ended else search.end, size, token)
        allowance.wallet.pay(page.cost)
        search.cost += page.cost
        posts = [post for post in page.parsed.posts if not post.created_at or post.created_at <= search.end]
        search.posts += store_messages(db, topic, [page.parsed._replace(posts=posts[:room])], set())
        # The queries take turns, so that a search that runs out of money has not favoured the first keywords.
        search.queries = search.queries[1:] + (
            [(query, page.next_token)] if page.next_token not in (None, token) else []
        )
        search.failures = 0
        if search.queries:
            save_search(db, topic, search)
    if search is topic.seed and start - search.start <= SEED_SLACK:
        search.start = start
    search.state = "searched" if start == search.start else "partial"


def _room(db: Database, topic: Topic, searcher: Searcher) -> int:
    limit = topic.crawl.max_posts
    return (
        searcher.largest_page
        if limit is None
        else min(searcher.largest_page, limit - count_posts(db, topic.name))
    )
