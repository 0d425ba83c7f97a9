"""The Bradley-Terry rules, for sliders. The label is the likeliest option, and each option's score its probability."""

from dataclasses import replace
from functools import partial

import numpy as np

from studies.stats.consensus.rule import Ballots, Decisions, Rule, top_part
from studies.stats.preference import Preferences
from studies.stats.rater_effects import Effects, Hierarchical, Mentat


def by_strengths(kind: type[Effects], ballots: Ballots) -> Decisions:
    """Two equally likely options are a split. A model needs answers from more than half of its repeats."""
    votes = ballots.votes
    by_item = np.where(votes.given, ballots.items[:, None] * (votes.raters.max(initial=0) + 1) + votes.raters, -1)
    reads = by_item if ballots.reads is None else ballots.reads
    ruled_out = np.zeros(len(votes), dtype=bool) if ballots.ruled_out is None else ballots.ruled_out
    found = Preferences.fit(kind, votes, reads, ballots.items, ruled_out, ballots.one_rater)
    values = np.where(votes.reads * 2 > ballots.voters, top_part(ballots, found.probabilities), "")
    return replace(Decisions.estimated(ballots, values, found.probabilities), preferences=found)


def _rule(name: str, kind: type[Effects]) -> Rule:
    decide = partial(by_strengths, kind)
    return Rule(name, decide, lambda scale, parts: parts == "rivals", fitted=True, item_by_item=kind is Effects)


BRADLEY_TERRY = _rule("bradley_terry", Effects)
HIERARCHICAL = _rule("hierarchical_bradley_terry", Hierarchical)
MENTAT = _rule("mentat", Mentat)
