"""Agreement within each panel, and within a model over its repeats."""

from collections.abc import Iterator

from studies.analysis.ratings import Side
from studies.analysis.views import Request, View
from studies.stats import agreement
from studies.stats.alpha import krippendorff_alpha
from studies.stats.icc import intraclass

LOPSIDED = 0.85


def requests(view: View) -> Iterator[Request]:
    for side in view.having("clinicians", "cohort", "models"):
        yield from _within(view, side)
    for side in view.having("model", "source"):
        if (side.reads.reads > 1).any():
            yield from _within(view, side, "Between its own repeats.")


def _within(view: View, side: Side, note: str = "") -> Iterator[Request]:
    votes, scale = side.reads, side.reads.scale
    if scale.categorical or scale.tolerance:
        yield view.request("percent_agreement", agreement.percent_agreement(votes), side, note=note)
        yield view.request("unanimous", agreement.unanimous(votes), side, note=note)
    if scale.categorical or scale.numeric:
        yield view.request("krippendorff_alpha", krippendorff_alpha(votes), side, note=note)
    if scale.categorical:
        both = f"{note} {_why_kappa_is_low(side)}".strip()
        yield view.request("fleiss_kappa", agreement.fleiss_kappa(votes), side, note=both)
        yield view.request("gwet_ac1", agreement.gwet_ac1(votes), side, note=note)
        if scale.ordered:
            yield view.request("gwet_ac2", agreement.gwet_ac2(votes), side, note=note)
    if view.ratings.units.declared:
        for code, value in enumerate(scale.values):
            statistic = agreement.specific_agreement(votes, code)
            yield view.request("specific_agreement", statistic, side, part=view.part_named(value), note=note)
    if scale.numeric:
        for metric, statistic in intraclass(votes).items():
            yield view.request(metric, statistic, side, note=note)


def _why_kappa_is_low(side: Side) -> str:
    totals = side.reads.counts.sum(axis=1)
    share = totals.max() / max(totals.sum(), 1)
    if share < LOPSIDED:
        return ""
    return (
        f"{share:.0%} of answers are “{side.reads.scale.values[totals.argmax()]}”, so kappa expects much agreement by "
        "chance, and can be low where raw agreement and AC1 are high."
    )
