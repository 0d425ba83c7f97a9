import pytest

from tests.web.visitor import Visitor


@pytest.fixture
def visit(db):
    """Call it with a member, for a browser of theirs that has opened the study."""
    return lambda member, page="study_entry": Visitor(member).open(page)
