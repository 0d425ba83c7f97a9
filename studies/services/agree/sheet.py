"""Reading a sheet of ratings into the same data that a study gives the analysis."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from studies.analysis.data import StudyData
from studies.analysis.results import Analysis
from studies.analysis.rows import MetricRow
from studies.errors import Invalid
from studies.kinds import ItemFacts, QuestionSpec
from studies.services.agree import layout
from studies.services.agree.options import SheetOptions
from studies.services.agree.scales import read_scale
from studies.spec import StudySpec
from studies.tables.faults import Findings, listed, quoted
from studies.tables.options import ImportOptions
from studies.tables.reading import Table, plain_name

MOST_QUESTIONS = 200
#: Every two raters are compared, so memory grows with the square of the ratings of an item.
MOST_PAIRS = 10_000_000


@dataclass(frozen=True)
class RatingSheet:
    data: StudyData
    header: list[str]
    #: The options as given, with the guessed layout and columns filled in.
    options: SheetOptions
    notes: list[str]

    @property
    def reading(self) -> list[str]:
        """How the sheet was understood, in sentences for the user to confirm."""
        options, data = self.options, self.data
        shape = "a column for each rater" if options.layout == "wide" else "a row for each rating"
        ids = f"ids in {quoted(options.id_column)}" if options.id_column else "no ids"
        lines = [f"The sheet has {shape}, {ids}, {len(data.items):,} items, and the raters {listed(data.rater_names)}."]
        for question in data.spec.questions:
            codes = question.codes(ItemFacts())
            scale = "The scale" + f" of {quoted(question.key)}" * (len(data.spec.questions) > 1)
            lines.append(f"{scale} is {question.measured_at()}: {listed(codes) if codes else 'any number'}.")
        return lines


def read_ratings(path: Path, options: SheetOptions) -> RatingSheet:
    findings = Findings()
    table = Table(path, ImportOptions(sheet=options.sheet), findings, layout.is_heading)
    # A workbook's numbers are a kind of text that knows its decimal mark, and `strip` would make them plain.
    rows = {row: [cell if cell == cell.strip() else cell.strip() for cell in cells] for row, cells in table.rows()}
    if not rows:
        raise Invalid("The file has headings, but no ratings.")
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=table.header, dtype=object)
    options = layout.settle(cells, options, findings)
    reads = layout.to_reads(cells, options, findings)
    if reads["question"].nunique() > MOST_QUESTIONS:
        raise Invalid(f"The sheet has more than {MOST_QUESTIONS} questions, which is the limit.")
    if (reads.groupby(["case", "arm", "variant", "question"]).size() ** 2).sum() > MOST_PAIRS:
        raise Invalid(f"The sheet has over {MOST_PAIRS:,} pairs of ratings of one item, which is the limit. Split it.")
    questions: dict[str, QuestionSpec] = {}
    frames = []
    for name, ratings in reads.sort_values("row", kind="stable").groupby("question", sort=False):
        key = _key(str(name), taken=set(questions))
        questions[key], values = read_scale(key, ratings, options, findings)
        frames.append(ratings.assign(question=key, value=ratings["value"].map(values)).dropna(subset="value"))
    if not frames or (reads := pd.concat(frames))["rater"].nunique() < 2:
        raise Invalid("Agreement needs ratings by at least two raters.")
    spec = StudySpec(slug="ratings", reads_per_item=1, questions=tuple(questions.values()))
    return RatingSheet(StudyData.from_reads(spec, reads), table.header, options, findings.notes)


def _key(name: str, taken: set[str]) -> str:
    key = re.sub("[^a-z0-9_]", "", plain_name(name))[:50].strip("_") or "rating"
    key = key if key[0].isalpha() else f"q{key}"
    return f"{key}_{len(taken) + 1}" if key in taken else key


def sheet_metrics(sheet: RatingSheet) -> list[MetricRow]:
    return Analysis(sheet.data).metrics()
