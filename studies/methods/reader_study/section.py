"""The results of a reader study: clinicians alone, clinicians with advice, and the model alone."""

from collections.abc import Iterator

from studies.analysis.figures.charts import Curve, Roc, Slopes
from studies.analysis.formatting import MANY_SKIPPED, counted
from studies.analysis.rows import MetricRow
from studies.dashboard.board import Board, forest_of, point, side_of
from studies.dashboard.content import (
    Block,
    Content,
    Finding,
    Group,
    Line,
    Number,
    Section,
    Sentence,
    Table,
    Verdict,
    cell,
)
from studies.kinds import QuestionSpec
from studies.kinds.predicting import predicted_by
from studies.methods.reader_study.sides import Place, Sides
from studies.methods.reader_study.wording import AIDED, ALONE

FIGURES = {"read_accuracy": "Right answers", "read_sensitivity": "Sensitivity", "read_specificity": "Specificity"}
CHANGE = "Change with advice"
RELIANCE = {
    "How often it turned an answer": {
        "wrong_to_right": "Wrong answers that became right",
        "right_to_wrong": "Right answers that became wrong",
    },
    "How often the answer was the advised one": {
        "followed_right_advice": "When the advice was right",
        "followed_wrong_advice": "When the advice was wrong",
    },
    "How often they gave up their own answer for it": {
        "switched_to_right_advice": "For right advice",
        "switched_to_wrong_advice": "For wrong advice",
    },
}
COMPARED = {
    "sequential": "Each clinician's first answer is set against their own answer after the advice.",
    "crossover": "Each clinician's read without advice is set against their own read of that case with it.",
    "parallel": "The clinicians who were randomised to advice are set against those who weren't.",
}


def build(board: Board) -> Content | None:
    spec = board.study.spec
    if spec.reader_study is None:
        return None
    decision = spec.reader_study.decision(spec.questions)
    sides = Sides.of(board, decision.key)
    ratings = [one for one in spec.questions if predicted_by(one) == decision.key]
    blocks = [
        _accuracy(board, sides, decision),
        _each_clinician(sides),
        *(_roc(Sides.of(board, one.key), one) for one in ratings),
        _reliance(sides),
        _time(sides),
    ]
    if not (blocks := [block for block in blocks if block.table.groups]):
        return None
    in_short = {decision.key: list(_in_short(sides))}
    return Content(
        blocks,
        COMPARED[spec.design],
        in_short,
        finding=_finding(sides, decision),
        verdict=_soundness(sides),
        trust=list(_rests_on(sides)),
    )


def _three_ways(sides: Sides, metrics: list[str]) -> list[Line]:
    """Clinicians alone and with advice, the change, and each model alone."""
    lines = [
        Line("Clinicians alone", [cell(sides.alone.find(metric)) for metric in metrics]),
        Line("Clinicians with advice", [cell(sides.aided.find(metric)) for metric in metrics]),
        Line(CHANGE, [cell(sides.aided.find(f"{metric}_shift")) for metric in metrics]),
    ]
    for name in sides.model_names(metrics[0]):
        lines.append(Line(f"{name} alone", [cell(sides.models.find(metric, name)) for metric in metrics]))
    return lines


def _accuracy(board: Board, sides: Sides, decision: QuestionSpec) -> Block:
    lines = _three_ways(sides, list(FIGURES))
    lines.append(Line("The advice, as shown", [cell(sides.aided.find("advice_accuracy")), "", ""]))
    table = Table.of(["Who decided", *FIGURES.values()], [Group(decision.wording, lines)])
    points = [
        point(line.name, first.row, "model" if first.row.metric == "advice_accuracy" else board.series(first.row.rater))
        for line in lines
        if isinstance(first := line.cells[0], Number) and line.name != CHANGE
    ]
    chart = forest_of([(decision.wording, points)], "Right answers (%)", "share", spans=[0, 1])
    about = "Sensitivity is the share right where the key is yes, and specificity where it is no."
    return Block("accuracy", "Alone, with advice, and the model alone", table, chart, about, all_arms=True)


def _each_clinician(sides: Sides) -> Block:
    rows = [*sides.alone.rows("read_accuracy", part=""), *sides.aided.rows("read_accuracy", part="")]
    names = sorted({row.rater for row in rows if sides.alone.board.is_person(row.rater)})
    found = {
        name: (
            sides.alone.find("read_accuracy", name),
            sides.aided.find("read_accuracy", name),
            sides.aided.find("read_accuracy_shift", name),
        )
        for name in names
    }
    lines = [Line(name, list(map(cell, own))) for name, own in found.items()]
    table = Table.of(["Clinician", ALONE, AIDED, "Change"], [Group("", lines)])
    each = [(_estimate(alone), _estimate(aided)) for alone, aided, _ in found.values()]
    each = [pair for pair in each if pair != (None, None)]
    mean = _estimate(sides.alone.find("read_accuracy")), _estimate(sides.aided.find("read_accuracy"))
    chart = Slopes((ALONE, AIDED), tuple(each), mean, "Right answers (%)", "share") if each else None
    return Block("clinicians", "Clinician by clinician", table, chart, folded="table", all_arms=True)


def _estimate(row: MetricRow | None) -> float | None:
    return row.estimate if row else None


def _roc(sides: Sides, rating: QuestionSpec) -> Block:
    table = Table.of(["Who rated", "Area under the curve"], [Group(rating.wording, _three_ways(sides, ["auc"]))])
    drawn = [("Clinicians alone", sides.alone, "clinicians"), ("Clinicians with advice", sides.aided, "clinicians")]
    drawn += [(f"{name} alone", sides.models, name) for name in sides.model_names("auc")]
    curves = tuple(curve for label, place, rater in drawn if (curve := _curve(label, place, rater)))
    about = (
        "The nearer a curve is to the top left corner, the better the ratings tell the two kinds of case apart. An "
        "area of 0.5 is a guess, and 1 is perfect."
    )
    title = f"ROC curves: {rating.wording}"
    return Block(f"roc-{rating.key}", title, table, Roc(curves) if curves else None, about, all_arms=True)


def _curve(label: str, place: Place, rater: str) -> Curve | None:
    points = set()
    for hits in place.rows("roc_sensitivity", rater=rater):
        specificity = _estimate(place.find("roc_specificity", rater, hits.part))
        if hits.estimate is not None and specificity is not None:
            points.add((1 - specificity, hits.estimate))
    if not points:
        return None
    x, y = zip(*sorted(points | {(0.0, 0.0), (1.0, 1.0)}), strict=True)
    return Curve(label, x, y)


def _reliance(sides: Sides) -> Block:
    found = {
        title: [(name, row) for metric, name in names.items() if (row := sides.aided.find(metric))]
        for title, names in RELIANCE.items()
    }
    groups = [Group(title, [Line(name, [Number(row)]) for name, row in rows]) for title, rows in found.items()]
    points = [(title, [point(name, row, "clinicians") for name, row in rows]) for title, rows in found.items()]
    chart = forest_of(points, "Share of those reads (%)", "share", spans=[0, 1])
    table = Table.of(["Reads", "Share"], groups)
    return Block("reliance", "What the advice did", table, chart, folded="table", all_arms=True)


def _time(sides: Sides) -> Block:
    within = sides.alone.board.study.spec.design == "sequential"
    names = ("Until the first answer", "The whole read", "Added by the advice") if within else (ALONE, AIDED, CHANGE)
    rows = sides.alone.find("active_time"), sides.aided.find("active_time"), sides.aided.find("active_time_shift")
    lines = [Line(name, [Number(row)]) for name, row in zip(names, rows, strict=True) if row and row.n]
    return Block("time", "Active time", Table.of(["Reading", "Seconds a read"], [Group("", lines)]), all_arms=True)


def _known(place: Place, metric: str) -> MetricRow | None:
    row = place.find(metric)
    return row if row and row.estimate is not None else None


def _finding(sides: Sides, decision: QuestionSpec) -> Finding | None:
    aided, shift = _known(sides.aided, "read_accuracy"), _known(sides.aided, "read_accuracy_shift")
    if aided is None or shift is None:
        return None
    sentence = (
        f"With advice, clinicians answered “{decision.wording}” rightly in ",
        Number(aided),
        " of reads, a change of ",
        Number(shift),
        f" from deciding alone{_verdict(shift)}.",
    )
    rows = {ALONE: _known(sides.alone, "read_accuracy"), AIDED: aided}
    points = [point(name, row, "clinicians") for name, row in rows.items() if row]
    chart = forest_of([("", points)], "Clinicians' answers that are right (%)", "share", spans=[0, 1])
    return Finding(sentence, "accuracy", chart, stands_alone=True)


def _soundness(sides: Sides) -> Verdict:
    """Each answer is scored against the key, so clinicians who disagree with each other are no fault of the study."""
    shift = _known(sides.aided, "read_accuracy_shift")
    if shift is None or shift.ci_low is None:
        return Verdict("unknown", "Not known yet: there are too few reads to compare the two ways of deciding.")
    if MANY_SKIPPED in shift.note:
        return Verdict("fair", f"With care: {MANY_SKIPPED}")
    if any(row and row.warned for row in (shift, _known(sides.aided, "read_accuracy"))):
        return Verdict("fair", "With care: the study is small, so more cases could change the result.")
    return Verdict("good", "Yes, as far as the answer key is right: every answer is scored against it.")


def _rests_on(sides: Sides) -> Iterator[Sentence]:
    rows = [*sides.alone.rows("read_accuracy", part=""), *sides.aided.rows("read_accuracy", part="")]
    if people := {row.rater for row in rows if sides.alone.board.is_person(row.rater)}:
        yield (f"The result rests on {counted(len(people), 'clinician')}.",)
    if advice := _known(sides.aided, "advice_accuracy"):
        yield "The advice was right ", Number(advice), " of the time. Better or worse advice would give another result."


def _verdict(shift: MetricRow) -> str:
    if shift.ci_low is None or shift.ci_high is None:
        return ""
    if not (side := side_of(shift)):
        return ", so the study can't tell whether advice helps"
    where = " in the reads that weren't skipped" if MANY_SKIPPED in shift.note else ""
    if side > 0:
        return f", so the advice {'seems to have helped' if shift.warned else 'helped'}{where}"
    return f", so the advice {'seems to have done' if shift.warned else 'did'} harm{where}"


def _in_short(sides: Sides) -> Iterator[Sentence]:
    alone, aided = _known(sides.alone, "read_accuracy"), _known(sides.aided, "read_accuracy")
    if alone and aided:
        yield "Clinicians were right in ", Number(alone), " of reads alone, and in ", Number(aided), " with advice."
    if shift := _known(sides.aided, "read_accuracy_shift"):
        yield "That is a change of ", Number(shift), f"{_verdict(shift)}."
    if misled := _known(sides.aided, "followed_wrong_advice"):
        yield "Where the advice was wrong, they gave its answer in ", Number(misled), " of reads."


SECTION = Section("With and without advice", build, asks="Does advice help clinicians, or mislead them?")
