"""Agreement within the clinicians, within other panels, and within a rater over repeats."""

from collections.abc import Iterator

from studies.analysis import wording
from studies.analysis.glossary import METRICS
from studies.analysis.rows import MetricRow
from studies.kinds import ItemFacts, QuestionSpec
from studies.services.dashboard.board import CLINICIANS, Board, forest_of, name_of, point
from studies.services.dashboard.content import Block, Content, Group, Line, Number, Sentence, Table, cell

COLUMNS = ("percent_agreement", "fleiss_kappa", "gwet_ac1", "gwet_ac2", "krippendorff_alpha", "icc_1_1")
TITLES = [METRICS[metric].title for metric in COLUMNS]
#: One answer's share from which kappa and raw agreement part ways.
LOPSIDED = 0.8
ABOUT = (
    "Raw agreement is how often two reads of one item match. The coefficients allow for the agreement that chance "
    "would give: 0 is no better than chance, and 1 is perfect."
)


def build(board: Board) -> Content | None:
    blocks = [block for block in (_clinicians(board), _others(board), _repeats(board)) if block.table.groups]
    if not blocks:
        return None
    return Content(blocks, ABOUT, {question.key: list(_in_short(board, question)) for question in board.questions})


def _rows(board: Board, question: QuestionSpec, rater: str) -> list[MetricRow | None]:
    return [board.find(metric, question, rater) for metric in COLUMNS]


def _prevalence(board: Board, question: QuestionSpec) -> tuple[MetricRow, str, float] | None:
    """Where the answers are lopsided: the rate that shows it, the commonest answer, and its share."""
    rates = board.rows("rate", question, rater=CLINICIANS)
    shares = [(row, row.part, row.estimate) for row in rates if row.estimate is not None]
    if not shares or any(part not in question.codes(ItemFacts()) for _, part, _ in shares):
        return None
    if len(shares) == 1:  # Of yes and no, only yes has a row.
        shares.append((shares[0][0], "no", 1 - shares[0][2]))
    commonest = max(shares, key=lambda share: share[2])
    return commonest if commonest[2] >= LOPSIDED else None


def _clinicians(board: Board) -> Block:
    lines, groups, remarks = [], [], []
    for question in board.questions:
        rows, lopsided = _rows(board, question, CLINICIANS), _prevalence(board, question)
        prevalence = ""
        if lopsided:
            row, answer, share = lopsided
            name = wording.option_name(question, answer)
            low, high = row.ci_low, row.ci_high
            if answer != row.part and low is not None and high is not None:
                low, high = 1 - high, 1 - low
            prevalence = (
                f"“{name}” {wording.figure(share, 'share')} ({wording.interval(low, high, 'share')}; n = {row.n:,})"
            )
            remarks.append(
                f"The answers to “{question.wording}” are lopsided: most are “{name}”. Kappa and alpha take that "
                "to mean that clinicians would often match by chance, so they can be low while raw agreement is high. "
                "AC1 expects less by chance when one answer dominates. Report them together, with the prevalence."
            )
        lines.append(Line(question.wording, [cell(rows[0]), prevalence, *map(cell, rows[1:])]))
        groups.append((question.wording, [point(METRICS[r.metric].title, r, "clinicians") for r in rows if r]))
    table = Table.of(["Question", TITLES[0], "Prevalence", *TITLES[1:]], [Group("", lines)])
    chart = forest_of(groups, "Agreement among clinicians", "number", [0], [1])
    return Block("clinicians", "Among clinicians", table, chart, remarks=remarks)


def _others(board: Board) -> Block:
    groups = []
    for question in board.questions:
        names = dict.fromkeys(row.rater for metric in COLUMNS for row in board.rows(metric, question, part=""))
        others = [name for name in names if name != CLINICIANS]
        groups.append(
            Group(question.wording, [Line(name_of(n), list(map(cell, _rows(board, question, n)))) for n in others])
        )
    table = Table.of(["Panel or model", *TITLES], groups)
    chart = board.forest(table, "krippendorff_alpha", "Krippendorff's alpha", [0], [1])
    about = "A cohort's clinicians with each other, the models' labels with each other, and a model's repeats."
    return Block("panels", "Within cohorts and models", table, chart, about, folded="all")


def _repeats(board: Board) -> Block:
    columns = ("repeat_agreement", "repeat_kappa")
    groups = [board.side_by_side(one, board.rows(columns[0], one), columns) for one in board.questions]
    table = Table.of(["Rater", *(METRICS[metric].title for metric in columns)], groups)
    chart = board.forest(table, columns[0], "Repeats that match the first read (%)", spans=[0, 1])
    return Block("repeats", "Clinicians against their own repeats", table, chart, folded="all")


def _in_short(board: Board, question: QuestionSpec) -> Iterator[Sentence]:
    raw, kappa, _, _, alpha, _ = _rows(board, question, CLINICIANS)
    coefficient = kappa if kappa and question.measured_at() == "nominal" else alpha
    if raw and raw.estimate is None:
        yield (f"Agreement among clinicians can't be measured yet. {raw.note}",)
        return
    if raw:
        yield "Two clinicians give the same answer in ", Number(raw), " of comparisons."
    if coefficient and coefficient.estimate is not None:
        lopsided = " Answers are lopsided, which pulls it down." * bool(_prevalence(board, question))
        yield f"Allowing for chance, {METRICS[coefficient.metric].title} is ", Number(coefficient), f".{lopsided}"
    elif coefficient:
        yield (f"{METRICS[coefficient.metric].title} is undefined. {coefficient.note}",)
