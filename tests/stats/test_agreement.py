from itertools import permutations

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from statsmodels.stats import inter_rater

from studies.stats import agreement
from studies.stats.alpha import krippendorff_alpha
from studies.stats.resampling import Resampler
from studies.stats.votes import EMPTY, Scale, Votes
from tests.stats.tables import estimated, from_cross_table, random_votes, seeds, votes_of

# Krippendorff, Computing Krippendorff's Alpha-Reliability (2011): four observers, twelve units.
KRIPPENDORFF = np.transpose(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, 0, 0, 0],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, 0, 3],
        [0, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, 0],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, 0],
    ]
)
LEVELS = ["nominal", "ordinal", "interval", "ratio"]


@pytest.mark.parametrize(("level", "published"), list(zip(LEVELS, [0.743, 0.815, 0.849, 0.797], strict=True)))
def test_alpha_matches_krippendorffs_example(level, published):
    alpha = krippendorff_alpha(votes_of(KRIPPENDORFF, level=level))
    assert (round(alpha.value, 3), alpha.n) == (published, 11)


@pytest.mark.parametrize("level", LEVELS)
@given(seeds)
def test_alpha_matches_the_package_with_missing_reads_and_in_a_resample(level, seed):
    votes = random_votes(seed, level)
    alpha, counts = krippendorff_alpha(votes), votes.counts.T.astype(int)
    settings = {"value_domain": votes.scale.numbers[:-1], "level_of_measurement": level}
    assert alpha.value == pytest.approx(krippendorff.alpha(reliability_data=votes.numbers.T, **settings))

    weights = Resampler(len(votes), seed, draws=1).weights[:, 0] + (np.arange(len(votes)) < 2)
    resampled = krippendorff.alpha(value_counts=counts.repeat(weights, axis=0), **settings)
    assert alpha.weighted(weights) == pytest.approx(resampled)


def test_alpha_on_measurements_keeps_its_precision_and_passes_over_answers_that_are_no_number():
    small = np.array([[1, 2, 1], [4, 4, 5], [7, 6, EMPTY], [2, 3, 2]])
    scale = Scale((*(str(10**9 + number) for number in range(8)), "N/A"), "interval", categorical=False)
    votes = Votes.from_matrix(scale, np.where(small == EMPTY, 8, small))
    expected = krippendorff.alpha(np.where(small == EMPTY, np.nan, small).T, level_of_measurement="interval")
    assert krippendorff_alpha(votes).value == pytest.approx(expected)


@given(seeds)
def test_fleiss_kappa_matches_statsmodels_on_complete_tables(seed):
    votes = random_votes(seed, missing=0)
    assert agreement.fleiss_kappa(votes).value == pytest.approx(inter_rater.fleiss_kappa(votes.counts.T))


@given(seeds)
def test_coefficients_match_a_count_of_pairs_with_missing_reads(seed):
    votes = random_votes(seed, "ordinal")
    q, units = len(votes.scale.values), [[code for code in row if code != EMPTY] for row in votes.codes.tolist()]
    pairs = [list(permutations(unit, 2)) for unit in units if len(unit) > 1]
    shares = np.array([np.mean([unit.count(code) / len(unit) for unit in units if unit]) for code in range(q)])

    def observed(credit):
        return np.mean([np.mean([credit(*pair) for pair in unit]) for unit in pairs])

    def near(first, second):
        return 1 - ((first - second) / (q - 1)) ** 2

    same, spread = observed(np.equal), shares @ (1 - shares)
    weights = sum(near(first, second) for first in range(q) for second in range(q))
    for statistic, agreed, chance in [
        (agreement.percent_agreement, same, 0),
        (agreement.fleiss_kappa, same, shares @ shares),
        (agreement.gwet_ac1, same, spread / (q - 1)),
        (agreement.gwet_ac2, observed(near), weights / (q * (q - 1)) * spread),
    ]:
        assert statistic(votes).value == pytest.approx((agreed - chance) / (1 - chance))
        assert statistic(votes).n == len(pairs)
    assert agreement.unanimous(votes).value == pytest.approx(np.mean([len(set(u)) == 1 for u in units if len(u) > 1]))


def test_gwets_paradox_has_high_agreement_and_a_negative_kappa():
    """Gwet (2008), table 3."""
    first, second = from_cross_table([[118, 5], [2, 0]])
    votes = Votes.from_matrix(first.scale, np.hstack([first.codes, second.codes]))
    assert agreement.percent_agreement(votes).value == pytest.approx(0.944)
    assert agreement.fleiss_kappa(votes).value == pytest.approx(-0.0288, abs=1e-4)
    assert agreement.gwet_ac1(votes).value == pytest.approx(0.9408, abs=1e-4)
    assert agreement.specific_agreement(votes, 0).value == pytest.approx(2 * 118 / (2 * 118 + 7))
    assert agreement.specific_agreement(votes, 1).value == 0


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("statistic", [agreement.fleiss_kappa, krippendorff_alpha])
def test_unanimous_data_and_raters_who_never_meet_are_undefined_with_the_reason(statistic, level):
    same = estimated(statistic(votes_of([[3, 3, 3]] * 30, level=level)))
    assert (same.value, same.n) == (None, 30)
    assert "Every answer is the same" in same.note

    apart = estimated(statistic(votes_of([[1, 0], [2, 0], [0, 1], [0, 2]], level=level)))
    assert (apart.value, apart.n) == (None, 0)
    assert "two or more reads" in apart.note
