"""A Matplotlib figure on which everything is placed in millimetres, from the top left, and text is measured."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.patches import Circle, Wedge
from matplotlib.textpath import text_to_path

INCH = 25.4
POINT = INCH / 72
FONT = "DejaVu Sans"  # comes with Matplotlib
INK = "#1B1F24"
ON_TOP = 10


class Sheet:
    def __init__(self, width: float, fonts: list[str]) -> None:
        self.width, self.fonts = width, fonts
        self.figure = Figure(facecolor="white")
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()

    def cut_at(self, height: float) -> Figure:
        self.figure.set_size_inches(self.width / INCH, height / INCH)
        self.axes.set(xlim=(0, self.width), ylim=(height, 0))
        return self.figure

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        """Write one line, centred on `y`. Dollar signs in it are not mathematics."""
        style = {"color": INK, "zorder": ON_TOP + 1} | style
        baseline = y + 0.36 * size * POINT
        self.axes.text(x, baseline, text, fontsize=size, family=self.fonts, parse_math=False, **style)

    def disc(
        self, x: float, y: float, radius: float, fill: str, rim: str = "none", rim_width: float = 0
    ) -> None:
        self.axes.add_artist(Circle((x, y), radius, fc=fill, ec=rim, lw=rim_width, zorder=ON_TOP))

    def pie(self, x: float, y: float, radius: float, fills: Sequence[str]) -> None:
        angle = 360 / len(fills)
        for turn, fill in enumerate(fills):
            self.axes.add_artist(
                Wedge((x, y), radius, turn * angle, (turn + 1) * angle, fc=fill, zorder=ON_TOP)
            )

    def length(self, text: str, size: float) -> float:
        font = FontProperties(family=self.fonts, size=size)
        return text_to_path.get_text_width_height_descent(text, font, False)[0] * POINT

    def shortened(self, text: str, size: float, room: float) -> str:
        while len(text) > 1 and self.length(text, size) > room:
            text = text[:-2].rstrip(" ,") + "…"
        return text

    def wrapped(self, text: str, size: float, room: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.length(f"{lines[-1]} {word}", size) <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines


def printable(text: str) -> str:
    """Drop control characters, which XML forbids, and the marks that would turn the text after them around."""
    return "".join(each for each in text if unicodedata.category(each)[0] != "C" or each in "\u200c\u200d")


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return the installed families that between them can write `texts`, and the characters that none has."""
    fonts, missing = [FONT], set("".join(texts))
    missing -= _characters_in(font_manager.findfont(FONT), missing)
    regular = [
        each for each in font_manager.fontManager.ttflist if (each.style, each.weight) == ("normal", 400)
    ]
    for font in sorted(regular, key=lambda each: ("Sans" not in each.name, each.name)):
        # Matplotlib's font of last resort has a box for every character.
        if missing and "Last Resort" not in font.name and (found := _characters_in(font.fname, missing)):
            fonts.append(font.name)
            missing -= found
    return [*fonts, "sans-serif"], missing


def _characters_in(path: str, characters: set[str]) -> set[str]:
    font = FT2Font(path)
    return {each for each in characters if font.get_char_index(ord(each))}
