"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025)."""

from dataclasses import dataclass, replace

import numpy as np

from studies.stats.comparison import matching_pairs
from studies.stats.significance import adjust, t_test_p
from studies.stats.statistic import Statistic, stack
from studies.stats.votes import Bools, Floats, Ints, Votes

MIN_CASES = 30
LEVEL = 0.05
PASS_MARK = 0.5


@dataclass(frozen=True, eq=False)
class AltTest:
    #: How many clinicians had enough cases to be tested, and against how many of them the model held its own.
    tested: int
    won: int
    #: The most cases that any clinician has.
    most_cases: int
    #: The mean over tested clinicians of the share of units on which the model did at least as well.
    advantage: Statistic

    @property
    def winning_rate(self) -> float:
        return self.won / self.tested if self.tested else 0.0

    @property
    def passed(self) -> bool:
        return self.winning_rate >= PASS_MARK


def alt_test(model: Votes, attempted: Bools, panel: Votes, cases: Ints, epsilon: float) -> AltTest:
    """Leaves out each clinician in turn, and scores them and the model against the others.

    Wm is 1 where the model's score is at least the clinician's, and Wh the reverse. A one-sided t-test for each
    clinician asks whether the mean of Wh − Wm is below epsilon, and Benjamini-Yekutieli corrects over clinicians.
    A unit that the model `attempted` without giving a label is a loss. Units of one case are averaged before the
    t-test, since they are not independent.
    """
    units, alone, others = panel.each_left_out
    kept = np.flatnonzero(attempted[units] & (others.reads > 0))
    units, alone, others = units[kept], alone.take(kept), others.take(kept)
    labels = model.take(units)
    ours, theirs = np.where(labels.reads > 0, _score(labels, others), -np.inf), _score(alone, others)
    model_wins, clinician_wins = ours >= theirs - 1e-12, theirs >= ours - 1e-12

    p, terms, most = [], [], 0
    for rater in np.unique(alone.raters):
        own = alone.raters[:, 0] == rater
        case = np.unique(cases[units[own]], return_inverse=True)[1]
        lead = np.bincount(case, clinician_wins[own] * 1.0 - model_wins[own]) / np.bincount(case)
        most = max(most, len(lead))
        if len(lead) >= MIN_CASES:
            p.append(_below(lead, epsilon))
            terms += [np.bincount(units[own], wins, len(panel)) for wins in (None, model_wins[own])]
    won = sum(value <= LEVEL for value in adjust(p, "benjamini_yekutieli"))
    table = stack(terms) if terms else np.zeros((2, len(panel)))
    advantage = Statistic(
        table,
        lambda sums: (sums[1::2] / sums[::2]).mean(axis=0),
        np.asarray(table.any(axis=0)),
        f"No clinician has {MIN_CASES} cases with a second clinician's read and the model's.",
        shape="share",
        bounds=(0, 1),
    )
    return AltTest(len(p), won, most, advantage)


def best_constant(attempted: Bools, panel: Votes, cases: Ints, epsilon: float) -> tuple[str, AltTest]:
    """The answer that does best when given to every unit, and its test. If that passes, passing means little."""
    values, counts = np.unique(panel.codes[panel.given], return_counts=True)
    candidates = values[np.argsort(-counts, kind="stable")[:10]]
    if _by_distance(panel):
        nearest = np.abs(panel.scale.positions - np.nanmean(panel.numbers)).argmin()
        candidates = np.union1d(candidates, [nearest])
    tests = []
    for code in candidates:
        constant = replace(Votes.from_matrix(panel.scale, np.full(len(panel), code)), types=panel.types)
        tests.append((panel.scale.values[code], alt_test(constant, attempted, panel, cases, epsilon)))
    return max(tests, key=lambda test: (test[1].won, test[1].advantage.value))


def _by_distance(votes: Votes) -> bool:
    return votes.scale.level in ("interval", "ratio") and votes.scale.numeric and votes.scale.tolerance is None


def _score(one: Votes, others: Votes) -> Floats:
    """The share of the others that match, or minus the root mean squared distance to them."""
    if _by_distance(others):
        return np.asarray(-np.sqrt(np.nansum((others.numbers - one.numbers) ** 2, axis=1) / others.reads))
    return matching_pairs(one, others)


def _below(values: Floats, epsilon: float) -> float:
    if np.ptp(values) < 1e-12:
        return float(values[0] >= epsilon)
    return t_test_p(values, epsilon, "smaller")
