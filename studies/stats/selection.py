"""Two sides' picks among each item's sentences: H, the reference's, and M, the rater's."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from studies.stats.statistic import Statistic, beyond_chance, mean_of, stack
from studies.stats.votes import Bools, Floats, Ints

NO_ITEMS = "No item that both sides have labelled has a sentence that the clinicians pick."


@dataclass(frozen=True, eq=False)
class Picks:
    """Counts for each item, and zeros for one that either side lacks. Chance gives fractions."""

    sentences: Floats
    reference: Floats
    rater: Floats
    both: Floats
    at_random: bool = False

    @classmethod
    def count(cls, items: Ints, known: Bools, reference: Bools, rater: Bools) -> "Picks":
        """From an entry for each sentence, in order. `items` numbers them from 0."""
        n, h, m, both = stack([np.bincount(items, one & known) for one in (known, reference, rater, reference & rater)])
        return cls(n, h, m, both)

    def random(self, picked: Floats) -> "Picks":
        """What is expected of a rater who draws this many of each item's sentences."""
        return Picks(
            self.sentences, self.reference, picked, picked * self.reference / np.maximum(self.sentences, 1), True
        )

    @cached_property
    def used(self) -> Bools:
        return self.reference > 0

    @property
    def overlaps(self) -> Floats:
        return self.both / np.maximum(self.reference, 1)


def first(items: Ints, known: Bools, picked: Floats) -> Bools:
    """Marks this many of each item's known sentences, from the top."""
    totals = np.bincount(items, known)
    return np.asarray(known & (np.cumsum(known) - (np.cumsum(totals) - totals)[items] <= picked[items]))


def overlap(picks: Picks) -> Statistic:
    """Mean of |H∩M| / |H| over the items where H isn't empty."""
    return mean_of(picks.overlaps, picks.used, "share", NO_ITEMS)


def overlap_gap(picks: Picks, baseline: Picks) -> Statistic:
    return mean_of(picks.overlaps - baseline.overlaps, picks.used, "gap", NO_ITEMS)


def jaccard(picks: Picks) -> Statistic:
    """Mean of |H∩M| / |H∪M| over the items where H isn't empty."""
    union = np.maximum(picks.reference + picks.rater - picks.both, 1)
    return mean_of(_expected_jaccard(picks) if picks.at_random else picks.both / union, picks.used, "share", NO_ITEMS)


def _expected_jaccard(picks: Picks) -> Floats:
    """A ratio's mean is not the ratio of means, so this sums over the hypergeometric distribution of |H∩M|."""
    designs, which = np.unique([picks.sentences, picks.reference, picks.rater], axis=1, return_inverse=True)
    expected = []
    for n, h, m in designs.T:
        both = np.arange(max(h + m - n, 1), min(h, m) + 1)
        chances = np.exp(_log_choose(h, both) + _log_choose(n - h, m - both) - _log_choose(n, m))
        expected.append(chances @ (both / (h + m - both)))
    return np.array(expected, dtype=float)[which.ravel()]


def _log_choose(n: float, k: Floats) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def precision(picks: Picks) -> Statistic:
    """Σ|H∩M| / Σ|M|, so that every sentence counts once."""
    return _pooled(picks, picks.rater, "The rater picks no sentence.")


def recall(picks: Picks) -> Statistic:
    """Σ|H∩M| / Σ|H|."""
    return _pooled(picks, picks.reference, NO_ITEMS)


def _pooled(picks: Picks, among: Floats, if_undefined: str) -> Statistic:
    statistic = mean_of(picks.both, picks.used, "share", NO_ITEMS)
    return replace(statistic, terms=stack([among, picks.both]) * picks.used, if_undefined=if_undefined)


def kappa(picks: Picks) -> Statistic:
    """Cohen's kappa over sentences, between picked and not."""

    def formula(sums: Floats) -> Floats:
        h, m, both = sums[1:] / sums[0]
        return beyond_chance(1 - h - m + 2 * both, h * m + (1 - h) * (1 - m))

    terms = stack([picks.sentences, picks.reference, picks.rater, picks.both]) * picks.used
    return Statistic(terms, formula, picks.used, NO_ITEMS, "Both sides pick every sentence.", bounds=(-1, 1))


def share_picked(picks: Picks) -> Statistic:
    """Mean of |M| over the item's number of sentences. Picking them all gives a perfect overlap."""
    return mean_of(picks.rater / np.maximum(picks.sentences, 1), picks.used, "share", NO_ITEMS)
