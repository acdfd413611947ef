"""Which methods run on which graphs, when a crawl closes and in a comparison."""

from collections.abc import Iterable
from typing import Any

from ..analysis import DEFAULT_METHOD, METHODS
from .requests import Request, make_request

CLOSING_METHODS = tuple(dict.fromkeys(("louvain", DEFAULT_METHOD)))
# The nine of Blekanov et al. and the two that they propose, quickest first.
COMPARED_METHODS = tuple(name for name in METHODS if name not in ("stable", "python-louvain"))
CLOSING_GRAPHS: tuple[dict[str, Any], ...] = (
    {"relation": "follows", "links": "hard"},
    {"relation": "follows", "links": "soft"},
    {"relation": "interactions", "links": "directed"},
)


def closing_requests() -> list[Request]:
    return _on_closing_graphs(CLOSING_METHODS)


def further_requests() -> list[Request]:
    """Return what completes the closing analysis to a comparison of every method."""
    return _on_closing_graphs(name for name in COMPARED_METHODS if name not in CLOSING_METHODS)


def _on_closing_graphs(methods: Iterable[str]) -> list[Request]:
    return [make_request(method, **graph) for method in methods for graph in CLOSING_GRAPHS]
