"""From statistics to estimates: sums by case, one product with the resampling weights, an interval for each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from studies.stats import intervals
from studies.stats.resampling import Resampler
from studies.stats.significance import paired_p
from studies.stats.statistic import Estimate, Statistic
from studies.stats.votes import Floats, Ints

#: Below these counts of cases an interval carries a warning. benchmarks/coverage.py checks that they suffice.
FEW_CASES = 20
FEW_UNCOMMON = 10
#: The share of draws that may be undefined before the rest stop speaking for them.
UNDEFINED_DRAWS = 0.01


@dataclass(frozen=True, eq=False)
class Measure:
    """A statistic, with what is known of its units."""

    statistic: Statistic
    #: Each unit's case, as a row of the resampler.
    cases: Ints
    #: One over each unit's chance of selection, where these differ.
    weights: Floats | None = None
    #: Whether to test that the value is zero.
    tested: bool = False
    #: What the choice of clinicians adds to the variance (see `rater_variance`).
    between_raters: tuple[tuple[float, float], ...] = ()


def estimate(measure: Measure, resampler: Resampler) -> Estimate:
    return estimate_all([measure], resampler)[0]


def estimate_all(measures: Sequence[Measure], resampler: Resampler) -> list[Estimate]:
    """Statistics over the same cases are resampled together, so pass as many at once as there are."""
    found: dict[int, Estimate] = {}
    batches: dict[bytes, list[tuple[int, float, Floats]]] = defaultdict(list)
    for index, measure in enumerate(measures):
        statistic = measure.statistic
        if not statistic.n:
            found[index] = Estimate(None, 0, note=statistic.if_empty)
            continue
        cases, sums = _sums_by_case(measure)
        value = float(statistic.evaluate(sums.sum(axis=1, keepdims=True))[0])
        if np.isnan(value):
            found[index] = Estimate(None, statistic.n, note=statistic.if_undefined)
        elif len(cases) < 2:
            found[index] = Estimate(value, statistic.n, note="One case gives no interval.")
        else:
            batches[cases.tobytes()].append((index, value, sums))
    for key, batch in batches.items():
        totals = resampler.totals(np.vstack([sums for _, _, sums in batch]), np.frombuffer(key, dtype=np.int64))
        start = 0
        for index, value, sums in batch:
            found[index] = _with_interval(measures[index], value, sums, totals[start : start + len(sums)])
            start += len(sums)
    return [found[index] for index in range(len(measures))]


def _sums_by_case(measure: Measure) -> tuple[Ints, Floats]:
    rows = np.flatnonzero(measure.statistic.used)
    rows = rows[np.argsort(measure.cases[rows], kind="stable")]
    terms, cases = measure.statistic.terms.take(rows, axis=1), measure.cases[rows].astype(np.int64)
    if measure.weights is not None:
        # Scaled to a mean of one, so that a formula's small-sample corrections see the true number of units.
        terms = terms * (measure.weights[rows] / measure.weights[rows].mean())
    starts = np.flatnonzero(np.diff(cases, prepend=-1))
    return cases[starts], terms if len(starts) == len(rows) else np.add.reduceat(terms, starts, axis=1)


def _with_interval(measure: Measure, value: float, sums: Floats, totals: Floats) -> Estimate:
    statistic, cases = measure.statistic, sums.shape[1]
    everything = statistic.evaluate(totals)
    draws = everything[~np.isnan(everything)]
    if statistic.shape not in ("share", "gap") and (len(draws) < 2 or np.ptp(draws) < 1e-9 * max(1, abs(value))):
        return Estimate(value, statistic.n, note="Every resample of the cases gives this value, so it has no interval.")
    variance = float(draws.var()) * cases / (cases - 1)
    if statistic.shape == "share":
        method, (low, high) = "case_bootstrap_wilson", intervals.wilson(value, variance, cases)
    elif statistic.shape == "gap":
        method, (low, high) = "case_bootstrap_adjusted_t", intervals.adjusted_t(value, variance, cases, statistic.n)
    elif statistic.shape == "difference":
        half = intervals.critical(cases - 1) * variance**0.5
        method, low, high = "case_bootstrap_t", value - half, value + half
    else:
        method, (low, high) = "case_bootstrap_bca", intervals.bca(value, draws, _jackknife(statistic, sums))
    floor, ceiling = statistic.bounds
    low, high = min(max(low, floor), value), max(min(high, ceiling), value)
    warning = _warning(measure, cases, undefined=1 - len(draws) / len(everything))
    p = paired_p(value, _jackknife(statistic, sums)) if measure.tested else None
    found = Estimate(value, statistic.n, low, high, method, p, warning=warning)
    if not measure.between_raters:
        return found
    half = intervals.satterthwaite([(variance, cases - 1), *measure.between_raters])
    lower, upper = intervals.on_logit(value, half) if statistic.shape == "share" else (value - half, value + half)
    return replace(found, low_raters=min(max(lower, floor), low), high_raters=max(min(upper, ceiling), high))


def _jackknife(statistic: Statistic, sums: Floats) -> Floats:
    """The value without each case in turn."""
    return statistic.evaluate(sums.sum(axis=1, keepdims=True) - sums)


def cases_worth(shares: Floats, cases: Ints) -> float:
    """The sum of the units' shares, in which no case counts more than once."""
    return float(np.minimum(np.bincount(cases, shares), 1).sum())


def _warning(measure: Measure, cases: int, undefined: float) -> str:
    statistic = measure.statistic
    if statistic.counted is not None:
        cases = int(np.count_nonzero(np.bincount(measure.cases[statistic.counted])))
    if cases < FEW_CASES:
        return f"with only {cases} {'case' if cases == 1 else 'cases'}, the interval may be too narrow."
    if any(cases_worth(uncommon, measure.cases) < FEW_UNCOMMON for uncommon in statistic.support):
        return "few cases have anything but the commonest answer, so the interval may be too narrow."
    if undefined > UNDEFINED_DRAWS:
        return f"the value is undefined in {undefined:.0%} of resamples, so the interval may be too narrow."
    return ""
