"""Dawid and Skene (1979): each rater has a confusion matrix, fitted with the labels by expectation-maximisation."""

import numpy as np

from studies.stats.consensus.rule import Ballots, Decisions, Rule
from studies.stats.statistic import Statistic, stack
from studies.stats.votes import EMPTY, Floats, Ints, Votes

ROUNDS = 200
TOLERANCE = 1e-7
#: Keeps a never-seen mistake from being impossible, and its logarithm finite.
FLOOR = 1e-10


def posteriors(votes: Votes) -> Floats:
    """Values by units: the probability that each is the true one. Starts from the shares of the vote.

    In turn, π_r(true, given) ∝ Σ over r's answers of P(true), and P(true) ∝ prior(true) × Π π_r(true, given).
    """
    if not votes.given.any():
        return votes.shares
    # Units with the same answers from the same raters have the same posterior, and a large study has many.
    answers = np.where(votes.given, votes.raters * len(votes.scale.values) + votes.codes, EMPTY)
    _, first, kinds, copies = np.unique(answers, axis=0, return_index=True, return_inverse=True, return_counts=True)
    return _fitted(votes.take(first), copies)[:, kinds.ravel()]


def _fitted(votes: Votes, copies: Ints) -> Floats:
    """Each unit stands for so many `copies`."""
    options, belief = len(votes.scale.values), votes.shares
    units, voted = np.nonzero(votes.given)[0], votes.reads > 0
    names, raters = np.unique(votes.raters[votes.given], return_inverse=True)
    cells = raters * options + votes.codes[votes.given]
    previous = -np.inf
    for _ in range(ROUNDS):
        counts = np.array([np.bincount(cells, row[units], len(names) * options) for row in belief * copies])
        matrices = np.maximum(counts, FLOOR).reshape(options, len(names), options)
        logs = np.log(matrices / matrices.sum(axis=2, keepdims=True)).reshape(options, -1)
        prior = np.log(np.maximum(belief @ copies / copies[voted].sum(), FLOOR))
        joint = prior[:, None] + np.array([np.bincount(units, row[cells], len(votes)) for row in logs])
        peak = joint.max(axis=0)
        belief = np.exp(joint - peak)
        total = belief.sum(axis=0)
        belief *= voted / total
        likelihood = (peak + np.log(total))[voted] @ copies[voted] / (votes.reads @ copies)
        if likelihood - previous < TOLERANCE:
            break
        previous = likelihood
    return belief


def dawid_skene(ballots: Ballots) -> Decisions:
    """The most probable value, with its probability as the score. Two equally probable values are a split."""
    belief = posteriors(ballots.votes)
    best = belief.max(axis=0)
    clear = ((belief > best - 1e-9).sum(axis=0) == 1) & (ballots.votes.reads * 2 > ballots.voters)
    return Decisions.estimated(ballots, np.where(clear, ballots.votes.scale.texts[belief.argmax(axis=0)], ""), best)


def confusion_cell(own: Votes, belief: Floats, true: int, given: int) -> Statistic:
    """From one rater's answers: the chance that they give one value when another is true."""
    terms = stack([belief[true] * own.reads, belief[true] * own.counts[given]])
    used = (own.reads > 0) & (belief[true] > 1e-6)
    reason = "This is the true value of no unit that the rater read."
    return Statistic(terms, lambda sums: sums[1] / sums[0], used, reason, shape="share", bounds=(0, 1))


DAWID_SKENE = Rule("dawid_skene", dawid_skene, lambda scale, parts: scale.categorical, fitted=True)
