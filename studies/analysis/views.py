"""A view is the part of one question's ratings that a block of metric rows is about: an arm, a stratum, a part."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from studies.analysis.labels import CLINICIANS
from studies.analysis.ratings import Ratings, Side
from studies.stats.estimation import Measure
from studies.stats.raters import rater_variance
from studies.stats.statistic import Estimate, Statistic
from studies.stats.votes import Floats, Ints, Votes

WEIGHTED = "Over the drawn items, weighted by their chances of selection."


@dataclass(frozen=True, eq=False)
class Request:
    """A metric row that a family asks for: a measure still to be estimated, or a finished estimate."""

    metric: str
    result: Measure | Estimate
    rater: str
    versus: str = ""
    part: str = ""
    note: str = ""
    warning: str = ""
    #: The row's n, where that is not a count of units.
    n: int | None = None
    #: The statistic's units as positions in the view, where it covers only some of them.
    units: Ints | None = None
    #: The view that those are in, where it is not the one that the family was given.
    view: "View | None" = None
    #: From a test of its own, in place of the estimate's.
    p: float | None = None


@dataclass(frozen=True, eq=False)
class View:
    ratings: Ratings
    #: Each is empty for "all".
    arm: str = ""
    stratum: str = ""
    part: str = ""

    @cached_property
    def rows(self) -> Ints:
        """The units in view."""
        data, units = self.ratings.data, self.ratings.units
        items = data.arms == self.arm if self.arm else np.ones(len(data.items), dtype=bool)
        if self.stratum:
            items &= np.isin(np.arange(len(items)), data.strata[self.stratum])
        return np.flatnonzero(items[units.items] & (units.parts == self.part if self.part else True))

    @property
    def whole(self) -> bool:
        """Costly detail, such as a row for each pair of clinicians, is given for whole arms only."""
        return not self.stratum and not self.part

    @cached_property
    def items(self) -> Ints:
        return self.ratings.units.items[self.rows]

    @cached_property
    def cases(self) -> Ints:
        return self.ratings.data.cases[self.items]

    @property
    def chances(self) -> Floats:
        """Each unit's chance of selection, as `StudyData.chances` has it."""
        return self.ratings.data.chances[self.items]

    @cached_property
    def weights(self) -> Floats | None:
        """One over the chance of selection, where clinicians were given a sample with unequal chances."""
        chances = self.chances
        drawn = chances > 0
        if not drawn.any() or np.ptp(chances[drawn]) < 1e-12:
            return None
        return np.where(drawn, 1 / np.where(drawn, chances, 1), 0)

    @cached_property
    def key(self) -> Votes:
        return self.ratings.units.key.take(self.rows)

    @cached_property
    def sides(self) -> dict[str, Side]:
        """Those that have anything in view."""
        found = {}
        for name, side in self.ratings.sides.items():
            side = side.take(self.rows)
            if side.human and self.weights is not None:
                drawn = (self.weights > 0)[:, None]
                side = replace(side, reads=side.reads.where(drawn), labels=side.labels and side.labels.where(drawn))
            if side.reads.given.any() or side.failed.any() or side.attempted.any():
                found[name] = side
        return found

    @property
    def clinicians(self) -> Side | None:
        return self.sides.get(CLINICIANS)

    def having(self, *roles: str) -> list[Side]:
        return [side for side in self.sides.values() if side.role in roles]

    def comparisons(self) -> Iterator[tuple[Side, Side]]:
        """Each (rater, versus) pair once. Sides that share a rater are not compared."""
        rank = {"model": 0, "models": 1, "source": 2, "first_of": 3, "cohort": 4, "clinicians": 5}
        sides = sorted(self.sides.values(), key=lambda side: (rank[side.role], side.name))
        for number, rater in enumerate(sides):
            for versus in sides[number + 1 :]:
                if not rater.holds & versus.holds:
                    yield rater, versus

    def options(self) -> list[tuple[int, str]]:
        """The code and `part` of each option that has rates. Of yes and no, yes says it all."""
        scale = self.ratings.units.scale
        if not scale.categorical:
            return []
        if scale.values == ("no", "yes"):
            return [(1, self.part or "yes")]
        return [(code, self.part_named(value)) for code, value in enumerate(scale.values)]

    def part_named(self, detail: str) -> str:
        return f"{self.part}={detail}" if self.part else detail

    def request(
        self, metric: str, statistic: Statistic, rater: Side, versus: Side | None = None, part: str = "", note: str = ""
    ) -> Request:
        """A row, weighted for the sampling if it rests on clinicians' reads."""
        weights = self.weights if rater.human or (versus and versus.human) else None
        measure = Measure(statistic, self.cases, weights)
        note = note if weights is None else f"{note} {WEIGHTED}".strip()
        return Request(metric, measure, rater.name, versus.name if versus else "", part, note)

    def general(self, metric: str, build: Callable[..., Statistic], *sides: Side, part: str = "") -> Request:
        """A row for `build(*reads)`: a rate, or a gap with its test, and the interval for clinicians in general."""
        reads = tuple(side.reads for side in sides)
        request = self.request(metric, build(*reads), sides[0], sides[1] if sides[1:] else None, part)
        assert isinstance(request.result, Measure)
        weights = request.result.weights
        spread = [rater_variance(build, reads, index, weights) for index, side in enumerate(sides) if side.human]
        between = tuple(one for one in spread if one) if all(spread) else ()
        return replace(request, result=replace(request.result, tested=len(sides) > 1, between_raters=between))


@dataclass(frozen=True, eq=False)
class Chosen(View):
    """A view of just these units, in this order."""

    chosen: Ints | None = None

    @cached_property
    def rows(self) -> Ints:
        assert self.chosen is not None
        return self.chosen


def views_of(ratings: Ratings) -> Iterator[View]:
    """Arm by arm from the baseline, and then pooled if the question was answered in several."""
    data, units = ratings.data, ratings.units
    answered = set(data.arms[np.unique(units.answers["item"].to_numpy())])
    arms = [arm for arm in data.arm_names if arm in answered]
    for arm in arms + [""] * (len(arms) > 1):
        for stratum in ["", *data.strata]:
            for part in ["", *units.named_parts]:
                view = View(ratings, arm, stratum, part)
                if len(view.rows):
                    yield view
