"""Majority and supermajority. A tie is never broken: a split stays a split."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studies.stats.consensus.rule import Ballots, Decisions, Rule, top_part
from studies.stats.votes import Bools, Floats, Ints, Texts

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
    won = (values != "") & enough(share)
    statuses = np.select(
        [~voted, ~won, voters == 1, support == voters], ["no_votes", "split", "single", "unanimous"], "majority"
    )
    return Decisions(np.where(won, values, ""), np.where(voted, share, np.nan), statuses.astype(object))


def _leading(ballots: Ballots) -> tuple[Texts, Ints]:
    """For each unit, the value with the most votes, and their number."""
    votes = ballots.votes
    values, support = np.full(len(votes), "", dtype=object), np.zeros(len(votes), dtype=int)
    units, codes = np.nonzero(votes.given)[0], votes.codes[votes.given]
    _, firsts, sizes = np.unique(units * len(votes.scale.values) + codes, return_index=True, return_counts=True)
    np.maximum.at(support, units[firsts], sizes)
    winners = firsts[sizes == support[units[firsts]]]
    values[units[winners]] = votes.scale.texts[codes[winners]]
    if ballots.grouping is not None:
        for unit in np.flatnonzero(support < votes.reads):
            cast = tuple(votes.scale.texts[votes.codes[unit][votes.given[unit]]])
            values[unit], support[unit] = ballots.grouping(cast, "" if votes.types is None else votes.types[unit])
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
