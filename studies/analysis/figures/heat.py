"""Shaded tables: the rater heat map, and confusion tables."""

from typing import Any

from matplotlib import colormaps
from matplotlib.patches import Rectangle

from studies.analysis.figures.canvas import FONT_SIZE, LINE, Canvas, shortened, width_of, wrapped
from studies.analysis.figures.charts import Grid, HeatMap

#: One hue that darkens steadily, so that it reads the same in grey.
SHADES = colormaps["Blues"]
GAP = 0.3
LEGEND_STEPS = 20
TALLEST_ROW = 0.34
#: In points. Numbers that would have to be smaller to fit their cells are left to the table.
SMALLEST, SMALLEST_ON_A_PHONE = 4.5, 7.5


def draw_heat_map(canvas: Canvas, chart: HeatMap) -> None:
    """Grids stand side by side for as long as they fit."""
    x, top = canvas.left, canvas.y
    for grid in chart.grids:
        names, cell = _measure(canvas, grid)
        width = min(
            max(names + cell * len(grid.columns), min(width_of(grid.title, True), 1.8)), canvas.right - canvas.left
        )
        if canvas.narrow:
            width = canvas.right - canvas.left
        if x > canvas.left and x + width > canvas.right:
            x, top = canvas.left, canvas.y
        canvas.y = max(canvas.y, _draw_grid(canvas, grid, x, top, width) + 0.15)
        x += width + GAP
    axes = canvas.axes(canvas.left + 0.1, canvas.y, 1.6, 0.09)
    for step in range(LEGEND_STEPS):
        axes.axvspan(step / LEGEND_STEPS, (step + 1) / LEGEND_STEPS, color=SHADES((step + 0.5) / LEGEND_STEPS), lw=0.3)
    axes.set(xlim=(0, 1), yticks=[])
    axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.spines[:].set_visible(False)
    canvas.y += 0.33
    canvas.paragraph(chart.legend, quiet=True)


def _measure(canvas: Canvas, grid: Grid) -> tuple[float, float]:
    """The width of the rows' names, and of a cell."""
    names = min(max(map(width_of, grid.rows)), 0.9 if canvas.narrow else 1.5) + 0.08 + 0.2 * bool(grid.row_axis)
    wanted = min(max(0.46, *(width_of(name) + 0.08 for name in grid.columns)), 0.7)
    return names, min(wanted, (canvas.right - canvas.left - names) / len(grid.columns))


def _draw_grid(canvas: Canvas, grid: Grid, x: float, y: float, width: float) -> float:
    """Returns where it ends."""
    names, cell = _measure(canvas, grid)
    for line in wrapped(grid.title, width, bold=True, most=2):
        canvas.text(x, y + LINE / 2, line, weight="bold")
        y += LINE
    room = names - 0.08 - 0.2 * bool(grid.row_axis)
    row_names = [wrapped(name, room, most=2 if canvas.narrow else 1) for name in grid.rows]
    left, y, row = x + names, y + 0.05, min(max(cell, 0.2 * max(map(len, row_names)), 0.2), TALLEST_ROW)
    axes = canvas.axes(left, y, cell * len(grid.columns), row * len(grid.rows))
    axes.set(xlim=(0, len(grid.columns)), ylim=(len(grid.rows), 0))
    axes.set_axis_off()
    widest = max((width_of(tile.text) for tile in grid.tiles), default=0)
    size = FONT_SIZE * min(1, 0.85 * cell / (widest or 1))
    for tile in grid.tiles:
        colour = SHADES(float(tile.shade))
        axes.add_artist(
            Rectangle((tile.column, tile.row), 1, 1, facecolor=colour, edgecolor=canvas.palette.rule, lw=0.5)
        )
        if size >= (SMALLEST_ON_A_PHONE if canvas.narrow else SMALLEST):
            ink = "#ffffff" if tile.shade > 0.68 else "#000000"
            where = left + (tile.column + 0.5) * cell, y + (tile.row + 0.5) * row
            canvas.text(*where, tile.text, ha="center", color=ink, size=size)
    for number, lines in enumerate(row_names):
        for at, line in enumerate(lines):
            canvas.text(left - 0.06, y + (number + 0.5) * row + (at - (len(lines) - 1) / 2) * 0.12, line, ha="right")
    if grid.row_axis:
        canvas.text(x + 0.06, y + row * len(grid.rows) / 2, grid.row_axis, rotation=90, **_axis_style(canvas))
    y += row * len(grid.rows) + 0.05
    longest = min(max(map(width_of, grid.columns)), 2.2 if canvas.narrow else 1.2)
    upright = longest > cell - 0.04
    for number, name in enumerate(grid.columns):
        turned: dict[str, Any] = {"rotation": 90, "va": "top"} if upright else {}
        where = left + (number + 0.5) * cell, y + 0.06 * (not upright)
        canvas.text(*where, shortened(name, longest), ha="center", **turned)
    y += longest if upright else LINE
    if grid.column_axis:
        canvas.text(left + cell * len(grid.columns) / 2, y + LINE / 2, grid.column_axis, **_axis_style(canvas))
        y += LINE
    return y


def _axis_style(canvas: Canvas) -> dict[str, str]:
    return {"ha": "center", "va": "center", "color": canvas.palette.quiet}
