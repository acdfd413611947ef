"""Open what a command was given: the database, a topic, a file, a sheet of labels."""

import atexit
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from ..domain.errors import InputError
from .console import err, say
from .option_groups import RunOptions
from .options import assignments

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from ..sources.tally import Tally
    from ..storage.store import Store
    from ..study.files import FileDiscussion
    from ..study.requests import Request
    from ..study.results import Result
    from ..study.topic import StoredTopic


def open_store(**settings: Any) -> "Store":
    """Start or join the servers, and say which database this is."""
    from pymongo.synchronous import monitor

    from ..domain.settings import load_settings
    from ..storage.store import Store

    # At exit pymongo would wait up to half a second for its daemon threads, though the client is closed by then.
    atexit.unregister(getattr(monitor, "_shutdown_resources", print))
    store = Store(load_settings(**settings))
    say(f"Database: {store.description}", "dim")
    return store


def is_file(name: str) -> bool:
    """Tell a file from a topic, whose name has no dot or slash."""
    return not re.fullmatch(r"[\w-]+", name) or Path(name).is_file()


@contextmanager
def opened(name: str, columns: Sequence[str] | None = None) -> Iterator["FileDiscussion | StoredTopic"]:
    """Open an INPUT. For a file, whatever could not be read is reported at the end."""
    if is_file(name):
        from ..study.files import FileDiscussion

        discussion = FileDiscussion(Path(name), assignments("--column", columns) or None)
        try:
            yield discussion
        finally:
            report_tally(name, discussion.file.tally)
    else:
        from ..study.topic import StoredTopic

        if columns:
            raise InputError(f"--column is for a file, and {name} is a topic. Leave it out.")
        with open_store() as store:
            yield StoredTopic(store, name)


def is_topic(source: "FileDiscussion | StoredTopic") -> "TypeIs[StoredTopic]":
    # Not by class, since each of the two loads libraries that the other does not need.
    return hasattr(source, "store")


def analysed(
    source: "FileDiscussion | StoredTopic", request: "Request", labels: dict[str, str] | None
) -> "Result":
    if is_topic(source):
        return source.run(request, labels=labels)
    from ..study.analysing import analyse

    return analyse(source, request, labels)


def result_of(
    source: "FileDiscussion | StoredTopic",
    choice: RunOptions,
    labels: Path | None = None,
    *,
    with_profiles: bool = False,
) -> "Result":
    """Return the result to show or export, and say which it is.

    A topic gives a stored run, unless an option asks for something else or it has not been analysed yet.
    """
    from ..study.requests import make_request
    from .run_tables import run_name

    given = choice.given()
    run, is_plain = given.pop("run", None), not given and labels is None
    if run and not (is_plain and is_topic(source)):
        raise InputError("--run names a stored run of a topic as it is. Leave it out, or the other options.")
    if is_topic(source) and is_plain and (run or source.is_analysed()):
        result = source.result(run)
        say(f"Using {run_name(result.summary)}.", "dim")
        return result
    request = make_request(**given)
    if with_profiles and not is_topic(source):
        from ..study.profiles import read_ahead

        read_ahead(source)
    result = analysed(source, request, labels_from(labels))
    say(f"Ran {run_name(result.summary)}.", "dim")
    return result


def labels_from(path: Path | None) -> dict[str, str] | None:
    if path is None:
        return None
    from ..sources.labels import read_labels
    from ..sources.tally import Tally

    tally = Tally()
    labels = read_labels(path, tally)
    report_tally(path, tally)
    return labels


def keywords_from(typed: Sequence[str] | None, path: Path | None) -> list[str]:
    from ..sources.keywords import read_keywords, refuse_lists

    refuse_lists(typed or (), "Give each keyword by itself, as in -k ferry -k bridge")
    for keyword in typed or ():
        if keyword.endswith("*"):
            say(f"{keyword!r} is taken as plain text: there are no wildcards.", "yellow")
    return [*(typed or ()), *(read_keywords(path) if path else ())]


def report_tally(name: str | Path, tally: "Tally") -> None:
    if tally.reasons and tally.usable:
        say(f"{name}: {tally.usable:,} of {tally.read:,} records were used.", "yellow")
        for reason in tally.reasons:
            say(f"  {reason}", "yellow")


def refuse_overwriting(out: Path | None, *inputs: str | Path | None) -> None:
    """Check `--out` before the work is done rather than after it."""
    from ..reports.output import check_destination

    if out:
        check_destination(out)
    if out and out.exists() and any(each and Path(each).exists() and out.samefile(each) for each in inputs):
        raise InputError(f"{out} is also an input, and would be overwritten. Choose another --out.")


def confirm(question: str, yes: bool) -> None:
    """Go on only if the user agrees, or has said so with --yes."""
    if not yes and not err.is_terminal:
        raise InputError(f"{question} This cannot be undone. Add --yes to go ahead.")
    if not yes:
        typer.confirm(f"{question} This cannot be undone.", abort=True, err=True)
