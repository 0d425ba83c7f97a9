"""The part of a study's stored results that one dashboard is about."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlencode

from annotator.errors import NotFound
from studies.analysis import formatting
from studies.analysis.figures.charts import Forest, Point, Series
from studies.analysis.rows import MetricRow
from studies.dashboard.content import Group, Line, Number, Table, cell
from studies.dashboard.naming import arm_title, stratum_title
from studies.kinds import QuestionSpec
from studies.models import Rater, Study
from studies.services.common.pseudonyms import Names
from studies.services.results import metrics
from studies.spec import BASELINE, RESERVED_NAMES

CLINICIANS, MODELS = RESERVED_NAMES
MOST_POINTS = 80
SIMULATED = "Simulated reads: these figures show nothing about real clinicians or models."


@dataclass(frozen=True)
class Choices:
    """What the stored metrics can be broken down by. The arm "" pools the others."""

    questions: list[QuestionSpec]
    arms: list[str]
    strata: list[str]


def choices_of(study: Study) -> Choices:
    found = metrics.stored_metrics(study).order_by().values_list("question", "arm", "stratum").distinct()
    keys, arms, strata = (set(column) for column in zip(*found, strict=True)) if found else (set(), set(), set())
    # Where advice comes within the read, the arm that holds it is the only one that clinicians read.
    first = study.spec.advice_arm if study.spec.design == "sequential" else BASELINE
    ordered = dict.fromkeys([first, BASELINE, *(arm.name for arm in study.spec.arms), *sorted(arms - {""}), ""])
    questions = [question for question in study.spec.questions if question.key in keys]
    return Choices(questions, [arm for arm in ordered if arm in arms], sorted(strata - {""}))


class Board:
    #: A study with more questions shows these first, and the rest one at a time.
    most_questions = 6

    def __init__(self, study: Study, asked: Mapping[str, str] | None = None, names: Names | None = None) -> None:
        """`asked` may name a question, an arm and a stratum. The baseline arm leads.

        Every row that the board gives has raters' names as `names` shows them.
        """
        self.names = names or Names()
        asked = asked or {}
        self.study, self.choices = study, choices_of(study)
        arms, questions = self.choices.arms, self.choices.questions
        self.question = _chosen(asked, "question", ["", *(question.key for question in questions)])
        self.arm = _chosen(asked, "arm", arms or [BASELINE])
        self.stratum = _chosen(asked, "stratum", ["", *self.choices.strata])
        self.questions = [one for one in questions if self.question in ("", one.key)][: self.most_questions]

    @property
    def query(self) -> str:
        return urlencode({"question": self.question, "arm": self.arm, "stratum": self.stratum})

    @property
    def title(self) -> str:
        """Its arm's."""
        return self.title_of(self.arm)

    def title_of(self, arm: str) -> str:
        return arm_title(self.study.spec, arm)

    @property
    def arm_options(self) -> list[tuple[str, str]]:
        return [(arm, self.title_of(arm)) for arm in self.choices.arms]

    @property
    def stratum_options(self) -> list[tuple[str, str]]:
        return [(stratum, stratum_title(stratum)) for stratum in self.choices.strata]

    @property
    def scope(self) -> str:
        """Which items the figures are about; empty where there is no choice."""
        arm = f"Arm: {self.title}." if self.arm else f"{self.title}."
        return f"{arm if len(self.choices.arms) > 1 else ''} {self.stratum_scope}".strip()

    @property
    def stratum_scope(self) -> str:
        return f"{stratum_title(self.stratum)}." if self.stratum else ""

    def for_arm(self, arm: str) -> Self:
        """The same questions and stratum in another arm."""
        other = copy(self)
        other.arm = arm
        for cached in ("_rows", "arms"):
            other.__dict__.pop(cached, None)
        return other

    def for_stratum(self, stratum: str) -> Self:
        other = self.for_arm(self.arm)
        other.stratum = stratum
        return other

    @cached_property
    def arms(self) -> list[Self]:
        """A board for each arm, for the sections that set arms side by side."""
        return [self if arm == self.arm else self.for_arm(arm) for arm in self.choices.arms if arm]

    @cached_property
    def _rows(self) -> dict[tuple[str, str], dict[tuple[str, str, str], MetricRow]]:
        found: dict[tuple[str, str], dict[tuple[str, str, str], MetricRow]] = defaultdict(dict)
        keys = [question.key for question in self.questions]
        for row in self.metric_rows(question__in=keys, arm=self.arm, stratum=self.stratum):
            found[row.metric, row.question][row.rater, row.versus, row.part] = row
        return found

    def metric_rows(self, **filters: Any) -> list[MetricRow]:
        """The study's stored metrics that match these field lookups, in any arm and stratum."""
        return list(map(self.names.metric, metrics.metric_rows(self.study, **filters)))

    def find(
        self, metric: str, question: QuestionSpec, rater: str, versus: str = "", part: str = ""
    ) -> MetricRow | None:
        return self._rows[metric, question.key].get((rater, versus, part))

    def rows(self, metric: str, question: QuestionSpec, **wanted: str) -> list[MetricRow]:
        """Those with these values in these columns, in the stored order."""
        rows = self._rows[metric, question.key].values()
        return [row for row in rows if all(getattr(row, name) == value for name, value in wanted.items())]

    def is_read_once(self, question: QuestionSpec) -> bool:
        """Whether no two clinicians have read one item, and by design none will, so that nothing compares them."""
        arms = [self.arm] if self.arm else [arm for arm in self.choices.arms if arm]
        pairs = self.find("percent_agreement", question, CLINICIANS)
        planned = (sum(self.study.spec.places_for(arm).values()) for arm in arms)
        return pairs is not None and not pairs.n and all(reads <= 1 for reads in planned)

    @cached_property
    def _types(self) -> dict[str, str]:
        return {self.names.shown(name): kind for name, kind in self.study.raters.values_list("name", "type")}

    @property
    def has_models(self) -> bool:
        return Rater.Type.MODEL in self._types.values()

    def is_model(self, name: str) -> bool:
        return self._types.get(name) == Rater.Type.MODEL

    def is_person(self, name: str) -> bool:
        return self._types.get(name) == Rater.Type.CLINICIAN

    def series(self, name: str) -> Series:
        if name == CLINICIANS or self.is_person(name):
            return "clinicians"
        return "model" if self.is_model(name) else "other"

    def side_by_side(self, question: QuestionSpec, leaders: Iterable[MetricRow], columns: Iterable[str]) -> Group:
        """A line for each leading row, with the same raters' rows of these metrics."""
        columns = list(columns)
        lines = [
            Line(
                name_of(row.rater), [cell(self.find(one, question, row.rater, row.versus, row.part)) for one in columns]
            )
            for row in leaders
        ]
        return Group(question.wording, lines)

    def by_rater(self, rows: Sequence[MetricRow], axis: str) -> Forest | None:
        """One metric, with a line for each row's rater. A share runs from 0 to 100%, and a gap has its zero."""
        unit = formatting.unit_of(rows[0].metric)
        points = [point(name_of(row.rater), row, self.series(row.rater)) for row in rows]
        is_gap = unit == "gap" or rows[0].metric.endswith(("_shift", "_gap"))
        return forest_of([("", points)], axis, unit, [0] if is_gap else [], [0, 1] if unit == "share" else [])

    def forest(
        self, table: Table, metric: str, axis: str, references: Sequence[float] = (), spans: Sequence[float] = ()
    ) -> Forest | None:
        """One metric of a table, line by line."""
        groups = [
            (
                group.title,
                [
                    point(line.name, one.row, self.series(one.row.rater))
                    for line in group.lines
                    for one in line.cells
                    if isinstance(one, Number) and one.row.metric == metric
                ],
            )
            for group in table.groups
        ]
        return forest_of(groups, axis, formatting.unit_of(metric), references, spans)


def name_of(rater: str) -> str:
    return {CLINICIANS: "Clinicians", MODELS: "Models together"}.get(rater, rater)


def defined(rows: Iterable[MetricRow]) -> list[MetricRow]:
    return [row for row in rows if row.estimate is not None]


def highest(rows: Iterable[MetricRow]) -> MetricRow:
    return max(rows, key=lambda row: row.estimate or 0)


def rank_among(rows: Sequence[MetricRow], best: str = "best") -> str:
    """To follow the name of the highest model. Empty where it is alone, or shares its place."""
    if sum(row.estimate == highest(rows).estimate for row in rows) > 1 or len(rows) < 2:
        return ""
    return f", the {best} of {len(rows)} models,"


def side_of(row: MetricRow, value: float = 0) -> int:
    """1 or -1 where its whole interval lies above or below the value, and otherwise 0."""
    if row.ci_low is None or row.ci_high is None:
        return 0
    return (row.ci_low > value) - (row.ci_high < value)


def point(label: str, row: MetricRow, series: Series) -> Point:
    return Point(label, row.estimate, row.ci_low, row.ci_high, row.n, series, row.warned)


def forest_of(
    groups: Iterable[tuple[str, Sequence[Point]]],
    axis: str,
    unit: formatting.Unit,
    references: Sequence[float] = (),
    spans: Sequence[float] = (),
) -> Forest | None:
    """None where there is nothing to draw, or too much for one page."""
    filled = tuple((title, tuple(points)) for title, points in groups if points)
    points = [one for _, group in filled for one in group]
    if len(points) > MOST_POINTS or all(one.estimate is None for one in points):
        return None
    return Forest(filled, axis, unit, tuple(references), tuple(spans))


def _chosen(asked: Mapping[str, str], name: str, allowed: list[str]) -> str:
    value = asked.get(name, allowed[0])
    if value not in allowed:
        raise NotFound(f"The study has no results for that {name}.")
    return value
