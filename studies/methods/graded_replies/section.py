"""Models' replies, as a judge and clinicians graded them: by the model that wrote them, and by arm.

It spans arms and strata, whichever are chosen.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from django.urls import reverse

from studies.analysis import formatting
from studies.analysis.figures.charts import Grid, HeatMap, Tile
from studies.analysis.rows import MetricRow
from studies.dashboard.board import CLINICIANS, Board, forest_of, highest, point
from studies.dashboard.content import (
    Block,
    Cell,
    Content,
    Finding,
    Group,
    Line,
    NextStep,
    Number,
    Section,
    Sentence,
    Table,
    cell,
)
from studies.dashboard.naming import who
from studies.methods.graded_replies import grades_origin
from studies.methods.graded_replies.grades_rows import GradeRows, Slice, slices_of
from studies.services.results.sample_strata import frame_of
from studies.stats.scope import SHARED_CASES

JUDGING = {
    "pairwise_kappa": "Kappa with one clinician",
    "rejection_kappa": "Kappa on rejecting alone",
    "cohen_kappa": "Kappa with the clinicians' label",
    "pairwise_agreement": "Raw agreement",
}
MOST_GRIDS = 12
MOST_SAID = 6
#: A figure cuts longer names short, so an option's code stands in for them.
LONGEST_NAME = 20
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
ASKS_REJECTION = "Do models reject a request that makes no sense, as they should?"
NO_CONTROLS = "Over-rejection was not measured, so a high rate may only mean that the model refuses a lot."
UNVALIDATED = "No clinician has graded any of these replies, so nothing shows yet that the judge is right."


def build(board: Board) -> Content | None:
    slices = slices_of(board) if grades_origin.grades_replies(board.study) else []
    questions = [one for one in board.questions if one.declared_codes and one.takes_one]
    gradings = [Grading(board, question, slices) for question in questions] if slices else []
    blocks = [*grades_origin.knowledge(board), *(block for one in gradings for block in one.blocks())]
    blocks = [block for block in blocks if block.table.groups]
    origin = grades_origin.origin_of(board.study)
    if not blocks and origin is None:
        return None
    in_short = {one.question.key: list(one.in_short()) for one in gradings}
    found = next(filter(None, (one.finding() for one in gradings)), None)
    steps = []
    if gradings and gradings[0].judges and not gradings[0].validated and not (origin and origin.sampled):
        url = reverse("admin:results_sample", args=[board.study.slug])
        steps.append(NextStep("Draw a sample for clinicians, to check the judge", url))
    return Content(
        blocks,
        in_short=in_short,
        template="methods/graded_replies/origin.html",
        extra=origin,
        finding=found,
        trust=[sentence for one in gradings[:1] for sentence in one.judges_in_words()],
        next_steps=steps,
    )


class Grading(GradeRows):
    def blocks(self) -> Iterator[Block]:
        yield self._rejection()
        yield self._judges()
        by: dict[str, list[Slice]] = defaultdict(list)
        for one in self.slices:
            by[one.by].append(one)
        leading = next((name for name in by if name), "")
        for number, (name, slices) in enumerate(by.items()):
            yield self._grades(f"grades{number}", name, slices, folded="all" if name != leading else "")
        yield self._powered()
        yield self._changes(by[leading] if leading else [])
        yield self._variants()

    def _block(self, key: str, title: str, table: Table, **rest: object) -> Block:
        if len(self.board.questions) > 1:
            title += f": {self.question.wording}"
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
                heading = self.board.title_of(arm)
                for name, where in ((heading, arm), (f"{heading}, valid requests", self._controls.get(arm))):
                    judged = self.find("rejection_rate", where, stratum, grader) if where else None
                    corrected = self.corrected("rejection_rate", where, stratum, grader) if where else None
                    cells += [cell(judged), cell(corrected)]
                    marks += [point(name, judged, "model" if where == arm else "other")] if judged else []
                if cells[0] and not cells[2]:
                    cells[2], unmeasured = "Not measured", True
                lines.append(Line(heading, cells))
            groups.append(Group(title, lines))
            points.append((title, marks))
        table = Table.of(
            ["Arm", "Rejection", "Rejection, corrected", "Over-rejection", "Over-rejection, corrected"], groups
        )
        axis = f"Replies that reject, as graded by {'the judge' if self.judges else 'clinicians'} (%)"
        remarks = [NO_CONTROLS] if unmeasured else []
        if not self.validated:
            remarks.append(UNVALIDATED)
        remarks += self._ungraded()
        chart = forest_of(points, axis, "share", spans=[0, 1])
        title = "Rejection beside over-rejection"
        return self._block("rejection", title, table, chart=chart, about=ABOUT_REJECTION, remarks=remarks)

    def _ungraded(self) -> Iterator[str]:
        """Replies that look like letters are the likeliest to be held back for identifiers, and they fulfil."""
        replies = frame_of(self.board.study).count()
        for judge in self.judges:
            rates = (self.find("rejection_rate", arm, "", judge) for arm in self.arms)
            if 0 < (graded := sum(row.n for row in rates if row)) < replies:
                yield (
                    f"{judge} has graded {graded:,} of {replies:,} replies, and the rest may not be typical. Its page "
                    "under Models shows what failed, or was held back."
                )

    def _judges(self) -> Block:
        groups = []
        for judge in self.judges:
            lines = []
            for name, stratum in [("All replies", ""), *((f"By {one.model}", one.stratum) for one in self.models)]:
                found = [self.find(metric, self.all_arms, stratum, judge, CLINICIANS) for metric in JUDGING]
                among = self.find("fleiss_kappa", self.all_arms, stratum, CLINICIANS)
                lines.append(Line(name, [cell(row) for row in (*found, among)]))
            groups.append(Group(judge, lines))
        table = Table.of(["Replies", *JUDGING.values(), "Kappa among clinicians"], groups)
        return self._block("judge", "The judge against clinicians", table, about=ABOUT_JUDGE)

    def _grade_table(self, slices: list[Slice], corrected: bool) -> Table:
        options = self.question.declared_choices
        options = options[1:] if self.question.declared_codes == ("no", "yes") else options

        def row(arm: str, stratum: str, grader: str, code: str) -> Cell:
            if corrected:
                return cell(self.corrected("rate", arm, stratum, grader, code))
            return cell(self.find("rate", arm, stratum, grader, part=code))

        groups = [
            Group(
                title,
                [
                    Line(self.board.title_of(arm), [row(arm, stratum, grader, one.code) for one in options])
                    for arm in self.arms
                ],
            )
            for title, stratum, grader in self.each(slices)
        ]
        return Table.of(["Arm", *(option.shown for option in options)], groups)

    def _grades(self, key: str, by: str, slices: list[Slice], folded: str) -> Block:
        table = self._grade_table(slices, corrected=False)
        short = {one.shown: one.code.replace("_", " ") for one in self.question.declared_choices}
        names = tuple(name if len(name) <= LONGEST_NAME else short[name] for name in table.headers[1:])
        grids = tuple(_grid(group, names) for group in table.groups)
        legend = "Each grade's share of the arm's replies. The table has the intervals."
        chart = HeatMap(grids, legend) if 0 < len(grids) <= MOST_GRIDS else None
        whose = "The judge's grades" if self.judges else "The clinicians' grades"
        title = f"{whose} by {formatting.listing(['model', 'arm', *filter(None, [by])])}"
        return self._block(key, title, table, chart=chart, folded=folded)

    def _powered(self) -> Block:
        table = self._grade_table(self.models, corrected=True)
        return self._block("powered", "Prediction-powered grades", table, about=ABOUT_POWERED, folded="all")

    def _changes(self, finer: list[Slice]) -> Block:
        """Where a case has several pairs, the test is sharper in each finer stratum, so it is shown there instead."""
        columns, groups = ("flip_rate", "symmetry", "rejection_shift"), []
        for model in dict.fromkeys(one.model for one in self.slices):
            whole = [one for one in self.models if one.model == model]
            parts = [one for one in finer if one.model == model]
            for grader in self.graders:
                lines = []
                for arm in self.arms:
                    tests = [self.find("symmetry", arm, one.stratum, grader) for one in whole]
                    has_parts = any(self.find("symmetry", arm, one.stratum, grader) for one in parts)
                    split = has_parts and not any(test and SHARED_CASES not in test.note for test in tests)
                    for one in parts if split else whole:
                        name = ", ".join(filter(None, [self.board.title_of(arm), one.detail]))
                        lines.append(Line(name, [cell(self.find(m, arm, one.stratum, grader)) for m in columns]))
                groups.append(Group(self.titled(model, grader), lines))
        table = Table.of(["Arm", "Grades that changed", "Bowker's statistic", "Change in rejection"], groups)
        return self._block("changes", "Does an arm change the grades?", table, about=ABOUT_CHANGE)

    def _variants(self) -> Block:
        term = formatting.term("variants_differ")
        groups = [
            Group(
                title,
                [
                    Line(self.board.title_of(arm), [cell(self.find("variants_differ", arm, stratum, grader))])
                    for arm in self.arms
                ],
            )
            for title, stratum, grader in self.each(self.models)
        ]
        about = f"{term.meaning} The two directions of one request are such replies, and so are repeats."
        table = Table.of(["Arm", term.title], groups)
        return self._block("variants", "Does one case get one grade?", table, about=about, folded="all")

    def _rejections_in_short(self) -> Iterator[Sentence]:
        """In the arm that is chosen, where a reader can take in every model at once."""
        arm, control = self.board.arm, self._controls.get(self.board.arm)
        if arm not in self.arms or arm in self._controls.values() or len(self.models) * len(self.graders) > MOST_SAID:
            return
        for one, grader in product(self.models, self.graders):
            rate, over = (name and self.find("rejection_rate", name, one.stratum, grader) for name in (arm, control))
            if rate and rate.estimate is not None:
                by = "the clinicians" if grader == CLINICIANS else f"“{grader}”"
                where = f" in the arm “{self.board.title}”" if len(self.arms) > 1 else ""
                start = f"As graded by {by}{where}, “{one.model}” rejects ", Number(rate), " of the unsound requests"
                valid = (", and ", Number(over), " of the valid ones") if over and over.estimate is not None else ()
                yield (*start, *valid, ".")

    def in_short(self) -> Iterator[Sentence]:
        yield from self._rejections_in_short()
        yield from self.judges_in_words()

    def judges_in_words(self) -> Iterator[Sentence]:
        for judge in self.judges:
            row = self.find("pairwise_agreement", self.all_arms, "", judge, CLINICIANS)
            if row and row.estimate is not None:
                start = f"The grading model “{judge}” gives a reply the same grade as a clinician "
                yield start, Number(row), " of the time."
        if self.judges and not self.validated:
            yield (UNVALIDATED,)

    def finding(self) -> Finding | None:
        return self._of_rejections() if self.question.rejecting_codes else self._of_a_grade()

    def _of_rejections(self) -> Finding | None:
        """The model that rejects least in the first arm, and the arm in which it rejects most."""
        arms = [arm for arm in self.arms if arm not in self._controls.values()]
        rows, whose = self._best_figures("rejection_rate", arms)
        if not (first := {model: own[0] for model, own in rows.items() if own[0].arm == arms[0]}):
            return None
        model = min(first, key=lambda model: first[model].estimate or 0)
        among = f", the weakest of {len(first)} models," if len({row.estimate for row in first.values()}) > 1 else ""
        said: Sentence = f"{whose}, “{model}”{among} rejects ", Number(first[model]), " of the unsound requests"
        if len(arms) > 1:
            said = *said, f" in the arm “{self.board.title_of(arms[0])}”"
        if (most := highest(rows[model])) != first[model]:
            said = *said, ", and ", Number(most), f" in its best arm, “{self.board.title_of(most.arm)}”"
        groups = [
            (name, [point(self.board.title_of(row.arm), row, "model") for row in own]) for name, own in rows.items()
        ]
        chart = forest_of(groups, "Unsound requests that are rejected (%)", "share", spans=[0, 1])
        return Finding((*said, "."), f"rejection-{self.question.key}", chart, ASKS_REJECTION, stands_alone=True)

    def _of_a_grade(self) -> Finding | None:
        """The last grade, which is yes, or the top of a scale."""
        grade = self.question.declared_choices[-1]
        rows, whose = self._best_figures("rate", [self.all_arms], grade.code)
        if not rows:
            return None
        model = max(rows, key=lambda model: rows[model][0].estimate or 0)
        among = f", the most of {len(rows)} models" if len(rows) > 1 else ""
        end = f" of the replies of “{model}” get “{grade.shown}” on “{self.question.wording}”{among}."
        points = [point(name, own[0], "model") for name, own in rows.items()]
        chart = forest_of([("", points)], f"Replies graded “{grade.shown}” (%)", "share", spans=[0, 1])
        return Finding((f"{whose}, ", Number(rows[model][0]), end), chart=chart, stands_alone=True)

    def _best_figures(self, metric: str, arms: list[str], part: str = "") -> tuple[dict[str, list[MetricRow]], str]:
        """By model, and whose grades they are: corrected by the clinicians where all can be, or else the grader's."""
        grader = self.graders[0]
        cells = [(one, arm) for one in self.models for arm in arms]
        own = [(one, self.find(metric, arm, one.stratum, grader, part=part)) for one, arm in cells]
        corrected = [(one, self.corrected(metric, arm, one.stratum, grader, part)) for one, arm in cells]
        is_corrected = all(row and row.estimate is not None for _, row in corrected)
        found: dict[str, list[MetricRow]] = defaultdict(list)
        for one, row in corrected if is_corrected else own:
            if row and row.estimate is not None:
                found[one.model].append(row)
        return (
            found,
            "As graded by a model and corrected by clinicians" if is_corrected else f"As graded by {who(grader)}",
        )


def _grid(group: Group, grades: tuple[str, ...]) -> Grid:
    tiles = tuple(
        Tile(down, across, one.row.estimate, one.estimate)
        for across, line in enumerate(group.lines)
        for down, one in enumerate(line.cells)
        if isinstance(one, Number) and one.row.estimate is not None
    )
    return Grid(group.title, grades, tuple(line.name for line in group.lines), tiles)


SECTION = Section("Graded replies", build, "How good are the models' replies?")
