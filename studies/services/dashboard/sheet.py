"""The table and figure for a sheet of ratings that belongs to no study. Importing it loads pandas."""

from itertools import compress, groupby

from studies.analysis import wording
from studies.analysis.rows import MetricRow
from studies.services import agree
from studies.services.dashboard.board import CLINICIANS, MODELS, forest_of, point
from studies.services.dashboard.content import Block, Group, Line, Number, Table


def sheet_block(sheet: agree.RatingSheet, rows: list[MetricRow]) -> Block:
    groups, points = [], []
    for (question, arm), same in groupby(agree.headline(sheet, rows), lambda row: (row.question, row.arm)):
        several = len(sheet.data.spec.questions) > 1, len(sheet.data.arm_names) > 1
        title = ", ".join(compress([question, arm or "all arms"], several))
        named = [(_name(row), row) for row in same]
        groups.append(
            Group(title, [Line(name, [Number(row), wording.term(row.metric).meaning]) for name, row in named])
        )
        drawn = [(name, row) for name, row in named if wording.unit_of(row.metric) != "gap"]
        points.append(
            (title, [point(n, row, "clinicians" if row.rater == CLINICIANS else "other") for n, row in drawn])
        )
    chart = forest_of(points, "Agreement", "number", [0], [1])
    return Block("agreement", "Agreement", Table(["Statistic", "Estimate", "Meaning"], groups), chart)


def _name(row: MetricRow) -> str:
    title = wording.term(row.metric).title
    if row.versus and row.versus != CLINICIANS:
        return f"{title}: {row.rater} and {row.versus}"
    return title if row.rater == CLINICIANS else f"{title}: {'among models' if row.rater == MODELS else row.rater}"
