import numpy as np
import pytest
from scipy import stats

from studies.stats.alt_test import alt_test, best_constant
from studies.stats.ppi import ppi_rate
from tests.stats.tables import votes_of

CASES = np.arange(120)
EVERYWHERE = np.ones(120, dtype=bool)


def noisy(rng, truth, error, raters):
    return (truth[:, None] ^ (rng.random((len(truth), raters)) < error)) + 1


def by_the_paper(model, panel, score, epsilon):
    p, advantages = [], []
    for rater in range(panel.shape[1]):
        wins = []
        for label, row in zip(model, panel, strict=True):
            others = [value for other, value in enumerate(row) if other != rater and value]
            if row[rater] and others:
                ours, theirs = score(label, others), score(row[rater], others)
                wins.append((ours >= theirs, theirs >= ours))
        ours, theirs = np.array(wins, dtype=float).T
        p.append(stats.ttest_1samp(theirs - ours, epsilon, alternative="less").pvalue)
        advantages.append(ours.mean())
    return np.mean(stats.false_discovery_control(p, method="by") <= 0.05), np.mean(advantages)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("level", "score"),
    [
        ("nominal", lambda value, others: np.mean(np.equal(others, value))),
        ("interval", lambda value, others: -np.sqrt(np.mean(np.subtract(others, value) ** 2))),
    ],
)
def test_alt_test_matches_the_papers_steps_taken_one_by_one(level, score, seed):
    rng = np.random.default_rng(seed)
    answers = np.clip(rng.integers(1, 6, (120, 1)) + rng.integers(-1, 2, (120, 6)), 1, 5)
    model, panel = answers[:, 0], answers[:, 1:] * (rng.random((120, 5)) < 0.7)
    found = alt_test(votes_of(model, level=level), EVERYWHERE, votes_of(panel, level=level), CASES, 0.2)
    assert (found.winning_rate, found.advantage.value) == pytest.approx(by_the_paper(model, panel, score, 0.2))


def test_a_failure_is_a_loss_and_an_unread_item_is_dropped():
    rng = np.random.default_rng(0)
    truth = rng.random(120) < 0.5
    panel, model = votes_of(noisy(rng, truth, 0.1, 3), 2), votes_of((truth + 1) * (CASES < 70), 2)
    assert alt_test(model, CASES < 70, panel, CASES, 0.2).passed
    assert not alt_test(model, EVERYWHERE, panel, CASES, 0.2).passed


def test_clinicians_are_tested_on_thirty_cases_and_not_thirty_sentences():
    votes = votes_of([[1, 1, 2]] * 120, 2)
    found = alt_test(votes_of([1] * 120, 2), EVERYWHERE, votes, CASES // 6, 0.2)
    assert (found.tested, found.most_cases) == (0, 20)


@pytest.mark.parametrize(("prevalence", "passes"), [(0.5, False), (0.95, True)])
def test_a_constant_answer_passes_only_where_answers_are_lopsided(prevalence, passes):
    rng = np.random.default_rng(0)
    panel = votes_of(noisy(rng, rng.random(120) < prevalence, 0.1, 3), 2)
    assert best_constant(EVERYWHERE, panel, CASES, 0.2)[1].passed == passes


def test_ppi_follows_the_power_tuned_formula():
    rng = np.random.default_rng(1)
    truth = rng.random(2000) < 0.5
    predicted = (truth ^ (rng.random(2000) < 0.15)) * 1.0
    y, f, g = truth[:400] * 1.0, predicted[:400], predicted[400:]
    power = np.cov(y, f, bias=True)[0, 1] / ((1 + 400 / 1600) * predicted.var(ddof=1))
    value, error = (
        power * g.mean() + (y - power * f).mean(),
        np.sqrt((power * g).var() / 1600 + (y - power * f).var() / 400),
    )
    found = ppi_rate(np.where(np.arange(2000) < 400, truth, np.nan), predicted, np.arange(2000))
    assert (found.value, found.n) == (pytest.approx(value), 400)
    assert (found.low, found.high) == pytest.approx((value - 1.96 * error, value + 1.96 * error), abs=0.001)


def test_ppi_recovers_the_rate_from_a_biased_model_and_a_stratified_sample():
    rng, covered = np.random.default_rng(2), {"stratified": 0, "ignored": 0}
    for _ in range(200):
        truth = rng.random(1500) < 0.2
        predicted = (truth & (rng.random(1500) < 0.9)) | (rng.random(1500) < 0.15)
        strata = (truth ^ (rng.random(1500) < 0.1)).astype(int)
        drawn = np.where(rng.random(1500) < np.where(strata, 0.3, 0.05), truth, np.nan)
        for name, given in (("stratified", strata), ("ignored", None)):
            found = ppi_rate(drawn, predicted * 1.0, np.arange(1500), given)
            covered[name] += found.low <= 0.2 <= found.high
    assert covered["stratified"] >= 184
    assert covered["ignored"] < 50


def test_ppi_covers_the_rate_where_the_strata_are_a_good_models_own_labels():
    """Without the error in the strata's shares, about 75% of these intervals cover it."""
    rng, covered = np.random.default_rng(3), 0
    for _ in range(200):
        truth = rng.random(200) < 0.4
        predicted = truth ^ (rng.random(200) < 0.03)
        drawn = np.where(rng.random(200) < 0.5, truth, np.nan)
        found = ppi_rate(drawn, predicted * 1.0, np.arange(200), predicted.astype(int))
        covered += found.low <= 0.4 <= found.high
    assert covered >= 184


def test_ppi_is_undefined_where_a_stratum_has_no_sample():
    found = ppi_rate(np.array([1, 0, 1, np.nan, np.nan]), np.ones(5), np.arange(5), np.array([0, 0, 0, 1, 1]))
    assert found.value is None
    assert "A stratum" in found.note
