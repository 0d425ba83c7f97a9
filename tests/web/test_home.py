import pytest

from studies.services import lifecycle
from tests.factories import make_member
from tests.web.visitor import Visitor, open_study

pytestmark = pytest.mark.django_db


def test_progress_counts_cases_and_keeps_to_the_cap(visit):
    open_study(title="Someone else's")
    me = visit(make_member(open_study(cases=4, arms_used=("baseline", "swapped")))).say()
    assert "1 read · up to 3 to go" in me.get("/").html
    assert "Someone else" not in me.html
    me.member.max_reads = 2
    me.member.save(update_fields=["max_reads"])
    assert "1 read · up to 1 to go" in me.get("/").html


def test_a_paused_study_says_so_and_offers_no_reading():
    study = open_study()
    lifecycle.pause_study(study, None)
    html = Visitor(make_member(study)).get("/").html
    assert "This study is paused" in html
    assert "Start reading" not in html


@pytest.mark.parametrize(("role", "led"), [("coordinator", True), ("researcher", True), ("clinician", False)])
def test_those_who_run_a_study_are_led_to_the_admin(role, led):
    study = open_study()
    assert (f'href="/admin/studies/{study.slug}/"' in Visitor(make_member(study, role)).get("/").html) == led


def test_a_stranger_is_asked_to_sign_in(client):
    assert client.get("/").url == "/accounts/login/?next=/"
