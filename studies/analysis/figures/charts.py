"""What a figure shows, as frozen values."""

from dataclasses import dataclass
from typing import Literal

from studies.analysis.formatting import Unit

CONTENT_TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
Series = Literal["clinicians", "model", "other"]


@dataclass(frozen=True)
class Point:
    label: str
    estimate: float | None
    low: float | None
    high: float | None
    n: int
    series: Series = "other"
    warned: bool = False
    #: The interval for clinicians in general, which `Panels` draws.
    general: tuple[float, float] | None = None


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals, under a heading for each group."""

    groups: tuple[tuple[str, tuple[Point, ...]], ...]
    axis: str
    unit: Unit
    #: Values that get a line across the plot, such as zero for a gap.
    references: tuple[float, ...] = ()
    #: Values that the axis includes whatever the data.
    spans: tuple[float, ...] = ()


@dataclass(frozen=True)
class Tile:
    row: int
    column: int
    #: From 0 to 1.
    shade: float
    text: str


@dataclass(frozen=True)
class Grid:
    title: str
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    tiles: tuple[Tile, ...]
    row_axis: str = ""
    column_axis: str = ""


@dataclass(frozen=True)
class HeatMap:
    grids: tuple[Grid, ...]
    #: What the shade stands for.
    legend: str


@dataclass(frozen=True)
class Curve:
    label: str
    #: Numbers, or seconds since 1970 where the chart is `timed`.
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Curves:
    curves: tuple[Curve, ...]
    x_axis: str
    y_axis: str
    timed: bool = False
    #: A level to mark, and its name.
    target: tuple[float, str] | None = None


@dataclass(frozen=True)
class Panels:
    """Small plots on one scale around zero. Each has the same rows, and in a row a mark for each rater."""

    rows: tuple[str, ...]
    #: A title, and for each of the rows its raters' points, whose labels are their names.
    panels: tuple[tuple[str, tuple[tuple[Point, ...], ...]], ...]
    axis: str
    unit: Unit


@dataclass(frozen=True)
class Spot:
    x: Point
    #: Its label names the rater, who has one marker throughout.
    y: Point
    #: Written beside it.
    tag: str = ""


@dataclass(frozen=True)
class Scatter:
    panels: tuple[tuple[str, tuple[Spot, ...]], ...]
    x_axis: str
    y_axis: str
    x_unit: Unit
    y_unit: Unit


@dataclass(frozen=True)
class Roc:
    """In each curve, `x` is the share of false alarms and `y` the sensitivity."""

    curves: tuple[Curve, ...]


@dataclass(frozen=True)
class Slopes:
    """Each clinician's figure on two sides, joined where they have both."""

    sides: tuple[str, str]
    each: tuple[tuple[float | None, float | None], ...]
    mean: tuple[float | None, float | None]
    axis: str
    unit: Unit


@dataclass(frozen=True)
class Box:
    title: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Flow:
    """Rows of boxes, each of which follows from the row above."""

    rows: tuple[tuple[Box, ...], ...]


Chart = Forest | HeatMap | Curves | Panels | Scatter | Roc | Slopes | Flow


@dataclass(frozen=True)
class Look:
    """The default is for print: white, and 180 mm wide."""

    dark: bool = False
    #: For a phone.
    narrow: bool = False
    #: For a column that has another beside it.
    column: bool = False
