import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from PIL import Image

from studies.analysis import formatting
from studies.analysis.figures.canvas import Canvas
from studies.analysis.figures.charts import Curve, Curves, Forest, Grid, HeatMap, Look, Point, Roc, Scatter, Spot, Tile
from studies.analysis.figures.drawing import draw
from studies.analysis.figures.forest import draw_forest

ODD = r"$\x{<b>$ 医"
POINTS = (
    Point(f"{ODD}\x07", 0.4, 0.1, 0.7, 30),
    Point("long" * 40, 0.2, None, None, 1),
    Point("c", None, None, None, 0),
)
FOREST = Forest((("Question", POINTS),), "Kappa", "number", (0,))
CHARTS = [
    FOREST,
    HeatMap((Grid("Grid", (ODD, "b"), ("a", "b"), (Tile(0, 0, 1, "9"), Tile(1, 1, 0, "0"))),), "Shade"),
    Curves((Curve(ODD, (0, 59), (0, 1)),), "When", "Reads", timed=True),
]


@pytest.mark.parametrize("look", [Look(), Look(dark=True, narrow=True)])
@pytest.mark.parametrize("chart", CHARTS)
def test_an_svg_holds_users_text_as_text_and_no_styles(chart, look):
    svg = draw(chart, "svg", "Title", "Footer", look)
    assert {ODD, "Footer"} <= {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert b"style=" not in svg
    assert b"<style" not in svg


MODEL = "simulated-model-anxious"
LONG = "With those it left open, or the auditor rejects"
SHARE = Point(MODEL, 0.4, 0.1, 0.7, 30)


@pytest.mark.parametrize(
    ("chart", "words"),
    [
        (Forest((("", (SHARE,)),), "Rate", "share"), f"40.0% {MODEL}"),
        (HeatMap((Grid("Grid", (MODEL,), (*"abcdefg", MODEL), (Tile(0, 0, 1, "100"),)),), "Shade"), "model-anxious"),
        (Curves((Curve(LONG, (0, 1), (0, 1)),), "Threshold", "Items"), LONG),
        (Roc((Curve(f"{MODEL} alone", (0, 1), (0, 1)),)), f"{MODEL} alone"),
        (Scatter((("Panel", (Spot(SHARE, SHARE, "Typos"),)),), "x", "y", "share", "share"), "Typos"),
    ],
)
def test_on_a_phone_names_are_whole_and_no_text_is_small(chart, words):
    svg = ElementTree.fromstring(draw(chart, "svg", "Title", look=Look(narrow=True)))
    texts, scale = svg.findall(".//{*}text"), 332 / float(svg.get("viewBox").split()[2])  # a card, at 390 px
    assert min(float(text.get("font-size").removesuffix("px")) for text in texts) * scale >= 12
    said = " ".join(text.text for text in texts)
    assert words in said
    assert "…" not in said


def test_marks_and_bars_stand_at_their_values_and_an_undefined_one_has_none():
    canvas = Canvas(Look())
    draw_forest(canvas, FOREST)
    assert [list(line.get_xdata()) for line in canvas.finish().axes[0].lines] == [[0.1, 0.7], [0.4], [0.2]]


def test_print_files_are_180_mm_wide_at_600_dpi_with_embedded_truetype():
    image = Image.open(io.BytesIO(draw(FOREST, "png", "Title")))
    assert image.width == pytest.approx(180 / 25.4 * 600, abs=1)
    pdf = draw(FOREST, "pdf", "Title")
    assert b"FontFile2" in pdf
    assert b"Type3" not in pdf


def test_threads_drawing_at_once_get_the_same_bytes():
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: draw.__wrapped__(FOREST, "svg", "Title"), range(3)))) == 1


@pytest.mark.parametrize(
    ("value", "unit", "written"),
    [
        (0.9998, "share", ">99.9%"),
        (1, "share", "100.0%"),
        (0.0001, "share", "<0.1%"),
        (0.031, "gap", "+3.1"),
        (-0.002, "number", "0.00"),
        (-0.0042, "score", "−0.0042"),
    ],
)
def test_rounding_does_not_mislead(value, unit, written):
    assert formatting.figure(value, unit) == written
