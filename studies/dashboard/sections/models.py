"""Each model, source and panel against the clinicians: single reads first, then labels."""

from collections.abc import Iterator

from studies.analysis import formatting
from studies.analysis.glossary import METRICS
from studies.analysis.rows import MetricRow
from studies.dashboard.board import CLINICIANS, Board, defined, highest, rank_among, side_of
from studies.dashboard.content import Block, Content, Finding, Number, Sentence, Table
from studies.kinds import QuestionSpec

READS = ("agreement_gap", "pairwise_agreement", "pairwise_kappa")
LABELS = ("agreement", "cohen_kappa", "weighted_kappa", "linear_weighted_kappa")
ATTEMPTED = ("accuracy", "no_label")
#: The `versus` of a figure against the key.
KEY = ""
UNLABELLED = (
    "Some items have no label from a model, since it failed or its repeats split. Accuracy counts those as not right. "
    "The other figures leave them out, so don't rank models by them."
)
ABOUT_READS = (
    "The gap is how often a model's read matches one clinician's, minus how often two clinicians match each other. "
    "At zero the model is as close to a clinician as another clinician is; below zero it is further away."
)
ABOUT_LABELS = (
    "A label is the vote of several reads, and steadier than one, so these figures tend to be higher. Don't set them "
    "against the agreement among single clinicians."
)
#: By where the gap's interval lies.
CLAIMS = {
    1: "{} a clinician more often than a second clinician does",
    0: "The data can't tell whether {} a clinician more or less often than a second clinician does",
    -1: "{} a clinician less often than a second clinician does",
}


def build(board: Board) -> Content | None:
    # The gap is to a second clinician's read.
    has_gap = not all(board.is_read_once(one) for one in board.questions if board.rows(READS[0], one))
    unlabelled = any(_without_labels(board, question, CLINICIANS) for question in board.questions)
    keyed_and_unlabelled = any(_without_labels(board, question, KEY) for question in board.questions)
    reads = _table(board, READS if has_gap else READS[1:])
    labels = _table(board, (*ATTEMPTED, *LABELS) if unlabelled else LABELS)
    if not reads.groups:
        return None
    gaps = board.forest(reads, "agreement_gap", "Agreement gap (percentage points)", [0])
    notes = [UNLABELLED] if keyed_and_unlabelled else []
    blocks = [Block("reads", "One read against one read", reads, gaps, ABOUT_READS if has_gap else "", notes)]
    if labels.groups and unlabelled:  # The figures that count every item lead.
        chart = board.forest(labels, "accuracy", "Items whose label agrees with the clinicians' (%)", spans=[0, 1])
        blocks.insert(0, Block("labels", "Label against label", labels, chart, ABOUT_LABELS, [UNLABELLED]))
    elif labels.groups:
        kappas = board.forest(labels, "cohen_kappa", "Cohen's kappa with the clinicians' label", [0], [1])
        blocks.append(Block("labels", "Label against label", labels, kappas, ABOUT_LABELS, notes))
    said = {question.key: list(_in_short(board, question)) for question in board.questions}
    found = next(filter(None, (_finding(board, question) for question in board.questions)), None)
    return Content(blocks, in_short=said, finding=found)


def _finding(board: Board, question: QuestionSpec) -> Finding | None:
    """Where a model failed on some items, only the figure that counts them may rank the models."""

    def of_models(metric: str) -> list[MetricRow]:
        rows = board.rows(metric, question, versus=CLINICIANS, part="")
        return defined(row for row in rows if board.is_model(row.rater))

    def opening(rows: list[MetricRow]) -> str:
        among = rank_among(rows, "most clinician-like")
        return f"On “{question.wording}”, the model “{highest(rows).rater}”{among}"

    if _without_labels(board, question, CLINICIANS) and (rows := of_models("accuracy")):
        said: Sentence = f"{opening(rows)} gives the clinicians' label on ", Number(highest(rows)), " of the items."
        return Finding(said, "labels", board.by_rater(rows, "Items with the clinicians' label (%)"))
    if rows := of_models("agreement_gap"):
        best, start = highest(rows), f"{opening(rows)} agrees with a clinician "
        if side := side_of(best):
            way = "more" if side > 0 else "less"
            said = start, Number(best, as_size=True), f" {way} often than a second clinician does."
        else:
            unclear = "isn't clearly better or worse than a second clinician at agreeing with a clinician"
            said = f"{opening(rows)} {unclear}: the gap is ", Number(best), "."
        axis = "Agreement with a clinician, minus that between two clinicians (percentage points)"
        return Finding(said, "reads", board.by_rater(rows, axis))
    if rows := of_models("pairwise_agreement"):
        said = f"{opening(rows)} gives the same answer as a clinician ", Number(highest(rows)), " of the time."
        return Finding(said, "reads", board.by_rater(rows, "Agreement with a clinician (%)"))
    return None


def _table(board: Board, columns: tuple[str, ...]) -> Table:
    groups = []
    for question in board.questions:
        rows = board.rows(LABELS[0] if LABELS[0] in columns else columns[0], question, versus=CLINICIANS, part="")
        rows = [row for row in rows if not board.is_person(row.rater)]
        # A follow-up question may never have been put to both sides.
        rows = [row for row in rows if question.show_if is None or _has_met(board, question, row.rater)]
        groups.append(board.side_by_side(question, rows, columns))
    return Table.of(["Rater", *(METRICS[metric].title for metric in columns)], groups)


def _has_met(board: Board, question: QuestionSpec, rater: str) -> bool:
    row = board.find("pairwise_agreement", question, rater, CLINICIANS)
    return bool(row and row.n)


def _without_labels(board: Board, question: QuestionSpec, reference: str) -> list[MetricRow]:
    """The `no_label` rows of the models that split or failed on an item that has this reference."""
    rows = board.rows("no_label", question, versus=reference, part="")
    return [row for row in rows if board.is_model(row.rater) and row.estimate]


def _in_short(board: Board, question: QuestionSpec) -> Iterator[Sentence]:
    unlabelled = _without_labels(board, question, CLINICIANS)
    for row in unlabelled:
        if right := board.find("accuracy", question, row.rater, CLINICIANS):
            start = f"“{row.rater}” gives the clinicians' label on "
            yield start, Number(right), " of the items that it read, and no label on ", Number(row), "."
    scored = [row for row in board.rows("accuracy", question, versus=CLINICIANS, part="") if board.is_model(row.rater)]
    if unlabelled and len(scored) > 1:
        best = max(scored, key=lambda row: row.estimate or 0)
        yield f"Counting every item that was read, the highest estimate is for “{best.rater}”: ", Number(best), "."
    rows = board.rows("agreement_gap", question, versus=CLINICIANS, part="")
    rows = [row for row in rows if board.is_model(row.rater) and row.estimate is not None]
    for standing, claim in CLAIMS.items():
        if not (same := [row for row in rows if side_of(row) == standing]):
            continue
        names = formatting.listing([f"“{row.rater}”" for row in same])
        opening = claim.format(f"{names} match{'es' if len(same) == 1 else ''}")
        if len(rows) == 1:
            yield f"{opening}: the gap is ", Number(same[0]), "."
        else:
            yield (" ".join([f"{opening}.", *filter(None, (formatting.left_out(row.note) for row in same))]),)
    if len(rows) > 1 and not unlabelled and not _without_labels(board, question, KEY):
        best = max(rows, key=lambda row: row.estimate or 0)
        yield f"The closest to the clinicians is “{best.rater}”, with a gap of ", Number(best), "."
