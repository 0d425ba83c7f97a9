"""Existing labels under audit: their error rate, what the models flagged and why, and the workload of a threshold."""

from collections import defaultdict
from collections.abc import Sequence

from django.urls import reverse

from studies.analysis import formatting
from studies.analysis.figures.charts import Curve, Curves
from studies.analysis.rows import MetricRow
from studies.dashboard.board import CLINICIANS, Board, defined, forest_of, name_of, point
from studies.dashboard.content import (
    Block,
    Content,
    Finding,
    Group,
    Line,
    NextStep,
    Number,
    Section,
    Sentence,
    Table,
    Verdict,
    cell,
)
from studies.dashboard.naming import attribute_title, capital, stratum_title
from studies.kinds import QuestionSpec
from studies.methods.label_audit import review_triage
from studies.methods.label_audit.terms import MIXED
from studies.services.results import metrics, samples

FINDINGS = ("flagged", "deferred", "audit_flagged")
BY_STRATUM = (*FINDINGS, "audit_reason", "smape", "error_rate")
ABOUT = (
    "Existing labels are one more rater, and not the truth. A flag says only that a model disagrees; the error rate "
    "rests on the clinicians."
)
ABOUT_REVIEW = (
    "The error rate is for the whole benchmark: each stratum of the sample counts by its size, and its interval allows "
    "for errors that the sample missed. Agreement is within the question's tolerance; sMAPE is over numbers only."
)
PART_READ = (
    "Part of the sample has no label yet. The error rate makes up for that within each stratum, and agreement does "
    "not, so the two may not add up to 100%."
)
ABOUT_WORKLOAD = (
    "How many items a threshold would send to the clinicians, before the random sample of the rest. It applies to "
    "numbers only: another date, or N/A on one side, is always flagged."
)


def build(board: Board) -> Content | None:
    audit, blocks, in_short = board.study.spec.audit, [], {}
    for question in board.questions:
        if not any(board.rows(metric, question) for metric in (*FINDINGS, "error_rate")):
            continue
        audited = audit is not None and audit.question == question.key
        in_short[question.key] = _in_short(board, question)
        blocks += [_review(board, question), _findings(board, question), _reasons(board, question)]
        if audited and not board.stratum and board.rows("flagged", question):
            blocks.append(_workload(board))
        if not board.stratum:
            blocks += _by_stratum(board, question)
    blocks = [block for block in blocks if block.table.groups]
    if not blocks:
        return None
    found = next(filter(None, (_headline(board, question) for question in board.questions)), None)
    steps = []
    if audit:
        steps.append(
            NextStep(
                "Go on with the audit, and get the corrected labels", reverse("admin:audit", args=[board.study.slug])
            )
        )
    return Content(blocks, ABOUT, in_short, finding=found, next_steps=steps, verdict=_verdict(board))


def _verdict(board: Board) -> Verdict | None:
    """Where two clinicians review each item, their agreement gives the usual verdict."""
    audit = board.study.spec.audit
    question = next((one for one in board.questions if audit and one.key == audit.question), None)
    if question is None or not defined(board.rows("error_rate", question)) or not board.is_read_once(question):
        return None
    return Verdict("fair", "With care: the review takes one clinician's answer on each sampled item as right.")


def _labels_of(board: Board, rater: str) -> str:
    audit = board.study.spec.audit
    return "the existing labels" if audit and audit.source == rater else f"the labels of “{rater}”"


def _headline(board: Board, question: QuestionSpec) -> Finding | None:
    audit = board.study.spec.audit
    rates = [row for row in defined(board.rows("error_rate", question)) if not audit or row.rater == audit.source]
    if rates:
        said = "By the clinicians' review, ", Number(rates[0]), f" of {_labels_of(board, rates[0].rater)} are wrong."
        return Finding(said, f"review-{question.key}")
    for row in defined(board.rows("flagged", question)):
        labels = _labels_of(board, row.versus)
        end = f" of {labels} that it could check, and it takes the clinicians' review to tell who is right."
        return Finding((f"The model “{row.rater}” disagrees with ", Number(row), end), f"findings-{question.key}")
    return None


def _in_short(board: Board, question: QuestionSpec) -> list[Sentence]:
    said: list[Sentence] = []
    for row in board.rows("error_rate", question):
        if row.estimate is None:
            said.append((f"How many of {_labels_of(board, row.rater)} are wrong is not known. {row.note}",))
        else:
            said.append(("By the clinicians' review, ", Number(row), f" of {_labels_of(board, row.rater)} are wrong."))
    for row in board.rows("flagged", question):
        deferred = board.find("deferred", question, row.rater, row.versus)
        if row.estimate is not None and deferred and deferred.estimate is not None:
            start = f"The model “{row.rater}” could not settle on an answer for ", Number(deferred), " of the items."
            said.append(
                (*start, " On the others, it disagrees with ", Number(row), f" of {_labels_of(board, row.versus)}.")
            )
    return said


def _review(board: Board, question: QuestionSpec) -> Block:
    leaders = board.rows("agreement", question, versus=CLINICIANS)
    leaders += [row for row in board.rows("error_rate", question) if row.rater not in {one.rater for one in leaders}]
    group = board.side_by_side(question, leaders, ("error_rate", "agreement", "smape"))
    table = Table.of(["Labels by", "Error rate", "Agreement with clinicians", "sMAPE"], [group])
    remarks = [PART_READ] if any(row.warned for row in board.rows("error_rate", question)) else []
    points = [
        point(capital(_labels_of(board, row.rater)), row, board.series(row.rater))
        for row in board.rows("error_rate", question)
    ]
    chart = forest_of([("", points)], "Labels that are wrong, by the clinicians' review (%)", "share", spans=[0])
    return Block(f"review-{question.key}", "Against the clinicians' review", table, chart, ABOUT_REVIEW, remarks)


def _findings(board: Board, question: QuestionSpec) -> Block:
    rows = {_finding(row): row for metric in FINDINGS for row in board.rows(metric, question)}
    table = Table.of(["Finding", "Share"], [Group("", [Line(name, [cell(row)]) for name, row in rows.items()])])
    points = [point(name, row, "model") for name, row in rows.items()]
    chart = forest_of([("", points)], "Share of the labels (%)", "share", spans=[0])
    return Block(f"findings-{question.key}", "What the models found", table, chart, folded="table")


def _finding(row: MetricRow) -> str:
    if row.metric == "deferred":
        return f"“{row.rater}” settles on no answer"
    return f"“{row.rater}” {'disagrees with' if row.metric == 'flagged' else 'rejects'} “{row.versus}”"


def _reason(board: Board, code: str) -> str:
    audit = board.study.spec.audit
    if code == MIXED or audit is None or not audit.reason:
        return "The runs gave different reasons"
    return formatting.option_name(board.study.spec.question(audit.reason), code)


def _reasons(board: Board, question: QuestionSpec) -> Block:
    lines = [Line(_reason(board, row.part), [cell(row)]) for row in board.rows("audit_reason", question)]
    table = Table.of(["Reason", "Share of its flags"], [Group("", lines)])
    return Block(f"reasons-{question.key}", "Why the auditor rejects labels", table)


def _workload(board: Board) -> Block:
    points = review_triage.workload(review_triage.standings(board.study).values())
    lines = [Line(f"Over {one.threshold:.0%}", [f"{one.flagged:,}", f"{one.queued:,}"]) for one in points]
    names = "The model disagrees", "With those it left open, or the auditor rejects"
    percents, drawn = tuple(100 * one.threshold for one in points), samples.recorded_strata(board.study)
    chart = Curves(
        (
            Curve(names[0], percents, tuple(one.flagged for one in points)),
            Curve(names[1], percents, tuple(one.queued for one in points)),
        ),
        "Threshold: relative error (%)",
        "Items for the clinicians",
        target=(sum(stratum.drawn for stratum in drawn), "The budget") if drawn else None,
    )
    table = Table(["Relative error", *names], [Group("", lines)])
    return Block("workload", "Threshold and workload", table, chart, ABOUT_WORKLOAD, folded="table", all_arms=True)


def _by_stratum(board: Board, question: QuestionSpec) -> list[Block]:
    rows = metrics.metric_rows(board.study, question=question.key, arm=board.arm, metric__in=BY_STRATUM)
    rows = [row for row in rows if row.stratum]
    by = formatting.listing(
        list(dict.fromkeys(attribute_title(name) for names in board.study.spec.strata for name in names))
    )
    tables = {
        "findings": (f"What the models found, by {by}", FINDINGS),
        "reasons": (f"The auditor's reasons by {by}", ("audit_reason",)),
        "review": (f"Error rate and sMAPE by {by}", ("error_rate", "smape")),
    }
    return [
        Block(f"strata-{key}-{question.key}", title, _across(board, rows, shown), folded="all")
        for key, (title, shown) in tables.items()
    ]


def _across(board: Board, rows: Sequence[MetricRow], shown: Sequence[str]) -> Table:
    """A line for each stratum, and a column for each metric of each rater."""
    lines: dict[str, dict[str, MetricRow]] = defaultdict(dict)
    for row in sorted((row for row in rows if row.metric in shown), key=lambda row: shown.index(row.metric)):
        if row.n:
            lines[row.stratum][_header(board, row)] = row
    headers = list(dict.fromkeys(header for line in lines.values() for header in line))
    made = [Line(_stratum(name), [cell(lines[name].get(header)) for header in headers]) for name in sorted(lines)]
    return Table.of(["Stratum", *headers], [Group("", made)])


def _header(board: Board, row: MetricRow) -> str:
    if row.metric == "audit_reason":
        return _reason(board, row.part)
    if row.metric in FINDINGS:
        return _finding(row)
    versus = f" against {row.versus}" if row.versus != CLINICIANS else ""
    return f"{'sMAPE' if row.metric == 'smape' else 'Error rate'} of {name_of(row.rater)}{versus}"


def _stratum(name: str) -> str:
    """Crossed strata keep their attributes' names."""
    return stratum_title(name) if ";" in name else name.partition("=")[2]


SECTION = Section("Audit of existing labels", build, "How many of the existing labels are wrong?")
