"""Open a file of posts or arcs, whatever its format. The content decides, never the file's name."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path

from ..domain.errors import InputError
from .cells import Header
from .formats import dmi, gml, twarc_tables, twitwi
from .formats.bare_layout import bare_layout
from .formats.edge_layout import ARC_ROLES, EdgeLayout, chosen_layout, minet_layout, named_layout
from .formats.graph_file import open_graph
from .formats.graph_xml import parse_xml
from .formats.json_lines import open_json_lines
from .formats.named_columns import POST_ROLES, SELF_DESCRIBING, named_format
from .formats.nodexl import NODEXL
from .formats.post_table import open_post_table
from .labels import is_label_header
from .readers import ArcFile, PostFile
from .streams import first_bytes
from .tables import WHITESPACE, Table, first_row, open_tables

__all__ = ["ARC_ROLES", "POST_ROLES", "ArcFile", "PostFile", "open_file"]

TABLE_FORMATS = (
    NODEXL,
    twarc_tables.TWARC_V1,
    dmi.TCAT,
    twitwi.TWITWI_X,
    twitwi.TWITWI_BLUESKY,
    dmi.FOURCAT_X,
    dmi.FOURCAT_BLUESKY,
    twarc_tables.TWARC_CSV,
)

_GRAPH_XML = re.compile(rb"<(?:\w+:)?(gexf|graphml)[\s>]")
_JSON_START = re.compile(rb'\{\s*(?:"|$)|\[\s*[\[{\]]|[^\n]*?[^"]"\w+": ?[\[{]')


def open_file(path: str | Path, columns: Mapping[str, str] | None = None) -> PostFile | ArcFile:
    """Recognise a file and return its reader, or raise InputError.

    `columns` maps roles (`POST_ROLES`, or `ARC_ROLES` for an edge list) to the names of a table's
    columns. It has no bearing on a file that is not a table.
    """
    path = Path(path)
    if columns:
        _check_roles(columns)
    if file := _open_graph(path) or open_json_lines(path):
        return file
    if _start(path).startswith(b"window.YTD."):
        raise InputError(
            f"{path} is from one account's own X archive, which holds no discussion among many accounts. "
            "Use a collection of posts, or an edge list."
        )
    if _JSON_START.match(_start(path)):
        raise InputError(
            f"{path} looks like JSON, but no line of it is a whole post. flockmap reads one post or page "
            "on each line: `jq -c '.[]'` turns a list into that, and `jq -c .` indented objects."
        )
    tables = []
    for table in open_tables(path):
        tables.append(table)
        for header in table.headers:
            if file := _open_named(table, header, columns) if columns else _open_known(table, header):
                return file
    if columns:
        wanted = ", ".join(map(repr, columns.values()))
        raise InputError(f"{path} does not have all of the columns {wanted}. {first_row(tables)}")
    return _open_bare(path, tables)


def _start(path: Path) -> bytes:
    return first_bytes(path).removeprefix(BOM_UTF8).lstrip()


def _open_graph(path: Path) -> ArcFile | None:
    start = _start(path)
    if start.startswith(b"<") and (root := _GRAPH_XML.search(start)):
        return open_graph(path, "GEXF" if root[1] == b"gexf" else "GraphML", parse_xml)
    if start.startswith((b"<?xml", b"<!", b"<html")):
        raise InputError(f"{path} is a web page, or XML that is neither GEXF nor GraphML. Check the file.")
    return open_graph(path, "GML", gml.parse_gml) if gml.START.match(start) else None


def _open_known(table: Table, header: Header) -> PostFile | ArcFile | None:
    # A list of followers can repeat the columns of the posts that it was made from, so it comes first.
    if layout := minet_layout(table, header):
        return _open_edge_list(layout)
    if table.delimiter != WHITESPACE:
        if format := next((format for format in TABLE_FORMATS if format.matches(header)), None):
            return open_post_table(table, header, format)
        if all(name in header for name in SELF_DESCRIBING):
            return open_post_table(table, header, named_format(table, header, {}))
    layout = named_layout(table, header)
    return _open_edge_list(layout) if layout else None


def _open_named(table: Table, header: Header, columns: Mapping[str, str]) -> PostFile | ArcFile | None:
    if not all(name in header for name in columns.values()):
        return None
    if columns.keys() <= set(ARC_ROLES):
        layout = chosen_layout(table, header, columns)
        return _open_edge_list(layout) if layout else None
    if not any(role in columns or role in header for role in ("author", "author_handle")):
        raise InputError(
            f"Name the author's column in {table.path} with --column author=NAME. It has: {header}."
        )
    return open_post_table(table, header, named_format(table, header, columns))


def _open_bare(path: Path, tables: list[Table]) -> ArcFile:
    if tables and any(map(is_label_header, tables[0].headers[:5])):
        raise InputError(f"{path} is a sheet of labels, not of posts or arcs. Give it as the labels.")
    if tables and (layout := bare_layout(tables[0])):
        return _open_edge_list(layout)
    if not any(table.sample for table in tables):
        raise InputError(f"{path} is empty. Check that the export or the copy finished.")
    raise InputError(
        f"{path} is in no known format. {first_row(tables)} For a table of posts, name its columns: "
        "--column author=NAME --column text=NAME; for an edge list, name source and target."
    )


def _open_edge_list(layout: EdgeLayout) -> ArcFile:
    from .formats.edge_list import open_edge_list  # imports Polars, which posts do not need

    return open_edge_list(layout)


def _check_roles(columns: Mapping[str, str]) -> None:
    roles = set(columns)
    if roles <= set(POST_ROLES) or (roles <= set(ARC_ROLES) and ("source" in roles) == ("target" in roles)):
        return
    raise InputError(
        f"Cannot read columns as {', '.join(columns)}. An edge list needs source and target, and may have "
        f"weight. The roles in a table of posts are {', '.join(POST_ROLES)}."
    )
