"""Telling a long sheet from a wide one, and turning either into a row for each rating."""

from dataclasses import replace

import numpy as np
import pandas as pd

from studies.errors import Invalid
from studies.services.agree.options import SheetOptions
from studies.services.agree.scales import NO_RATING
from studies.stats.votes import as_number
from studies.tables.faults import Findings, listed, quoted
from studies.tables.reading import plain_name

IDS = [
    "case",
    "id",
    "item",
    "subject",
    "patient",
    "record",
    "study_id",
    "participant",
    "sample",
    "image",
    "vignette",
    "unit",
    "target",
    "task",
    "mrn",
]
RATERS = [
    "rater",
    "annotator",
    "reader",
    "coder",
    "reviewer",
    "judge",
    "observer",
    "clinician",
    "assessor",
    "grader",
    "worker",
    "user",
]
VALUES = ["value", "rating", "score", "label", "answer", "grade", "response", "code", "category"]
NOT_RATINGS = [
    "text",
    "note",
    "notes",
    "comment",
    "comments",
    "age",
    "sex",
    "gender",
    "date",
    "time",
    "timestamp",
    "site",
    "key",
    "gold",
    "truth",
]
#: The reads table's other columns, which a long sheet may have.
DETAILS = ["arm", "variant", "rater_type", "repeat", "question", "part", "outcome", "purpose", "excluded", "cohort"]


def is_heading(heading: str) -> bool:
    return _named([heading], IDS + RATERS + VALUES) != ""


def _named(header: list[str], words: list[str]) -> str:
    for word in words:
        for heading in header:
            if plain_name(heading) in (word, *(f"{word}_{end}" for end in ("id", "name", "no", "number"))):
                return heading
    return ""


def _chosen(cells: pd.DataFrame, heading: str) -> str:
    found = [heading] if heading in cells else [one for one in cells.columns if plain_name(one) == plain_name(heading)]
    if len(found) != 1:
        raise Invalid(f"The file has no column {quoted(heading)}. It has {listed(cells.columns)}.")
    return found[0]


def settle(cells: pd.DataFrame, options: SheetOptions, findings: Findings) -> SheetOptions:
    """`options` with the layout and its columns filled in."""
    ratings = [_chosen(cells, heading) for heading in dict.fromkeys(options.rating_columns)]
    free = [heading for heading in cells.columns if heading not in ratings and (cells[heading] != "").any()]
    rater = _chosen(cells, options.rater_column) if options.rater_column else _named(free, RATERS)
    case = _chosen(cells, options.id_column) if options.id_column else _named([h for h in free if h != rater], IDS)
    if not rater and not ratings and options.layout != "wide":
        case, rater = _unnamed_long(cells, free, case, told=options.layout == "long")
    layout = options.layout or ("long" if rater else "wide")
    if layout == "wide":
        rater, case = "", case or (free[0] if free and _looks_like_ids(cells[free[0]]) else "")
    elif not rater:
        raise Invalid(f"Say which column names the rater. The file has {listed(cells.columns)}.")
    elif not (case := case or next((heading for heading in free if heading != rater), "")):
        raise Invalid("A sheet with a row for each rating needs a column of ids, one of raters and one of ratings.")
    rest = [heading for heading in free if heading not in (case, rater)]
    if layout == "long":
        rest = [heading for heading in rest if plain_name(heading) not in DETAILS]
    if not ratings:
        likely = [heading for heading in rest if plain_name(heading) not in NOT_RATINGS]
        ratings = _alike(cells, likely) if layout == "wide" else list(filter(None, [_named(rest, VALUES)])) or likely
    if len(ratings) < (2 if layout == "wide" else 1):
        raise Invalid(
            "No ratings by two raters were found. Give a column for each rater, or the columns id, rater and rating. "
            f"The file has {listed(cells.columns)}."
        )
    if unused := [heading for heading in rest if heading not in ratings]:
        findings.note(f"Left out: {listed(unused)}.")
    return replace(options, layout=layout, id_column=case, rater_column=rater, rating_columns=tuple(ratings))


def _unnamed_long(cells: pd.DataFrame, free: list[str], case: str, told: bool) -> tuple[str, str]:
    """Three columns in which ids recur, each time with another name beside them, are id, rater and rating."""
    if len(free) == 3 or (told and len(free) > 3):
        first = case or free[0]
        second = next(heading for heading in free if heading != first)
        names, last = set(cells[second]), set(cells[free[-1]])
        recurs = cells[first].nunique() <= len(cells) * 0.75 and not cells.duplicated([first, second]).any()
        if told or (recurs and (not names & last or len(cells) > max(30, 5 * len(names)))):
            return first, second
    return case, ""


def _looks_like_ids(column: "pd.Series[str]") -> bool:
    if not column.is_unique:
        return False
    numbers = column.map(as_number)
    return bool(numbers.isna().any() or (numbers.diff().dropna() == 1).all()) or str(column.name).startswith("(column")


def _alike(cells: pd.DataFrame, columns: list[str]) -> list[str]:
    """The columns whose values are of a kind with another's: the same words, or numbers in about the same range."""
    values = {h: {cell.casefold() for cell in cells[h].unique()} - {"", *NO_RATING} for h in columns}
    numbers = {h: [as_number(cell.replace(",", ".")) for cell in found] for h, found in values.items()}
    ranges = {h: (min(found), max(found)) for h, found in numbers.items() if found and not np.isnan(found).any()}

    def akin(first: str, second: str) -> bool:
        if first in ranges and second in ranges:
            return max(ranges[first][0], ranges[second][0]) <= min(ranges[first][1], ranges[second][1]) + 1
        return bool(values[first] & values[second])

    if len(columns) == 2:
        return columns
    return [first for first in columns if any(akin(first, second) for second in columns if second != first)]


def to_reads(cells: pd.DataFrame, options: SheetOptions, findings: Findings) -> pd.DataFrame:
    """A row for each cell of ratings, with its `row` and `column` in the file, under the reads table's names."""
    base = pd.DataFrame(
        {"case": cells[options.id_column] if options.id_column else cells.index.astype(str)}, cells.index
    )
    if options.layout == "wide":
        if base["case"].duplicated().any():
            findings.note("Some ids have several rows. Each row is an item, and one id's rows are resampled together.")
        base["variant"] = base.groupby("case").cumcount().astype(str)
        columns = [base.assign(rater=h, question="rating", value=cells[h], column=h) for h in options.rating_columns]
    else:
        used = (options.id_column, options.rater_column, *options.rating_columns)
        details = {plain_name(h): cells[h] for h in cells.columns if plain_name(h) in DETAILS and h not in used}
        base = base.assign(rater=cells[options.rater_column], **details)
        named = "question" in base and len(options.rating_columns) == 1
        columns = [
            base.assign(question=base["question"] if named else h, value=cells[h], column=h)
            for h in options.rating_columns
        ]
    reads = pd.concat(columns).rename_axis("row").reset_index().query("value != ''")
    for name, column in (("case", options.id_column), ("rater", options.rater_column)):
        if (blank := reads[name] == "").any():
            raise Invalid(f"Row {reads.loc[blank, 'row'].min()}, column {column}: a rating needs its {name}.")
    return _with_details(reads, options, findings)


def _with_details(reads: pd.DataFrame, options: SheetOptions, findings: Findings) -> pd.DataFrame:
    reads = reads.assign(**{name: "" for name in DETAILS if name not in reads})
    reads = reads[reads["outcome"].isin(["", "answered"]) & (reads["excluded"] == "")].drop(columns="outcome")
    reads = reads[reads["purpose"].isin(["", "planned", "repeat"])]
    if unknown := set(options.models) - set(reads["rater"]):
        raise Invalid(
            f"No rater is called {listed(sorted(unknown))}. The raters are {listed(reads['rater'].unique())}."
        )
    if reserved := {"clinicians", "models", *reads["cohort"].unique()} & set(reads["rater"]):
        raise Invalid(f"A rater can't be called {listed(sorted(reserved))}, which names a panel. Rename them.")
    types = reads["rater_type"].str.casefold().groupby(reads["rater"]).transform("first")
    reads = reads.assign(
        rater_type=types.where(types.isin(["model", "source"]), "clinician").mask(
            reads["rater"].isin(options.models), "model"
        ),
        arm=reads["arm"].replace("", "baseline"),
        # A part is a unit of its own, in the same case.
        variant=reads["variant"] + "\n" + reads["part"],
        part="",
        purpose="planned",
        repeat=pd.to_numeric(reads["repeat"], errors="coerce").fillna(1),
    ).sort_values(["repeat", "row"], kind="stable")
    reads["repeat"] = reads.groupby(["case", "arm", "variant", "rater", "question"]).cumcount() + 1
    for row in reads.loc[(reads["repeat"] > 1) & (reads["rater_type"] == "clinician"), "row"]:
        findings.note("A rater rated this item before. It counts as their repeat, and not as another rater.", row)
    return reads
