"""The one graph type: accounts and weighted arcs in compressed rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence, ValuesView
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..domain.errors import InputError
from .detection import UNASSIGNED
from .numbering import number_accounts, split_pairs
from .rows import Rows, as_matrix, as_rows, compress

if TYPE_CHECKING:
    import networkx as nx

# Sums of weights, with each link counted at both ends, must stay finite.
LARGEST_TOTAL = 1e305


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Accounts and the weighted arcs between them, each from the actor to the target.

    Node i is the account ``ids[i]``. Ids are in a fixed order, so the order of the input never matters.
    Every node has a link, none has a self-arc, and an undirected link stands in the rows of both its ends.
    """

    ids: NDArray[Any]
    indptr: NDArray[np.int64]
    targets: NDArray[np.int32]
    weights: NDArray[np.float64]
    directed: bool = True
    self_arcs: int = 0  # dropped from the input
    unlinked: int = 0  # accounts left out because they have no link

    @classmethod
    def from_arcs(
        cls, arcs: Iterable[Sequence[Any]] | NDArray[Any], weights: ArrayLike | Iterable[float] | None = None
    ) -> Self:
        """Build a directed graph from pairs, or an (m, 2) array, of integers or text.

        Repeated arcs add up to the weight. Self-arcs are dropped and counted, and an arc of weight 0 is no arc.
        """
        # NumPy does not read generators, or the views of a dictionary.
        listed: Any = list(weights) if isinstance(weights, Iterator | ValuesView) else weights
        return cls.from_columns(*split_pairs(arcs), listed)

    @classmethod
    def from_columns(cls, sources: Any, targets: Any, weights: ArrayLike | None = None) -> Self:
        """Like `from_arcs`, from two NumPy arrays or Polars series of equal length."""
        return cls.from_numbered(*number_accounts(sources, targets), weights)

    @classmethod
    def from_numbered(
        cls, ids: NDArray[Any], sources: NDArray[Any], targets: NDArray[Any], weights: ArrayLike | None = None
    ) -> Self:
        """Like `from_arcs`, from positions in `ids`, which must already be in their final order."""
        proper = sources != targets
        self_arcs = len(sources) - int(np.count_nonzero(proper))
        if weights is not None:
            weights = _checked_weights(weights, len(sources))
            proper &= weights > 0
            weights = weights[proper]
        rows = compress(len(ids), sources[proper], targets[proper], weights)
        return cls(ids, *rows, self_arcs=self_arcs)._without_unlinked()

    @classmethod
    def from_networkx(cls, graph: "nx.Graph[Any]", weight: str = "weight") -> Self:
        """Convert any NetworkX graph. Parallel edges add up, and an edge without a weight weighs 1."""
        if odd := [node for node in graph if not isinstance(node, str | Integral)]:
            raise InputError(
                f"Nodes must be integers or text, not such as {odd[0]!r}. Use networkx.relabel_nodes(graph, str)."
            )
        edges = list(graph.edges(data=weight, default=1))
        built = cls.from_arcs([edge[:2] for edge in edges], [edge[2] for edge in edges])
        built = replace(built, unlinked=len(graph) - built.n_nodes)
        return built if graph.is_directed() else built._undirected(built.both_ways)

    def to_networkx(self) -> "nx.Graph[Any]":
        """Return a NetworkX `DiGraph`, or a `Graph` if undirected, with the ids as nodes."""
        import networkx as nx

        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(self.ids.tolist())
        columns = (self.ids[self.sources], self.ids[self.targets], self.weights)
        graph.add_weighted_edges_from(zip(*(column.tolist() for column in columns), strict=True))
        return graph

    def __repr__(self) -> str:
        return f"Graph({self.n_nodes:,} accounts, {self.n_edges:,} {'arcs' if self.directed else 'links'})"

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        """The number of arcs or, in an undirected graph, of links."""
        return len(self.targets) if self.directed else len(self.targets) // 2

    @cached_property
    def weighted(self) -> bool:
        return bool(np.any(self.weights != 1))

    @property
    def sources(self) -> NDArray[np.int32]:
        """The row of each entry in `targets`."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), np.diff(self.indptr))

    @property
    def outgoing(self) -> Rows:
        return Rows(self.indptr, self.targets, self.weights)

    @cached_property
    def incoming(self) -> Rows:
        """For each node, the sources of the arcs that reach it."""
        return as_rows(as_matrix(self.outgoing).T) if self.directed else self.outgoing

    @cached_property
    def both_ways(self) -> Rows:
        """For each node, its neighbours in either direction, with the weights of the two arcs added."""
        return self._mirrored(lambda arcs, back: arcs + back) if self.directed else self.outgoing

    @cached_property
    def out_strength(self) -> NDArray[np.float64]:
        return np.bincount(self.sources, self.weights, self.n_nodes).astype(np.float64, copy=False)

    @cached_property
    def in_strength(self) -> NDArray[np.float64]:
        return np.bincount(self.targets, self.weights, self.n_nodes).astype(np.float64, copy=False)

    def soft(self) -> Self:
        """Link two accounts if there is an arc either way, with the larger weight."""
        if not self.directed:
            return self
        return self._undirected(self._mirrored(lambda arcs, back: arcs.maximum(back)))

    def hard(self) -> Self:
        """Link two accounts if there are arcs both ways, with the smaller weight."""
        if not self.directed:
            return self
        return self._undirected(self._mirrored(lambda arcs, back: arcs.minimum(back)))._without_unlinked()

    def unweighted(self) -> Self:
        """Return the graph with every weight set to 1."""
        return replace(self, weights=np.ones_like(self.weights)) if self.weighted else self

    def subgraph(self, nodes: NDArray[np.integer[Any]] | NDArray[np.bool_]) -> Self:
        """Return the links among `nodes` (positions or a mask). Those left with no link drop out."""
        inside = np.zeros(self.n_nodes, dtype=np.bool_)
        inside[nodes] = True
        part = self.inside_groups(np.where(inside, np.int8(0), np.int8(UNASSIGNED)))
        return replace(part, ids=self.ids[part.ids], unlinked=int(np.count_nonzero(inside)) - part.n_nodes)

    def inside_groups(self, labels: NDArray[np.integer[Any]]) -> Self:
        """Return the links inside the groups, with positions in this graph for ids. -1 is no group."""
        homes = np.repeat(labels, np.diff(self.indptr))
        kept = np.flatnonzero((homes == labels.take(self.targets)) & (homes != UNASSIGNED))
        rows = np.searchsorted(kept, self.indptr), self.targets.take(kept), self.weights.take(kept)
        return type(self)(np.arange(self.n_nodes), *rows, self.directed)._without_unlinked()

    def _mirrored(self, merge: Callable[[Any, Any], Any]) -> Rows:
        arcs = as_matrix(self.outgoing)
        return as_rows(merge(arcs, arcs.T))

    def _undirected(self, rows: Rows) -> Self:
        return replace(self, **rows._asdict(), directed=False)

    def _without_unlinked(self) -> Self:
        linked = np.diff(self.indptr) > 0
        linked[self.targets] = True
        if linked.all():
            return self
        position = np.cumsum(linked, dtype=np.int32) - np.int32(1)
        return replace(
            self,
            ids=self.ids[linked],
            indptr=np.append(self.indptr[:-1][linked], self.indptr[-1]),
            targets=position[self.targets],
            unlinked=self.unlinked + int(np.count_nonzero(~linked)),
        )


def _checked_weights(weights: ArrayLike, n_arcs: int) -> NDArray[np.float64]:
    try:
        checked = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Weights must be numbers: {error}.") from error
    if checked.shape != (n_arcs,):
        raise InputError(f"Got {checked.size:,} weights for {n_arcs:,} arcs. Give one weight for each arc.")
    unusable = ~np.isfinite(checked) | (checked < 0)
    if unusable.any():
        arc = int(unusable.argmax())
        raise InputError(
            f"Arc {arc + 1:,} has the weight {checked[arc]}. Weights must be finite and not negative: "
            "correct or remove that arc, or leave the weights out."
        )
    if np.sum(checked / LARGEST_TOTAL) > 1:
        raise InputError(
            f"The weights add up to more than {LARGEST_TOTAL}, which is too much to compute with. "
            "Divide them all by the same number, which does not change the communities."
        )
    return checked
