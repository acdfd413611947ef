"""What each kind of dashboard job does. It is the commands' own code, with files passed through the database."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import msgspec
import numpy as np

from ..analysis import Graph
from ..analysis.layout import lay_out
from ..domain.errors import InputError
from ..storage.jobs import Job, Kind
from ..storage.runs import find_run
from ..storage.store import Store
from ..storage.tasks import list_tasks
from ..storage.transfers import create_transfer, open_transfer
from ..study.downloads import write_download
from ..study.importing import import_files
from ..study.mapping import map_without_profiles
from ..study.profiles import community_profiles
from ..study.requests import Request
from ..study.results import Result
from ..study.run_records import brief
from ..study.topic import StoredTopic
from .comparing import collect_comparison

Report = Callable[[str, float | None], None]  # the step, and the share of the job that is done
Outcome = dict[str, Any]


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


@contextmanager
def as_file(content: Readable, name: str) -> Iterator[Path]:
    """Put an upload on the disk, for a reader. `name` never becomes a path, but messages speak of it."""
    with TemporaryDirectory(prefix="flockmap-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        try:
            yield path
        except InputError as error:
            message = str(error).replace("Add --relation, with", "Choose its relation:")
            raise InputError(message.replace(str(path), name)) from None


def load_for_drawing() -> None:
    """Load what maps, profiles, figures and reports need, once in a worker and not again in each job's fork."""
    for module in ("..reports.figure", "..reports.report", "..study.profiles.talk"):
        import_module(module, __package__)
    ring = Graph.from_arcs(np.column_stack([np.arange(100), np.roll(np.arange(100), 1)]))
    lay_out(ring, np.zeros(100, dtype=np.int32))


def map_name(run_id: str, pull: float) -> str:
    return f"map:{run_id}:{pull!r}"


def _import(store: Store, job: Job, report: Report) -> Outcome:
    name, relation, columns = (job.arguments[each] for each in ("name", "relation", "columns"))
    if (upload := open_transfer(store.db, "upload", job.id)) is None:
        raise InputError(f"{name} is no longer in the database. Upload it again.")
    with upload, as_file(upload, name) as path:
        summary = import_files(
            job.topic,
            path,
            relation=relation,
            columns=dict(columns) or None,
            store=store,
            progress=lambda _, __, share: report("reading", share),
        ).summary
    summary["files"][0]["file"] = name
    return summary


def _analysis(store: Store, job: Job, report: Report) -> Outcome:
    if not find_run(store.db, job.id):  # or else a worker died just after storing it
        topic, request = StoredTopic(store, job.topic), msgspec.convert(job.arguments["request"], Request)
        report("building the graph", 0.1)
        topic.discussion().graph(request.graph)  # which is stored, and so not built again
        report("finding the communities", 0.5)
        topic.run(request, run_id=job.id)
    return {"run_id": job.id}


def _comparison(store: Store, job: Job, report: Report) -> Outcome:
    report("measuring how far they agree", 1.0)
    compared = collect_comparison(store.db, list_tasks(store.db, batch=job.id))
    if not compared["runs"]:
        raise InputError(next((each["error"] for each in compared["failed"]), "Its methods were cancelled."))
    return compared | {"runs": list(map(brief, compared["runs"]))}


def _scores(store: Store, job: Job, report: Report) -> Outcome:
    StoredTopic(store, job.topic).rescore()
    return {}


def _result(store: Store, job: Job, report: Report) -> Result:
    report("reading the run", 0.1)
    return StoredTopic(store, job.topic).result(job.arguments["run"])


def _profiles(store: Store, job: Job, report: Report) -> Outcome:
    result = _result(store, job, report)
    report("reading what they posted", 0.3)
    community_profiles(result, job.arguments["limit"])
    return {}


def _map(store: Store, job: Job, report: Report) -> Outcome:
    result, pull = _result(store, job, report), job.arguments["pull"]
    report(f"placing {result.on.graph.n_nodes:,} accounts", 0.3)
    content = BytesIO(map_without_profiles(result, pull))
    _hand_over(store, job, map_name(job.arguments["run"], pull), content)
    return {}


def _download(store: Store, job: Job, report: Report) -> Outcome:
    result = _result(store, job, report)
    kind, suffix, identify, pull = (job.arguments[each] for each in ("kind", "format", "identify", "pull"))
    report("testing it against chance, and writing" if kind == "report" else "writing", 0.3)
    with TemporaryDirectory(prefix="flockmap-") as folder:
        path = Path(folder, f"{kind}.{suffix}")
        facts = write_download(result, kind, path, identify, pull)
        with path.open("rb") as content:
            _hand_over(store, job, job.id, content)
        return {"name": f"{job.topic}-{path.name}", "bytes": path.stat().st_size, **facts}


def _hand_over(store: Store, job: Job, name: str, content: Readable) -> None:
    with create_transfer(store.db, "download", name, job.topic) as file:
        file.write(content)


WORK: dict[Kind, Callable[[Store, Job, Report], Outcome]] = {
    "import": _import,
    "analysis": _analysis,
    "comparison": _comparison,
    "scores": _scores,
    "profiles": _profiles,
    "map": _map,
    "download": _download,
}
