"""An arm's effect on single reads, net of each case, of each rater's leniency, and of a crossover's round."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from studies.stats.generalising import generalised
from studies.stats.intervals import critical
from studies.stats.raters import MIN_RATERS, Spread, spread_of, two_sided_p
from studies.stats.scope import SAME_ORDER
from studies.stats.statistic import Estimate
from studies.stats.votes import Bools, Floats, Ints, Votes

METHOD = "ols_cluster_t"
FEWEST_BRIDGES = 2
#: With less of the design's information than this left once the raters are allowed for, the row carries a warning.
LITTLE_LEFT = 0.25
FEW_CASES = 20


def adjusted_shift(
    before: Votes,
    after: Votes,
    scores: Floats,
    cases: Ints,
    weights: Floats | None = None,
    rounds: Ints | None = None,
    fixed: bool = False,
) -> tuple[Estimate, Bools]:
    """δ in the least-squares fit of score = pair + rater + round + δ·arm, and the pairs that it rests on.

    `scores` is indexed by code: 0 or 1 for a rate. `rounds` has the slots of `before` and then of `after`. The other
    effects are projected out first (Frisch, Waugh and Lovell), so that no matrix of reads by cases is ever built.
    Errors are clustered by case and, unless the clinicians are `fixed`, by clinician.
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
    effects: list[Ints] = [raters]
    if rounds is not None and np.ptp(rounds[rows, slots]):
        effects.append(np.unique(rounds[rows, slots], return_inverse=True)[1])
    net, rank = _without(effects, within, pairs, np.sqrt(weight))
    left, spare = float((net[:, 1] ** 2).sum() / (within[:, 1] ** 2).sum()), len(rows) - n
    if left < 1e-8 and len(effects) > 1:
        return Estimate(None, n, note=SAME_ORDER), used
    if left < 1e-8 or spare - rank < 2:
        return Estimate(None, n, note="There are too few reads to tell the arm from its cases and readers."), used
    found, freedom = _fit(net, cases[rows], n, left, spare / (spare - rank))
    spread = _spread(net, pairs, raters, cases[rows]) if bridges >= MIN_RATERS else Spread(bridges)
    return generalised(found, replace(spread, fixed=fixed), freedom), used


def _centred(columns: Floats, pairs: Ints) -> Floats:
    means = np.column_stack([np.bincount(pairs, column) for column in columns.T]) / np.bincount(pairs)[:, None]
    return np.asarray(columns - means[pairs])


def _without(effects: list[Ints], within: Floats, pairs: Ints, roots: Floats) -> tuple[Floats, int]:
    """The residuals after a column for each level of the effects, centred within pairs likewise; and their rank."""
    reads = np.arange(len(pairs))
    design = sparse.hstack([sparse.csr_array((roots, (reads, levels))) for levels in effects], format="csr")
    by_pair = sparse.csr_array((1 / np.sqrt(np.bincount(pairs))[pairs], (pairs, reads))) @ design
    normal = (design.T @ design - by_pair.T @ by_pair).toarray()
    fitted, _, rank, _ = np.linalg.lstsq(normal, design.T @ within, rcond=1e-10)
    return within - _centred(design @ fitted, pairs), int(rank)


def _spread(net: Floats, pairs: Ints, raters: Ints, cases: Ints) -> Spread:
    """Deleting a clinician's reads of a pair also moves the pair's mean, which the second term allows for."""
    arm, information = net[:, 1], net[:, 1] @ net[:, 1]
    errors = net[:, 0] - arm * (arm @ net[:, 0]) / information
    _, firsts, cells = np.unique(pairs * (raters.max() + 1) + raters, return_index=True, return_inverse=True)
    others = np.bincount(pairs)[pairs[firsts]] - np.bincount(cells)
    changes = np.bincount(cells, arm * errors) + np.bincount(cells, arm) * np.bincount(cells, errors) / np.maximum(
        others, 1
    )
    loads = np.bincount(cells, arm**2).astype(float)
    return spread_of(changes / information, raters[firsts], cases[firsts], loads, np.ones(len(firsts), dtype=bool))


def _fit(net: Floats, cases: Ints, n: int, left: float, inflation: float) -> tuple[Estimate, float]:
    """Also gives the degrees of freedom, which count the cases by their weight in the fit (Carter and others, 2017)."""
    from statsmodels.regression.linear_model import OLS

    groups = np.unique(cases, return_inverse=True)[1]
    information = np.bincount(groups, net[:, 1] ** 2)
    effective = float(information.sum() ** 2 / (information**2).sum())
    model = OLS(net[:, 0], net[:, 1:], hasconst=False)
    if effective < 2 - 1e-9:
        return Estimate(float(model.fit().params[0]), n, note="It rests on one case, which gives no interval."), 0
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
    value, error = float(fit.params[0]), float(max(fit.cov_params()[0, 0], 0) * inflation) ** 0.5
    if error < 1e-9:
        return Estimate(value, n, note="Every case gives this value, so it has no interval."), 0
    warning = ""
    if left < LITTLE_LEFT:
        warning = "few clinicians read in both arms, and the adjustment rests on them."
    elif effective < FEW_CASES:
        warning = "it rests on few cases, so the interval may be too narrow."
    half, p = critical(effective - 1) * error, two_sided_p(value, error**2, effective - 1)
    return Estimate(value, n, value - half, value + half, METHOD, p, warning=warning), effective - 1
