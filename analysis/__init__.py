"""Graphs, detectors, metrics and scores: arrays in, arrays out, with no network and no database."""

from .detection import Detection
from .graph import Graph
from .metrics import measure
from .registry import DEFAULT_METHOD, METHODS, detect

__all__ = ["DEFAULT_METHOD", "METHODS", "Detection", "Graph", "detect", "measure"]
