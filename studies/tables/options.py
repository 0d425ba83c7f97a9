"""What the importer is told about a file. The upload page, the command and the API all fill in the same options."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ImportOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: dict[str, str] = Field(default={}, description="Our name for a column, and its heading in the file.")
    leave_out: list[str] = Field(default=[], description="Headings of columns to ignore, whatever they are called.")
    question: str = Field(default="", description="The question, for reads whose file doesn't name it.")
    rater: str = Field(default="", description="The rater, for reads whose file doesn't name one.")
    sheet: str = Field(default="", description="The sheet of a workbook.")
    header_row: int | None = Field(default=None, ge=1, le=1000, description="The row that holds the headings.")
    encoding: str = Field(default="", description="The encoding of a text file that is not Unicode.")
    decimal: Literal["", "point", "comma"] = Field(default="", description="The decimal mark in 1,234 and 1.234.")
    dates: Literal["", "dmy", "mdy"] = Field(default="", description="The order of day and month in 03/04/2025.")
    conflicts: Literal["refuse", "skip", "update"] = Field(
        default="refuse", description="What to do with rows that differ from what is stored. Reads are never updated."
    )
