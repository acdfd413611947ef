"""Fetch the pinned MongoDB and Valkey builds from conda-forge, once for each user."""

import asyncio
import fcntl
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..domain.errors import ServiceError

MONGODB_VERSION = "8.0.23"
VALKEY_VERSION = "9.1.0"

log = logging.getLogger(__name__)


def server_programs(cache: Path) -> Path:
    """Return the folder that holds ``mongod`` and ``valkey-server``, fetching them first if need be."""
    prefix = cache / f"mongodb-{MONGODB_VERSION}-valkey-{VALKEY_VERSION}"
    complete = prefix / "complete"
    if not complete.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "fetch.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                _fetch(prefix, cache / "downloads")
                complete.touch()
    return prefix / "bin"


def _fetch(prefix: Path, downloads: Path) -> None:
    # As a warning, which a notebook shows without any set-up.
    log.warning(
        "Fetching MongoDB %s and Valkey %s from conda-forge (about 120 MB, once).",
        MONGODB_VERSION,
        VALKEY_VERSION,
    )
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # On a thread of its own, because a notebook already runs an event loop on this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _install(prefix, downloads)).result()
    except Exception as error:  # rattler's errors have no common base
        raise ServiceError(
            f"Could not fetch MongoDB and Valkey from conda-forge: {error}. Check the network and try again, or "
            "set FLOCKMAP_MONGO_URI and FLOCKMAP_REDIS_URL to servers of your own, or use docker compose."
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)


async def _install(prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"mongodb =={MONGODB_VERSION}", f"valkey-server =={VALKEY_VERSION}"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
