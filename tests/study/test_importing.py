"""Posts through the real import and the real graph building, from a file and from a topic alike."""

import time
import tracemalloc
from collections import Counter
from unittest.mock import Mock

import polars as pl
import pytest

from flockmap.domain.errors import InputError
from flockmap.sources.files import open_file
from flockmap.storage.deletion import delete_topic
from flockmap.storage.topics import find_topic
from flockmap.study import post_columns, post_import
from flockmap.study.files import FileDiscussion
from flockmap.study.importing import PartlyImported, import_files
from flockmap.study.overview import show_topic
from flockmap.study.post_frames import POST_FIELDS
from flockmap.study.relations import post_arcs
from flockmap.study.topic import StoredTopic
from tests.sources.test_post_formats import ANN, BOB, CAT, FILES, WHEN
from tests.support.archives import json_lines, saved, table
from tests.support.imports import arcs_of, contents, five_counts, importer


@pytest.fixture
def imports(store, tmp_path):
    return importer(store, tmp_path)


@pytest.fixture
def both_ways(imports, store, tmp_path):
    """Returns the arcs of some content, having checked that a file and a topic give the same."""

    def arcs(content, relation="interactions"):
        imports(content)
        found = arcs_of(StoredTopic(store, "t").discussion(), relation)
        assert arcs_of(FileDiscussion(saved(tmp_path, content)), relation) == found
        return found

    return arcs


def tweet(own_id, author, **fields):
    return {"id": own_id, "author_id": author, "text": "words", **fields}


def page(*posts, users=(), context=()):
    profiles = [{"id": key, "username": handle} for key, handle in dict(users).items()]
    return {"data": list(posts), "includes": {"users": profiles, "tweets": list(context)}}


def refers(kind, own_id):
    return {"referenced_tweets": [{"type": kind, "id": own_id}]}


def mentioning(*mentions, **more):
    return {"entities": {"mentions": list(mentions), **more}}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_one_arc_for_a_retweet_and_one_for_a_reply(both_ways, imports, store, name):
    # Bob's are a retweet and a quote. Neither carries over the original's mention of Cat.
    assert both_ways(FILES[name]) == {(ANN, CAT): 1, (BOB, ANN): 2, (CAT, ANN): 1}
    assert arcs_of(StoredTopic(store, "t").discussion(), "retweets") == {(BOB, ANN): 1}
    shown, before = show_topic(store.db, "t"), contents(store.db)
    assert (shown["posts"], shown["accounts"]) == (4, 3)
    again = imports(FILES[name])
    assert (again["stored"], again["duplicate"]) == (0, 4)
    assert contents(store.db) == before


def test_a_retweet_with_no_known_author_is_kept_and_makes_no_node(both_ways, imports, store):
    # The retweeted account was renamed, so X lists only the other mention.
    other = mentioning({"start": 14, "username": "dan", "id": "4"})
    orphan = tweet("10", "1", **refers("retweeted", "9"), **other) | {"text": "RT @oldname: @dan look"}
    content = json_lines(page(orphan, tweet("11", "2", in_reply_to_user_id="3")))
    assert both_ways(content) == {("2", "3"): 1}
    assert imports(content)["unresolved_targets"] == 1
    assert store.db.posts.find_one({"id": "10"})["text"] == "@dan look"
    assert sorted(store.db.accounts.distinct("id")) == ["1", "2", "3"]

    assert imports(json_lines(page(tweet("9", "7"))), content)["unresolved_targets"] == 0
    assert arcs_of(StoredTopic(store, "t").discussion(), "retweets") == {("1", "7"): 1}


@pytest.mark.parametrize("order", [1, -1])
def test_the_copy_of_a_retweet_that_knows_its_target_is_kept(both_ways, order):
    retweet = tweet("10", "1", **refers("retweeted", "9"))
    assert both_ways(json_lines(*[page(retweet), page(retweet, context=[tweet("9", "2")])][::order])) == {
        ("1", "2"): 1
    }


def test_a_retweet_has_the_whole_original_which_is_not_itself_a_match(both_ways, store):
    original = tweet("9", "2", **mentioning({"id": "3"}, hashtags=[{"tag": "End"}])) | {
        "text": "All of it #End"
    }
    retweet = tweet("10", "1", **refers("retweeted", "9")) | {"text": "RT @b: All…"}
    assert both_ways(json_lines(page(retweet, context=[original]))) == {("1", "2"): 1}
    (stored,) = store.db.posts.find()
    assert (stored["id"], stored["text"], stored["hashtags"]) == ("10", "All of it #End", ["End"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("batch", [1, 10])
def test_the_edits_of_a_post_are_one_post_as_last_written(both_ways, store, monkeypatch, order, batch):
    monkeypatch.setattr(post_import, "POSTS_A_BATCH", batch)
    history = ["10", "11", "12"]
    versions = [
        page(tweet(each, "1", edit_history_tweet_ids=history, **mentioning({"id": f"5{each}"})))
        for each in history
    ]
    assert both_ways(json_lines(*versions[::order])) == {("1", "512"): 1}
    assert store.db.posts.distinct("id") == ["10"]


def test_an_edit_in_a_later_import_changes_the_graph(imports, store):
    for own_id in ("10", "11"):
        imports(
            json_lines(
                page(tweet(own_id, "1", edit_history_tweet_ids=["10", "11"], in_reply_to_user_id=own_id))
            )
        )
        assert arcs_of(StoredTopic(store, "t").discussion()) == {("1", own_id): 1}


def test_an_id_of_minus_one_joins_nobody(both_ways):
    posts = [
        tweet("10", "1", in_reply_to_user_id="-1"),
        tweet("11", "2", **mentioning({"id": "-1"}, {"id": "3"})),
    ]
    assert both_ways(json_lines(page(*posts))) == {("2", "3"): 1}


def row(own_id, author, retweeted=""):
    return {"id": own_id, "author": author, "text": "words", "retweeted_account": retweeted}


def test_ruined_ids_are_reported_and_sound_ones_stay_exact(both_ways, imports):
    content = table(
        row("1", "1.2316E+18", "5"),
        row("2", "1.2316E+18", "6"),
        row("3", "NA"),
        row("4", "007", ANN),
        row("5", "7", "na"),
    )
    assert both_ways(content) == {("@007", ANN): 1, ("7", "@na"): 1}
    summary = imports(content)
    assert five_counts(summary) == (5, 0, 3, 2, 0)
    reason = summary["files"][0]["reasons"][0]
    assert reason["lines"] == [2, 3] and "lost its digits" in reason["text"]


def test_a_cut_off_line_is_stored_from_the_whole_copy(imports):
    content = FILES["twarc v1 JSONL"]
    assert five_counts(imports(content[:-40])) == (4, 3, 0, 1, 0)
    assert five_counts(imports(content)) == (4, 1, 3, 0, 0)


@pytest.mark.parametrize("order", [1, -1])
def test_an_account_known_by_handle_and_by_id_is_one(both_ways, imports, store, monkeypatch, order):
    monkeypatch.setattr(post_import, "POSTS_A_BATCH", 1)
    pages = [
        page(tweet("10", "1", **mentioning({"username": "ANN"}))),
        page(tweet("11", "2", in_reply_to_user_id="5", **mentioning({"username": "anna"}))),
        page(tweet("12", "3"), users={"5": "Ann"}),  # in which she takes no part
        page(tweet("13", "3"), users={"5": "Anna", "6": "onlooker"}),  # renamed
    ]
    content = json_lines(*pages[::order])
    assert both_ways(content) == {("1", "5"): 1, ("2", "5"): 1}
    assert sorted(store.db.accounts.distinct("id", {"topics": "t"})) == ["1", "2", "3", "5"]
    before = contents(store.db)
    imports(content)
    assert contents(store.db) == before
    delete_topic(store.db, find_topic(store.db, "t"))
    assert not store.db.accounts.count_documents({})


def test_a_handle_with_two_owners_is_joined_to_neither(both_ways):
    pages = [page(tweet(key * 2, key), users={key: "ann"}) for key in "56"]
    assert both_ways(json_lines(*pages, page(tweet("10", "1", **mentioning({"username": "ann"}))))) == {
        ("1", "@ann"): 1
    }


def test_topics_share_posts_but_not_the_owners_of_handles(imports, store):
    imports(FILES["twarc2 pages"])
    assert imports(FILES["NodeXL"], topic="same")["stored"] == 4
    imports(table(row("77777777", "dan", "bob")), topic="other")
    graphs = {name: arcs_of(StoredTopic(store, name).discussion()) for name in ("t", "same", "other")}
    assert graphs["same"] == graphs["t"]
    assert graphs["other"] == {("@dan", "@bob"): 1}
    assert store.db.posts.count_documents({}) == 5


def test_a_post_is_never_taken_for_another_authors_with_its_id(imports, store):
    imports(table(row("1", "5", "6")))
    summary = imports(table(row("2", "7", "8"), row("1", "9", "8")), topic="other")
    assert five_counts(summary) == (2, 1, 0, 1, 0)
    assert summary["files"][0]["reasons"][0]["lines"] == [3]
    assert sorted(store.db.accounts.distinct("id", {"topics": "other"})) == ["7", "8"]


def test_what_mongodb_cannot_hold_costs_only_itself(imports, store):
    famous = page(tweet("12", "3"))
    famous["includes"]["users"] = [{"id": "3", "public_metrics": {"followers_count": 2**63}}]
    content = json_lines(page(tweet("10", "1") | {"text": "x" * (17 << 20)}), page(tweet("11", "2")), famous)
    assert five_counts(imports(content)) == (3, 2, 0, 1, 0)
    assert sorted(store.db.accounts.distinct("id")) == ["2", "3"]


def test_a_topic_takes_one_platform(imports):
    other = json_lines({"platform": "bluesky", "id": "at://did:a/b/c", "author": "did:a"})
    assert five_counts(imports(FILES["stream"] + other)) == (5, 4, 0, 0, 1)
    with pytest.raises(InputError, match="holds data from x"):
        imports(other)


def test_a_file_with_nothing_usable_makes_no_topic_and_stops_no_other_file(imports, store):
    profiles = json_lines({"data": [{"id": "1", "username": "ann"}]})
    with pytest.raises(InputError, match="no usable posts"):
        imports(profiles)
    assert not contents(store.db)
    with pytest.raises(PartlyImported, match="no usable posts") as refusal:
        imports(profiles, FILES["stream"])
    assert refusal.value.imported.summary["stored"] == store.db.posts.count_documents({}) == 4


@pytest.mark.parametrize("cores", [2, 3])
def test_several_readers_of_a_file_give_what_one_does(tmp_path, monkeypatch, cores):
    monkeypatch.setattr(post_columns, "SMALLEST_SHARE", 1)
    path = saved(
        tmp_path, "{cut off\n".join([FILES["stream"], FILES["twarc v1 JSONL"], FILES["twarc2 pages"]] * 2)
    )
    one, several = open_file(path), open_file(path)
    expected = post_columns.read_columns(one, POST_FIELDS, 1)
    read_here = Mock(wraps=post_columns._read_share)
    monkeypatch.setattr(post_columns, "_read_share", read_here)
    found = post_columns.read_columns(several, POST_FIELDS, cores)
    assert read_here.call_count == 1
    assert found.posts.equals(expected.posts) and set(found.handles) == set(expected.handles)
    assert (several.tally.usable, several.tally.reasons) == (24, one.tally.reasons)


def test_times_do_not_depend_on_the_local_zone(imports, store, monkeypatch):
    imports(FILES["stream"])
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        times = StoredTopic(store, "t").posts()["created_at"].unique().to_list()
    time.tzset()
    assert times == [WHEN]


def test_ten_times_the_posts_need_no_more_memory(store, tmp_path, monkeypatch):
    monkeypatch.setattr(post_import, "POSTS_A_BATCH", 100)
    monkeypatch.setattr(post_import, "MARK_SLOTS", 200)

    def peak(count):
        posts = (page(tweet(str(n), str(n), **refers("quoted", f"0{n}"))) for n in range(count, 2 * count))
        path = saved(tmp_path, json_lines(*posts))
        tracemalloc.start()
        import_files("t", path, store=store)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    monkeypatch.setattr(post_import, "KEYS_A_QUERY", 100)
    assert peak(10_000) < 1.25 * peak(1000)


@pytest.mark.parametrize(
    ("original", "converted", "relations"),
    [
        (
            "formats/twarc-csv/same-posts.jsonl",
            "formats/twarc-csv/tweets.csv",
            ["retweets", "replies", "quotes"],
        ),
        ("posts/ferguson.jsonl.gz", "formats/twitwi/ferguson.csv.gz", ["interactions"]),
    ],
)
def test_the_same_posts_in_two_formats_give_the_same_graph(store, real_data, original, converted, relations):
    import_files("t", real_data / converted, store=store)
    topic, whole = StoredTopic(store, "t").discussion(), FileDiscussion(real_data / original)
    posts = whole.linking_posts(None, None).join(topic.post_fields(["id"]), on="id")  # less any rejected rows
    for relation in relations:
        arcs = post_arcs(posts, relation, whole.ids_of).filter(pl.col("source") != pl.col("target"))
        assert arcs_of(topic, relation) == Counter(arcs.rows()) != {}
