"""Labels against the key and against the clinicians' labels: accuracy, triage errors, confusion, calibration."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from studies.analysis import formatting
from studies.analysis.figures.charts import Grid, HeatMap, Tile
from studies.analysis.glossary import METRICS
from studies.dashboard.board import CLINICIANS, MODELS, Board, defined, highest, name_of, rank_among
from studies.dashboard.content import Block, Content, Finding, Group, Line, Number, Sentence, Table
from studies.dashboard.naming import who
from studies.kinds import QuestionSpec
from studies.models import Study
from studies.services.assignment import progress

#: By `versus`.
REFERENCES = {"": "the key", CLINICIANS: "the clinicians' label"}
TRIAGE = ("under_triage", "under_triage_at_least", "under_triage_at_most", "under_triage_worst_case", "over_triage")
ACCURACY = ("accuracy", "no_label", "accuracy_answered")
CALIBRATION = ("overconfidence", "brier_score")
BY_OPTION = ("sensitivity", "specificity")
PREDICTIVE = ("positive_predictive_value", "negative_predictive_value", "f1")
LIKELIHOOD = ("positive_likelihood_ratio", "negative_likelihood_ratio")
DISTANCES = ("mean_absolute_error", "mean_difference", "lower_limit_of_agreement", "upper_limit_of_agreement")
MOST_GRIDS = 12
ABOUT_PREDICTIVE = "How often a label that gives the answer is right. These hold only where it is as common as here."
ABOUT_DISTANCES = (
    "Each difference is the label minus the reference. About 95% of them lie between the limits of agreement, if they "
    "are bell-shaped and don't grow with the number."
)
ABOUT_WHOLE_ITEMS = (
    "An item is right only if all of its parts are. Where most parts have the same answer, such as sentences without "
    "an error, a rater who always gives that answer gets most parts right, and few items."
)


def build(board: Board) -> Content | None:
    plain = [question for question in board.questions if not board.rows("item_accuracy", question)]
    unlabelled = any(row.estimate for one in plain for row in board.rows("no_label", one, versus=""))
    accuracy = _table(board, ACCURACY if unlabelled else ACCURACY[:1], [""], plain)
    chart = board.forest(accuracy, "accuracy", "Items whose label agrees with the key (%)", spans=[0, 1])
    about = "A split or a failure is not right."
    blocks = [
        _whole_items(board),
        Block("accuracy", "Accuracy against the key", accuracy, chart, about, folded="" if unlabelled else "table"),
    ]
    triage = _table(board, TRIAGE)
    chart = board.forest(triage, TRIAGE[0], "Reads of urgent items that give too little care, or fail (%)", spans=[0])
    remarks = _left_out_remarks(board, triage)
    about, folded = METRICS[TRIAGE[0]].meaning, "" if remarks else "table"
    blocks.append(Block("triage", "Under- and over-triage", triage, chart, about, remarks, folded))
    confusions = [block for question in board.questions if (block := _confusion(board, question))]
    blocks += confusions[:1] + [replace(block, folded="all") for block in confusions[1:]]
    blocks.append(Block("sensitivity", "Sensitivity and specificity", _by_option(board, BY_OPTION), folded="all"))
    predictive = _by_option(board, PREDICTIVE)
    blocks.append(Block("predictive", "Predictive values and F1", predictive, about=ABOUT_PREDICTIVE, folded="all"))
    blocks.append(Block("likelihood", "Likelihood ratios", _by_option(board, LIKELIHOOD), folded="all"))
    blocks.append(Block("distances", "How far the numbers lie off", _table(board, DISTANCES), about=ABOUT_DISTANCES))
    stated = _table(board, CALIBRATION)
    chart = board.forest(stated, CALIBRATION[0], "Stated probability minus accuracy (percentage points)", [0])
    blocks.append(Block("calibration", "Calibration", stated, chart, METRICS[CALIBRATION[0]].meaning, folded="all"))
    blocks = [block for block in blocks if block.table.groups]
    in_short = {question.key: list(_in_short(board, question)) for question in board.questions}
    return Content(blocks, in_short=in_short, finding=_finding(board)) if blocks else None


def _finding(board: Board) -> Finding | None:
    """Against the key. Against the clinicians, the topic on models has the finding."""
    for question in board.questions:
        for metric, block, how in (("item_accuracy", "whole-items", " in every part"), ("accuracy", "accuracy", "")):
            rows = defined(r for r in board.rows(metric, question, versus="", part="") if not board.is_person(r.rater))
            if not rows:
                continue
            models = [row for row in rows if board.is_model(row.rater)]
            best = highest(models or rows)
            whose = f"the label from {who(best.rater)}" if best.rater in (CLINICIANS, MODELS) else who(best.rater)
            among = rank_among(models)
            said: Sentence = (
                f"On “{question.wording}”, {whose}{among} is right{how} on ",
                Number(best),
                " of the items whose answer is known",
            )
            if models and (theirs := board.find(metric, question, CLINICIANS)) in rows:
                said = *said, ", and the clinicians' label on ", Number(theirs)
            return Finding((*said, "."), block, board.by_rater(rows, "Items with the right answer (%)"))
    return None


def _whole_items(board: Board) -> Block:
    """For the questions with parts."""
    unlabelled = any(row.estimate for one in board.questions for row in board.rows("no_label", one, part=""))
    columns = ("item_accuracy", *(ACCURACY if unlabelled else ACCURACY[:1]))
    headers = ["Rater", "Whole items right", "Parts right", "Parts without a label", "Parts right, where labelled"]
    groups = [group for question in board.questions for group in _groups(board, question, columns)]
    table = Table.of(headers[: len(columns) + 1], groups)
    chart = board.forest(table, "item_accuracy", "Items that are right in every part (%)", spans=[0, 1])
    return Block("whole-items", "Accuracy on whole items", table, chart, ABOUT_WHOLE_ITEMS)


def _left_out_remarks(board: Board, triage: Table) -> list[str]:
    if not any(row.metric == "under_triage_at_most" for row in triage.rows):
        return []
    remark = (
        "Some items have no label from the clinicians, and those may be the hard ones. The notes count them, and give "
        "the bounds within which each figure would then lie."
    )
    running = board.study.state in (Study.State.OPEN, Study.State.PAUSED)
    if running and (stuck := progress.stuck_items(board.study).count()):
        remark += f" Stuck, with no clinician left who can read them: {formatting.counted(stuck, 'item')} of the study."
    return [remark]


def _in_short(board: Board, question: QuestionSpec) -> Iterator[Sentence]:
    """Whole items against the key, and under-triage only where skips leave a model's in doubt."""
    for row in board.rows("item_accuracy", question, versus=""):
        if row.estimate is not None and (row.rater == CLINICIANS or board.is_model(row.rater)):
            whose = "The clinicians' label" if row.rater == CLINICIANS else f"“{row.rater}”"
            yield f"{whose} agrees with the key in every part of ", Number(row), " of the items."
    for row in board.rows("under_triage", question, versus=CLINICIANS, part=""):
        if (
            board.is_model(row.rater)
            and row.estimate is not None
            and formatting.SKIPPED in formatting.left_out(row.note)
        ):
            yield f"“{row.rater}” under-triages ", Number(row), " of the items that the clinicians labelled urgent."


def _groups(
    board: Board, question: QuestionSpec, columns: tuple[str, ...], part: str = "", against: Iterable[str] = REFERENCES
) -> Iterator[Group]:
    for versus in against:
        rows = [r for r in board.rows(columns[0], question, versus=versus, part=part) if not board.is_person(r.rater)]
        title = f"{formatting.heading(question, part)} (against {REFERENCES[versus]})"
        yield replace(board.side_by_side(question, rows, columns), title=title)


def _table(
    board: Board,
    columns: tuple[str, ...],
    against: Iterable[str] = REFERENCES,
    questions: list[QuestionSpec] | None = None,
) -> Table:
    shown = board.questions if questions is None else questions
    groups = [group for question in shown for group in _groups(board, question, columns, "", against)]
    return Table.of(["Rater", *(METRICS[metric].title for metric in columns)], groups)


def _by_option(board: Board, columns: tuple[str, ...]) -> Table:
    groups = [
        group
        for question in board.questions
        for part in dict.fromkeys(row.part for row in board.rows(columns[0], question))
        for group in _groups(board, question, columns, part)
    ]
    return Table.of(["Rater", *(METRICS[metric].title for metric in columns)], groups)


def _confusion(board: Board, question: QuestionSpec) -> Block | None:
    options = question.declared_choices
    names = tuple(option.shown for option in options)
    pairs = dict.fromkeys((row.rater, row.versus) for row in board.rows("confusion", question))
    groups, grids = [], []
    for rater, versus in pairs:
        cells = {}
        for (down, expected), (across, given) in product(enumerate(options), repeat=2):
            row = board.find("confusion", question, rater, versus, f"{expected.code} -> {given.code}")
            if row and row.estimate is not None:
                cells[down, across] = Number(row, round(row.estimate * row.n))
        if len(cells) < len(options) ** 2:
            continue
        lines = [Line(name, [cells[down, across] for across in range(len(names))]) for down, name in enumerate(names)]
        groups.append(Group(f"{name_of(rater)} (across) against {REFERENCES[versus]} (down)", lines))
        totals = [
            sum(cells[down, across].row.estimate or 0 for across in range(len(names))) for down in range(len(names))
        ]
        tiles = tuple(
            Tile(down, across, (one.row.estimate or 0) / (totals[down] or 1), f"{one.count:,}")
            for (down, across), one in cells.items()
        )
        title = f"{name_of(rater)} (n = {cells[0, 0].row.n:,})"
        grids.append(Grid(title, names, names, tiles, "Clinicians" if versus else "Key", "Its label"))
    if not groups:
        return None
    table = Table(["Reference", *names], groups)
    weighted = (
        " Counts are weighted by the chances of selection." if any("weighted" in note for note in table.notes) else ""
    )
    legend = f"Cells count {formatting.unit_noun(question)}s, and are shaded by their share of the row.{weighted}"
    chart = HeatMap(tuple(grids), legend) if len(grids) <= MOST_GRIDS else None
    return Block(f"confusion-{question.key}", f"Confusion tables: {question.wording}", table, chart, folded="table")
