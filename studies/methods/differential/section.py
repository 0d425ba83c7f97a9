"""Rankings: how often the right answer is near the top, who is ranked highest, and how alike the rankings are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from studies.analysis import formatting
from studies.analysis.rows import MetricRow
from studies.dashboard.board import CLINICIANS, Board, defined, forest_of, highest, name_of, point
from studies.dashboard.content import Block, Content, Finding, Group, Line, Number, Section, Sentence, Table, cell
from studies.kinds.ranking import Ranking

TOP_K, POOLED, SHIFT = "top_k_accuracy", "pooled_top_k_accuracy", "top_k_accuracy_shift"
#: By the metric that leads a figure: its axis, and the lines to draw across it.
AXES: dict[str, tuple[str, list[float]]] = {
    TOP_K: ("Cases with the right answer (%)", []),
    POOLED: ("Cases with the right answer (%)", []),
    SHIFT: ("Change in cases with the right answer (percentage points)", [0]),
    "ranked_first": ("Reads that rank it first (%)", []),
    "ranked_above": ("Reads that rank the first author higher (%)", [0.5]),
    "mean_rank": ("Mean place (1 is first)", []),
    "first_choice_agreement": ("Pairs of reads with the same first choice (%)", []),
}
ABOUT_KEY = (
    "A tie counts as if its options were put in a random order, so hedging gains nothing. A model's failure is a miss."
)
ASKS_KEY = "How often is the right answer at the top of the list, or near it?"
ABOUT_CLINICIANS = "The right answer here is the one that the clinicians, taken together, put first."
ABOUT_AGREEMENT = (
    "Beyond chance, 0 is no better than chance and 1 is perfect. Kendall's W is 1 where an item's rankings are the "
    "same. By chance it is about 0.5 for two rankings, and 0.33 for three."
)
#: From a row: the name of its line, and that of its column.
Place = Callable[[MetricRow, Ranking], tuple[str, str]]
Found = dict[Ranking, list[MetricRow]]


def build(board: Board) -> Content | None:
    questions = [question for question in board.questions if isinstance(question, Ranking)]
    if not questions:
        return None

    def rows(*metrics: str, people: bool = False, **wanted: str) -> Found:
        return {one: _rows(board, one, metrics, people, **wanted) for one in questions}

    shifts = {one: [row for arm in board.arms for row in arm.rows(SHIFT, one)] for one in questions}
    blocks = [
        _block(board, "key", "Finding the right answer", "Rater", rows(TOP_K, POOLED, versus=""), _by_depth, ABOUT_KEY),
        _block(board, "first", "Ranked first", "Ranked", rows("ranked_first"), _by_rival),
        _block(board, "above", "Author against author", "Authors", rows("ranked_above"), _by_rival),
        _block(board, "places", "Mean place", "Ranked", rows("mean_rank"), _by_rival),
        _block(
            board,
            "models",
            "Against the clinicians",
            "Rater",
            rows(TOP_K, versus=CLINICIANS),
            _by_depth,
            ABOUT_CLINICIANS,
        ),
        _block(board, "arms", "Arm against arm", "Arm", shifts, partial(_by_arm, board)),
        _block(
            board,
            "alike",
            "How alike the rankings are",
            "Rater",
            rows("first_choice_agreement", "first_choice_alpha", "kendalls_w"),
            _by_metric,
            ABOUT_AGREEMENT,
        ),
        _block(board, "each", "Each clinician", "Clinician", rows(TOP_K, people=True), _by_depth),
    ]
    said = {question.key: list(_in_short(board, question)) for question in questions}
    leads = [finding for findings in said.values() for finding in findings]
    return Content(
        [block for block in blocks if block.table.groups],
        in_short={key: [finding.sentence for finding in findings] for key, findings in said.items()},
        finding=leads[0] if leads else None,
    )


def _rows(board: Board, question: Ranking, metrics: Iterable[str], people: bool, **wanted: str) -> list[MetricRow]:
    found = [row for metric in metrics for row in board.rows(metric, question, **wanted)]
    return sorted(
        (row for row in found if board.is_person(row.rater) == people), key=lambda row: row.rater != CLINICIANS
    )


def _depth(row: MetricRow) -> str:
    return "First choice" if row.part == "1" else f"In the first {row.part}"


def _by_depth(row: MetricRow, question: Ranking) -> tuple[str, str]:
    if row.rater == CLINICIANS and not row.versus:
        return "Clinicians together" if row.metric == POOLED else "One clinician", _depth(row)
    return name_of(row.rater), _depth(row)


def _by_rival(row: MetricRow, question: Ranking) -> tuple[str, str]:
    return formatting.option_name(question, row.part), name_of(row.rater)


def _by_arm(board: Board, row: MetricRow, question: Ranking) -> tuple[str, str]:
    return f"{board.title_of(row.arm)}: {name_of(row.rater)}", _depth(row)


def _by_metric(row: MetricRow, question: Ranking) -> tuple[str, str]:
    return name_of(row.rater), formatting.term(row.metric).title


def _block(board: Board, key: str, title: str, head: str, found: Found, place: Place, about: str = "") -> Block:
    """The figure has a group for each of the table's columns that share the first one's unit."""
    placed = {question: {place(row, question): row for row in rows} for question, rows in found.items() if rows}
    if not placed:
        return Block(key, title, Table([head], []))
    columns = list(dict.fromkeys(column for cells in placed.values() for _, column in cells))
    first = next(row for rows in found.values() for row in rows)
    unit, groups, points = formatting.unit_of(first.metric), [], []
    for question, cells in placed.items():
        names = list(dict.fromkeys(name for name, _ in cells))
        groups.append(Group(question.wording, [Line(n, [cell(cells.get((n, c))) for c in columns]) for n in names]))
        for column in columns:
            own = [(name, row) for (name, under), row in cells.items() if under == column]
            drawn = [point(n, row, board.series(row.rater)) for n, row in own if formatting.unit_of(row.metric) == unit]
            points.append((column if len(placed) == 1 else f"{question.wording} {column}", drawn))
    axis, references = AXES[first.metric]
    chart = None if key == "each" else forest_of(points, axis, unit, references, [0, 1] if unit == "share" else [])
    table = Table.of([head, *columns], groups)
    return Block(key, title, table, chart, about, folded="all" if key == "each" else "", all_arms=key == "arms")


def _in_short(board: Board, question: Ranking) -> Iterator[Finding]:
    def known(metric: str, **wanted: str) -> list[MetricRow]:
        return defined(board.rows(metric, question, **wanted))

    if own := known(TOP_K, rater=CLINICIANS):
        yield Finding(_found("A clinician put the right answer", own), "key", asks=ASKS_KEY)
    if firsts := known("ranked_first", rater=CLINICIANS):
        best = highest(firsts)
        name = formatting.option_name(question, best.part)
        opening, ending = f"Clinicians most often ranked “{name}” first: in ", " of reads."
        if len({row.n for row in firsts}) > 1:
            opening = f"Clinicians ranked “{name}” first in "
            ending = " of the reads that had it. The authors had different cases, so compare them two at a time."
        yield Finding((opening, Number(best), ending), "first")
    for versus, block, answer in (
        ("", "key", "the right answer"),
        (CLINICIANS, "models", "the clinicians' first choice"),
    ):
        rows = [row for row in known(TOP_K, versus=versus) if board.is_model(row.rater)]
        for name in dict.fromkeys(row.rater for row in rows):
            yield Finding(_found(f"The model “{name}” put {answer}", [row for row in rows if row.rater == name]), block)
        if rows:
            break
    for row in known("first_choice_agreement", rater=CLINICIANS):
        yield Finding(("Two clinicians had the same first choice in ", Number(row), " of cases."), "alike")


def _found(who: str, rows: Sequence[MetricRow]) -> Sentence:
    """`rows` run from the first choice to the deepest."""
    if len(rows) == 1:
        return f"{who} first in ", Number(rows[0]), " of cases."
    return (
        f"{who} first in ",
        Number(rows[0]),
        f" of cases, and among the first {rows[-1].part} in ",
        Number(rows[-1]),
        ".",
    )


SECTION = Section("Rankings", build, "What is ranked highest, and how often is the right answer near the top?")
