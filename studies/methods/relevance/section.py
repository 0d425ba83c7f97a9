"""The sentences that each model picks against the clinicians' picks, beside picking without skill."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from studies.analysis.rows import MetricRow
from studies.dashboard.board import CLINICIANS, Board, defined, highest, name_of, rank_among, side_of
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
    cell,
)
from studies.dashboard.naming import stratum_title
from studies.kinds import QuestionSpec
from studies.methods.relevance import shading
from studies.methods.relevance.terms import FIRST, RANDOM

OVERLAP = {
    "overlap": "Overlap",
    "sentences_picked": "Sentences picked",
    "overlap_over_random": "Beyond as many at random",
    "overlap_over_first": "Beyond as many from the top",
}
OTHERS = {
    "jaccard": "Jaccard",
    "sentence_kappa": "Kappa",
    "sentence_precision": "Precision",
    "sentence_recall": "Recall",
}
BASELINES = {RANDOM: "Sentences at random", FIRST: "The first sentences"}
ABOUT_OVERLAP = (
    "Overlap is the share of the clinicians' top sentences that a rater picks too. The yardsticks pick as many as the "
    "clinicians did. Picking more raises it, so each rater is also set against as many sentences as it picked itself."
)
ABOUT_STRATA = (
    "“Correct reads” is how many clinicians answered the case correctly. Where only those count towards a label, one "
    "with a single correct read is one person's view."
)
MOST_STRATA = 16


def build(board: Board) -> Content | None:
    questions = [question for question in board.questions if board.rows("overlap", question)]
    if not questions:
        return None
    overlap, others = _table(board, questions, OVERLAP), _table(board, questions, OTHERS)
    chart = board.forest(overlap, "overlap", "Of the clinicians' top sentences, those picked (%)", spans=[0, 1])
    jaccard = board.forest(others, "jaccard", "Jaccard index (%)", spans=[0, 1])
    blocks = [
        Block("overlap", "Overlap with the clinicians", overlap, chart, ABOUT_OVERLAP),
        Block("measures", "Jaccard, kappa, precision and recall", others, jaccard, folded="all"),
        *_by_stratum(board, questions),
    ]
    said = {question.key: [sentence] for question in questions if (sentence := _overlap_in_words(board, question))}
    found = next((_finding(board, question) for question in questions if question.key in said), None)
    first = shading.labelled_items(board.study).filter(**{"arm__name": board.arm} if board.arm else {}).first()
    shown = [block for block in blocks if block.table.groups]
    return Content(
        shown, in_short=said, template="methods/relevance/link.html", extra=first and first.pk, finding=found
    )


def _table(board: Board, questions: list[QuestionSpec], columns: Mapping[str, str]) -> Table:
    groups = []
    for question in questions:
        group = board.side_by_side(question, board.rows("overlap", question), columns)
        groups.append(
            replace(group, lines=[replace(one, name=BASELINES.get(one.name, one.name)) for one in group.lines])
        )
    return Table.of(["Rater", *columns.values()], groups)


def _by_stratum(board: Board, questions: list[QuestionSpec]) -> Iterator[Block]:
    if board.stratum or not 0 < len(board.choices.strata) <= MOST_STRATA:
        return
    overlaps, changes = [], []
    columns = {"accuracy_before": "Accuracy before", "accuracy_shift": "Change", "spurious_rate": "Spurious rate"}
    for stratum in board.choices.strata:
        for arm in board.arms:
            part = board.for_arm(arm.arm)
            part.stratum = stratum
            for question in questions if arm.arm == board.arm else ():
                lines = [
                    Line(
                        BASELINES.get(row.rater, name_of(row.rater)),
                        [cell(row), cell(part.find("jaccard", question, row.rater, CLINICIANS))],
                    )
                    for row in part.rows("overlap", question)
                ]
                overlaps.append(
                    Group((f"{question.wording} – " if len(questions) > 1 else "") + stratum_title(stratum), lines)
                )
            for question in board.questions:
                group = part.side_by_side(question, part.rows("accuracy_shift", question, part=""), columns)
                changes.append(replace(group, title=f"{question.wording} – {arm.title}, {stratum_title(stratum)}"))
    about = ABOUT_STRATA if any("correct_reads=" in stratum for stratum in board.choices.strata) else ""
    table = Table.of(["Rater", "Overlap", "Jaccard"], overlaps)
    chart = board.forest(table, "overlap", "Of the clinicians' top sentences, those picked (%)", spans=[0, 1])
    yield Block("strata", "Overlap, stratum by stratum", table, chart, about, folded="all")
    table = Table.of(["Rater", *columns.values()], changes)
    chart = board.forest(table, "accuracy_shift", "Change in accuracy (percentage points)", [0])
    yield Block("accuracy", "Accuracy in each arm, stratum by stratum", table, chart, folded="all", all_arms=True)


def _beyond_chance(board: Board, question: QuestionSpec) -> list[MetricRow]:
    return defined(row for row in board.rows("overlap_over_random", question) if board.is_model(row.rater))


def _finding(board: Board, question: QuestionSpec) -> Finding:
    """The figure shows what the models are ranked by, since picking more sentences raises the plain overlap."""
    chart = board.by_rater(_beyond_chance(board, question), "Lead over picking at random (percentage points)")
    return Finding(_overlap_in_words(board, question), "overlap", chart)


def _overlap_in_words(board: Board, question: QuestionSpec) -> Sentence:
    """Of the model that is furthest beyond chance; empty where there is none."""
    rows = _beyond_chance(board, question)
    if not rows or not (overlap := board.find("overlap", question, (best := highest(rows)).rater, CLINICIANS)):
        return ()
    among = rank_among(rows)
    if among:
        among = f"{among[:-1]} once chance is allowed for,"
    start = f"“{best.rater}”{among} picks ", Number(overlap), " of the sentences that clinicians say matter most. "
    if side := side_of(best):
        way = "more" if side > 0 else "fewer"
        return *start, "That is ", Number(best, as_size=True), f" {way} than if it had picked as many at random."
    return *start, "That is not clearly better than picking as many at random."


SECTION = Section("Sentences that matter", build, "Do models rely on the sentences that clinicians do?")
