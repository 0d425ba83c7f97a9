import pytest

from studies.models import Study
from tests.factories import make_member


@pytest.fixture
def start_reading(new_page, sign_in, live_server):
    """Call it with a member, or with a study for a new clinician: a new browser, at the study's entry."""
    pages = []

    def start(who, *, page=None, **options):
        member = make_member(who) if isinstance(who, Study) else who
        page = page or new_page(**options)
        pages.append(page)
        sign_in(page, member.user)
        page.goto(f"{live_server.url}/studies/{member.study.slug}/")
        return page

    yield start
    for page in pages:
        page.context.set_offline(True)  # a closing page saves its draft, and would race the emptying of the database
