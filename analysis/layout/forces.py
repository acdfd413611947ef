"""Move nodes under springs, repulsion and gravity.

Gravity grows with the distance from the centre, so that against repulsion alone it would spread the nodes
evenly over a disc, in which each takes the area π·mass/gravity. The springs sort and contract that disc.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from ..compiling import kernel
from ..engine.levels import Level
from ..threads import in_parallel
from .repulsion import Singles, repulsion, shares_for

MOMENTUM = 0.8
SOFTENING = 0.3


def settle(level: Level, places: Singles, gravities: list[float], longest_step: float) -> None:
    """Make one iteration for each of `gravities`, moving `places`, with steps that shrink to nothing."""
    masses = level.masses[:, 0].astype(np.float32)
    velocities = np.zeros_like(places)
    softening = SOFTENING * float(np.sqrt(np.median(masses)))
    cuts = np.linspace(0, level.n_nodes, shares_for(level.n_nodes) + 1).astype(int).tolist()
    for iteration, gravity in enumerate(gravities):
        pushes = repulsion(places, masses, softening)
        step = longest_step * (1 - iteration / len(gravities)) ** 2
        in_parallel(partial(_accelerate, level, places, pushes, gravity, step, velocities), pairwise(cuts))
        places += velocities


@kernel(error_model="numpy")
def _accelerate(
    level: Level,
    places: Singles,
    pushes: Singles,
    gravity: float,
    longest_step: float,
    velocities: Singles,
    share: tuple[int, int],
) -> None:
    indptr, targets, springs, masses = level
    for node in range(np.uint64(share[0]), np.uint64(share[1])):
        x, y, mass = places[node, 0], places[node, 1], masses[node, 0]
        force_x, force_y = mass * (pushes[node, 0] - gravity * x), mass * (pushes[node, 1] - gravity * y)
        stiffness = 2 * mass * gravity
        for link in range(indptr[node], indptr[node + 1]):
            force_x += springs[link] * (places[targets[link], 0] - x)
            force_y += springs[link] * (places[targets[link], 1] - y)
            stiffness += springs[link]
        # Force over stiffness is the way to the node's own balance, so a hub is as steady as a leaf.
        step_x = MOMENTUM * velocities[node, 0] + force_x / stiffness
        step_y = MOMENTUM * velocities[node, 1] + force_y / stiffness
        brake = min(1.0, longest_step / np.sqrt(step_x * step_x + step_y * step_y + 1e-12))
        velocities[node, 0], velocities[node, 1] = brake * step_x, brake * step_y
