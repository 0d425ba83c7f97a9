"""What checking or importing a file came to."""

import codecs
from dataclasses import astuple
from typing import Any, Self

from pydantic import BaseModel, model_validator

from studies.tables.faults import Fault
from studies.tables.formats.base import Column
from studies.tables.source import EMAIL
from studies.tables.writing import write_table


class Counts(BaseModel):
    """Items, or answers: one for each row that the file would have in the contract's long form."""

    new: int = 0
    unchanged: int = 0
    conflicting: int = 0
    updated: int = 0

    def __str__(self) -> str:
        counts = {
            "new": self.new,
            "unchanged": self.unchanged,
            "updated": self.updated,
            "conflicting": self.conflicting,
        }
        return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name == "new")


class Choice(BaseModel):
    """An import option that must be set, with a description of each value that it could take."""

    option: str
    values: dict[str, str]
    order: list[str] = []
    """Of the values, since PostgreSQL doesn't keep the order of an object's keys."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        self.order = self.order or list(self.values)
        self.values = {value: self.values[value] for value in self.order}
        return self


class Report(BaseModel):
    items: Counts | None = None
    answers: Counts | None = None
    faults: list[Fault] = []
    conflicts: list[Fault] = []
    unlisted: int = 0
    """The conflicts beyond the most that are listed."""
    notes: list[str] = []
    choice: Choice | None = None
    suggested: dict[str, str] = {}
    """Columns that may be the missing ones, for a file whose columns weren't recognised."""
    refused: bool = False
    flagged: int = 0
    """The imported items in which the scan found what may identify a patient."""

    @property
    def counted(self) -> dict[str, Counts]:
        return {name: counts for name, counts in (("Items", self.items), ("Answers", self.answers)) if counts}

    @property
    def changes_anything(self) -> bool:
        return any(counts.new or counts.updated for counts in self.counted.values())

    @property
    def summary(self) -> str:
        return " ".join(f"{name}: {counts}." for name, counts in self.counted.items())

    @property
    def problems(self) -> list[Fault]:
        return self.faults + self.conflicts

    def without_emails(self) -> "Report":
        """For the job, which researchers see too. A rater's column may be headed by an address."""

        def hidden(text: str) -> str:
            return EMAIL.sub("(an email address)", text)

        update: dict[str, Any] = {"notes": list(map(hidden, self.notes))}
        for name, faults in (("faults", self.faults), ("conflicts", self.conflicts)):
            update[name] = [Fault(fault.row, hidden(fault.column), hidden(fault.cause)) for fault in faults]
        return self.model_copy(update=update)

    def problems_file(self) -> bytes:
        """CSV, with the byte-order mark that Excel needs to see UTF-8."""
        columns = [Column("row", "integer"), Column("column"), Column("cause")]
        return codecs.BOM_UTF8 + b"".join(write_table(columns, map(astuple, self.problems), "csv"))

    def refusal(self, most: int = 20) -> str:
        lines = [str(problem) for problem in self.problems[:most]]
        if len(self.problems) > most:
            lines.append(f"… and {len(self.problems) + self.unlisted - most:,} more.")
        return "\n".join(["Nothing was imported.", *lines])
