"""Krippendorff's alpha (Computing Krippendorff's Alpha-Reliability, 2011)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studies.stats.imagined import within_panel
from studies.stats.statistic import NO_PAIRS, TAILS, Statistic, divide, stack, standardised
from studies.stats.votes import Floats, Ints, Votes

#: Terms whose first is the number of reads, and from their sums: Σ o·δ², and Σ n_c·n_k·δ² / n².
Disagreement = tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]


def krippendorff_alpha(votes: Votes) -> Statistic:
    """1 − (n − 1) Σ o_ck δ²_ck / Σ n_c n_k δ²_ck, at the scale's level, over units with two or more reads.

    o is the coincidence matrix, in which each pair of a unit's m reads counts 1 / (m − 1), and n_c are its margins.
    """
    if votes.scale.categorical:
        return within_panel(_alpha(votes), _alpha, votes)
    votes = votes.numeric
    return replace(_alpha(votes), support=(votes.uncommon(votes.reads > 1) * TAILS,))


def _alpha(votes: Votes) -> Statistic:
    scale, names = votes.scale, None
    if scale.level == "interval":
        terms, disagreement = _interval(votes)
    elif scale.level == "ordinal":
        lower, upper = _pairs_in_use(votes)
        terms, disagreement = _ordinal(votes, lower, upper)
        names = [*range(len(terms) - len(lower)), *zip(lower.tolist(), upper.tolist(), strict=True)]
    elif scale.level == "ratio":
        total = np.add.outer(scale.positions, scale.positions)
        difference = np.subtract.outer(scale.positions, scale.positions)
        terms, disagreement = _fixed(votes, (difference / np.where(total == 0, 1, total)) ** 2)
    else:
        terms, disagreement = _fixed(votes, 1 - np.eye(len(scale.values)))

    def formula(sums: Floats) -> Floats:
        observed, expected = disagreement(sums)
        return 1 - divide((sums[0] - 1) * observed / sums[0] ** 2, expected)

    return Statistic(terms, formula, votes.reads > 1, NO_PAIRS, bounds=(-1, 1), mass=votes.reads, term_names=names)


def _fixed(votes: Votes, distance: Floats) -> Disagreement:
    within = (votes.counts * (distance @ votes.counts)).sum(axis=0) / np.maximum(votes.reads - 1, 1)

    def disagreement(sums: Floats) -> tuple[Floats, Floats]:
        shares = sums[2:] / sums[0]
        return sums[1], (shares * (distance @ shares)).sum(axis=0)

    return stack([votes.reads, within, votes.counts]), disagreement


def _interval(votes: Votes) -> Disagreement:
    """Squared differences come to sums and sums of squares, so any number of distinct values costs the same."""
    values = votes.scale.positions[votes.codes] if votes.scale.categorical else votes.numbers
    values = np.where(votes.given, standardised(values, votes.scale.positions), 0)
    total, squares = values.sum(axis=1), (values**2).sum(axis=1)
    within = 2 * (votes.reads * squares - total**2) / np.maximum(votes.reads - 1, 1)
    terms = stack([votes.reads, within, total, squares])
    return terms, lambda sums: (sums[1], 2 * (sums[3] / sums[0] - (sums[2] / sums[0]) ** 2))


def _pairs_in_use(votes: Votes) -> tuple[Ints, Ints]:
    """The pairs of values that meet in some unit, and those with the commonest value, which imagined units have."""
    meet = votes.counts @ votes.counts.T
    commonest = votes.counts.sum(axis=1).argmax()
    meet[commonest] = meet[:, commonest] = 1
    lower, upper = np.nonzero(np.triu(meet, 1))
    return lower, upper


def _ordinal(votes: Votes, lower: Ints, upper: Ints) -> Disagreement:
    """The distance between two values is that between their mid-ranks, which move with every resample."""
    counts, options = votes.counts, len(votes.scale.values)
    coincidences = 2 * counts[lower] * counts[upper] / np.maximum(votes.reads - 1, 1)

    def disagreement(sums: Floats) -> tuple[Floats, Floats]:
        shares = sums[1 : options + 1] / sums[0]
        ranks = shares.cumsum(axis=0) - shares / 2
        observed = (sums[options + 1 :] * (ranks[lower] - ranks[upper]) ** 2).sum(axis=0)
        return observed, 2 * (shares * (ranks - 0.5) ** 2).sum(axis=0)

    return stack([votes.reads, counts, coincidences]), disagreement
