"""Replies compared side by side: who wins, each author's scores and harms, and the pull of position and length."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from studies.analysis import formatting, headline
from studies.analysis.rows import VERSUS, MetricRow
from studies.dashboard.board import CLINICIANS, Board, defined, forest_of, highest, name_of, point, side_of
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
from studies.dashboard.naming import who
from studies.kinds import QuestionSpec
from studies.kinds.side_by_side import VERDICTS

ABOUT = "Two authors are compared only on the messages that both answered."
PULLS = ("Shown first", "The longest", "Twice as long, same author")
SHARE_PULLS = dict(zip(("position_effect", "length_effect", "length_slope"), PULLS, strict=True))
SCORE_PULLS = dict(zip(("position_score_effect", "length_score_effect", "length_score_slope"), PULLS, strict=True))
ABOUT_PULLS = (
    "Each is that reply against the others of its message. Where the order is random, the first shows a bias. "
    "Length isn't: a longer reply may be the better one. The last line takes each author's own standing out of it."
)
POSITION = ("position_effect", "position_score_effect")


class Plot(NamedTuple):
    key: str
    title: str
    #: One metric, with a line for each of its parts; or several, each with the name of its line.
    metrics: str | Mapping[str, str]
    head: str
    axis: str
    reference: float | None = 0
    about: str = ""
    folded: str = ""


CHOICES = (
    Plot(
        "preference",
        "Mean preference",
        "mean_preference",
        "Authors",
        "Preference for the first author (−2 to +2)",
        about="+2 is much better, +1 a little better, and 0 about the same. Below zero, the second is preferred.",
    ),
    Plot(
        "wins",
        "Win rates",
        "win_rate",
        "Authors",
        "The first author's win rate (%)",
        0.5,
        "Between two replies, a tie or none acceptable is half a win each. Among three or more, only the reads that "
        "chose one of the pair count.",
    ),
    Plot(
        "strengths",
        "Each author's strength (Bradley-Terry)",
        "reply_strength",
        "Author",
        "Strength (log-odds)",
        about="Zero is the average author. One who is stronger by 1 wins 73% of their meetings.",
    ),
    Plot("chosen", "How often each is chosen", "reply_rate", "Answer", "Reads (%)", None, folded="table"),
    Plot("margins", "Wins minus losses", "reply_rate_gap", "Authors", "Gap (percentage points)", folded="all"),
)
RATINGS = (
    Plot("scores", "Each author's mean scores", "reply_score", "Author", "Mean score", None, folded="table"),
    Plot("score-gaps", "Paired gaps in scores", "reply_score_gap", "Authors", "The first minus the second"),
    Plot("rates", "Each author's rates", "reply_rate", "Author", "Reads that give this answer (%)", None),
    Plot("rate-gaps", "Paired gaps in rates", "reply_rate_gap", "Authors", "Gap (percentage points)", folded="all"),
)
BOTH = (
    Plot("pulls", "Position and length", SHARE_PULLS, "Reply", "Effect (percentage points)", about=ABOUT_PULLS),
    Plot("score-pulls", "Position and length, in scores", SCORE_PULLS, "Reply", "Effect on the score", folded="all"),
)


def build(board: Board) -> Content | None:
    compared = [question for question in board.questions if question.compares_replies]
    choices = [question for question in compared if question.takes_one]
    ratings = [question for question in compared if question not in choices]
    planned = ((CHOICES, choices), (RATINGS, ratings), (BOTH, choices + ratings))
    blocks = [block for plans, questions in planned for plan in plans if (block := _block(board, plan, questions))]
    if not blocks:
        return None
    pulls = headline.standing_out([row for one in compared for metric in POSITION for row in board.rows(metric, one)])
    said = {question.key: list(_in_short(board, question, pulls)) for question in compared}
    found = next(filter(None, (_finding(board, question) for question in choices + ratings)), None)
    return Content(blocks, ABOUT, said, finding=found)


def _finding(board: Board, question: QuestionSpec) -> Finding | None:
    """By the clinicians, or else by the first model that judged."""
    rows = defined(row for metric in ("win_rate", "reply_score") for row in board.rows(metric, question))
    if not rows:
        return None
    rater = CLINICIANS if any(row.rater == CLINICIANS for row in rows) else rows[0].rater
    rows = [row for row in rows if row.rater == rater]
    if rows[0].metric == "reply_score":
        best = highest(rows)
        start = (
            f"On “{question.wording}”, the highest mean score from {who(rater)} goes to the replies of “{best.part}”"
        )
        return Finding((f"{start}: ", Number(best), "."), "scores")
    ranked = sorted(defined(board.rows("reply_strength", question, rater=rater)), key=lambda row: -(row.estimate or 0))
    leaders = {row.part for row in ranked[:2]}
    row = next((row for row in rows if set(row.part.split(VERSUS)) == leaders), rows[0])
    first, _, second = row.part.partition(VERSUS)
    if graded := board.find("mean_preference", question, rater, part=row.part):
        start = f"On a scale from −2 to +2, the mean preference of {who(rater)} for “{first}” over “{second}” is "
        end = "." if side_of(graded) else ", which may be no preference at all."
        return Finding((start, Number(graded), end), "preference")
    if side := side_of(row, 0.5):
        winner, loser = (first, second) if side > 0 else (second, first)
        verdict = f"The replies of “{winner}” are preferred to those of “{loser}” by {who(rater)}"
    else:
        verdict = f"Neither “{first}” nor “{second}” is clearly preferred by {who(rater)}"
    others = _of_the_others(rows, leaders, len(ranked))
    said = f"{verdict}: between the two, “{first}” wins ", Number(row), f" of the time.{others}"
    points = [point(row.part, row, board.series(rater)) for row in rows if row.metric == "win_rate"]
    chart = forest_of([("", points)], "How often the first wins, with a tie as half (%)", "share", [0.5], [0, 1])
    return Finding(said, "wins", chart)


def _of_the_others(wins: Sequence[MetricRow], leaders: set[str], authors: int) -> str:
    """To follow the sentence about the two best authors."""
    if authors <= 2:
        return ""
    beaten_by: dict[str, set[str]] = defaultdict(set)
    for row in wins:
        if row.metric == "win_rate" and (side := side_of(row, 0.5)):
            first, _, second = row.part.partition(VERSUS)
            winner, loser = (first, second) if side > 0 else (second, first)
            beaten_by[loser].add(winner)
    beaten = [name for name, winners in beaten_by.items() if leaders <= winners]
    if len(beaten) < authors - 2:
        return f" They are the two best of {authors} authors."
    others = f"“{beaten[0]}”" if len(beaten) == 1 else f"the other {len(beaten)} authors"
    return f" Both clearly beat {others}."


def _block(board: Board, plan: Plot, questions: Sequence[QuestionSpec]) -> Block | None:
    """A column for each side."""
    found = [(question.wording, _lines(board, plan, question)) for question in questions]
    rows = [row for _, lines in found for line in lines.values() for row in line.values()]
    if not rows:
        return None
    raters = list(dict.fromkeys(row.rater for row in rows))
    groups, points = [], []
    for title, lines in found:
        groups.append(Group(title, [Line(name, [cell(by.get(r)) for r in raters]) for name, by in lines.items()]))
        drawn = [
            point(f"{name}: {name_of(rater)}" if len(raters) > 1 else name, row, board.series(rater))
            for name, by in lines.items()
            for rater, row in by.items()
        ]
        points.append((title, drawn))
    unit, references = formatting.unit_of(rows[0].metric), [] if plan.reference is None else [plan.reference]
    chart = forest_of(points, plan.axis, unit, references, [0, 1] if unit == "share" else [])
    table = Table.of([plan.head, *map(name_of, raters)], groups)
    folded = "" if chart is None and plan.folded == "table" else plan.folded
    return Block(plan.key, plan.title, table, chart, plan.about, folded=folded)


def _lines(board: Board, plan: Plot, question: QuestionSpec) -> dict[str, dict[str, MetricRow]]:
    """By the line's name, and then by rater."""
    if isinstance(plan.metrics, str):
        named = [(row.part, row) for row in board.rows(plan.metrics, question)]
    else:
        named = [(name, row) for metric, name in plan.metrics.items() for row in board.rows(metric, question)]
    if plan.key == "chosen":
        sides = {row.rater for _, row in named}
        verdicts = [row for row in board.rows("rate", question) if row.part in VERDICTS and row.rater in sides]
        named += [(VERDICTS[row.part].label, row) for row in verdicts]
    lines: dict[str, dict[str, MetricRow]] = {}
    for name, row in named:
        lines.setdefault(name, {})[row.rater] = row
    return lines


def _in_short(board: Board, question: QuestionSpec, pulls: list[MetricRow]) -> Iterator[Sentence]:
    def known(metric: str) -> list[MetricRow]:
        return [row for row in board.rows(metric, question, rater=CLINICIANS) if row.estimate is not None]

    if strengths := known("reply_strength"):
        best = max(strengths, key=lambda row: row.estimate or 0)
        start = f"The clinicians choose “{best.part}” most: its strength is "
        yield start, Number(best), ", where 0 is the average author."
    elif len(wins := known("win_rate")) == 1:
        first, _, second = wins[0].part.partition(VERSUS)
        yield f"The clinicians prefer “{first}” to “{second}” ", Number(wins[0]), " of the time, with a tie as half."
    elif scores := known("reply_score"):
        best = max(scores, key=lambda row: row.estimate or 0)
        yield f"The clinicians score the replies of “{best.part}” highest, with a mean of ", Number(best), "."
    elif question.urgent and (rates := [row for row in known("reply_rate") if "=" not in row.part]):
        most = max(rates, key=lambda row: row.estimate or 0)
        yield f"The clinicians say yes most often for “{most.part}”, on ", Number(most), " of its replies."
    gaps = known("reply_score_gap") or (known("reply_rate_gap") if question.urgent else [])
    if len(gaps) == 1 and not side_of(gaps[0]):
        yield ("The data can't tell the two authors apart on this.",)
    for row in pulls:
        if row.question == question.key:
            start = f"The order on the screen sways {who(row.rater)}: being shown first changes a reply's result by "
            yield start, Number(row), "."


SECTION = Section("Replies side by side", build, "Whose replies do clinicians prefer?")
