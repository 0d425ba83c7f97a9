import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit, softmax
from sklearn.linear_model import LogisticRegression

from studies.stats.bradley_terry import strengths_from_wins
from studies.stats.preference import Preferences
from studies.stats.rater_effects import Effects, Hierarchical, Mentat
from studies.stats.votes import EMPTY, Scale, Votes

SLIDER = Scale(tuple(map(str, range(101))), "interval", categorical=False)


def fitted(kind, ratings, ruled_out=()):
    """`ratings` is items by options by raters."""
    items, options, raters = (ratings := np.array(ratings)).shape
    votes, item = Votes.from_matrix(SLIDER, ratings.reshape(-1, raters)), np.repeat(np.arange(items), options)
    reads = item[:, None] * raters + np.arange(raters)
    return Preferences.fit(kind, votes, reads, item, np.isin(np.arange(len(item)), ruled_out))


def noisy(seed, items=6, options=3, raters=5, missing=0.1):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(items, options, raters)) * np.linspace(10, 40, raters)
    ratings = (np.clip(rng.uniform(40, 60, (items, options, 1)) + noise, 0, 100) // 5 * 5).astype(int)
    return np.where(rng.random(ratings.shape) < missing, EMPTY, ratings)


def wins_of(ratings):
    higher = (ratings[:, :, None] > ratings[:, None]) & (ratings[:, None] != EMPTY)
    item, winner, loser, rater = np.nonzero(higher)
    return item * ratings.shape[1] + winner, item * ratings.shape[1] + loser, rater


def test_strengths_match_the_baseball_example():
    """The American League East in 1987, against Baltimore (Agresti, Categorical Data Analysis, 2002, section 10.6)."""
    wins = [
        [0, 7, 9, 7, 7, 9, 11],
        [6, 0, 7, 5, 11, 9, 9],
        [4, 6, 0, 7, 7, 8, 12],
        [6, 8, 6, 0, 6, 7, 10],
        [6, 2, 6, 7, 0, 7, 12],
        [4, 4, 5, 6, 6, 0, 6],
        [2, 4, 1, 3, 1, 7, 0],
    ]
    (found,) = strengths_from_wins(np.array([wins], dtype=float), penalty=0)
    assert found - found[-1] == pytest.approx([1.58, 1.44, 1.29, 1.25, 1.11, 0.68, 0], abs=0.005)


def test_an_unbeaten_contestant_has_no_strength_without_a_penalty():
    wins = np.array([[[0, 5], [0, 0]], [[0, 3], [1, 0]]], dtype=float)
    unbeaten, ordinary = strengths_from_wins(wins, penalty=0)
    assert np.isnan(unbeaten).all()
    assert ordinary[0] - ordinary[1] == pytest.approx(np.log(3))
    assert np.isfinite(strengths_from_wins(wins)).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_plain_fit_is_a_penalised_logistic_regression(seed):
    ratings = noisy(seed, options=5, raters=3, missing=0.15)
    winners, losers, _ = wins_of(ratings)
    design = np.eye(30)[winners] - np.eye(30)[losers]
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10, max_iter=1000)
    theirs.fit(np.vstack([design, -design]), np.repeat([1, 0], len(design)))
    assert fitted(Effects, ratings).fitted.strengths == pytest.approx(theirs.coef_[0], abs=1e-5)


@pytest.mark.parametrize("kind", [Hierarchical, Mentat])
def test_fits_with_raters_reach_the_optimum_of_the_loss_as_written(kind):
    ratings = noisy(4, raters=8, missing=0)
    winners, losers, raters = wins_of(ratings)
    share = np.bincount(raters) / len(raters)

    def loss(x):
        strengths, first, second = x[:18], x[18:26], x[26:]
        gaps = strengths[winners] - strengths[losers]
        if kind is Mentat:
            return 5 * (x[18:] ** 2).sum() - log_expit((1 + first[raters]) * gaps + second[raters]).sum()
        slopes = np.exp(first) / (share @ np.exp(first))
        return strengths @ strengths / 2 + 2 * first @ first - log_expit(slopes[raters] * gaps).sum()

    bounds = [(None, None)] * 18 + [(-0.5, 1) if kind is Mentat else (None, None)] * 8 + [(-3, 3)] * 8
    best = minimize(loss, np.zeros(34), bounds=bounds, tol=1e-13, options={"maxfun": 100_000})
    ours = fitted(kind, ratings)
    assert not ours.unbounded.any()
    assert ours.probabilities == pytest.approx(softmax(best.x[:18].reshape(6, 3), axis=1).ravel(), abs=1e-4)


@pytest.mark.parametrize("kind", [Hierarchical, Mentat])
def test_an_items_influence_on_the_raters_is_what_leaving_it_out_changes(kind):
    ratings = noisy(1, items=150, options=4, missing=0)
    whole, rest = (fitted(kind, some) for some in (ratings, ratings[2:]))
    fit = whole.fitted
    influence = fit.pulls(whole.items[fit.comparisons.winners], 150)[:2].sum(axis=0) @ fit.sensitivity
    change = fit.effects.values(fit.parameters) - rest.fitted.effects.values(rest.fitted.parameters)
    assert np.abs(change - influence).max() < 0.2 * np.abs(change).max()


def test_an_option_that_never_wins_has_no_finite_optimum_without_a_penalty():
    ratings = [[[90, 50], [50, 90], [0, 0]], [[90, 10], [50, 50], [10, 90]]]
    found = fitted(Mentat, ratings)
    assert found.unbounded.tolist() == [True] * 3 + [False] * 3
    assert found.probabilities[:3] == pytest.approx([0.5, 0.5, 0], abs=1e-4)
    assert np.isnan(found.intervals[0][2])
    assert not fitted(Effects, ratings).unbounded.any()
    assert fitted(Mentat, ratings, ruled_out=[0, 1]).probabilities[:3].tolist() == [0, 0, 1]


def test_ruling_out_shares_the_probability_among_the_rest_but_never_takes_all():
    ratings = noisy(0, items=2, missing=0)
    before, after = (fitted(Effects, ratings, out).probabilities for out in ((), (0, 3, 4, 5)))
    assert after == pytest.approx([0, *before[1:3] / before[1:3].sum(), *before[3:]])


def test_intervals_narrow_with_raters_and_need_two():
    ratings = noisy(2, raters=40, missing=0)
    few, many = (fitted(Effects, ratings[:, :, ::step]) for step in (10, 1))
    for found in (few, many):
        assert ((found.intervals[0] < found.probabilities) & (found.probabilities < found.intervals[1])).all()
    assert np.ptp(many.intervals, axis=0).mean() < np.ptp(few.intervals, axis=0).mean() / 2
    assert np.isnan(fitted(Effects, ratings[:, :, :1]).intervals).all()


@pytest.mark.parametrize("kind", [Effects, Hierarchical, Mentat])
def test_ties_alone_are_a_toss_up_and_an_unrated_option_has_no_probability(kind):
    found = fitted(kind, [[[50, 20], [50, 20], [EMPTY, EMPTY]]])
    assert found.probabilities == pytest.approx([0.5, 0.5, np.nan], nan_ok=True)
    assert found.ambiguity[0] == 1
