"""What a figure leaves out, counted for its note; and how far the clinicians' missing labels could move it.

A view with an `absent` clinician only serves an interval, so it gets no notes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from studies.analysis import formatting
from studies.analysis.ratings import Side
from studies.stats.statistic import Statistic, mean_of
from studies.stats.votes import Bools, Floats, Votes

if TYPE_CHECKING:  # Views write these notes.
    from studies.analysis.slices import View

#: A mean of one share a unit, from the clinicians' side.
Figure = Callable[[Side], Statistic]


def unlabelled(view: "View", *sides: Side) -> str:
    """For a figure between labels: the units that every side has read, and some side has no label for."""
    if view.absent is not None:
        return ""
    read = np.all([side.attempted for side in sides], axis=0)
    lacking = [(side.name, read & (side.labels.reads == 0)) for side in sides if side.labels is not None]
    return _leaves_out(view, lacking, "no label")


def unanswered(view: "View", *sides: Side) -> str:
    """For a figure over reads: the units that every side has read, and on which all of some side's reads failed
    or were skipped."""
    if view.absent is not None:
        return ""
    skipped = (view.ratings.data.skips > 0)[view.items] & view.ratings.lacking_clinicians_label[view.rows]
    lost = [(side.failed | (skipped & (side.role == "clinicians"))) & (side.reads.reads == 0) for side in sides]
    read = np.all([(side.tries > 0) | units for side, units in zip(sides, lost, strict=True)], axis=0)
    return _leaves_out(view, [(side.name, read & units) for side, units in zip(sides, lost, strict=True)], "no answer")


def unread(view: "View", side: Side, reference: Votes) -> str:
    """For a model's figure: the units with a reference that it has yet to finish, as when every call gave an error."""
    if view.absent is not None or side.role != "model":
        return ""
    units = (reference.reads > 0) & ~side.attempted & (side.tries == 0)
    if count := int(units.sum()):
        return f"{formatting.LEAVES_OUT} {_counted(view, count)} on which {side.name} has no reply yet, or only errors."
    return ""


def retried(view: "View", side: Side) -> str:
    """For a model's figure: the units on which it failed at first, and was asked again."""
    if view.absent is not None or side.name not in view.ratings.retried:
        return ""
    if count := int(view.ratings.retried[side.name][view.rows].sum()):
        return f"On {_counted(view, count)} {side.name} failed at the first attempt. This uses its later replies."
    return ""


def _leaves_out(view: "View", lacking: list[tuple[str, Bools]], what: str) -> str:
    names = list(dict.fromkeys(name for name, units in lacking if units.any()))
    if not names:
        return ""
    count = np.any([units for _, units in lacking], axis=0).sum()
    return f"{formatting.LEAVES_OUT} {_counted(view, count)} with {what} from {' or '.join(names)}."


def _counted(view: "View", count: int) -> str:
    return formatting.counted(int(count), formatting.unit_noun(view.ratings.question))


@dataclass(frozen=True, eq=False)
class Missing:
    """The units of a view that a figure leaves out because the clinicians have given them no label."""

    view: "View"
    units: Bools

    @classmethod
    def as_reference(cls, view: "View", rater: Side) -> "Missing":
        """Where their labels are what `rater` is scored against."""
        return cls(view, view.ratings.lacking_clinicians_label[view.rows] & (rater.tries > 0))

    @classmethod
    def as_rater(cls, view: "View", read: Bools) -> "Missing":
        """Where they are scored against the key, on the units in `read`."""
        return cls(view, view.ratings.lacking_clinicians_label[view.rows] & ~read & (view.key.reads > 0))

    @property
    def note(self) -> str:
        if not self.units.any() or self.view.absent is not None:
            return ""
        clinicians = self.view.clinicians
        assert clinicians is not None
        skipped = self.view.ratings.data.skips[self.view.items] > 0
        groups = {
            formatting.SKIPPED: skipped & ~clinicians.attempted,
            "stuck or not yet read": ~skipped & ~clinicians.attempted,
            "split or unanswered": clinicians.attempted,
        }
        counts = {why: np.count_nonzero(self.units & units) for why, units in groups.items()}
        reasons = ", ".join(f"{count:,} {why}" for why, count in counts.items() if count)
        counted = _counted(self.view, self.units.sum())
        return f"{formatting.LEAVES_OUT} {counted} without the clinicians' label ({reasons})."

    def bounds(self, figure: Figure) -> tuple[Statistic, Statistic]:
        """The figure at its lowest and at its highest, over all the labels that the missing units could get."""
        clinicians = self.view.clinicians
        assert clinicians is not None
        scale, size = clinicians.reads.scale, len(self.units)
        everywhere, supposed = np.ones(size, dtype=bool), []
        for code in range(len(scale.values)):
            votes = Votes.from_matrix(scale, np.full(size, code))
            supposed.append(
                figure(replace(clinicians, reads=votes, labels=votes, attempted=everywhere, tries=votes.reads))
            )
        known, weights = figure(clinicians), self.view.weights
        weights = np.ones(size) if weights is None else weights
        lowest, highest = (_extreme(known, supposed, self.units, weights, sign) for sign in (-1, 1))
        return lowest, highest

    def note_with_bounds(self, figure: Figure) -> str:
        if not self.units.any() or self.view.absent is not None:
            return ""
        low, high = (bound.weighted(self.view.weights) for bound in self.bounds(figure))
        return self.note_between(low, high)

    def note_between(self, low: float, high: float) -> str:
        if np.isnan(low) or np.isnan(high):
            return self.note
        span = " to ".join(formatting.figure(value, "share") for value in (low, high))
        return f"{self.note} With them the estimate could be {span}."


def _extreme(known: Statistic, supposed: Sequence[Statistic], missing: Bools, weights: Floats, sign: int) -> Statistic:
    """The highest mean, or with `sign` −1 the lowest (Manski's bounds).

    Each missing unit takes its most extreme value. One that some label would keep out of the denominator joins only if
    that moves the mean further, so those are tried from the most extreme on.
    """
    inside = np.array([one.used for one in supposed])
    extreme = np.where(inside, sign * np.array([one.terms[1] for one in supposed]), -np.inf).max(axis=0)
    values = np.where(missing & inside.any(axis=0), extreme, sign * known.terms[1])
    used = np.where(missing, inside.all(axis=0), known.used)
    optional = np.flatnonzero(missing & inside.any(axis=0) & ~used)
    optional = optional[np.argsort(-values[optional], kind="stable")]
    totals = np.cumsum([(weights * values)[used].sum(), *(weights * values)[optional]])
    sizes = np.cumsum([weights[used].sum(), *weights[optional]])
    means = np.where(sizes > 0, totals / np.maximum(sizes, 1e-12), -np.inf)
    used[optional[: means.argmax()]] = True
    return mean_of(sign * values + 0.0, used, "share", known.if_empty)
