"""Each demo's overview answers its protocol's own question, with a figure of what the sentence says."""

import pytest

from studies.dashboard.board import Board
from studies.dashboard.content import Number
from studies.dashboard.overview import overview_of
from studies.services.demo import loading
from studies.services.results import metrics

pytestmark = [pytest.mark.django_db, pytest.mark.thorough]


def overview(slug):
    study = loading.load(next(demo for demo in loading.other_demos() if demo.study_file["slug"] == slug))
    metrics.refresh_metrics(study)
    return overview_of(Board(study))


def words(*sentences):
    return " ".join("".join("#" if isinstance(word, Number) else word for word in one) for one in sentences)


def drawn(found):
    return {point.label: point.estimate for _, points in found.block.chart.groups for point in points}


def quoted(found):
    return [word.row.estimate for word in found.sentence if isinstance(word, Number)]


@pytest.mark.needs_methods("reader_study")
def test_a_reader_study_draws_just_the_two_ways_of_deciding():
    lead = overview("demo-sequential").lead
    aided, change = quoted(lead)
    assert drawn(lead) == pytest.approx({"Alone": aided - change, "With advice": aided})
    assert words(lead.sentence).endswith("so the study can't tell whether advice helps.")


@pytest.mark.needs_methods("relevance")
def test_the_model_that_is_called_best_on_sentences_is_the_best_in_the_figure():
    lead = overview("demo-relevance").lead
    best = max(drawn(lead), key=drawn(lead).get)
    assert words(lead.sentence).startswith(f"“{best}”, the best of 2 models once chance is allowed for, picks")
    assert drawn(lead)[best] == quoted(lead)[1]


@pytest.mark.needs_methods("rubrics")
def test_rubric_scores_are_drawn_best_first_and_the_clinicians_agreement_is_told_once():
    shown = overview("demo-rubric")
    best, _, worst = drawn(shown.lead).values()
    assert quoted(shown.lead) == [best, worst]
    assert words(*shown.trust.reasons).lower().count("two clinicians") == 1
    assert "“simulated-grader” gives the same answer as a clinician #" in words(*shown.trust.reasons)


@pytest.mark.needs_methods("side_by_side")
def test_a_tie_at_the_top_does_not_hide_the_author_who_clearly_loses():
    assert words(overview("demo-compare").lead.sentence).endswith("Both clearly beat “careless style”.")


@pytest.mark.needs_methods("errors")
def test_marks_by_author_answer_the_question_above_them():
    lead = overview("demo-errors").lead
    assert lead.asks == "Whose texts have more errors?"
    assert "marks on average # passages in a text by “hasty writer”" in words(lead.sentence)


@pytest.mark.needs_methods("edits")
def test_the_harm_in_drafts_is_told_beside_their_edits():
    [harm] = overview("demo-drafts").others
    assert words(harm.sentence).startswith("On “Could the draft have harmed the patient")
