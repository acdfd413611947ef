"""Topics: what they hold, uploads, and the analyses that are asked of them."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, BackgroundTasks, Query, Request
from fastapi.concurrency import run_in_threadpool

from ..agents.dispatch import plan_tasks
from ..agents.web_jobs import submit
from ..domain.records import Relation
from ..domain.topic import checked_topic_name
from ..storage.browsing import describe_account, index_authors, posts_over_time
from ..storage.queues import ANALYSIS
from ..storage.runs import latest_runs, new_id
from ..storage.tasks import cancel_tasks
from ..storage.transfers import create_transfer
from ..study.comparing import comparison_requests
from ..study.overview import show_topic
from ..study.requests import make_request
from ..study.run_records import brief, default_run, public_run
from .bodies import AnalysisBody, ComparisonBody, Text
from .context import NamedTopic, Shared
from .job_routes import FILE_BODY, accepted
from .replies import Json

router = APIRouter(prefix="/topics/{topic}", tags=["topics"])


@router.get("")
def show(named: NamedTopic, shared: Shared) -> Json:
    """As `flockmap show --json`."""
    shown = show_topic(shared.db, named.name)
    return Json(shown | {"runs": list(map(brief, shown["runs"]))})


@router.get("/runs")
def runs(named: NamedTopic, shared: Shared) -> Json:
    """List the latest run of each graph and method, and name the default one."""
    latest = latest_runs(shared.db, named.name)
    default = default_run(latest)
    return Json({"runs": [brief(public_run(run)) for run in latest], "default": default and default["_id"]})


@router.get("/timeline")
def timeline(named: NamedTopic, shared: Shared) -> Json:
    """Count the posts in periods of `step` seconds from `start`."""
    return Json(posts_over_time(shared.db, named))


@router.get("/account")
def account(
    named: NamedTopic,
    shared: Shared,
    afterwards: BackgroundTasks,
    account_id: Annotated[Text, Query(alias="id")],
    posts: Annotated[int, Query(ge=1, le=100)] = 5,
) -> Json:
    """Describe one account, with its label and its latest posts."""
    afterwards.add_task(index_authors, shared.db, named.name)
    return Json(describe_account(shared.db, named, account_id, posts))


@router.post("/uploads", status_code=202, openapi_extra=FILE_BODY)
async def upload(
    topic: str,
    request: Request,
    shared: Shared,
    name: Annotated[str, Query(min_length=1, max_length=255)] = "upload",
    relation: Relation | None = None,
    column: Annotated[list[Annotated[str, Query(pattern="=")]] | None, Query()] = None,
) -> Json:
    """Import the file that is the request's body, as `flockmap import` does. A `column` is ROLE=NAME."""
    columns = {
        role.strip(): heading.strip() for role, heading in (each.split("=", 1) for each in column or ())
    }
    job_id = new_id()
    file = create_transfer(shared.db, "upload", job_id, checked_topic_name(topic))
    try:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
        await run_in_threadpool(file.close)
        arguments = {"name": name, "relation": relation, "columns": list(columns.items())}
        return accepted(
            await run_in_threadpool(
                submit, shared.store, topic, "import", f"Import {name}", arguments, job_id
            )
        )
    except BaseException:
        file.abort()
        raise


@router.post("/analyses", status_code=202)
def analyse(named: NamedTopic, body: AnalysisBody, shared: Shared) -> Json:
    """Queue an analysis. The job's result names the run."""
    request = msgspec.to_builtins(make_request(**body.model_dump()))
    title = f"Analyse with {body.method}" + ("" if body.links == "directed" else f", {body.links} links")
    return accepted(submit(shared.store, named.name, "analysis", title, {"request": request}))


@router.post("/comparisons", status_code=202)
def compare(named: NamedTopic, body: ComparisonBody, shared: Shared) -> Json:
    """Queue a comparison, one method to a worker. The job's result is that of `flockmap compare --json`."""
    requests, job_id = comparison_requests(**body.model_dump()), new_id()
    plan_tasks(shared.db, named, requests, "comparison", ANALYSIS, job_id)
    try:
        return accepted(
            submit(shared.store, named.name, "comparison", f"Compare {len(requests)} methods", {}, job_id)
        )
    except BaseException:
        cancel_tasks(shared.db, batch=job_id)
        raise
