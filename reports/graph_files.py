"""Write a graph as GEXF or GraphML, with the communities, colours and positions that Gephi shows."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from .output import format_suffix, replacing
from .xml_rows import DECLARATION, UNWRITABLE, xml_rows

GRAPH_SUFFIXES = (".gexf", ".graphml")

# Each character that XML cannot hold becomes its picture, so that distinct names stay distinct.
_PICTURES = {mark: chr(0x2400 + ord(mark)) for mark in UNWRITABLE if mark < " "} | {
    "\ufffe": "\u2425",
    "\uffff": "\u2426",
}
_ATTRIBUTES = ("handle", "community", "community_name", "communities", "confidence", "colour")


class GraphTables(NamedTuple):
    """`nodes` has `account`, `label`, `colour`, `x`, `y`, `size` and attributes; `edges` has the links."""

    nodes: pl.DataFrame
    edges: pl.DataFrame
    directed: bool


def write_graph(graph: GraphTables, path: str | Path) -> None:
    """Write the format that the suffix names. A failed write leaves an existing file as it was."""
    channels = {
        channel: pl.col("colour").str.slice(1 + 2 * place, 2).str.to_integer(base=16)
        for place, channel in enumerate("rgb")
    }
    graph = graph._replace(nodes=graph.nodes.with_columns(**channels))
    attributes = [name for name in _ATTRIBUTES if name in graph.nodes and graph.nodes[name].count()]
    with replacing(path) as stream:
        for text in (_gexf if format_suffix(Path(path)) == ".gexf" else _graphml)(graph, attributes):
            stream.write(text.encode() if isinstance(text, str) else text)


def _gexf(graph: GraphTables, attributes: list[str]) -> Iterator[str | bytes]:
    yield DECLARATION
    yield (
        '<gexf xmlns="http://www.gexf.net/1.2draft" xmlns:viz="http://www.gexf.net/1.2draft/viz" version="1.2">\n'
        f'<graph defaultedgetype="{_direction(graph)}" mode="static">\n<attributes class="node" mode="static">\n'
    )
    for name in attributes:
        yield f'<attribute id="{name}" title="{name}" type="{_type(graph, name, "integer")}"/>\n'
    yield "</attributes>\n<nodes>\n"
    yield from _lines(
        graph.nodes,
        '<node id="{account}" label="{label}"><attvalues>',
        *(f'<attvalue for="{name}" value="{{{name}}}"/>' for name in attributes),
        '</attvalues><viz:color r="{r}" g="{g}" b="{b}"/><viz:position x="{x}" y="{y}" z="0"/>',
        '<viz:size value="{size}"/></node>',
    )
    yield "</nodes>\n<edges>\n"
    edge = '<edge id="{index}" source="{source}" target="{target}" weight="{weight}"/>'
    yield from _lines(graph.edges.with_row_index(), edge)
    yield "</edges>\n</graph>\n</gexf>\n"


def _graphml(graph: GraphTables, attributes: list[str]) -> Iterator[str | bytes]:
    # Gephi takes these names for the node's look, where GEXF has elements of its own.
    attributes = ["label", *attributes, "x", "y", "size", "r", "g", "b"]
    yield DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name in attributes:
        yield f'<key id="{name}" for="node" attr.name="{name}" attr.type="{_type(graph, name, "int")}"/>\n'
    yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield f'<graph edgedefault="{_direction(graph)}">\n'
    data = (f'<data key="{name}">{{{name}}}</data>' for name in attributes)
    yield from _lines(graph.nodes, '<node id="{account}">', *data, "</node>")
    edge = '<edge source="{source}" target="{target}"><data key="weight">{weight}</data></edge>'
    yield from _lines(graph.edges, edge)
    yield "</graph>\n</graphml>\n"


def _direction(graph: GraphTables) -> str:
    return "directed" if graph.directed else "undirected"


def _type(graph: GraphTables, column: str, integer: str) -> str:
    dtype = graph.nodes.schema[column]
    return integer if dtype.is_integer() else "double" if dtype.is_float() else "string"


def _lines(table: pl.DataFrame, *parts: str) -> Iterator[bytes]:
    return xml_rows(table, _PICTURES, *parts)
