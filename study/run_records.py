"""The documents of a topic's runs: which one is meant, and what is shown of it. Nothing heavy is loaded."""

import re
from typing import Any

from ..domain.errors import InputError
from ..storage.runs import find_run, latest_runs
from ..storage.schema import Database, Document

BRIEF_SIZES = 20
SHORTEST_ID = 6  # characters, from its end
_INTERNAL_FIELDS = ("_id", "request", "packed_graph")


def public_run(run: Document) -> dict[str, Any]:
    return {
        "run_id": run["_id"],
        **{name: value for name, value in run.items() if name not in _INTERNAL_FIELDS},
    }


def brief(run: dict[str, Any]) -> dict[str, Any]:
    """Return a run with only the sizes of its largest communities, to be one of many in a list."""
    return run | {"sizes": run["sizes"][:BRIEF_SIZES]}


def chosen_run(db: Database, topic: str, run_id: str | None) -> Document:
    """Return the topic's run that has this id, or the newest whose id ends so, or else its default run."""
    if not run_id:
        if found := default_run(latest_runs(db, topic)):
            return found
        raise InputError(f"{topic} has not been analysed yet. Run `flockmap analyze {topic}`.")
    found = find_run(db, run_id)
    if found is None and len(run_id) >= SHORTEST_ID:
        ending = {"topic": topic, "_id": re.compile(f"{re.escape(run_id)}$")}
        found = db.runs.find_one(ending, sort=[("created_at", -1)])
    if found is None or found["topic"] != topic:
        raise InputError(f"{topic} has no run {run_id}. `flockmap show {topic}` lists the latest.")
    return found


def default_run(latest: list[Document]) -> Document | None:
    """Choose among a topic's `latest_runs`.

    It is the latest `analyze` or, if the agents have analysed the topic since, their run of the default
    method on the discussion graph, or else on soft links. A topic that was only compared gives its Leiden run.
    """
    asked = [run for run in latest if run["trigger"] == "request"]
    usual = [run for run in latest if run["trigger"] in ("schedule", "closing") and _has_default_method(run)]
    usual.sort(key=lambda run: ("directed", "soft", "hard").index(run["graph"]["links"]))
    # After only a comparison, the newest run would be that of the slowest method.
    candidates = asked[:1] + usual[:1] or [run for run in latest if run["method"] == "leiden"] or latest
    return max(candidates, key=lambda run: run["created_at"], default=None)


def _has_default_method(run: Document) -> bool:
    from ..analysis import DEFAULT_METHOD  # loads NumPy

    return run["method"] == DEFAULT_METHOD
