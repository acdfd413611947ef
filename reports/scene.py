"""What a map shows, for the figure and the browser alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..analysis import Detection, Graph
from .palette import PALETTE

ANCHOR_SAMPLE = 400  # members looked at to find where a community is densest


class Group(NamedTuple):
    """A community that has a colour of its own and a number on the map."""

    number: int
    name: str
    colour: str
    size: int

    @property
    def is_tinted(self) -> bool:
        return self.number >= len(PALETTE)


@dataclass(frozen=True, eq=False)
class Scene:
    """Lengths are those of `places`, in which the main part has the radius 1."""

    graph: Graph
    found: Detection
    places: NDArray[np.float32]
    groups: list[Group]  # everybody else is the grey remainder
    pull: float

    @cached_property
    def shades(self) -> NDArray[np.int64]:
        """Each node's position in `groups`, or their count for the remainder."""
        # The spare last slot is the one that UNASSIGNED indexes.
        shade = np.full(self.found.n_communities + 1, len(self.groups))
        shade[[group.number for group in self.groups]] = np.arange(len(self.groups))
        return shade[self.found.labels]

    @cached_property
    def linked_by(self) -> NDArray[np.int64]:
        """Each node's influence: how many accounts have a link to it."""
        return np.bincount(self.graph.targets, minlength=self.graph.n_nodes)

    @cached_property
    def links(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The sources and the targets, with an undirected link once."""
        sources, targets = self.graph.sources, self.graph.targets
        once = slice(None) if self.graph.directed else sources < targets
        return sources[once], targets[once]

    @cached_property
    def in_ring(self) -> NDArray[np.bool_]:
        from ..analysis.layout import in_main_part  # loads Numba

        return ~in_main_part(self.graph)

    @cached_property
    def dot_area(self) -> tuple[float, float]:
        """A dot's squared radius is the first of these, plus the second for each account that links to it."""
        n_main = int(np.count_nonzero(~self.in_ring))
        least = 0.03 / max(n_main, 600) ** 0.83
        # No hub may hide its community, nor may all the dots together cover the links.
        largest = max(0.04**2, 4 * least)
        return least, min(largest / self.linked_by.max(), 0.08 / self.linked_by.sum(), least)

    def radii(self, linked_by: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.sqrt(self.dot_area[0] + self.dot_area[1] * linked_by)

    @cached_property
    def anchors(self) -> list[NDArray[np.float32]]:
        """For each group, places of members at which its label could stand, from the densest outward."""
        anchors = []
        for shade, group in enumerate(self.groups):
            members = self.places[self.shades == shade]
            if not len(members):
                # In a cover, a community may be nobody's main one.
                nodes, communities = self.found.memberships
                members = self.places[nodes[communities == group.number]]
            sample = members[:: len(members) // ANCHOR_SAMPLE + 1]
            distances = np.hypot(*(sample[:, None] - sample).T)
            anchors.append(sample[np.argsort(np.sqrt(distances).sum(axis=0), kind="stable")])
        return anchors
