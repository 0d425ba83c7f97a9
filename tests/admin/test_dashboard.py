import csv
import io
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from django.db import connection
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import fleiss_kappa

from studies import dashboard
from studies.dashboard.board import SIMULATED
from studies.dashboard.content import Content
from studies.models import Job, Results
from studies.services.jobs import control
from studies.services.results import metrics
from studies.services.setup import lifecycle
from tests.admin.browsing import text_of, url
from tests.support.factories import make_member, make_study
from tests.support.results import URGENT_VISIT, Page, add_items, add_reads, all_results, study_with, topic

pytestmark = pytest.mark.django_db

PANEL = {"A": "yyyynnnnyn", "B": "yyynnnnyyn", "C": "yynynnnnyy"}
LABELS = "yyyynnnnyn"
MODEL = {"llama": "yynnnnnyyn"}


def drawn_text(response):
    return [element.text for element in ElementTree.fromstring(response.content).findall(".//{*}text")]


def test_figures_match_independent_ones_and_come_with_interval_and_n(as_role):
    study = study_with(PANEL, MODEL)
    page = Page(all_results(as_role(study), study))
    votes = list(zip(*PANEL.values(), strict=True))
    pairwise = sum(one.count(own) for one, own in zip(votes, MODEL["llama"], strict=True)) / 30
    expected = {
        ("fleiss_kappa", "clinicians"): fleiss_kappa([[one.count("y"), one.count("n")] for one in votes]),
        ("percent_agreement", "clinicians"): 22 / 30,
        ("rate", "clinicians"): 15 / 30,
        ("rate_gap", "llama"): 0.4 - 0.5,
        ("pairwise_agreement", "llama"): pairwise,
        ("agreement_gap", "llama"): pairwise - 22 / 30,
        ("agreement", "llama"): 0.7,
        ("cohen_kappa", "llama"): cohen_kappa_score(list(LABELS), list(MODEL["llama"])),
    }
    for where, value in expected.items():
        assert float(page.cell(*where)["estimate"]) == pytest.approx(value), where
        assert " to " in page.cell(*where)["text"]
        assert "n = 10" in page.cell(*where)["text"]
    assert page.cell("percent_agreement")["text"].startswith("73.3% warning")
    assert page.cell("rate_gap", "llama")["text"].startswith("−10.0 points")
    assert page.cell("confusion", "llama", part="yes -> no")["text"].startswith("20.0% (2)")


@pytest.mark.parametrize(
    ("answers", "claim"),
    [
        ("ny" * 20, "less often than a second clinician does"),
        ("yn" * 20, "“m” isn't clearly better or worse than a second clinician"),
    ],
)
def test_the_opening_sentences_follow_the_interval(as_role, answers, claim):
    study = study_with({"A": "yn" * 20, "B": "yn" * 20}, {"m": answers})
    assert claim in text_of(all_results(as_role(study), study))


def test_unanimous_answers_give_undefined_with_the_reason(as_role):
    study = study_with({"A": "yyyy", "B": "yyyy"})
    response = all_results(as_role(study), study)
    assert Page(response).cell("fleiss_kappa")["text"].startswith("Undefined note")
    assert "Every answer is the same" in text_of(response)


@pytest.mark.parametrize(("common", "rare", "shown"), [("y", "n", "Yes 95.0%"), ("n", "y", "Yes 5.0%")])
def test_lopsided_answers_show_prevalence_and_say_why_kappa_is_low(as_role, common, rare, shown):
    study = study_with({"A": common * 19 + rare, "B": rare + common * 19})
    response = all_results(as_role(study), study)
    assert Page(response).cell("rate", label="Prevalence")["text"].startswith(shown)
    assert (
        float(Page(response).cell("gwet_ac1")["estimate"])
        > 0.8
        > 0
        > float(Page(response).cell("fleiss_kappa")["estimate"])
    )
    assert "AC1 expects less by chance" in text_of(response)


def test_balanced_answers_are_not_called_lopsided(as_role):
    study = study_with(PANEL)
    assert "lopsided" not in text_of(all_results(as_role(study), study))


def test_the_baseline_leads_and_other_arms_and_strata_are_a_choice_away(as_role):
    study = make_study(questions=[URGENT_VISIT], strata=["sex"])
    add_items(study, range(4), ["altered", "baseline"], lambda case: {"attr.sex": "FM"[case % 2]})
    add_reads(study, {"A": "nnnn"}, arm="altered")
    add_reads(study, {"B": "yyyn"})
    metrics.refresh_metrics(study)
    client = as_role(study)

    def rate(**scope):
        return float(Page(topic(client, study, "rates", **scope)).cell("rate")["estimate"])

    assert (rate(), rate(arm="altered"), rate(arm=""), rate(stratum="sex=M")) == (0.75, 0, 0.375, 0.5)
    assert topic(client, study, "rates", arm="absent").status_code == 404
    reached = set()
    for arm in ("baseline", "altered", ""):
        for stratum in ("", "sex=F", "sex=M"):
            cells = Page(client.get(url("results_metrics", study), {"arm": arm, "stratum": stratum})).cells
            reached |= {(c["metric"], c["question"], c["part"], arm, stratum, c["rater"], c["versus"]) for c in cells}
    assert reached == {row[:7] for row in metrics.metric_rows(study)}


def test_stale_figures_say_so_and_are_replaced_once_the_worker_has_run(as_role, work):
    study = study_with({"A": "yyyy"})
    client, address = as_role(study), url("results_topic", study, "rates")
    assert 'data-current="true"' in client.get(address).text
    add_reads(study, {"B": "nnnn"})
    stale = client.get(address)
    assert "the study has changed since. No worker is running" in text_of(stale)
    assert Page(stale).cell("rate")["estimate"] == "1.0"
    control.note_heartbeat("default")
    assert "The worker is bringing them up to date" in text_of(client.get(address))
    shown = {"shown": metrics.freshness(study).generation}
    Results.objects.update(rest_until=None)  # Or the worker would still be resting from the first pass.
    work()
    work()  # The labels, and at the next sweep the metrics.
    assert "Newer figures are ready" in client.get(url("results_freshness", study), shown).text
    assert Page(client.get(address)).cell("rate")["estimate"] == "0.5"


def test_an_overview_that_awaits_its_figures_does_not_say_that_nobody_has_answered(as_role):
    unread, read = make_study(cases=2), make_study()
    add_items(read, range(2))
    add_reads(read, {"A": "yn"})
    assert "once clinicians or a model have answered" in text_of(as_role(unread).get(url("results", unread)))
    assert "Answers have come in" in text_of(as_role(read).get(url("results", read)))


def test_without_a_worker_the_figures_can_be_computed_on_the_spot(as_role):
    study = make_study()
    add_items(study, range(2))
    add_reads(study, {"A": "yn"})
    client = as_role(study)
    assert "have not been computed yet" in text_of(all_results(client, study))
    assert 'data-current="true"' in client.post(url("results", study), follow=True).text
    assert Page(topic(client, study, "rates")).cell("rate")["estimate"] == "0.5"
    assert client.get(url("results_freshness", study), {"shown": 0}).headers["HX-Refresh"] == "true"


def test_a_failed_computation_is_reported(as_role, work, monkeypatch):
    study = make_study(cases=1)
    add_reads(study, {"A": " y"})
    monkeypatch.setattr("studies.analysis.results.Analysis.checks", lambda self: 1 / 0)
    work()
    work()
    assert study.jobs.filter(state=Job.State.FAILED).exists()
    assert "The last attempt failed" in text_of(all_results(as_role(study), study))


@pytest.mark.parametrize(("page", "most"), [(["results"], 12), (["results_topic", "agreement"], 10)])
def test_a_cached_page_reads_no_metric_and_no_read(page, most, as_role, django_assert_max_num_queries):
    """The overview also looks up the plan and the child studies."""
    study = study_with(PANEL, MODEL)
    client = as_role(study)
    address = url(page[0], study, *page[1:])
    client.get(address)
    sent = []  # Django's own log lacks the text of a statement that PostgreSQL has prepared.

    def note(execute, sql, *rest):
        sent.append(sql)
        return execute(sql, *rest)

    with django_assert_max_num_queries(most), connection.execute_wrapper(note):
        assert "73.3%" in client.get(address).text
    assert sent
    assert not [sql for sql in sent if "studies_metric" in sql or "studies_read" in sql]


def test_progress_counts_planned_reads_and_their_days(as_role):
    study = make_study(reads_per_item=2)
    add_items(study, range(3))
    add_reads(study, {"A": "yyy"}, submitted_at="2025-03-01T23:30:00Z")
    add_reads(study, {"B": "y"}, submitted_at="2025-03-09T00:10:00Z")
    add_reads(study, {"C": " y"})
    lifecycle.open_study(study, None)
    metrics.refresh_metrics(study)
    client = as_role(study)
    assert "5 of 6 planned reads are done, so the figures will still move" in text_of(all_results(client, study))
    days = client.get(url("results_figure", study, "progress", "time", "csv")).text.splitlines()
    assert days[1:] == ["01 Mar 2025,3,4", "09 Mar 2025,1,5"]
    assert "Planned" in drawn_text(client.get(url("results_figure", study, "progress", "time", "svg")))


def test_checks_and_the_stand_in_verdict_are_on_the_dashboard(as_role):
    study = study_with({"A": "yn" * 20, "B": "yn" * 20, "C": "y" * 40}, {"m": "ny" * 20})
    text = text_of(all_results(as_role(study), study))
    checks = metrics.check_rows(study)
    assert checks
    assert all(check.message in text for check in checks)
    assert "m does not pass the alternative annotator test at epsilon 0.2" in text


def test_the_stand_in_topic_is_left_out_without_a_model_and_else_says_what_is_missing(as_role):
    study = study_with(PANEL)
    assert "Stand-in" not in text_of(all_results(as_role(study), study))
    study = study_with({}, MODEL, reads_per_item=1)
    assert "no clinician has read these items" in text_of(topic(as_role(study), study, "stand-in"))


def test_every_figure_draws_and_says_that_its_reads_are_simulated(as_role):
    study = study_with(PANEL, MODEL, simulated=True)
    client = as_role(study, "researcher")
    page = Page(all_results(client, study))
    assert len(page.images) >= 7
    for address in page.images:
        assert SIMULATED in drawn_text(client.get(address)), address
    for ending, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("xlsx", b"PK")):
        download = client.get(url("results_figure", study, "agreement", "clinicians", ending))
        assert download.content.startswith(start)
        assert download.headers["Content-Disposition"].startswith('attachment; filename="simulated-')
    for address in (url("results_figure", study, "models", "reads", "csv"), url("results_metrics_file", study, "csv")):
        rows = list(csv.DictReader(io.StringIO(client.get(address).text)))
        assert {row["caution"] for row in rows} == {SIMULATED}
        gap = next(row for row in rows if row["metric"] == "agreement_gap")
        assert float(gap["estimate"]) == float(page.cell("agreement_gap", "llama")["estimate"])
    assert client.get(url("results_figure", study, "models", "reads", "eps")).status_code == 404
    assert client.get(url("results_figure", study, "models", "absent", "svg")).status_code == 404


def test_names_stay_text_in_pages_figures_and_sheets(as_role):
    name = r"=$\frac{<i>&$"
    study = study_with(PANEL, {name: MODEL["llama"]})
    client = as_role(study)
    response = all_results(client, study)
    assert "<i>" not in response.text
    assert "<i>" not in client.get(Page(response).cell("agreement_gap", name)["link"]).text
    texts = drawn_text(client.get(url("results_figure", study, "models", "reads", "svg")))
    assert name in texts
    assert SIMULATED not in texts
    assert f"'{name}" in client.get(url("results_figure", study, "models", "reads", "csv")).text


PAGES = ["results", "results_disputed", "results_metrics", "results_compare", "results_sample", "results_planning"]


def test_researchers_see_every_page_and_no_email_and_clinicians_see_none(as_role):
    study = study_with(PANEL, MODEL)
    make_member(study, email="private@example.org")
    researcher, outsider = as_role(study, "researcher"), as_role(make_study())
    clinician = as_role(study, "clinician")
    for name in PAGES:
        response = researcher.get(url(name, study))
        assert response.status_code == 200
        assert "private@" not in response.text
        assert outsider.get(url(name, study)).status_code == 404
        assert clinician.get(url(name, study), follow=True).status_code == 404


def test_an_empty_study_says_what_to_do_next_on_every_page(as_role):
    study = make_study()
    client = as_role(study)
    for name in PAGES[:-1]:
        assert 'class="empty"' in client.get(url(name, study)).text, name


def test_a_registered_section_is_shown_only_when_it_has_content(as_role, monkeypatch):
    def build(board):
        return Content(about="Arms moved.") if board.is_model("llama") else None

    monkeypatch.setattr(dashboard, "SECTIONS", {**dashboard.SECTIONS, "shifts": dashboard.Section("Shifts", build)})
    for study, shown in ((study_with(PANEL, MODEL), True), (study_with(PANEL), False)):
        assert ("Arms moved." in text_of(all_results(as_role(study), study))) == shown


def test_loading_the_pages_loads_no_heavy_library():
    code = (
        "import sys, django; django.setup(); from django.urls import reverse; reverse('admin:ratings');"
        "print(*sorted({'pandas', 'scipy', 'matplotlib', 'rapidfuzz'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ""
