"""A run: its map, its communities and its downloads."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ..agents.web_jobs import submit
from ..agents.web_work import map_name
from ..analysis.layout import DEFAULT_PULL, checked_pull
from ..storage.transfers import open_transfer
from ..study.downloads import checked_format
from ..study.mapping import map_data
from ..study.naming import rename_community
from ..study.profiles import MAX_PROFILED, PROFILED, community_profiles
from ..study.run_records import public_run
from .bodies import DownloadBody, NameBody
from .context import NamedRun, Shared
from .job_routes import BYTES, accepted, send_file
from .replies import Json

router = APIRouter(prefix="/runs/{run}", tags=["runs"])

_OR_JOB: dict[int | str, dict[str, str]] = {
    202: {"description": "A job is making it. Ask again once it is done."}
}


@router.get("")
def run(named: NamedRun) -> Json:
    """As `flockmap analyze --json`."""
    return Json(public_run(named))


@router.get("/map", response_class=Response, responses=_OR_JOB)
def run_map(named: NamedRun, shared: Shared, pull: float = DEFAULT_PULL) -> Response:
    """Return the bytes that map.js draws, with every account's id and handle."""
    pull = checked_pull(pull)
    if shared.is_small(named):
        return Response(map_data(shared.result(named), identify=True, pull=pull), media_type=BYTES)
    if ready := open_transfer(shared.db, "download", map_name(named["_id"], pull)):
        return send_file(ready)
    return accepted(
        submit(shared.store, named["topic"], "map", "Draw the map", {"run": named["_id"], "pull": pull})
    )


@router.get("/communities", responses=_OR_JOB)
def communities(
    named: NamedRun, shared: Shared, limit: Annotated[int, Query(ge=1, le=MAX_PROFILED)] = PROFILED
) -> Json:
    """Return the profiles of the largest communities, as `flockmap communities --json` does."""
    lacking = {"run_id": named["_id"], "index": {"$lt": max(limit, PROFILED)}, "profile": {"$exists": False}}
    if shared.db.communities.find_one(lacking, ["_id"]) and not shared.is_small(named):
        arguments = {"run": named["_id"], "limit": limit}
        return accepted(
            submit(shared.store, named["topic"], "profiles", "Describe the communities", arguments)
        )
    return Json({"communities": community_profiles(shared.result(named), limit)})


@router.put("/communities/{index}/name")
def rename(named: NamedRun, index: int, body: NameBody, shared: Shared) -> Json:
    """Name a community."""
    return Json(rename_community(shared.db, named["_id"], index, body.name))


@router.post("/downloads", status_code=202)
def download(named: NamedRun, body: DownloadBody, shared: Shared) -> Json:
    """Queue a report, a figure or an export. `/api/jobs/{job}/file` then has it."""
    suffix = checked_format(body.kind, body.format)
    arguments = body.model_dump() | {"run": named["_id"], "format": suffix, "pull": checked_pull(body.pull)}
    return accepted(
        submit(shared.store, named["topic"], "download", f"Write the {body.kind} ({suffix})", arguments)
    )
