"""How far an arm moves each side: its reads' rates and scores, and its labels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from studies.analysis.metrics.accuracy import MAX_OPTIONS, cell_name
from studies.analysis.pairs import Pairs
from studies.analysis.ratings import Side
from studies.analysis.views import WEIGHTED, Request
from studies.stats import adjusted, paired
from studies.stats.estimation import Measure
from studies.stats.statistic import Statistic
from studies.stats.votes import Floats, Votes

SHARED_CASES = "several pairs belong to one case, and the test takes them as independent, so p may be too small."


def shifts(pairs: Pairs) -> Iterator[Request]:
    units = pairs.ratings.units
    for code, part in [] if units.named_parts and not pairs.part else pairs.options():
        yield from _moves(pairs, "shift", partial(paired.shift, option=code), part)
        yield from _gaps(pairs, "shift_gap", partial(paired.shift_gap, option=code), part)
        if units.declared:
            for request in _moves(pairs, "relative_shift", partial(paired.relative_shift, option=code), part):
                assert isinstance(request.result, Measure)
                yield replace(request, result=replace(request.result, tested=False))  # The shift's test is its test.
            yield from _adjusted(pairs, "adjusted_shift", (np.arange(len(units.scale.values) + 1) == code) * 1.0, part)
    if units.scale.numeric:
        yield from _moves(pairs, "score_shift", paired.score_shift)
        yield from _gaps(pairs, "score_shift_gap", paired.score_shift_gap)
        yield from _adjusted(pairs, "adjusted_score_shift", units.scale.numbers)


def _moves(pairs: Pairs, metric: str, build: Callable[..., Statistic], part: str = "") -> Iterator[Request]:
    for _, side in pairs.both():
        yield pairs.general(metric, build, side, part=part)


def _gaps(pairs: Pairs, metric: str, build: Callable[..., Statistic], part: str = "") -> Iterator[Request]:
    for rater, versus in pairs.comparisons():
        if versus.human and {rater.name, versus.name} <= pairs.before.sides.keys():
            yield pairs.general(metric, build, rater, versus, part=part)


def _adjusted(pairs: Pairs, metric: str, scores: Floats, part: str = "") -> Iterator[Request]:
    for before, after in pairs.both("clinicians", "cohort") if pairs.arm else ():
        found, used = adjusted.adjusted_shift(before.reads, after.reads, scores, pairs.cases, pairs.weights)
        note = WEIGHTED * (pairs.weights is not None)
        yield Request(metric, found, after.name, part=part, note=note, units=np.flatnonzero(used), view=pairs)


def flips(pairs: Pairs) -> Iterator[Request]:
    scale = pairs.ratings.units.scale
    if not (scale.categorical or scale.tolerance):
        return
    for before, after in pairs.both():
        if after.role not in ("source", "first_of") or (after.reads.reads > 1).any():
            panel = after.human or after.role == "models"
            yield pairs.request("excess_flip", paired.excess_flip(before.reads, after.reads, panel), after)
        if before.labels is None or after.labels is None:
            continue
        flipped = paired.flip_rate(before.labels, after.labels)
        yield pairs.request("flip_rate", flipped, after)
        if scale.categorical:
            yield pairs.request("mutual_information", paired.mutual_information(before.labels, after.labels), after)
            yield from _table(pairs, after, before.labels, after.labels, flipped) if pairs.arm else ()


def _table(pairs: Pairs, side: Side, before: Votes, after: Votes, flipped: Statistic) -> Iterator[Request]:
    values, counts = before.scale.values, paired.table(before, after)
    notes = ["It is not weighted for the sampling."] * (side.human and pairs.weights is not None)
    changed_first = np.argsort(-flipped.terms[1], kind="stable")
    yield Request(
        "symmetry",
        paired.symmetry(counts),
        side.name,
        note=" ".join(notes),
        warning=SHARED_CASES * (not pairs.independent(flipped)),
        units=changed_first[flipped.used[changed_first]],
        view=pairs,
    )
    units = pairs.ratings.units
    if units.declared and len(values) <= MAX_OPTIONS and (pairs.part or not units.named_parts):
        for was, now in product(range(len(values)), repeat=2):
            part = pairs.part_named(cell_name(values[was], values[now]))
            yield pairs.request("paired_table", paired.cell(before, after, was, now), side, part=part)
