"""What the database holds: the objects that ``show`` and ``status`` print."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any, get_args

from ..domain.records import Relation
from ..domain.topic import Topic
from ..storage import arcs
from ..storage.accounts import count_accounts
from ..storage.documents import as_document
from ..storage.leases import lease_holder, living_hosts
from ..storage.posts import count_posts
from ..storage.remembered import remembered
from ..storage.runs import latest_runs
from ..storage.schema import Database, Document
from ..storage.store import Store
from ..storage.tasks import list_tasks
from ..storage.topics import get_topic, list_gaps, list_topics
from .run_records import default_run, public_run


def show_topic(db: Database, name: str) -> dict[str, Any]:
    """Return a topic's counts, and the latest run of each graph and method."""
    topic, runs = get_topic(db, name), latest_runs(db, name)
    default, imported = default_run(runs), Counter[str]()
    for each in arcs.find_lists(db, name, get_args(Relation)):
        imported[each.relation] += each.rows
    return _summary(db, topic) | {
        "imported_arcs": dict(imported),
        "runs": list(map(public_run, runs)),
        "default_run": default and default["_id"],
        "hard_against_soft": _hard_against_soft(db, topic, runs),
    }


def _hard_against_soft(db: Database, topic: Topic, runs: list[Document]) -> list[dict[str, Any]]:
    """Compare each method's purity on hard and on soft links, among the labelled accounts that both have."""
    sides: dict[tuple[Any, ...], dict[str, Document]] = {}
    for run in reversed(runs):
        if run["labels"] and "within" not in run["graph"]:
            graph = run["graph"]
            same = (run["method"], graph["relation"], graph.get("since"), graph.get("until"))
            sides.setdefault(same, {})[graph["links"]] = run
    pairs = [(side["hard"], side["soft"]) for side in sides.values() if {"hard", "soft"} <= side.keys()]
    if not pairs:
        return []
    # Imported here, so that showing a topic without labels does not load NumPy or Polars.
    from .stored.runs import purity_on_shared

    return [
        purity_on_shared(db, topic, hard, soft) | {"runs": [hard["_id"], soft["_id"]]} for hard, soft in pairs
    ]


def _summary(db: Database, topic: Topic) -> dict[str, Any]:
    fields = ("platform", "state", "end_reason", "created_at", "heard_at", "budget", "spent", "problems")
    return {
        "topic": topic.name,
        "posts": count_posts(db, topic.name),
        "accounts": _count_participants(db, topic),
        "labels": db.labels.count_documents({"topic": topic.name}),
        **{field: getattr(topic, field) for field in fields},
        "lag_seconds": _seconds_since(topic.heard_at) if topic.state == "streaming" else None,
        "crawl": as_document(topic.crawl) if topic.crawl.keywords else None,
        "has_agents": lease_holder(db, topic.platform) is not None,
        "seed": topic.seed and topic.seed.summary(),
        "recheck": as_document(topic.recheck),
        "gaps": list_gaps(db, topic.name),
    }


def _count_participants(db: Database, topic: Topic) -> int:
    entered, lists = count_accounts(db, topic.name), arcs.participant_lists(db, topic.name)
    if not lists:
        return entered

    def count() -> int:
        from .stored.discussion import StoredDiscussion  # loads NumPy and Polars

        return len(StoredDiscussion(db, topic).account_ids())

    # An account that only an edge list names has no document, so all the lists must be read.
    # An import raises the version only at its end, and an erasure before it deletes the account.
    version = [topic.data_version, entered, *(each.rows for each in lists)]
    return remembered(db, topic.name, "accounts", version, count)


def _seconds_since(moment: datetime | None) -> int | None:
    return moment and max(0, round((datetime.now(UTC) - moment).total_seconds()))


def system_status(store: Store) -> dict[str, Any]:
    """Return the topics, the agents, the queues and the analyses that failed."""
    # Imported here, so that a command that queues nothing does not load Redis's libraries.
    from ..storage.queues import ANALYSIS, COMPARISONS, DASHBOARD, SENTIMENT, lookup_queue

    db, topics = store.db, list_topics(store.db)
    hosts = [{"host": host.pop("_id"), **host} for host in living_hosts(db)]
    for agent in (agent for host in hosts for agent in host["agents"]):
        agent["lag_seconds"] = _seconds_since(agent["due_at"])
    platforms = {topic.platform for topic in topics if topic.crawl.keywords} | {
        host["platform"] for host in hosts
    }
    queues = [
        {"name": name, "waiting": store.queues.depth(name), "workers": len(store.queues.workers(name))}
        for name in (*map(lookup_queue, sorted(platforms)), ANALYSIS, COMPARISONS, DASHBOARD, SENTIMENT)
    ]
    failed = [
        {
            "topic": task.topic,
            "method": task.request["method"],
            "created_at": task.created_at,
            "error": task.message,
        }
        for task in list_tasks(db, state="failed")
    ]
    return {
        "database": store.description,
        "topics": [_summary(db, topic) for topic in topics],
        "agents": hosts,
        "queues": queues,
        "failed": failed,
    }
