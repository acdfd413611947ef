"""X's refusals and traps, through the real client against the loopback server."""

import logging
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from msgspec import structs
from pymongo.errors import AutoReconnect

from flockmap.agents import inbox, intake, live_listener, recovery
from flockmap.domain.clock import Clock
from flockmap.domain.records import Account
from flockmap.simulation.world import World
from flockmap.simulation.x_problems import problem
from flockmap.simulation.x_server import XServer
from flockmap.sources.live import BadRequest, RateLimited, Refused, ServerTrouble, TokenRejected
from flockmap.sources.x import transport
from flockmap.storage.accounts import add_participants
from flockmap.storage.topics import get_topic, list_gaps, record_gap
from flockmap.study.crawling import start_crawl
from flockmap.study.overview import system_status
from tests.support.bluesky import hosted, stream_ended
from tests.support.commands import wait_for
from tests.support.crawls import agents_running, post_ids, served, work_off
from tests.support.x_crawls import ago, asked, source
from tests.support.x_protocol import post, rules_client

MONTHLY_CAP = problem("UsageCapExceeded", "usage-capped", detail="Monthly product cap")


def test_until_idle_ends_a_crawl_whose_stream_keeps_failing(store, monkeypatch):
    monkeypatch.setattr(live_listener, "PATIENCE", 0.5)
    db = store.db
    start_crawl(db, "cats", keywords=["cats"], until_idle=1)
    with served(World([post(1)])) as server, hosted(store, "x"):
        wait_for(lambda: post_ids(db, "cats"))
        server.fail_next("/stream", 503, times=9)
        server.cut_stream()
        topic = stream_ended(db)
    assert topic.end_reason == "the stream kept failing"
    assert list_gaps(db, "cats")[-1]["end"] == topic.stream_ended_at


@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (400, None, BadRequest, "400"),
        (401, None, TokenRejected, "token"),
        (402, None, Refused, "credit"),
        (403, problem("SpendCapReached", "credits"), Refused, "credit"),
        (403, None, Refused, "plan"),
        (409, None, ServerTrouble, "409"),
        (429, None, RateLimited, "rate limit"),
        (429, {"errors": [{"code": 88, "message": "Rate limit exceeded"}]}, RateLimited, "rate limit"),
        (429, {"type": "https://api.x.com/2/problems/usage-capped"}, Refused, "monthly cap"),
        (429, {"connection_issue": "TooManyConnections"}, ServerTrouble, "one stream connection"),
        (503, b"<html>", ServerTrouble, "503"),
        (200, {}, ServerTrouble, "neither"),
    ],
)
def test_each_refusal_is_told_from_the_others_and_tried_once(status, body, error, words):
    with served(World([post(1)])) as server, pytest.raises(error, match=words):
        server.fail_next("/following", status, body)
        source().follow_page("1", "following", 10, None)
    assert len(server.requests) == 1


def test_a_refusal_pauses_just_that_work_and_status_says_why(store):
    db, world = store.db, World([post(1), post(2, author="2")], follows=[("1", "2")])
    start_crawl(db, "cats", keywords=["cats"])
    record_gap(db, "cats", ago(hours=2), ago(hours=1), "the stream broke")
    with served(world) as server:
        for path, status, body in (
            ("/followers", 403, None),
            ("/users", 402, None),
            ("/recent", 429, MONTHLY_CAP),
        ):
            server.fail_next(path, status, body)
        with agents_running():
            wait_for(lambda: len(get_topic(db, "cats").problems) == 3)
            problems = system_status(store)["topics"][0]["problems"]
            world.publish(post(3, author="3"))
            wait_for(lambda: db.accounts.count_documents({"following.state": "complete"}) == 3)
            assert [len(asked(server, path)) for path in ("/followers", "/users", "/recent")] == [1, 1, 1]
            start_crawl(db, "cats")
            wait_for(
                lambda: (
                    db.accounts.count_documents({"followers.state": "complete", "profile.state": "found"})
                    == 3
                )
            )
    assert (
        "plan" in problems["followers"]
        and "credit" in problems["authors"]
        and "monthly cap" in problems["search"]
    )


def test_a_refused_stream_is_not_hammered_and_a_new_crawl_tries_again_at_once(store):
    db = store.db
    start_crawl(db, "cats", keywords=["cats"])
    with served(World([post(1)])) as server:
        server.fail_next("/stream", 429, MONTHLY_CAP)
        with hosted(store, "x"):
            assert "monthly cap" in wait_for(lambda: get_topic(db, "cats").problems)["stream"]
            assert len(asked(server, "/stream")) == 1
            start_crawl(db, "cats")
            wait_for(lambda: post_ids(db, "cats"), 20)


def test_a_server_that_accepts_and_hangs_up_is_asked_less_and_less_often(store):
    start_crawl(store.db, "cats", keywords=["cats"])
    times = []
    with served(World([])) as server, hosted(store, "x"):
        for _ in range(4):
            wait_for(lambda: len(asked(server, "/stream")) > len(times) and server.connected, every=0.005)
            times.append(time.monotonic())
            wait_for(lambda: server.cut_stream() or not server.connected, every=0.005)
    assert times[3] - times[2] >= 1.0
    assert not any("backfill_minutes" in request.query for request in server.requests)


def test_quote_matches_edits_and_damaged_lines_on_the_stream(store):
    db, long = store.db, post(1, "so " * 100 + "cats")
    retweet = post(2, long.text, "2", retweeted_post="1", retweeted_account="1")
    world = World(
        [long, retweet, post(3, "look", "3", quoted_post="1"), structs.replace(long, text="cats!", edits=1)]
    )
    start_crawl(db, "cats", keywords=["cats"])
    with served(world) as server, hosted(store, "x"):
        wait_for(lambda: db.posts.find_one({"edits": 1}))
        server.inject(b'{"errors":[{"title":"operational-disconnect"}]}')
        server.inject(b'{"data":{"id":"9","te')
        world.publish(post(4))
        wait_for(lambda: "4" in post_ids(db, "cats"))
        assert [gap["reason"] for gap in wait_for(lambda: list_gaps(db, "cats"))] == ["a message was damaged"]
    assert {each["id"]: each["text"] for each in db.posts.find()} == {
        "1": "cats!",
        "2": long.text,
        "3": "look",
        "4": "cats",
    }


def test_a_rule_turned_down_in_a_2xx_pauses_its_topic_and_stale_rules_of_ours_go(store):
    start_crawl(store.db, "cats", keywords=["cats"])
    with served(World([])) as server:
        server.add_rule("ended", f"flockmap:{store.database_id}:left-by-a-killed-host")
        server.fail_next(
            "/rules",
            200,
            {"data": [{"id": rule.id, "value": rule.value, "tag": rule.tag} for rule in server.rules]},
        )
        server.fail_next("/rules", 201, {"errors": [{"value": "cats", "title": "RulesCapExceeded"}]})
        with hosted(store, "x"):
            wait_for(lambda: get_topic(store.db, "cats").state == "paused")
        assert server.rules == []
    assert "RulesCapExceeded" in get_topic(store.db, "cats").problems["stream"]


def test_suspended_and_deleted_accounts_are_told_apart():
    world = World([post(1), post(2, author="2")])
    world.suspend("1")
    world.leave("2")
    with served(world):
        assert source().profiles(["1", "2"]) == ([], {"1": "suspended", "2": "missing"})


def test_the_token_is_not_sent_on_after_a_redirect_nor_logged(caplog):
    caplog.set_level(logging.DEBUG)
    with XServer(World([])) as elsewhere, served(World([]), {"x_bearer_token": "s3cret"}) as server:
        client = source()
        server.fail_next("", 307, times=4, headers={"location": f"{elsewhere.url}/2/users"})
        for request in (
            client.check,
            lambda: client.profiles(["1"]),
            lambda: client.search.page("cats", datetime.now(UTC), None, 10, None),
            lambda: client.stream("").listen(print, print),
        ):
            with pytest.raises(Refused, match="redirect"):
                request()
    assert elsewhere.requests == [] and len(server.requests) == 4
    assert caplog.text and "s3cret" not in caplog.text


def test_only_a_bounded_part_of_the_stream_is_read_while_the_database_is_down(store, monkeypatch):
    def refusing(*_):
        raise AutoReconnect("down")

    monkeypatch.setattr(inbox, "CAPACITY", 100)
    monkeypatch.setattr(inbox, "BATCH", 100)
    monkeypatch.setattr(inbox, "RETRY", 0.1)
    start_crawl(store.db, "cats", keywords=["cats"])
    with (
        served(World([post(number, "cats " * 50) for number in range(1, 5001)])) as server,
        hosted(store, "x"),
    ):
        with monkeypatch.context() as outage:
            outage.setattr(intake, "store_posts", refusing)
            wait_for(
                lambda: (
                    (sent := len(server.sent_ids)) and not time.sleep(0.5) and sent == len(server.sent_ids)
                )
            )
            assert len(server.sent_ids) < 2000  # the inbox, and the sockets' buffers
        wait_for(lambda: store.db.posts.count_documents({}) == 5000)


def test_rules_that_somebody_deletes_are_restored_and_the_silent_time_is_a_gap(store, monkeypatch):
    monkeypatch.setattr(recovery, "CHECK_RULES_EVERY", timedelta(seconds=0.5))
    start_crawl(store.db, "cats", keywords=["cats"])
    with served(World([])) as server, hosted(store, "x"):
        wait_for(lambda: get_topic(store.db, "cats").heard_at)
        rules_client(server).delete_rules([rule.id for rule in server.rules])
        deleted_at = Clock().now()
        (gap,) = wait_for(lambda: list_gaps(store.db, "cats"))
        assert [rule.value for rule in server.rules] == ["cats"]
    assert gap["start"] < deleted_at and "deleted its rules" in gap["reason"]


def test_a_stalled_stream_times_out_and_what_it_missed_lies_in_a_gap(store, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", (10, 1))
    db, world = store.db, World([])
    start_crawl(db, "cats", keywords=["cats"])
    with served(world, live=True) as server, hosted(store, "x"):
        wait_for(lambda: get_topic(db, "cats").heard_at)
        server.stall_stream()
        time.sleep(0.1)
        world.publish(missed := post(1, created_at=ago(seconds=7)))  # X delivers that late
        gap = wait_for(lambda: list_gaps(db, "cats"))[0]
    assert gap["start"] < missed.created_at < gap["end"] and not post_ids(db, "cats")


def test_a_crawl_that_ends_while_a_sign_of_life_is_overdue_has_a_gap(store, monkeypatch):
    monkeypatch.setattr(live_listener, "OVERDUE", timedelta(milliseconds=1))
    start_crawl(store.db, "cats", keywords=["cats"], until_idle=0.4)
    with served(World([]), window=20), hosted(store, "x"):
        topic = stream_ended(store.db)
    (gap,) = list_gaps(store.db, "cats")
    assert (gap["end"], gap["reason"]) == (topic.stream_ended_at, "the stream had stalled")


def test_short_pages_go_on_and_an_expired_token_starts_the_list_again(store):
    db = store.db
    start_crawl(db, "cats", keywords=["cats"])
    add_participants(db, "cats", [Account(platform="x", id="1")], tracked=True)
    with served(World([], follows=[("1", str(other)) for other in range(2, 9)])) as server:
        server.page_limit = 3
        server.fail_next("/following", 200, {"meta": {"result_count": 0, "next_token": "expired"}})
        work_off(db, "following")
    assert db.accounts.find_one()["following"].items() >= {"state": "complete", "count": 7}.items()


def test_a_quiet_stream_that_breaks_is_given_its_full_patience(store):
    now, topic = Clock().now(), start_crawl(store.db, "cats", keywords=["cats"], until_idle=60)
    quiet = intake.Intake(store.db, topic, 0, now)
    listener = live_listener.LiveListener(store.db, SimpleNamespace(hang_up=None), {"cats": quiet}, Clock())
    quiet.subscribed_at, ends = now, []
    for second in range(200):
        listener.unbroken_since = now if second < 58 else None
        quiet.pass_time(1)
        listener.keep_time(quiet, 1)
        ends.append(quiet.limit_reached())
    assert ends.index("the stream kept failing") + 1 == 58 + live_listener.PATIENCE
