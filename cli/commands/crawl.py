"""``flockmap crawl``"""

from typing import Annotated, Any

from typer import Argument, Option

from ...domain.errors import InputError
from .. import options

PANEL = "Collect"
_LIMITS = "When to stop"


def command(
    topic: options.TopicName,
    further_keywords: Annotated[list[str] | None, Argument(metavar="", hidden=True)] = None,  # as in -k a b
    keywords: options.Keywords = None,
    keywords_file: options.KeywordsFile = None,
    source: Annotated[
        str | None,
        Option(metavar="NAME", help="x or bluesky. By default the topic's own, or x for a new one."),
    ] = None,
    languages: Annotated[
        list[str] | None, Option("--lang", metavar="CODE", help="Only this language, such as es. Repeatable.")
    ] = None,
    duration: Annotated[
        str | None,
        Option("--for", metavar="TIME", rich_help_panel=_LIMITS, help="Stream this long, such as 2h."),
    ] = None,
    max_posts: Annotated[
        int | None, Option(min=1, max=10**12, metavar="N", rich_help_panel=_LIMITS, help="Stop at N posts.")
    ] = None,
    until_idle: Annotated[
        str | None,
        Option(metavar="TIME", rich_help_panel=_LIMITS, help="Stop when no post came for this long."),
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="DOLLARS",
            rich_help_panel=_LIMITS,
            help="The most that the topic may ever cost; 10 at first.",
        ),
    ] = None,
    max_list: Annotated[
        int | None,
        Option(min=0, max=10**12, metavar="N", help="Read at most N of each follow list; 5,000 by default."),
    ] = None,
    refresh_every: Annotated[
        str | None,
        Option(metavar="TIME", help="Read profiles and follows again this often; daily by default."),
    ] = None,
    look_back: Annotated[
        str | None,
        Option(metavar="TIME", help="On X, seed a new topic with posts this recent; 7 days by default."),
    ] = None,
    no_search: Annotated[
        bool, Option("--no-search", help="On X, neither seed the topic nor fill its gaps.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show the rules and an estimate of the cost.")
    ] = False,
    compare: Annotated[bool, Option("--compare", help="End by running every method.")] = False,
    detach: Annotated[bool, Option("--detach", help="Only register the topic, for running agents.")] = False,
    as_json: options.Json = False,
) -> None:
    """Collect a discussion by keywords, look up who follows whom, and find the communities."""
    from ...sources.platforms import open_source
    from ...storage.leases import lease_holder
    from ...storage.topics import find_topic
    from ...study.crawling import plan_crawl, platform_to_crawl, start_crawl
    from ..console import say
    from ..following import follow_crawl, report_crawl, report_detached
    from ..inputs import keywords_from, open_store
    from ..topic_tables import keyword_list

    if further_keywords and not keywords:
        raise InputError(
            f"A topic's name is one word. If {further_keywords[0]!r} is a keyword, put -k before it."
        )
    wanted = {
        "keywords": keywords_from([*(keywords or ()), *(further_keywords or ())], keywords_file),
        "languages": [code for each in languages or () for code in each.replace(",", " ").split()],
        "duration": options.seconds("--for", duration),
        "max_posts": max_posts,
        "until_idle": options.seconds("--until-idle", until_idle),
        "max_list": max_list,
        "refresh_every": options.seconds("--refresh-every", refresh_every),
        "compare": compare,
        "search": False if no_search else None,
        "look_back": options.seconds("--look-back", look_back),
    }
    if dry_run:
        _show_plan(topic, source, budget, wanted, as_json)
        return
    with open_store() as store:
        earlier = find_topic(store.db, topic)
        platform = platform_to_crawl(source, earlier)
        plan_crawl(earlier, topic, platform, budget, **wanted)
        if not detach and lease_holder(store.db, platform) is None:
            # Before the topic is registered, so that a bad token leaves nothing behind.
            open_source(platform, store.settings).check()
        used = start_crawl(store.db, topic, platform, budget, **wanted).crawl.keywords
        say(f"Keywords: {keyword_list(used)}")
        if dropped := [each for each in (earlier.crawl.keywords if earlier else ()) if each not in used]:
            say(f"No longer collected: {keyword_list(dropped)}", "yellow")
        if detach:
            report_detached(store, topic, as_json)
        else:
            report_crawl(store, follow_crawl(store, topic), as_json)


def _show_plan(
    name: str, source: str | None, budget: float | None, wanted: dict[str, Any], as_json: bool
) -> None:
    from ...domain.settings import load_settings
    from ...domain.topic import DEFAULT_BUDGET
    from ...storage.server_paths import ServerPaths
    from ...storage.topics import find_topic
    from ...study.crawling import plan_crawl, platform_to_crawl
    from ...study.estimating import estimate_crawl
    from ..console import show_json
    from ..dry_run import show_plan
    from ..inputs import open_store

    settings, earlier = load_settings(), None
    # With no database yet there is no earlier topic either, and no reason to fetch and start the servers.
    if settings.mongo_uri or ServerPaths(settings.home).mongo_data.exists():
        with open_store() as store:
            earlier = find_topic(store.db, name)
    platform = platform_to_crawl(source, earlier)
    crawl = plan_crawl(earlier, name, platform, budget, **wanted)
    if budget is None:
        budget = earlier.budget if earlier else DEFAULT_BUDGET
    plan = {"topic": name} | estimate_crawl(
        platform, crawl, settings, budget, earlier.spent if earlier else 0.0
    )
    show_json(plan) if as_json else show_plan(plan)
