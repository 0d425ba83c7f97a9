"""The overview of the results fits two screens, however much the study has to show."""

import pytest
from playwright.sync_api import expect

from studies.analysis.figures.canvas import FONT_SIZE
from studies.services.results import metrics
from tests.admin.browsing import url
from tests.browser.reading import PHONE
from tests.support.factories import make_member, make_study
from tests.support.results import URGENT_VISIT, add_items, add_reads

pytestmark = pytest.mark.thorough

LONG = "Should the patient come to a clinic, urgent care or an emergency department within the next two days?"


def text_size(image):
    """In pixels, as the page shows it."""
    expect(image).not_to_have_js_property("naturalWidth", 0)
    scale = image.evaluate("one => Math.min(one.width / one.naturalWidth, one.height / one.naturalHeight)")
    return scale * FONT_SIZE * 96 / 72


@pytest.mark.django_db(transaction=True)
def test_a_study_with_many_models_has_its_finding_and_verdict_on_the_first_of_two_screens(
    new_page, sign_in, live_server
):
    study = make_study(questions=[URGENT_VISIT | {"text": LONG}], reads_per_item=2, simulated=True)
    add_items(study, range(12))
    models = {f"a-model-with-a-long-name-{number}": ("yn" * 6)[number:] + "y" * number for number in range(12)}
    add_reads(study, {"A": "yn" * 6, "B": "yn" * 5 + "nn"}, models)
    metrics.refresh_metrics(study)
    page = new_page()
    sign_in(page, make_member(study, "coordinator").user)
    page.goto(live_server.url + url("results", study))
    expect(page.locator("#found img")).not_to_have_js_property("naturalWidth", 0)
    assert page.evaluate("document.documentElement.scrollHeight") <= 2 * 768
    expect(page.locator(".finding")).to_be_in_viewport(ratio=1)
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    assert text_size(page.locator("#found img")) >= 12

    page.set_viewport_size(PHONE["viewport"])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    page.reload()
    assert text_size(page.locator("#found img")) >= 12
    page.get_by_role("link", name="Agreement", exact=True).click()
    assert text_size(page.locator(".block img").first) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    expect(page.get_by_role("table").first).to_be_hidden()
    page.get_by_text("The table").first.click()
    expect(page.get_by_role("table").first).to_contain_text("91.7%")
