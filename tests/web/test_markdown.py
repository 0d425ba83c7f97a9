import pytest

from studies.web.markdown import render_markdown


@pytest.mark.parametrize(
    ("text", "barred"),
    [
        ("<script>alert(1)</script>", "<script"),
        ("[a](javascript:alert(1))", "href"),
        ("![a](https://example.org/a.png)", "<img"),
        ("| a |\n|--:|\n| 1 |", "style"),
    ],
)
def test_nothing_runs_or_loads(text, barred):
    assert barred not in render_markdown(text)


def test_headings_stand_beneath_the_pages_own():
    assert render_markdown("# A\n## B\n- c").split() == ["<h2>A</h2>", "<h3>B</h3>", "<ul>", "<li>c</li>", "</ul>"]
