"""GML: nested lists of keys and values. NetworkX's reader refuses repeated edges, which real files have."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from ...domain.errors import InputError
from ..streams import MAX_LINE, text_lines
from ..tally import Tally
from .graph_file import MAX_DEPTH, Edge, Node

# Comments and keys such as Creator may come first.
START = re.compile(rb'(?:#[^\n]*\n\s*|\w+\s+(?:"[^"]*"|[\d.]+)\s+)*+graph\s*\[')

_TOKEN = re.compile(r'"[^"]*"?|#.*|[\[\]]|[^\s\[\]"]+')


def parse_gml(path: Path, tally: Tally) -> Iterator[Node | Edge]:
    lists: list[tuple[str, int, dict[str, str]]] = [("", 0, {})]  # those not yet closed
    key = None
    line = 0
    for line, token in _tokens(path, tally):
        if token == "[":
            if len(lists) > MAX_DEPTH:
                raise InputError(f"{path} is nested over {MAX_DEPTH} levels deep. Export the graph again.")
            lists.append((key or "", line, {}))
            key = None
        elif token == "]" and len(lists) > 1:
            kind, start, values = lists.pop()
            key = None
            if kind == "node":
                yield Node(values.get("id", ""), values.get("name") or values.get("label"))
            elif kind == "edge":
                weight = values.get("weight", values.get("value"))
                directed = values.get("directed", lists[-1][2].get("directed")) == "1"
                yield Edge(start, values.get("source", ""), values.get("target", ""), weight, directed)
        elif key is None:
            key = token.lower()
        else:
            lists[-1][2][key] = html.unescape(token.strip('"')) if token.startswith('"') else token
            key = None
    if len(lists) > 1:
        tally.add("damaged", "a list is not closed; the file may be cut off", [line])


def _tokens(path: Path, tally: Tally) -> Iterator[tuple[int, str]]:
    string: list[str] = []  # the lines so far of a string that has several
    size = 0
    for number, line in text_lines(path, tally):
        if string:
            string.append(line)
            size += len(line)
            if size > MAX_LINE:
                return
            if '"' not in line:
                continue
            line, string, size = "".join(string), [], 0
        for token in _TOKEN.findall(line):
            if token.count('"') == 1 and token.startswith('"'):
                string = [token]
            elif not token.startswith("#"):
                yield number, token
