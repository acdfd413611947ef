"""Speaker-listener label propagation, the method of GANXiS (Xie, Szymanski and Liu 2011)."""

import numpy as np
from numpy.typing import NDArray

from ...domain.errors import InputError
from ..compiling import kernel
from ..components import components, connected_pieces, split_disconnected
from ..detection import UNASSIGNED, Grouping, Memberships
from ..engine.levels import named_after_members
from ..graph import Graph
from ..links import find, inner_links, simple_links
from ..partitions import run_starts, sorted_pairs
from .slpa_memory import remembered_labels
from .voting import add_vote, ballot_box, leaders

MOST_ROUNDS = 1000


def slpa(graph: Graph, seed: int, *, rounds: int = 100) -> Grouping:
    """Give each node the label that it heard most often in `rounds` rounds."""
    main, _ = _listen(graph, seed, rounds, threshold=1.0)
    return Grouping(split_disconnected(graph, main))


def slpa_overlap(graph: Graph, seed: int, *, rounds: int = 100, threshold: float = 0.1) -> Grouping:
    """Give each node its label from `slpa`, and every label that fills a share `threshold` of its memory.

    Each label is split into connected pieces, and a piece that lies wholly inside another is dropped.
    """
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold must be a share above 0 and at most 1, not {threshold}.")
    main, frequent = _listen(graph, seed, rounds, threshold)
    further = frequent.communities != main[frequent.nodes]
    nodes, labels = sorted_pairs(
        np.concatenate([np.arange(graph.n_nodes), frequent.nodes[further]]),
        np.concatenate([main, frequent.communities[further]]),
    )
    inner = inner_links(simple_links(graph), Memberships(nodes, labels))
    pieces = connected_pieces(inner.indptr, inner.targets, labels)
    container = containers(Memberships(nodes, pieces))
    kept = container[pieces] == pieces
    return Grouping(container[pieces[labels == main[nodes]]], Memberships(nodes[kept], pieces[kept]))


def containers(cover: Memberships) -> NDArray[np.int32]:
    """Return for each community the largest that holds all its members, or the first of several such."""
    container = np.arange(cover.communities.max() + 1, dtype=np.int32)
    _find_containers(
        run_starts(cover.communities, len(container)),
        sorted_pairs(cover.communities, cover.nodes)[1],
        run_starts(cover.nodes, 0),
        sorted_pairs(*cover)[1],
        container,
    )
    return container


def _listen(graph: Graph, seed: int, rounds: int, threshold: float) -> tuple[NDArray[np.int32], Memberships]:
    """Return each node's main label, with no node left alone, and its frequent labels."""
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"The number of rounds must be from 1 to {MOST_ROUNDS:,}, not {rounds}.")
    main, frequent = _remembered_outside_stars(graph, seed, rounds, threshold)
    pieces = split_disconnected(graph, main)
    label_of_piece = np.empty(graph.n_nodes, dtype=np.int32)
    label_of_piece[pieces] = main
    _attach_lone_nodes(*graph.both_ways, pieces, np.bincount(pieces), *ballot_box(graph.n_nodes))
    return label_of_piece[pieces], frequent


def _remembered_outside_stars(
    graph: Graph, seed: int, rounds: int, threshold: float
) -> tuple[NDArray[np.int32], Memberships]:
    """A component that is a star always ends as one community, so it gets a member's label at once."""
    component = components(graph)
    is_star = np.bincount(component, np.diff(graph.both_ways.indptr) > 1) <= 1
    main = named_after_members(component.view(np.uint32)).view(np.int32)
    rest = graph.inside_groups(np.where(is_star[component], UNASSIGNED, 0))
    nodes = rest.ids.astype(np.int32)
    if len(nodes) == 0:
        return main, Memberships(nodes, nodes)
    heard, frequent = remembered_labels(rest, seed, rounds, threshold)
    main[nodes] = nodes[heard]
    return main, Memberships(nodes[frequent.nodes], nodes[frequent.communities])


@kernel
def _attach_lone_nodes(
    indptr: NDArray[np.int64],
    neighbours: NDArray[np.int32],
    weights: NDArray[np.float64],
    pieces: NDArray[np.int32],
    sizes: NDArray[np.int64],
    tally: NDArray[np.float64],
    candidates: NDArray[np.int32],
) -> None:
    """Move a node whose label no neighbour shares to the piece that it is most linked to.

    Where two labels fill a memory about equally, chance alone parts a node from its only neighbour.
    """
    for node in range(len(pieces)):
        if sizes[pieces[node]] > 1:
            continue
        n_candidates = 0
        for link in range(indptr[node], indptr[node + 1]):
            n_candidates = add_vote(tally, candidates, n_candidates, pieces[neighbours[link]], weights[link])
        leaders(tally, candidates, n_candidates)
        pieces[node] = candidates[0]
        sizes[pieces[node]] += 1


@kernel
def _find_containers(
    member_starts: NDArray[np.int64],
    members: NDArray[np.int32],
    node_starts: NDArray[np.int64],
    communities: NDArray[np.int32],
    container: NDArray[np.int32],
) -> None:
    for community in range(len(container)):
        start, stop = member_starts[community], member_starts[community + 1]
        largest = stop - start - 1
        # A container holds the first member, so only that member's communities are tried.
        for other in communities[node_starts[members[start]] : node_starts[members[start] + 1]]:
            size = member_starts[other + 1] - member_starts[other]
            if size <= largest:
                continue
            for member in members[start:stop]:
                if find(communities, node_starts[member], node_starts[member + 1], other) < 0:
                    break
            else:
                container[community], largest = other, size
