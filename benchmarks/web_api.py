"""The whole system, and what a client of its JSON API waits for. `doors` and `web` use it."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests

from .processes import FLOCKMAP

POLL = 0.05  # seconds


@contextmanager
def running_system() -> Iterator[str]:
    """Yield the dashboard's address."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("FLOCKMAP_")}
        environment |= {"FLOCKMAP_HOME": home, "FLOCKMAP_CACHE": os.environ.get("FLOCKMAP_CACHE", "")}
        command = [FLOCKMAP, "up", "--port", "0"]
        with subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.PIPE, text=True) as up:
            try:
                yield next(found[1] for line in up.stderr or () if (found := re.search(r"is at (\S+)", line)))
            finally:
                up.send_signal(signal.SIGINT)


class Client:
    """Asks as docs/api.md says: it follows each job to its end."""

    def __init__(self, url: str) -> None:
        self._url, self._session = url, requests.Session()
        self._session.trust_env = False

    def ask(self, method: str, path: str, **options: Any) -> requests.Response:
        reply = self._session.request(method, f"{self._url}/api/{path}", **options)
        if not reply.ok:
            raise SystemExit(f"{method} {path}: {reply.text}")
        return reply

    def finish(self, job: dict[str, Any] | None) -> Any:
        while job and job["state"] != "done":
            if job["ended_at"]:
                raise SystemExit(f"{job['title']}: {job['error']}")
            time.sleep(POLL)
            job = self.ask("GET", f"jobs/{job['id']}").json()
        return job

    def get(self, path: str) -> requests.Response:
        while (reply := self.ask("GET", path)).status_code == 202:
            self.finish(reply.json())
        return reply

    def post(self, path: str, **options: Any) -> dict[str, Any]:
        return self.finish(self.ask("POST", path, **options).json())


def requests_of_a_study(
    client: Client, name: str, file: Path, labels: Path
) -> dict[str, Callable[[], object]]:
    """Return each step by its title, to be taken in order."""
    topic, run = f"topics/{name}", ""
    account = labels.read_text().splitlines()[1].partition(",")[0]

    def upload() -> None:
        with file.open("rb") as content:
            relation = "retweets" if file.suffix == ".csv" else None
            client.post(f"{topic}/uploads", data=content, params={"relation": relation})

    def analyse() -> None:
        nonlocal run
        run = "runs/" + client.post(f"{topic}/analyses", json={})["result"]["run_id"]

    def label() -> None:
        client.finish(client.ask("PATCH", f"{topic}/labels", json={"labels": {account: "for"}}).json()["job"])

    def download(kind: str, suffix: str) -> Callable[[], object]:
        wanted = {"kind": kind, "format": suffix}
        return lambda: client.get(f"jobs/{client.post(f'{run}/downloads', json=wanted)['id']}/file")

    return {
        "upload and import": upload,
        "the topic's counts": lambda: client.get(topic),
        "posts over time": lambda: client.get(f"{topic}/timeline"),
        "analyse": analyse,
        "list the runs": lambda: client.get(f"{topic}/runs"),
        "communities": lambda: client.get(f"{run}/communities"),
        "map, with the layout": lambda: client.get(f"{run}/map"),
        "map again": lambda: client.get(f"{run}/map"),
        "look an account up": lambda: client.get(f"{topic}/account?id={account}"),
        "rename a community": lambda: client.ask("PUT", f"{run}/communities/0/name", json={"name": "One"}),
        "draw a sample to label": lambda: client.get(f"{run}/sample"),
        "upload 100 labels": lambda: client.ask("POST", f"{topic}/labels/sheet", data=labels.read_bytes()),
        "label one account": label,
        "label scores": lambda: client.get(f"{run}/labels"),
        "download members as CSV": download("members", "csv"),
        "download the figure": download("figure", "png"),
        "status": lambda: client.get("status"),
    }
