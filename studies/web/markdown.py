"""A coordinator's Markdown as HTML that runs nothing and loads nothing."""

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

_parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")


def render_markdown(text: str) -> SafeString:
    """Raw HTML stays text. The top heading becomes an h2, beneath the page's own."""
    return as_html(_parser, _parser.parse(text), top_heading=2)


def as_html(parser: MarkdownIt, tokens: list[Token], top_heading: int) -> SafeString:
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + top_heading, 6)}"
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the content policy would refuse
    return mark_safe(parser.renderer.render(tokens, parser.options, {}))
