"""The rows of the metrics and checks tables. Light to import: pages use these without loading pandas."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

WARNING = "Warning:"
#: Between the two groups that a gap's `part` names.
VERSUS = " vs "
Severity = Literal["problem", "warning", "note"]
#: A rubric's score; the share of graders who gave an answer; or a number on their scale.
GradeScale = Literal["rubric", "share", "score"]


class MetricRow(NamedTuple):
    metric: str
    question: str
    part: str
    arm: str
    stratum: str
    rater: str
    versus: str
    estimate: float | None
    ci_low: float | None
    ci_high: float | None
    ci_method: str
    p: float | None
    p_adjusted: float | None
    n: int
    note: str
    ci_low_raters: float | None
    ci_high_raters: float | None

    @property
    def warned(self) -> bool:
        """Whether the interval may cover the truth less often than it should."""
        return WARNING in self.note

    @property
    def warning(self) -> str:
        """The first one, without a capital. Empty if it has none."""
        return self.note.split(WARNING)[1].strip() if self.warned else ""

    @property
    def has_wider_interval(self) -> bool:
        """Whether the interval for clinicians in general is another than its own, as it is with fixed clinicians."""
        general = self.ci_low_raters, self.ci_high_raters
        return self.ci_low_raters is not None and general != (self.ci_low, self.ci_high)


#: The columns that identify a row.
METRIC_KEY = MetricRow._fields[: MetricRow._fields.index("estimate")]


class CheckRow(NamedTuple):
    check: str
    severity: Severity
    subject: str
    message: str


class LabelRow(NamedTuple):
    case: str
    arm: str
    variant: str
    question: str
    part: str
    rater: str
    value: str
    score: float | None
    status: str
    reads: int
    rule: str
    origin: str
    ci_low: float | None = None
    ci_high: float | None = None
    ambiguity: float | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class GradeRow:
    """One outcome of the answer that a rater wrote in one read. `item` is a position in the data's items."""

    item: int
    rater: str
    repeat: int
    question: str
    step: str
    outcome: str
    scale: GradeScale
    value: float
    #: What each clinician who graded it gave, by their number. Empty where a model graded.
    graders: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True, slots=True)
class SimilarityRow:
    """One rater's free-text answers to one item. `item` is a position in the data's items."""

    item: int
    rater: str
    question: str
    #: By measure, and then by option code or "" for each other: the mean similarity.
    scores: Mapping[str, Mapping[str, float]]
    fault: str = ""
