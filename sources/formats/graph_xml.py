"""GEXF and GraphML, streamed. They differ only in where they keep labels, weights and directions."""

from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import cast
from xml.parsers import expat

from ...domain.errors import InputError
from ..streams import BROKEN_GZIP, BUFFER, GZIP_ERRORS, open_bytes
from ..tally import Tally
from .graph_file import MAX_DEPTH, Edge, Node

# The attributes that may name a node, best first.
_LABELS = ("handle", "screen_name", "username", "name", "label")


def parse_xml(path: Path, tally: Tally) -> Iterator[Node | Edge]:
    handler = _Handler(path)
    parser = handler.parser
    with open_bytes(path) as stream:
        tally.stream = stream
        try:
            while block := cast(BufferedIOBase, stream).read1(BUFFER):
                parser.Parse(block)
                yield from handler.take()
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            reason = f"broken XML ({expat.ErrorString(error.code)}); nothing after this point can be read"
            tally.add("damaged", reason, [error.lineno])
        except GZIP_ERRORS:
            tally.add("damaged", BROKEN_GZIP, [parser.CurrentLineNumber])
        except (LookupError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"Cannot read {path} ({error}). Save it as UTF-8.") from None
    yield from handler.take()


class _Handler:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.EntityDeclHandler = self._refuse_entity
        self._done: list[Node | Edge] = []
        self._depth = 0
        self._directed = False
        self._class = ""  # GEXF numbers the attributes of nodes and of edges separately
        self._titles: dict[tuple[str, str], str] = {}
        self._default_weight: str | None = None
        self._declared = ""
        self._open: list[tuple[str, int, dict[str, str]]] = []  # the nodes and edges not yet closed
        self._text: list[str] | None = None
        self._key = ""

    def take(self) -> list[Node | Edge]:
        done, self._done = self._done, []
        return done

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"{self._path} is nested over {MAX_DEPTH} levels deep. Export the graph again.")
        tag = tag.rpartition(":")[2]
        if tag in ("node", "edge"):
            self._open.append((tag, self.parser.CurrentLineNumber, attributes))
        elif tag == "attvalue":
            self._set(attributes.get("for", attributes.get("id", "")), attributes.get("value", ""))
        elif tag in ("data", "default"):
            self._key, self._text = attributes.get("key", ""), []
            # Only here, or each line break between two elements would cost a call.
            self.parser.CharacterDataHandler = self._text.append
        elif tag == "graph":
            self._directed = attributes.get("edgedefault", attributes.get("defaultedgetype")) == "directed"
        elif tag == "attributes":
            self._class = attributes.get("class", "")
        elif tag in ("key", "attribute"):
            key = attributes.get("id", "")
            self._declared = attributes.get("attr.name", attributes.get("title", key)).lower()
            owner = attributes.get("for", self._class)
            for kind in (owner,) if owner in ("node", "edge") else ("node", "edge"):
                self._titles[kind, key] = self._declared
            if owner == "node":
                self._declared = ""

    def _end(self, tag: str) -> None:
        self._depth -= 1
        tag = tag.rpartition(":")[2]
        if tag in ("data", "default") and self._text is not None:
            text, self._text = "".join(self._text).strip(), None
            self.parser.CharacterDataHandler = None
            if tag == "data":
                self._set(self._key, text)
            elif self._declared == "weight":
                self._default_weight = text
        elif tag == "node":
            _, _, values = self._open.pop()
            self._done.append(Node(values.get("id", ""), next(filter(None, map(values.get, _LABELS)), None)))
        elif tag == "edge":
            _, line, values = self._open.pop()
            said = values.get("directed", values.get("type"))
            directed = self._directed if said is None else said in ("true", "1", "directed")
            weight = values.get("weight", self._default_weight)
            self._done.append(
                Edge(line, values.get("source", ""), values.get("target", ""), weight, directed)
            )

    def _set(self, key: str, value: str) -> None:
        if self._open:
            kind, _, values = self._open[-1]
            title = self._titles.get((kind, key), key)
            if title == "weight" or title in _LABELS:
                values[title] = value

    def _refuse_entity(self, *declaration: object) -> None:
        raise InputError(f"{self._path} declares XML entities, which no graph needs. Export it again.")
