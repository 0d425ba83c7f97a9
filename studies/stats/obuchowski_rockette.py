"""Intervals and tests where every clinician read every case (Obuchowski and Rockette, 1995; Hillis, 2007).

With dⱼ the figure of clinician j of R, s² their variance, and c the mean jackknife covariance over cases between two
clinicians' dⱼ: the variance is s²/R + max(c, 0), on (R − 1)(1 + R max(c, 0) / s²)² degrees of freedom.

A share's variance shrinks towards 0 and 1, so a study that came out too high is also too sure of itself. A share's
interval therefore takes in the one that the same variance gives on the arcsine scale, which reaches further inwards.
That stays close to the intervals that other programs publish. Near a bound it is not enough, and log odds are used.
"""

from collections.abc import Sequence

import numpy as np

from studies.stats.intervals import by_arcsine, by_logit, by_t, critical
from studies.stats.own_figures import OwnFigures, Term
from studies.stats.statistic import Estimate
from studies.stats.votes import Floats, Ints, Numbers

METHOD = "obuchowski_rockette"
NO_VARIANCE = 1e-20
NEAR_A_BOUND = 0.05


def is_crossed(terms: Sequence[Term]) -> bool:
    """Whether the same clinicians, two or more, read every unit of every term."""
    names, units = terms[0].figures.names, np.unique(terms[0].figures.units)
    return len(names) > 1 and all(
        np.array_equal(one.names, names) and np.array_equal(np.bincount(one.units), np.bincount(units) * len(names))
        for one in (term.figures for term in terms)
    )


def variance_and_freedom(between: Numbers, covariance: Numbers, raters: int) -> tuple[Numbers, Numbers]:
    """From s² and c. It takes arrays too, so that planning can simulate this very test."""
    own = np.maximum(between / raters, NO_VARIANCE / 10)
    total = own + np.maximum(covariance, 0)
    return total, (raters - 1) * (total / own) ** 2


def obuchowski_rockette(terms: Sequence[Term], cases: Ints, bounds: tuple[float, float]) -> Estimate | None:
    """For crossed, unweighted terms; `cases` is indexed by unit. None where the data show no variance."""
    values = np.sum([term.sign * term.figures.values for term in terms], axis=0)
    changes = np.sum([term.sign * _without_each_case(term.figures, cases) for term in terms], axis=0)
    size, raters = changes.shape
    changes = changes - changes.mean(axis=0)
    crossed = (changes.sum(axis=1) ** 2).sum() - (changes**2).sum()
    covariance = crossed * (size - 1) / size / (raters * (raters - 1))
    variance, freedom = variance_and_freedom(values.var(ddof=1), covariance, raters)
    if not variance > NO_VARIANCE:
        return None
    value, variance, freedom = float(values.mean()), float(variance), min(float(freedom), 1e9)
    low, high, p = by_t(value, variance, freedom, bounds)
    if bounds == (0, 1) and 0 < value < 1:
        rescaled = by_logit if min(value, 1 - value) < NEAR_A_BOUND else by_arcsine
        skewed = rescaled(value, critical(freedom) * variance**0.5)
        low, high = min(low, skewed[0]), max(high, skewed[1])
    n = len(np.unique(terms[0].figures.units))
    return Estimate(value, n, low, high, METHOD, p if len(terms) > 1 else None, low, high)


def _without_each_case(figures: OwnFigures, cases: Ints) -> Floats:
    """Cases by clinicians: how their figure changes without that case. NaN if it then has none of some class."""
    names, case = np.unique(cases[figures.units], return_inverse=True)
    cells = np.unique(figures.groups * len(names) + case, return_inverse=True)[1]
    rest = np.bincount(figures.groups)[figures.groups] - np.bincount(cells)[cells]
    changes = (figures.values[figures.owners] - figures.scores) / np.where(rest > 0, rest, np.nan)
    table = np.bincount(case * len(figures.names) + figures.owners, changes)
    return table.astype(float).reshape(len(names), -1)
