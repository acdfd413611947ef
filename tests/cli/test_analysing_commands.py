import csv

import pytest

from flockmap.analysis.metrics import BETTER
from flockmap.study.plans import COMPARED_METHODS
from tests.support.topics import CATS, DOGS, LABELS, store_topic, two_camps


@pytest.fixture(autouse=True)
def files(tmp_path):
    arcs = "".join(f"{post.author},{post.replied_account}\n" for post in two_camps())
    (tmp_path / "arcs.csv").write_text(f"source,target\n{arcs}{CATS[0]},{CATS[0]}\n")
    (tmp_path / "labels.csv").write_text(
        "account,label\n" + "".join(f"{a},[b]{b}\n" for a, b in LABELS.items())
    )
    (tmp_path / "strangers.csv").write_text("account,label\n1,cats\n2,dogs\n")
    (tmp_path / "loops.csv").write_text("source,target\n1,1\n")


def rows_of(path):
    with path.open() as file:
        return list(csv.reader(file))


def test_a_file_is_analysed_without_any_server(cli, tmp_path):
    home = {"FLOCKMAP_HOME": str(tmp_path / "home")}
    run = cli.json(
        "analyze", "arcs.csv", "--links", "soft", "--labels", "labels.csv", "--out", "m.csv", env=home
    )
    assert (run["method"], run["communities"], run["sizes"], run["unassigned"]) == ("stable", 2, [8, 6], 0)
    expected = {
        "relation": None,
        "links": "soft",
        "nodes": 14,
        "edges": 44,
        "weighted": False,
        "self_arcs": 1,
    }
    assert run["graph"].items() >= expected.items()
    assert (run["labels"]["matched"], run["labels"]["purity"], run["labels"]["ari"]) == (14, 1, 1)
    members = [[account, "0"] for account in CATS] + [[account, "1"] for account in DOGS]
    assert rows_of(tmp_path / "m.csv") == [["account", "community"], *members]
    assert not (tmp_path / "home").exists()


def test_the_readable_result_has_confidence_chance_and_the_labels_as_typed(cli, tmp_path):
    printed = cli(
        "analyze", "arcs.csv", "--labels", "labels.csv", "--confidence", "--chance", "--out", "m.csv"
    ).stdout
    assert all(text in printed for text in ("2 communities", "[b]cats 8", "confidence", "shuffled mean"))
    assert rows_of(tmp_path / "m.csv")[0] == ["account", "community", "confidence"]


def test_every_method_is_compared_by_every_metric(cli):
    comparison = cli.json("compare", "arcs.csv", "--labels", "labels.csv")
    assert [run["method"] for run in comparison["runs"]] == list(COMPARED_METHODS)
    assert len(COMPARED_METHODS) == 11
    assert all(
        list(run["metrics"]) == list(BETTER) and run["labels"]["matched"] == 14 for run in comparison["runs"]
    )
    assert (len(comparison["agreement"]), comparison["failed"]) == (55, [])


def test_a_failed_method_loses_only_its_own_row_and_can_be_retried(cli, store):
    store_topic(store.db)
    printed = cli(
        "compare", "pets", "--methods", "louvain,leiden", "--param", "leiden.resolution=-1", code=1
    ).stdout
    assert "leiden failed" in printed
    assert "0.444*" in printed  # 86/87 − (57·56 + 30·31)/87²
    assert [run["method"] for run in store.db.runs.find()] == ["louvain"]
    assert store.db.packed.files.count_documents({"filename": {"$regex": "^graph:"}}) == 1
    assert [task["method"] for task in cli.json("status")["failed"]] == ["leiden"]
    store.db.tasks.update_one({"state": "failed"}, {"$set": {"request.method": "gone"}})
    assert "There is no method 'gone'" in cli("retry", code=1).stderr
    mended = {"request.method": "leiden", "request.parameters.resolution": 1}
    store.db.tasks.update_one({"state": "failed"}, {"$set": mended})
    assert "1 of 1" in cli("retry").stderr
    assert store.db.runs.count_documents({}) == 2


def test_a_sample_to_label_hides_the_communities_and_is_read_back(cli, store, tmp_path):
    store_topic(store.db)
    cli("sample-to-label", "pets", "--size", 7, "--out", "sheet.csv")
    header, *rows = rows_of(tmp_path / "sheet.csv")
    assert header == ["account", "label", "handle"]
    assert sorted(LABELS[row[0]] for row in rows) == ["cats"] * 4 + ["dogs"] * 3
    filled = [header, *([account, LABELS[account], handle] for account, _, handle in rows)]
    (tmp_path / "sheet.csv").write_text("\n".join(map(",".join, filled)))
    assert "already exists" in cli("sample-to-label", "pets", "--out", "sheet.csv", code=2).stderr
    assert "7 match" in cli("label", "pets", "sheet.csv").stdout
    assert cli.json("show", "pets")["runs"][0]["labels"]["purity"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["loops.csv"], "no links"),
        (["arcs.csv", "--labels", "strangers.csv"], "match nobody"),
        (["arcs.csv", "--method", "luvain"], "Did you mean louvain"),
        (["arcs.csv", "--method", "dlpa", "--resolution", "2"], "no parameter 'resolution'"),
        (["arcs.csv", "--within", "9"], "no community 9"),
        (["arcs.csv", "--out", "arcs.csv"], "would be overwritten"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    assert cause in cli("analyze", *arguments, code=2).stderr


def test_an_unknown_topic_names_the_known_ones(cli, store):
    store_topic(store.db)
    assert "Did you mean pets?" in cli("show", "pest", code=2).stderr


def test_deleting_needs_a_yes(cli, store):
    store_topic(store.db)
    assert "--yes" in cli("delete", "pets", code=2).stderr
    assert store.db.posts.find_one()
    cli("delete", "pets", "--yes")
    assert store.db.posts.find_one() is None


def test_a_name_that_the_output_cannot_encode_is_escaped(cli, tmp_path):
    (tmp_path / "arcs.csv").write_text("source,target\nann,日本\nbob,日本\n", encoding="utf-8")
    assert "\\u65e5\\u672c" in cli("communities", "arcs.csv", env={"PYTHONIOENCODING": "cp1252"}).stdout
