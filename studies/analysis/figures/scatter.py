"""One estimate against another, with both of their intervals."""

from collections.abc import Sequence
from typing import Any

from studies.analysis.figures.canvas import FONT_SIZE, LINE, Canvas, shortened, wrapped
from studies.analysis.figures.charts import Scatter, Spot
from studies.analysis.figures.legend import Legend, limits, mark_ticks

TICKS = 0.42
HEIGHT = 1.9
ABREAST = 3


def draw_scatter(canvas: Canvas, chart: Scatter) -> None:
    spots = [spot for _, own in chart.panels for spot in own]
    legend = Legend(canvas, (spot.y for spot in spots))
    legend.draw()
    canvas.paragraph(f"↑ {chart.y_axis}")
    abreast = 1 if canvas.narrow else min(len(chart.panels), ABREAST)
    width = (canvas.right - 0.1 - canvas.left) / abreast - TICKS
    for start in range(0, len(chart.panels), abreast):
        panels = chart.panels[start : start + abreast]
        titles = [wrapped(title, width, bold=True, most=4) for title, _ in panels]
        top = canvas.y + max(map(len, titles)) * LINE + 0.1
        for column, (title, (_, own)) in enumerate(zip(titles, panels, strict=True)):
            x = canvas.left + TICKS + column * (width + TICKS)
            for at, line in enumerate(title):
                canvas.text(x, top - 0.05 - (len(title) - at - 0.5) * LINE, line, weight="bold")
            _panel(legend, chart, own, spots, (x, top, width, HEIGHT))
        canvas.y = top + HEIGHT + 0.28
    canvas.axis_title(chart.x_axis, canvas.left + TICKS, canvas.right)
    canvas.y += 0.05
    legend.footnote()


def _panel(legend: Legend, chart: Scatter, own: Sequence[Spot], every: Sequence[Spot], box: tuple[float, ...]) -> None:
    palette, axes = legend.canvas.palette, legend.canvas.axes(*box)
    axes.set(xlim=limits(spot.x for spot in every), ylim=limits(legend.points, 0))
    mark_ticks(axes.xaxis, chart.x_unit, 4 if box[2] < 3 else 8)
    mark_ticks(axes.yaxis, chart.y_unit, 5)
    axes.grid(color=palette.rule, linewidth=0.5)
    axes.axhline(0, color=palette.quiet, linewidth=0.9)
    for spot in own:
        x, y, style = spot.x, spot.y, legend.style(spot.y)
        assert x.estimate is not None
        assert y.estimate is not None
        bar = {"color": style["color"], "linewidth": 0.7, "alpha": 0.55}
        if x.low is not None and x.high is not None:
            axes.hlines(y.estimate, x.low, x.high, **bar)
        if y.low is not None and y.high is not None:
            axes.vlines(x.estimate, y.low, y.high, **bar)
        axes.plot(x.estimate, y.estimate, **style)
    # Arms that are about as alike would write their names over each other, so each makes way to the left.
    low, high = axes.get_xlim()
    size = FONT_SIZE if legend.canvas.narrow else 6.5
    room, edge = size / 65 * (high - low) / box[2], high
    upright: dict[str, Any] = {"rotation": 90, "ha": "right", "va": "bottom", "size": size, "color": palette.quiet}
    for at, tag in sorted({(spot.x.estimate or 0, spot.tag) for spot in own if spot.tag}, reverse=True):
        edge = min(at - 0.4 * room, edge - room)
        axes.text(edge, 0.01, shortened(tag, 1.2), transform=axes.get_xaxis_transform(), **upright)
