"""Prediction-powered inference for a rate (Angelopoulos and others, 2023), with power tuning."""

import math

import numpy as np
from scipy.special import ndtri

from studies.stats.estimation import FEW_CASES
from studies.stats.statistic import Estimate
from studies.stats.votes import Floats, Ints

#: The normal interval needs this many sampled cases on the rarer side of the rate.
FEW_EVENTS = 10


def ppi_rate(truth: Floats, predicted: Floats, cases: Ints, strata: Ints | None = None) -> Estimate:
    """The rate that clinicians would give over all units, from their shares on a random sample and a model's on all.

    `truth` is NaN outside the sample. With n sampled units (Y, f) and N others (g):
    λ = Cov(Y, f) / ((1 + n/N) Var(f and g)), clipped to [0, 1]; the estimate is λ mean(g) + mean(Y − λf), and its
    variance Var(λg)/N + Var(Y − λf)/n. Strata are estimated apart and combined by their shares of the units. Each
    unit's part in the error is summed by case before it is squared, so that units of one case may be correlated.
    """
    strata = np.zeros(len(truth), dtype=int) if strata is None else strata
    sampled = ~np.isnan(truth)
    n = int(sampled.sum())
    value, influence, sizes = 0.0, np.zeros(len(truth)), []
    for stratum in np.unique(strata):
        inside = strata == stratum
        sizes.append(len(np.unique(cases[inside & sampled])))
        if sizes[-1] < 2 and not sampled[inside].all():
            where = "A stratum has" if (~inside).any() else "There are"
            return Estimate(
                None, n, note=f"{where} fewer than two sampled cases that clinicians and the model have read."
            )
        part, errors = _within(truth[inside], predicted[inside])
        value += inside.mean() * part
        influence[inside] = inside.mean() * errors
    if not n:
        return Estimate(None, 0, note="No sampled case has been read by both clinicians and the model.")
    half = ndtri(0.975) * math.sqrt((np.bincount(cases, influence) ** 2).sum())
    value = min(max(float(value), 0.0), 1.0)
    if half < 1e-12:
        return Estimate(value, n, note="The sampled answers do not vary, so there is no interval.")
    warning = ""
    if min(sizes) < FEW_CASES:
        warning = (
            f"with only {min(sizes)} sampled cases{' in a stratum' * (len(sizes) > 1)}, the interval may be too narrow."
        )
    elif min(value, 1 - value) * sum(sizes) < FEW_EVENTS:
        warning = "few sampled cases have the rarer answer, so the interval may be too narrow."
    return Estimate(value, n, max(value - half, 0.0), min(value + half, 1.0), "ppi_normal", warning=warning)


def _within(truth: Floats, predicted: Floats) -> tuple[float, Floats]:
    sampled = ~np.isnan(truth)
    y, f, g = truth[sampled], predicted[sampled], predicted[~sampled]
    errors, power, mean = np.zeros(len(truth)), 0.0, 0.0
    if len(g) and np.ptp(predicted) > 0:
        covariance = ((y - y.mean()) * (f - f.mean())).mean()
        power = float(np.clip(covariance / ((1 + len(y) / len(g)) * predicted.var(ddof=1)), 0, 1))
        mean = power * g.mean()
        errors[~sampled] = (power * g - mean) / len(g)
    residuals = y - power * f
    errors[sampled] = (residuals - residuals.mean()) / len(y)
    return float(mean + residuals.mean()), errors
