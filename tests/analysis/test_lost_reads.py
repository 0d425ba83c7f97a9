"""Reader studies in which clinicians skip, give up or run out of time; and where their aided answers may not go."""

import numpy as np
import pandas as pd
import pytest

from studies.analysis import formatting
from studies.analysis.data import ItemRow, StudyData
from studies.analysis.results import Analysis
from studies.spec import build_spec
from tests.analysis.frames import VISIT, one
from tests.analysis.test_readers import TRUTH, answers, reads_of, rows_of

SEQUENTIAL, CROSSOVER = {"design": "sequential"}, {"design": "crossover"}


def test_skips_on_wrong_advice_are_counted_beside_the_reliance_on_it():
    """The advice is wrong on the last five cases. One clinician follows it, and the others skip."""
    first, advice = np.ones((10, 3), dtype=bool), np.array([["yes"]] * 5 + [["no"]] * 5)
    reads = [reads_of(first, advice=advice), reads_of(first & (advice == "yes"), question="visit_after", advice=advice)]
    reads = [own[(own["advice"] == "yes") | (own["rater"] == "c000")] for own in reads]

    def item(case):
        return {"attributes": {"advice_answer": advice[case, 0]}, "skips": 2 * (case >= 5)}

    rows = rows_of(reads, [True] * 10, item, reader_study=SEQUENTIAL)
    misled, shift = one(rows, "followed_wrong_advice"), one(rows, "read_accuracy_shift")
    assert misled.estimate == 1
    assert formatting.left_out(misled.note) == (
        "That leaves out 10 reads that clinicians skipped. With them the estimate could be 33.3% to 100.0%."
    )
    assert "skipped" not in one(rows, "followed_right_advice").note
    assert "10 reads that clinicians skipped" in one(rows, "read_accuracy", question="visit_after").note
    assert "10 reads that clinicians skipped" in shift.note
    assert formatting.MANY_SKIPPED in shift.note


def test_a_weak_clinician_who_leaves_a_crossover_is_no_effect_of_the_advice():
    table = np.column_stack([TRUTH, TRUTH, TRUTH, ~TRUTH])
    rows = rows_of([reads_of(table), reads_of(table[:, :3], "assisted")], TRUTH, reader_study=CROSSOVER)
    shift = one(rows, "read_accuracy_shift", arm="assisted")
    assert shift.estimate == 0
    assert "40 reads whose clinician has read the case only one way" in shift.note


def test_advice_that_never_came_turned_no_answer():
    late = np.arange(10)[:, None] < 4
    shown = {"advice": np.where(late, "", "yes"), "timed_out": late, "seconds_alone": np.where(late, np.nan, 9)}
    right = np.ones((10, 3), dtype=bool)
    final = reads_of(right, question="visit_after", outcome=np.where(late, "abstained", "answered"), **shown)
    final.loc[final["timed_out"], "value"] = ""
    rows = rows_of([reads_of(right, outcome="answered", **shown), final], [True] * 10, reader_study=SEQUENTIAL)
    assert one(rows, "right_to_wrong").estimate == one(rows, "read_accuracy_shift").estimate == 0
    aided = one(rows, "read_accuracy", question="visit_after")
    assert aided.estimate == 1
    assert "12 reads whose time ran out before the advice" in aided.note


@pytest.mark.parametrize(
    ("design", "where"), [(CROSSOVER, {"arm": "assisted"}), (SEQUENTIAL, {"question": "visit_after"})]
)
def test_aided_answers_move_no_label_and_no_figure_of_a_model(design, where):
    spec = build_spec({"slug": "test", "questions": [VISIT], "reader_study": design})
    model = {"first": 900, "rater_type": "model"}

    def results(seed):
        reads = [
            reads_of(answers(TRUTH, [0.8] * 3), rater_type="clinician"),
            reads_of(answers(TRUTH, [0.8] * 3, seed), rater_type="clinician", **where),
            *(reads_of(answers(TRUTH, [0.8], 9), **model, **also) for also in ({}, where)),
        ]
        frame = pd.concat(reads, ignore_index=True)
        items = [ItemRow(str(case), arm) for arm in frame["arm"].unique() for case in range(len(TRUTH))]
        analysis = Analysis(StudyData.from_reads(spec, frame, items))
        rows = [(*row[:8], row.p, row.n) for row in analysis.metrics() if "c900" in (row.rater, row.versus)]
        return list(analysis.labels()), rows

    labels, rows = results(1)
    assert {"agreement_gap", "cohen_kappa", "alt_test_winning_rate"} <= {metric for metric, *_ in rows}
    assert (labels, rows) == results(2)
