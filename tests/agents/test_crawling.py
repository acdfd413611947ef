from datetime import timedelta

import pytest

from flockmap.domain.records import Account
from flockmap.simulation.world import World
from flockmap.storage.topics import get_topic, list_gaps
from flockmap.study import open_topic, steering
from flockmap.study.crawling import start_crawl
from tests.support.commands import wait_for
from tests.support.crawls import agents_running, collected, links_of, post_ids, served
from tests.support.x_protocol import post

PRICES = {"x_price_post": 0.005, "x_price_user": 0.01, "x_price_follow": 0.01}


def cat_posts(count, authors=10):
    return [post(1000 + number, author=str(1 + number % authors)) for number in range(count)]


def follow_graph(name):
    with open_topic(name) as topic:
        return set(links_of(topic.graph(relation="follows")))


def test_topics_share_one_stream_and_each_gets_only_its_own_posts(store):
    posts = [
        post(1, "The city budget is late", lang="en"),
        post(2, "budget of the city", lang="en"),
        post(3, "la city budget", lang="fr"),
        post(4, "Votación #Presupuesto", lang="es", hashtags=("Presupuesto",)),
        post(5, "votacion de hoy", lang="es"),
        post(6, "presupuesto sin etiqueta", lang="es"),
        post(7, "votación del city budget", lang="en"),
        post(8, "dogs", lang="en"),
    ]
    start_crawl(store.db, "english", keywords=["city budget"], languages=["en"], until_idle=1)
    start_crawl(store.db, "spanish", keywords=["votación", "#presupuesto"], until_idle=1)
    with served(World(posts)) as server:
        foreign = server.add_rule("dogs", "another program")
        with agents_running():
            collected(store.db, "english"), collected(store.db, "spanish")
        assert server.rules == [foreign]
        assert sum(request.path.endswith("/stream") for request in server.requests) == 1
    assert post_ids(store.db, "english") == {"1", "7"}
    assert post_ids(store.db, "spanish") == {"4", "5", "7"}
    assert store.db.posts.count_documents({}) == 4


def test_authors_are_looked_up_in_batches_and_targets_are_stored(store):
    accounts = [Account(platform="x", id=str(n), handle=f"cat{n}", name=f"Cat {n}") for n in range(1, 251)]
    posts = [
        *cat_posts(250, authors=250),
        post(1, author="2", retweeted_post="1000", retweeted_account="1"),
        post(2, "@cat1 cats @cat4", author="3", replied_post="1000", replied_account="1", mentions=("4",)),
        post(3, author="5", quoted_post="1001", quoted_account="2"),
    ]
    start_crawl(store.db, "cats", keywords=["cats"], until_idle=0.5, max_list=0)
    with served(World(posts, accounts)) as server, agents_running():
        collected(store.db, "cats")
        assert 3 <= sum(request.path == "/2/users" for request in server.requests) <= 6
        assert (server.billed.users, server.billed.follows) == (250, 0)
    assert store.db.accounts.find_one({"_id": "x:250"})["name"] == "Cat 250"
    with open_topic("cats") as topic:
        assert links_of(topic.graph()) == {("2", "1"): 1, ("3", "1"): 1, ("3", "4"): 1, ("5", "2"): 1}


def test_the_limit_on_posts_is_exact(store):
    start_crawl(store.db, "cats", keywords=["cats"], max_posts=137, max_list=0)
    with served(World(cat_posts(3000))), agents_running():
        assert collected(store.db, "cats").end_reason == "the limit on posts was reached"
    assert len(post_ids(store.db, "cats")) == 137


@pytest.mark.parametrize("posts", [40, 5000], ids=["spent on look-ups", "spent on the stream"])
def test_the_bill_stays_within_the_budget_also_after_a_restart(store, posts):
    follows = [(str(a), str(b)) for a in range(1, 41) for b in range(1, 41) if a != b]
    world = World(cat_posts(posts, authors=40), follows=follows)
    with served(world, PRICES, posts_per_second=100) as server:
        for _ in range(2):
            start_crawl(store.db, "cats", budget=2.0, keywords=["cats"], until_idle=0.5)
            with agents_running():
                topic = collected(store.db, "cats")
            store.db.topics.update_one({"_id": "cats"}, {"$set": {"state": "done"}})
        billed = server.billed
    bill = 0.005 * billed.posts + 0.01 * (billed.users + billed.follows)
    assert 1.0 <= bill <= topic.spent + 1e-9 and 1.8 <= topic.spent <= 2.0
    # On a busy machine the stream may have to be cut, and what was then on its way is only estimated.
    if posts == 40:
        assert topic.spent == pytest.approx(bill)
        assert len(post_ids(store.db, "cats")) == billed.posts


def test_a_list_cut_at_max_list_is_marked_as_partial(store):
    follows = [("1", str(other)) for other in range(2, 11)] + [("2", "1")]
    start_crawl(store.db, "cats", keywords=["cats"], until_idle=0.5, max_list=5)
    with served(World(cat_posts(10), follows=follows)) as server:
        server.page_limit = 2
        with agents_running():
            collected(store.db, "cats")
    following = store.db.accounts.find_one({"_id": "x:1"})["following"]
    assert (following["state"], following["count"]) == ("partial", 5)
    # The other ends' lists of followers supply the rest.
    assert follow_graph("cats") == set(follows)
    with open_topic("cats") as topic:
        facts = topic.analyze("louvain", relation="follows").summary["graph"]
    assert (facts["follow_coverage"], facts["complete_follow_lists"]) == (1.0, 0.9)


def test_a_higher_max_list_reads_the_lists_that_were_cut_short_again(store):
    follows = [(str(a), str(b)) for a in range(1, 7) for b in range(1, 7) if a != b]
    with served(World(cat_posts(6, authors=6), follows=follows)), agents_running():
        for max_list, is_whole in ((1, False), (100, True)):
            start_crawl(store.db, "cats", keywords=["cats"], until_idle=0.5, max_list=max_list)
            collected(store.db, "cats")
            assert (follow_graph("cats") == set(follows)) == is_whole


def test_look_ups_can_be_paused_and_stopped_after_the_stream_has_ended(store):
    start_crawl(store.db, "cats", keywords=["cats"], refresh_every=60)
    states = []
    for action in (steering.stop, steering.pause, steering.resume, steering.stop):
        action(store.db, "cats")
        states.append(get_topic(store.db, "cats").state)
    assert states == ["finishing", "paused", "finishing", "analysing"]
    assert get_topic(store.db, "cats").crawl.refresh_every is None


def test_a_refresh_finds_new_follows_and_infers_unfollows_only_from_complete_lists(store):
    crowd = [str(other) for other in range(100, 106)]
    follows = [("1", "2"), ("3", "4"), *(("3", other) for other in crowd), *((other, "4") for other in crowd)]
    world = World(cat_posts(4, authors=4), follows=follows[2:] + follows[:2])
    start_crawl(store.db, "cats", keywords=["cats"], max_list=3, refresh_every=0.5)

    def wait_for_refresh():
        now = store.db.command("hello")["localTime"] + timedelta(seconds=0.3)
        fresh = {f"{direction}.checked_at": {"$gt": now} for direction in ("following", "followers")}
        wait_for(lambda: store.db.accounts.count_documents(fresh) == 4)

    with served(world), agents_running():
        wait_for_refresh()
        assert follow_graph("cats") == {("1", "2"), ("3", "4")}
        world.unfollow("1", "2")
        world.follow("2", "1")
        # Both lists that showed this follow are longer than max_list, so its absence proves nothing.
        world.unfollow("3", "4")
        wait_for_refresh()
    assert follow_graph("cats") == {("2", "1"), ("3", "4")}


def test_a_protected_account_is_recorded_and_does_not_hold_up_the_others(store):
    world = World(cat_posts(3, authors=3), follows=[("1", "2"), ("2", "3")])
    world.protect("1")
    start_crawl(store.db, "cats", keywords=["cats"], until_idle=0.5)
    with served(world), agents_running():
        collected(store.db, "cats")
    states = {each["id"]: each["following"]["state"] for each in store.db.accounts.find()}
    assert states == {"1": "protected", "2": "complete", "3": "complete"}


def test_a_topic_can_be_edited_paused_resumed_and_deleted_while_it_streams(store):
    db, world = store.db, World([post(1, "cats")])
    start_crawl(db, "pets", keywords=["cats"], max_list=0)
    with served(world) as server, agents_running():
        wait_for(lambda: post_ids(db, "pets") == {"1"})
        assert steering.edit_keywords(db, "pets", add=["dogs"], remove=["CATS"]) == ["dogs"]
        wait_for(lambda: [rule.value for rule in server.rules] == ["dogs"])
        world.publish(post(2, "cats"))
        world.publish(post(3, "dogs"))
        wait_for(lambda: post_ids(db, "pets") == {"1", "3"})
        steering.pause(db, "pets")
        wait_for(lambda: not server.rules and not server.connected)
        steering.resume(db, "pets")
        assert wait_for(lambda: list_gaps(db, "pets"))[0]["reason"] == "the crawl was paused"
        steering.delete(db, "pets")
        assert not server.rules
    assert [name for name in ("topics", "posts", "accounts", "gaps") if db[name].find_one()] == []


def test_runs_are_scheduled_only_when_the_data_has_changed(store, monkeypatch):
    monkeypatch.setenv("FLOCKMAP_ANALYZE_EVERY", "0.3")
    db, world = store.db, World([post(1, author="1", mentions=("2",), text="cats @user2")])
    start_crawl(db, "cats", keywords=["cats"], max_list=0)

    def settled_run(nodes):
        topic = get_topic(db, "cats")
        is_idle = topic.analysed_version == topic.data_version and not db.tasks.find_one({"state": "pending"})
        return is_idle and db.runs.find_one({"trigger": "schedule", "graph.nodes": nodes})

    with served(world), agents_running(analysing=True):
        wait_for(lambda: settled_run(2), seconds=240)
        planned, streamed = db.tasks.count_documents({}), get_topic(db, "cats").streamed_for
        wait_for(lambda: get_topic(db, "cats").streamed_for > streamed + 1.5)
        assert db.tasks.count_documents({}) == planned
        world.publish(post(2, author="3", mentions=("2",), text="cats @user2"))
        assert wait_for(lambda: settled_run(3))["graph"]["relation"] == "interactions"
