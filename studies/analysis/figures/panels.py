"""Small plots abreast: for each question, how far each arm moves each rater."""

from collections.abc import Sequence

from studies.analysis.figures.canvas import LINE, Canvas, width_of, wrapped
from studies.analysis.figures.charts import Panels, Point
from studies.analysis.figures.legend import Legend, limits, mark_ticks

STEP = 0.095
PADDING = 0.07
GAP = 0.18
ABREAST = 3


def draw_panels(canvas: Canvas, chart: Panels) -> None:
    legend = Legend(canvas, (point for _, rows in chart.panels for row in rows for point in row))
    legend.draw()
    names = min(max(map(width_of, chart.rows)) + 0.01, 1.1 if canvas.narrow else 1.5)
    abreast = 1 if canvas.narrow else min(len(chart.panels), ABREAST)
    left = canvas.left + names + 0.1
    width = (canvas.right - 0.08 - left + GAP) / abreast - GAP
    height = max(len(legend.styles) * STEP + PADDING, 2 * LINE)
    for start in range(0, len(chart.panels), abreast):
        panels = chart.panels[start : start + abreast]
        titles = [wrapped(title, width, bold=True, most=4) for title, _ in panels]
        top = canvas.y + max(map(len, titles)) * LINE + 0.04
        for number, name in enumerate(chart.rows):
            lines = wrapped(name, names, most=2)
            for at, line in enumerate(lines):
                canvas.text(canvas.left, top + (number + 0.5) * height + (at - (len(lines) - 1) / 2) * 0.12, line)
        for column, (title, (_, rows)) in enumerate(zip(titles, panels, strict=True)):
            x = left + column * (width + GAP)
            for at, line in enumerate(title):
                canvas.text(x, top - 0.04 - (len(title) - at - 0.5) * LINE, line, weight="bold")
            _panel(legend, chart, rows, (x, top, width, height * len(rows)))
        canvas.y = top + height * len(chart.rows) + 0.28
    canvas.axis_title(chart.axis, left, canvas.right)
    canvas.y += 0.05
    legend.footnote()
    if any(point.general for point in legend.points):
        canvas.paragraph("A dotted line is the interval for clinicians in general.", quiet=True)


def _panel(legend: Legend, chart: Panels, rows: Sequence[Sequence[Point]], box: tuple[float, ...]) -> None:
    palette, raters = legend.canvas.palette, list(legend.styles)
    axes = legend.canvas.axes(*box)
    general = [end for point in legend.points for end in point.general or ()]
    axes.set(xlim=limits(legend.points, 0, *general), ylim=(len(rows), 0), yticks=[])
    axes.spines["left"].set_visible(False)
    mark_ticks(axes.xaxis, chart.unit, 5 if box[2] < 3 else 8)
    axes.grid(axis="x", color=palette.rule, linewidth=0.5)
    axes.axvline(0, color=palette.quiet, linewidth=0.9)
    for number, row in enumerate(rows):
        axes.axhline(number, color=palette.rule, linewidth=0.8)
        for point in row:
            y, style = number + (raters.index(point.label) + 0.85) / (len(raters) + 0.7), legend.style(point)
            if point.general:
                axes.plot(point.general, [y, y], color=style["color"], lw=0.7, linestyle=(0, (1, 1.5)))
            if point.low is not None and point.high is not None:
                axes.plot([point.low, point.high], [y, y], color=style["color"], lw=1.1, solid_capstyle="butt")
            if point.estimate is not None:
                axes.plot(point.estimate, y, **style)
