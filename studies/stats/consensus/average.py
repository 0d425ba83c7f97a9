"""Mean and median, for ordered answers."""

from collections.abc import Callable

import numpy as np

from studies.stats.consensus.rule import Ballots, Decisions, Parts, Rule, top_part
from studies.stats.consensus.vote import majority
from studies.stats.votes import Floats, Scale, Texts

Average = Callable[..., Floats]


def mean(ballots: Ballots) -> Decisions:
    """The option nearest the mean, or the mean itself where any number can be given. The score is the mean."""
    if ballots.parts == "sentences" and len(ballots.votes.scale.values) in (2, 3):
        return _relevance(ballots)
    return _average(ballots, np.nanmean)


def median(ballots: Ballots) -> Decisions:
    """As `mean`. A median half-way between two options is a split."""
    return _average(ballots, np.nanmedian)


def _centres(ballots: Ballots, positions: Floats, average: Average) -> Floats:
    values = np.append(positions, np.nan)[ballots.votes.codes]
    known = ~np.isnan(values).all(axis=1)
    centres = np.full(len(values), np.nan)
    centres[known] = average(values[known], axis=1)
    return centres


def _average(ballots: Ballots, average: Average) -> Decisions:
    votes, scale = ballots.votes, ballots.votes.scale
    if scale.categorical:
        positions = scale.numbers[:-1] if scale.numeric else np.linspace(0, 1, len(scale.values))
        centres = _centres(ballots, positions, average)
        return _if_most_answered(ballots, _nearest(scale, positions, centres), centres)
    centres = _centres(ballots, scale.numbers[:-1], average)
    if ballots.parts == "rivals":
        totals = np.bincount(ballots.items, np.nan_to_num(centres))[ballots.items]
        return _if_most_answered(ballots, top_part(ballots, centres), centres / np.where(totals > 0, totals, np.nan))
    texts = [np.format_float_positional(centre, precision=12, fractional=False, trim="-") for centre in centres]
    averaged = _if_most_answered(ballots, np.array(texts, dtype=object), centres)
    # A date or `N/A` has no mean, so a unit that holds one is put to the vote.
    numeric, voted = votes.numeric.reads == votes.reads, majority(ballots)
    return Decisions(
        np.where(numeric, averaged.values, voted.values),
        np.where(numeric, averaged.scores, voted.scores),
        np.where(numeric, averaged.statuses, voted.statuses),
    )


def _nearest(scale: Scale, positions: Floats, centres: Floats) -> Texts:
    distance = np.abs(np.nan_to_num(centres)[:, None] - positions)
    alone = (distance <= distance.min(axis=1, keepdims=True) + 1e-9).sum(axis=1) == 1
    return np.where(alone, scale.texts[distance.argmin(axis=1)], "")


def _if_most_answered(ballots: Ballots, values: Texts, scores: Floats) -> Decisions:
    """A model's failures stay in the denominator here too: it needs answers from more than half of its repeats."""
    return Decisions.estimated(ballots, np.where(ballots.votes.reads * 2 > ballots.voters, values, ""), scores)


def _relevance(ballots: Ballots) -> Decisions:
    """As in MedPAIR's data (Hao and others, 2025), with options scored from 0 to 1.

    A sentence has the top option if its mean is over 0.5; if none in the item is, those at exactly 0.5 do. The rest
    have the middle option from 0.25.
    """
    scale = ballots.votes.scale
    top = len(scale.values) - 1
    means = _centres(ballots, np.linspace(0, 1, top + 1), np.nanmean)
    clear = means > 0.5 + 1e-9
    none_clear = np.bincount(ballots.items, clear)[ballots.items] == 0
    high = clear | (none_clear & (means > 0.5 - 1e-9))
    return _if_most_answered(ballots, scale.texts[np.select([high, means > 0.25 - 1e-9], [top, top - 1], 0)], means)


def _ordered(scale: Scale, parts: Parts) -> bool:
    return scale.ordered or len(scale.values) == 2 or not scale.categorical


MEAN = Rule("mean", mean, _ordered)
MEDIAN = Rule("median", median, _ordered)
