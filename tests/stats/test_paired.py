import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import mutual_info_score
from statsmodels.formula.api import wls
from statsmodels.stats.contingency_tables import SquareTable

from studies.stats import paired
from studies.stats.adjusted import adjusted_shift
from studies.stats.votes import EMPTY, Scale, Votes

YES_NO, THREE = Scale(("no", "yes")), Scale(("a", "b", "c"))
IS_YES = np.array([0.0, 1.0, 0.0])


def panel(rng, cases=60, raters=7, missing=0.55):
    codes = np.where(rng.random((cases, raters)) < missing, EMPTY, rng.integers(2, size=(cases, raters)))
    return Votes.from_matrix(YES_NO, codes)


def test_mcnemar_on_the_prime_ministers_ratings():
    """Agresti, Categorical Data Analysis (2nd edition), table 10.1: z = 4.17, so the statistic is 17.4."""
    assert paired.symmetry(np.array([[794, 150], [86, 570]])).value == pytest.approx(17.36, abs=0.005)


def test_two_options_get_the_exact_p():
    assert paired.symmetry(np.array([[9, 5], [1, 9]])).p == pytest.approx(2 * (1 + 6) / 2**6)


def test_bowker_matches_statsmodels_and_drops_empty_pairs_of_cells():
    full = np.array([[20, 5, 2], [9, 30, 4], [7, 1, 15]])
    theirs, ours = SquareTable(full).symmetry(), paired.symmetry(full)
    assert (ours.value, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert "on 1 degree of" in paired.symmetry(np.array([[3, 4, 0], [1, 3, 0], [0, 0, 3]])).note
    assert paired.symmetry(np.diag([4, 5])).value is None


def test_mutual_information_matches_scikit_learn_in_bits():
    rng = np.random.default_rng(0)
    before = rng.integers(3, size=80)
    after = np.where(rng.random(80) < 0.5, before, rng.integers(-1, 2, size=80))
    statistic = paired.mutual_information(Votes.from_matrix(THREE, before), Votes.from_matrix(THREE, after))
    assert statistic.value == pytest.approx(mutual_info_score(before[after >= 0], after[after >= 0]) / np.log(2))


def test_correlation_matches_scipy():
    x, y = np.random.default_rng(0).random((2, 30))
    used = x > 0.2
    assert paired.correlation(x, y, used, "", "").value == pytest.approx(pearsonr(x[used], y[used]).statistic)


def test_excess_flips_never_pair_a_clinician_with_themselves():
    """Three clinicians each keep their answer. Paired with themselves, the arm would seem to steady them."""
    votes = Votes.from_matrix(YES_NO, np.array([[1, 1, 0]]))
    assert paired.excess_flip(votes, votes, panel=True).value == pytest.approx(0)
    assert paired.excess_flip(votes, votes, panel=False).value == pytest.approx(4 / 9 - 2 / 3)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_adjusted_shift_is_the_full_regression_on_case_rater_and_arm(weighted):
    rng = np.random.default_rng(2)
    before, after = panel(rng), panel(rng)
    weights = rng.uniform(1, 3, 60) if weighted else np.ones(60)
    found, used = adjusted_shift(before, after, IS_YES, np.arange(60), weights if weighted else None)
    rows = [
        (case, rater, arm, votes.codes[case, rater], weights[case])
        for arm, votes in enumerate((before, after))
        for case, rater in np.argwhere(votes.given & used[:, None])
    ]
    frame = pd.DataFrame(rows, columns=["case", "rater", "arm", "yes", "weight"])
    model = wls("yes ~ arm + C(case) + C(rater)", frame, weights=frame["weight"])
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": frame["case"], "use_correction": False})
    assert found.value == pytest.approx(fit.params["arm"])
    assert 1.96 < (found.high - found.value) / fit.bse["arm"] < 2.15


def test_one_clinician_in_both_arms_is_too_few_to_adjust():
    codes = np.random.default_rng(3).integers(2, size=(30, 5))
    before, after = (
        Votes.from_matrix(YES_NO, np.where(own, codes, EMPTY)) for own in ([1, 1, 1, 0, 0], [0, 0, 1, 1, 1])
    )
    found, _ = adjusted_shift(before, after, IS_YES, np.arange(30))
    assert (found.value, found.note[:18]) == (None, "Only one clinician")
