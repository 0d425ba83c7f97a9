"""A clinician's record, in the words and figures of the Clinicians pages."""

from collections.abc import Sequence
from dataclasses import dataclass

from studies.analysis import formatting
from studies.analysis.rows import MetricRow
from studies.models import Membership
from studies.services.assignment.clinician_tests import KeyScore
from studies.services.people.roster import Agreement, OtherRecord, Record


@dataclass(frozen=True)
class Figure:
    estimate: str
    interval: str
    """Or why it is undefined."""
    count: str
    warning: str = ""


@dataclass(frozen=True)
class QuestionLine:
    key: str
    with_others: Figure | None
    with_self: Figure | None


@dataclass(frozen=True)
class Line:
    record: Record
    question_keys: Sequence[str]

    @property
    def time(self) -> str:
        seconds = round(self.record.work.seconds)
        hours, minutes = divmod(round(seconds / 60), 60)
        return f"{hours} h {minutes} min" if hours else f"{minutes} min" if seconds >= 60 else f"{seconds} s"

    @property
    def keys(self) -> Figure | None:
        score = self.record.keys
        if score.share is None:
            return None
        low, high = score.interval or (None, None)
        return Figure(formatting.figure(score.share, "share"), _interval(low, high), _right(score))

    @property
    def questions(self) -> list[QuestionLine]:
        found = {key: self.record.agreement.get(key, Agreement()) for key in self.question_keys}
        return [QuestionLine(key, _figure(one.with_others), _figure(one.with_self)) for key, one in found.items()]

    @property
    def qualification(self) -> str:
        member, score = self.record.member, self.record.test
        if member.qualification == Membership.Qualification.PENDING:
            return f"Under way: {_right(score)}" if score.of else "No test taken"
        outcome = member.get_qualification_display()
        if member.qualification == Membership.Qualification.PASSED and not score.meets(
            member.study.spec.qualification.pass_mark
        ):
            outcome = "Allowed to read, though under the pass mark"
        return f"{outcome}: {_right(score)}" if score.of else outcome

    @property
    def profile(self) -> str:
        """Only once they have confirmed it here: the account may hold what they told another study."""
        user, years = self.record.member.user, self.record.member.user.years_in_practice
        practice = "" if years is None else f"{formatting.counted(years, 'year')} in practice"
        given = filter(None, (user.clinical_role, user.specialty, practice))
        return ", ".join(given) if self.record.member.profiled_at else ""


def agreement_with_others(record: OtherRecord, question_key: str) -> Figure | None:
    return _figure(record.agreement.get(question_key, Agreement()).with_others)


def _right(score: KeyScore) -> str:
    return f"{round(score.right, 1):g} of {score.of} right"


def _figure(row: MetricRow | None) -> Figure | None:
    if row is None or not row.n:
        return None
    count = f"n = {row.n:,}"
    if row.estimate is None:
        return Figure("Undefined", row.note, count)
    warning = row.warning.capitalize()
    return Figure(formatting.figure(row.estimate, "share"), _interval(row.ci_low, row.ci_high), count, warning)


def _interval(low: float | None, high: float | None) -> str:
    return f"({formatting.interval(low, high, 'share')})"
