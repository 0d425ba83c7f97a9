import pytest

from studies.models import Read
from studies.services import answers
from tests.factories import VISIT, make_item, make_member
from tests.web.visitor import open_study

pytestmark = pytest.mark.django_db


def test_practice_shows_the_key_only_after_the_answer(visit):
    study = open_study()
    make_item(study, "p1", use="practice", keys={"visit": "yes"}, feedback="Chest pain needs a visit.")
    me = visit(make_member(study))
    assert "Practice item" in me.html
    assert "Chest pain needs a visit." not in me.html
    me.say("no")
    assert "0 of 1 as expected" in me.html
    assert "Chest pain needs a visit." in me.html
    assert "Item 1" in me.open().html


@pytest.mark.parametrize(("said", "told"), [("yes", "You passed"), ("no", "reach the pass mark")])
def test_the_qualification_test_tells_its_result_and_no_key(visit, said, told):
    study = open_study()
    make_item(study, "q1", use="qualification", keys={"visit": "yes"})
    me = visit(make_member(study))
    assert "Qualification test" in me.html
    assert told in me.say(said).html
    assert "Expected" not in me.html


def test_an_adjudicator_must_give_a_reason(visit):
    study = open_study(cases=1, reads_per_item=2, questions=[VISIT | {"escalate": True}])
    for said in ("yes", "no"):
        visit(make_member(study)).say(said)
    me = visit(make_member(study, "adjudicator"))
    read = me.held
    assert me.filled() == []
    assert "1 split to decide" in me.get("/").html
    assert "Give the reason for your decision." in me.say("no").html
    assert "No split to decide" in me.say("no", comment="Stable for weeks").html
    assert answers.stored_answers(read)["visit"].reason == "Stable for weeks"
    assert Read.objects.counted().count() == 3


def test_an_adjudicator_decides_only_the_sentences_that_are_split(visit):
    study = open_study(cases=1, questions=[{"key": "r", "kind": "sentences", "escalate": True}])
    for marks in (["high", "low", "high"], ["high", "low", "low"], ["high", "high", "irrelevant"]):
        visit(make_member(study)).send("submit", {f"answer.r.{n}": mark for n, mark in enumerate(marks, 1)})
    me = visit(make_member(study, "adjudicator"))
    assert me.filled() == [("answer.r.1", "high"), ("answer.r.2", "low")]
    assert [f"Sentence {n}" in me.html for n in (1, 2, 3)] == [False, True, True]


def test_a_clinician_is_no_adjudicator(visit):
    assert visit(make_member(open_study()), "adjudicate").status == 403
