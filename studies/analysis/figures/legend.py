"""A marker and a colour for each rater, for the figures that put several raters on one line or plane."""

from collections.abc import Iterable
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from studies.analysis.figures.canvas import LINE, Canvas, shortened, width_of, wrapped
from studies.analysis.figures.charts import Point
from studies.analysis.glossary.term import Unit

#: Seven markers over three colours, so that no two of 21 raters look the same. The square is the clinicians'.
MARKERS = "o^DvPX*"
KEY_WIDTH = 0.17
LINE_KEY_WIDTH = 0.32


class Legend:
    def __init__(self, canvas: Canvas, points: Iterable[Point]) -> None:
        self.canvas, self.points = canvas, list(points)
        self.styles: dict[str, dict[str, Any]] = {}
        others = 0
        for label, series in {point.label: point.series for point in self.points}.items():
            marker, colour = ("s", 0) if series == "clinicians" else (MARKERS[others % len(MARKERS)], 1 + others % 3)
            self.styles[label] = {"marker": marker, "color": canvas.palette.series[colour], "markersize": 4}
            others += series != "clinicians"

    def style(self, point: Point) -> dict[str, Any]:
        own = self.styles[point.label]
        return own | {"markerfacecolor": self.canvas.palette.paper if point.warned else own["color"], "mew": 0.8}

    def draw(self) -> None:
        canvas, x = self.canvas, self.canvas.left
        for label, style in self.styles.items():
            name = shortened(label, 2)
            if x > canvas.left and x + KEY_WIDTH + width_of(name) > canvas.right:
                x, canvas.y = canvas.left, canvas.y + LINE
            key = canvas.axes(x, canvas.y, 0.12, LINE)
            key.set_axis_off()
            key.plot(0, 0, **style)
            canvas.text(x + KEY_WIDTH, canvas.y + LINE / 2, name)
            x += KEY_WIDTH + width_of(name) + 0.2
        canvas.y += LINE + 0.08

    def footnote(self) -> None:
        explain_marks(self.canvas, self.points)


def name_lines(canvas: Canvas, axes: Axes, where: Literal["best", "lower right"] = "best") -> None:
    """Within the plot; or on a phone, where that would cover the lines, under it."""
    if not canvas.narrow:
        palette = canvas.palette
        axes.legend(loc=where, facecolor=palette.paper, edgecolor="none", labelcolor=palette.ink, handlelength=2.6)
        return
    left = canvas.left + LINE_KEY_WIDTH + 0.08
    for line in axes.lines:
        if (name := str(line.get_label())).startswith("_"):  # matplotlib's mark of a line without a name
            continue
        key = canvas.axes(canvas.left, canvas.y, LINE_KEY_WIDTH, LINE)
        key.set_axis_off()
        [sample] = key.plot([0, 1, 2], [0, 0, 0], markevery=[1])
        sample.update_from(line)
        sample.set(transform=key.transData, clip_on=False)
        for text in wrapped(name, canvas.right - left, most=3):
            canvas.text(left, canvas.y + LINE / 2, text)
            canvas.y += LINE
    canvas.y += 0.05


def explain_marks(canvas: Canvas, points: Iterable[Point]) -> None:
    hollow = " A hollow mark is a rough figure." if any(point.warned for point in points) else ""
    canvas.paragraph(f"Bars are 95% intervals.{hollow}", quiet=True)


def limits(points: Iterable[Point], *also: float) -> tuple[float, float]:
    known = [*also, *(at for point in points for at in (point.estimate, point.low, point.high) if at is not None)]
    pad = (max(known) - min(known)) * 0.06 or 0.1
    return min(known) - pad, max(known) + pad


def mark_ticks(axis: Axis, unit: Unit, most: int) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    label_ticks(axis, unit)


def label_ticks(axis: Axis, unit: Unit) -> None:
    factor = 100 if unit in ("share", "gap", "change") else 1
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{round(x * factor, 9) + 0.0:g}".replace("-", "−")))
