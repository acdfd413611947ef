"""Crawl X and Bluesky at once with two agent hosts and a worker, while faults strike in a seeded random order."""

import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl
import psutil
from pymongo.errors import PyMongoError

from flockmap.simulation.bluesky_server import BlueskyServer
from flockmap.simulation.x_server import XServer
from flockmap.storage.schema import Database
from flockmap.storage.topics import get_topic, list_gaps
from flockmap.study import steering
from flockmap.study.crawling import start_crawl
from flockmap.study.follow_lists import crawled_follows

from .crowd import KEYWORD, Crowd
from .deployment import Deployment, deployed, loopback_settings, wait_for

FAULTS = (
    *("kill the agent host", "kill a worker", "kill MongoDB", "kill Redis", "empty Redis"),
    *(
        "cut the stream",
        "stall the stream",
        "garble the stream",
        "answer 429",
        "answer 5xx",
        "repeat the stream",
    ),
)
PLATFORMS = ("x", "bluesky")  # each is also the name of its topic
POSTS_A_SECOND = 20
_ENDPOINTS = {
    "x": ("/stream", "/rules", "/users", "/following", "/followers", "/recent"),
    "bluesky": ("subscribeEvents", "getProfiles", "getFollows", "getFollowers"),
}


@dataclass
class Outcome:
    faults: Counter[str] = field(default_factory=Counter)
    counts: dict[str, Counter[str]] = field(default_factory=lambda: {name: Counter() for name in PLATFORMS})
    runs_seen: int = 0
    half_written_runs: int = 0
    failed_analyses: int = 0
    longest_job: float = 0.0  # seconds, of an analysis or of a wait for any look-up while some were due
    longest_takeover: float = 0.0
    orphans: int = 0


def run_storm(home: Path, faults: Sequence[str], *, seed: int, pause: float, accounts: int = 30) -> Outcome:
    """`pause` is the mean number of seconds between two faults."""
    crowds = {
        "x": Crowd("x", accounts, timedelta(seconds=5), seed),
        "bluesky": Crowd("bluesky", accounts, timedelta(days=400), seed),
    }
    with XServer(crowds["x"].world, live=True) as x, BlueskyServer(crowds["bluesky"].world) as bluesky:
        x.page_limit = bluesky.api.page_limit = 4
        with deployed(loopback_settings(home, x, bluesky, analyze_every=10)) as deployment:
            storm = _Storm(deployment, x, bluesky, crowds, random.Random(seed))
            storm.run(faults, pause)
    storm.outcome.orphans = deployment.orphans()
    return storm.outcome


class _Storm:
    def __init__(
        self,
        deployment: Deployment,
        x: XServer,
        bluesky: BlueskyServer,
        crowds: dict[str, Crowd],
        luck: random.Random,
    ) -> None:
        self._deployment, self._crowds, self._luck, self._db = deployment, crowds, luck, deployment.store.db
        self._x, self._bluesky, self._servers = x, bluesky, {"x": x, "bluesky": bluesky}
        self._quiet, self._over = threading.Event(), threading.Event()
        self._publisher = threading.Thread(target=self._publish, daemon=True)
        self._follows: dict[str, set[tuple[str, str]]] = {name: set() for name in PLATFORMS}
        self._runs: set[str] = set()
        self._began = datetime.now(UTC)
        self.outcome = Outcome()

    def run(self, faults: Sequence[str], pause: float) -> None:
        db = self._db
        for name in PLATFORMS:
            start_crawl(db, name, name, keywords=[KEYWORD], refresh_every=8)
        self._worker = self._deployment.start("worker")
        self._deployment.start("agents")
        self._wait_for_streams()
        self._deployment.start("agents")
        for crowd in self._crowds.values():
            crowd.introduce()
        threads = [self._publisher, threading.Thread(target=self._watch, daemon=True)]
        for thread in threads:
            thread.start()
        try:
            for fault in self._luck.sample(faults, len(faults)):
                time.sleep(self._luck.uniform(0, 2 * pause))
                self._strike(fault)
                self.outcome.faults[fault] += 1
            self._end_crawls()
        finally:
            self._quiet.set()
            self._over.set()
            for thread in threads:
                thread.join()
        self._inspect()
        for name in PLATFORMS:
            self._count(name)
        self.outcome.runs_seen = len(self._runs)
        self.outcome.failed_analyses = db.tasks.count_documents({"state": "failed"})

    def _wait_for_streams(self) -> None:
        wait_for(lambda: self._x.connected and self._x.rules and self._bluesky.connected, "both streams")

    def _publish(self) -> None:
        while not self._quiet.wait(1 / POSTS_A_SECOND):
            for crowd in self._crowds.values():
                crowd.act()

    def _strike(self, fault: str) -> None:
        deployment, luck = self._deployment, self._luck
        if fault.endswith("the stream"):
            self._wait_for_streams()
        match fault:
            case "kill the agent host":
                platform = luck.choice(PLATFORMS)
                host, killed_at = deployment.host_of(platform), time.monotonic()
                deployment.kill(host)
                host.wait()
                deployment.host_of(platform)
                self.outcome.longest_takeover = max(
                    self.outcome.longest_takeover, time.monotonic() - killed_at
                )
                deployment.start("agents")
            case "kill a worker":
                # One that is in the middle of a job, with the process that runs the job.
                deployment.kill(*wait_for(self._busy_worker, "a job"))
            case "kill MongoDB":
                deployment.kill(deployment.mongo())
            case "kill Redis":
                deployment.kill(deployment.redis())
            case "kill the supervisor":
                deployment.kill(supervisor := deployment.supervisor())
                wait_for(lambda: deployment.supervisor() != supervisor, "another supervisor")
            case "empty Redis":
                wait_for(deployment.store.queues.redis.flushall, "Redis")
            case "repeat the stream":
                self._bluesky.repeat_last(50)  # X's posts are repeated one by one, all the time
            case "answer 429" | "answer 5xx":
                for name, server in self._servers.items():
                    for endpoint in _ENDPOINTS[name]:
                        server.fail_next(endpoint, 429 if "429" in fault else luck.choice((500, 502, 503)))
            case _:
                for server in self._servers.values():
                    {"cut": server.cut_stream, "stall": server.stall_stream, "garble": server.garble_next}[
                        fault.split()[0]
                    ]()

    def _busy_worker(self) -> list[psutil.Process]:
        for worker in self._luck.sample(workers := self._worker.children(), len(workers)):
            with suppress(psutil.NoSuchProcess):
                if jobs := worker.children():
                    return [worker, *jobs]
        return []

    def _end_crawls(self) -> None:
        db = self._db
        self._wait_for_streams()
        self._quiet.set()
        self._publisher.join()
        for name in PLATFORMS:
            wait_for(partial(self._has_caught_up, name), f"the last posts on {name}")
            wait_for(partial(steering.stop, db, name), "the database")
        wait_for(
            lambda: all(get_topic(db, name).state == "done" for name in PLATFORMS),
            "the closing analysis",
            280,
        )

    def _has_caught_up(self, name: str) -> bool:
        """Publish a last few posts, and tell whether the stream has soon brought them."""
        crowd = self._crowds[name]
        crowd.introduce()
        last, published_at = self._served_id(name, next(reversed(crowd.wanted))), datetime.now(UTC)

        def is_heard() -> bool:
            # The post alone does not show it: a garbled one before it may be waiting for its replay.
            topic = get_topic(self._db, name)
            is_past = topic.heard_at is not None and topic.heard_at > published_at
            if topic.position:
                is_past &= topic.position.seq == self._bluesky.log.next_seq - 1
            return is_past and self._db.posts.find_one({"id": last}) is not None

        try:
            return wait_for(is_heard, "them", 5)
        except TimeoutError:
            return False

    def _served_id(self, name: str, post_id: str) -> str:
        return post_id if name == "x" else self._bluesky.records.uri(self._crowds[name].wanted[post_id])

    def _account(self, name: str) -> Callable[[str], str]:
        return str if name == "x" else self._bluesky.records.did

    def _watch(self) -> None:
        while not self._over.wait(0.5):
            with suppress(PyMongoError):
                self._inspect()

    def _inspect(self) -> None:
        """Look at the database as a reader could at any moment."""
        db, outcome, now = self._db, self.outcome, datetime.now(UTC)
        for run in list(db.runs.find({"_id": {"$nin": list(self._runs)}})):
            # One that has been pruned meanwhile was not seen half-written.
            outcome.half_written_runs += not _is_whole(db, run) and bool(
                db.runs.find_one({"_id": run["_id"]})
            )
            self._runs.add(run["_id"])
        since = [task["created_at"] for task in db.tasks.find({"state": "pending", "queue": "analysis"})]
        for name, crowd in self._crowds.items():
            accounts = pl.Series(list(map(self._account(name), crowd.accounts)))
            follows = set(crawled_follows(db, name, accounts).arcs.iter_rows())
            outcome.counts[name]["follows lost for a time"] += len(self._follows[name] - follows)
            self._follows[name] = follows
            if get_topic(db, name).state == "streaming":
                lists = db.accounts.find({"topics": name}, ["following"])
                since += [each.get("following", {}).get("checked_at", self._began) for each in lists]
        outcome.longest_job = max(outcome.longest_job, (now - min(since, default=now)).total_seconds())

    def _count(self, name: str) -> None:
        crowd, counts, gaps = self._crowds[name], self.outcome.counts[name], list_gaps(self._db, name)
        stored = Counter(post["id"] for post in self._db.posts.find({"topics": name}))
        for post in crowd.wanted.values():
            copies = stored.pop(self._served_id(name, post.id), 0)
            in_gap = any(gap["start"] <= post.created_at <= gap["end"] for gap in gaps)
            counts[
                "stored once" if copies == 1 else "doubled" if copies else "in a gap" if in_gap else "lost"
            ] += 1
            if not copies and not in_gap:
                print(f"Lost: {post}. The gaps: {gaps}", file=sys.stderr)
            counts["in a gap, and not a retweet"] += not copies and in_gap and not post.is_retweet
        account = self._account(name)
        truth = {(account(one), account(other)) for one, other in crowd.world.follows}
        counts.update(
            {
                "posts": len(crowd.wanted),
                "sent again": crowd.repeats,
                "sent late": crowd.late,
                "stored but not wanted": len(stored),
                "gaps": len(gaps),
                "follows": len(truth),
                "follows wrong at the end": len(truth ^ self._follows[name]),
                "second connections": self._x.second_connections
                if name == "x"
                else self._bluesky.most_subscribers - 1,
            }
        )


def _is_whole(db: Database, run: dict) -> bool:
    sizes: Counter[int] = Counter()
    for bucket in db.members.find({"run_id": run["_id"], "community": {"$gte": 0}}):
        sizes[bucket["community"]] += len(bucket["accounts"])
    described = db.communities.count_documents({"run_id": run["_id"]})
    return sorted(sizes.values(), reverse=True) == run["sizes"] and described == run["communities"]
