"""Units that a small sample may have missed.

Resampling takes a kind of unit that was never seen for impossible. So a statistic may name the kinds that would move it
most, and an interval's end is worked out with a fraction of one such unit added to the data: a prior in the manner of
Jeffreys', but only on the side where it widens the interval (Walley, 1996).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studies.stats.statistic import Imagined, Statistic
from studies.stats.votes import Ints, Votes

#: Where distances count on a long scale, this many evenly spaced values stand for all of them.
MOST_VALUES = 12


def within_panel(statistic: Statistic, build: Callable[[Votes], Statistic], votes: Votes) -> Statistic:
    """For `build(votes)`: units on which all give a rarer answer, and units on which half give the commonest."""

    def imagine() -> Imagined:
        commonest, rarer = _answers(votes)
        reads = int(np.median(votes.reads[votes.reads > 1]))
        agreeing = np.repeat(rarer[:, None], reads, axis=1)
        split = np.where(np.arange(reads) < reads // 2, agreeing, commonest)
        lowering, raising = (build(Votes.from_matrix(votes.scale, codes)) for codes in (split, agreeing))
        return Imagined(statistic.terms_of(lowering), statistic.terms_of(raising))

    return replace(statistic, imagined=imagine) if votes.scale.categorical else statistic


def between_sides(
    statistic: Statistic, build: Callable[[Votes, Votes], Statistic], first: Votes, second: Votes
) -> Statistic:
    """For `build(first, second)`: units on which both give a rarer answer, and units on which just one does."""

    def imagine() -> Imagined:
        commonest, rarer = _answers(first, second)
        usual = np.full(len(rarer), commonest)

        def terms(ours: Ints, theirs: Ints) -> Statistic:
            return build(Votes.from_matrix(first.scale, ours), Votes.from_matrix(first.scale, theirs))

        lowering = terms(np.concatenate([usual, rarer]), np.concatenate([rarer, usual]))
        return Imagined(lowering.terms, terms(rarer, rarer).terms)

    return replace(statistic, imagined=imagine)


def _answers(*sides: Votes) -> tuple[int, Ints]:
    """The commonest code, and the others."""
    totals = np.sum([votes.counts.sum(axis=1) for votes in sides], axis=0)
    others = np.delete(np.arange(len(totals)), totals.argmax())
    if len(others) > MOST_VALUES:
        others = others[np.linspace(0, len(others) - 1, MOST_VALUES).round().astype(int)]
    return int(totals.argmax()), others
