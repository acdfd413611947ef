"""Start, watch and steer a crawl."""

from collections.abc import Callable
from typing import Literal, get_args

from fastapi import APIRouter

from ..domain.clock import Clock
from ..domain.errors import InputError
from ..domain.topic import DEFAULT_BUDGET, Lookup, Topic
from ..sources.keywords import refuse_lists
from ..sources.platforms import PLATFORMS
from ..storage.accounts import count_due
from ..storage.schema import Database
from ..storage.tasks import list_tasks
from ..storage.topics import find_topic
from ..study import steering
from ..study.crawling import plan_crawl, platform_to_crawl, start_crawl
from ..study.estimating import estimate_crawl
from .bodies import CrawlBody
from .context import NamedTopic, Shared
from .replies import Json

router = APIRouter(prefix="/topics/{topic}", tags=["crawls"])

_STEERING: dict[str, Callable[[Database, str], object]] = {
    "pause": steering.pause,
    "resume": steering.resume,
    "stop": steering.stop,
}


def _refuse_lists(body: CrawlBody, earlier: Topic | None) -> None:
    kept = earlier.crawl.keywords if earlier else ()
    refuse_lists((each for each in body.keywords if each not in kept), "Give each keyword a line of its own")


def _platform(body: CrawlBody, earlier: Topic | None) -> str:
    platform = platform_to_crawl(body.source, earlier)
    if platform not in PLATFORMS:
        raise InputError(f"The agents cannot crawl {platform!r}. The sources are: {', '.join(PLATFORMS)}.")
    return platform


@router.post("/estimate")
def estimate(topic: str, body: CrawlBody, shared: Shared) -> Json:
    """As `flockmap crawl --dry-run --json`. Nothing is stored or spent."""
    earlier = find_topic(shared.db, topic)
    platform = _platform(body, earlier)
    _refuse_lists(body, earlier)
    planned = plan_crawl(earlier, topic, platform, body.budget, **body.options())
    budget, spent = (earlier.budget, earlier.spent) if earlier else (DEFAULT_BUDGET, 0.0)
    budget = budget if body.budget is None else body.budget
    return Json({"topic": topic} | estimate_crawl(platform, planned, shared.store.settings, budget, spent))


@router.post("/crawl")
def crawl(topic: str, body: CrawlBody, shared: Shared) -> Json:
    """Register a crawl for the agents, or change one. The limits are always those given now."""
    earlier = find_topic(shared.db, topic)
    platform = _platform(body, earlier)
    _refuse_lists(body, earlier)
    return crawl_progress(start_crawl(shared.db, topic, platform, body.budget, **body.options()), shared)


@router.get("/crawl")
def crawl_progress(named: NamedTopic, shared: Shared) -> Json:
    """Say what a crawl still has to do: look-ups that are due, and analyses that are queued."""
    lookups = get_args(Lookup) if named.crawl.max_list else ("authors", "profiles")
    pending = list_tasks(shared.db, topic=named.name, state="pending")
    return Json(
        {
            "state": named.state,
            "streamed_for": named.streamed_for,
            "lookups_due": sum(count_due(shared.db, named, lookup, Clock().now()) for lookup in lookups),
            "analyses_pending": len(pending),
        }
    )


@router.post("/crawl/{action}")
def steer(named: NamedTopic, action: Literal["pause", "resume", "stop"], shared: Shared) -> Json:
    """As the commands of these names. `stop` ends the stream or, if that has ended, the look-ups."""
    _STEERING[action](shared.db, named.name)
    return crawl_progress(find_topic(shared.db, named.name) or named, shared)
