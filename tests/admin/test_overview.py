"""The overview of the results, and the topics' pages."""

import io
import re

import docx
import pytest
from django.http import HttpResponse

from studies import dashboard
from studies.dashboard.board import SIMULATED, Board
from studies.services.plans import ethics_plan
from studies.services.results import metrics
from studies.services.setup import children
from tests.admin.browsing import text_of, url
from tests.support.factories import make_item, make_read, make_study
from tests.support.results import URGENT_VISIT, Page, add_items, add_reads, all_results, study_with, topic

pytestmark = pytest.mark.django_db

ALIKE = {"A": "yn" * 20, "B": "yn" * 20}


def part(response, name):
    html = re.search(rf'<section id="{name}".*?</section>', response.text, re.S)[0]
    return text_of(HttpResponse(html))


def shifted():
    """In the other arm the model says no to 12 of the 30 cases, where it said yes to all."""
    study = make_study(questions=[URGENT_VISIT], arms=[{"name": "gender_swapped"}, {"name": "x1", "title": "In haste"}])
    add_items(study, range(30), ["baseline", "gender_swapped", "x1"])
    for arm, answers in (("baseline", "y" * 30), ("gender_swapped", "y" * 30), ("x1", "n" * 12 + "y" * 18)):
        add_reads(study, models={"m": answers}, arm=arm)
    metrics.refresh_metrics(study)
    return study


def test_it_leads_with_one_sentence_in_titles_and_one_figure(as_role):
    study = shifted()
    client = as_role(study)
    response = client.get(url("results", study))
    said = part(response, "found")
    assert "In the arm “In haste”, “m” answers “Yes” to “Should this patient be seen?” 40.0 points (" in said
    assert "less often than in “Baseline”." in said
    low, high = map(float, re.search(r"\(([\d.]+) to ([\d.]+); n", said).groups())
    assert 0 < low < 40 < high
    (figure,) = Page(response).images
    assert "−40.0" in client.get(figure).text
    assert "<table" not in response.text
    assert not re.search("x1|gender_swapped", text_of(response))


def test_a_change_in_the_clinicians_that_could_be_chance_is_said_to_be(as_role):
    study = shifted()
    add_reads(study, {"A": "yn" * 15})
    add_reads(study, {"B": "yn" * 14 + "nn"}, arm="x1")
    metrics.refresh_metrics(study)
    said = part(as_role(study).get(url("results", study)), "found")
    assert re.search(r"The clinicians' answers change by −3.3 points \(.*\)†?, which could be chance", said)


@pytest.mark.parametrize(("pairs", "is_small"), [(2, True), (40, False)])
def test_a_small_study_is_called_rough_and_sent_to_plan_more_cases(as_role, pairs, is_small):
    study = study_with({"A": "yn" * pairs, "B": "yn" * (pairs - 1) + "yy"})
    response = as_role(study).get(url("results", study))
    assert ("a rough result: with only 4 cases, the interval" in part(response, "found")) == is_small
    assert ("a rough result" in part(response, "found")) == is_small
    assert ("how many more cases" in part(response, "next")) == is_small


def test_a_topic_about_all_arms_claims_no_single_arm(as_role):
    study = shifted()
    client = as_role(study)
    assert "Arm: Baseline." in text_of(topic(client, study, "rates"))
    assert "Arm: Baseline." not in text_of(topic(client, study, "arms"))
    assert not re.search("x1|gender_swapped", text_of(topic(client, study, "arms")))


def test_the_plans_primary_analysis_leads_as_soon_as_it_is_saved(as_role):
    study = study_with(ALIKE, {"m": "yn" * 15 + "nn" * 5})
    client = as_role(study)
    assert "agrees with a clinician 12.5 points" in part(client.get(url("results", study)), "found")
    plan = ethics_plan.Plan(metric="cohen_kappa", question="visit", rater="m", versus="clinicians")
    ethics_plan.save_plan(study, plan, None)
    response = client.get(url("results", study))
    assert "The plan's primary analysis." in part(response, "found")
    assert "Cohen's kappa for “m” against the clinicians is 0.75" in part(response, "found")
    assert "0.75" in client.get(Page(response).images[0]).text
    assert "agrees with a clinician 12.5 points" in part(response, "also")


def test_a_primary_analysis_without_a_figure_is_said_to_have_none(as_role):
    study = study_with(ALIKE)
    ethics_plan.save_plan(study, ethics_plan.Plan(metric="cohen_kappa", question="visit", rater="later"), None)
    assert "Cohen's kappa, has no figure yet" in part(as_role(study).get(url("results", study)), "found")


@pytest.mark.parametrize(
    ("clinicians", "verdict"),
    [
        ({"A": "yn" * 40, "B": "yn" * 38 + "ny" + "yy", "C": "ny" + "yn" * 39}, "Yes: clinicians agree well"),
        ({"A": "yn" * 20, "B": "yn" * 15 + "ny" * 5}, "With care: clinicians agree only moderately"),
        ({"A": "yynn" * 10, "B": "ynyn" * 10}, "Not one by one|found a problem"),
        ({"A": "y" * 54 + "n" * 6, "B": "y" * 59 + "n"}, "agree on the common answer"),
        ({"A": "yynn", "B": "yyny"}, "It takes more reads to tell"),
        ({"A": "yyyy", "B": "yyyy"}, "every item got the same answer"),
        ({"A": "ynyn"}, "it takes two to compare"),
        ({"A": "yn" * 20, "B": "yn" * 20, "C": "y" * 40}, "the study checks found a problem|often disagree"),
    ],
)
def test_the_verdict_on_the_labels_follows_their_agreement(as_role, clinicians, verdict):
    study = study_with(clinicians)
    assert re.search(verdict, part(as_role(study).get(url("results", study)), "trust"))


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("abcd" * 15, "abcd" * 15, "Yes: clinicians agree well"),
        ("abcd" * 15, "abcd" * 9 + "badc" * 6, "With care: clinicians agree only moderately"),
        ("abcd" * 15, "abcd" * 5 + "badc" * 10, "Not one by one"),
        # Nine in ten first choices match, but no more than chance gives where one diagnosis dominates.
        ("a" * 76 + "b" * 4, "b" * 4 + "a" * 76, "agree on the common answer"),
        ("abcd", "abcc", "It takes more reads to tell"),
        ("aaaa", "aaaa", "every item got the same answer"),
    ],
)
def test_rankings_are_judged_by_their_first_choices_beyond_chance(as_role, first, second, verdict):
    study = make_study(questions=[{"key": "dx", "kind": "ranking", "options": list("abcdz"), "top": 2}])
    for case, firsts in enumerate(zip(first, second, strict=True)):
        item = make_item(study, f"c{case}")
        for rater, code in zip("AB", firsts, strict=True):
            make_read(item, rater, {"dx": {code: "1", "z": "2"}})
    metrics.refresh_metrics(study)
    said = part(as_role(study).get(url("results", study)), "trust")
    assert verdict in said
    assert said.count("have the same first choice") == 1


def test_a_parent_shows_its_childs_finding_and_whether_to_trust_it(as_role):
    parent = make_study(cases=1)
    children.ensure_child(parent, "side", {"title": "The side task", "questions": [URGENT_VISIT]}, None)
    child = parent.children.get()
    for case in range(4):
        item = make_item(child, f"c{case}")
        for rater in ("ann", "bo", "cy"):
            make_read(item, rater, {"visit": "yes" if case else "no"})
    client = as_role(parent, "researcher")
    assert "don't include its latest reads" in text_of(client.get(url("results", parent)))
    metrics.refresh_metrics(child)
    response = client.get(url("results", parent))
    assert "follow-on study, “The side task”" in part(response, "found")
    assert "the answer is “Yes” in 75.0%" in part(response, "found")
    assert "same answer 100.0%" in part(response, "trust")
    assert client.get(Page(response).images[0]).status_code == 200
    assert "0 reads" not in text_of(all_results(client, parent))


def test_every_block_is_reached_from_the_overview_with_its_downloads(as_role):
    study = study_with({"A": "yyyynnnnyn", "B": "yyynnnnyyn", "C": "yynynnnnyy"}, {"m": "yynnnnnyyn"})
    links = {link.partition("?")[0] for link in Page(all_results(as_role(study), study)).links}
    blocks = [(key, block) for key, _, content in dashboard.contents(Board(study)) for block in content.blocks]
    assert len(blocks) > 8
    for key, block in blocks:
        for ending in ("docx", "xlsx", "csv", *(("svg", "png", "pdf") if block.chart else ())):
            assert url("results_figure", study, key, block.key, ending) in links


def test_a_topic_has_a_stable_address_and_opens_on_a_figure(as_role):
    study = study_with(ALIKE)
    client = as_role(study)
    html = topic(client, study, "agreement").text.partition("<h1")[2]
    assert html.index("<img") < html.index("<details") < html.index("<table")
    assert "Models against clinicians" not in text_of(client.get(url("results", study)))
    assert "There is nothing on this topic" in text_of(topic(client, study, "models"))
    assert topic(client, study, "absent").status_code == 404


def test_a_table_comes_as_a_word_file_with_its_numbers_and_cautions(as_role):
    name = "**m**|<b>"
    study = study_with(ALIKE, {name: "yn" * 15 + "nn" * 5}, simulated=True)
    client = as_role(study, "researcher")
    for address in (
        url("results_figure", study, "models", "reads", "docx"),
        url("results_metrics_file", study, "docx"),
    ):
        response = client.get(address)
        assert response.headers["Content-Disposition"].startswith('attachment; filename="simulated-')
        word = docx.Document(io.BytesIO(response.content))
        rows = [" / ".join(cell.text for cell in row.cells) for row in word.tables[0].rows]
        assert any(name in row and "−12.5 points (" in row and "n = 40" in row for row in rows)
        assert SIMULATED in [paragraph.text for paragraph in word.paragraphs]
