"""From sliders to each option's probability of being the preferred one: the softmax of Bradley-Terry strengths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr, expit, logit, ndtri, stdtrit

from studies.stats.bradley_terry import Comparisons
from studies.stats.rater_effects import Effects, Fitted, fit_with_raters
from studies.stats.votes import Bools, Floats, Ints, Votes

#: Beyond this a fit's digits are rounding, which must not settle a tie.
DIGITS = 9


def wins_in(votes: Votes, reads: Ints) -> tuple[Comparisons, Ints]:
    """In one read, each strictly higher rating is a win; ties are dropped. `reads` numbers the read of each vote.
    Also gives each win's rater."""
    order = np.argsort(reads[votes.given], kind="stable")
    units, read = np.nonzero(votes.given)[0][order], reads[votes.given][order]
    numbers, raters = votes.numbers[votes.given][order], votes.raters[votes.given][order]
    pairs = [np.empty((2, 0), dtype=int)]
    for apart in range(1, len(read)):
        if not len(first := np.flatnonzero(read[:-apart] == read[apart:])):
            break
        lead = numbers[first] - numbers[first + apart]
        both = np.array([first, first + apart])
        pairs += [both[:, lead > 0], both[::-1, lead < 0]]
    winners, losers = np.hstack(pairs)
    return Comparisons(len(votes), units[winners], units[losers]), raters[winners]


@dataclass(frozen=True, eq=False)
class Preferences:
    """A fit. A unit is one option of one item, and an item's units stand together."""

    votes: Votes
    #: Each unit's item, numbered from zero.
    items: Ints
    #: Every win, and its rater as `votes` knows them.
    wins: Comparisons
    raters: Ints
    #: The wins that `fitted` rests on, and the raters that it has parameters for.
    used: Bools
    fitted_raters: Ints
    fitted: Fitted
    ruled_out: Bools

    @classmethod
    def fit(
        cls, kind: type[Effects], votes: Votes, reads: Ints, items: Ints, ruled_out: Bools, one_rater: bool = False
    ) -> "Preferences":
        """With no penalty on the strengths, a win between tiers is certain in the limit, and so leaves the fit."""
        wins, raters = wins_in(votes, reads)
        used = np.ones(len(raters), dtype=bool) if kind.on_strengths else wins.within_tiers
        names, numbers = np.unique(raters[used] * (not one_rater), return_inverse=True)
        fitted = fit_with_raters(
            kind, Comparisons(wins.size, wins.winners[used], wins.losers[used]), numbers, len(names)
        )
        return cls(votes, np.unique(items, return_inverse=True)[1], wins, raters, used, names, fitted, ruled_out)

    def total(self, values: Floats | Bools) -> Floats:
        """For each unit, the sum over its item."""
        return np.asarray(np.bincount(self.items, values)[self.items], dtype=float)

    @cached_property
    def unbounded(self) -> Bools:
        """The units of the items that have no finite optimum."""
        return self.total(np.bincount(self.wins.losers[~self.used], minlength=len(self.items)) > 0) > 0

    def without(self, ruled_out: Bools) -> Floats:
        """The probabilities with these options at zero, unless that leaves an item none. NaN for an unrated option.

        Without a finite optimum they are the limit, in which an option that can't beat the top tier has zero.
        """
        rated = self.votes.reads > 0
        left = rated & ~self.removed(ruled_out)
        beaten = self.wins.losers[~self.used & left[self.wins.winners]]
        if len(beaten):
            left &= ~np.isin(self.wins.tiers, self.wins.tiers[beaten])
        raised = np.where(left, np.exp(self.fitted.strengths), 0)
        return np.round(raised / np.where(rated, self.total(raised), np.nan), DIGITS)

    def removed(self, ruled_out: Bools) -> Bools:
        """Those of these options that really leave their item."""
        return np.asarray(ruled_out & (self.total((self.votes.reads > 0) & ~ruled_out) > 0))

    @cached_property
    def probabilities(self) -> Floats:
        return self.without(self.ruled_out)

    @cached_property
    def ambiguity(self) -> Floats:
        """The item's entropy as a share of the most that its rated options could have: 0 is clear, 1 a toss-up."""
        options = self.total(self.votes.reads > 0)
        entropy = self.total(entr(np.nan_to_num(self.probabilities)))
        most: Floats = np.log(np.where(options > 1, options, np.nan))
        return np.asarray(np.round(np.minimum(entropy / most, 1), DIGITS), dtype=float)

    @cached_property
    def intervals(self) -> tuple[Floats, Floats]:
        """95%, on the log-odds scale, with the raters' parameters held fixed. NaN at 0 or 1, and for a lone rater.

        One read's wins come from one ranking, and are not independent. So the interval is the wider of the
        curvature's (Laplace) and a sandwich's that takes a rater as the observation, on t with raters − 1.
        """
        fitted, met, share = self.fitted, self.fitted.comparisons, np.nan_to_num(self.probabilities)
        if not len(met.winners):
            return np.full(len(share), np.nan), np.full(len(share), np.nan)
        starts = np.flatnonzero(np.diff(self.items, prepend=-1))
        place, width = np.arange(len(share)) - starts[self.items], int(self.votes.raters.max()) + 1
        panel = np.unique(self.items[np.nonzero(self.votes.given)[0]] * width + self.votes.raters[self.votes.given])
        seat = np.searchsorted(panel, self.items[met.winners] * width + self.raters[self.used])
        raters = np.bincount(panel // width, minlength=len(starts))
        count, half = np.maximum(raters, 2), np.full(len(share), np.nan)
        for option in range(place.max() + 1):
            own = place == option
            rest = self.total(share * ~own)
            gradient = np.where(own, 1.0, -share / np.where(rest > 0, rest, 1)) * (self.total(own * share) * rest > 0)
            moved = met.solve(fitted.upsets, fitted.effects.on_strengths, gradient)
            by_rater = np.bincount(seat, met.slopes * fitted.upsets * met.gaps(moved), len(panel))
            first, second = (np.bincount(panel // width, by_rater**power, len(starts)) for power in (1, 2))
            sandwich = np.maximum(second - first**2 / count, 0) * count / (count - 1)
            laplace = np.maximum(np.bincount(self.items, gradient * moved), 0)
            wider = np.maximum(ndtri(0.975) * laplace**0.5, stdtrit(count - 1, 0.975) * sandwich**0.5)
            half[own] = np.where(raters > 1, wider, np.nan)[self.items[own]]
        centre = logit(np.where((share > 0) & (share < 1), share, np.nan))
        return np.round(expit(centre - half), 6), np.round(expit(centre + half), 6)

    @cached_property
    def notes(self) -> list[tuple[Bools, str]]:
        """What to say of which units."""
        return [(self.removed(self.ruled_out), "Ruled out."), (self.unbounded, "No finite optimum.")]
