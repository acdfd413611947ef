import csv
import gzip
import json
import re
from pathlib import Path

from flockmap.study.downloads import FORMATS
from flockmap.study.topic import StoredTopic
from tests.support.dashboard import two_camps


def test_a_crawl_is_started_paused_resumed_and_stopped(served):
    crawl = {"keywords": ["ferry"], "budget": 2.5, "max_posts": 40}
    estimate = served.ask("POST", "topics/vote/estimate", json=crawl)["estimate"]
    assert (estimate["posts"], estimate["left"]) == (40, 2.5)
    served.ask("GET", "topics/vote", 404)
    served.ask("POST", "topics/vote/crawl", json=crawl)
    shown = served.ask("GET", "topics/vote")
    assert (shown["state"], shown["budget"], shown["crawl"]["max_posts"]) == ("streaming", 2.5, 40)
    actions = ("pause", "resume", "stop", "pause", "resume", "stop")
    states = [served.ask("POST", f"topics/vote/crawl/{action}")["state"] for action in actions]
    assert states == ["paused", "streaming", "finishing", "paused", "finishing", "analysing"]
    assert "nothing to pause" in served.ask("POST", "topics/vote/crawl/pause", 400)["error"]
    assert any("No agents" in warning for warning in served.ask("GET", "status")["warnings"])


def test_a_list_of_keywords_is_not_taken_for_one_phrase(served):
    for typed in ("a, b", "a,b", "a; b", '"a", "b"', "a OR b", "#a #b", "桥，船"):
        for action in ("estimate", "crawl"):
            refused = served.ask("POST", f"topics/t/{action}", 400, json={"keywords": ["ferry", typed]})
            assert "a line of its own" in refused["error"], typed
    served.ask("GET", "topics/t", 404)
    served.ask("POST", "topics/t/crawl", json={"keywords": ['"yes, we can"', "10,000 steps", "now or never"]})
    # One that a keyword file gave must not stand in the way of changing a limit.
    served.store.db.topics.update_one({}, {"$set": {"crawl.keywords": ["yes, we can"]}})
    served.ask("POST", "topics/t/crawl", json={"keywords": ["yes, we can"], "max_posts": 5})


def test_bad_input_is_explained_and_stores_nothing(served):
    for topic, body, cause in [
        ("a.b", {"keywords": ["x"]}, "cannot name a topic"),
        ("t", {"keywords": []}, "no keywords"),
        ("t", {"keywords": ["x"], "budget": -1}, "budget"),
        ("t", {"keywords": ["x"], "budget": float("nan")}, "budget"),
        ("t", {"keywords": ["x"], "max_post": 5}, "max_post"),
        ("t", {"keywords": ["x"], "max_posts": 10**30}, "max_posts"),
        ("t", {"keywords": ["x"], "source": "simulated"}, "The sources are"),
        ("t", {"keywords": [{"$ne": 1}]}, "keywords"),
        ("t", {"keywords": ["\ud800"]}, "keywords"),
        ("t", [], "JSON"),
    ]:
        sent = {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
        assert cause in served.ask("POST", f"topics/{topic}/crawl", 400, **sent)["error"]
    for path in ("topics/t", "runs/none/map", "jobs/none"):
        assert "There is no" in served.ask("GET", path, 404)["error"]
    assert served.ask("GET", "status")["topics"] == []


def test_an_upload_is_imported_once_and_then_deleted(served):
    content = gzip.compress(two_camps() + b"\n{broken")
    first, second = (served.upload("camps", content, name="../camps.gz")["result"] for _ in range(2))
    assert (first["stored"], first["damaged"], second["stored"], second["duplicate"]) == (16, 1, 0, 16)
    assert first["files"][0]["file"] == "../camps.gz"
    assert served.store.db["packed.files"].count_documents({}) == 0
    timeline = served.ask("GET", "topics/camps/timeline")
    assert timeline == {"start": "2026-03-02T01:00:00Z", "step": 60, "counts": [1] * 8 + [0] * 52 + [1] * 8}
    assert served.ask("GET", "topics/camps/timeline") == timeline
    served.upload("camps", two_camps(size=9))
    assert sum(served.ask("GET", "topics/camps/timeline")["counts"]) == 18


def test_an_unusable_upload_fails_under_its_own_name(served):
    edges = b"who,whom\na,b\nb,c\n"
    assert served.upload("t", b"", name="mine.csv")["error"].startswith("mine.csv is empty")
    assert "Choose its relation" in served.upload("t", b"a,b\nb,c\n")["error"]
    assert served.ask("GET", "status")["topics"] == []
    job = served.upload("t", edges, relation="follows", column=["source=whom", "target=who"])
    assert job["result"]["stored"] == 2
    assert list(StoredTopic(served.store, "t").graph().to_networkx().edges) == [("b", "a"), ("c", "b")]


def test_an_analysis_gives_what_the_library_gives(served, run):
    through_api = served.ask("GET", f"runs/{run}")
    direct = StoredTopic(served.store, "camps").analyze("louvain").summary
    assert through_api["sizes"] == [8, 8]
    assert (through_api["metrics"], through_api["graph"]) == (direct["metrics"], direct["graph"])
    assert (
        "Did you mean leiden"
        in served.ask("POST", "topics/camps/analyses", 400, json={"method": "leidn"})["error"]
    )
    served.ask("POST", "topics/camps/analyses", 400, json={"parameters": {"groups": 10**30}})
    failed = served.finish(served.ask("POST", "topics/camps/analyses", 202, json={"relation": "follows"}))
    assert (failed["state"], "no links" in failed["error"]) == ("failed", True)


def test_a_community_is_renamed_and_goes_back_to_its_suggestion(served, run):
    def names():
        return [each["name"] for each in served.ask("GET", f"runs/{run}/communities")["communities"]]

    suggested = names()
    served.ask("PUT", f"runs/{run}/communities/1/name", json={"name": "$name"})
    assert names() == [suggested[0], "$name"]
    served.ask("PUT", f"runs/{run}/communities/1/name", json={"name": None})
    assert names() == suggested
    served.ask("PUT", f"runs/{run}/communities/2/name", 400, json={"name": "third"})


def test_purity_follows_the_labels(served, run):
    def purity_after(labels):
        served.ask("PATCH", "topics/camps/labels", json={"labels": labels})
        scores = served.ask("GET", f"runs/{run}/labels")["scores"]
        assert scores == served.ask("GET", f"runs/{run}")["labels"]
        return scores and scores["purity"]

    assert purity_after({"103": "ambiguous"}) is None
    assert purity_after({"100": "bridge", "101": "bridge", "200": "ferry"}) == 1
    assert purity_after({"102": "ferry"}) == 0.75
    sample = {each["account"] for each in served.ask("GET", f"runs/{run}/sample")["accounts"]}
    assert (len(sample), sample & {"100", "101", "102", "103", "200"}) == (11, set())
    assert purity_after({"102": None}) == 1
    sheet = {"content": b"account,label\n@user104,ferry\n105,bridge\n", "params": {"replace": True}}
    assert served.ask("POST", "topics/camps/labels/sheet", **sheet)["matched"] == 2
    assert purity_after({}) == 0.5
    account = served.ask("GET", "topics/camps/account", params={"id": "104"})
    assert (account["handle"], account["label"]) == ("user104", "ferry")
    assert [post["text"] for post in account["posts"]] == ["I am for the bridge"]


def test_a_comparison_keeps_its_other_rows_when_a_method_fails(served, run):
    request = {"methods": ["leiden", "louvain", "leiden-cpm"], "parameters": {"leiden-cpm.resolution": -1}}
    job = served.ask("POST", "topics/camps/comparisons", 202, json=request)
    compared = served.finish(job)["result"]
    assert [each["method"] for each in compared["runs"]] == ["louvain", "leiden"]
    assert [each["method"] for each in compared["failed"]] == ["leiden-cpm"]
    assert compared["agreement"][0]["ari"] == 1


def test_every_kind_of_download_is_written(served, run):
    def fetch(**wanted):
        job = served.finish(served.ask("POST", f"runs/{run}/downloads", 202, json=wanted))
        assert job["state"] == "done", job["error"]
        reply = served.client.get(f"/api/jobs/{job['id']}/file")
        assert reply.headers["Content-Disposition"].startswith("attachment")
        assert len(reply.content) == job["result"]["bytes"] > 0
        return reply.content

    files = {kind: fetch(kind=kind) for kind in FORMATS}
    assert files["figure"].startswith(b"\x89PNG")
    members = list(csv.DictReader(files["members"].decode("utf-8-sig").splitlines()))
    assert {(row["account"][0], row["community"]) for row in members} == {("1", "0"), ("2", "1")}
    assert b"user100" not in files["report"]
    assert b"user100" in fetch(kind="report", identify=True)
    served.ask("POST", f"runs/{run}/downloads", 400, json={"kind": "figure", "format": "../png"})


def test_the_manual_lists_every_route_and_no_other(served):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    described = served.ask("GET", "openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in described for method in described[path]}
    assert set(re.findall(r"^\| `([A-Z]+ /api/[^`?]+)", manual, re.MULTILINE)) == routes
