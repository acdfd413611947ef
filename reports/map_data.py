"""A scene as the bytes that static/map.js reads.

Four bytes give the length of a JSON header. Little-endian arrays follow it, in the order of its `arrays`,
which lists each one's name, type and length. The header and every array are padded to a multiple of four.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np

from .palette import REMAINDER
from .scene import Scene

GRID = 65535


def static_text(name: str) -> str:
    """Return a file of reports/static, such as ``map.js``."""
    return files("flockmap.reports").joinpath("static", name).read_text(encoding="utf-8")


def pack_scene(
    scene: Scene, handles: Mapping[str, str] | None = None, most_links: int | None = None
) -> bytes:
    """Pack a scene. With `handles` (by id), node i is ``graph.ids[i]`` and is named; without, nobody is.

    Beyond `most_links`, a seeded random sample of the links is kept.
    """
    extent = float(np.abs(scene.places).max())
    x, y = np.round((scene.places.T.astype(np.float64) / extent + 1) * GRID / 2).astype("<u2")
    # The graph's own order is that of the ids, which would help to put names back.
    order = np.lexsort((x, y)) if handles is None else np.arange(len(x))
    number = np.argsort(order)
    links = np.sort(number[scene.links[0]] << 32 | number[scene.links[1]])
    if most_links is not None and len(links) > most_links:
        links = links[np.sort(np.random.default_rng(0).choice(len(links), most_links, replace=False))]
    arrays = {
        "x": x[order],
        "y": y[order],
        "community": scene.found.labels[order].astype("<i4"),
        "linkedBy": scene.linked_by[order].astype("<u4"),
        "sources": (links >> 32).astype("<u4"),
        "targets": links.astype("<u4"),
    }
    if scene.found.confidence is not None:
        arrays["confidence"] = np.round(100 * scene.found.confidence[order]).astype(np.uint8)
    header: dict[str, Any] = {
        "arrays": [[name, array.dtype.name, len(array)] for name, array in arrays.items()],
        "extent": extent,
        "directed": scene.graph.directed,
        "dotArea": list(map(float, scene.dot_area)),
        "remainder": REMAINDER,
        "communities": [
            {"index": group.number, "name": group.name, "colour": group.colour, "size": group.size}
            | {"anchor": anchors[0].tolist(), "isTinted": group.is_tinted}
            for group, anchors in zip(scene.groups, scene.anchors, strict=True)
        ],
    }
    if handles is not None:
        accounts = list(map(str, scene.graph.ids.tolist()))
        header |= {"accounts": accounts, "handles": [handles.get(account, "") for account in accounts]}
    text = _padded(msgspec.json.encode(header), b" ")
    parts = (_padded(array.tobytes(), b"\0") for array in arrays.values())
    return b"".join([len(text).to_bytes(4, "little"), text, *parts])


def _padded(content: bytes, filler: bytes) -> bytes:
    return content + filler * (-len(content) % 4)
