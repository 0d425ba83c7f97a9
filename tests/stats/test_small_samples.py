"""Intervals allow for what a small or stratified sample happened not to hold."""

import numpy as np
import pytest
from scipy import stats

from studies.stats import agreement, comparison
from studies.stats.alpha import krippendorff_alpha
from studies.stats.alt_test import alt_test
from studies.stats.icc import intraclass
from studies.stats.statistic import mean_of
from tests.stats.tables import estimated, from_cross_table, votes_of


def test_a_high_kappa_from_few_cases_is_clear_of_zero():
    found = estimated(comparison.kappa(*from_cross_table([[11, 1], [1, 9]])))
    assert 0.35 < found.low < 0.6
    assert found.value < found.high < 1


@pytest.mark.parametrize(
    "build", [agreement.fleiss_kappa, krippendorff_alpha, lambda votes: intraclass(votes)["icc_2_1"]]
)
def test_a_rare_answer_that_never_met_itself_may_still_be_reliable(build):
    found = estimated(build(votes_of([[1, 1, 1]] * 28 + [[1, 1, 2], [2, 1, 1]], 2, "ordinal")))
    assert found.value < 0
    assert found.high > 0.5


def test_perfect_agreement_has_an_interval_that_narrows_with_the_cases():
    few, many = (estimated(agreement.fleiss_kappa(votes_of([[1, 1], [2, 2]] * n, 2))) for n in (10, 100))
    assert few.low < 0.85 < 0.95 < many.low < many.high == 1


def test_a_large_stratum_with_no_sampled_miss_is_not_taken_to_have_none():
    """40 of 50 drawn from 200 are urgent, and all are caught. None of 50 drawn from 1,800 is urgent."""
    urgent, weights = np.arange(100) < 40, np.repeat([4.0, 36.0], 50)
    found = estimated(mean_of(np.zeros(100), urgent, "share"), weights=weights)
    unseen = 36 * stats.gamma.ppf(0.975, 1)
    assert found.value == 0
    assert found.high == pytest.approx(unseen / (unseen + 160), abs=0.06)


def test_the_stand_in_test_weights_a_stratified_sample():
    """The model matches the clinicians on the 90 items that were sure to be drawn, and on none of the 10 others."""
    panel = votes_of([[1, 1, 1]] * 100, 2)
    model = votes_of([[1]] * 90 + [[2]] * 10, 2)
    given, weights = (model, np.ones(100, dtype=bool), panel, np.arange(100), 0.2), np.repeat([1.0, 9.0], [90, 10])
    assert alt_test(*given).passed
    weighted = alt_test(*given, weights)
    assert not weighted.passed
    assert weighted.advantage.weighted(weights) == pytest.approx(0.5)
