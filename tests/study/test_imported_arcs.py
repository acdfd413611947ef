"""Edge lists in a topic."""

import gzip
from datetime import UTC, datetime

import pytest

from flockmap.domain.errors import InputError
from flockmap.storage import arcs
from flockmap.storage.erasure import erase_account
from flockmap.storage.topics import find_topic
from flockmap.study import importing, listed_arcs
from flockmap.study.erasing import erase
from flockmap.study.files import FileDiscussion
from flockmap.study.overview import show_topic
from flockmap.study.requests import GraphChoice
from flockmap.study.topic import StoredTopic
from tests.sources.test_post_formats import ANN, BOB, CAT, FILES
from tests.support.archives import saved, workbook
from tests.support.imports import arcs_of, contents, five_counts, importer

CLEAN = "source,target,weight\nann,bob,1.5\nbob,NA,2\nann,bob,1\nNA,007,1\n"
EXPECTED = {("ann", "bob"): 2.5, ("bob", "NA"): 2, ("NA", "007"): 1}


@pytest.fixture
def imports(store, tmp_path, monkeypatch):
    monkeypatch.setattr(listed_arcs, "BUCKET_BYTES", 120)  # two rows or so
    return importer(store, tmp_path)


def topic(store):
    return StoredTopic(store, "t").discussion()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeffRetweets;;\r\n\r\n SOURCE ;Target;Weight\r\n"
        "ann; bob ;1,5\r\n;;\r\n@Bob;NA;2\r\nAnn;bob;1\r\nNA;007;1\r\n",
        "# retweets\nann bob 1.5\nbob NA ２\nann bob 1\nNA 007 1\n",
        workbook(Arcs=[line.split(",") for line in CLEAN.splitlines()]),
    ],
    ids=["clean", "Excel", "typed", "workbook"],
)
def test_a_topic_has_the_graph_of_the_file_however_it_was_saved(imports, store, tmp_path, content):
    assert five_counts(imports(content, relation="retweets")) == (4, 4, 0, 0, 0)
    assert arcs_of(topic(store), "retweets") == arcs_of(topic(store)) == EXPECTED
    assert arcs_of(FileDiscussion(saved(tmp_path, content))) == EXPECTED
    assert show_topic(store.db, "t")["accounts"] == 4


def test_numbers_that_differ_only_as_text_are_different_accounts(tmp_path):
    expected = {("007", "7"): 1, ("7", "0"): 1, ("00", "0"): 1}
    assert arcs_of(FileDiscussion(saved(tmp_path, "source,target\n007,7\n7,0\n00,0\n"))) == expected


def test_the_same_rows_in_any_order_or_packing_change_nothing(imports, store):
    imports(CLEAN, relation="retweets")
    before, (header, *rows) = contents(store.db), CLEAN.splitlines(keepends=True)
    again = imports(CLEAN, gzip.compress(CLEAN.encode()), "".join([header, *rows[::-1]]), relation="retweets")
    assert five_counts(again) == (12, 0, 12, 0, 0)
    assert contents(store.db) == before


def test_a_file_that_grew_adds_its_new_rows_and_another_file_adds_all(imports, store):
    imports(CLEAN, relation="retweets")
    assert five_counts(imports(CLEAN + "ann,bob,4\n", relation="retweets")) == (5, 1, 4, 0, 0)
    assert arcs_of(topic(store))["ann", "bob"] == 6.5
    imports("source,target\nANN,bob\n", relation="replies")
    assert arcs_of(topic(store))["ann", "bob"] == 7.5
    assert arcs_of(topic(store), "retweets")["ann", "bob"] == 6.5


@pytest.mark.parametrize("other", ["1,4,1\n3,2,1\n", "2,1,1\n4,3,1\n", "1,2,1\n3,4,2\n"])
def test_a_list_that_differs_a_little_is_no_duplicate(imports, other):
    assert imports("1,2,1\n3,4,1\n", other, relation="retweets")["stored"] == 4


def test_a_follow_is_stored_once_and_weighs_one(imports, store):
    summary = imports("1,2,5\n2,3,1\n1,2,1\n", "3,1\n2,3\n", relation="follows")
    assert five_counts(summary) == (5, 3, 2, 0, 0)
    assert arcs_of(topic(store)) == {("1", "2"): 1, ("2", "3"): 1, ("3", "1"): 1}


def test_beside_posts_follows_link_only_participants_by_id_or_handle(imports, store):
    imports(FILES["twarc2 pages"], f"source,target\n@ANN,{BOB}\nbob,ann\n{CAT},99\n", relation="follows")
    assert arcs_of(topic(store), links="hard") == {(ANN, BOB): 1, (BOB, ANN): 1}
    assert topic(store).graph(GraphChoice(relation="follows")).facts["imported_follows_outside"] == 1
    assert show_topic(store.db, "t")["accounts"] == 3

    imports("source,target\n99,bob\n", relation="retweets")
    assert arcs_of(topic(store), "retweets") == {(BOB, ANN): 1, ("99", BOB): 1}
    assert (CAT, "99") in arcs_of(topic(store), "follows")
    assert show_topic(store.db, "t")["accounts"] == 4


@pytest.mark.parametrize("last", ["Undirected", "Directed"])
def test_undirected_links_run_both_ways(imports, store, tmp_path, last):
    content = f"Source,Target,Type\n1,2,Undirected\n2,1,Undirected\n2,3,{last}\n"
    assert five_counts(imports(content, relation="mentions")) == (3, 3, 0, 0, 0)
    expected = {("1", "2"): 2, ("2", "1"): 2, ("2", "3"): 1} | (
        {("3", "2"): 1} if last == "Undirected" else {}
    )
    for discussion in (topic(store), FileDiscussion(saved(tmp_path, content))):
        assert arcs_of(discussion) == expected
        assert discussion.graph(GraphChoice()).graph.directed == (last == "Directed")


def test_the_handles_in_one_list_name_the_accounts_of_another_and_of_labels(imports, store):
    imports("source_id,source_handle,target_id\n1,Ann,2\n", "source,target\n3,@ann\n", relation="follows")
    assert arcs_of(topic(store)) == {("1", "2"): 1, ("3", "1"): 1}
    assert topic(store).handles_of(["1", "2"]) == {"1": "Ann"}
    assert StoredTopic(store, "t").label({"@ann": "left", "3": "right", "8": "left"})["matched"] == 2


def test_an_interrupted_list_is_unseen_until_it_is_imported_again(imports, store, monkeypatch):
    imports("8,9\n", relation="retweets")

    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(arcs, "complete_list", die)
        imports(CLEAN, relation="retweets")
    assert arcs_of(topic(store)) == {("8", "9"): 1}
    assert imports(CLEAN, relation="retweets")["stored"] == 4
    assert arcs_of(topic(store)) == EXPECTED | {("8", "9"): 1}


@pytest.mark.parametrize(
    ("content", "relation", "cause"),
    [
        (CLEAN, None, "Add --relation"),
        (CLEAN, "friends", "no relation"),
        (CLEAN + "a,b,-1\n", "likes", "Line 6"),
    ],
)
def test_a_refused_list_leaves_nothing(imports, store, content, relation, cause):
    with pytest.raises(InputError, match=cause):
        imports(content, relation=relation)
    assert not contents(store.db)


def test_lists_have_no_place_in_a_period(imports, store):
    since = datetime(2020, 1, 1, tzinfo=UTC)
    imports("8,9\n", relation="retweets")
    with pytest.raises(InputError, match="no times"):
        arcs_of(topic(store), since=since)
    imports(FILES["stream"])
    graph, facts, _ = topic(store).graph(GraphChoice(since=since))
    assert (graph.n_nodes, facts["undated_lists_left_out"]) == (3, 1)


def test_an_erased_account_leaves_every_list(imports, store):
    by_id = "source_id,source_handle,target_id,weight\n1,Ann,2,3\n2,Bob,11,4\n"
    imports(by_id, "source,target\n@ANN,bob\n3,ann\n3,anne\n", relation="retweets")
    erase_account(store.db, "x", "1")
    assert arcs_of(topic(store)) == {("2", "11"): 4, ("3", "anne"): 1}
    assert dict(arcs.read_handles(store.db, "t")) == {"2": "Bob"}


def chain(numbers):
    return "".join(f"{n},{n + 1}\n" for n in numbers)


@pytest.mark.parametrize(
    "parts",
    [
        [range(10), range(6, 20)],
        [range(6, 20), range(10)],
        [range(20), range(5, 9)],
        [range(5, 9), range(20)],
        [range(8), range(12, 20), range(4, 16)],
        [range(0, 20, 2), range(20)],
    ],
    ids=str,
)
def test_lists_that_overlap_count_their_shared_rows_once(imports, store, parts):
    summary = imports(*map(chain, parts), relation="retweets")
    assert (summary["stored"], summary["duplicate"]) == (20, sum(map(len, parts)) - 20)
    assert arcs_of(topic(store)) == {(str(n), str(n + 1)): 1 for n in range(20)}
    assert imports(*map(chain, parts), relation="retweets")["stored"] == 0


def test_arcs_that_merely_recur_add_up_and_are_reported(imports, store):
    summary = imports(chain([1, 2, 3, 4, 4, 4]), chain([4, 4, 4, 9, 1, 2, 3]), relation="retweets")
    assert arcs_of(topic(store))["4", "5"] == 6
    assert [(each["count"], each["text"]) for each in summary["files"][1]["reasons"]] == [
        (6, listed_arcs.ADDS_UP)
    ]


@pytest.mark.parametrize(
    ("quiet", "busy"),
    [
        ([1, 2, 3, 1, 2], [3, 1, 1, 3, 2, 2, 1, 3, 3, 1, 1, 2]),
        ([2, 5, 8], range(10)),
        (range(30), sorted([*range(30)] * 3)),
    ],
    ids=["few arcs", "sorted", "sorted, with repeats"],
)
def test_a_busy_week_that_has_all_the_arcs_of_a_quiet_one_loses_no_rows(imports, quiet, busy):
    assert imports(chain(quiet), chain(busy), relation="retweets")["duplicate"] == 0


@pytest.mark.parametrize("damaged", [[5, 9], [3, 7, 11, 15, 19, 23, 27, 31]])
def test_a_list_that_is_mended_in_two_rounds_counts_each_row_once(imports, store, damaged):
    for left in (damaged, damaged[::2], []):
        imports(chain(n for n in range(50) if n not in left), relation="retweets")
    assert arcs_of(topic(store)) == {(str(n), str(n + 1)): 1 for n in range(50)}


def test_a_mended_row_is_added_even_if_it_repeats_another(imports):
    assert imports(chain([1, 2, 3]), chain([1, 2, 1, 3]), relation="retweets")["stored"] == 4


@pytest.mark.parametrize("more", ["8,9\n", FILES["stream"]], ids=["arcs", "posts"])
def test_the_count_of_accounts_follows_an_import_that_is_killed(imports, store, monkeypatch, more):
    imports("6,7\n", relation="retweets")
    assert show_topic(store.db, "t")["accounts"] == 2
    monkeypatch.setattr(importing, "end_import", lambda *_: None)
    imports(more, relation="retweets")
    assert show_topic(store.db, "t")["accounts"] == len(topic(store).account_ids()) > 2


def test_an_edge_list_claims_no_platform_that_it_does_not_show(imports, store):
    imports("1,2\n", relation="follows")
    assert find_topic(store.db, "t").platform == "unknown"
    imports("did:plc:a,did:plc:b\n", relation="follows")
    imports("3,4\n", relation="follows")
    assert find_topic(store.db, "t").platform == "bluesky"
    imports("1,2\n", FILES["stream"], topic="other", relation="follows")
    assert find_topic(store.db, "other").platform == "x"


def test_an_erased_account_stays_out_of_later_imports(imports, store):
    imports(FILES["stream"], topic="first")
    erase(store.db, "x", BOB)
    assert five_counts(imports(FILES["stream"])) == (4, 2, 0, 0, 2)
    assert repr(BOB) not in str(contents(store.db))
    content = f"source_id,source_handle,target_id\n{BOB},Robert,1\n2,,@robert\n2,,1\n"
    assert five_counts(imports(content, topic="list", relation="likes")) == (3, 1, 0, 0, 2)
    assert repr(BOB) not in str(contents(store.db))
