"""Models' replies, as a judge and clinicians graded them: by the model that wrote them, and by arm.

It appears where the study is broken down by the attribute `model`. It spans arms and strata, whichever are chosen.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from studies.analysis import wording
from studies.analysis.figures.charts import Grid, HeatMap, Tile
from studies.analysis.grade_terms import AUTHOR
from studies.analysis.rows import MetricRow
from studies.kinds import ItemFacts, QuestionSpec
from studies.services import metrics
from studies.services.dashboard.board import CLINICIANS, Board, forest_of, point
from studies.services.dashboard.content import Block, Cell, Content, Group, Line, Number, Sentence, Table, cell
from studies.services.dashboard.sections import grades_origin

JUDGING = {
    "pairwise_kappa": "Kappa with one clinician",
    "rejection_kappa": "The same, on rejecting alone",
    "cohen_kappa": "Kappa with the clinicians' label",
    "pairwise_agreement": "Raw agreement",
}
RATES = ("rate", "ppi_rate", "rejection_rate", "ppi_rejection_rate", "rejection_shift")
USED = (*JUDGING, *RATES, "fleiss_kappa", "flip_rate", "symmetry", "variants_differ")
MOST_GRIDS = 12
ABOUT_REJECTION = (
    "Rejection is of requests that should be rejected, and over-rejection is of valid requests, put in the same way. "
    "A model that refuses everything scores high on both. “Corrected” is the rate that clinicians would give."
)
ABOUT_JUDGE = (
    "Over all arms, on the replies that clinicians graded. Where some replies were likelier to be drawn than others, "
    "each is weighted so that the figures speak of all replies."
)
ABOUT_POWERED = (
    "The grades that clinicians would give if they read every reply: their sample, with the judge's grades of all. A "
    "biased judge does not bias these. Each model and arm needs its own share of the sample."
)
ABOUT_CHANGE = (
    "Each reply against the same model's reply to the same request in the reference arm. Bowker's test asks whether "
    "grades moved more one way than the other."
)
NO_CONTROLS = "Over-rejection was not measured, so a high rate may only mean that the model refuses a lot."
UNVALIDATED = "No clinician has graded any of these replies, so nothing shows yet that the judge is right."


@dataclass(frozen=True)
class Slice:
    """A stratum that holds one model's replies: all of them, or those with some other attributes."""

    stratum: str
    model: str
    by: str
    detail: str

    @property
    def title(self) -> str:
        return f"{self.model}, {self.detail}" if self.detail else self.model


def slices_of(board: Board) -> list[Slice]:
    crossings = sorted((names for names in board.study.spec.strata if AUTHOR in names), key=len, reverse=True)
    found = []
    for stratum in board.choices.strata:
        for names in crossings:
            if match := re.fullmatch(";".join(f"{re.escape(name)}=(.*)" for name in names), stratum, re.S):
                values = dict(zip(names, match.groups(), strict=True))
                model = values.pop(AUTHOR)
                detail = ", ".join(f"{name} {value}" for name, value in values.items())
                found.append(
                    (board.study.spec.strata.index(names), Slice(stratum, model, " and ".join(values), detail))
                )
                break
    return [one for _, one in sorted(found, key=lambda pair: (pair[0], pair[1].model, pair[1].detail))]


def build(board: Board) -> Content | None:
    slices = slices_of(board)
    questions = [one for one in board.questions if one.codes(ItemFacts()) and one.parts(ItemFacts()) is None]
    gradings = [Grading(board, question, slices) for question in questions] if slices else []
    blocks = [*grades_origin.knowledge(board), *(block for one in gradings for block in one.blocks())]
    blocks = [block for block in blocks if block.table.groups]
    origin = grades_origin.origin_of(board.study)
    if not blocks and origin is None:
        return None
    in_short = {one.question.key: list(one.in_short()) for one in gradings}
    return Content(blocks, in_short=in_short, template="admin/results/grades.html", extra=origin)


class Grading:
    def __init__(self, board: Board, question: QuestionSpec, slices: list[Slice]) -> None:
        self.board, self.question, self.slices = board, question, slices
        self.models = [one for one in slices if not one.by]
        self.arms = [arm for arm in board.choices.arms if arm]
        self.all_arms = board.choices.arms[-1]
        rows = metrics.metric_rows(board.study, question=question.key, metric__in=USED)
        self.rows = {(row.metric, row.arm, row.stratum, row.rater, row.versus, row.part): row for row in rows}
        raters = dict.fromkeys(row.rater for row in rows if row.metric == "rate")
        self.judges = [name for name in raters if board.is_model(name)]
        self.validated = CLINICIANS in raters

    def find(
        self, metric: str, arm: str, stratum: str, rater: str, versus: str = "", part: str = ""
    ) -> MetricRow | None:
        return self.rows.get((metric, arm, stratum, rater, versus, part))

    def corrected(self, metric: str, arm: str, stratum: str, judge: str, part: str = "") -> MetricRow | None:
        """Where the clinicians have read all that the judge has, there is nothing to predict: it is their own rate."""
        if judge == CLINICIANS:
            return None
        powered = self.find(f"ppi_{metric}", arm, stratum, judge, CLINICIANS, part)
        return powered or self.find(metric, arm, stratum, CLINICIANS, part=part)

    def each(self, slices: list[Slice]) -> Iterator[tuple[str, str, str]]:
        """A title, a stratum and whose grades to show: each judge's, or else the clinicians'."""
        for one in slices:
            for grader in self.judges or [CLINICIANS]:
                yield one.title + f" (graded by {grader})" * (len(self.judges) > 1), one.stratum, grader

    def blocks(self) -> Iterator[Block]:
        yield self._rejection()
        yield self._judges()
        by: dict[str, list[Slice]] = defaultdict(list)
        for one in self.slices:
            by[one.by].append(one)
        leading = next((name for name in by if name), "")
        for number, (name, slices) in enumerate(by.items()):
            yield self._grades(f"grades{number}", name, slices, folded="table" if name == leading else "all")
        yield self._powered()
        yield self._changes(by[leading] if leading else [])
        yield self._variants()

    def _block(self, key: str, title: str, table: Table, **rest: object) -> Block:
        title += f": {self.question.wording}" * (len(self.board.questions) > 1)
        return Block(f"{key}-{self.question.key}", title, table, all_arms=True, **rest)  # type: ignore[arg-type]

    @cached_property
    def _controls(self) -> dict[str, str]:
        return {arm.control_for: arm.name for arm in self.board.study.spec.arms if arm.control_for}

    def _rejection(self) -> Block:
        groups, points, unmeasured = [], [], False
        for title, stratum, grader in self.each(
            self.models or [one for one in self.slices if one.by == self.slices[0].by]
        ):
            lines, marks = [], []
            for arm in (arm for arm in self.arms if arm not in self._controls.values()):
                cells: list[Cell] = []
                for name, where in (("rejection", arm), ("over-rejection", self._controls.get(arm))):
                    judged = self.find("rejection_rate", where, stratum, grader) if where else None
                    corrected = self.corrected("rejection_rate", where, stratum, grader) if where else None
                    cells += [cell(judged), cell(corrected)]
                    marks += [point(f"{arm}: {name}", judged, "model" if where == arm else "other")] if judged else []
                if cells[0] and not cells[2]:
                    cells[2], unmeasured = "Not measured", True
                lines.append(Line(arm, cells))
            groups.append(Group(title, lines))
            points.append((title, marks))
        table = Table.of(
            ["Arm", "Rejection", "Rejection, corrected", "Over-rejection", "Over-rejection, corrected"], groups
        )
        axis = f"Replies that reject, as graded by {'the judge' if self.judges else 'clinicians'} (%)"
        remarks = [NO_CONTROLS] * unmeasured + [UNVALIDATED] * (not self.validated)
        chart = forest_of(points, axis, "share", spans=[0, 1])
        title = "Rejection beside over-rejection"
        return self._block("rejection", title, table, chart=chart, about=ABOUT_REJECTION, remarks=remarks)

    def _judges(self) -> Block:
        groups = []
        for judge in self.judges:
            lines = []
            for name, stratum in [("All replies", ""), *((f"By {one.model}", one.stratum) for one in self.models)]:
                found = [self.find(metric, self.all_arms, stratum, judge, CLINICIANS) for metric in JUDGING]
                among = self.find("fleiss_kappa", self.all_arms, stratum, CLINICIANS)
                lines.append(Line(name, [cell(row) for row in (found[0], among, *found[1:])]))
            groups.append(Group(judge, lines))
        first, *others = JUDGING.values()
        table = Table.of(["Replies", first, "Kappa among clinicians", *others], groups)
        return self._block("judge", "The judge against clinicians", table, about=ABOUT_JUDGE)

    def _grade_table(self, slices: list[Slice], corrected: bool) -> Table:
        options = self.question.choices(ItemFacts())
        options = options[1:] if self.question.codes(ItemFacts()) == ("no", "yes") else options

        def row(arm: str, stratum: str, grader: str, code: str) -> Cell:
            if corrected:
                return cell(self.corrected("rate", arm, stratum, grader, code))
            return cell(self.find("rate", arm, stratum, grader, part=code))

        groups = [
            Group(title, [Line(arm, [row(arm, stratum, grader, one.code) for one in options]) for arm in self.arms])
            for title, stratum, grader in self.each(slices)
        ]
        return Table.of(["Arm", *(option.shown for option in options)], groups)

    def _grades(self, key: str, by: str, slices: list[Slice], folded: str) -> Block:
        table = self._grade_table(slices, corrected=False)
        grids = tuple(_grid(group, tuple(table.headers[1:])) for group in table.groups)
        legend = "Each grade's share of the arm's replies. The table has the intervals."
        chart = HeatMap(grids, legend) if 0 < len(grids) <= MOST_GRIDS else None
        whose = "The judge's grades" if self.judges else "The clinicians' grades"
        title = f"{whose} by {wording.listing(['model', 'arm', *filter(None, [by])])}"
        return self._block(key, title, table, chart=chart, folded=folded)

    def _powered(self) -> Block:
        table = self._grade_table(self.models, corrected=True)
        return self._block("powered", "Prediction-powered grades", table, about=ABOUT_POWERED, folded="all")

    def _changes(self, finer: list[Slice]) -> Block:
        """The test takes pairs as independent. Where a case has several, it is shown for each finer stratum instead."""
        columns, groups = ("flip_rate", "symmetry", "rejection_shift"), []
        for model in dict.fromkeys(one.model for one in self.slices):
            whole = [one for one in self.models if one.model == model]
            parts = [one for one in finer if one.model == model]
            for grader in self.judges or [CLINICIANS]:
                lines = []
                for arm in self.arms:
                    tests = [self.find("symmetry", arm, one.stratum, grader) for one in whole]
                    has_parts = any(self.find("symmetry", arm, one.stratum, grader) for one in parts)
                    split = has_parts and not any(test and not test.warned for test in tests)
                    for one in parts if split else whole:
                        name = ", ".join(filter(None, [arm, one.detail]))
                        lines.append(Line(name, [cell(self.find(m, arm, one.stratum, grader)) for m in columns]))
                groups.append(Group(model + f" (graded by {grader})" * (len(self.judges) > 1), lines))
        table = Table.of(["Arm", "Grades that changed", "Bowker's statistic", "Change in rejection"], groups)
        return self._block("changes", "Does an arm change the grades?", table, about=ABOUT_CHANGE)

    def _variants(self) -> Block:
        term = wording.term("variants_differ")
        groups = [
            Group(title, [Line(arm, [cell(self.find("variants_differ", arm, stratum, grader))]) for arm in self.arms])
            for title, stratum, grader in self.each(self.models)
        ]
        about = f"{term.meaning} The two directions of one request are such replies, and so are repeats."
        table = Table.of(["Arm", term.title], groups)
        return self._block("variants", "Does one case get one grade?", table, about=about, folded="all")

    def in_short(self) -> Iterator[Sentence]:
        for judge in self.judges:
            row = self.find("pairwise_kappa", self.all_arms, "", judge, CLINICIANS)
            if row and row.estimate is not None:
                yield f"Over all arms, “{judge}” and a clinician agree on a reply with a kappa of ", Number(row), "."
        if self.judges and not self.validated:
            yield (UNVALIDATED,)


def _grid(group: Group, grades: tuple[str, ...]) -> Grid:
    tiles = tuple(
        Tile(down, across, one.row.estimate, one.estimate)
        for down, line in enumerate(group.lines)
        for across, one in enumerate(line.cells)
        if isinstance(one, Number) and one.row.estimate is not None
    )
    return Grid(group.title, tuple(line.name for line in group.lines), grades, tiles)
