"""Crawls of servers that share no code with the simulation, and do the least that the protocols allow."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from flockmap.agents import listener, replay_listener
from flockmap.domain.activity import Position
from flockmap.domain.settings import Settings
from flockmap.domain.topic import Crawl
from flockmap.sources.firehose import REWIND_US
from flockmap.sources.live import ServerTrouble
from flockmap.sources.platforms import open_source
from flockmap.storage.topics import ensure_topic, get_topic, list_gaps, update_topic
from tests.support.bluesky import crawl, hosted, keys, stream_ended
from tests.support.commands import wait_for

V2 = "network.bsky.jetstream.subscribeEvents"


def frame(seq, version=2, age=timedelta(0)):
    moment = datetime.now(UTC) - age
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": str(seq)}
    commit["record"] = {"text": "cats"}
    if version == 1:
        time_us = int(moment.timestamp() * 1e6)
        return json.dumps({"did": "did:plc:a", "time_us": time_us, "kind": "commit", "commit": commit})
    payload = {"$type": f"{V2}#commit", "seq": seq, "did": "did:plc:a", "time": moment.isoformat(), **commit}
    return json.dumps({"$type": "message", "payload": payload})


@pytest.fixture
def jetstream(monkeypatch, closed_port):
    monkeypatch.setattr(replay_listener, "SILENCE_BEFORE_REPLAY", 0.8)

    @contextmanager
    def served(frames_for, path="", stays_open=True):
        """`frames_for` is given the number of a connection, and its cursor."""
        cursors = []

        def handle(socket):
            cursors.append(int(parse_qs(urlsplit(socket.request.path).query).get("cursor", [0])[0]))
            with suppress(ConnectionClosed):
                for each in frames_for(len(cursors), cursors[-1]):
                    socket.send(each)
                if stays_open:
                    socket.recv()

        with serve(handle, "127.0.0.1", 0) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            port = server.socket.getsockname()[1]
            monkeypatch.setenv("FLOCKMAP_BLUESKY_STREAM_URL", f"ws://127.0.0.1:{port}{path}")
            monkeypatch.setenv("FLOCKMAP_BLUESKY_API_URL", f"http://127.0.0.1:{closed_port}")
            yield

    return served


@pytest.mark.parametrize(("version", "path"), [(1, ""), (1, "/subscribe"), (2, f"/xrpc/{V2}")])
def test_an_old_recording_that_is_played_late_to_every_connection_is_no_gap(
    store, jetstream, version, path, monkeypatch
):
    monkeypatch.setattr(replay_listener, "SILENCE_BEFORE_REPLAY", 30)
    frames = [frame(seq, version, timedelta(days=90)) for seq in (1, 2)]
    crawl(store.db, until_idle=0.5)
    with jetstream(lambda *_: time.sleep(0.3) or frames, path), hosted(store):
        stream_ended(store.db)
    assert (keys(store.db), list_gaps(store.db, "cats")) == ({"1", "2"}, [])


def test_what_a_server_sends_in_spite_of_the_cursor_is_kept(store, jetstream):
    crawl(store.db, until_idle=0.3)
    with jetstream(lambda number, _: [frame(number)] if number <= 3 else []), hosted(store):
        wait_for(lambda: keys(store.db) == {"1", "2", "3"} and list_gaps(store.db, "cats"), 30)


@pytest.mark.parametrize(
    ("heard", "limit"), [([], "duration"), ([1], "until_idle")], ids=["at once", "later"]
)
def test_a_timed_crawl_that_ends_on_silent_connections_has_a_gap(store, jetstream, monkeypatch, heard, limit):
    monkeypatch.setattr(replay_listener, "SILENCE_BEFORE_REPLAY", 0.2)
    crawl(store.db, **{limit: 0.3})
    with jetstream(lambda number, _: map(frame, heard if number == 1 else [])), hosted(store):
        topic = stream_ended(store.db)
    (gap,) = list_gaps(store.db, "cats")
    assert abs(gap["start"] - topic.position.time) < timedelta(milliseconds=1)
    assert gap["end"] == topic.stream_ended_at and len(keys(store.db)) == len(heard)


def test_one_silent_connection_is_followed_by_another_that_fills_the_time_in(store, jetstream):
    frames = [frame(1), frame(2)]
    crawl(store.db, until_idle=0.3)
    with jetstream(lambda number, _: {1: frames[:1], 2: []}.get(number, frames)), hosted(store):
        stream_ended(store.db)
    assert (keys(store.db), list_gaps(store.db, "cats")) == ({"1", "2"}, [])


def test_a_replay_that_is_slow_to_begin_is_waited_for(store, jetstream, monkeypatch):
    monkeypatch.setattr(replay_listener, "SILENCE_BEFORE_REPLAY", 30)
    frames = [frame(1), frame(2)]
    crawl(store.db, until_idle=0.5)
    with (
        jetstream(lambda number, cursor: time.sleep(1.1 * (number == 2)) or frames if cursor else frames[:1]),
        hosted(store),
    ):
        stream_ended(store.db)
    assert keys(store.db) == {"1", "2"}


@pytest.mark.parametrize(
    ("limit", "reason"), [("duration", "the time was up"), ("until_idle", "the stream kept failing")]
)
def test_a_crawl_ends_although_the_server_keeps_hanging_up(store, jetstream, monkeypatch, limit, reason):
    monkeypatch.setattr(replay_listener, "PATIENCE", 1.0)
    frames, connections = [frame(1)], []
    crawl(store.db, **{limit: 0.5})
    with jetstream(lambda number, _: connections.append(number) or frames, stays_open=False), hosted(store):
        assert stream_ended(store.db).end_reason == reason
    assert len(connections) <= 4  # by the fifth, the waits between them are longer than the patience
    assert keys(store.db) == {"1"} and list_gaps(store.db, "cats")


def test_a_topic_that_catches_up_is_not_ended_by_breaks_on_the_way(store, jetstream, monkeypatch):
    monkeypatch.setattr(replay_listener, "PATIENCE", 1.2)
    monkeypatch.setattr(listener, "HEALTHY", timedelta(0))  # so that the waits stay short
    db, live = store.db, frame(100, 1)
    past = [frame(seq, 1, timedelta(hours=7 - seq)) for seq in range(1, 7)]

    def frames_for(_, cursor):
        missed = [each for each in past if json.loads(each)["time_us"] > cursor + REWIND_US]
        return missed[:1] if cursor and missed else [live]

    crawl(db, "dogs")
    with jetstream(frames_for, "/subscribe", stays_open=False), hosted(store):
        wait_for(lambda: (position := get_topic(db, "dogs").position) and position.server)
        ensure_topic(db, "cats", "bluesky", datetime.now(UTC))
        update_topic(db, "cats", position=Position.at(datetime.now(UTC) - timedelta(hours=7)))
        crawl(db, duration=0.1)
        stream_ended(db)
    assert keys(db) >= {"1", "2", "3", "4", "5", "6"}


class PlainX(BaseHTTPRequestHandler):
    """It has no search, names a matching rule by its id alone, and voids a batch with a bad rule in it."""

    def do_GET(self):
        path, rules = urlsplit(self.path).path, self.server.rules
        if path.endswith("/rules"):
            self.answer({"data": rules} if rules else {"meta": {}})
        elif path.endswith("/stream"):
            post = {"id": "1", "author_id": "2", "text": "cats"}
            self.answer({"data": post, "matching_rules": [{"id": rules[0]["id"]}]})
            with suppress(OSError):
                while not time.sleep(0.1):
                    self.wfile.write(b"\r\n")
        else:
            self.send_error(404)

    def do_POST(self):
        change = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        bad = [
            {"value": "bad", "title": "Invalid"} for each in change.get("add", ()) if each["value"] == "bad"
        ]
        if not bad:
            self.server.rules += [
                each | {"id": each["value"].encode().hex()} for each in change.get("add", ())
            ]
        if "delete" in change and self.server.deletes:
            self.server.rules = [
                each for each in self.server.rules if each["id"] not in change["delete"]["ids"]
            ]
        self.answer({"errors": bad})

    def answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def plain_x(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), PlainX) as server:
        server.rules, server.deletes = [], True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        monkeypatch.setenv("FLOCKMAP_X_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FLOCKMAP_X_BEARER_TOKEN", "token")
        yield server
        server.shutdown()


def topics(*names):
    return [SimpleNamespace(name=name, crawl=Crawl(keywords=(name,))) for name in names]


def test_a_crawl_needs_neither_search_nor_tags(store, plain_x, cli):
    cli("crawl", "cats", "-k", "cats", "--until-idle", "1s", "--max-list", "0")
    assert store.db.posts.distinct("id") == ["1"]
    topic = get_topic(store.db, "cats")
    assert (topic.state, topic.seed.state, plain_x.rules) == ("done", "unavailable", [])


def test_a_bad_rule_does_not_take_other_topics_with_it(plain_x):
    assert open_source("x", Settings()).stream("").subscribe(topics("bad", "cats")).keys() == {"bad"}
    assert [rule["value"] for rule in plain_x.rules] == ["cats"]


def test_a_rule_that_outlives_its_deletion_is_noticed(plain_x):
    stream = open_source("x", Settings()).stream("")
    stream.subscribe(topics("cats"))
    plain_x.deletes = False
    with pytest.raises(ServerTrouble, match="did not delete"):
        stream.subscribe([])
