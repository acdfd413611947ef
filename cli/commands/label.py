"""``flockmap label``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import options

PANEL = "Analyse"


def command(
    topic: options.TopicName,
    file: Annotated[Path, Argument(help="A sheet of account,label rows. An account is an id or a handle.")],
    replace: Annotated[bool, Option("--replace", help="Drop the topic's other labels.")] = False,
    as_json: options.Json = False,
) -> None:
    """Store your labels for a topic's accounts, and score its latest runs against them."""
    from ...study.overview import show_topic
    from ...study.topic import StoredTopic
    from ..console import show, show_json
    from ..inputs import labels_from, open_store
    from ..run_tables import show_runs

    labels = labels_from(file) or {}
    with open_store() as store:
        counts = StoredTopic(store, topic).label(labels, replace=replace)
        if as_json:
            show_json(counts)
            return
        show(
            f"Stored {counts['stored']:,} labels: {counts['matched']:,} match an account of {topic}, "
            f"{counts['unmatched']:,} do not yet, and {counts['left_out']:,} are empty or ambiguous."
        )
        summary = show_topic(store.db, topic)
        if summary["runs"]:
            show_runs(summary)
