"""What a user can say about a sheet of ratings. What is left empty must be certain from the sheet, or is asked."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from studies.tables.options import FileOptions


@dataclass(frozen=True)
class SheetLayout:
    description: str
    row: str
    """What a row is."""
    column: tuple[str, ...]
    """What a heading names: one thing, or two in this order."""

    @property
    def holds_counts(self) -> bool:
        return self.column == ("rating",)


LAYOUTS = {
    "wide": SheetLayout("a row for each case, and a column for each rater", "case", ("rater",)),
    "long": SheetLayout("a row for each case and rater", "read", ("question",)),
    "rater-rows": SheetLayout("a row for each rater, and a column for each case", "rater", ("case",)),
    "rater-question": SheetLayout(
        "a row for each case, and headings of rater and question", "case", ("rater", "question")
    ),
    "question-rater": SheetLayout(
        "a row for each case, and headings of question and rater", "case", ("question", "rater")
    ),
    "case-question": SheetLayout(
        "a row for each rater, and headings of case and question", "rater", ("case", "question")
    ),
    "question-case": SheetLayout(
        "a row for each rater, and headings of question and case", "rater", ("question", "case")
    ),
    "counts": SheetLayout("a row for each case, with the count of raters who gave each rating", "case", ("rating",)),
    "crosstab": SheetLayout("counts of cases, by one rater's rating down and another's across", "rating", ("rating",)),
}
LEVELS = {
    "nominal": "Categories without an order, or yes and no (nominal)",
    "ordinal": "Ordered categories, such as mild to severe (ordinal)",
    "interval": "Numbers with equal steps, such as a score (interval)",
    "ratio": "Amounts with a true zero, such as a dose (ratio)",
}


class SheetOptions(FileOptions):
    layout: Literal[
        "",
        "wide",
        "long",
        "rater-rows",
        "rater-question",
        "question-rater",
        "case-question",
        "question-case",
        "counts",
        "crosstab",
    ] = Field(default="", description="What the rows and columns are.")
    id: str = Field(default="", description="The column of the cases' ids.")
    rater: str = Field(default="", description="The column that names the rater.")
    ratings: list[str] = Field(default=[], description="The columns that hold ratings.")
    level: Literal["", "nominal", "ordinal", "interval", "ratio"] = Field(default="", description="The scale's level.")
    order: list[str] = Field(default=[], description="Every possible rating, lowest first.")
    missing: list[str] = Field(default=[], description="What stands for no rating, besides an empty cell and NA.")
    valid: list[str] = Field(default=[], description="What is a rating, though it looks like a mark for none.")
    models: list[str] = Field(default=[], description="The raters that are models.")
    sources: list[str] = Field(default=[], description="The raters that are a reference or a consensus.")
    clinicians: list[str] = Field(default=[], description="The raters that are people, though named like one of those.")

    def changed(self, **changes: object) -> "SheetOptions":
        return self.model_copy(update=changes)
