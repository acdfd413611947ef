import subprocess
import sys
from datetime import timedelta

import pytest

from flockmap.domain.errors import InputError, NoLinksError
from flockmap.storage import runs
from flockmap.storage.runs import KEPT_SCHEDULED_RUNS, prune
from flockmap.study import open_topic, steering
from flockmap.study.erasing import erase
from flockmap.study.overview import show_topic
from flockmap.study.requests import make_request
from flockmap.study.stored import runs as stored_runs
from tests.support.topics import CATS, DOGS, LABELS, START, store_topic, two_camps
from tests.support.x_protocol import post


@pytest.fixture
def topic(store):
    store_topic(store.db)
    with open_topic("pets") as opened:
        yield opened


def test_a_run_is_readable_with_plain_pymongo(topic, store):
    run_id = topic.analyze("louvain").summary["run_id"]
    run = store.db.runs.find_one({"topic": "pets"})
    assert (run["_id"], run["method"], run["sizes"], run["labels"]) == (run_id, "louvain", [8, 6], None)
    communities = store.db.communities.find({"run_id": run_id}).sort("index")
    assert [(each["index"], each["size"], bool(each["name"])) for each in communities] == [
        (0, 8, True),
        (1, 6, True),
    ]
    members = store.db.members.find({"run_id": run_id}).sort("community")
    assert [(each["accounts"], len(each["confidence"])) for each in members] == [(CATS, 8), (DOGS, 6)]


def test_a_topic_gives_data_frames(topic):
    result = topic.analyze()
    assert topic.members().equals(result.members())
    assert topic.result().found.labels.tolist() == result.found.labels.tolist()
    assert topic.communities()["size"].to_list() == [8, 6]
    assert topic.runs().select("method", "nodes", "edges").rows() == [("stable", 14, 87)]
    assert (len(topic.posts()), len(topic.accounts())) == (87, 14)


def test_reading_a_stored_run_does_not_load_numba(topic):
    topic.analyze("louvain")
    program = (
        "import sys; from flockmap.study import open_topic; topic = open_topic('pets'); "
        f"topic.profiles(); topic.members(); topic.label({LABELS}); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "polars" in loaded.split()
    assert "numba" not in loaded.split()


def test_labels_by_handle_score_the_runs_that_exist(topic):
    topic.analyze("louvain")
    labels = {
        f"@USER_{CATS[0]}": "cats",
        CATS[1]: "dogs",
        f"user_{DOGS[0]}": "dogs",
        DOGS[1]: "",
        "404": "cats",
    }
    assert topic.label(labels) == {"stored": 5, "matched": 3, "unmatched": 1, "left_out": 1}
    assert topic.runs()["purity"].to_list() == [pytest.approx(2 / 3)]


def test_labels_that_match_nobody_are_not_stored(topic, store):
    with pytest.raises(InputError, match="match nobody"):
        topic.label({"404": "cats"})
    assert store.db.labels.find_one() is None


def test_an_erased_account_gets_no_label_and_replacing_drops_the_others(topic, store):
    topic.label(LABELS)
    erase(store.db, "x", CATS[0])
    topic.label({CATS[0]: "cats", DOGS[0]: "dogs"}, replace=True)
    assert store.db.labels.distinct("account") == [DOGS[0]]


def test_a_run_is_found_by_the_end_of_its_id_and_show_names_the_default(topic, store):
    first, second = (topic.analyze(method).summary["run_id"] for method in ("louvain", "leiden"))
    assert topic.find_run(first[-6:])["_id"] == first
    with pytest.raises(InputError, match="has no run"):
        topic.find_run(first[-5:])
    assert show_topic(store.db, "pets")["default_run"] == second


def test_a_comparison_leaves_the_default_run_as_it_is(topic, store):
    def compare():
        for method in ("louvain", "leiden", "infomap"):
            topic.run(make_request(method), trigger="comparison")

    compare()
    assert topic.find_run()["method"] == "leiden"
    own = topic.analyze("louvain", seed=5).summary["run_id"]
    compare()
    assert topic.find_run()["_id"] == own
    assert [run["method"] for run in show_topic(store.db, "pets")["runs"]] == ["infomap", "leiden", "louvain"]


def test_members_are_split_over_documents_and_sizes_are_cut_short_only_in_the_run(topic, store, monkeypatch):
    monkeypatch.setattr(stored_runs, "MEMBERS_A_DOCUMENT", 5)
    monkeypatch.setattr(runs, "MAX_SIZES", 1)
    topic.analyze("louvain")
    buckets = store.db.members.find().sort(["community", "bucket"])
    assert [each["accounts"] for each in buckets] == [CATS[:5], CATS[5:], DOGS[:5], DOGS[5:]]
    assert (topic.find_run()["sizes"], topic.result().summary["sizes"]) == ([8], [8, 6])


def test_a_period_includes_its_start_and_not_its_end(topic):
    assert topic.graph(since=START + timedelta(hours=1), until="2027-01-01T04:00").n_edges == 3
    with pytest.raises(NoLinksError, match="in that period"):
        topic.graph(since="2030-01-01")


def test_new_posts_reach_the_next_graph_but_not_an_old_run(topic, store):
    run_id = topic.analyze("louvain").summary["run_id"]
    store_topic(store.db, posts=[post(1, author="5", replied_account=CATS[0])])
    assert (topic.graph().n_nodes, topic.result(run_id).on.graph.n_nodes) == (15, 14)


def test_a_community_can_be_opened(topic):
    topic.analyze("louvain")
    inner = topic.analyze("louvain", within=1)
    assert inner.summary["graph"]["within"] == {"community": 1, "size": 6}
    assert sorted(topic.members()["account"]) == DOGS


def test_pruning_keeps_the_last_scheduled_runs_and_every_run_that_was_asked_for(topic, store):
    asked = topic.analyze("louvain").summary["run_id"]
    scheduled = [topic.run(make_request("louvain"), trigger="schedule").summary["run_id"] for _ in range(5)]
    prune(store.db, "pets")
    kept = {asked, *scheduled[-KEPT_SCHEDULED_RUNS:]}
    assert set(store.db.runs.distinct("_id")) == set(store.db.members.distinct("run_id")) == kept


def test_deleting_a_topic_keeps_what_another_shares(topic, store):
    store_topic(store.db, "some", two_camps()[:3])
    topic.label(LABELS)
    topic.analyze("louvain")
    steering.delete(store.db, "pets")
    left = {
        name: count
        for name in store.db.list_collection_names()
        if (count := store.db[name].count_documents({}))
    }
    assert left == {"meta": 1, "topics": 1, "posts": 3, "accounts": 4}
    assert store.db.posts.distinct("topics") == ["some"]


@pytest.mark.parametrize("action", [steering.pause, steering.resume, steering.stop, steering.edit_keywords])
def test_an_imported_topic_has_no_crawl_to_steer(topic, store, action):
    with pytest.raises(InputError, match=r"pets (is not streaming|has no crawl|has never been crawled)"):
        action(store.db, "pets")
