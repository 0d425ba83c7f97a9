"""The dashboard leads with the figures that count every item, and says what the others leave out."""

import re

import pytest

from studies.models import Results
from studies.services.operations import sweep
from studies.services.reading import claims, submits
from studies.services.results import metrics
from studies.services.setup import lifecycle
from tests.admin.browsing import text_of
from tests.support.factories import make_member
from tests.support.results import Page, all_results, study_with

pytestmark = pytest.mark.django_db


def dashboard(client, study):
    metrics.refresh_metrics(study)
    client.force_login(make_member(study, "coordinator").user)
    return all_results(client, study)


def test_a_model_that_fails_is_not_shown_as_the_best(client):
    study = study_with({"A": "yyyyynnn", "B": "yyyyynnn"}, {"bold": "yyynnnnn", "shy": "yrrrrnnn"})
    response = dashboard(client, study)
    text = text_of(response)
    assert "“shy” gives the clinicians' label on 50.0%" in text
    assert "That leaves out 4 items with no answer from shy." in text
    assert "“bold”, the most clinician-like of 2 models, gives the clinicians' label on 75.0%" in text
    assert not re.search("“shy”, the most|is (for )?“shy”", text)
    assert text.index("Label against label") < text.index("One read against one read")
    assert Page(response).cell("no_label", "shy")["estimate"] == "0.5"


def test_skipped_and_stuck_items_stand_beside_under_triage(client):
    study = study_with({"A": "yyyy"}, {"m": "yyyynn"})
    lifecycle.open_study(study, None)
    member = make_member(study)
    for _ in range(2):
        submits.skip(member, claims.claim(member), "Too hard.")
    text = text_of(dashboard(client, study))
    counted = "That leaves out 2 items without the clinicians' label (2 skipped)."
    assert f"{counted} With them the estimate could be 0.0% to 33.3%." in text
    assert "no clinician left who can read them: 2 items" in text
    assert "2 items that clinicians skipped have no label" in text


def test_results_that_another_version_stored_are_not_current_and_the_sweep_replaces_them():
    study = study_with({"A": "yn"})
    Results.objects.update(version="0.1.0")
    assert not metrics.freshness(study).current
    sweep.sweep()
    assert study.jobs.filter(kind="aggregate").count() == 2
