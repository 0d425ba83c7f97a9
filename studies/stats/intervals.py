"""From a statistic's resampled values to a 95% interval. benchmarks/coverage.py measures them."""

import math

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, stdtr, stdtrit

from studies.stats.votes import Floats


def critical(freedom: float) -> float:
    return float(stdtrit(freedom, 0.975))


def by_t(value: float, variance: float, freedom: float, bounds: tuple[float, float]) -> tuple[float, float, float]:
    """The ends of a t interval, kept within bounds, and the two-sided p that the value is zero."""
    error = math.sqrt(variance)
    half, p = critical(freedom) * error, float(2 * stdtr(freedom, -abs(value) / error))
    return max(value - half, bounds[0]), min(value + half, bounds[1]), p


def by_arcsine(share: float, half_width: float) -> tuple[float, float]:
    """A symmetric interval for a share, laid on the scale arcsin √p, on which its variance is constant."""
    angle, reach = math.asin(math.sqrt(share)), half_width / (2 * math.sqrt(share * (1 - share)))
    return math.sin(max(angle - reach, 0)) ** 2, math.sin(min(angle + reach, math.pi / 2)) ** 2


def by_logit(share: float, half_width: float) -> tuple[float, float]:
    """The same on the scale of log odds, which is steeper near 0 and 1."""
    reach = half_width / (share * (1 - share))
    return float(expit(logit(share) - reach)), float(expit(logit(share) + reach))


def wilson(share: float, variance: float, cases: int) -> tuple[float, float]:
    """Wilson's interval at the effective sample size p(1 − p) / variance (after Korn and Graubard, 1998).

    It keeps its width at 0 and 1, where resampling has nothing to vary, and each case then counts once.
    """
    share = min(max(share, 0.0), 1.0)
    spread = share * (1 - share)
    size = spread / variance if variance > 1e-18 and spread > 1e-12 else cases
    pull = critical(cases - 1) ** 2 / size
    centre, half = share + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
    return (centre - half) / (1 + pull), (centre + half) / (1 + pull)


def adjusted_t(gap: float, variance: float, cases: int, units: int) -> tuple[float, float]:
    """A t interval for a difference of shares, with half a unit added at each of −1, 0, 0 and 1.

    This is Agresti and Min's (2005) adjustment, which keeps its width when the two sides seldom differ.
    """
    centre = gap * units / (units + 2)
    squares = variance * units**2 + units * (gap - centre) ** 2 + 1 + 2 * centre**2
    half = critical(cases - 1) * math.sqrt(squares) / (units + 2)
    return centre - half, centre + half


def bca(value: float, draws: Floats, jackknife: Floats) -> tuple[float, float]:
    """Efron's (1987) bias-corrected and accelerated percentiles, expanded for few cases (Hesterberg, 2015).

    The expansion takes its degrees of freedom from the jackknife's kurtosis, so that it widens the interval where
    a few cases carry the estimate.
    """
    draws = np.sort(draws)
    cases = len(jackknife)
    below = np.searchsorted(draws, [value - 1e-12, value + 1e-12]).mean() / len(draws)
    bias = ndtri(min(max(below, 0.02), 0.98))
    known = jackknife[~np.isnan(jackknife)]
    influence = known.mean() - known if len(known) else known
    squares = influence * influence
    total = squares.sum()
    acceleration, freedom = 0.0, cases - 1.0
    if total > 1e-24:
        acceleration = squares @ influence / (6 * total**1.5)
        freedom = min(freedom, 2 / max(squares @ squares / total**2 - 1 / cases, 1e-12))
    reach = bias + np.array([-1, 1]) * critical(freedom) * math.sqrt(cases / (cases - 1))
    levels = ndtr(bias + reach / np.maximum(1 - acceleration * reach, 1e-3))
    low, high = draws[np.rint(levels * (len(draws) - 1)).astype(int)]
    return float(low), float(high)


def percentiles(lower: Floats, higher: Floats, cases: int) -> tuple[float, float] | None:
    """The low end of one set of Bayesian bootstrap draws and the high end of another, expanded for few cases."""
    lower, higher = lower[~np.isnan(lower)], higher[~np.isnan(higher)]
    if not len(lower) or not len(higher):
        return None
    tail = ndtr(-critical(cases - 1) * math.sqrt((cases + 1) / (cases - 1)))
    below, above = round(tail * (len(lower) - 1)), round((1 - tail) * (len(higher) - 1))
    low, high = float(np.partition(lower, below)[below]), float(np.partition(higher, above)[above])
    return (low, high) if high - low > 1e-9 * max(1, abs(high)) else None
