"""Cells as text: what typed values become, and how text is kept from acting as a formula."""

import ast
import json
import math
import re
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_PYTHON_TEXT = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")
_LONGEST_LITERAL = 50_000

SPREADSHEET_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"})


class Number(str):
    """A cell that its file stores as a number, so that its point is a decimal point whatever the file's language."""

    __slots__ = ()


def as_text(value: object) -> str:
    """The text of a value from a workbook, JSON or Parquet. Whole numbers have no point: a numeric id is `12`."""
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case float() if math.isnan(value):
            return ""
        case float() if math.isinf(value) or abs(value) >= 1e15:
            # Past 15 digits a float has lost the end of an id. Excel's notation lets the importer see that.
            return Number(f"{value:.14E}")
        case float():
            return Number(format(Decimal(repr(value)).normalize(), "f"))
        case int() | Decimal():
            return Number(value)
        case datetime() if value.tzinfo is None and value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="surrogateescape")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def structure_in(cell: str) -> Any:
    """The list or object in a cell, written as JSON, or as Python or NumPy print it. None for any other cell."""
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    if len(text) <= _LONGEST_LITERAL:
        # NumPy puts no comma between texts, which Python would then join into one.
        text = _PYTHON_TEXT.sub(lambda found: found[1] + ("," if found[2] else ""), text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            found = ast.literal_eval(text)
            return found if isinstance(found, list | dict) else None
    return None


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def disarm(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run.

    Text that already has apostrophes before such a start gains one too, so that `restore` is the exact inverse.
    """
    return "'" + text if looks_like_formula(text) else text


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
