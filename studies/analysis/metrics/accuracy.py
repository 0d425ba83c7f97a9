"""Labels against the key (`versus` is empty), and against the clinicians' labels."""

from collections.abc import Iterator
from itertools import product

from studies.analysis.ratings import Side
from studies.analysis.views import Request, View
from studies.stats import accuracy, comparison
from studies.stats.votes import Votes

#: Beyond this many options a confusion table is no longer read cell by cell.
MAX_OPTIONS = 10


def cell_name(expected: str, given: str) -> str:
    """The `part` of a confusion table's cell."""
    return f"{expected} -> {given}"


def references(view: View, rater: Side) -> Iterator[tuple[Side | None, Votes]]:
    """What a side can be scored against: the key, and the clinicians unless it holds their votes."""
    if view.key.given.any():
        yield None, view.key
    clinicians = view.clinicians
    if clinicians and clinicians.labels is not None and not rater.holds & clinicians.holds and not rater.human:
        yield clinicians, clinicians.labels


def requests(view: View) -> Iterator[Request]:
    for rater in view.sides.values():
        if rater.labels is None:
            continue
        for versus, reference in references(view, rater):
            if versus is None:
                yield view.request("accuracy", comparison.agreement(rater.labels, reference), rater)
            if view.ratings.units.declared:
                yield from _by_option(view, rater, rater.labels, versus, reference)
                yield from _triage(view, rater, rater.labels, versus, reference)


def _by_option(view: View, rater: Side, labels: Votes, versus: Side | None, reference: Votes) -> Iterator[Request]:
    values = labels.scale.values
    if len(values) > MAX_OPTIONS or (view.ratings.units.named_parts and not view.part):
        return
    for code, part in view.options():
        yield view.request("sensitivity", accuracy.sensitivity(labels, reference, code), rater, versus, part)
        yield view.request("specificity", accuracy.specificity(labels, reference, code), rater, versus, part)
    if not view.stratum:
        for expected, given in product(range(len(values)), repeat=2):
            part = view.part_named(cell_name(values[expected], values[given]))
            yield view.request("confusion", accuracy.confusion(labels, reference, expected, given), rater, versus, part)


def _triage(view: View, rater: Side, labels: Votes, versus: Side | None, reference: Votes) -> Iterator[Request]:
    if view.ratings.question.urgent is None:
        return
    urgent = labels.scale.values.index(view.ratings.question.urgent)
    seen = accuracy.under_triage(labels, reference, urgent)
    worst = accuracy.under_triage(labels, reference, urgent, rater.failed & rater.attempted)
    lost = f"the urgent units that failures left without a label ({worst.n - seen.n})"
    yield view.request("under_triage", seen, rater, versus, note=f"Leaves out {lost}." * (worst.n > seen.n))
    if rater.failed.any():
        yield view.request("under_triage_worst_case", worst, rater, versus, note=f"Counts as under-triaged {lost}.")
    yield view.request("over_triage", accuracy.over_triage(labels, reference, urgent), rater, versus)
