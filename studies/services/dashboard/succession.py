"""The verdict on a new model or prompt against the last one. Importing it loads pandas."""

from dataclasses import dataclass

from studies.analysis import succession, wording
from studies.analysis.figures.charts import Point
from studies.analysis.loading import load_study
from studies.analysis.results import Analysis
from studies.analysis.rows import MetricRow
from studies.analysis.views import View
from studies.kinds import QuestionSpec
from studies.models import Study
from studies.services.dashboard.board import CLINICIANS, forest_of, point
from studies.services.dashboard.content import Block, Group, Line, Number, Table
from studies.services.dashboard.listing import Listing, listing_of
from studies.stats.non_inferiority import Standing, standing

#: Each change that is tested, and whether higher is better.
CHANGES = {"agreement_change": True, "under_triage_change": False}
NAMES = {"non_inferior": "Non-inferior", "inconclusive": "Inconclusive", "inferior": "Inferior"}


@dataclass(frozen=True)
class Outcome:
    question: QuestionSpec
    new: MetricRow
    last: MetricRow
    change: MetricRow
    standing: Standing

    @property
    def measure(self) -> str:
        return wording.term(self.new.metric).title


@dataclass(frozen=True)
class Comparison:
    standing: Standing
    verdict: str
    block: Block
    #: By question key.
    newly_under_triaged: dict[str, Listing]


def compare(
    study: Study, new: str, last: str, margin: float, arm: str, question: str = "", page: str | None = None
) -> Comparison | None:
    """`margin` is a share. None where the models and the clinicians have no question in common in this arm."""
    analysis, outcomes, listings, remarks = Analysis(load_study(study)), [], {}, []
    for key, ratings in analysis.ratings.items():
        view = View(ratings, arm)
        if question not in ("", key) or last not in view.sides or view.clinicians is None:
            continue
        if new not in view.sides:
            remarks.append(f"{new} has not answered “{ratings.question.wording}”, so the verdict leaves that out.")
            continue
        ours, theirs = view.sides[new], view.sides[last]
        rows = analysis.estimate(view, succession.requests(view, ours, theirs))
        for own, other, change in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
            found = standing(change.ci_low, change.ci_high, margin, CHANGES[change.metric])
            outcomes.append(Outcome(ratings.question, own, other, change, found))
        if unread := int((theirs.attempted & ~ours.attempted & (view.clinicians.reads.reads > 0)).sum()):
            left = wording.counted(unread, wording.unit_noun(ratings.question))
            remarks.append(f"On “{ratings.question.wording}”, {new} has still to finish {left} that {last} has read.")
        if ratings.question.urgent is not None:
            units = succession.newly_under_triaged(view, ours, theirs)
            listings[key] = listing_of(ratings, units, [new, last, CLINICIANS], page)
    if not outcomes:
        return None
    overall, verdict = _verdict(outcomes, new, last, margin)
    if overall != "inconclusive" and any(one.change.warned for one in outcomes if one.standing == overall):
        verdict += " An interval has a warning, so treat this with care."
    verdict += f" This is provisional: {new} has not read all that {last} has." * bool(remarks)
    return Comparison(overall, verdict, _block(outcomes, new, last, margin, remarks), listings)


def _verdict(outcomes: list[Outcome], new: str, last: str, margin: float) -> tuple[Standing, str]:
    """Every measure must pass, so there is no need to adjust for their number (Berger, 1982)."""

    def named(which: Standing) -> str:
        found = [one for one in outcomes if one.standing == which]
        return wording.listing([f"{one.measure.lower()} ({one.question.key})" for one in found])

    at = f"at a margin of {100 * margin:g} points"
    if failed := named("inferior"):
        return "inferior", f"{new} is inferior to {last} {at}, on {failed}."
    if open_ := named("inconclusive"):
        return "inconclusive", f"This study cannot show that {new} is non-inferior to {last} {at}, on {open_}."
    return "non_inferior", f"{new} is non-inferior to {last} {at}, on {named('non_inferior')}."


def _block(outcomes: list[Outcome], new: str, last: str, margin: float, remarks: list[str]) -> Block:
    lines: dict[str, list[Line]] = {}
    points: dict[str, list[Point]] = {}
    for one in outcomes:
        cells = NAMES[one.standing], Number(one.change), Number(one.new), Number(one.last)
        lines.setdefault(one.question.wording, []).append(Line(one.measure, cells))
        title = f"{one.measure}: {'higher' if CHANGES[one.change.metric] else 'lower'} is better"
        points.setdefault(title, []).append(point(one.question.wording, one.change, "model"))
    table = Table(["Measure", "Verdict", "Change", new, last], [Group(*group) for group in lines.items()])
    axis = f"{new} less {last} (percentage points; dashes mark the margin)"
    chart = forest_of(points.items(), axis, "gap", [-margin, 0, margin])
    about = (
        "To pass, the whole interval of a change must lie on the right side of the margin: agreement may fall, and "
        "under-triage may rise, by less than that."
    )
    return Block("change", "The paired changes", table, chart, about, remarks)
