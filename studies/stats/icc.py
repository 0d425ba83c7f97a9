"""The six intraclass correlations of Shrout and Fleiss (1979).

With B, W, J and E the mean squares between units, within units, between raters and of the residual, over n units
and k raters:

    (1,1) = (B − W) / (B + (k − 1)W)                  (1,k) = (B − W) / B
    (2,1) = (B − E) / (B + (k − 1)E + k(J − E)/n)     (2,k) = (B − E) / (B + (J − E)/n)
    (3,1) = (B − E) / (B + (k − 1)E)                  (3,k) = (B − E) / B
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from studies.stats.imagined import within_panel
from studies.stats.statistic import NO_PAIRS, TAILS, Statistic, divide, stack, standardised
from studies.stats.votes import Bools, Floats, Votes

Forms = Callable[[Votes], dict[str, Statistic]]

NOT_CROSSED = "This form needs units that were all read by the same raters."
NO_SPREAD = "The units' scores do not vary enough to measure reliability."


def intraclass(votes: Votes) -> dict[str, Statistic]:
    """By metric name."""
    return one_way(votes) | two_way(votes)


def one_way(votes: Votes) -> dict[str, Statistic]:
    """Form 1, which takes unequal reads."""
    votes = _paired(votes)
    return _for_small_samples(_one_way, votes, votes)


def two_way(votes: Votes) -> dict[str, Statistic]:
    """Forms 2 and 3, over the units that every rater read."""
    votes = _paired(votes)
    return _for_small_samples(_two_way, votes, crossed(votes))


def _paired(votes: Votes) -> Votes:
    votes = votes if votes.scale.categorical else votes.numeric
    return votes.where((votes.reads > 1)[:, None])


def _for_small_samples(forms: Forms, votes: Votes, used: Votes) -> dict[str, Statistic]:
    found = forms(votes)
    if votes.scale.categorical:
        return {name: within_panel(form, partial(_form, forms, name), used) for name, form in found.items()}
    return {name: replace(form, support=(votes.uncommon(form.used) * TAILS,)) for name, form in found.items()}


def crossed(votes: Votes) -> Votes:
    """Only the units that every rater read."""
    return votes.where((votes.reads == len(np.unique(votes.raters[votes.given])))[:, None])


def one_way_stand_in(name: str, whole: Votes) -> Callable[[Votes], Statistic]:
    """Makes a one-way form that moves as the two-way form `name` does when some of the reads in `whole` are left out.

    The two-way forms themselves need every rater on every unit. For form 3, each rater's mean is taken off first.
    """
    whole = crossed(_paired(whole))
    leniency = np.zeros(whole.raters.max(initial=0) + 1)
    if name.startswith("icc_3"):
        raters = whole.raters[whole.given]
        leniency = np.bincount(raters, _values(whole)[whole.given], len(leniency)) / max((whole.reads > 0).sum(), 1)

    def build(votes: Votes) -> Statistic:
        votes = votes.where(whole.given)
        return _one_way(votes, leniency[votes.raters] * votes.given)[f"icc_1_{name[-1]}"]

    return build


def _form(forms: Forms, name: str, votes: Votes) -> Statistic:
    return forms(votes)[name]


def _values(votes: Votes) -> Floats:
    return np.nan_to_num(standardised(votes.numbers, votes.scale.numbers))


def _reliability(
    terms: Floats, used: Bools, reason: str, ratio: Callable[[Floats], tuple[Floats, Floats]]
) -> Statistic:
    def formula(sums: Floats) -> Floats:
        top, bottom = ratio(sums)
        return np.where((sums[0] > 1 + 1e-9) & (bottom > 0), divide(top, bottom), np.nan)

    return Statistic(terms, formula, used, reason, NO_SPREAD, bounds=(-np.inf, 1))


def _one_way(votes: Votes, less: Floats | float = 0) -> dict[str, Statistic]:
    values, used = _values(votes) - less, votes.reads > 1
    totals, reads = values.sum(axis=1), votes.reads
    terms = stack([used, reads, reads**2, totals, totals**2 / np.maximum(reads, 1), (values**2).sum(axis=1)])

    def ratio(sums: Floats, single: bool) -> tuple[Floats, Floats]:
        n, answers, reads_squared, total, by_unit, squares = sums
        between, within = (by_unit - total**2 / answers) / (n - 1), (squares - by_unit) / (answers - n)
        k = (answers - reads_squared / answers) / (n - 1)
        return between - within, between + (k - 1) * within if single else between

    return {
        name: replace(_reliability(terms, used, NO_PAIRS, partial(ratio, single=single)), mass=reads - 1)
        for name, single in (("icc_1_1", True), ("icc_1_k", False))
    }


def _two_way(votes: Votes) -> dict[str, Statistic]:
    values, paired = _values(votes), votes.reads > 1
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
