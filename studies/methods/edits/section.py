"""How much of the drafts was changed, and the largest changes."""

from typing import NamedTuple

from studies.dashboard.board import CLINICIANS, Board, defined, name_of
from studies.dashboard.content import Block, Content, Finding, Group, Line, Number, Section, Sentence, Table, cell
from studies.dashboard.naming import stratum_title, who
from studies.kinds import QuestionSpec
from studies.methods.edits import changes

ABOUT = (
    "A small change can matter and a large one may be only style, so read the changes too. A clinician in a hurry may "
    "leave a poor draft as it is."
)
FIGURES = {"unedited": "Left unedited", "edit_distance": "Characters changed"}
SHIFTS = {"unedited_shift": "Change in the share left unedited", "edit_distance_shift": "Change in characters changed"}
AXIS = "Drafts left unedited (%)"
SHOWN = 3


class Largest(NamedTuple):
    question: QuestionSpec
    edited: int
    edits: list[changes.Edit]


def build(board: Board) -> Content | None:
    questions = [one for one in board.questions if one.draft_field and board.rows("unedited", one)]
    if not questions:
        return None
    everyone = _by_rater(board, questions, people=False)
    blocks = [
        Block("edits", "How much was changed", everyone, board.forest(everyone, "unedited", AXIS, spans=[0, 1])),
        Block("arms", "Each arm against its reference", _shifts(board, questions), all_arms=True),
        Block("strata", "By kind of item", _by_stratum(board, questions)),
        Block("clinicians", "By clinician", _by_rater(board, questions, people=True), folded="all"),
    ]
    said = {question.key: sentence for question in questions if (sentence := _sentence(board, question))}
    return Content(
        [block for block in blocks if block.table.groups],
        ABOUT,
        in_short={key: [sentence] for key, sentence in said.items()},
        template="methods/edits/largest.html",
        extra=[] if board.stratum else [_largest(board, question) for question in questions],
        finding=Finding(next(iter(said.values())), "edits") if said else None,
    )


def _by_rater(board: Board, questions: list[QuestionSpec], people: bool) -> Table:
    groups = []
    for question in questions:
        leaders = [row for row in board.rows("unedited", question) if board.is_person(row.rater) == people]
        groups.append(board.side_by_side(question, leaders, FIGURES))
    return Table.of(["Rater", *FIGURES.values()], groups)


def _shifts(board: Board, questions: list[QuestionSpec]) -> Table:
    groups = []
    for question in questions:
        lines = [
            Line(f"{arm.title}: {name_of(row.rater)}", [cell(arm.find(one, question, row.rater)) for one in SHIFTS])
            for arm in board.arms
            for row in arm.rows("unedited_shift", question)
        ]
        groups.append(Group(question.wording, lines))
    return Table.of(["Arm", *SHIFTS.values()], groups)


def _by_stratum(board: Board, questions: list[QuestionSpec]) -> Table:
    strata = [] if board.stratum else [board.for_stratum(name) for name in board.choices.strata]
    groups = []
    for question in questions:
        lines = [
            Line(stratum_title(one.stratum), [cell(one.find(metric, question, CLINICIANS)) for metric in FIGURES])
            for one in strata
        ]
        groups.append(Group(question.wording, lines))
    return Table.of(["Clinicians' edits of", *FIGURES.values()], groups)


def _sentence(board: Board, question: QuestionSpec) -> Sentence | None:
    rows = [row for row in defined(board.rows("unedited", question)) if not board.is_person(row.rater)]
    distance = board.find("edit_distance", question, rows[0].rater) if rows else None
    if distance is None:
        return None
    rater = who(rows[0].rater)
    start = f"{rater.capitalize() if rows[0].rater == CLINICIANS else rater} left "
    return (
        start,
        Number(rows[0]),
        " of the drafts as they were, and on average changed ",
        Number(distance),
        " characters a draft.",
    )


def _largest(board: Board, question: QuestionSpec) -> Largest:
    ids = changes.largest_first(board.study, question.key, board.arm)
    return Largest(question, len(ids), changes.edits(board.study, ids[:SHOWN], board.names))


SECTION = Section("Edits", build, asks="How much did the drafts have to be changed?")
