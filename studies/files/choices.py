"""A question about a file that can be read in several ways. The pages, the command and the API all show this."""

import csv
import io
from shlex import quote
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator


class Choice(BaseModel):
    """A question that must be answered before the file can be read."""

    option: str = Field(description="The option that the question is about.")
    question: str = ""
    values: dict[str, str] = Field(description="Each possible answer, and what it would give.")
    order: list[str] = Field(default=[], description="The answers, likeliest first.")
    sets: dict[str, dict[str, Any]] = Field(
        default={}, description="For each answer, the options to send with the file."
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        # PostgreSQL doesn't keep the order of an object's keys.
        self.order = self.order or list(self.values)
        self.values = {value: self.values[value] for value in self.order}
        self.sets = {value: self.sets.get(value, {self.option: value}) for value in self.order}
        return self

    @property
    def answers(self) -> list[tuple[str, str]]:
        """For templates, where `values.items` would find an answer called "items"."""
        return list(self.values.items())

    def for_the_command(self) -> str:
        """The question, and a line for each answer that begins with its flags."""
        flags = {value: _flags(options) for value, options in self.sets.items()}
        width = min(max(map(len, flags.values()), default=0), 40)
        lines = [f"  {flags[value]:<{width}}   {result}" for value, result in self.values.items()]
        return "\n".join([f"{self.question} Add one of these to the command:", *lines])


def _flags(options: dict[str, Any]) -> str:
    flags = []
    for name, value in options.items():
        text = joined(value) if isinstance(value, list) else str(value)
        separator = "=" if text.startswith("-") else " "  # `--missing -99` would be taken for two flags.
        flags.append(f"--{name.replace('_', '-')}{separator}{quote(text)}")
    return " ".join(flags)


def joined(names: list[Any]) -> str:
    """A list as it is typed: with commas between, and quotes around a name that holds one."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def split(text: str) -> list[str]:
    """The inverse of `joined`."""
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]


def row_numbers(text: str) -> list[int]:
    """Raises ValueError."""
    return [int(number) for number in split(text)]
