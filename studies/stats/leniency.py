"""How much more clinicians in general may disagree than those who took part.

Differences in leniency add to disagreement as their square. A few clinicians often happen to be alike, and no jackknife
among them can show that. So the variance of leniency gets its chi-square upper limit, which is the pivot of the
generalised interval for an intraclass correlation (Tian and Cappelleri, 2004).
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtri

from studies.stats.raters import MIN_RATERS
from studies.stats.votes import Floats, Ints, Votes

#: What a measure of agreement goes by: equal answers, squared distances, or those as a share of all the variance.
Measured = Literal["matches", "distance", "variance"]

#: The chance that clinicians differ by more than is allowed for.
TAIL = 0.05


class Unseen(NamedTuple):
    """By what share disagreement may be greater: as a share of pairs that differ, and as a mean squared distance."""

    matches: float = 0.0
    distance: float = 0.0

    def fall(self, value: float, by: Measured) -> float:
        """How far that would lower a measure whose best is 1."""
        if not value > 0:
            return 0.0
        if by == "variance":
            return value - value / (1 + (1 - value) * self.distance)
        return min((1 - value) * (self.matches if by == "matches" else self.distance), value)


def unseen_disagreement(votes: Votes) -> Unseen:
    """With v more variance between raters, a mean squared distance grows by 2v, and a share d of differing pairs to
    about √(d² + 2v), since the two raters' rates can differ by no more than d."""
    if not votes.scale.categorical:
        votes = votes.numeric
    paired = votes.given & (votes.reads > 1)[:, None]
    units, codes = np.nonzero(paired)[0], votes.codes[paired]
    raters = np.unique(votes.raters[paired], return_inverse=True)[1]
    if raters.max(initial=0) + 1 < MIN_RATERS:
        return Unseen()
    by_distance = 0.0
    if votes.scale.ordered:
        unseen, within = _variances(votes.scale.positions[codes], units, raters)
        by_distance = unseen / within if unseen else 0.0
    if not votes.scale.categorical:
        return Unseen(math.sqrt(1 + by_distance) - 1, by_distance)
    unseen, within = np.sum([_variances((codes == code) * 1.0, units, raters) for code in np.unique(codes)], axis=0)
    # Over all the options, `within` is the share of differing pairs, and each difference in rates is counted twice.
    return Unseen(math.sqrt(1 + unseen / within**2) - 1 if unseen else 0.0, by_distance)


def _variances(values: Floats, units: Ints, raters: Ints) -> tuple[float, float]:
    """How far the variance between raters may exceed its estimate; and the variance within units."""
    reads, loads = np.bincount(units)[units], np.bincount(raters)
    from_others = (values - np.bincount(units, values)[units] / reads) * reads / (reads - 1)
    leniency, count = np.bincount(raters, from_others) / loads, len(loads)
    noise = ((from_others - leniency[raters]) ** 2).sum() / max(len(units) - count, 1)
    between = max(loads @ leniency**2 - noise * count, 0) / len(units) * (count - 1) / count
    freedom = max(len(units) ** 2 / float(loads @ loads) - 1, MIN_RATERS - 1)
    within = float((from_others**2 * (reads - 1) / reads).mean())
    return float(between * (freedom / chdtri(freedom, 1 - TAIL) - 1)) if within > 1e-24 else 0.0, within
