"""How much a statistic owes to which clinicians happened to take part."""

from collections.abc import Callable

import numpy as np

from studies.stats.statistic import Statistic
from studies.stats.votes import Floats, Votes

MIN_RATERS = 3


def rater_variance(
    build: Callable[..., Statistic], sides: tuple[Votes, ...], side: int, weights: Floats | None = None
) -> tuple[float, float] | None:
    """The delete-one-rater jackknife variance of `build(*sides)` over one side's raters, and its degrees of freedom.

    (R − 1) / R × Σ (θ without r − their mean)². Deleting a rater changes only the units that they read, so each θ is
    the whole's sums with those units' terms exchanged. None with too few raters. For means, whose terms are the same
    on any subset of the units.
    """
    whole = build(*sides)
    units, alone, others = sides[side].each_left_out
    counts = whole.used[units]
    names, raters = np.unique(alone.raters[counts, 0], return_inverse=True)
    if len(names) < MIN_RATERS:
        return None
    reduced = build(*(others if index == side else votes.take(units) for index, votes in enumerate(sides)))
    weights = np.ones(len(whole.used)) if weights is None else weights
    change = ((reduced.terms - whole.terms[:, units]) * weights[units])[:, counts]
    sums = (whole.terms @ weights)[:, None] + np.array([np.bincount(raters, term) for term in change])
    values = whole.evaluate(sums)
    if np.isnan(values).any():
        return None
    return float(values.var() * (len(names) - 1)), len(names) - 1.0
