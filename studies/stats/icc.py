"""The six intraclass correlations of Shrout and Fleiss (1979).

With B, W, J and E the mean squares between units, within units, between raters and of the residual, over n units
and k raters:

    (1,1) = (B − W) / (B + (k − 1)W)                  (1,k) = (B − W) / B
    (2,1) = (B − E) / (B + (k − 1)E + k(J − E)/n)     (2,k) = (B − E) / (B + (J − E)/n)
    (3,1) = (B − E) / (B + (k − 1)E)                  (3,k) = (B − E) / B
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studies.stats.statistic import NO_PAIRS, TAILS, Statistic, divide, stack
from studies.stats.votes import Bools, Floats, Votes

NOT_CROSSED = "This form needs units that were all read by the same raters."
NO_SPREAD = "The units' scores do not vary enough to measure reliability."


def intraclass(votes: Votes) -> dict[str, Statistic]:
    """By metric name. Form 1 takes unequal reads; forms 2 and 3 use the units that every rater read."""
    votes = votes.numeric
    paired = votes.reads > 1
    votes = votes.where(np.broadcast_to(paired[:, None], votes.codes.shape))
    given = votes.numbers[votes.given]
    # Centred and scaled, so that large values lose no precision in the sums of squares.
    centre, span = (given.mean(), np.ptp(given) or 1) if len(given) else (0, 1)
    values = np.nan_to_num((votes.numbers - centre) / span)
    forms = _one_way(votes, values, paired) | _two_way(votes, values, paired)
    return {name: replace(form, support=(votes.uncommon(form.used) * TAILS,)) for name, form in forms.items()}


def _reliability(
    terms: Floats, used: Bools, reason: str, ratio: Callable[[Floats], tuple[Floats, Floats]]
) -> Statistic:
    def formula(sums: Floats) -> Floats:
        top, bottom = ratio(sums)
        return np.where((sums[0] > 1 + 1e-9) & (bottom > 0), divide(top, bottom), np.nan)

    return Statistic(terms, formula, used, reason, NO_SPREAD, bounds=(-np.inf, 1))


def _one_way(votes: Votes, values: Floats, used: Bools) -> dict[str, Statistic]:
    totals, reads = values.sum(axis=1), votes.reads
    terms = stack([used, reads, reads**2, totals, totals**2 / np.maximum(reads, 1), (values**2).sum(axis=1)])

    def ratio(sums: Floats, single: bool) -> tuple[Floats, Floats]:
        n, answers, reads_squared, total, by_unit, squares = sums
        between, within = (by_unit - total**2 / answers) / (n - 1), (squares - by_unit) / (answers - n)
        k = (answers - reads_squared / answers) / (n - 1)
        return between - within, between + (k - 1) * within if single else between

    return {
        "icc_1_1": _reliability(terms, used, NO_PAIRS, lambda sums: ratio(sums, True)),
        "icc_1_k": _reliability(terms, used, NO_PAIRS, lambda sums: ratio(sums, False)),
    }


def _two_way(votes: Votes, values: Floats, paired: Bools) -> dict[str, Statistic]:
    k = len(np.unique(votes.raters[votes.given]))
    used = paired & (votes.reads == k)
    order = np.argsort(np.where(votes.given, votes.raters, np.iinfo(np.int32).max), axis=1)[:, :k]
    table = np.take_along_axis(values, order, axis=1)
    terms = stack([used, table.sum(axis=1) ** 2 / max(k, 1), (table**2).sum(axis=1), table.T])

    def form(absolute: bool, single: bool) -> Statistic:
        def ratio(sums: Floats) -> tuple[Floats, Floats]:
            n, mean_part = sums[0], sums[3:].sum(axis=0) ** 2 / (sums[0] * k)
            by_unit, by_rater = sums[1] - mean_part, (sums[3:] ** 2).sum(axis=0) / n - mean_part
            between, error = by_unit / (n - 1), (sums[2] - mean_part - by_unit - by_rater) / ((n - 1) * (k - 1))
            leniency = (by_rater / (k - 1) - error) / n if absolute else 0
            return between - error, between + ((k - 1) * error + k * leniency if single else leniency)

        return _reliability(terms, used, NOT_CROSSED if paired.any() else NO_PAIRS, ratio)

    return {
        "icc_2_1": form(absolute=True, single=True),
        "icc_2_k": form(absolute=True, single=False),
        "icc_3_1": form(absolute=False, single=True),
        "icc_3_k": form(absolute=False, single=False),
    }
