"""A reader study's figures: ROC curves, and each clinician alone and with advice."""

from typing import Any

from studies.analysis.figures.canvas import LINE, Canvas, shortened
from studies.analysis.figures.charts import Roc, Slopes
from studies.analysis.figures.curves import DASHES
from studies.analysis.figures.legend import mark_ticks, name_lines


def draw_roc(canvas: Canvas, chart: Roc) -> None:
    palette, left = canvas.palette, canvas.left + 0.4
    side = min(canvas.right - left - 0.15, 3.2)
    canvas.paragraph("Sensitivity (%)", bold=True)
    axes = canvas.axes(left, canvas.y + 0.1, side, side)
    axes.plot([0, 1], [0, 1], color=palette.rule, linewidth=0.8)
    for number, curve in enumerate(chart.curves):
        style: dict[str, Any] = {"color": palette.series[number % 4], "linestyle": DASHES[number % 4]}
        style["marker"] = "so^D"[number % 4]
        axes.plot(curve.x, curve.y, linewidth=1.4, markersize=3, label=shortened(curve.label, 2.3), **style)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        mark_ticks(axis, "share", 6)
    canvas.y += side + 0.36
    canvas.axis_title("False alarms: 100 less specificity (%)", left, left + side)
    canvas.y += 0.05
    name_lines(canvas, axes, "lower right")


def draw_slopes(canvas: Canvas, chart: Slopes) -> None:
    palette, left, height = canvas.palette, canvas.left + 0.4, 2.3
    width = min(canvas.right - left - 0.1, 3.6)
    canvas.paragraph(chart.axis, bold=True)
    axes = canvas.axes(left, canvas.y + 0.1, width, height)
    for number, (before, after) in enumerate(chart.each):
        # Spread sideways, since clinicians who read the same few cases often have the same score.
        nudge = 0.24 * ((number + 0.5) / len(chart.each) - 0.5)
        known = [(side + nudge, value) for side, value in enumerate((before, after)) if value is not None]
        axes.plot(*zip(*known, strict=True), color=palette.series[1], linewidth=0.7, marker="o", markersize=3)
    if len(mean := [value for value in chart.mean if value is not None]) == 2:
        axes.plot([0, 1], mean, color=palette.ink, linewidth=2.2, marker="s", markersize=5)
    axes.set(xlim=(-0.35, 1.35), xticks=[0, 1], xticklabels=chart.sides)
    mark_ticks(axes.yaxis, chart.unit, 6)
    axes.grid(axis="y", color=palette.rule, linewidth=0.5)
    canvas.y += height + 0.2 + LINE
    canvas.paragraph("Each circle is a clinician. The thick line with squares is their mean.", quiet=True)
