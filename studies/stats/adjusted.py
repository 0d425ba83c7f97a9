"""An arm's effect on single reads, net of each case and of each rater's leniency."""

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from studies.stats.intervals import critical
from studies.stats.statistic import Estimate
from studies.stats.votes import Bools, Floats, Ints, Votes

METHOD = "ols_cluster_t"
FEWEST_BRIDGES = 2
#: With less of the design's information than this left once the raters are allowed for, the row carries a warning.
LITTLE_LEFT = 0.25
FEW_CASES = 20


def adjusted_shift(
    before: Votes, after: Votes, scores: Floats, cases: Ints, weights: Floats | None = None
) -> tuple[Estimate, Bools]:
    """δ in the least-squares fit of score = pair + rater + δ·arm, and the pairs that it rests on.

    `scores` is indexed by code: 0 or 1 for a rate. Pairs and raters are projected out first (Frisch, Waugh and Lovell),
    so that no matrix of reads by cases is ever built. statsmodels fits the rest, with errors clustered by case.
    """
    values = np.hstack([scores[before.codes], scores[after.codes]])
    known = np.hstack([before.given, after.given]) & ~np.isnan(values)
    in_arm = np.arange(values.shape[1]) >= before.codes.shape[1]
    used = (known & in_arm).any(axis=1) & (known & ~in_arm).any(axis=1)
    rows, slots = np.nonzero(known & used[:, None])
    n, arm = int(used.sum()), in_arm[slots]
    raters = np.unique(np.hstack([before.raters, after.raters])[rows, slots], return_inverse=True)[1]
    if not n:
        return Estimate(None, 0, note="No case has an answer in both arms."), used
    if (bridges := len(np.intersect1d(raters[arm], raters[~arm]))) < FEWEST_BRIDGES:
        who = "Only one clinician" if bridges else "No clinician"
        return Estimate(None, n, note=f"{who} read in both arms, so the arm can't be told from its readers."), used
    pairs = np.unique(rows, return_inverse=True)[1]
    weight = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
    within = _centred(np.column_stack([values[rows, slots], arm]), pairs) * np.sqrt(weight)[:, None]
    net, rank = _without_raters(within, pairs, raters, np.sqrt(weight))
    left, spare = float((net[:, 1] ** 2).sum() / (within[:, 1] ** 2).sum()), len(rows) - n
    if left < 1e-8 or spare - rank < 2:
        return Estimate(None, n, note="There are too few reads to tell the arm from its cases and readers."), used
    return _fit(net, cases[rows], n, left, spare / (spare - rank)), used


def _centred(columns: Floats, pairs: Ints) -> Floats:
    means = np.column_stack([np.bincount(pairs, column) for column in columns.T]) / np.bincount(pairs)[:, None]
    return np.asarray(columns - means[pairs])


def _without_raters(within: Floats, pairs: Ints, raters: Ints, roots: Floats) -> tuple[Floats, int]:
    """The residuals after the raters' columns, centred within pairs likewise, and the rank of those."""
    design = sparse.csr_array((roots, (np.arange(len(raters)), raters)))
    by_pair = sparse.csr_array((roots / np.sqrt(np.bincount(pairs))[pairs], (pairs, raters)))
    normal = (design.T @ design - by_pair.T @ by_pair).toarray()
    leniency, _, rank, _ = np.linalg.lstsq(normal, design.T @ within, rcond=1e-10)
    return within - _centred(design @ leniency, pairs), int(rank)


def _fit(net: Floats, cases: Ints, n: int, left: float, inflation: float) -> Estimate:
    """The degrees of freedom count the cases by their weight in the fit (Carter, Schnepel and Steigerwald, 2017)."""
    from statsmodels.regression.linear_model import OLS

    groups = np.unique(cases, return_inverse=True)[1]
    information = np.bincount(groups, net[:, 1] ** 2)
    effective = float(information.sum() ** 2 / (information**2).sum())
    model = OLS(net[:, 0], net[:, 1:], hasconst=False)
    if effective < 2 - 1e-9:
        return Estimate(float(model.fit().params[0]), n, note="It rests on one case, which gives no interval.")
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
    value, error = float(fit.params[0]), float(max(fit.cov_params()[0, 0], 0) * inflation) ** 0.5
    if error < 1e-9:
        return Estimate(value, n, note="Every case gives this value, so it has no interval.")
    warning = ""
    if left < LITTLE_LEFT:
        warning = "few clinicians read in both arms, and the adjustment rests on them."
    elif effective < FEW_CASES:
        warning = "it rests on few cases, so the interval may be too narrow."
    half, p = critical(effective - 1) * error, float(2 * stdtr(effective - 1, -abs(value) / error))
    return Estimate(value, n, value - half, value + half, METHOD, p, warning=warning)
