"""A topic's state as readable text."""

from collections.abc import Sequence
from typing import Any

from .console import cell, show, show_table
from .run_tables import show_runs

GAPS_SHOWN = 10
KEYWORDS_SHOWN = 20


def show_topic_summary(topic: dict[str, Any]) -> None:
    """Print the object that `study.overview.show_topic` returns."""
    show(f"{topic['topic']} ({topic['platform']}): {state_text(topic)}", "bold")
    show(f"{topic['posts']:,} posts, {topic['accounts']:,} accounts, {topic['labels']:,} labels")
    if lists := topic["imported_arcs"]:
        show("Edge lists: " + ", ".join(f"{rows:,} {relation}" for relation, rows in lists.items()))
    if topic["crawl"]:
        show(f"Keywords: {keyword_list(topic['crawl']['keywords'])}")
    if topic["spent"]:
        show(f"Spent: {spend_text(topic)}")
    if topic["seed"]:
        show(f"The days before the stream began: {topic['seed']}")
    show_problems(topic)
    if gaps := topic["gaps"]:
        rows = [[gap["start"], gap["end"], gap["reason"], gap.get("filled")] for gap in gaps[-GAPS_SHOWN:]]
        note = f"The last {GAPS_SHOWN} of {len(gaps):,}; --json lists all." if len(gaps) > GAPS_SHOWN else ""
        show_table(
            "Gaps, in which posts may have been missed",
            ["from (UTC)", "to", "because", "since then"],
            rows,
            note,
        )
    if topic["runs"]:
        show_runs(topic)
    elif topic["accounts"]:
        show(f"No runs yet. `flockmap analyze {topic['topic']}` makes one.")


def keyword_list(keywords: Sequence[str]) -> str:
    shown = [f'"{each}"' if " " in each and each[0] != '"' else each for each in keywords[:KEYWORDS_SHOWN]]
    rest = len(keywords) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def show_problems(topic: dict[str, Any]) -> None:
    name = topic["topic"]
    if topic["state"] not in ("paused", "done") and not topic["has_agents"]:
        show(
            f"{name} is waiting, since no agents are running. `flockmap resume {name}` goes on with it.",
            "yellow",
        )
    if topic["state"] == "done" and (topic["crawl"] or {}).get("refresh_every"):
        show(f"Standing agents keep refreshing the follows of {name}, until `flockmap stop {name}`.")
    for work, problem in topic["problems"].items():
        show(f"{topic['topic']}, {work}: {problem}", "yellow")


def state_text(topic: dict[str, Any]) -> str:
    if not topic["crawl"]:
        return "imported"
    if topic["state"] == "paused" and topic["heard_at"]:
        return f"paused since {cell(topic['heard_at'])} UTC"
    return topic["state"] + (f", since {topic['end_reason']}" if topic["end_reason"] else "")


def spend_text(topic: dict[str, Any]) -> str:
    return f"${topic['spent']:,.2f} of ${topic['budget']:,.2f}" if topic["spent"] else "-"
