"""What GEXF, GraphML and GML share: from a stream of nodes and edges to arcs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..cells import clean_id
from ..readers import NO_END, ArcFile
from ..tally import DamagedRecord, IgnoredRecord, Tally
from .weights import parse_weight

if TYPE_CHECKING:
    import polars as pl

MAX_DEPTH = 100


class Node(NamedTuple):
    id: str
    label: str | None


class Edge(NamedTuple):
    line: int
    source: str
    target: str
    weight: str | None
    directed: bool


Parser = Callable[[Path, Tally], Iterator[Node | Edge]]


def open_graph(path: Path, name: str, parse: Parser) -> ArcFile:
    """Read the whole file now, since nodes, weights and directions can turn up anywhere in it."""
    import polars as pl  # which posts do not need

    from .arc_frames import BATCH_ROWS

    labels: dict[str, str | None] = {}
    counted = Tally()
    schema = {
        "line": pl.Int64,
        "source": pl.String,
        "target": pl.String,
        "weight": pl.Float64,
        "mutual": pl.Boolean,
    }
    rows, frames = _edge_rows(parse(path, counted), labels, path, counted), [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, BATCH_ROWS)):
        frames.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
    names = {node: label for node, label in labels.items() if label} if _ids_are_positions(labels) else {}
    edges = _between_accounts(pl.concat(frames), names, counted)
    counted.usable = edges.height
    directions = set(edges["mutual"].unique())
    kept = [
        "source",
        "target",
        *["weight"] * bool(edges["weight"].count()),
        *["mutual"] * (len(directions) > 1),
    ]
    arcs = edges.with_columns(pl.col("weight").fill_null(1)).select(kept)

    def read(tally: Tally, handles: dict[str, str]) -> Iterator[pl.DataFrame]:
        tally.absorb(counted)
        if not names:
            handles.update(
                (node, label.removeprefix("@"))
                for node, label in labels.items()
                if label and label != node and len(label.split()) == 1
            )
        return arcs.iter_slices(BATCH_ROWS)

    return ArcFile(path, name, read, directed=directions != {True})


def _edge_rows(
    elements: Iterator[Node | Edge], labels: dict[str, str | None], path: Path, tally: Tally
) -> Iterator[tuple[int, str, str, float | None, bool]]:
    """Yield the edges with their weights as numbers, and enter the nodes in `labels`."""
    for element in elements:
        if isinstance(element, Node):
            labels[element.id] = element.label
            continue
        tally.line, source, target, written, directed = element
        try:
            weight = None if written is None else parse_weight(written, lambda: ".", path, tally)
        except (DamagedRecord, IgnoredRecord) as error:
            tally.reject(error)
        else:
            yield tally.line, source, target, weight, not directed


def _between_accounts(edges: "pl.DataFrame", names: dict[str, str], tally: Tally) -> "pl.DataFrame":
    """Give each end its account's name, and count as damaged the edges at which one has none."""
    import polars as pl

    from .arc_frames import ENDS, accounts_in

    renamed: dict[str, str] = {}
    unusable: defaultdict[str, list[str]] = defaultdict(list)  # by the reason
    for node in accounts_in(edges).to_list():
        try:
            if not (account := clean_id(names.get(node) or node)):
                raise DamagedRecord(NO_END)
        except DamagedRecord as error:
            unusable[str(error)].append(node)
        else:
            if account != node:
                renamed[node] = account
    for reason, nodes in sorted(unusable.items()):
        is_damaged = pl.any_horizontal(pl.col(ENDS).is_in(nodes))
        if lines := edges.filter(is_damaged)["line"].to_list():
            tally.add("damaged", reason, lines, len(lines))
        edges = edges.filter(~is_damaged)
    return edges.with_columns(pl.col(ENDS).replace(renamed))


def _ids_are_positions(labels: dict[str, str | None]) -> bool:
    """NetworkX and igraph number the nodes from 0 as they write, and put the real names in the labels."""
    is_numbered = all(node.removeprefix("n") == str(position) for position, node in enumerate(labels))
    return is_numbered and len(set(filter(None, labels.values()))) == len(labels)
