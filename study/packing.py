from .stored.packing import pack_graph, unpack_graph

__all__ = ["pack_graph", "unpack_graph"]
