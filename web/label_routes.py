"""Labels, and how a run scores against them."""

from collections import Counter
from io import BytesIO
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from ..agents.web_jobs import submit
from ..agents.web_work import as_file
from ..analysis.scoring import score_labels
from ..sources.labels import read_labels
from ..sources.tally import Tally
from ..storage.labels import change_labels
from ..storage.queues import DASHBOARD
from ..storage.runs import latest_runs
from ..study.sampling import sheet_to_label
from ..study.stored.discussion import StoredDiscussion
from ..study.topic import StoredTopic
from .bodies import LabelsBody
from .context import SMALL_ACCOUNTS, NamedRun, NamedTopic, Shared
from .job_routes import FILE_BODY, public_job
from .replies import Json

router = APIRouter(tags=["labels"])

NAMES_LISTED = 30


@router.patch("/topics/{topic}/labels")
def label(named: NamedTopic, body: LabelsBody, shared: Shared) -> Json:
    """Give or take away some labels. The latest runs are scored again, by the `job` if that takes long."""
    store, job = shared.store, None
    change_labels(store.db, named.name, StoredDiscussion(store.db, named).without_erased(body.labels))
    accounts = sum(run["graph"]["nodes"] for run in latest_runs(store.db, named.name))
    if accounts > SMALL_ACCOUNTS and store.queues.workers(DASHBOARD):
        job = public_job(submit(store, named.name, "scores", "Score the runs against the labels", {}))
    else:
        StoredTopic(store, named.name).rescore()
    return Json({"labels": store.db.labels.count_documents({"topic": named.name}), "job": job})


@router.post("/topics/{topic}/labels/sheet", openapi_extra=FILE_BODY)
async def label_from_sheet(
    named: NamedTopic,
    request: Request,
    shared: Shared,
    name: Annotated[str, Query(min_length=1, max_length=255)] = "labels",
    replace: bool = False,
) -> Json:
    """Store the `account,label` sheet that is the request's body, as `flockmap label` does."""
    content, tally = await request.body(), Tally()

    def store_sheet() -> dict[str, int]:
        with as_file(BytesIO(content), name) as path:
            labels = read_labels(path, tally)
        return StoredTopic(shared.store, named.name).label(labels, replace=replace)

    return Json(await run_in_threadpool(store_sheet) | {"reasons": list(map(str, tally.reasons))})


@router.get("/runs/{run}/labels")
def scores(named: NamedRun, shared: Shared) -> Json:
    """Score a run against the topic's labels as they are now, and list the commonest labels."""
    result = shared.result(named)
    labels = result.discussion.labels_for(result.found.ids)
    commonest = Counter(filter(None, labels.values())).most_common(NAMES_LISTED)
    scored = score_labels(result.found, labels, named["seed"]) if labels else None
    return Json({"scores": scored, "names": sorted(name for name, _ in commonest)})


@router.get("/runs/{run}/sample")
def sample(
    named: NamedRun,
    shared: Shared,
    size: Annotated[int, Query(ge=1, le=10_000)] = 100,
    seed: Annotated[int, Query(ge=0)] = 0,
) -> Json:
    """Draw accounts that have no label yet, as `flockmap sample-to-label` does."""
    return Json({"accounts": sheet_to_label(shared.result(named), size, seed).drop("label").to_dicts()})
