"""A figure that is laid out from the top down, in inches, and whose height is known once it is full."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from studies.analysis.figures.charts import Look

FONT_SIZE = 8
LINE = 0.15
MARGIN = 0.08
#: In inches. A page stretches the first two to its own width, which makes their text 12 px or more.
NARROW, COLUMN, FULL = 2.9, 6.2, 180 / 25.4


@dataclass(frozen=True)
class Palette:
    paper: str
    ink: str
    quiet: str
    rule: str
    #: After Okabe and Ito (2008). Each also has a marker or a dash of its own, so none relies on colour.
    series: tuple[str, ...]


LIGHT = Palette("#ffffff", "#111111", "#505050", "#dddddd", ("#111111", "#0072b2", "#d55e00", "#009e73"))
DARK = Palette("#1c2326", "#e8ebea", "#a9b4b7", "#364145", ("#e8ebea", "#56b4e9", "#e69f00", "#2fc79b"))


def printable(text: str) -> str:
    """On one line, and without the control characters that XML forbids."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


@lru_cache(maxsize=4096)
def width_of(text: str, bold: bool = False) -> float:
    font = FontProperties(size=FONT_SIZE, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(printable(text), font, ismath=False)[0]) / 72


def shortened(text: str, width: float, bold: bool = False) -> str:
    """Cut in the middle, since the names of models often differ only at the end."""
    text = short = printable(text)
    keep = min(len(text), 200)
    while keep > 2 and width_of(short, bold) > width + 1e-6:
        keep = min(keep - 1, int(keep * 1.1 * width / width_of(short, bold)) + 2)
        short = f"{text[: keep - keep // 2]}…{text[len(text) - keep // 2 :]}"
    return short


def wrapped(text: str, width: float, bold: bool = False, most: int = 6) -> list[str]:
    """A word that is too long for a line, such as a model's name, may break after a hyphen."""
    lines: list[str] = []
    for word in printable(text).split():
        pieces = [word] if width_of(word, bold) <= width + 1e-6 else re.split(r"(?<=-)(?=.)", word)
        for number, piece in enumerate(pieces):
            joined = piece if number else f" {piece}"
            if lines and (len(lines) == most or width_of(lines[-1] + joined, bold) <= width + 1e-6):
                lines[-1] += joined
            else:
                lines.append(piece)
    return [shortened(line, width, bold) for line in lines]


class Canvas:
    def __init__(self, look: Look) -> None:
        self.narrow, self.palette = look.narrow, DARK if look.dark else LIGHT
        self.width = NARROW if look.narrow else COLUMN if look.column else FULL
        self.left, self.right = MARGIN, self.width - MARGIN
        #: How far down it is filled.
        self.y = MARGIN
        self.figure = Figure(facecolor=self.palette.paper)
        self._from_top = Affine2D().scale(1, -1)
        self._boxes: list[tuple[Axes, tuple[float, float, float, float]]] = []

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        style = {"color": self.palette.ink, "va": "center_baseline", **style}
        self.figure.text(x, y, printable(text), transform=self._from_top + self.figure.dpi_scale_trans, **style)

    def paragraph(self, text: str, *, bold: bool = False, quiet: bool = False) -> None:
        colour = self.palette.quiet if quiet else self.palette.ink
        for line in wrapped(text, self.right - self.left, bold):
            self.text(self.left, self.y + LINE / 2, line, color=colour, weight="bold" if bold else "normal")
            self.y += LINE

    def axis_title(self, text: str, left: float, right: float) -> None:
        """Centred under an axis, as far as the page allows."""
        for line in wrapped(text, self.right - self.left):
            half = width_of(line) / 2
            centre = min(max((left + right) / 2, self.left + half), self.right - half)
            self.text(centre, self.y + LINE / 2, line, ha="center")
            self.y += LINE

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="none", zorder=-1)
        axes.spines[:].set_color(self.palette.quiet)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(colors=self.palette.quiet, labelcolor=self.palette.ink, length=3)
        self._boxes.append((axes, (left, top, width, height)))
        return axes

    def finish(self) -> Figure:
        full = self.y + MARGIN
        self.figure.set_size_inches(self.width, full)
        self._from_top.translate(0, full)
        for axes, (left, top, width, height) in self._boxes:
            axes.set_position((left / self.width, 1 - (top + height) / full, width / self.width, height / full))
        return self.figure
