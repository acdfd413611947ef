from datetime import UTC, datetime

import bson
import pytest
from msgspec import structs

from flockmap.agents.intake import store_messages
from flockmap.domain.errors import InputError
from flockmap.domain.records import Account, Parsed
from flockmap.simulation.world import World
from flockmap.storage.erasure import erase_account
from flockmap.storage.exclusions import Exclusions
from flockmap.storage.follows import Cursor, FollowWriter
from flockmap.storage.topics import get_topic
from flockmap.study import erasing, open_topic
from flockmap.study.crawling import start_crawl
from flockmap.study.mapping import positions
from tests.support.bluesky import bluesky_served, crawl, did, hosted, keys, repost, skeet
from tests.support.commands import wait_for
from tests.support.crawls import agents_running, post_ids, served, work_off
from tests.support.imports import importer
from tests.support.topics import CATS, DOGS, LABELS, store_topic, two_camps
from tests.support.x_protocol import post

GONE = CATS[0]


def collections_with(db, text):
    return {
        name
        for name in db.list_collection_names()
        for document in db[name].find()
        if text.encode() in bson.encode(document)
    }


def store_follows(db, account, ids):
    now, writer = datetime.now(UTC), FollowWriter(db, "x", "following")
    writer.add_page(db.accounts.find_one({"id": account}), Cursor(now), ids, now)
    writer.flush()


@pytest.fixture
def topic(store):
    further = [
        post(1, "my own words", author=GONE),
        post(2, "my own words", author=DOGS[1], retweeted_post="1", retweeted_account=GONE),
        post(
            3, "see this", author=DOGS[2], urls=(f"https://x.com/User_{GONE}/status/1", "https://example.org")
        ),
        post(4, f"hello @USER_{GONE}!", author="55", mentions=(GONE,)),
    ]
    store_topic(store.db, posts=[*two_camps(), *further])
    store_follows(store.db, GONE, DOGS)
    store_follows(store.db, DOGS[0], [*CATS, "99"])
    with open_topic("pets") as opened:
        opened.label(LABELS)
        yield opened


def test_no_trace_is_left_and_everyone_else_keeps_their_community(topic, store, cli):
    topic.analyze("slpa-overlap")
    topic.analyze("louvain", links="soft")
    topic.analyze("louvain", within=0)
    topic.classify()
    result = topic.analyze()
    positions(result)
    topic.rename(0, "Cats")
    assert {"posts", "accounts", "follows", "labels", "members", "packed.chunks"} <= collections_with(
        store.db, GONE
    )

    assert "from 4 runs" in cli("erase", f"@user_{GONE}", "--yes").stderr

    assert collections_with(store.db, GONE) == collections_with(store.db, "my own words") == set()
    assert store.db.posts.find_one({"id": "4"})["text"] == "hello [erased]!"
    assert store.db.posts.find_one({"id": "3"})["urls"] == ["https://example.org"]
    after = topic.result(result.summary["run_id"])
    # Account 55 was linked to nobody else.
    assert [members.tolist() for members in after.found.communities] == [CATS[1:], DOGS]
    assert (after.summary["graph"]["nodes"], after.summary["labels"]["matched"]) == (13, 13)
    assert after.communities()["name"][0] == "Cats"
    assert positions(after).shape == (13, 2)
    assert all(len(topic.members(run)) for run in topic.runs()["run_id"])
    assert len(topic.runs()) == 4


def test_an_account_that_is_only_in_a_follow_list_can_be_erased(topic, store):
    assert erasing.erase(store.db, *erasing.find_account(store.db, "99")) == 0
    assert store.db.follows.find_one({"account": DOGS[0]})["ids"] == CATS


def test_an_erasure_that_was_cut_short_can_be_repeated(topic, store):
    topic.analyze("louvain")
    erase_account(store.db, "x", GONE)
    assert erasing.erase(store.db, *erasing.find_account(store.db, f"@user_{GONE}")) == 1
    assert collections_with(store.db, GONE) == set()


def test_an_erased_account_stays_out_of_a_crawl_of_x(topic, store):
    db, handle = store.db, f"User_{GONE}"
    erasing.erase(db, "x", GONE)
    posts = [
        post(11, "cats of my own", author=GONE),
        post(12, "cats of my own", author="61", retweeted_post="11", retweeted_account=GONE),
        post(13, f"@{handle} cats", author="62", replied_post="11", replied_account=GONE, mentions=(GONE,)),
        post(14, f"cats on netflix.com/{handle[:-1]}, says @{handle}.", author="63", quoted_post="11"),
    ]
    accounts = [
        Account(platform="x", id=GONE, handle=handle),
        Account(platform="x", id="62", description=f"Fan of @{handle}"),
    ]
    start_crawl(db, "again", keywords=["cats"], search=False)
    with (
        served(World(posts, accounts, follows=[("62", GONE), (GONE, "62"), ("62", "63")])),
        hosted(store, "x"),
    ):
        wait_for(lambda: "14" in post_ids(db, "again"))
        for work in ("authors", "following", "followers"):
            work_off(db, work, "again")
    assert collections_with(db, GONE) == collections_with(db, "of my own") == set()
    assert db.posts.distinct("text", {"topics": "again"}) == [
        "[erased] cats",
        f"cats on netflix.com/{handle[:-1]}, says [erased].",
    ]
    assert db.accounts.find_one({"id": "62"})["description"] == "Fan of [erased]"
    assert db.follows.find_one({"account": "62", "direction": "following"})["ids"] == ["63"]
    with pytest.raises(InputError, match="erased already"):
        erasing.find_account(db, handle)


def test_an_erased_account_stays_out_of_a_running_crawl_of_bluesky(store, monkeypatch):
    monkeypatch.setattr(erasing, "WRITES_UNDER_WAY", 0.1)
    db, kept = store.db, skeet(1, author="bob")
    world = World([kept, skeet(2, author="eve")])
    crawl(db)
    with bluesky_served(world), hosted(store):
        wait_for(lambda: get_topic(db, "cats").data_version > 1)
        erasing.erase(db, "bluesky", did("eve"))
        world.publish(again := skeet(3, author="eve"))
        world.publish(repost(4, "eve", kept))
        world.publish(repost(5, "bob", again))
        world.like(did("eve"), kept)
        world.like(did("bob"), again)
        world.follow(did("bob"), did("eve"))
        world.publish(structs.replace(kept, replied_post=again.id, edits=1))
        world.publish(skeet(6, author="bob", quoted_post=again.id))
        wait_for(lambda: "6" in keys(db))
    assert keys(db) == {"1", "6"} and collections_with(db, did("eve")) == set()


def test_a_handle_gives_away_an_id_only_if_none_was_known(store):
    db = store.db
    Exclusions(db, "x").add("1", ["@ann"])
    Exclusions(db, "x").add("@bob")
    assert Exclusions(db, "x").recognise([("2", "Ann"), ("3", "Bob"), ("4", "cy")]) == ["3"]
    names = ["1", "2", "3", "4", "ANN", "@Bob", "cy", "@1"]
    assert (
        Exclusions(db, "x").among(names)
        == Exclusions(db, "unknown").among(names)
        == {"1", "3", "ANN", "@Bob"}
    )
    assert not Exclusions(db, "bluesky")


def test_an_import_that_shows_whose_an_erased_handle_was_erases_that_account(topic, store, tmp_path):
    topic.analyze("louvain")
    Exclusions(store.db, "x").add("@old_name")
    listed = f"source,source_handle,target\n{GONE},old_name,{DOGS[0]}\n{DOGS[1]},,{DOGS[0]}\n"
    assert importer(store, tmp_path)(listed, topic="pets", relation="likes")["ignored"] == 1
    assert store.db.posts.find_one({"author": GONE}) is None
    assert GONE not in topic.members()["account"]


def test_whoever_takes_an_erased_handle_over_is_let_in(store):
    db = store.db
    Exclusions(db, "x").add("@bob")
    Exclusions(db, "x").add("u7", ["@ann"])
    assert Exclusions(db, "x").recognise([("3", "Bob"), ("u8", "ann")]) == ["3"]
    assert Exclusions(db, "x").recognise([("4", "Bob")]) == []
    assert Exclusions(db, "x").among(["3", "4", "u7", "u8"]) == {"3", "u7"}


def test_an_account_that_is_excluded_but_still_stored_is_erased_rather_than_paid_for(store):
    db, posts = store.db, [post(1, author=GONE), post(2, author="62")]
    store_messages(db, start_crawl(db, "cats", keywords=["cats"]), [Parsed(posts, [])], set())
    Exclusions(db, "x").add(GONE)  # as an erasure that was interrupted leaves it
    with served(World(posts), {"x_price_user": 1}) as server:
        work_off(db, "authors")
    assert (server.billed.users, post_ids(db, "cats"), db.accounts.distinct("id")) == (1, {"2"}, ["62"])


def test_an_unknown_or_ambiguous_account_is_refused(topic, store):
    with pytest.raises(InputError, match="nothing to erase"):
        erasing.find_account(store.db, "@nobody")
    store.db.accounts.update_one({"id": DOGS[0]}, {"$push": {"handle_keys": f"@user_{GONE}"}})
    with pytest.raises(InputError, match=f"could be {GONE} on x, {DOGS[0]} on x"):
        erasing.find_account(store.db, f"user_{GONE}")


def test_the_agents_clear_the_results_of_an_account_that_was_erased_from_the_data(topic, store):
    topic.analyze("louvain")
    erase_account(store.db, "x", GONE)
    store.db.erasures.update_many({}, {"$set": {"erased_at": datetime(2020, 1, 1, tzinfo=UTC)}})
    with served(World([])), agents_running(analysing=True):
        wait_for(lambda: not store.db.erasures.find_one(), seconds=240)
    assert collections_with(store.db, GONE) == set()
    assert len(topic.members()) == 13
