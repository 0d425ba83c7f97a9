"""Rubric scores: overall, by author, by tag and by arm; and whether a model grades as the clinicians do."""

from collections.abc import Callable, Iterator, Sequence

from studies.analysis import formatting, headline
from studies.analysis.figures.charts import Point
from studies.analysis.rows import VERSUS, MetricRow
from studies.dashboard.authors import doubt, unless_shared, widest_if_cases_differ
from studies.dashboard.board import CLINICIANS, Board, defined, forest_of, name_of, point
from studies.dashboard.content import Block, Content, Finding, Group, Line, Number, Section, Sentence, Table, cell
from studies.dashboard.naming import who
from studies.kinds import QuestionSpec
from studies.kinds.rubric import Rubric
from studies.methods.rubrics.terms import UNDER, part_for

ABOUT = (
    "A reply's score is the points of the criteria that it meets, as a share of its positive points. Meeting a harmful "
    "criterion takes points off. Scores are the graders' own: an adjudicator changes a criterion's label, "
    "and no score."
)
ABOUT_GAPS = "Two authors are compared only on the cases that both answered."
ABOUT_GRADERS = (
    "Macro F1 sets each grader against one clinician at a time. The clinicians' own figure, of one against another, "
    "is what a model can be expected to reach."
)
SCORE, GAP = "Rubric score (%)", "The first less the second (percentage points)"
Points = list[tuple[str, list[Point]]]
#: The rows of one block, each with the name of its line, for a question.
Named = Callable[[QuestionSpec], list[tuple[str, MetricRow]]]


def build(board: Board) -> Content | None:
    questions: list[QuestionSpec] = [one for one in board.questions if isinstance(one, Rubric)]
    if not any(board.rows("rubric_score", question) for question in questions):
        return None

    def parts(metric: str, wanted: Callable[[str], bool]) -> Named:
        return lambda question: [
            (row.part or "All criteria", row) for row in board.rows(metric, question) if wanted(row.part)
        ]

    def shifts(question: QuestionSpec) -> list[tuple[str, MetricRow]]:
        rows = [row for arm in board.arms for row in arm.rows("rubric_shift", question)]
        return [(part_for(board.title_of(row.arm), row.part), row) for row in rows]

    def block(key: str, title: str, head: str, axis: str, named: Named, about: str = "", folded: str = "") -> Block:
        table, points = _by_grader(board, questions, head, named)
        unit = formatting.unit_of(table.rows[0].metric) if table.rows else "share"
        chart = forest_of(points, axis, unit, *(([], [0, 1]) if unit == "share" else ([0], [])))
        return Block(key, title, table, chart, about, folded=folded, all_arms=named is shifts)

    def overall(part: str) -> bool:
        return UNDER not in part

    def tagged(part: str) -> bool:
        return UNDER in part

    blocks = [
        block("authors", "Each author's score", "Author", SCORE, parts("rubric_author_score", overall)),
        block("gaps", "Paired gaps between authors", "Authors", GAP, parts("rubric_author_gap", overall), ABOUT_GAPS),
        block("scores", "Scores of all replies, and by tag", "Criteria", SCORE, parts("rubric_score", lambda _: True)),
        block("arms", "Each arm against its reference", "Arm", "Change (percentage points)", shifts),
        _graders(board, questions),
        block(
            "author-tags",
            "Each author's score by tag",
            "Author and tag",
            SCORE,
            parts("rubric_author_score", tagged),
            folded="all",
        ),
        block(
            "gap-tags", "Paired gaps by tag", "Authors and tag", GAP, parts("rubric_author_gap", tagged), folded="all"
        ),
    ]
    in_short = {question.key: list(_in_short(board, question)) for question in questions}
    blocks = [one for one in blocks if one.table.groups]
    trust = list(_same_grades(board, questions[0]))[:2]
    return Content(
        blocks, ABOUT, in_short, "methods/rubrics/links.html", finding=_finding(board, questions), trust=trust
    )


def _by_grader(board: Board, questions: Sequence[QuestionSpec], head: str, named: Named) -> tuple[Table, Points]:
    """A table with a column for each grader, and the points of its figure."""
    found = [(question, named(question)) for question in questions]
    raters = list(dict.fromkeys(row.rater for _, rows in found for _, row in rows))
    groups, points = [], []
    for question, rows in found:
        lines: dict[str, dict[str, MetricRow]] = {}
        for name, row in rows:
            lines.setdefault(name, {})[row.rater] = row
        cells = [Line(name, [cell(by.get(rater)) for rater in raters]) for name, by in lines.items()]
        groups.append(Group(question.wording, cells))
        drawn = [
            point(f"{name}: {name_of(rater)}" if len(raters) > 1 else name, row, board.series(rater))
            for name, by in lines.items()
            for rater, row in by.items()
        ]
        points.append((question.wording, drawn))
    return Table.of([head, *map(name_of, raters)], groups), points


def _graders(board: Board, questions: Sequence[QuestionSpec]) -> Block:
    groups = [
        board.side_by_side(
            question,
            [row for row in board.rows("macro_f1", question) if row.versus in ("", CLINICIANS) and row.n],
            ["macro_f1", "rubric_grader_gap"],
        )
        for question in questions
    ]
    table = Table.of(["Grader", "Macro F1", "Score, less the clinicians'"], groups)
    chart = board.forest(table, "macro_f1", "Macro F1 against one clinician", spans=[0, 1])
    return Block("graders", "Do graders agree with clinicians?", table, chart, ABOUT_GRADERS)


def _finding(board: Board, questions: Sequence[QuestionSpec]) -> Finding | None:
    """By the clinicians, where they have graded: the best author's score and the worst's, or else the replies'."""
    scored = ((one, row) for one in questions for row in board.rows("rubric_score", one, part=""))
    question, lead = next(((one, row) for one, row in scored if row.estimate is not None), (None, None))
    if question is None or lead is None:
        return None
    rows = board.rows("rubric_author_score", question, rater=lead.rater)
    authors = sorted(
        (row for row in rows if UNDER not in row.part and row.estimate is not None), key=lambda row: row.estimate or 0
    )
    if len(authors) < 2:
        return Finding(
            (f"Graded by {who(lead.rater)}, the replies get ", Number(lead), " of their rubrics' points."),
            "scores",
            stands_alone=True,
        )
    gaps = [row for row in board.rows("rubric_author_gap", question, rater=lead.rater) if UNDER not in row.part]
    if gap := widest_if_cases_differ(gaps):
        first, _, second = gap.part.partition(VERSUS)
        more = "higher" if (gap.estimate or 0) >= 0 else "lower"
        opening = f"Graded by {who(lead.rater)} on the cases that both answered, “{first}” scores "
        ending = f" {more} than “{second}”{doubt(gap, gaps)}."
        return Finding((opening, Number(gap, as_size=True), ending), "gaps", stands_alone=True)
    worst, best = authors[0], authors[-1]
    said: Sentence = (
        f"Graded by {who(lead.rater)}, the replies of “{best.part}” score highest, with ",
        Number(best),
        f" of the possible score, and those of “{worst.part}” lowest, with ",
        Number(worst),
        f".{unless_shared(gaps)}",
    )
    if best.estimate == worst.estimate:
        said = f"Graded by {who(lead.rater)}, every author gets ", Number(best), " of the possible score", said[-1]
    points = [point(row.part, row, board.series(row.rater)) for row in reversed(authors)]
    chart = forest_of([("", points)], "Share of the possible score (%)", "share", spans=[0, 1])
    return Finding(said, "authors", chart, stands_alone=True)


def _in_short(board: Board, question: QuestionSpec) -> Iterator[Sentence]:
    scores = [row for row in board.rows("rubric_score", question, part="") if row.estimate is not None]
    if not scores:
        return
    lead = scores[0]  # The clinicians, where they have graded.
    yield (
        f"Graded by {who(lead.rater)}, the replies score ",
        Number(lead),
        f". {formatting.left_out(lead.note)}".strip(),
    )
    gaps = [row for row in board.rows("rubric_author_gap", question, rater=lead.rater) if UNDER not in row.part]
    if clear := headline.standing_out(gaps):
        widest = max(clear, key=lambda row: abs(row.estimate or 0))
        yield f"The widest clear gap between authors is that of “{widest.part}”: ", Number(widest), "."
    elif any(row.estimate is not None for row in gaps):
        yield ("The data can't tell the authors apart.",)
    yield from _model_graders(board, question)


def _same_grades(board: Board, question: QuestionSpec) -> Iterator[Sentence]:
    """On the scale of the clinicians' own agreement, which the overview gives just before."""
    for row in defined(board.rows("pairwise_agreement", question, versus=CLINICIANS, part="")):
        if board.is_model(row.rater):
            yield f"The grading model “{row.rater}” gives the same answer as a clinician ", Number(row), " of the time."


def _model_graders(board: Board, question: QuestionSpec) -> Iterator[Sentence]:
    own = board.find("macro_f1", question, CLINICIANS)
    for row in board.rows("macro_f1", question, versus=CLINICIANS):
        if board.is_model(row.rater) and row.estimate is not None:
            beside = (", and between two clinicians ", Number(own)) if own and own.estimate is not None else ()
            opening = f"On single criteria, the agreement between “{row.rater}” and a clinician is "
            yield opening, Number(row), *beside, ", where 1 is perfect."


SECTION = Section("Rubric scores", build, "How well do the replies meet their rubrics?")
