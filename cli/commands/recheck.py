"""``flockmap recheck``"""

from typing import Annotated

from typer import Option

from .. import options

PANEL = "Manage"


def command(
    topic: options.TopicName,
    budget: Annotated[
        float | None, Option(metavar="DOLLARS", help="A new cap on all that the topic may ever cost.")
    ] = None,
    detach: Annotated[bool, Option("--detach", help="Leave the work to running agents.")] = False,
    as_json: options.Json = False,
) -> None:
    """Ask the platform about each stored post, and delete those that are deleted or no longer public."""
    from ...agents.recheck_waiting import see_recheck_through
    from ...domain.errors import ServiceError
    from ...study.crawling import ask_for_recheck
    from ..console import say, show, show_json, working
    from ..inputs import open_store

    with open_store() as store:
        found = ask_for_recheck(store.db, topic, budget)
        if not detach:
            with working(f"Checking the posts of {topic}"):
                found = see_recheck_through(store, topic, say)
    recheck = found.recheck
    assert recheck is not None
    if as_json:
        counts = {"checked": recheck.checked, "deleted": recheck.deleted, "spent": found.spent}
        show_json({"topic": topic, "done": recheck.done_at is not None, **counts})
    elif detach:
        say(f"Running agents will check the posts of {topic}. `flockmap status` shows whether there are any.")
    else:
        show(f"Checked {recheck.checked:,} posts, and deleted {recheck.deleted:,}, counting their retweets.")
    if not detach and recheck.done_at is None:
        cause = (
            found.problems.get("recheck")
            or f"The budget of ${found.budget:,.2f} is spent. Raise it with --budget."
        )
        raise ServiceError(f"Some posts are not checked yet. {cause} The same command goes on from here.")
