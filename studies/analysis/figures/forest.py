"""The forest plot: a name, an estimate with its interval, and the same in figures."""

from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from studies.analysis import formatting
from studies.analysis.figures.canvas import LINE, Canvas, width_of, wrapped
from studies.analysis.figures.charts import Forest, Point
from studies.analysis.figures.legend import explain_marks, label_ticks

ROW = 0.19
GAP = 0.15
MARKS = {"clinicians": ("s", 0), "model": ("o", 1), "other": ("D", 2)}


class Rows(NamedTuple):
    """Where the plot goes, once the words around it are written."""

    left: float
    right: float
    top: float
    #: How far down each point is.
    middles: list[float]
    #: The stretches from top to bottom that are free of words.
    bands: list[tuple[float, float]]


def draw_forest(canvas: Canvas, chart: Forest) -> None:
    points = [point for _, group in chart.groups for point in group]
    rows = _words_above(canvas, chart) if canvas.narrow else _words_beside(canvas, chart, points)
    axes = canvas.axes(rows.left, rows.top, rows.right - rows.left, canvas.y - rows.top)
    axes.set_ylim(canvas.y, rows.top)
    _scale(canvas, axes, chart, points, rows.bands)
    for point, middle in zip(points, rows.middles, strict=True):
        _mark(canvas, axes, point, middle)
    canvas.y += 0.24
    canvas.axis_title(chart.axis, rows.left, rows.right)
    canvas.y += 0.05
    explain_marks(canvas, points)


def _words_beside(canvas: Canvas, chart: Forest, points: list[Point]) -> Rows:
    names = min(max(width_of(point.label) for point in points), 2.2)
    counts = max(width_of(f"{point.n:,}") for point in points) + GAP
    heading = "Estimate (95% interval)"
    figures = max(width_of(text) for text in (heading, *(_in_figures(point, chart) for point in points))) + GAP
    canvas.text(canvas.right - counts, canvas.y + LINE / 2, heading, ha="right", color=canvas.palette.quiet)
    canvas.text(canvas.right, canvas.y + LINE / 2, "n", ha="right", color=canvas.palette.quiet)
    canvas.y += LINE

    rows = Rows(canvas.left + names + GAP, canvas.right - counts - figures, canvas.y, [], [])
    for title, group in chart.groups:
        canvas.y += 0.05
        canvas.paragraph(title, bold=True)
        start = canvas.y
        for point in group:
            lines = wrapped(point.label, names, most=4)
            height = ROW + (len(lines) - 1) * 0.12
            for number, line in enumerate(lines):
                canvas.text(canvas.left, canvas.y + ROW / 2 + number * 0.12, line)
            middle = canvas.y + height / 2
            canvas.text(canvas.right - counts, middle, _in_figures(point, chart), ha="right")
            canvas.text(canvas.right, middle, f"{point.n:,}", ha="right")
            rows.middles.append(middle)
            canvas.y += height
        rows.bands.append((start, canvas.y))
    return rows


def _words_above(canvas: Canvas, chart: Forest) -> Rows:
    """On a phone each name has a line of its own, with its estimate, so that neither it nor the plot is squeezed."""
    rows = Rows(canvas.left + 0.1, canvas.right - 0.1, canvas.y, [], [])
    for title, group in chart.groups:
        canvas.y += 0.05
        canvas.paragraph(title, bold=True)
        for point in group:
            figure = "undefined" if point.estimate is None else formatting.figure(point.estimate, chart.unit)
            canvas.y += 0.06
            canvas.text(canvas.right, canvas.y + LINE / 2, figure, ha="right")
            for line in wrapped(point.label, canvas.right - canvas.left - width_of(figure) - GAP, most=4) or [""]:
                canvas.text(canvas.left, canvas.y + LINE / 2, line)
                canvas.y += LINE
            rows.middles.append(canvas.y + LINE / 2)
            rows.bands.append((canvas.y, canvas.y + LINE))
            canvas.y += LINE
    return rows


def _in_figures(point: Point, chart: Forest) -> str:
    if point.estimate is None:
        return "undefined"
    return f"{formatting.figure(point.estimate, chart.unit)} ({formatting.interval(point.low, point.high, chart.unit)})"


def _scale(canvas: Canvas, axes: Axes, chart: Forest, points: list[Point], bands: list[tuple[float, float]]) -> None:
    """The rules stop at the words that may run across the plot."""
    known = [value for point in points for value in (point.estimate, point.low, point.high) if value is not None]
    known = [*known, *chart.references, *chart.spans] or [0.0]
    pad = (max(known) - min(known)) * 0.04 or 0.1
    low, high = min(known) - pad, max(known) + pad
    locator = MaxNLocator(4 if canvas.narrow else 6, steps=[1, 2, 2.5, 5, 10])
    ticks = [float(tick) for tick in locator.tick_values(low, high) if low <= tick <= high]
    axes.set(xlim=(low, high), xticks=ticks, yticks=[])
    label_ticks(axes.xaxis, chart.unit)
    axes.spines["left"].set_visible(False)
    for start, end in bands:
        axes.vlines(ticks, start, end, color=canvas.palette.rule, linewidth=0.5)
        for value in chart.references:
            axes.vlines(value, start, end, canvas.palette.quiet, "dashed" if value else "solid", linewidth=0.9)


def _mark(canvas: Canvas, axes: Axes, point: Point, y: float) -> None:
    if point.estimate is None:
        return
    marker, number = MARKS[point.series]
    colour = canvas.palette.series[number]
    if point.low is not None and point.high is not None:
        axes.plot([point.low, point.high], [y, y], color=colour, linewidth=1.3, solid_capstyle="butt")
    face = canvas.palette.paper if point.warned else colour
    axes.plot(point.estimate, y, marker=marker, markersize=4.5, color=colour, markerfacecolor=face)
