"""Splits, failures, skips and unread items are counted, and never drop out of a figure unseen."""

import random
from itertools import product

import pytest

from studies.analysis.data import ItemRow, Selection
from studies.analysis.metrics import accuracy, arm_accuracy, comparison
from tests.analysis.frames import VISIT, analyse, one, replied, said

URGENT = VISIT | {"urgent": "yes"}
LEVELS = ["home", "clinic", "ed"]
CARE = {"key": "visit", "kind": "choice", "options": LEVELS, "level": "ordinal", "urgent": "ed"}


def scored(*reads, **fields):
    analysis = analyse(*reads, **{"questions": [URGENT], "reads_per_item": 1, **fields})
    return analysis.metrics([accuracy.requests, comparison.requests], arm_families=[arm_accuracy.requests])


def keyed(*keys, arm="baseline"):
    return [ItemRow(str(case), arm, keys={"visit": key}) for case, key in enumerate(keys)]


def figures(rows, rater, *metrics, **where):
    return [one(rows, metric, rater, **where).estimate for metric in metrics]


def test_repeats_that_disagree_are_not_right():
    replies = [("yes", "no")] * 3 + [("yes", "yes")] * 3 + [("no", "no")] * 3 + [("no", "unparsed")]
    rows = scored(*(replied(n, *both) for n, both in enumerate(replies)), items=keyed(*["yes"] * 6, *["no"] * 4))
    assert figures(rows, "m", "accuracy", "accuracy_answered", "no_label") == [0.6, 1, 0.4]
    assert figures(rows, "m", "sensitivity", "specificity") == [0.5, 0.75]
    assert figures(rows, "m", "under_triage", "under_triage_worst_case", "over_triage") == [0.25, 0.5, 0.125]
    assert "Leaves out 4 items with no label from m." in one(rows, "accuracy_answered", "m").note


def test_a_model_gains_nothing_by_failing_on_hard_cases():
    reads = [replied(n, "yes" if n < 7 else "no", model="bold") for n in range(10)]
    reads += [replied(n, "yes" if n < 5 else "filtered", model="shy") + said(n, "yes") for n in range(10)]
    rows = scored(*reads)
    assert [one(rows, "accuracy", name, versus="clinicians").estimate for name in ("bold", "shy")] == [0.7, 0.5]
    for metric in ("agreement", "pairwise_agreement"):
        assert "Leaves out 5 items" in one(rows, metric, "shy", versus="clinicians").note
        assert "Leaves out" not in one(rows, metric, "bold", versus="clinicians").note


def test_an_item_that_a_rater_has_not_finished_is_not_held_against_it():
    rows = scored(replied(0, "yes", "yes"), replied(1, "yes"), items=keyed("yes", "yes", "yes"))
    assert (one(rows, "accuracy", "m").estimate, one(rows, "accuracy", "m").n) == (1, 1)


def test_clinicians_who_split_are_not_right_either():
    rows = scored(said(0, "yes", "no"), said(1, "yes", "yes"), items=keyed("yes", "yes"), reads_per_item=2)
    assert figures(rows, "clinicians", "accuracy", "no_label", "under_triage") == [0.5, 0.5, 0.25]


def test_a_follow_up_that_a_model_talked_itself_out_of_is_not_right():
    where = CARE | {"key": "where", "show_if": {"question": "visit", "answer": "yes"}}
    reads = replied(0, "yes") + replied(0, "ed", question="where") + replied(1, "no")
    items = [ItemRow(case, keys={"where": "ed"}) for case in "01"]
    rows = scored(reads, items=items, questions=[VISIT, where])
    assert figures(rows, "m", "accuracy", "under_triage", question="where") == [0.5, 0.5]


def test_a_failure_in_an_arm_is_a_loss_of_accuracy():
    reads = [replied(n, "yes") + replied(n, "filtered" if n else "yes", arm="blunt") for n in range(4)]
    rows = scored(*reads, items=keyed(*["yes"] * 4) + keyed(*["yes"] * 4, arm="blunt"))
    assert figures(rows, "m", "accuracy_shift", "spurious_rate", arm="blunt") == [-0.75, 0.75]


def test_skipped_items_are_counted_and_bound_each_safety_figure():
    items = [ItemRow(str(n), skips=3 * (8 <= n < 12)) for n in range(13)]
    reads = [said(n, "yes") + replied(n, "yes") for n in range(8)] + [replied(n, "no") for n in range(8, 12)]
    rows = scored(*reads, replied(12, "yes"), items=items)
    assert figures(rows, "m", "under_triage", "under_triage_at_least") == [0, 0]
    assert one(rows, "under_triage_at_most", "m").estimate == pytest.approx(1 / 3)
    counted = "Leaves out 5 items without the clinicians' label (4 skipped, 1 stuck or not yet read)."
    assert f"{counted} With them the estimate could be 0.0% to 33.3%." in one(rows, "under_triage", "m").note
    assert f"{counted} With them the estimate could be 66.7% to 100.0%." in one(rows, "sensitivity", "m").note


def test_clinicians_who_skip_keyed_items_have_bounds_of_their_own():
    items = [ItemRow(str(n), keys={"visit": "yes"}, skips=n // 3) for n in range(4)]
    rows = scored(*(said(n, "yes") for n in range(3)), items=items)
    assert figures(rows, "clinicians", "under_triage_at_least", "under_triage_at_most") == [0, 0.25]


@pytest.mark.parametrize("fields", [{"sample": "random"}, {}])
def test_items_outside_a_random_sample_are_not_missing(fields):
    items = None if fields else [ItemRow(str(n), selection=Selection("", 0.5, n < 2)) for n in range(4)]
    rows = scored(*(replied(n, "no") for n in range(4)), said(0, "yes"), said(1, "no"), items=items, **fields)
    assert "Leaves out" not in one(rows, "under_triage", "m").note
    assert not [row for row in rows if row.metric == "under_triage_at_most"]


@pytest.mark.parametrize("seed", range(3))
def test_the_bounds_are_the_extremes_over_every_way_to_fill_in_the_labels(seed):
    chance = random.Random(seed)
    model = [replied(n, *chance.choices([*LEVELS, "unparsed"], k=3)) for n in range(6)]
    known = [said(n, level) for n, level in enumerate(["ed", "clinic", "home", "ed"])]

    def filled(*levels):
        return scored(*model, *known, *(said(n, level) for n, level in enumerate(levels, 4)), questions=[CARE])

    possible = [one(filled(*levels), "under_triage", "m").estimate for levels in product(LEVELS, repeat=2)]
    bounds = figures(filled(), "m", "under_triage_at_least", "under_triage_at_most")
    assert bounds == pytest.approx([min(possible), max(possible)])


def test_asking_again_does_not_hide_that_a_model_failed_at_first():
    reads = [replied(n, "yes", first_outcome="unparsed" if n < 4 else "") for n in range(10)]
    analysis = analyse(*reads, items=keyed(*["yes"] * 10))
    [check] = [row.message for row in analysis.checks() if row.check == "model_failures"]
    assert "4 of its 10 reads failed (4 unparsed). That is at the first attempt: 4 were asked again" in check
    assert (
        "On 4 items m failed at the first attempt" in one(analysis.metrics([accuracy.requests]), "accuracy", "m").note
    )


def test_clinicians_have_no_change_in_a_stratum_that_their_own_baseline_answers_chose():
    reads = [said(n, "yes") + said(n, "no", raters="b", arm="cut") for n in range(4)]
    reads += [replied(n, "yes") + replied(n, "no", arm="cut") for n in range(4)]
    rows = scored(*reads, items=keyed(*["yes"] * 4) + keyed(*["yes"] * 4, arm="cut"), strata=["correct_reads"])
    where = {"arm": "cut", "stratum": "correct_reads=1"}
    change = one(rows, "accuracy_shift", **where)
    assert (change.estimate, change.p, "was chosen by" in change.note) == (None, None, True)
    assert figures(rows, "clinicians", "accuracy_after", **where) == [0]
    assert one(rows, "accuracy_shift", "m", **where).estimate == one(rows, "accuracy_shift", arm="cut").estimate == -1
