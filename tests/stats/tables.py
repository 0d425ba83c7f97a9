"""Small tables of ratings for the tests of the statistics."""

import numpy as np
from hypothesis import strategies

from studies.stats.estimation import Measure, estimate
from studies.stats.resampling import Resampler
from studies.stats.votes import EMPTY, Scale, Votes

seeds = strategies.integers(0, 2**32 - 1)


def scale_of(options, level="nominal"):
    return Scale(tuple(str(number) for number in range(1, options + 1)), level)


def votes_of(rows, options=5, level="nominal"):
    """A row for each unit and a column for each rater, with ratings from 1, and 0 for none."""
    return Votes.from_matrix(scale_of(options, level), np.array(rows) - 1)


def from_cross_table(table, level="nominal"):
    """Two raters' labels, from the counts of their pairs of ratings."""
    first, second = np.repeat(np.indices(np.shape(table)).reshape(2, -1), np.ravel(table), axis=1)
    return tuple(Votes.from_matrix(scale_of(len(table), level), codes) for codes in (first, second))


def random_votes(seed, level="nominal", missing=0.3, raters=None):
    rng = np.random.default_rng(seed)
    shape, options = (rng.integers(15, 50), raters or rng.integers(2, 7)), rng.integers(2, 7)
    codes = np.where(
        rng.random(shape) < 0.5, rng.integers(options, size=(shape[0], 1)), rng.integers(options, size=shape)
    )
    codes = np.where(rng.random(shape) < missing, EMPTY, codes)
    codes[:2] = [[0], [1]]  # so that there are pairs, and variation
    values = tuple(str(value) for value in np.sort(rng.choice(30, options, replace=False)))
    return Votes.from_matrix(Scale(values, level), codes)


def column(votes, rater):
    return Votes.from_matrix(votes.scale, votes.codes[:, rater])


def estimated(statistic, cases=None, seed=0, **options):
    cases = np.arange(len(statistic.used)) if cases is None else cases
    return estimate(Measure(statistic, cases, **options), Resampler(cases.max() + 1, seed))
