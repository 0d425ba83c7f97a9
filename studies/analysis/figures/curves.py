"""Lines: progress over time, and what more cases would buy."""

from datetime import UTC, datetime

from matplotlib import dates
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from studies.analysis.figures.canvas import Canvas
from studies.analysis.figures.charts import Curves
from studies.analysis.figures.legend import name_lines

DASHES = ("solid", (0, (5, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5)))


def draw_curves(canvas: Canvas, chart: Curves) -> None:
    palette, left, height = canvas.palette, canvas.left + 0.55, 1.9 if canvas.narrow else 2.2
    canvas.paragraph(chart.y_axis, bold=True)
    axes = canvas.axes(left, canvas.y + 0.1, canvas.right - left - 0.15, height)
    for number, curve in enumerate(chart.curves):
        x = dates.date2num([datetime.fromtimestamp(at, UTC) for at in curve.x]) if chart.timed else curve.x
        colour, dash = palette.series[(number + 1) % 4], DASHES[number % 4]
        axes.plot(x, curve.y, color=colour, linestyle=dash, linewidth=1.5, label=curve.label)
    if chart.target:
        axes.axhline(chart.target[0], color=palette.quiet, linewidth=0.7, label=chart.target[1])
    if chart.timed:
        locator = dates.AutoDateLocator(tz=UTC, minticks=2, maxticks=5 if canvas.narrow else 8)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=UTC, show_offset=False))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4 if canvas.narrow else 8, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=chart.timed, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.set_ylim(bottom=0)
    axes.grid(axis="y", color=palette.rule, linewidth=0.5)
    canvas.y += height + 0.36
    canvas.axis_title(chart.x_axis, left, canvas.right)
    canvas.y += 0.05
    name_lines(canvas, axes)
