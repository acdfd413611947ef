"""Crawls of a loopback X, by the real agents and workers."""

from contextlib import contextmanager

import pytest

from flockmap.agents.host import Host
from flockmap.agents.lookups import LookupSlice, is_due
from flockmap.agents.workers import ANALYSIS_QUEUES, Workers
from flockmap.cli.replaying import replay_settings
from flockmap.domain.clock import Clock
from flockmap.domain.settings import Settings
from flockmap.simulation.x_server import XServer
from flockmap.sources.platforms import open_source
from flockmap.storage.queues import lookup_queue
from flockmap.storage.store import Store
from flockmap.storage.topics import get_topic
from tests.support.commands import wait_for


@contextmanager
def served(world, prices=None, **options):
    """Serve `world`, and point the environment at it. Everything is free unless `prices` say otherwise."""
    with XServer(world, **{"window": 0.05} | options) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in (replay_settings(server.url) | (prices or {})).items():
            patch.setenv(f"FLOCKMAP_{name.upper()}", str(value))
        yield server


@contextmanager
def agents_running(*, analysing=False):
    """Run X's agents in this process, and their workers beside it."""
    groups = [[lookup_queue("x")], *([ANALYSIS_QUEUES] if analysing else [])]
    source = open_source("x", Settings())
    with Store(Settings()) as store, Workers(store, groups), Host(store, "x", source, standing=False):
        yield


def work_off(db, work, name="cats"):
    """Do one kind of look-up in this process, for as long as any is due."""
    while is_due(
        db, source := open_source("x", Settings()), topic := get_topic(db, name), work, Clock().now()
    ):
        LookupSlice(db, source, topic, work, Clock()).run()


def collected(db, name):
    """Wait until a topic's stream and look-ups have ended, and return it."""
    wait_for(lambda: get_topic(db, name).state in ("analysing", "done"))
    return get_topic(db, name)


def post_ids(db, name):
    return {post["id"] for post in db.posts.find({"topics": name})}


def links_of(graph):
    """Return a graph's arcs, or each of its links both ways, with their weights."""
    ends = zip(graph.ids[graph.sources].tolist(), graph.ids[graph.targets].tolist(), strict=True)
    return dict(zip(ends, graph.weights.tolist(), strict=True))
