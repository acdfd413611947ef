import json
from datetime import UTC, datetime, timedelta

import pytest
from msgspec import structs
from pymongo.errors import AutoReconnect

from flockmap.agents import intake, recovery, replay_listener
from flockmap.simulation.bluesky_records import LIKES, POSTS, account_event, commit
from flockmap.simulation.world import World
from flockmap.sources.bluesky import jetstream
from flockmap.storage.topics import get_topic, list_gaps
from flockmap.study import steering
from tests.support.bluesky import (
    bluesky_served,
    crawl,
    cursors,
    did,
    hosted,
    keys,
    repost,
    skeet,
    stream_ended,
)
from tests.support.commands import wait_for

both_protocols = pytest.mark.parametrize("version", [1, 2])


def settle(db, world, name="cats"):
    """Publish one more post and wait for it, after which all that came before it has been applied."""
    marker = skeet(f"marker{world.post_count}", name, "marker")
    for post in (marker, structs.replace(marker, id=marker.id + "b")):
        world.publish(post)
        wait_for(lambda post=post: db.posts.find_one({"id": post.id}), 30)
    db.posts.delete_many({"author": marker.author})


def likes(db):
    return {(like["author"], like["liked_account"]) for like in db.likes.find()}


@both_protocols
def test_reposts_and_likes_count_only_for_collected_posts_also_after_a_restart(store, version):
    db, cat, dog = store.db, skeet(1, "Cats #purr", hashtags=("purr",)), skeet(2, "dogs")
    reply = skeet(3, "cats", "bob", replied_post=dog.id, mentions=(did("cy"),))
    world = World([cat, dog, reply, skeet(4, "cats", "cy", quoted_post=cat.id), repost(5, "bob", cat)])
    crawl(db)
    with bluesky_served(world, version) as server:
        with hosted(store):
            wait_for(lambda: keys(db) == {"1", "3", "4", "5"})
        for key, post in ((6, cat), (7, dog)):
            world.publish(repost(key, "dee", post))
            world.like(did(f"fan{key}"), post)
        with hosted(store):
            settle(db, world)
    assert keys(db) == {"1", "3", "4", "5", "6"}
    assert likes(db) == {(did("fan6"), did("ann"))}
    stored = {post["id"][-1]: post for post in db.posts.find()}
    assert (stored["6"]["text"], stored["6"]["hashtags"]) == ("Cats #purr", ["purr"])
    assert (stored["3"]["replied_account"], stored["3"]["mentions"]) == (did("ann"), [did("cy")])
    assert stored["4"]["quoted_account"] == stored["5"]["retweeted_account"] == did("ann")
    assert list_gaps(db, "cats") == []
    assert cursors(server)[0] is None and (cursors(server)[1] < 10**15) == (version == 2)


def test_what_is_undone_is_removed_from_every_topic(store):
    db, first, second = store.db, skeet(1, "cats and dogs"), skeet(2)
    undone = repost(4, "bob", second)
    world = World([first, second, repost(3, "bob", first), undone, skeet(5, author="eve")])
    crawl(db), crawl(db, "dogs", max_posts=1)
    with bluesky_served(world), hosted(store):
        stream_ended(db, "dogs")
        for fan, post in (("bob", first), ("cy", second), ("dee", second), ("eve", second), ("flo", second)):
            world.like(did(fan), post)
        settle(db, world)
        assert (len(keys(db)), len(likes(db)), keys(db, "dogs")) == (5, 5, {"1"})
        world.delete(first)
        world.delete(undone)
        world.unlike(did("cy"), second)
        world.leave(did("eve"))
        world.leave(did("flo"))
        world.publish(brief := skeet(6))
        world.delete(brief)
        settle(db, world)
    assert (keys(db), keys(db, "dogs"), likes(db)) == ({"2"}, set(), {(did("dee"), did("ann"))})
    assert db.accounts.find_one({"id": did("eve")}) is None


def test_edits_handles_takedowns_and_resent_accounts(store):
    db, post = store.db, skeet(1)
    world = World([post, repost(2, "bob", post), skeet(3, author="cy"), skeet(4, author="cy")])
    crawl(db)
    with bluesky_served(world, 2) as server, hosted(store):
        wait_for(lambda: len(keys(db)) == 4)
        for edits, text in ((1, "cats, I said"), (2, "never mind")):
            world.publish(structs.replace(post, text=text, edits=edits))
            settle(db, world)
        world.rename(did("ann"), "anna.test")
        world.suspend(did("bob"))
        server.log.append(account_event(did("cy"), "sync"))
        world.publish(skeet(4, author="cy"))
        settle(db, world)
        assert db.accounts.find_one({"id": did("bob")})["inactive"] == "takendown"
        server.log.append(account_event(did("bob"), "account", active=True))
        wait_for(lambda: "inactive" not in db.accounts.find_one({"id": did("bob")}))
    assert keys(db) == {"1", "2", "4"}
    assert db.posts.count_documents({"text": "never mind"}) == 2
    assert db.posts.find_one({"id": post.id})["edits"] == 2
    assert db.accounts.find_one({"id": did("ann")})["handle"] == "anna.test"


def test_the_position_moves_with_events_that_match_nothing_and_never_past_what_is_not_stored(
    store, monkeypatch
):
    db, world, real = store.db, World([skeet(1, "dogs")]), intake.store_posts
    failures = []

    def refusing(*arguments):
        failures.append(get_topic(db, "cats").position)
        if len(failures) <= 2:
            raise AutoReconnect("down")
        return real(*arguments)

    monkeypatch.setattr(intake, "store_posts", refusing)
    crawl(db)
    with bluesky_served(world, 2, first_seq=70), hosted(store):
        wait_for(lambda: (position := get_topic(db, "cats").position) and position.seq == 70)
        world.publish(skeet(2))
        wait_for(lambda: get_topic(db, "cats").position.seq == 71)
        assert keys(db) == {"2"}
    assert [position.seq for position in failures] == [70] * 3


@both_protocols
def test_a_position_that_the_server_has_forgotten_gives_a_gap_whether_it_says_so_or_not(store, version):
    db, world = store.db, World([skeet(1)])
    crawl(db)
    with bluesky_served(world, version) as server:
        with hosted(store):
            wait_for(lambda: keys(db))
        world.publish(skeet(2))
        lost_at = datetime.now(UTC)
        wait_for(lambda: (datetime.now(UTC) - lost_at).total_seconds() > 0.01)
        world.publish(skeet(3))
        server.log.forget(keep=1)
        with hosted(store):
            wait_for(lambda: keys(db) == {"1", "3"})
    (gap,) = list_gaps(db, "cats")
    assert gap["start"] < lost_at < gap["end"]


def test_a_garbled_event_is_asked_for_again_and_only_lasting_damage_is_a_gap(store):
    db, world = store.db, World([skeet(1)])
    crawl(db)
    with bluesky_served(world, 2) as server, hosted(store):
        wait_for(lambda: keys(db))
        server.garble_next()
        world.publish(skeet(2))
        world.publish(skeet(3))
        wait_for(lambda: keys(db) == {"1", "2", "3"})
        for record in ({"subject": 5}, {"subject": {"uri": "x" * 10_000}}, {}):
            server.log.append(commit(did("bob"), LIKES, "1", record))
        server.inject(json.dumps({"kind": "something new", "did": did("bob")}).encode())
        settle(db, world)
        assert list_gaps(db, "cats") == []
        server.log.append(commit(did("bob"), POSTS, "1", {"text": "cats"}) | {"did": 7})
        settle(db, world)
        assert [gap["reason"] for gap in wait_for(lambda: list_gaps(db, "cats"))] == ["a message was damaged"]
    assert len(cursors(server)) == 3


def test_a_paused_topic_catches_up_on_the_stream_that_it_shares(store):
    db, world = store.db, World([skeet(1, "cats and dogs")])
    crawl(db), crawl(db, "dogs")
    with bluesky_served(world) as server, hosted(store) as host:
        wait_for(lambda: keys(db) == keys(db, "dogs") == {"1"})
        steering.pause(db, "cats")
        wait_for(lambda: "cats" not in host._model.recovery.intakes)
        world.publish(skeet(2, "cats and dogs"))
        settle(db, world, "dogs")
        assert keys(db) == {"1"}
        steering.resume(db, "cats")
        wait_for(lambda: keys(db) == {"1", "2"})
    assert len(cursors(server)) == 2
    assert list_gaps(db, "cats") == []


def test_the_limit_on_posts_is_exact_and_a_higher_one_goes_on_from_there(store):
    db = store.db
    with bluesky_served(World([skeet(number) for number in range(50)])), hosted(store):
        for limit in (7, 31):
            crawl(db, max_posts=limit)
            assert stream_ended(db).end_reason == "the limit on posts was reached"
            assert keys(db) == set(map(str, range(limit)))


def test_a_stalled_stream_is_not_taken_for_an_idle_topic(store):
    db, world = store.db, World([skeet(1)])
    crawl(db, until_idle=0.8)
    with bluesky_served(world) as server, hosted(store):
        wait_for(lambda: keys(db))
        server.stall_stream()
        world.publish(skeet(2))
        assert stream_ended(db).end_reason == "no more posts came"
    assert (keys(db), list_gaps(db, "cats")) == ({"1", "2"}, [])


def test_a_steady_stream_that_falls_silent_is_soon_opened_anew(store, monkeypatch):
    monkeypatch.setattr(replay_listener, "STEADY_BATCHES", 1)
    monkeypatch.setattr(replay_listener, "STALL", 0.3)
    db, world = store.db, World([skeet(1)])
    crawl(db)
    with bluesky_served(world) as server, hosted(store):
        wait_for(lambda: keys(db))
        server.stall_stream()
        world.publish(skeet(2))
        wait_for(lambda: keys(db) == {"1", "2"}, jetstream.SILENCE / 2)


def test_a_host_killed_in_its_first_second_leaves_a_position_to_go_on_from(store, monkeypatch):
    monkeypatch.setattr(recovery, "SAVE_EVERY", timedelta(days=1))
    crawl(store.db)
    with bluesky_served(World([skeet(1)])), hosted(store):
        wait_for(lambda: keys(store.db) == {"1"})
        assert get_topic(store.db, "cats").position is not None
