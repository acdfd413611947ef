"""Hand results and posts to other tools, as data frames or as files."""

from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from ..analysis.detection import UNASSIGNED
from ..domain.errors import InputError
from ..reports.graph_files import GRAPH_SUFFIXES, GraphTables, write_graph
from ..reports.output import check_destination, format_suffix
from ..reports.palette import REMAINDER
from ..reports.post_files import POST_SUFFIXES, write_ids, write_posts
from ..reports.tables import write_table
from .discussion import Discussion, as_series
from .post_frames import POST_FIELDS, frame_of_posts
from .profiles import community_profiles
from .results import Result

Kind = Literal["members", "communities", "graph", "posts", "ids"]

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
# The suffixes that each kind of export can have. A suffix alone means the first kind that has it.
SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "members": _TABLES,
    "communities": _TABLES,
    "graph": (*GRAPH_SUFFIXES, *_TABLES),
    "posts": (*POST_SUFFIXES, *_TABLES),
    "ids": (".txt", *_TABLES),
}
NEED_NO_ANALYSIS: tuple[Kind, ...] = ("posts", "ids")

# Gephi draws a node of size 1 one unit wide, so the map grows with the number of nodes to keep them apart.
_UNITS_A_NODE = 20
_LARGEST_NODE = 30
# Ids that a reader made up for a post that had none. They mean nothing to the platform.
_MADE_UP_ID = r"^row-|#reposted-by-"


def kind_of(path: str | Path, what: Kind | None = None) -> Kind:
    """Return what an export to `path` would hold, or raise InputError if it cannot be written."""
    path = Path(path)
    check_destination(path)
    if what is not None and what not in SUFFIXES:
        raise InputError(f"There is no export called {what!r}. Choose from {', '.join(SUFFIXES)}.")
    offered: dict[Kind, tuple[str, ...]] = {what: SUFFIXES[what]} if what else SUFFIXES
    for kind, suffixes in offered.items():
        if format_suffix(path) in suffixes:
            return kind
    endings = ", ".join(dict.fromkeys(suffix for suffixes in offered.values() for suffix in suffixes))
    raise InputError(f"Cannot export {what or 'anything'} as {path.name}. End the name in one of {endings}.")


def export(source: Result | Discussion, path: str | Path, what: Kind | None = None) -> int:
    """Write a file in the format that its suffix names, and return the number of rows or, for a graph, links."""
    kind, suffix = kind_of(path, what), format_suffix(Path(path))
    if suffix in POST_SUFFIXES:
        return write_posts(_with_posts(source).records(), path)
    if suffix in GRAPH_SUFFIXES:
        result = _analysed(source, kind)
        write_graph(GraphTables(node_table(result), edge_table(result), result.on.graph.directed), path)
        return result.on.graph.n_edges
    table = export_table(source, kind)
    if suffix == ".txt":
        write_ids(table["id"], path)
    else:
        write_table(table, path)
    return table.height


def export_table(source: Result | Discussion, what: Kind) -> pl.DataFrame:
    """Return an export as a data frame. For a graph that is its links; `node_table` has its nodes."""
    if what in NEED_NO_ANALYSIS:
        return (post_table if what == "posts" else id_table)(_with_posts(source))
    tables = {"members": member_table, "communities": community_table, "graph": edge_table}
    if what not in tables:
        raise InputError(f"There is no export called {what!r}. Choose from {', '.join(SUFFIXES)}.")
    return tables[what](_analysed(source, what))


def community_table(result: Result) -> pl.DataFrame:
    """Return each community's number, size, name, colour, metrics and confidence."""
    community_profiles(result)  # which suggests the names
    return result.communities().rename({"index": "community"})


def member_table(result: Result) -> pl.DataFrame:
    """Return `account`, `community`, `confidence`, `handle` and `community_name`, one row a membership."""
    return _described(result, result.members()).drop("colour")


def node_table(result: Result) -> pl.DataFrame:
    """Return each account with its main community and its label, colour, position and size on the map."""
    from .mapping import positions

    graph, found = result.on.graph, result.found
    places = positions(result).astype(np.float64) * _UNITS_A_NODE * np.sqrt(graph.n_nodes)
    attention = np.sqrt(graph.in_strength / graph.in_strength.max())
    nodes = pl.DataFrame({"account": as_series(graph.ids), "community": found.labels}).with_columns(
        confidence=pl.lit(None, pl.Float64) if found.confidence is None else pl.Series(found.confidence),
        x=pl.Series(places[:, 0].round(2)),
        y=pl.Series(places[:, 1].round(2)),
        size=pl.Series((2 + (_LARGEST_NODE - 2) * attention).round(2)),
    )
    if found.cover is not None:
        members = result.members().filter(pl.col("community") != UNASSIGNED)
        every = members.group_by("account").agg(communities=pl.col("community").cast(pl.String).str.join(" "))
        nodes = nodes.join(every, on="account", how="left", maintain_order="left")
    return _described(result, nodes).with_columns(label=pl.coalesce("handle", "account"))


def edge_table(result: Result) -> pl.DataFrame:
    """Return `source`, `target`, `weight` and Gephi's `type`. An undirected link has one row."""
    graph, names = result.on.graph, as_series(result.on.graph.ids)
    sources = graph.sources
    kept = slice(None) if graph.directed else sources < graph.targets
    ends = {"source": names.gather(sources[kept]), "target": names.gather(graph.targets[kept])}
    return pl.DataFrame(ends | {"weight": graph.weights[kept]}).with_columns(
        type=pl.lit("Directed" if graph.directed else "Undirected")
    )


def post_table(discussion: Discussion) -> pl.DataFrame:
    """Return the posts, one a row, with each author's handle."""
    frames = []
    for posts, accounts in discussion.records():
        handles = {account.id: account.handle for account in reversed(accounts) if account.handle}
        frame = frame_of_posts(POST_FIELDS, posts)
        author_handles = pl.Series("author_handle", [handles.get(post.author) for post in posts], pl.String)
        frames.append(frame.insert_column(frame.get_column_index("author") + 1, author_handles))
    return pl.concat(frames)


def id_table(discussion: Discussion) -> pl.DataFrame:
    """Return the posts' ids and nothing else, in order."""
    ids = discussion.post_fields(["id"]).filter(~pl.col("id").str.contains(_MADE_UP_ID))
    if ids.is_empty():
        raise InputError(f"The posts of {discussion.name} came without the platform's ids. Export the posts.")
    return ids.sort(pl.col("id").str.len_bytes(), "id")


def _described(result: Result, table: pl.DataFrame) -> pl.DataFrame:
    """Add each row's `handle`, and the `community_name` and `colour` of its community."""
    handles = result.discussion.handles_of(result.on.graph.ids.tolist())
    account = pl.col("account")
    handle = pl.when(account.str.starts_with("@")).then(account).str.extract(r"^@([\w.-]+)$")
    if handles:
        handle = account.replace_strict(handles, default=handle, return_dtype=pl.String)
    community_profiles(result)  # which suggests the names
    communities = result.names_and_colours()
    # Counted from the end, the number of the unassigned is that of one more row.
    unassigned = pl.DataFrame({"colour": [REMAINDER]})
    own = pl.concat([communities, unassigned], how="diagonal").select("colour", community_name="name")
    return table.with_columns(*own[table["community"]], handle=handle).select(
        *table.columns, "handle", *own.columns
    )


def _analysed(source: Result | Discussion, what: Kind) -> Result:
    if not isinstance(source, Result):
        raise InputError(f"To export {what}, analyse {source.name} first and give the result.")
    return source


def _with_posts(source: Result | Discussion) -> Discussion:
    discussion = source.discussion if isinstance(source, Result) else source
    if not discussion.has_posts:
        raise InputError(f"{discussion.name} has no posts. Export its members, communities or graph instead.")
    return discussion
