"""How much a statistic owes to which clinicians happened to take part."""

from collections.abc import Callable

import numpy as np

from studies.stats.statistic import Statistic
from studies.stats.votes import EMPTY, Floats, Ints, Votes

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
    reduced = build(*(others if index == side else votes.take(units) for index, votes in enumerate(sides)))
    return _jackknife(whole, reduced.terms[:, counts], units[counts], alone.raters[counts, 0], weights)


def paired_rater_variance(
    build: Callable[..., Statistic], sides: tuple[Votes, ...], arms: tuple[int, int], weights: Floats | None = None
) -> tuple[float, float] | None:
    """As `rater_variance`, for a panel that is two of the sides, one for each arm. A rater leaves both at once."""
    whole = build(*sides)
    everyone = np.hstack([sides[index].raters for index in arms]).astype(np.int64)
    units, slots = np.nonzero((everyone != EMPTY) & whole.used[:, None])
    size = everyone.max(initial=0) + 1
    units, raters = np.divmod(np.unique(units * size + everyone[units, slots]), size)
    taken = [votes.take(units) for votes in sides]
    for index in arms:
        taken[index] = taken[index].where(taken[index].raters != raters[:, None])
    return _jackknife(whole, build(*taken).terms, units, raters, weights)


def _jackknife(
    whole: Statistic, reduced: Floats, units: Ints, raters: Ints, weights: Floats | None
) -> tuple[float, float] | None:
    """`reduced` has a column for each of the `units`: its terms without that one of the `raters`."""
    names, raters = np.unique(raters, return_inverse=True)
    if len(names) < MIN_RATERS:
        return None
    weights = np.ones(len(whole.used)) if weights is None else weights
    change = (reduced - whole.terms[:, units]) * weights[units]
    sums = (whole.terms @ weights)[:, None] + np.array([np.bincount(raters, term) for term in change])
    values = whole.evaluate(sums)
    if np.isnan(values).any():
        return None
    return float(values.var() * (len(names) - 1)), len(names) - 1.0
