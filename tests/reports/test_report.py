import hashlib
import re
import shlex
from datetime import timedelta
from importlib.metadata import version

import numpy as np
import pytest

from flockmap.analysis.chance import against_chance
from flockmap.analysis.confidence import with_confidence
from flockmap.analysis.registry import METHODS, method_parameters
from flockmap.domain.errors import InputError
from flockmap.reports.provenance import Provenance, repeating_commands
from flockmap.reports.references import METHOD_PHRASES, cited_in
from flockmap.storage.topics import note_change, record_gap
from flockmap.study.files import analyze_file
from flockmap.study.naming import rename_community
from flockmap.study.reporting import write_report
from tests.support.camps import START
from tests.support.publishing import HANDLES, LABELS, element, everything_in, leaks, packed_map, unpack_map


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.html"


def test_by_default_a_report_names_nobody(result, out):
    write_report(result, out)
    text = everything_in(out)
    assert leaks(text) == []
    assert not re.search(r"https?:|www\.", text)
    assert all(
        shown in text for shown in ("#MoreTrams", "#MoreBuses", "timetables", "gazette.example", "tram")
    )


def test_identify_adds_names_but_no_folder(result, out, posts_file):
    write_report(result, out, identify=True)
    text = everything_in(out)
    assert {*HANDLES, *HANDLES.values(), "Threlkeld", "ownblog.example"} <= set(leaks(text))
    assert "@Marrowfat" in text
    assert posts_file.name in text
    assert str(posts_file.parent) not in text


def test_what_the_researcher_typed_names_nobody_either(topic, out):
    keywords = ["trams", "@Marrowfat", HANDLES["7731002"]]
    topic.db.topics.update_one({"_id": topic.name}, {"$set": {"crawl.keywords": keywords}})
    record_gap(topic.db, topic.name, START, START + timedelta(minutes=9), "https://ownblog.example failed")
    run = topic.analyze("louvain", labels=dict.fromkeys(HANDLES, "fans of Marrowfat")).summary["run_id"]
    rename_community(topic.db, run, 0, "Friends of @Marrowfat")
    write_report(topic.result(), out, quick=True)
    assert leaks(everything_in(out)) == []
    assert "Friends of [hidden]" in everything_in(out)


def test_a_report_adds_the_confidence_and_the_chance_that_the_run_lacks(result, out):
    write_report(result, out, identify=True)
    page, graph = out.read_text(), result.on.graph
    chance = against_chance(graph, result.found)
    assert chance["verdict"] in page
    assert f"{chance['modularity']['null_mean']:.3f} ± {chance['modularity']['null_spread']:.3f}" in page
    confidence = with_confidence(graph, result.found).confidence
    assert np.array_equal(unpack_map(packed_map(page))["confidence"], np.round(100 * confidence))
    assert "Purity 0.975" in page  # one label of the 40 is not its community's
    assert "chance" not in result.summary


def test_a_quick_report_says_what_it_left_out(result, out):
    write_report(result, out, quick=True)
    assert "It was not measured" in out.read_text()
    assert "Salloum" not in out.read_text()


def test_the_methods_are_written_from_the_run(topic, out):
    crawl = {
        "crawl.keywords": ["trams", "bus lanes"],
        "crawl.languages": ["en"],
        "end_reason": "the time was up",
    }
    topic.db.topics.update_one({"_id": topic.name}, {"$set": crawl})
    record_gap(topic.db, topic.name, START, START + timedelta(minutes=9), "the connection broke")
    result = topic.analyze(
        "leiden", links="hard", relation="mentions", seed=5, resolution=0.75, until="2026-03-02"
    )
    write_report(result, out, pull=4, quick=True)
    methods = element(out.read_text(), "methods-text")
    for fact in (
        "65 posts, dated 1 Mar 2026 00:00 to 2 Mar 2026 00:00 UTC, from X",
        "“trams” or “bus lanes” in the languages en",
        "until the time was up",
        "1 gap, of 9 minutes in all (1 Mar 2026 00:00 to 1 Mar 2026 00:09 UTC)",
        "Only posts before 2 Mar 2026 00:00 UTC",
        "mentions between them both ways (hard links)",
        "24 accounts and 276 unweighted links",
        "leaves out 2 accounts with no link",
        "(method leiden, seed 5, resolution 0.75",
        "pull 4 times harder",
        f"flockmap {version('flockmap')}",
    ):
        assert fact in methods
    assert "From Louvain to Leiden" in out.read_text()
    assert "changed since" not in methods
    note_change(topic.db, [topic.name])
    write_report(topic.result(), out, quick=True)
    assert "changed since the run" in out.read_text()


def test_the_methods_say_that_an_unstable_division_is_unstable(tmp_path, out):
    arcs = np.random.default_rng(0).integers(200, size=(1000, 2))
    (tmp_path / "arcs.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in arcs))
    write_report(analyze_file(tmp_path / "arcs.csv"), out, quick=True)
    methods = element(out.read_text(), "methods-text")
    assert "No coarse scale is stable" in methods
    assert "perturbed link weights" in methods


def test_every_method_has_a_phrase_and_a_reference():
    assert METHOD_PHRASES.keys() == METHODS.keys()
    assert all(map(cited_in, METHOD_PHRASES.values()))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reads_back_the_parameters_that_are_printed(result, method):
    parameters = method_parameters(method, {})
    run = result.summary | {"method": method, "parameters": parameters}
    (command,) = repeating_commands(Provenance(input="FILE"), run, 10, False)
    assert method_parameters(method, dict(re.findall(r"--param (\w+)=(\S+)", command))) == parameters


def test_the_printed_command_writes_the_same_report_of_a_file(cli, posts_file, tmp_path, out):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("account,label\n" + "".join(f"{account},{label}\n" for account, label in LABELS.items()))
    result = analyze_file(
        posts_file, "leiden", labels=sheet, links="soft", seed=9, resolution=1.5, since="2026-01-01"
    )
    write_report(result, out, pull=3)
    given = {"FILE": posts_file, "LABELS": sheet}
    cli(*(given.get(word, word) for word in shlex.split(element(out.read_text(), "commands"))[1:]))
    assert (tmp_path / "report.html").read_text() == out.read_text()
    assert hashlib.sha256(posts_file.read_bytes()).hexdigest() in out.read_text()


def test_the_command_keeps_the_weights_that_chose_the_community(tmp_path, out):
    (tmp_path / "arcs.csv").write_text("source,target,weight\na,b,1\nb,c,1\nc,a,1\nx,y,5\n")
    write_report(analyze_file(tmp_path / "arcs.csv", "leiden", within=0), out, quick=True)
    assert "--unweighted" not in element(out.read_text(), "commands")


def test_the_printed_commands_repeat_a_stored_run(cli, topic, tmp_path, out):
    (tmp_path / "LABELS").write_text("".join(f"{account},{label}\n" for account, label in LABELS.items()))
    write_report(
        topic.analyze("louvain", labels=LABELS, unweighted=True, seed=2, within=0, resolution=2), out
    )
    topic.analyze("dlpa")
    for command in element(out.read_text(), "commands").splitlines():
        cli(*shlex.split(command)[1:])
    again = (tmp_path / "report.html").read_text()
    assert element(again, "methods-text") == element(out.read_text(), "methods-text")
    assert "purity is" in element(again, "methods-text")
    assert packed_map(again) == packed_map(out.read_text())
    topic.label(LABELS)
    write_report(topic.result(), out, quick=True)
    assert "LABELS" not in out.read_text()


@pytest.mark.parametrize("method", ["stable", "slpa-overlap", "oslom"])
@pytest.mark.parametrize("rows", ["ann,bob\n", "ann,bob\ncyd,bob\ndee,eve\n"])
def test_the_least_of_graphs_get_a_report(tmp_path, out, method, rows):
    (tmp_path / "arcs.csv").write_text("source,target\n" + rows)
    result = analyze_file(tmp_path / "arcs.csv", method)
    write_report(result, out)
    assert len(unpack_map(packed_map(out.read_text()))["x"]) == result.on.graph.n_nodes
    assert "The data hold no posts" in out.read_text()


def test_naming_the_default_method_does_not_give_the_latest_run_of_another(cli, topic, out):
    topic.analyze("dlpa")
    cli("report", "transit", "--method", "stable", "--out", out, "--quick")
    assert "(method stable, seed 0" in element(out.read_text(), "methods-text")


def test_another_kind_of_file_is_refused_and_left_alone(result, tmp_path):
    (tmp_path / "paper.pdf").write_text("mine")
    with pytest.raises(InputError, match=r"end .* in \.html"):
        write_report(result, tmp_path / "paper.pdf")
    assert (tmp_path / "paper.pdf").read_text() == "mine"


def test_a_report_of_real_posts_holds_no_handle_id_or_post(real_data, out):
    result = analyze_file(real_data / "posts" / "ferguson.jsonl.gz", "louvain")
    write_report(result, out, quick=True)
    page = out.read_text()
    names = [each["name"] for each in unpack_map(packed_map(page))["communities"]]
    # The page's own English is left out, since some accounts have common words for handles.
    from_data = " ".join([*re.findall(r"<bdi>(.*?)</bdi>", page), *names]).lower().replace("community", "")
    ids = result.on.graph.ids.tolist()
    handles = {handle.lower() for handle in result.discussion.handles_of(ids).values()}
    assert len(handles) > 5000
    assert not handles & set(re.findall(r"\w+", from_data))
    assert not {each for each in ids if len(each) > 5} & set(re.findall(r"\w+", page))
    texts = result.discussion.post_fields(["text"])["text"]
    assert not [text for text in texts if len(text) > 25 and text[:40] in page]
