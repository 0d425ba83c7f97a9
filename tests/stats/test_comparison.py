import numpy as np
import pytest
from hypothesis import given, settings
from sklearn import metrics

from studies.stats import accuracy, calibration, comparison, rates
from tests.stats.tables import column, estimated, from_cross_table, random_votes, seeds, votes_of


def test_kappa_matches_cohens_example():
    """Cohen (1968), table 1."""
    assert comparison.kappa(*from_cross_table([[88, 14, 18], [10, 40, 10], [2, 6, 12]])).value == pytest.approx(
        0.492, abs=5e-4
    )


@settings(max_examples=20)
@given(seeds)
def test_label_metrics_match_scikit_learn_on_the_shared_units(seed):
    votes = random_votes(seed, "ordinal", raters=2)
    ours, reference = column(votes, 0), column(votes, 1)
    given_, true = votes.codes[votes.given.all(axis=1)].T
    labels = range(len(votes.scale.values))
    table = metrics.confusion_matrix(true, given_, labels=labels)

    assert comparison.agreement(ours, reference).value == pytest.approx(metrics.accuracy_score(true, given_))
    assert comparison.kappa(ours, reference).value == pytest.approx(metrics.cohen_kappa_score(true, given_))
    weighted = metrics.cohen_kappa_score(true, given_, labels=labels, weights="quadratic")
    assert comparison.weighted_kappa(ours, reference).value == pytest.approx(weighted)
    assert accuracy.sensitivity(ours, reference, 1).value == pytest.approx(metrics.recall_score(true == 1, given_ == 1))
    assert accuracy.specificity(ours, reference, 1).value == pytest.approx(metrics.recall_score(true != 1, given_ != 1))
    assert accuracy.confusion(ours, reference, 0, 1).value == pytest.approx(table[0, 1] / len(true))

    weights = np.random.default_rng(seed).uniform(1, 9, len(votes))
    sampled = metrics.cohen_kappa_score(true, given_, sample_weight=weights[votes.given.all(axis=1)])
    assert estimated(comparison.kappa(ours, reference), weights=weights).value == pytest.approx(sampled)


def test_single_reads_are_compared_pair_by_pair_on_the_units_that_both_have():
    model = votes_of([[1, 1], [1, 2], [2, 0], [0, 0], [1, 0]], 2)
    panel = votes_of([[1, 1, 2], [2, 2, 2], [2, 0, 0], [1, 2, 1], [0, 0, 0]], 2)
    assert comparison.agreement(model, panel).value == pytest.approx((2 / 3 + 1 / 2 + 1) / 3)
    gap = comparison.agreement_gap(model, panel)
    assert (gap.value, gap.n) == (pytest.approx((2 / 3 - 1 / 3 + 1 / 2 - 1) / 2), 2)
    assert rates.rate_gap(model, panel, 0).value == pytest.approx((1 - 2 / 3 + 1 / 2 + 0) / 3)


def test_sides_with_no_unit_in_common_are_undefined():
    found = estimated(comparison.kappa(votes_of([1, 2, 0, 0]), votes_of([0, 0, 1, 2])))
    assert (found.value, found.n, found.note) == (None, 0, "The two sides have no unit in common.")


@pytest.mark.parametrize(("urgent", "under", "over"), [(2, 2 / 3, 1 / 3), (0, 1 / 3, 2 / 3)])
def test_triage_errors_follow_the_urgent_end_of_the_scale(urgent, under, over):
    reference, labels = votes_of([3, 2, 2, 1], 3, "ordinal"), votes_of([2, 1, 2, 3], 3, "ordinal")
    assert accuracy.under_triage(labels, reference, urgent).value == pytest.approx(under)
    assert accuracy.over_triage(labels, reference, urgent).value == pytest.approx(over)


def test_worst_case_counts_urgent_failures_as_under_triage():
    reference, labels = votes_of([2, 2, 2, 2, 1], 2), votes_of([2, 1, 0, 0, 0], 2)
    failed = np.array([True, False, True, False, True])
    worst = accuracy.under_triage(labels, reference, 1, failed)
    assert (accuracy.under_triage(labels, reference, 1).value, worst.value, worst.n) == (0.5, pytest.approx(2 / 3), 3)


def test_brier_score_matches_scikit_learn_for_two_options():
    rng = np.random.default_rng(3)
    chance = rng.random(60)
    true = rng.random(60) < chance
    given_ = votes_of((chance > 0.5) + 1, 2), np.maximum(chance, 1 - chance)[:, None], votes_of(true + 1, 2)
    assert calibration.brier_score(*given_).value == pytest.approx(metrics.brier_score_loss(true, chance))
    right = (chance > 0.5) == true
    assert calibration.overconfidence(*given_).value == pytest.approx(given_[1].mean() - right.mean())
    sure = given_[1][:, 0] >= 0.9
    statistic, stated = calibration.calibration_bin(*given_, 0.9, 1.0)
    assert (statistic.value, stated) == pytest.approx((right[sure].mean(), given_[1][sure].mean()))
