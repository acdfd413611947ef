"""The manual's commands and programs, run as they are written."""

import csv
import gzip
import re
import shutil

import polars as pl
import pytest

from flockmap.reports.tables import write_table
from flockmap.simulation.debate import simulate_debate
from tests.support.manual import PAGES, ROOT, examples, follow

GETTING_STARTED = ROOT / "docs/getting-started.md"
FROM_POSTS, FROM_FOLLOWS = map(examples, GETTING_STARTED.read_text().split("## With an edge list"))
USERS = 300
# These run until Ctrl-C, or need a platform or a model. Each has tests of its own.
LEFT_OUT = {"up", "serve", "worker", "replay", "recheck", "sentiment", "sentiment-worker", "db"}


def write_pairs(path, header, pairs):
    path.write_text("".join(f"{a},{b}\n" for a, b in (header, *pairs)))


def read_labels(path):
    return {row["account"]: row["label"] for row in csv.DictReader(path.read_text().splitlines())}


def can_run_alone(example):
    if isinstance(example, list):
        return example[0] not in LEFT_OUT
    return "score_topic" not in example and not example.startswith("from ..")


def with_data(topic):
    return [
        ["import", topic, "posts.jsonl"],
        *(["import", topic, "follows.csv", "--relation", relation] for relation in ("follows", "likes")),
        ["label", topic, "labels.csv"],
        ["analyze", topic],
    ]


def copies_of_the_debate(folder):
    """Save the demo's posts, as if they were X's, under every name that the manual uses."""
    posts = (folder / "posts.jsonl").read_bytes().replace(b'"simulated"', b'"x"')
    for name in ("posts.jsonl", "tweets.jsonl", "may.jsonl"):
        (folder / name).write_bytes(posts)
    (folder / "june.csv").write_text((folder / "june.csv").read_text().replace("\nsimulated,", "\nx,"))
    (folder / "tweets-1.jsonl.gz").write_bytes(gzip.compress(posts))
    table = pl.DataFrame(
        {"User": ["ann", "bo"], "Message": ["Hi @bo", "Hi @ann"], "Date": ["2027-01-31"] * 2}
    )
    write_table(table, folder / "posts.xlsx")


def test_every_example_runs_on_a_simulated_debate(store, tmp_path, monkeypatch):
    monkeypatch.setenv("FLOCKMAP_REPLAY_WINDOW", "0.1")
    debate = simulate_debate(users=USERS)
    write_pairs(tmp_path / "follows.csv", ("source", "target"), debate.world.follows)
    write_pairs(tmp_path / "truth.csv", ("account", "label"), debate.camps.items())
    for name in ("labels.csv", "parties.csv"):
        write_pairs(tmp_path / name, ("account", "label"), debate.labels.items())
    first = [[*step, "--users", str(USERS)] if step == ["demo"] else step for step in FROM_POSTS]
    tables = {
        "retweets.csv": ["graph", "--relation", "retweets", "--method", "leiden"],
        "june.csv": ["posts"],
    }
    exports = [["export", "town", "--out", name, "--what", *what] for name, what in tables.items()]
    follow(tmp_path, [*first, *FROM_FOLLOWS, *exports])
    assert "The larger camp" in (tmp_path / "town.html").read_text()
    guessed = read_labels(tmp_path / "everyone.csv")
    assert sum(label == debate.camps[account] for account, label in guessed.items()) > 0.8 * len(guessed)

    copies_of_the_debate(tmp_path)
    pages = [page for page in PAGES if page != GETTING_STARTED]
    steps = [each for page in pages for each in examples(page.read_text()) if can_run_alone(each)]
    for number, step in enumerate(steps):
        if step[0] == "crawl":
            # Registering it checks every option. Its later pages get a topic of the same name, with data.
            step[1:2] = [f"crawl-{number}", "--detach"]
    named = {step[1] for step in steps if isinstance(step, list) and re.fullmatch(r"[\w-]+", step[1])}
    topics = sorted(name for name in named - {"demo"} if not name.startswith("crawl-"))
    assert len(steps) > 50
    follow(tmp_path, [*(step for topic in topics for step in with_data(topic)), *steps])


def test_charlie_hebdo_from_import_to_report(store, real_data, tmp_path):
    posts = gzip.decompress((real_data / "posts/charliehebdo.jsonl.gz").read_bytes())
    (tmp_path / "posts.jsonl").write_bytes(posts)
    ids = sorted(set(re.findall(rb'"id_str": ?"(\d+)"', posts)))
    # Stand-ins, since nobody has labelled these accounts.
    write_pairs(tmp_path / "truth.csv", ("account", "label"), ((int(each), int(each) % 2) for each in ids))
    assert FROM_POSTS[1][-1] == "posts.jsonl"
    printed = follow(tmp_path, FROM_POSTS[2:])
    assert "13,753" in printed
    report = (tmp_path / "town.html").read_text()
    assert "The larger camp" in report
    central = set(re.findall(r"@(\w{6,}) \(\d", printed))
    assert len(central) > 20
    assert not [handle for handle in central if f"@{handle}" in report]


def test_politics_uk_from_labels_to_classify(store, real_data, tmp_path):
    shutil.copy(real_data / "graphs/politics-uk-follows.csv", tmp_path / "follows.csv")
    parties = read_labels(real_data / "graphs/politics-uk.labels.csv")
    known = dict(list(parties.items())[::4])
    write_pairs(tmp_path / "parties.csv", ("account", "label"), known.items())
    assert "beyond noise" in follow(tmp_path, FROM_FOLLOWS)
    guessed = read_labels(tmp_path / "guessed.csv")
    right = [label == parties[account] for account, label in guessed.items() if account not in known]
    assert sum(right) / len(right) == pytest.approx(1, abs=0.1)
