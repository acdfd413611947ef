"""The figure for a paper: the map, its legend and its caption, as PNG, SVG or PDF."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from .captions import LegendRow, caption, legend_rows
from .figure_format import Format
from .figure_map import BADGE_RADIUS, MapPanel
from .figure_sheet import POINT, Sheet, fonts_for, printable
from .output import format_suffix, replacing
from .palette import REMAINDER, TINTS
from .scene import Scene

# No date, so that the same result gives the same file, and none of Matplotlib's web addresses.
SAVING: dict[str, dict[str, Any]] = {
    # At the usual level, compressing takes as long as drawing.
    ".png": {"metadata": dict.fromkeys(["Software"]), "pil_kwargs": {"compress_level": 3}},
    ".svg": {"metadata": dict.fromkeys(["Date", "Creator", "Format", "Type"])},
    ".pdf": {"metadata": dict.fromkeys(["CreationDate", "Creator", "Producer"])},
}
# Text stays text, which journals ask for, and is as wide as it was measured, which hinting would change.
STYLE = {"text.hinting": "no_hinting", "svg.fonttype": "none", "svg.hashsalt": "flockmap", "pdf.fonttype": 42}

LEGEND_BESIDE_FROM = 140  # millimetres of width
LEGEND_WIDTH = 62
MARGIN, ROW, GUTTER = 1.5, 4.1, 4
LEGEND_TEXT, CAPTION_TEXT = 6.5, 5.8  # points
MUTED = "#4A5058"

log = logging.getLogger(__name__)


def save_figure(
    scene: Scene,
    facts: Mapping[str, Any],
    names: Mapping[int, str],
    path: Path,
    form: Format,
    simulated: bool,
) -> str:
    """Write the figure, naming the nodes in `names`, and return its caption."""
    suffix = format_suffix(path)
    with style.context(["default", STYLE]):
        figure, text = draw_figure(scene, facts, names, form, simulated)
        with replacing(path) as stream:
            figure.savefig(stream, format=suffix[1:], dpi=form.dpi, **SAVING[suffix])
    return text


def draw_figure(
    scene: Scene, facts: Mapping[str, Any], names: Mapping[int, str], form: Format, simulated: bool = False
) -> tuple[Figure, str]:
    rows = [row._replace(name=printable(row.name)) for row in legend_rows(scene, short=True)]
    names = {node: printable(name) for node, name in names.items()}
    fonts, missing = fonts_for([*(row.name for row in rows), *names.values()])
    rows = [_writable(row, missing) for row in rows]
    sheet, inner = Sheet(form.width, fonts), form.width - 2 * MARGIN
    is_beside = form.width >= LEGEND_BESIDE_FROM
    panel = MapPanel(sheet, scene, MARGIN, inner - is_beside * (LEGEND_WIDTH + GUTTER))
    panel.draw({node: name for node, name in names.items() if missing.isdisjoint(name)})
    bottom = MARGIN + panel.height
    if is_beside:
        left, top = MARGIN + inner - LEGEND_WIDTH, MARGIN + max(0, panel.height - ROW * (len(rows) + 3)) / 2
        end = _draw_legend(sheet, rows, left, top, LEGEND_WIDTH)
        bottom = max(bottom, _draw_size_key(sheet, panel, left, end + 1))
    else:
        bottom = _draw_size_key(sheet, panel, MARGIN, _draw_legend(sheet, rows, MARGIN, bottom + 2, inner))
    text = caption(scene, facts, links_drawn=panel.links_drawn, simulated=simulated)
    text += " Some of the most linked accounts are ringed and named." * bool(names)
    if form.captioned:
        bottom += 1
        for line in sheet.wrapped(text, CAPTION_TEXT, inner):
            sheet.write(MARGIN, bottom + 1.3, line, CAPTION_TEXT, color=MUTED)
            bottom += 1.3 * CAPTION_TEXT * POINT
    return sheet.cut_at(bottom + MARGIN), text


def _writable(row: LegendRow, missing: set[str]) -> LegendRow:
    if missing.isdisjoint(row.name):
        return row
    log.warning(
        "No installed font can write the name %s, so the figure has Community %s. Install one, such as Noto, "
        "and delete Matplotlib's font cache, or rename the community.",
        row.name,
        row.number,
    )
    return row._replace(name=f"Community {row.number}")


def _draw_legend(sheet: Sheet, rows: list[LegendRow], left: float, top: float, width: float) -> float:
    """Draw the rows, in two columns if there are several and every name fits. Return where they end."""
    half = -(-len(rows) // 2)
    columns = [rows[:half], rows[half:]]
    if len(rows) <= 3 or sum(sum(_widths(sheet, column)) for column in columns) + GUTTER > width:
        columns = [rows]
    spare = width - GUTTER * (len(columns) - 1) - sum(sum(_widths(sheet, column)) for column in columns)
    for column in columns:
        badges, names, sizes, shares = _widths(sheet, column)
        names += min(spare / len(columns), 6)
        right = left + badges + names + sizes + shares
        sheet.write(left, top + 0.45 * ROW, "Community", LEGEND_TEXT, color=MUTED)
        sheet.write(right, top + 0.45 * ROW, "Accounts", LEGEND_TEXT, color=MUTED, ha="right")
        for line, row in enumerate(column):
            y = top + (line + 1.35) * ROW
            _draw_badge(sheet, left + BADGE_RADIUS, y, row)
            sheet.write(left + badges, y, sheet.shortened(row.name, LEGEND_TEXT, names + 0.01), LEGEND_TEXT)
            sheet.write(right - shares, y, f"{row.size:,}", LEGEND_TEXT, ha="right")
            sheet.write(right, y, row.share, LEGEND_TEXT, ha="right", color=MUTED)
        left = right + GUTTER
    return top + (len(columns[0]) + 1) * ROW


def _widths(sheet: Sheet, rows: list[LegendRow]) -> tuple[float, float, float, float]:
    """Return the room that the badges, names, sizes and shares of a column need."""
    texts = zip(*((row.name, f"{row.size:,}", row.share) for row in rows), strict=True)
    names, sizes, shares = (max(sheet.length(text, LEGEND_TEXT) for text in each) for each in texts)
    return 2 * BADGE_RADIUS + 1.1, max(names, 13), sizes + 1.5, shares + 1.3


def _draw_badge(sheet: Sheet, x: float, y: float, row: LegendRow) -> None:
    if row.number is None and row.colour != REMAINDER:
        sheet.pie(x, y, BADGE_RADIUS, TINTS[:6])
        return
    sheet.disc(x, y, BADGE_RADIUS, row.colour)
    if row.number is not None:
        ink = "white" if np.dot(to_rgb(row.colour), (0.3, 0.59, 0.11)) < 0.52 else "black"
        sheet.write(x, y, str(row.number), LEGEND_TEXT, ha="center", weight="bold", color=ink)


def _draw_size_key(sheet: Sheet, panel: MapPanel, left: float, top: float) -> float:
    """Draw dots for a few round numbers of linking accounts, to the map's scale. Return where they end."""
    most = int(panel.scene.linked_by.max())
    unit = 10 ** (len(str(most)) - 1)
    counts = np.unique(np.maximum(np.array([1, 10, 100]) * (most // unit * unit) // 100, 1))
    radii = panel.scene.radii(counts) * panel.scale
    height = max(ROW, 2 * float(radii[-1]) + 0.6)
    x, y = left, top + height / 2
    sheet.write(x, y, "Linked to by", LEGEND_TEXT, color=MUTED)
    x += sheet.length("Linked to by", LEGEND_TEXT) + 2.5
    for count, radius in zip(counts, radii, strict=True):
        sheet.disc(x + radius, y, radius, "#707780")
        sheet.write(x + 2 * radius + 0.8, y, f"{count:,}", LEGEND_TEXT)
        x += 2 * radius + 3 + sheet.length(f"{count:,}", LEGEND_TEXT)
    sheet.write(x - 1.2, y, "accounts", LEGEND_TEXT, color=MUTED)
    return top + height
