from studies.analysis.data import ItemRow
from studies.kinds import ItemFacts
from tests.analysis.frames import VISIT, analyse, labels_of, one, replied, said


def test_a_label_waits_for_n_reads_and_a_split_stays_a_split():
    analysis = analyse(
        said(1, "yes", "yes"), said(2, "yes", "no", "abstained"), said(3, "no", "abstained", "abstained")
    )
    assert labels_of(analysis) == [("", "incomplete"), ("", "split"), ("no", "single")]


def test_a_read_that_lacks_the_answer_still_counts_towards_n():
    analysis = analyse(said(1, "yes", "yes"), said(1, "", raters="c", question=""))
    assert labels_of(analysis) == [("yes", "unanimous")]


def test_extra_reads_change_the_label_and_never_the_agreement():
    planned = said(1, "yes", "no"), said(2, "no", "no")
    analysis = analyse(*planned, said(1, "no", raters="c", purpose="extra"), reads_per_item=2)
    assert labels_of(analysis) == [("no", "majority"), ("no", "unanimous")]
    assert one(analysis.metrics(), "percent_agreement").estimate == 0.5


def test_repeats_checks_and_excluded_reads_are_no_votes():
    others = (
        said(1, "no", repeat=2),
        said(1, "no", raters="c", excluded="late"),
        said(1, "no", raters="d", purpose="check"),
    )
    assert labels_of(analyse(said(1, "yes", "yes"), *others, reads_per_item=2)) == [("yes", "unanimous")]


def test_the_latest_adjudication_settles_the_clinicians_label_alone():
    decisions = said(1, "yes", "no", raters="zy", purpose="adjudication")
    analysis = analyse(said(1, "yes", "no", cohort="residents"), decisions, reads_per_item=2)
    assert labels_of(analysis) == [("no", "adjudicated")]
    assert labels_of(analysis, "residents") == [("", "split")]
    assert one(analysis.metrics(), "rate").estimate == 0.5


def test_a_cohort_with_its_own_n_does_not_wait_for_the_others():
    cohorts = [{"name": "students", "reads_per_item": 2}, {"name": "seniors", "reads_per_item": 1}]
    analysis = analyse(said(1, "yes", "yes", cohort="students"), cohorts=cohorts)
    assert (labels_of(analysis), labels_of(analysis, "students")) == ([("", "incomplete")], [("yes", "unanimous")])


def test_a_models_failures_stay_in_the_denominator_and_are_never_a_label():
    replies = [["yes", "yes", "filtered"], ["yes", "unparsed", "filtered"], ["filtered"] * 3, ["no"]]
    analysis = analyse(*(replied(case, *values) for case, values in enumerate(replies)))
    assert labels_of(analysis, "m") == [("yes", "majority"), ("", "split"), ("", "no_votes"), ("", "incomplete")]


def test_each_model_has_one_vote_in_its_panel_and_a_judge_has_none():
    judge = {"name": "judge", "endpoint": "e", "model": "x", "panel": False}
    votes = {"m": ["yes"] * 3, "n": ["no"], "o": ["no"], "judge": ["yes"]}
    reads = [replied(1, *values, model=name) for name, values in votes.items()]
    analysis = analyse(*reads, replied(2, "no", model="n"), models=[judge])
    assert labels_of(analysis, "models") == [("no", "majority"), ("", "incomplete")]


def test_first_of_says_where_each_label_came_from_and_is_not_compared_with_its_members():
    reads = said(1, "yes"), replied(1, "no"), replied(2, "no"), replied(3, "filtered"), replied(1, "no", model="n")
    analysis = analyse(*reads, reads_per_item=1, panels=[{"name": "best", "first_of": ["clinicians", "m"]}])
    rows = [(row.value, row.origin, row.status) for row in analysis.labels() if row.rater == "best"]
    assert rows == [("yes", "clinicians", "single"), ("no", "m", "single"), ("", "", "no_votes")]
    assert {(row.rater, row.versus) for row in analysis.metrics() if "best" in (row.rater, row.versus)} == {
        ("best", ""),
        ("n", "best"),
    }


def test_only_if_correct_filters_the_clinicians_labels_and_nothing_else():
    marks = {"key": "marks", "kind": "sentences", "consensus": {"only_if_correct": "visit"}}
    items = [
        ItemRow(case, facts=ItemFacts(sentences=1), keys=keys) for case, keys in (("1", {"visit": "yes"}), ("2", {}))
    ]
    reads = [replied(1, "no"), replied(1, "low", question="marks", part="1")]
    for case in (1, 2):
        reads += [said(case, "yes", "no", "no"), said(case, "high", "low", "low", question="marks", part="1")]
    analysis = analyse(*reads, items=items, questions=[VISIT, marks])
    assert labels_of(analysis, question="marks") == [("high", "single"), ("low", "majority")]
    assert labels_of(analysis, "m", "marks") == [("low", "single")]
    assert one(analysis.metrics(), "unanimous", question="marks").estimate == 0
    assert [(row.check, row.subject) for row in analysis.checks()] == [("missing_key", "marks")]


def test_a_rule_that_does_not_suit_gives_a_check_and_no_labels_while_other_metrics_stand():
    questions = [VISIT, {"key": "fit", "kind": "sliders", "options": ["a"], "consensus": "dawid_skene"}]
    questions += [{"key": "organ", "kind": "choice", "options": ["x", "y", "z"], "consensus": "mean"}]
    reads = [said(n, *values, question="fit", part="a") for n, values in enumerate([["10", "20"], ["90", "70"]])]
    analysis = analyse(
        *reads, said(0, "yes", "yes"), said(0, "x", "z", question="organ"), questions=questions, reads_per_item=2
    )
    assert {row.question for row in analysis.labels()} == {"visit"}
    assert [(row.check, row.subject) for row in analysis.checks()] == [
        ("consensus_unavailable", "fit"),
        ("consensus_unavailable", "organ"),
    ]
    assert one(analysis.metrics(), "krippendorff_alpha", question="fit", part="").estimate > 0.8
