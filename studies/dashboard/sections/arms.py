"""Every arm against its reference: how far it moves clinicians and each model."""

from collections.abc import Iterator
from dataclasses import replace

from studies.analysis import formatting, headline
from studies.analysis.figures.charts import Spot
from studies.analysis.headline import ADJUSTED
from studies.analysis.rows import MetricRow
from studies.dashboard import across_arms
from studies.dashboard.across_arms import Topic, by_arm, topics
from studies.dashboard.board import CLINICIANS, Board, defined, forest_of, name_of, point, side_of
from studies.dashboard.content import Block, Content, Finding, Group, Line, Number, Sentence, Table, cell
from studies.dashboard.naming import who
from studies.dashboard.sections import arm_accuracy, arm_flips
from studies.kinds import QuestionSpec
from studies.stats.scope import SAME_ORDER

RATES = {"shift": "Shift", "relative_shift": "In per cent", "shift_gap": "Beyond the clinicians' shift"}
SCORES = {"score_shift": "Shift", "score_shift_gap": "Beyond the clinicians' shift"}
SIMILARITIES = {"rouge_l": "ROUGE-L", "bleu": "BLEU", "cosine": "Cosine"}
ABOUT = "Each arm is set against the same cases in its reference arm."
ABOUT_SHIFT = "A shift is the rate in the arm minus the rate in its reference."
ABOUT_ADJUSTED = (
    "A lenient clinician who reads more of one arm moves its rate. The adjusted shift takes each clinician's leniency "
    "out, and in a crossover the effect of the round. It needs clinicians who read in both arms."
)
ABOUT_SIMILARITY = (
    "ROUGE-L is 1 for an unchanged text. A correlation below zero means that, within the arm, the texts that changed "
    "more moved that rater more."
)


def build(board: Board) -> Content | None:
    if len(board.arms) < 2:
        return None
    # An item's own options differ from the next item's, so the rate of "b" says nothing.
    declared = [question for question in board.questions if question.declared_codes]
    binary = [one for one in declared if one.declared_codes == ("no", "yes") and one.takes_one]
    leading = topics(board, binary, "shift")
    blocks = [_shifts(board, "shifts", "How far each arm moves each rater", leading, "Shift in the rate of yes")]
    for question in board.questions:
        scored = topics(board, [question], "score_shift")
        chart = across_arms.panels(board, scored, "score_shift", "Shift in the mean score")
        title, table = f"Shift in scores: {question.wording}", across_arms.table(board, scored, SCORES)
        blocks.append(Block(f"scores-{question.key}", title, table, chart, folded="table"))
        if question in declared and question not in binary:
            title, options = f"Shift in each answer: {question.wording}", topics(board, [question], "shift")
            block = _shifts(board, f"shifts-{question.key}", title, options, "Shift in the rate")
            blocks.append(replace(block, folded="all") if scored else block)
    blocks += _adjusted(board)
    blocks += [*arm_accuracy.blocks(board), *arm_flips.blocks(board), *_similarity(board, leading)]
    blocks = [replace(block, all_arms=True) for block in blocks if block.table.groups]
    shifted, clear = _in_short(board)
    said = {one.key: [*shifted[one.key], *arm_accuracy.in_short(board, one)] for one in board.questions}
    return Content(blocks, ABOUT, said, finding=_finding(board, clear)) if blocks else None


def _shifts(board: Board, key: str, title: str, among: list[Topic], axis: str) -> Block:
    chart = across_arms.panels(board, among, "shift", f"{axis} (percentage points)")
    return Block(key, title, across_arms.table(board, among, RATES), chart, ABOUT_SHIFT, folded="table")


def _adjusted(board: Board) -> Iterator[Block]:
    for plain, metric in ADJUSTED.items():
        columns = {metric: "Adjusted for rater", plain: "As observed"}
        table = across_arms.table(board, topics(board, board.questions, metric), columns)
        yield Block(metric.replace("_", "-"), formatting.term(metric).title, table, about=ABOUT_ADJUSTED, folded="all")


def _similarity(board: Board, leading: list[Topic]) -> Iterator[Block]:
    lines = [Line(arm.title, [cell(_alike(arm).get(name)) for name in SIMILARITIES]) for arm in board.arms]
    texts = Table.of(["Arm", *SIMILARITIES.values()], [Group("", lines)])
    plots = {topic.title: list(_spots(board, topic)) for topic in leading}
    chart = across_arms.scatter(
        plots, ("similarity", "Similarity to the reference text (ROUGE-L)"), ("shift", "Shift (percentage points)")
    )
    title = "Similarity against shift" if chart else "Similarity of the texts"
    yield Block("similarity", title, texts, chart, folded="all")
    correlated = topics(board, board.questions, "similarity_correlation")
    table = across_arms.table(board, correlated, {"similarity_correlation": "Correlation"})
    yield Block("correlation", "Similarity against movement, case by case", table, about=ABOUT_SIMILARITY, folded="all")


def _alike(arm: Board) -> dict[str, MetricRow]:
    """By measure. The rows stand under one question, which needn't be among those shown."""
    rows = arm.metric_rows(metric="similarity", arm=arm.arm, stratum=arm.stratum)
    return {row.part.rpartition("=")[2]: row for row in rows}


def _spots(board: Board, topic: Topic) -> Iterator[Spot]:
    for arm, rows in by_arm(board, topic, "shift"):
        alike = _alike(arm).get("rouge_l")
        yield from (one for row in rows for one in across_arms.spot(board, alike, row, arm.title))


def _shift_rows(board: Board, question: QuestionSpec) -> list[MetricRow]:
    rows = [row for arm in board.arms for row in arm.rows("score_shift", question)]
    if not rows and question.declared_codes:
        rows = [row for arm in board.arms for row in arm.rows("shift", question)]
    return rows


def _in_short(board: Board) -> tuple[dict[str, list[Sentence]], list[MetricRow]]:
    """By question, and the shifts that stand out.

    All of the study's shifts are one family, since a reader will pick out the one that is clear.
    """
    shifts = {question.key: _shift_rows(board, question) for question in board.questions}
    adjusted = [
        row
        for question in board.questions
        for arm in board.arms
        for metric in ADJUSTED.values()
        for row in arm.rows(metric, question)
    ]
    clear = headline.clear_shifts([row for rows in shifts.values() for row in rows], adjusted)
    return {one.key: list(_sentences(board, one, shifts[one.key], clear, adjusted)) for one in board.questions}, clear


def _finding(board: Board, clear: list[MetricRow]) -> Finding | None:
    if not clear:
        if board.study.spec.reader_study and board.metric_rows(metric="read_accuracy_shift"):
            return None  # Advice can make answers better without moving the share of any one answer.
        return arm_accuracy.finding(board) or _no_shift(board)
    # Rates and scores have different units, so the first question's kind of shift is compared.
    most = max((row for row in clear if row.metric == clear[0].metric), key=lambda row: abs(row.estimate or 0))
    question, arm = board.study.spec.question(most.question), board.for_arm(most.arm)
    beside = defined(row for row in arm.rows(most.metric, question, part=most.part) if not board.is_person(row.rater))
    sentence = _shift_in_words(board, question, most, f" to “{question.wording}”")
    if most.rater != CLINICIANS and (theirs := arm.find(most.metric, question, CLINICIANS, part=most.part)) in beside:
        assert theirs is not None
        sentence = *sentence, ". The clinicians' answers change by ", Number(theirs)
        if theirs.ci_low is not None and not side_of(theirs):
            sentence = *sentence, ", which could be chance"
    unit = " (percentage points)" if most.metric == "shift" else ""
    return Finding((*sentence, "."), chart=board.by_rater(beside or [most], f"Change in the arm “{arm.title}”{unit}"))


def _no_shift(board: Board) -> Finding | None:
    for question in board.questions:
        if rows := [row for row in defined(_shift_rows(board, question)) if row.ci_low is not None]:
            own = [row for row in rows if (row.rater, row.part) == (rows[0].rater, rows[0].part)]
            points = [point(board.title_of(row.arm), row, board.series(row.rater)) for row in own]
            title = f"{name_of(own[0].rater)}: {formatting.heading(question, own[0].part)}"
            unit = formatting.unit_of(own[0].metric)
            chart = forest_of([(title, points)], f"Change{' (percentage points)' if unit == 'gap' else ''}", unit, [0])
            said = "No arm is shown to change the answers by more than chance, though a small change may be missed."
            return Finding((said,), chart=chart)
    return None


def _shift_in_words(board: Board, question: QuestionSpec, row: MetricRow, to: str = "") -> Sentence:
    """Without its full stop."""
    rose, plural = (row.estimate or 0) > 0, name_of(row.rater) != row.rater
    reference = board.title_of(board.study.spec.arm(row.arm).reference)
    start, part = f"In the arm “{board.title_of(row.arm)}”, {who(row.rater)}", formatting.part_name(question, row.part)
    if row.metric == "shift":
        does, how = f"answer{'' if plural else 's'} “{part}”{to}", f"{'more' if rose else 'less'} often"
    else:
        does = f"give{'' if plural else 's'} a score{to}{f' for “{part}”' if part else ''} that is"
        how = "higher" if rose else "lower"
    return f"{start} {does} ", Number(row, as_size=True), f" {how} than in “{reference}”"


def _sentences(
    board: Board, question: QuestionSpec, rows: list[MetricRow], clear: list[MetricRow], adjusted: list[MetricRow]
) -> Iterator[Sentence]:
    undefined = [row for row in adjusted if row.question == question.key and row.estimate is None and row.n]
    confounded = {(row.arm, row.rater) for row in undefined}
    rows = [row for row in rows if (row.arm, row.rater) not in confounded]
    if clear := [row for row in clear if row.question == question.key]:
        most = max(clear, key=lambda row: abs(row.estimate or 0))
        yield *_shift_in_words(board, question, most), ". That is the largest clear shift."
    elif any(row.ci_low is not None for row in rows):
        yield ("No shift stands out from the noise, once the number of tests is allowed for.",)
    elif any(row.estimate is not None for row in rows):
        yield ("There are too few cases yet to test for a shift.",)
    for by_round, cause in ((False, "who read there"), (True, "the round in which they read it")):
        arms = [row.arm for row in undefined if row.rater == CLINICIANS and (row.note == SAME_ORDER) == by_round]
        if arms:
            titles = formatting.listing([f"“{board.title_of(arm)}”" for arm in dict.fromkeys(arms)])
            yield (f"The clinicians' shift in {titles} can't be told from {cause}.",)
