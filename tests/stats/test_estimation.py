import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from studies.stats import agreement, rates
from studies.stats.estimation import Measure, estimate_all
from studies.stats.resampling import Resampler
from studies.stats.significance import adjust
from studies.stats.statistic import mean_of
from tests.stats.tables import estimated, from_cross_table, random_votes, votes_of


def everywhere(values, shape="free"):
    return mean_of(np.asarray(values, dtype=float), np.ones(len(values), dtype=bool), shape)


def test_weights_are_poisson_counts_fixed_by_the_seed():
    weights = Resampler(300, 5).weights
    assert np.bincount(weights.ravel())[:4] / weights.size == pytest.approx(stats.poisson.pmf(range(4), 1), abs=0.003)
    assert (weights == Resampler(300, 5).weights).all()
    assert (weights != Resampler(300, 6).weights).any()


def test_an_estimate_is_the_same_alone_and_in_company():
    votes = random_votes(1, missing=0)
    cases = np.arange(len(votes))
    statistics = [rates.rate(votes, 0), agreement.fleiss_kappa(votes), agreement.specific_agreement(votes, 1)]
    together = estimate_all([Measure(one, cases) for one in statistics], Resampler(len(votes), 0))
    for statistic, found in zip(statistics, together, strict=True):
        assert (found.low, found.high) == pytest.approx((estimated(statistic).low, estimated(statistic).high))


@pytest.mark.parametrize("count", [0, 3, 60, 200])
def test_a_share_of_single_answers_gets_about_wilsons_interval_even_at_the_ends(count):
    found = estimated(everywhere(np.arange(200) < count, "share"))
    assert (found.low, found.high) == pytest.approx(proportion_confint(count, 200, method="wilson"), abs=0.004)


def test_a_mean_gets_about_scipys_bca_interval():
    values = np.random.default_rng(2).gamma(4, size=400)
    theirs = stats.bootstrap((values,), np.mean, n_resamples=5000, rng=0).confidence_interval
    found = estimated(everywhere(values))
    assert (found.low, found.high) == pytest.approx(tuple(theirs), abs=0.02)


def test_copies_of_a_unit_within_a_case_do_not_narrow_the_interval():
    votes = random_votes(4, missing=0)
    cases = np.tile(np.arange(len(votes)), 10)
    once, copied = estimated(agreement.fleiss_kappa(votes)), estimated(agreement.fleiss_kappa(votes.take(cases)), cases)
    assert (copied.low, copied.high, copied.n) == pytest.approx((once.low, once.high, once.n * 10))


def test_two_sides_that_never_differ_keep_an_interval_and_have_no_test():
    found = estimated(everywhere(np.zeros(40), "gap"), tested=True)
    assert found.low < -0.04 < 0.04 < found.high
    assert found.p is None


def test_a_gap_is_tested_by_the_paired_t_test():
    first, second = np.random.default_rng(0).integers(4, size=(2, 50)) / 3
    assert estimated(everywhere(first - second, "gap"), tested=True).p == pytest.approx(
        stats.ttest_rel(first, second).pvalue
    )


def test_lopsided_answers_and_few_cases_are_warned_of():
    varied = [[1, 1], [2, 2], [1, 2]]
    assert not estimated(agreement.fleiss_kappa(votes_of(varied * 20, 2))).warning
    assert "only 9 cases" in estimated(agreement.fleiss_kappa(votes_of(varied * 3, 2))).warning
    assert "commonest answer" in estimated(rates.score_gap(*from_cross_table([[99, 3], [0, 3]], "interval"))).warning


def test_a_figure_that_no_resample_moves_has_a_note_in_place_of_an_interval_without_width():
    found = estimated(everywhere([3] * 40))
    assert (found.value, found.low) == (3, None)
    assert "no interval" in found.note


@pytest.mark.parametrize(
    ("method", "expected"),
    [("holm", [0.03, 0.06, 0.06]), ("bonferroni", [0.03, 0.12, 0.09]), ("benjamini_hochberg", [0.03, 0.04, 0.04])],
)
def test_adjustment(method, expected):
    assert adjust([0.01, 0.04, 0.03], method) == pytest.approx(expected)
