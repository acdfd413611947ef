"""Coulomb repulsion in the plane, m·m'/d, by the approximation of Barnes and Hut (1986)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import kernel
from ..engine.levels import Labels, singletons, sorted_by
from ..threads import in_parallel, thread_count

Singles = NDArray[np.float32]

THETA = 0.9  # a cell acts as one charge from further away than its width over this
LEAF_SIZE = 48  # the nodes of a leaf share one walk of the tree, and its list of charges
GRID_BITS = 16
COUNTING_FROM = 4_000  # nodes; with fewer, comparing them is quicker than counting
THREADS_FROM = 8_000  # nodes; with fewer, starting the threads costs more than it saves


class Quadtree(NamedTuple):
    """Cells in depth-first order, over nodes sorted so that each cell is one range of them."""

    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    after: NDArray[np.int32]  # the next cell that is not inside this one
    charges: Singles  # a row for each cell: its centre of mass (x, y), its mass and its width


def repulsion(places: Singles, masses: Singles, softening: float) -> Singles:
    """Return the push on a unit charge at each of the (n, 2) `places`. It fades below `softening` apart."""
    n_nodes = len(masses)
    low = places.min()
    width = max(float(places.max() - low), 1e-6)
    codes = np.empty(n_nodes, dtype=np.uint32)
    _z_order(places, float(low), (2**GRID_BITS - 1) / width, codes)
    order = singletons(n_nodes)
    if n_nodes < COUNTING_FROM:
        order = np.argsort(codes, kind="stable").astype(np.uint32)
    else:
        for half in (codes & 0xFFFF, codes >> 16):
            order = sorted_by(half.view(np.uint32), order, 2**16)[0]
    nodes = np.empty((3, n_nodes), dtype=np.float32)
    nodes[:2], nodes[2] = places.take(order, axis=0).T, masses.take(order)
    tree = _quadtree(codes.take(order).astype(np.int64), nodes, width)
    pushes = np.empty_like(places)
    n_shares = shares_for(n_nodes)

    def push_share(share: int) -> None:
        listed = np.empty((3, n_nodes), dtype=np.float32)
        _push_leaves(tree, nodes, order, share, n_shares, np.float32(softening**2), listed, pushes)

    in_parallel(push_share, range(n_shares))
    return pushes


def shares_for(n_nodes: int) -> int:
    return thread_count() if n_nodes >= THREADS_FROM else 1


def _quadtree(codes: NDArray[np.int64], nodes: Singles, width: float) -> Quadtree:
    # No cell has a single child, so there are fewer cells than twice the nodes.
    most = 2 * len(codes)
    starts, ends, after = np.empty((3, most), dtype=np.int32)
    tree = Quadtree(starts, ends, after, np.empty((most, 4), dtype=np.float32))
    n_cells = _split_cells(codes, width, np.empty((4 * GRID_BITS + 4, 2), dtype=np.int64), tree)
    tree = Quadtree._make(column[:n_cells] for column in tree)
    _weigh_cells(nodes, np.empty(len(codes) + 1, dtype=np.int32), tree)
    return tree


@kernel
def _z_order(places: Singles, low: float, scale: float, codes: Labels) -> None:
    """Interleave the bits of each node's grid column and row."""
    for node in range(len(codes)):
        code = 0
        for axis in range(2):
            bits = np.int64((places[node, axis] - low) * scale)
            bits = (bits | bits << 8) & 0x00FF00FF
            bits = (bits | bits << 4) & 0x0F0F0F0F
            bits = (bits | bits << 2) & 0x33333333
            code |= ((bits | bits << 1) & 0x55555555) << axis
        codes[node] = code


@kernel
def _split_cells(codes: NDArray[np.int64], width: float, pending: NDArray[np.int64], tree: Quadtree) -> int:
    pending[0, 0], pending[0, 1] = 0, len(codes)
    n_pending, n_cells = 1, 0
    while n_pending:
        n_pending -= 1
        start, end = pending[n_pending, 0], pending[n_pending, 1]
        depth = 0
        while (codes[start] ^ codes[end - 1]) >> 2 * depth:
            depth += 1
        tree.starts[n_cells], tree.ends[n_cells] = start, end
        tree.charges[n_cells, 3] = width / (1 << GRID_BITS - depth)
        n_cells += 1
        if end - start <= LEAF_SIZE or depth == 0:
            continue
        shift = 2 * depth - 2
        while end > start:
            first, last = start, end - 1
            while first < last:
                middle = (first + last) // 2
                if codes[middle] >> shift < codes[end - 1] >> shift:
                    first = middle + 1
                else:
                    last = middle
            pending[n_pending, 0], pending[n_pending, 1] = first, end
            n_pending += 1
            end = first
    return n_cells


@kernel(error_model="numpy")
def _weigh_cells(nodes: Singles, first_cell_at: NDArray[np.int32], tree: Quadtree) -> None:
    """Fill in `after` and the centres of mass, children before their parents."""
    starts, ends, after, charges = tree
    first_cell_at[nodes.shape[1]] = len(starts)
    for cell in range(len(starts) - 1, -1, -1):
        first_cell_at[starts[cell]] = cell
        after[cell] = first_cell_at[ends[cell]]
        x, y, mass = 0.0, 0.0, 0.0
        if after[cell] == cell + 1:
            for node in range(starts[cell], ends[cell]):
                x += nodes[0, node] * nodes[2, node]
                y += nodes[1, node] * nodes[2, node]
                mass += nodes[2, node]
        child = cell + 1
        while child < after[cell]:
            x += charges[child, 0] * charges[child, 2]
            y += charges[child, 1] * charges[child, 2]
            mass += charges[child, 2]
            child = after[child]
        charges[cell, 0], charges[cell, 1], charges[cell, 2] = x / mass, y / mass, mass


# Sums may be regrouped, so that the innermost loop runs on vectors. No comparison hangs on them.
@kernel(error_model="numpy", fastmath={"reassoc", "contract"})
def _push_leaves(
    tree: Quadtree,
    nodes: Singles,
    order: Labels,
    share: int,
    n_shares: int,
    softening: np.float32,
    listed: Singles,
    pushes: Singles,
) -> None:
    """For one thread's share of the leaves, list the charges that act on each, and add up their pushes."""
    for leaf in range(share, len(tree.after), n_shares):
        if tree.after[leaf] != leaf + 1:
            continue
        n_listed = _list_charges(tree, nodes, leaf, listed)
        for node in range(tree.starts[leaf], tree.ends[leaf]):
            x, y = nodes[0, node], nodes[1, node]
            push_x, push_y = np.float32(0), np.float32(0)
            for charge in range(n_listed):
                dx, dy = x - listed[0, charge], y - listed[1, charge]
                strength = listed[2, charge] / (dx * dx + dy * dy + softening)
                push_x += dx * strength
                push_y += dy * strength
            pushes[order[node], 0], pushes[order[node], 1] = push_x, push_y


@kernel
def _list_charges(tree: Quadtree, nodes: Singles, leaf: int, listed: Singles) -> np.uint64:
    """List whole cells where they are far from every node of the leaf, and single nodes elsewhere."""
    starts, ends, after, charges = tree
    x, y, reach = charges[leaf, 0], charges[leaf, 1], 0.0
    for node in range(starts[leaf], ends[leaf]):
        reach = max(reach, (nodes[0, node] - x) ** 2 + (nodes[1, node] - y) ** 2)
    reach = np.sqrt(reach)
    cell, n_listed, one = 0, np.uint64(0), np.uint64(1)
    while cell < len(after):
        distance = (charges[cell, 0] - x) ** 2 + (charges[cell, 1] - y) ** 2
        if distance > (reach + charges[cell, 3] / THETA) ** 2 and not cell <= leaf < after[cell]:
            for field in range(3):
                listed[field, n_listed] = charges[cell, field]
            n_listed += one
            cell = after[cell]
            continue
        if after[cell] == cell + 1:
            for node in range(np.uint64(starts[cell]), np.uint64(ends[cell])):
                for field in range(3):
                    listed[field, n_listed] = nodes[field, node]
                n_listed += one
        cell += 1
    return n_listed
