"""Graphs and partitions as the plain bytes that the database keeps for the jobs and for later commands."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis import Detection, Graph
from ...analysis.detection import Grouping, Memberships, number_by_size
from ...storage.schema import Document
from ..discussion import Described

# Little-endian whatever the machine, since workers on other machines read them.
_INT32, _INT64, _FLOAT64 = "<i4", "<i8", "<f8"


def pack_graph(described: Described) -> dict[str, Any]:
    graph = described.graph
    return {
        "ids": graph.ids.tolist(),
        "indptr": _as_bytes(graph.indptr, _INT64),
        "targets": _as_bytes(graph.targets, _INT32),
        "weights": _as_bytes(graph.weights, _FLOAT64) if graph.weighted else None,
        "counts": {"directed": graph.directed, "self_arcs": graph.self_arcs, "unlinked": graph.unlinked},
        "facts": described.facts,
    }


def unpack_graph(packed: dict[str, Any], name: str) -> Described:
    targets = _as_array(packed["targets"], _INT32)
    weights = np.ones(len(targets)) if packed["weights"] is None else _as_array(packed["weights"], _FLOAT64)
    ids, indptr = np.array(packed["ids"], dtype=object), _as_array(packed["indptr"], _INT64)
    return Described(Graph(ids, indptr, targets, weights, **packed["counts"]), packed["facts"], name)


def pack_partition(found: Detection) -> dict[str, Any]:
    return {
        "labels": _as_bytes(found.labels, _INT32),
        "cover": None if found.cover is None else [_as_bytes(column, _INT32) for column in found.cover],
        "confidence": None if found.confidence is None else _as_bytes(found.confidence, _FLOAT64),
    }


def unpack_partition(packed: dict[str, Any], run: Document, graph: Graph) -> Detection:
    cover, confidence = packed["cover"], packed["confidence"]
    grouping = Grouping(
        labels=_as_array(packed["labels"], _INT32),
        cover=None if cover is None else Memberships(*(_as_array(column, _INT32) for column in cover)),
        confidence=None if confidence is None else _as_array(confidence, _FLOAT64),
        details=run["details"],
    )
    return number_by_size(grouping, graph.ids, run["method"], run["seed"], run["parameters"])


def _as_bytes(array: NDArray[Any], dtype: str) -> bytes:
    return array.astype(dtype, copy=False).tobytes()


def _as_array(content: bytes, dtype: str) -> NDArray[Any]:
    # A copy, because Numba would compile every kernel a second time for a read-only array.
    return np.frombuffer(content, dtype).copy()
