"""Marked words: how many a text has, by type, severity and author, and whether raters mark the same ones."""

from collections.abc import Iterable, Iterator, Sequence

from studies.analysis import headline
from studies.analysis.glossary.span_terms import AGAINST_THE_KEY, AND, TERMS, severity_part
from studies.analysis.rows import VERSUS, MetricRow
from studies.dashboard.authors import doubt, unless_shared, widest_if_cases_differ
from studies.dashboard.board import CLINICIANS, Board, forest_of, name_of, point
from studies.dashboard.content import Block, Content, Finding, Group, Line, Number, Section, Sentence, Table, cell
from studies.kinds.spans import Spans

COUNT, BY_AUTHOR = "spans_per_item", "author_spans"
AXIS = "Passages marked in a text, on average"
WITHIN = ("span_f1_overlap", "span_f1_exact", "word_alpha")
AGAINST = ("span_f1_overlap", "span_recall", "span_precision", "span_f1_exact")
ASKS_AUTHORS = "Whose texts have more errors?"
ABOUT_GAPS = "Two authors are compared only on the cases for which both wrote a text. Below zero, the first has fewer."
ABOUT_WITHIN = (
    "Two reads seldom start and end a mark on the same words, so the overlap is the figure to quote. A mark is matched "
    "only by one of the same type. Alpha ignores the types."
)
ABOUT_AGAINST = (
    "Each of the model's reads is set against each clinician's. Judge its overlap by the clinicians' own, in the "
    "first line. A quotation that could not be placed counts as a mark that nobody shares."
)
#: A line's name, and its row for each rater.
Lines = list[tuple[str, dict[str, MetricRow]]]


def build(board: Board) -> Content | None:
    questions = [one for one in board.questions if isinstance(one, Spans) and board.rows(COUNT, one)]
    if not questions:
        return None
    by_author = {one: [(name, _of(board, BY_AUTHOR, one, name)) for name in _authors(board, one)] for one in questions}
    blocks = [
        _by_rater(board, "authors", "Marks by author", "Author", by_author),
        _by_rater(
            board, "gaps", "Author against author", "Authors", {q: _gaps(board, q) for q in questions}, ABOUT_GAPS
        ),
        _by_rater(
            board, "types", "Marks by type", "Type", {one: _counts(board, one, _types(one)) for one in questions}
        ),
        _by_rater(
            board, "severity", "Marks by severity", "Severity", {q: _counts(board, q, _levels(q)) for q in questions}
        ),
        _each_author(board, questions),
        _by_rater(board, "arms", "Arm against arm", "Arm", {one: _shifts(board, one) for one in questions}),
        _within(board, questions),
        _against_clinicians(board, questions),
        _figures(board, "key", "Against the key", questions, list(AGAINST_THE_KEY)),
        _figures(board, "any", "Items with any mark", questions, ["any_span"]),
    ]
    said = {question.key: list(_in_short(board, question)) for question in questions}
    shown = [block for block in blocks if block.table.groups]
    finding = _finding(board, questions[0])
    trust = list(_shared(board, questions[0]))
    return Content(shown, in_short=said, finding=finding, trust=trust)


def _authors(board: Board, question: Spans) -> list[str]:
    """An author's name may itself hold `AND`, so a name is known by its row for the first type."""
    ending = AND + question.options[0].code
    parts = {row.part for row in board.rows(BY_AUTHOR, question)}
    return sorted(part for part in parts if part + ending in parts)


def _of(board: Board, metric: str, question: Spans, part: str = "") -> dict[str, MetricRow]:
    return {row.rater: row for row in board.rows(metric, question, part=part) if not board.is_person(row.rater)}


def _types(question: Spans) -> dict[str, str]:
    """By the rows' `part`, its name."""
    return {"": "All types", **{option.code: option.shown for option in question.options}}


def _levels(question: Spans) -> dict[str, str]:
    levels = {severity_part(level.code): level.shown for level in reversed(question.severities)}
    return levels and levels | {severity_part(""): "No severity given"}


def _counts(board: Board, question: Spans, parts: dict[str, str]) -> Lines:
    return [(name, _of(board, COUNT, question, part)) for part, name in parts.items()]


def _gaps(board: Board, question: Spans) -> Lines:
    pairs = dict.fromkeys(row.part for row in board.rows("author_spans_gap", question))
    return [(pair, _of(board, "author_spans_gap", question, pair)) for pair in pairs]


def _shifts(board: Board, question: Spans) -> Lines:
    return [(own.title, _of(own, "spans_per_item_shift", question)) for own in board.arms]


def _by_rater(board: Board, key: str, title: str, head: str, found: dict[Spans, Lines], about: str = "") -> Block:
    """A column for each rater. The figure draws the first of them, which is the clinicians where they have read."""
    rows = [row for lines in found.values() for _, line in lines for row in line.values()]
    raters = sorted(dict.fromkeys(row.rater for row in rows), key=lambda name: name != CLINICIANS)
    groups = [
        Group(question.wording, [Line(name, [cell(line.get(rater)) for rater in raters]) for name, line in lines])
        for question, lines in found.items()
    ]
    table = Table.of([head, *map(name_of, raters)], groups)
    if not rows:
        return Block(key, title, table)
    points = [
        (
            one.wording,
            [point(name, line[raters[0]], board.series(raters[0])) for name, line in lines if raters[0] in line],
        )
        for one, lines in found.items()
    ]
    is_count = rows[0].metric in (COUNT, BY_AUTHOR)
    axis = f"{AXIS if is_count else 'Difference in marks an item'} ({name_of(raters[0])})"
    chart = forest_of(points, axis, "score", [] if is_count else [0], [0])
    return Block(key, title, table, chart, about, all_arms=key == "arms")


def _each_author(board: Board, questions: Sequence[Spans]) -> Block:
    authors = sorted({name for question in questions for name in _authors(board, question)})

    def line(question: Spans, part: str, name: str) -> Line:
        parts = (author + (part and AND + part) for author in authors)
        return Line(name, [cell(board.find(BY_AUTHOR, question, CLINICIANS, part=one)) for one in parts])

    groups = [
        Group(question.wording, [line(question, *named) for named in (_types(question) | _levels(question)).items()])
        for question in questions
    ]
    title = "The clinicians' marks for each author, by type and severity"
    return Block("each-author", title, Table.of(["Marks an item", *authors], groups))


def _headers(metrics: Iterable[str]) -> list[str]:
    return ["Rater", *(TERMS[metric].title for metric in metrics)]


def _figures(board: Board, key: str, title: str, questions: Sequence[Spans], metrics: Sequence[str]) -> Block:
    groups = [board.side_by_side(one, _of(board, metrics[0], one).values(), metrics) for one in questions]
    return Block(key, title, Table.of(_headers(metrics), groups))


def _within(board: Board, questions: Sequence[Spans]) -> Block:
    groups = [
        board.side_by_side(question, [row for row in board.rows(WITHIN[0], question, versus="") if row.n], WITHIN)
        for question in questions
    ]
    table = Table.of(_headers(WITHIN), groups)
    chart = board.forest(table, WITHIN[0], "Marks that another read overlaps (%)", spans=[0, 1])
    return Block("agreement", "Do two reads mark the same words?", table, chart, ABOUT_WITHIN)


def _against_clinicians(board: Board, questions: Sequence[Spans]) -> Block:
    groups = []
    for question in questions:
        lines = [
            Line(
                row.rater,
                [cell(board.find(metric, question, row.rater, CLINICIANS)) for metric in AGAINST]
                + [cell(board.find("unplaced_quotations", question, row.rater))],
            )
            for row in board.rows(AGAINST[0], question, versus=CLINICIANS)
            if not board.is_person(row.rater)
        ]
        if lines and (own := board.find(AGAINST[0], question, CLINICIANS)) and own.n:
            cells = [cell(board.find(metric, question, CLINICIANS)) for metric in AGAINST]
            lines.insert(0, Line("Another clinician", [*cells, ""]))
        groups.append(Group(question.wording, lines))
    table = Table.of(_headers([*AGAINST, "unplaced_quotations"]), groups)
    chart = board.forest(table, AGAINST[0], "Overlap with a clinician's marks (F1, %)", spans=[0, 1])
    return Block("models", "Models against clinicians", table, chart, ABOUT_AGAINST)


def _defined(row: MetricRow | None) -> Number | None:
    return Number(row) if row and row.estimate is not None else None


def _finding(board: Board, question: Spans) -> Finding | None:
    asked = f"Asked “{question.wording}”,"
    rows = {name: board.find(BY_AUTHOR, question, CLINICIANS, part=name) for name in _authors(board, question)}
    counts = sorted((row.estimate, name, row) for name, row in rows.items() if row and row.estimate is not None)
    gaps = board.rows("author_spans_gap", question, rater=CLINICIANS)
    if gap := widest_if_cases_differ(gaps):
        return Finding(_gap_in_words(gap, doubt(gap, gaps)), "gaps", asks=ASKS_AUTHORS)
    if len(counts) > 1:
        (_, least, low), (_, most, high) = counts[0], counts[-1]
        opening = f"{asked} a clinician marks on average "
        ending = f" in one by “{least}”.{unless_shared(gaps)}"
        said = opening, Number(high), f" passages in a text by “{most}”, and ", Number(low), ending
        return Finding(said, "authors", asks=ASKS_AUTHORS)
    for rater, row in _of(board, COUNT, question).items():
        if number := _defined(row):
            who = "a clinician" if rater == CLINICIANS else f"“{rater}”"
            return Finding((f"{asked} {who} marks on average ", number, " passages in a text."), "types")
    return None


def _gap_in_words(gap: MetricRow, caveat: str = "") -> Sentence:
    first, _, second = gap.part.partition(VERSUS)
    more = "more" if (gap.estimate or 0) > 0 else "fewer"
    ending = f" {more} marks than one by “{second}”{caveat}."
    return f"On the same cases, a text by “{first}” gets ", Number(gap, as_size=True), ending


def _shared(board: Board, question: Spans) -> Iterator[Sentence]:
    if number := _defined(board.find(WITHIN[0], question, CLINICIANS)):
        yield "Of the passages that one clinician marks, ", number, " overlap a second clinician's mark of that type."


def _in_short(board: Board, question: Spans) -> Iterator[Sentence]:
    if (finding := _finding(board, question)) and finding.block != "gaps":
        yield finding.sentence
    gaps = [row for row in board.rows("author_spans_gap", question, rater=CLINICIANS) if row.estimate is not None]
    if clear := headline.standing_out(gaps):
        yield _gap_in_words(max(clear, key=lambda row: abs(row.estimate or 0)))
    elif gaps:
        yield ("On the same cases, the data can't tell the authors apart.",)
    yield from _shared(board, question)
    for row in board.rows("span_recall", question, versus=CLINICIANS):
        if board.is_model(row.rater) and (number := _defined(row)):
            yield f"“{row.rater}” finds ", number, " of a clinician's marks."
    for row in board.rows("unplaced_quotations", question):
        if row.estimate:
            yield f"Of the quotations by “{row.rater}”, ", Number(row), " could not be placed in the text."


SECTION = Section("Marked words", build, "How many errors do the texts have, and of what kind?")
