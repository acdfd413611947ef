"""What a crawl of X costs, and its searches, through the real client against the loopback server."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pymongo.errors import AutoReconnect

from flockmap.agents import meter, recovery
from flockmap.domain.records import Account
from flockmap.simulation.world import World
from flockmap.sources.x.stream import XStream
from flockmap.storage.accounts import add_participants
from flockmap.storage.posts import store_posts
from flockmap.storage.topics import get_topic, list_gaps, record_gap
from flockmap.storage.wallet import Wallet
from flockmap.study.crawling import start_crawl
from tests.support.bluesky import hosted, stream_ended
from tests.support.commands import wait_for
from tests.support.crawls import agents_running, post_ids, served, work_off
from tests.support.x_crawls import ago
from tests.support.x_protocol import post

PRICES = {"x_price_post": 0.005, "x_price_user": 0.01, "x_price_follow": 0.01}


def bill(server):
    return 0.005 * server.billed.posts + 0.01 * (server.billed.users + server.billed.follows)


def test_a_dry_run_shows_the_rules_and_the_cost_and_touches_nothing(cli, store):
    arguments = (
        "crawl",
        "city",
        "-k",
        "café",
        "-k",
        "city budget",
        "--lang",
        "es",
        "--max-posts",
        100,
        "--dry-run",
    )
    with served(World([]), PRICES) as server:
        plan, text = cli.json(*arguments), cli(*arguments).stdout
    assert plan["rules"] == ['(café OR cafe OR "city budget") lang:es']
    assert plan["estimate"]["total"] == 200 * 0.005 + 50 * 0.01 + 2 * 50 * 400 * 0.01
    assert plan["rules"][0] in text and "$401.50" in text
    assert server.requests == [] and store.db.topics.find_one() is None


def test_search_seeds_a_new_topic_with_the_latest_posts_for_a_tenth_of_the_budget(store):
    db, old = store.db, [post(number, created_at=ago(minutes=1000 - number)) for number in range(1, 500)]
    start_crawl(db, "cats", keywords=["cats"], max_list=0, until_idle=0.2)
    with served(World(old), PRICES, live=True) as server, hosted(store, "x"):
        wait_for(lambda: get_topic(db, "cats").state == "finishing")
        work_off(db, "search")
    seed = get_topic(db, "cats").seed
    assert 0.85 <= bill(server) <= 1.0 and get_topic(db, "cats").spent == pytest.approx(bill(server))
    assert post_ids(db, "cats") == {each.id for each in old[-seed.posts :]}
    assert seed.summary() == f"partly searched: {server.billed.posts} more posts, but no retweets"
    assert list_gaps(db, "cats") == []


@pytest.mark.parametrize(("days", "extent"), [(7, "searched"), (9, "partly searched")])
def test_a_seed_is_whole_if_it_goes_as_far_back_as_was_asked(store, days, extent):
    db, old = store.db, [post(1, created_at=ago(days=8)), post(2, created_at=ago(days=6, hours=23))]
    start_crawl(db, "cats", keywords=["cats"], look_back=days * 86_400)
    with served(World(old), PRICES, live=True), hosted(store, "x"):
        wait_for(lambda: get_topic(db, "cats").seed)
        work_off(db, "search")
    assert get_topic(db, "cats").seed.summary() == f"{extent}: 1 more posts, but no retweets"


def test_the_meter_keeps_back_as_much_as_has_just_come(store, monkeypatch):
    monkeypatch.setattr(meter, "ON_THEIR_WAY", 600)
    paying, marks = (
        meter.Meter(store.db, start_crawl(store.db, "cats", keywords=["cats"], budget=1), 0.01),
        [],
    )
    while not paying.out_of_money:
        paying.pay(0.01)
        marks.append(paying.at_cap)
    assert (marks.index(True) + 1, len(marks)) == (45, 50)
    paying.write_off(0)
    paying.settle()
    assert get_topic(store.db, "cats").spent == 1


def test_a_stream_that_goes_on_after_its_rules_are_deleted_is_cut_within_the_cap(store, monkeypatch):
    db, real = store.db, XStream.subscribe
    monkeypatch.setattr(XStream, "subscribe", lambda stream, topics: real(stream, topics) if topics else {})
    start_crawl(db, "cats", keywords=["cats"], budget=1, max_list=0)
    world = World([post(number) for number in range(1, 2000)])
    with served(world, PRICES, posts_per_second=100) as server, hosted(store, "x"):
        assert stream_ended(db).end_reason == "the budget was reached"
        wait_for(lambda: not server.connected)
    assert 0.45 < bill(server) < get_topic(db, "cats").spent <= 1


def test_what_is_sent_while_the_database_holds_the_reader_up_counts_as_spent(store, monkeypatch):
    db, world, real = store.db, World([post(number) for number in range(1, 2000)]), Wallet.top_up

    def failing_late(wallet, *arguments):
        if len(server.sent_ids) < 100:
            return real(wallet, *arguments)
        time.sleep(0.5)
        db.topics.update_one({"_id": "cats"}, {"$set": {"state": "paused"}})
        raise AutoReconnect("down")

    monkeypatch.setattr(Wallet, "top_up", failing_late)
    start_crawl(db, "cats", keywords=["cats"], max_list=0)
    with served(world, PRICES, posts_per_second=200) as server, hosted(store, "x"):
        wait_for(lambda: get_topic(db, "cats").state == "paused" and not server.connected)
    assert 0.005 * len(post_ids(db, "cats")) + 0.2 < bill(server) <= get_topic(db, "cats").spent


def test_search_fills_a_gap_page_by_page_and_marks_it_as_lacking_retweets(store):
    db, inside = (
        store.db,
        [post(number, f"word{number}", created_at=ago(minutes=30)) for number in range(100, 200)],
    )
    retweet = post(2, "word100", "2", retweeted_post="100", retweeted_account="1", created_at=ago(minutes=29))
    world = World(
        [post(1, "word100", created_at=ago(hours=2)), *inside, retweet, post(3, "word100", created_at=ago())]
    )
    start_crawl(db, "cats", keywords=[each.text for each in inside])
    record_gap(db, "cats", ago(days=9), ago(days=8), "the stream broke")
    record_gap(db, "cats", ago(hours=1), ago(minutes=1), "the stream broke")
    with served(world) as server:
        server.page_limit = 7
        server.fail_next("/recent", 503)
        work_off(db, "search")
    assert post_ids(db, "cats") == {each.id for each in inside}
    filled = [gap["filled"] for gap in list_gaps(db, "cats")]
    assert filled == ["could not be searched", "searched: 100 more posts, but no retweets"]
    assert len({request.query["query"] for request in server.requests}) == 3


def test_the_cap_holds_for_workers_and_topics_that_spend_at_once(store):
    db, follows = store.db, [(str(a), str(b)) for a in range(1, 41) for b in range(1, 41)]
    for name, ids in (("cats", range(1, 21)), ("dogs", range(21, 41))):
        start_crawl(db, name, keywords=[name], budget=1.37)
        db.topics.update_one({"_id": name}, {"$set": {"state": "finishing"}})
        add_participants(db, name, [Account(platform="x", id=str(each)) for each in ids], tracked=True)
    Wallet(db, "dogs").top_up(0.3, 1.0)  # as a worker that was killed would have left it
    with served(World([], follows=follows), PRICES) as server, ThreadPoolExecutor(8) as pool:
        server.page_limit = 7
        work = [
            (kind, name)
            for kind in ("authors", "following", "following", "followers")
            for name in ("cats", "dogs")
        ]
        list(pool.map(lambda each: work_off(db, *each), work))
        for each in work:
            work_off(db, *each)
    assert bill(server) == pytest.approx(2 * 1.37 - 0.3)
    assert [get_topic(db, name).spent for name in ("cats", "dogs")] == [1.37, 1.37]


def test_a_recheck_deletes_what_is_gone_within_the_cap_and_goes_on_when_it_is_raised(cli, store):
    db, posts = store.db, [post(number, author=str(1 + number % 10)) for number in range(100, 400)]
    world = World([*posts, post(999, author="5", retweeted_post="101", retweeted_account="2")])
    start_crawl(db, "cats", keywords=["cats"], budget=0.5)
    store_posts(db, "cats", world.posts)
    world.delete(posts[1])
    world.protect("1")
    with served(world, PRICES) as server:
        assert "--budget" in cli("recheck", "cats", code=1).stderr
        assert bill(server) == 0.5 and not post_ids(db, "cats") & {"100", "101", "999"}
        with agents_running():
            assert cli.json("recheck", "cats", "--budget", 5)["deleted"] == 32
    assert post_ids(db, "cats") == {each.id for each in posts if each.author != "1"} - {"101"}
    assert get_topic(db, "cats").spent == pytest.approx(bill(server)) == pytest.approx(269 * 0.005)


def test_the_meter_keeps_back_no_more_than_x_can_have_sent(store, monkeypatch):
    monkeypatch.setattr(meter, "ON_THEIR_WAY", 600)
    paying, paid = meter.Meter(store.db, start_crawl(store.db, "cats", keywords=["cats"]), 0.005), 0
    while not paying.out_of_money:
        paying.pay(0.005)
        paid += 1
    assert paid == 2000 - meter.MOST_A_SECOND


def test_a_stream_that_is_cut_for_the_budget_in_its_first_moment_leaves_a_gap(store, monkeypatch):
    monkeypatch.setattr(recovery, "PERIOD", 0.5)
    start_crawl(store.db, "cats", keywords=["cats"], budget=0.1, max_list=0, search=False)
    with served(World([post(number) for number in range(1, 100)]), PRICES) as server, hosted(store, "x"):
        stream_ended(store.db)
    assert len(post_ids(store.db, "cats")) < len(server.sent_ids)
    assert ["budget" in gap["reason"] for gap in list_gaps(store.db, "cats")] == [True]
