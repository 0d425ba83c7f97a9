"""The statistics of reader studies, against published examples and other libraries."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from studies.stats import bland_altman, comparison, diagnostic, roc, subgroups
from studies.stats import obuchowski_rockette as crossed
from studies.stats.estimation import Measure, estimate
from studies.stats.own_figures import Term, as_statistic, less, own_means
from studies.stats.reader_planning import Variances, from_a_pilot, power
from studies.stats.resampling import Resampler
from studies.stats.statistic import mean_of
from studies.stats.votes import EMPTY, Votes
from tests.stats.tables import from_cross_table, scale_of


def long(table):
    """Units, raters and values, from a table of cases by raters."""
    return *np.indices(table.shape).reshape(2, -1), table.ravel()


def areas(table, positive):
    units, raters, ratings = long(table)
    return roc.own_areas(units, raters, ratings * 1.0, positive[units])


def test_the_area_and_the_points_of_hanley_and_mcneils_table():
    ratings = np.repeat(np.tile(np.arange(1, 6), 2), [33, 6, 6, 11, 2, 3, 2, 2, 11, 33])
    found = areas(ratings[:, None], np.arange(109) >= 58)
    assert found.value == pytest.approx(0.893, abs=5e-4)
    assert roc.point(found, ratings >= 4) == pytest.approx((44 / 51, 45 / 58))
    statistic, _ = as_statistic([Term(found)], "share")
    assert stats.sem(statistic.terms[1]) == pytest.approx(0.032, abs=0.002)


def test_each_raters_area_is_scikit_learns_with_ties_gaps_and_weights():
    rng = np.random.default_rng(0)
    positive, weights = rng.random(60) < 0.4, rng.uniform(1, 5, 60)
    table = np.where(rng.random((60, 4)) < 0.2, np.nan, np.rint(rng.normal(positive[:, None], 1, (60, 4))))
    table[positive, 3] = np.nan
    units, raters, ratings = long(table)
    found = roc.own_areas(units, raters, ratings, positive[units], weights[units])
    expected = [
        metrics.roc_auc_score(positive[read], table[read, n], sample_weight=weights[read])
        for n, read in enumerate(~np.isnan(table.T[:3]))
    ]
    assert found.values == pytest.approx(expected)


def test_many_ratings_give_few_cut_offs():
    assert len(roc.cut_offs(np.arange(1000.0))) == roc.MOST_CUT_OFFS
    assert roc.cut_offs(np.array([3, 1, np.nan, 2])).tolist() == [2, 3]


def test_hilliss_degrees_of_freedom_for_van_dykes_study():
    """From the mean square and covariances that Hillis, Berbaum and Metz (2008) give."""
    variance, freedom = crossed.variance_and_freedom(2 * 0.00055103, 2 * (0.00034407 - 0.00023903), 5)
    assert freedom == pytest.approx(15.26, abs=0.005)
    assert 2 * stats.t.sf(0.0438 / variance**0.5, freedom) == pytest.approx(0.0517, abs=5e-5)


def test_obuchowski_rockette_is_that_of_scikit_learns_areas_without_each_case():
    rng = np.random.default_rng(1)
    positive = np.arange(30) < 12
    before, after = (np.rint(rng.normal(positive * lift)[:, None] + rng.normal(size=(30, 4))) for lift in (1, 2))

    def shifts(kept):
        one, other = ([metrics.roc_auc_score(positive[kept], own[kept]) for own in t.T] for t in (after, before))
        return np.subtract(one, other)

    own = shifts(np.arange(30))
    covariances = np.cov([shifts(np.arange(30) != case) for case in range(30)], rowvar=False, ddof=0) * 29
    shared, between = covariances[~np.eye(4, dtype=bool)].mean(), own.var(ddof=1)
    error, freedom = (between / 4 + shared) ** 0.5, 3 * (1 + 4 * shared / between) ** 2
    found = crossed.obuchowski_rockette(less(areas(after, positive), areas(before, positive)), np.arange(30), (-1, 1))
    assert shared > 0
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, freedom, own.mean(), error))
    assert found.p == pytest.approx(2 * stats.t.sf(abs(own.mean()) / error, freedom))


def test_one_missing_read_is_not_fully_crossed():
    table = np.ones((5, 3))
    assert crossed.is_crossed([Term(own_means(*long(table)))])
    table[2, 1] = np.nan
    assert not crossed.is_crossed([Term(own_means(*long(table)))])


def test_altman_and_blands_liver_scans():
    labels, reference = from_cross_table([[54, 27], [32, 231]])
    given, read = (labels, reference, 1), np.ones(344, dtype=bool)
    said, truth = labels.codes[:, 0], reference.codes[:, 0]
    ratios = [diagnostic.likelihood_ratio(*given, read, positive).value for positive in (True, False)]
    assert ratios == pytest.approx(metrics.class_likelihood_ratios(truth, said))
    assert ratios[0] == pytest.approx(2.41, abs=0.005)
    assert diagnostic.predictive_value(*given).value == pytest.approx(231 / 263)
    assert diagnostic.predictive_value(*given, positive=False).value == pytest.approx(54 / 81)
    assert diagnostic.f1(*given, read).value == pytest.approx(metrics.f1_score(truth, said))


def test_f1_counts_a_positive_case_without_a_label_as_missed():
    labels, reference = (Votes.from_matrix(scale_of(2), np.array(one)) for one in ([1, EMPTY, 0], [1, 1, 0]))
    assert diagnostic.f1(labels, reference, 1, np.ones(3, dtype=bool)).value == pytest.approx(2 / 3)


def test_bland_and_altmans_peak_flows():
    wright = np.array([494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427.0])
    mini = np.array([512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451])
    differences = np.append(wright - mini, np.nan)
    limits = [bland_altman.limit_of_agreement(differences, sign).value for sign in (-1, 1)]
    assert bland_altman.mean_difference(differences).value == pytest.approx(-2.1, abs=0.05)
    assert limits == pytest.approx([-2.1 - 1.96 * 38.8, -2.1 + 1.96 * 38.8], abs=0.1)
    assert bland_altman.mean_absolute_error(differences).value == pytest.approx(
        metrics.mean_absolute_error(wright, mini)
    )


def test_linear_weighted_kappa_of_the_xeromammograms():
    """Altman (1991), from Boyd and others (1982)."""
    first, second = from_cross_table([[21, 12, 0, 0], [4, 17, 1, 0], [3, 9, 15, 2], [0, 0, 0, 1]], "ordinal")
    found = comparison.linear_weighted_kappa(first, second).value
    assert found == pytest.approx(0.57, abs=0.005)
    assert found == pytest.approx(metrics.cohen_kappa_score(first.codes[:, 0], second.codes[:, 0], weights="linear"))


@pytest.mark.parametrize(("spread", "pooled"), [(3, False), (0, True)])
def test_two_strata_are_compared_by_the_more_cautious_t_test(spread, pooled):
    rng, first = np.random.default_rng(0), np.arange(50) < 10
    changes = np.where(first, rng.normal(0, spread, 50), rng.normal(1, 1, 50))
    statistic = subgroups.between(mean_of(changes, np.ones(50, dtype=bool)), first, ~first)
    found = estimate(Measure(statistic, np.arange(50), tested=True, first_group=first), Resampler(50, 0))
    summaries = [(one.mean(), one.std(ddof=1), len(one)) for one in (changes[first], changes[~first])]
    assert found.p == pytest.approx(stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=pooled).pvalue)


@pytest.mark.parametrize("parallel", [False, True])
def test_a_large_pilot_gives_back_the_planted_variances(parallel):
    rng = np.random.default_rng(0)
    own, noise = rng.normal(0, 1, (2, 1, 300)), rng.normal(0, 3, (2, 400, 300))
    after = own[0] + rng.normal(0, 2, (400, 1)) + noise[0]
    units, raters, before = long((own[1] + noise[1]) * parallel)
    terms = less(own_means(*long(after)), own_means(units, raters + 300 * parallel, before))
    assert from_a_pilot(terms, np.arange(400)) == pytest.approx((1, 4, 9), rel=0.15)


def test_with_only_the_clinicians_variance_the_power_is_a_t_tests():
    from statsmodels.stats.power import TTestIndPower, TTestPower

    variances = Variances(1, 0, 0)
    assert power(0.8, variances, 12, 50, False, bounded=False) == pytest.approx(
        TTestPower().power(0.8, 12, 0.05), abs=0.02
    )
    assert power(0.8, variances, 25, 6, True, bounded=False) == pytest.approx(
        TTestIndPower().power(0.8, 25, 0.05), abs=0.02
    )


def test_a_crossed_share_takes_in_the_arcsine_interval():
    """Clinicians who differ only among themselves: the variance is that of their own shares."""
    right = np.arange(40)[:, None] % 10 != np.arange(4)
    right[4:10, 0] = False
    own = right.mean(axis=0)
    found = crossed.obuchowski_rockette([Term(own_means(*long(right)))], np.arange(40), (0, 1))
    low, high = stats.t.interval(0.95, 3, own.mean(), stats.sem(own))
    on_the_scale = stats.sem(own) / (2 * np.sqrt(own.mean() * (1 - own.mean())))
    inward = np.sin(stats.t.interval(0.95, 3, np.arcsin(np.sqrt(own.mean())), on_the_scale)[0]) ** 2
    assert (found.low, found.high) == pytest.approx((inward, high))
    assert found.low < low
    mirrored = crossed.obuchowski_rockette([Term(own_means(*long(~right)))], np.arange(40), (0, 1))
    assert (mirrored.low, mirrored.high) == pytest.approx((1 - found.high, 1 - found.low))


def test_near_its_ceiling_a_crossed_share_takes_in_the_logit_interval():
    right = np.ones((100, 4), dtype=bool)
    right[np.arange(8), [0, 0, 0, 0, 1, 1, 2, 3]] = False
    own = right.mean(axis=0)
    found = crossed.obuchowski_rockette([Term(own_means(*long(right)))], np.arange(100), (0, 1))
    log_odds = stats.t.interval(0.95, 3, np.log(98 / 2), stats.sem(own) / (0.98 * 0.02))[0]
    assert (found.low, found.high) == pytest.approx((stats.logistic.cdf(log_odds), 1))
