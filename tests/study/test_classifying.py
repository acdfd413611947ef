from itertools import count

import pytest

from flockmap.domain.errors import InputError
from flockmap.storage.deletion import delete_topic
from flockmap.storage.erasure import erase_account
from flockmap.storage.follows import Cursor, FollowWriter
from flockmap.storage.topics import get_topic
from flockmap.study import classify_file, open_topic
from flockmap.study.stored import classifications as stored_classifications
from tests.support.topics import CATS, DOGS, LABELS, START, store_topic, two_camps
from tests.support.x_protocol import post

SOME = {account: LABELS[account] for account in CATS[1:5] + DOGS[1:5]}
LONER, HERMIT = "555", "556"


@pytest.fixture
def topic(store):
    """Two camps, and two accounts that post without addressing anybody. One of them follows dogs."""
    monologues = [post(number, author=author) for number, author in zip(count(1), (LONER, HERMIT))]
    store_topic(store.db, posts=two_camps() + monologues)
    loner, cursor = store.db.accounts.find_one({"id": LONER}), Cursor(START, count=4)
    writer = FollowWriter(store.db, "x", "following")
    writer.add_page(loner, cursor, [*DOGS[:3], "404"], START)
    writer.finish(loner, cursor, "complete", START)
    writer.flush()
    with open_topic("pets") as opened:
        yield opened


def by_account(result):
    return dict(result.accounts.select("account", "label").iter_rows())


@pytest.mark.parametrize("rule", ["spreading", "paper"])
def test_an_account_outside_the_graph_is_placed_by_its_follow_list(topic, rule):
    result = topic.classify(SOME, rule=rule)
    assert by_account(result) == LABELS | {LONER: "dogs"}
    assert (result.summary["graph"]["nodes"], result.summary["outside_graph"]) == (14, 1)


def test_stored_labels_are_used_and_may_be_handles(topic):
    with pytest.raises(InputError, match="no labels for pets"):
        topic.classify()
    topic.label({f"@user_{account}": label for account, label in SOME.items()})
    assert topic.classify().summary["given"] == 8


def test_the_result_is_stored_and_read_back(topic, store, monkeypatch):
    monkeypatch.setattr(stored_classifications, "ACCOUNTS_A_DOCUMENT", 3)
    with pytest.raises(InputError, match="not been classified"):
        topic.classification()
    topic.classify(SOME, min_confidence=1)
    assert topic.classification().accounts["label"].null_count() == 7
    result = topic.classify(SOME)
    again = topic.classification()
    assert again.accounts.sort("account").equals(result.accounts.sort("account"))
    assert again.summary["classes"] == result.summary["classes"]
    query = {"classification_id": result.summary["classification_id"], "label": "dogs", "given": False}
    guessed = [account for bucket in store.db.classified.find(query) for account in bucket["accounts"]]
    assert sorted(guessed) == [LONER, DOGS[0], DOGS[5]]


def test_erasing_an_account_and_deleting_the_topic_leave_nothing(topic, store):
    before = topic.classify(SOME).accounts
    erase_account(store.db, "x", DOGS[0])
    assert set(before.rows()) - set(topic.classification().accounts.rows()) == {
        row for row in before.rows() if row[0] == DOGS[0]
    }
    delete_topic(store.db, get_topic(store.db, "pets"))
    assert store.db.classified.count_documents({}) == store.db.classifications.count_documents({}) == 0


@pytest.fixture
def arcs(tmp_path):
    """The two camps, a fan whom no cat answers, and a pair who know nobody else."""
    pairs = [(each.author, each.replied_account) for each in two_camps()]
    pairs += [("fan", CATS[1]), ("fan", CATS[2]), ("ann", "bob")]
    (tmp_path / "arcs.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    (tmp_path / "labels.csv").write_text(
        "account,label\n" + "".join(f"{a},[b]{b}\n" for a, b in SOME.items())
    )
    return tmp_path / "arcs.csv"


def test_accounts_that_hard_links_leave_out_are_still_classified(arcs):
    result = classify_file(arcs, SOME, links="hard", rule="paper")
    assert by_account(result) == LABELS | {"fan": "cats", "ann": None, "bob": None}


def test_mistakes_are_named(arcs):
    with pytest.raises(InputError, match="match nobody"):
        classify_file(arcs, {"1": "cats", "2": "dogs"})
    with pytest.raises(InputError, match="no option 'method'"):
        classify_file(arcs, SOME, method="leiden")


def test_the_command_writes_an_empty_label_where_it_is_unsure(cli, arcs, tmp_path):
    printed = cli("classify", "arcs.csv", "--labels", "labels.csv", "--out", "out.csv").stdout
    assert all(text in printed for text in ("7 accounts classified, 2 unsure", "[b]cats", "too few"))
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert (lines[0], len(lines), lines[-2:]) == ("account,label,confidence", 18, ["ann,,0.0", "bob,,0.0"])
    assert "--labels" in cli("classify", "arcs.csv", code=2).stderr


def test_the_command_stores_a_topics_result(cli, topic, store):
    topic.label(SOME)
    summary = cli.json("classify", "pets", "--rule", "paper", "--min-confidence", "0")
    assert (summary["rule"], summary["classified"], summary["unsure"]) == ("paper", 7, 0)
    assert store.db.classifications.find_one()["_id"] == summary["classification_id"]
