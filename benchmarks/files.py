"""From a file to communities, and from a file into MongoDB. flockmap is always timed as a whole process.

``python -m benchmarks.files [PART...]``. The parts are edge-list, twarc2, import and stored, which run by
default, and memory, which takes several minutes.
"""

import argparse
import gzip
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl

from flockmap.analysis import Graph
from flockmap.reports.post_files import write_posts
from flockmap.study.files import FileDiscussion
from flockmap.study.requests import GraphChoice

from .archives import random_arcs, retweets, write_twarc2
from .graphs import graph_file
from .processes import FLOCKMAP, Cost, database, run
from .timing import print_table

PEERS = (sys.executable, "-P", Path(__file__).with_name("file_peers.py"))
LEIDEN = ("--method", "leiden")


def modularity(graph: Graph, members: Path) -> str:
    """Score a file of members with igraph, on the directed graph."""
    import igraph

    found = dict(pl.read_csv(members, schema_overrides={"account": pl.String}).iter_rows())
    labels = np.array([found[account] for account in graph.ids])
    labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
    peer = igraph.Graph(graph.n_nodes, np.column_stack([graph.sources, graph.targets]), directed=True)
    return (
        f"{peer.modularity(np.unique(labels, return_inverse=True)[1].tolist(), graph.weights.tolist()):.4f}"
    )


def edge_list(folder: Path, options: argparse.Namespace) -> None:
    arcs, ours, theirs = folder / "cascades.csv", folder / "ours.csv", folder / "theirs.csv"
    arcs.write_bytes(gzip.decompress(graph_file("twitter15-16-cascades").read_bytes()))
    own = run(FLOCKMAP, "analyze", arcs, *LEIDEN, "--out", ours, repeats=3)
    peer = run(*PEERS, "pandas_and_igraph", arcs, theirs, repeats=3)
    graph = FileDiscussion(arcs).graph(GraphChoice()).graph
    print_table(
        [f"CSV of {graph.n_nodes:,} accounts to members", "s", "MB", "modularity", "speed-up (target 2)"],
        [
            ["pandas and igraph", *peer.cells(), modularity(graph, theirs), ""],
            ["analyze --method leiden", *own.cells(), modularity(graph, ours), _times(peer.seconds, own)],
        ],
    )


def twarc2(folder: Path, options: argparse.Namespace) -> None:
    whole, part = _archive(folder, options.posts), _archive(folder, options.peer_posts)
    start_up, peer = (
        run(*PEERS, "twarc_network_and_louvain", file, folder / "members.csv").seconds
        for file in (_archive(folder, 100), part)
    )
    # This flatters the peer, since python-louvain's time grows faster than the graph.
    scaled = start_up + (peer - start_up) * options.posts / options.peer_posts
    graph = FileDiscussion(part).graph(GraphChoice()).graph
    name = f"twarc-network and python-louvain, timed on {options.peer_posts:,} posts and scaled linearly"
    rows = [[name, f"{scaled:.1f}", "", modularity(graph, folder / "members.csv"), ""]]
    for method in ("louvain", "stable"):
        run(FLOCKMAP, "analyze", part, "--method", method, "--out", folder / "members.csv")
        quality = modularity(graph, folder / "members.csv")
        own = run(FLOCKMAP, "analyze", whole, "--method", method, "--out", folder / "members.csv")
        rows.append([f"analyze --method {method}", *own.cells(), quality, _times(scaled, own)])
    title = f"{options.posts:,} simulated twarc2 posts ({whole.stat().st_size / 1e9:.1f} GB) to members"
    print_table([title, "s", "MB", "modularity on the peer's part", "speed-up (target 10)"], rows)


def importing(folder: Path, options: argparse.Namespace) -> None:
    archive = _archive(folder, options.posts)
    with database(folder) as store:
        first, again = (run(FLOCKMAP, "import", "archive", archive) for _ in range(2))
        bare, seconds, counts = store.db.client["bare"], {}, {}
        for name in ("posts", "accounts"):
            documents = list(store.db[name].find())
            start = perf_counter()
            bare[name].insert_many(documents)  # with no index of ours, and no wait for the journal
            seconds[name], counts[name] = perf_counter() - start, len(documents)
        store.db.client.drop_database(bare)
    both = sum(seconds.values())
    print_table(
        [f"{counts['posts']:,} posts and {counts['accounts']:,} accounts", "s", "MB", "rate (target 0.5)"],
        [
            ["bare insert_many of the same documents", f"{both:.2f}", "", ""],
            ["import", *first.cells(), f"{both / first.seconds:.2f}"],
            ["import again", *again.cells(), ""],
        ],
    )


def stored(folder: Path, options: argparse.Namespace) -> None:
    arcs = random_arcs(300_000, 1_000_000)
    arcs.write_csv(edges := folder / "million.csv")
    write_posts(retweets(arcs), posts := folder / "million.jsonl")
    from_file = run(FLOCKMAP, "analyze", edges, *LEIDEN, "--json")
    rows = [["an edge list, as a file", *from_file.cells(), ""]]
    with database(folder):
        for name, file in (("arcs", edges), ("posts", posts)):
            run(FLOCKMAP, "import", name, file, "--relation", "retweets")
            cost = run(FLOCKMAP, "analyze", name, *LEIDEN, "--json")
            rows.append(
                [f"a topic of {name}, first analysis", *cost.cells(), _times(cost.seconds, from_file)]
            )
    print_table(["Leiden on 1,000,000 simulated retweets", "s", "MB", "times the file (target 3)"], rows)


def memory(folder: Path, options: argparse.Namespace) -> None:
    rows = []
    for size in (100_000, 1_000_000, 10_000_000):
        write_posts(retweets(random_arcs(size // 3, size)), posts := folder / "retweets.jsonl")
        with database(folder):
            rows.append([f"{size:,}", *run(FLOCKMAP, "import", "retweets", posts).cells()])
    print_table(["Import of simulated posts", "s", "MB"], rows)


def _times(seconds: float, other: Cost) -> str:
    return f"{seconds / other.seconds:.1f}"


def _archive(folder: Path, n_posts: int) -> Path:
    path = folder / f"twarc2-{n_posts}.jsonl"
    if not path.exists():
        write_twarc2(path, n_posts)
    return path


PARTS = {"edge-list": edge_list, "twarc2": twarc2, "import": importing, "stored": stored}
LONG_PARTS = {"memory": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--posts", type=int, default=500_000, help="in the twarc2 file")
    parser.add_argument("--peer-posts", type=int, default=50_000, help="on which twarc-network is timed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for method in ("leiden", "stable"):  # compiles the kernels, if they are not yet cached
            run(FLOCKMAP, "analyze", graph_file("conover-retweets"), "--method", method)
        for part in options.parts or PARTS:
            (PARTS | LONG_PARTS)[part](Path(folder), options)
            print()


if __name__ == "__main__":
    main()
