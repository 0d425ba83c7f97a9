"""The rows of the metrics and checks tables. Light to import: pages use these without loading pandas."""

from typing import Literal, NamedTuple

WARNING = "Warning:"
Severity = Literal["problem", "warning", "note"]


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
