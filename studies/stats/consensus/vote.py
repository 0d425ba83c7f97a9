"""Majority and supermajority. A tie is never broken: a split stays a split."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studies.stats.consensus.rule import Ballots, Decisions, Rule, top_part
from studies.stats.votes import Bools, Floats, Ints, Scale, Texts

#: Takes each unit's winning share, and says whether it is enough.
Threshold = Callable[[Floats], Bools]


def majority(ballots: Ballots) -> Decisions:
    """The value that more than half of the voters gave. The score is the leading value's share."""
    return _vote(ballots, lambda share: share > 0.5)


def supermajority(ballots: Ballots) -> Decisions:
    """The value that at least the set share of the voters gave, and more than half."""
    return _vote(ballots, lambda share: (share > 0.5) & (share >= ballots.share - 1e-9))


def _vote(ballots: Ballots, enough: Threshold) -> Decisions:
    if ballots.parts == "rivals":
        return _vote_for_a_part(ballots, enough)
    values, support = _leading(ballots)
    return _decide(ballots, values, support, enough)


def _decide(ballots: Ballots, values: Texts, support: Ints, enough: Threshold) -> Decisions:
    voted, voters = ballots.votes.reads > 0, ballots.voters
    share = support / np.maximum(voters, 1)
    won = voted & enough(share)
    statuses = np.select(
        [~voted, ~won, voters == 1, support == voters], ["no_votes", "split", "single", "unanimous"], "majority"
    )
    return Decisions(np.where(won, values, ""), np.where(voted, share, np.nan), statuses.astype(object))


def _camps(scale: Scale) -> Ints:
    """Which values count as the same vote. Free numbers do when they are equal to two decimals."""
    if scale.categorical:
        return np.arange(len(scale.values))
    numbers = scale.numbers[:-1]
    names = [text if np.isnan(x) else f"{round(x, 2) + 0.0:.2f}" for text, x in zip(scale.values, numbers, strict=True)]
    return np.unique(names, return_inverse=True)[1]


def _leading(ballots: Ballots) -> tuple[Texts, Ints]:
    """Each unit's largest camp: its middle value, which is one that was really given, and its size."""
    votes = ballots.votes
    units, codes = np.nonzero(votes.given)[0], votes.codes[votes.given]
    camps = units * len(votes.scale.values) + _camps(votes.scale)[codes]
    order = np.lexsort((codes, votes.scale.numbers[codes], camps))
    _, starts, sizes = np.unique(camps[order], return_index=True, return_counts=True)
    middles = order[starts + (sizes - 1) // 2]
    values, support = np.full(len(votes), "", dtype=object), np.zeros(len(votes), dtype=int)
    np.maximum.at(support, units[middles], sizes)
    winners = middles[sizes == support[units[middles]]]
    values[units[winners]] = votes.scale.texts[codes[winners]]
    return values, support


def _vote_for_a_part(ballots: Ballots, enough: Threshold) -> Decisions:
    """Each read votes for the option that it rates highest, if there is just one. A score is an option's share."""
    votes = ballots.votes
    units, numbers = np.nonzero(votes.given)[0], votes.numbers[votes.given]
    reads = np.unique([ballots.items[units], votes.raters[votes.given]], axis=1, return_inverse=True)[1].ravel()
    best = np.full(len(reads), -np.inf)
    np.maximum.at(best, reads, numbers)
    top = numbers == best[reads]
    support = np.bincount(units[top & (np.bincount(reads, top)[reads] == 1)], minlength=len(votes))
    items = np.unique(ballots.items, return_inverse=True)[1]
    most, voters = np.zeros((2, len(items)), dtype=int)
    np.maximum.at(most, items, support)
    np.maximum.at(voters, items, ballots.voters)
    decided = _decide(
        replace(ballots, voters=voters[items]), top_part(ballots, support.astype(float)), most[items], enough
    )
    return replace(decided, scores=np.where(votes.reads > 0, support / np.maximum(voters[items], 1), np.nan))


MAJORITY = Rule("majority", majority, lambda scale, parts: True)
SUPERMAJORITY = Rule("supermajority", supermajority, lambda scale, parts: True)
