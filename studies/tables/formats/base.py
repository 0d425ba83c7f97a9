"""What the formats have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, TypeVar

T = TypeVar("T")

NumberedRow = tuple[int, list[str]]
Rows = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Grid:
    """A file's cells. Each call of `rows` starts again from the top, and passes may be nested.

    JSON and Parquet name their columns in `header`. Elsewhere the header is one of the rows, yet to be found.
    """

    rows: Callable[[], Iterator[NumberedRow]]
    header: list[str] | None = None
    sheets: list[str] = field(default_factory=list)
    sheet: str = ""
    hidden_rows: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()
    """By their positions, from 1."""


@dataclass(frozen=True)
class Column:
    """A column of an export. `json` holds lists, which are JSON text in every format but JSON itself."""

    name: str
    type: Literal["text", "integer", "number", "json"] = "text"
    meaning: str = ""


def batches(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch
