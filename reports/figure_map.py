"""The map in a figure: links, dots and labels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from .figure_sheet import INK, POINT, Sheet
from .palette import REMAINDER
from .scene import Scene

MOST_LINKS = 30_000
# Of a kind. More become a bitmap inside an SVG or a PDF, which would else be slow to open.
MOST_SHAPES = 12_000
LINK_INK = 0.3  # the share of the map that the links would cover if they were opaque and lay side by side
BADGE_RADIUS, TINTED_BADGE_RADIUS = 1.75, 1.45
BADGE_TEXT, NAME_TEXT = 6.5, 5.5
HUBS_KEPT_CLEAR = 40
LEAST_RIMMED = 0.22  # the radius from which a dot has a white rim
SIZE_STEP = 1.1  # between the sizes of small dots in a bitmap
# Offsets that cover a disc evenly from the middle outward, as a sunflower's seeds do.
_TURNS = np.arange(800)
SPIRAL = 0.7 * np.sqrt(_TURNS)[:, None] * np.column_stack([np.cos(2.4 * _TURNS), np.sin(2.4 * _TURNS)])


class Box(NamedTuple):
    x: float
    y: float
    half_width: float
    half_height: float

    def meets(self, other: "Box") -> bool:
        return (
            abs(self.x - other.x) < self.half_width + other.half_width
            and abs(self.y - other.y) < self.half_height + other.half_height
        )


def _square(centre: NDArray[np.float64], half_side: float) -> Box:
    return Box(float(centre[0]), float(centre[1]), half_side, half_side)


class MapPanel:
    """The map, as large as fits a square of `side` with its top left corner at (`margin`, `margin`)."""

    def __init__(self, sheet: Sheet, scene: Scene, margin: float, side: float) -> None:
        self.sheet, self.scene = sheet, scene
        radii = scene.radii(scene.linked_by)
        low, high = (scene.places - radii[:, None]).min(axis=0), (scene.places + radii[:, None]).max(axis=0)
        self.scale = side / float((high - low).max())
        self.height = max(float(high[1] - low[1]) * self.scale, side / 3)
        self._middle, self._centre = (low + high) / 2, np.array([side, self.height]) / 2 + margin
        self._side = side
        self.places, self.radii = self._on_sheet(scene.places), radii * self.scale
        self.colours = to_rgba_array([*(group.colour for group in scene.groups), REMAINDER])
        self.links_drawn = min(len(scene.links[0]), MOST_LINKS)

    def _on_sheet(self, places: NDArray[np.float32]) -> NDArray[np.float64]:
        return (places - self._middle) * (self.scale, -self.scale) + self._centre

    def draw(self, names: Mapping[int, str]) -> None:
        """Draw everything, and write the `names` of as many of those nodes as there is room for."""
        self._draw_links()
        self._draw_dots()
        taken = self._draw_badges()
        for node, name in names.items():
            self._draw_name(node, name, taken)

    def _draw_links(self) -> None:
        chosen = np.random.default_rng(0).choice(len(self.scene.links[0]), self.links_drawn, replace=False)
        # Grey links go first, so as not to dull the others.
        is_coloured = self.scene.shades[self.scene.links[0][chosen]] < len(self.scene.groups)
        chosen = chosen[np.argsort(is_coloured, kind="stable")]
        sources, targets = (ends[chosen] for ends in self.scene.links)
        lines = np.stack([self.places[sources], self.places[targets]], axis=1)
        width = self._side / 90 * (0.09 if self.links_drawn > 1000 else 0.16)
        ink = width * np.hypot(*(lines[:, 0] - lines[:, 1]).T).sum() / self._side**2
        self.sheet.axes.add_collection(
            LineCollection(
                list(lines),
                colors=self.colours[self.scene.shades[sources]],
                alpha=float(np.clip(LINK_INK / ink, 0.04, 0.3)),
                linewidths=width / POINT,
                rasterized=self.links_drawn > MOST_SHAPES,
                zorder=1,
            ),
            autolim=False,
        )

    def _draw_dots(self) -> None:
        axes, shades = self.sheet.axes, self.scene.shades
        as_bitmap = len(shades) > MOST_SHAPES
        # The largest come last, to be on top. Ties go by place, since the nodes' own order is that of the ids.
        order = np.lexsort((self.places[:, 0], self.radii))
        is_stamped = (self.radii[order] <= LEAST_RIMMED) & as_bitmap
        self._stamp_dots(order[is_stamped])
        nodes = order[~is_stamped]
        radii = self.radii[nodes]
        axes.scatter(
            *self.places[nodes].T,
            s=(2 * radii / POINT) ** 2,
            c=self.colours[shades[nodes]],
            edgecolors="white",
            linewidths=(np.where(radii > LEAST_RIMMED, np.minimum(radii / 4, 0.16), 0) / POINT).tolist(),
            rasterized=as_bitmap,
            zorder=3,
        )

    def _stamp_dots(self, nodes: NDArray[np.intp]) -> None:
        """Matplotlib stamps dots of one size and colour far faster than it draws them one by one."""
        least, n_shades = self.radii.min(), len(self.colours)
        steps = np.round(np.log(self.radii[nodes] / least) / np.log(SIZE_STEP)).astype(np.int64)
        kinds = steps * n_shades - self.scene.shades[nodes]  # by size, and grey first
        order = np.argsort(kinds, kind="stable")
        for alike in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1) if len(nodes) else ():
            size, shade = 2 * least * SIZE_STEP ** steps[alike[0]], self.scene.shades[nodes[alike[0]]]
            x, y = self.places[nodes[alike]].T
            style = {"ms": size / POINT, "mew": 0, "color": self.colours[shade]}
            self.sheet.axes.plot(x, y, "o", **style, rasterized=True, zorder=2)

    def _draw_badges(self) -> list[Box]:
        """Number each group where it is dense or, where that would hide it or another number, beside it."""
        members = list(map(self._on_sheet, self.scene.anchors))
        largest = np.argsort(-self.radii, kind="stable")[:HUBS_KEPT_CLEAR]
        hubs = largest[self.radii[largest] > max(0.7, 2 * float(np.median(self.radii)))]
        in_view = [_square(self.places[hub], 0.8 * float(self.radii[hub])) for hub in hubs]
        for places in members:
            spread = float(np.quantile(np.hypot(*(places - places[0]).T), 0.7) + self.radii.min())
            in_view += [_square(places[0], spread)] if spread < 1.2 * BADGE_RADIUS else []
        taken: list[Box] = []
        for group, places in zip(self.scene.groups, members, strict=True):
            radius = TINTED_BADGE_RADIUS if group.is_tinted else BADGE_RADIUS
            box = self._first_free(places[: len(places) // 2 + 1], radius, taken + in_view)
            if box is None:
                around = places[0] + SPIRAL
                box = self._first_free(around, radius, taken + in_view) or self._first_free(
                    around, radius, taken
                )
                assert box is not None
                nearest = places[np.hypot(*(places - box[:2]).T).argmin()]
                self.sheet.axes.plot(*zip(nearest, box[:2], strict=True), color=INK, lw=0.4, zorder=4)
            rim, size, weight = (0.25, NAME_TEXT, "normal") if group.is_tinted else (0.5, BADGE_TEXT, "bold")
            self.sheet.disc(box.x, box.y, radius, "white", INK, rim)
            self.sheet.write(box.x, box.y, str(group.number), size, ha="center", weight=weight)
            taken.append(box)
        return taken

    def _first_free(self, places: NDArray[np.float64], radius: float, others: list[Box]) -> Box | None:
        boxes = (_square(place, radius + 0.2) for place in places)
        return next((box for box in boxes if self._is_free(box, others)), None)

    def _draw_name(self, node: int, name: str, taken: list[Box]) -> None:
        name = self.sheet.shortened(name, NAME_TEXT, self._side / 3)
        half_width, half_height = self.sheet.length(name, NAME_TEXT) / 2 + 0.3, 0.65 * NAME_TEXT * POINT
        (x, y), radius = self.places[node], self.radii[node]
        for right, down in ((0, -1), (0, 1), (1, 0), (-1, 0)):
            box = Box(
                x + right * (radius + half_width), y + down * (radius + half_height), half_width, half_height
            )
            if self._is_free(box, taken):
                halo = [withStroke(linewidth=1.6, foreground="white")]
                self.sheet.write(
                    box.x, box.y, name, NAME_TEXT, ha="center", color="white", path_effects=halo, zorder=8
                )
                # The halo is saved as outlines, so the name is written apart from it, and stays text.
                self.sheet.write(box.x, box.y, name, NAME_TEXT, ha="center")
                self.sheet.disc(x, y, radius, "none", "black", 0.4)
                taken.append(box)
                return

    def _is_free(self, box: Box, others: list[Box]) -> bool:
        return (
            abs(box.x - self._centre[0]) + box.half_width <= self._side / 2 + 1
            and abs(box.y - self._centre[1]) + box.half_height <= self.height / 2 + 1
            and not any(map(box.meets, others))
        )
