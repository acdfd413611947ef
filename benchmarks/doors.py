"""What a user waits for, through each interface, on generated graphs of very different shapes.

``python -m benchmarks.doors [start] [first] [shapes] [api]``. Commands are timed as whole processes and, except in
``first``, with compiled kernels.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from flockmap.agents.comparing import compare_topic
from flockmap.agents.workers import ANALYSIS_QUEUES, Workers
from flockmap.reports.post_files import write_posts
from flockmap.storage.store import Store
from flockmap.study import analyze_file, open_topic
from flockmap.study.comparing import comparison_requests
from flockmap.study.plans import COMPARED_METHODS

from .archives import random_arcs
from .processes import FLOCKMAP, database, run
from .profiles import Generated, generated_posts
from .timing import print_table, timed
from .web_api import Client, requests_of_a_study, running_system

ARCS, POSTS = 300_000, 100_000
ONE_KERNEL = "from numba import njit\n@njit(cache=True)\ndef double(x):\n    return 2 * x\ndouble(1)\n"


def start(folder: Path) -> None:
    (folder / "kernel.py").write_text(ONE_KERNEL)
    random_arcs(400, 8000, camps=4).write_csv(small := folder / "small.csv")
    pairs = {
        "`--help`, against `import typer` (target 4)": ([FLOCKMAP, "--help"], ["-c", "import typer"]),
        "`analyze` of 400 accounts, against one cached kernel (target 2)": (
            [FLOCKMAP, "analyze", small],
            [folder / "kernel.py"],
        ),
    }
    rows = []
    for name, (command, bare) in pairs.items():
        own, floor = run(*command, repeats=9).seconds, run(sys.executable, *bare, repeats=9).seconds
        rows.append([name, f"{own:.2f}", f"{floor:.2f}", f"{own / floor:.1f}"])
    print_table(["Start-up", "s", "the bare process, s", "times"], rows)


def first(folder: Path) -> None:
    """Time commands on a new install, each with an empty cache of kernels."""
    random_arcs(400, 8000, camps=4).write_csv(small := folder / "small.csv")
    commands = {
        "`analyze --method dlpa`": ["analyze", small, "--method", "dlpa"],
        "`analyze`": ["analyze", small],
        "`report`": ["report", small, "--out", folder / "report.html"],
        "`compare`": ["compare", small],
    }
    rows = []
    for number, (name, arguments) in enumerate(commands.items()):
        cache = folder / f"kernels-{number}"
        cold, warm = (run("env", f"NUMBA_CACHE_DIR={cache}", FLOCKMAP, *arguments).seconds for _ in range(2))
        rows.append([name, len(list(cache.rglob("*.nbc"))), f"{cold:.1f}", f"{warm:.1f}"])
    print_table(["400 accounts", "kernels compiled", "first run, s", "second run, s"], rows)


def _shapes() -> dict[str, pl.DataFrame]:
    leaves = np.arange(ARCS)
    hub = pl.DataFrame({"source": leaves + 1, "target": np.zeros_like(leaves)}).cast(pl.String)
    return {
        "small": random_arcs(400, 8000, camps=4),
        "sparse": random_arcs(2 * ARCS // 3, ARCS),
        "dense": random_arcs(ARCS // 100, ARCS),
        "hub": pl.concat([hub.head(9 * ARCS // 10), random_arcs(ARCS // 50, ARCS // 10)]),
        "pieces": pl.DataFrame({"source": leaves // 2 * 3 + 1 + leaves % 2, "target": leaves // 2 * 3}),
    }


def _operations(folder: Path, store: Store, topic: str) -> dict[str, Callable[[], float]]:
    file, labels = folder / f"{topic}.csv", folder / f"{topic}-labels.csv"
    methods = ",".join(method for method in COMPARED_METHODS if method != "oslom")

    def command(*arguments: object) -> Callable[[], float]:
        return lambda: run(FLOCKMAP, *arguments).seconds

    def call(work: Callable[[], object]) -> Callable[[], float]:
        return lambda: timed(work, 1, warm_up=False).seconds

    def analyse_topic() -> None:
        with open_topic(topic) as opened:
            opened.analyze()

    return {
        "`analyze FILE --out`": command("analyze", file, "--out", folder / "members.csv"),
        "`analyze FILE --chance`": command("analyze", file, "--chance"),
        "`compare FILE` without oslom": command("compare", file, "--methods", methods),
        "`classify FILE`": command("classify", file, "--labels", labels, "--out", folder / "classes.csv"),
        "`import`": command("import", topic, file, "--relation", "retweets"),
        "`analyze TOPIC`": command("analyze", topic),
        "`label`": command("label", topic, labels),
        "`show`": command("show", topic),
        "`communities`": command("communities", topic),
        "`export` members as xlsx": command("export", topic, "--out", folder / "members.xlsx"),
        "`figure`, with the layout": command("figure", topic, "--out", folder / "map.png"),
        "`export` the graph as GEXF": command("export", topic, "--out", folder / "graph.gexf"),
        "`report`": command("report", topic, "--out", folder / "report.html"),
        "Python: `analyze_file`": call(lambda: analyze_file(file)),
        "Python: `topic.analyze`": call(analyse_topic),
        "Queue: one `stable` job": call(lambda: compare_topic(store, topic, comparison_requests(["stable"]))),
    }


def _write_inputs(folder: Path) -> dict[str, str]:
    """Write each graph and some labels for it, and return the heading of its column. The first is not shown."""
    headings = {}
    for name, arcs in ({"warm-up": random_arcs(400, 8000, camps=4)} | _shapes()).items():
        arcs.write_csv(folder / f"{name}.csv")
        _write_labels(arcs["source"], folder / f"{name}-labels.csv")
        headings[name] = f"{name}: {pl.concat(arcs.get_columns()).n_unique():,} accounts"
    return headings


def _write_labels(accounts: pl.Series, path: Path) -> None:
    known = accounts.unique().sort().sample(100, seed=0)
    pl.DataFrame({"account": known, "label": ["for", "against"] * 50}).write_csv(path)


def _print_columns(title: str, columns: dict[str, dict[str, float]]) -> None:
    (_, steps), *shown = columns.items()
    rows = ([step, *(f"{column[step]:.2f}" for _, column in shown)] for step in steps)
    print_table([title, *(heading for heading, _ in shown)], rows)


def shapes(folder: Path) -> None:
    with database(folder) as store, Workers(store, [ANALYSIS_QUEUES]):
        columns = {
            heading: {what: work() for what, work in _operations(folder, store, name).items()}
            for name, heading in _write_inputs(folder).items()
        }
    _print_columns(f"Seconds; {ARCS:,} arcs, except the small one", columns)


def api(folder: Path) -> None:
    """Time the same graphs, and a topic of posts, through the web API of `flockmap up`."""
    files = {heading: folder / f"{name}.csv" for name, heading in _write_inputs(folder).items()}
    posts = generated_posts(POSTS).with_columns(
        created_at=(pl.int_range(1, POSTS + 1) * 60_000).cast(pl.Datetime("ms", "UTC"))
    )
    files[f"{POSTS:,} posts"] = folder / "posts.jsonl"
    write_posts(Generated(posts).records(), folder / "posts.jsonl")
    _write_labels(posts["author"], folder / "posts-labels.csv")
    columns = {}
    with running_system() as url:
        for heading, file in files.items():
            steps = requests_of_a_study(Client(url), file.stem, file, folder / f"{file.stem}-labels.csv")
            columns[heading] = {what: timed(step, 1, warm_up=False).seconds for what, step in steps.items()}
    _print_columns("Seconds through the web API, until any job is done", columns)


if __name__ == "__main__":
    parts = {"start": start, "first": first, "shapes": shapes, "api": api}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
