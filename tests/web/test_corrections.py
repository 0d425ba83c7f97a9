import pytest
from django.urls import reverse

from studies.services import lifecycle
from tests.factories import VISIT, make_member
from tests.web.visitor import open_study

pytestmark = pytest.mark.django_db


def test_a_correction_starts_from_the_read_and_makes_a_revision(visit):
    me = visit(make_member(open_study(questions=[VISIT, {"key": "dose", "kind": "quantity"}], ask_confidence=True)))
    read, typed = me.held, {"answer.visit": "yes", "answer.dose": "N/A", "reason.dose": "No weight", "confidence": "2"}
    me.send("submit", typed)
    assert "N/A (No weight)" in me.open("recent_reads").html
    assert me.get(reverse("read_correct", args=[read.pk])).filled() == list(typed.items())
    assert me.send("correct", {"answer.visit": "no"}, read).status == 422
    assert "Corrected" in me.send("correct", typed | {"answer.visit": "no"}, read).html
    history = read.answers.filter(question__key="visit").order_by("revision").values_list("value", "current")
    assert list(history) == [("yes", False), ("no", True)]


def test_a_locked_answer_stays_locked_in_a_correction(visit):
    me = visit(make_member(open_study(questions=[VISIT, {"key": "dose", "kind": "quantity", "stage": 2}])))
    read = me.held
    me.send("stage", {"stage": 1, "answer.visit": "yes"}).send("submit", {"answer.dose": "0"})
    assert me.get(reverse("read_correct", args=[read.pk])).filled() == [("answer.dose", "0")]


def test_a_closed_study_shows_no_read_again(visit):
    study = open_study()
    me = visit(make_member(study))
    read = me.held
    me.say()
    lifecycle.close_study(study, None)
    assert me.get(reverse("read_correct", args=[read.pk])).status == 409
    assert read.item.text not in me.html + me.open("recent_reads").html
