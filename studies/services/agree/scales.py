"""From the ratings that a sheet holds to the question that they answer."""

from contextlib import suppress
from decimal import Decimal

import pandas as pd

from studies.errors import Invalid
from studies.kinds import Level, Option, QuestionSpec
from studies.kinds.choice import Choice
from studies.kinds.numbers import number_text
from studies.kinds.quantity import Quantity, Tolerance
from studies.kinds.yes_no import SPELLINGS, YesNo
from studies.services.agree.options import SheetOptions
from studies.tables.faults import Findings, listed, quoted
from studies.tables.notation import Notation
from studies.tables.options import ImportOptions

#: Among numbers or yes and no, these mean that there is no rating. Among words they are answers.
NO_RATING = ("na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "?")
#: Numbers with more distinct values than this are measurements, and not options.
MOST_POINTS = 12
MOST_VALUES = {"nominal": 200, "ordinal": 200, "ratio": 2000}
KNOWN_ORDERS = (
    ("none", "very low", "low", "medium", "moderate", "high", "very high"),
    ("none", "absent", "mild", "moderate", "severe", "critical"),
    ("irrelevant", "low", "high"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
    ("never", "rarely", "sometimes", "often", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
)


class Measurement(Quantity):
    """Any number, at the level that the user says. Two agree only if they are equal."""

    level: Level = "interval"
    tolerance: Tolerance = Tolerance(relative=0)

    def measured_at(self) -> Level:
        return self.level


def read_scale(
    key: str, ratings: pd.DataFrame, options: SheetOptions, findings: Findings
) -> tuple[QuestionSpec, dict[str, str]]:
    """The question, and the value that each spelling in `ratings` stands for. One that is left out is no rating."""
    places = {one["value"]: one for one in ratings.drop_duplicates("value").to_dict("records")}
    numbers = _numbers(places, options, findings)
    cells = _without_missing(list(places), numbers, options, findings)
    if not cells:
        raise Invalid(f"There is no rating for {key}.")
    words = [cell for cell in cells if cell not in numbers]
    first: dict[str, str] = {}
    values = {cell: numbers.get(cell) or first.setdefault(cell.casefold(), cell) for cell in cells}

    def refuse(cell: str, cause: str) -> Invalid:
        return Invalid(f"Row {places[cell]['row']}, column {places[cell]['column']}: {quoted(cell)} {cause}")

    if words and not options.order and all(cell.casefold() in SPELLINGS for cell in cells):
        return YesNo(key=key), {cell: SPELLINGS[cell.casefold()] for cell in cells}
    distinct = set(values.values())
    measured = not words and not options.order and (len(distinct) > MOST_POINTS or any("." in v for v in distinct))
    level = options.level or ("interval" if measured else "ordinal" if options.order else "nominal")
    if level in ("interval", "ratio") and words:
        raise refuse(words[0], f"is not a number, which the {level} level needs.")
    if level == "ratio" and (negative := [cell for cell in cells if values[cell].startswith("-")]):
        raise refuse(negative[0], "is below zero, which the ratio level doesn't allow.")
    if len(distinct) > MOST_VALUES.get(level, len(distinct)):
        advice = "Is this a column of ratings?" if words else "Choose the interval level."
        raise Invalid(f"{key} has {len(distinct):,} different ratings, too many for the {level} level. {advice}")
    if measured and level in ("interval", "ratio"):
        return Measurement(key=key, level=level), values
    if not options.level and level == "nominal" and len(distinct) > 2:
        findings.note(
            f"{listed(sorted(distinct))} were taken as categories. If they have an order, choose the ordinal level."
        )
    order = list(options.order) or _natural_order(distinct, bool(words), level)
    codes = {code.casefold(): code for code in order}
    for cell in cells:
        if (code := codes.get(values[cell].casefold()) or codes.get(cell.casefold())) is None:
            raise refuse(cell, f"is not one of {listed(order)}.")
        values[cell] = code
    try:
        return Choice(key=key, options=tuple(Option(code=code) for code in order), level=level), values
    except ValueError:
        raise Invalid(
            f"{listed(order)} can't be the ratings of a scale at the {level} level. Each must be distinct and under "
            "100 characters, and a number if the level is interval or ratio."
        ) from None


def _numbers(places: dict[str, dict[object, object]], options: SheetOptions, findings: Findings) -> dict[str, str]:
    found = {}
    column = str(next(iter(places.values()))["column"])
    notation = Notation(column, lambda: places, ImportOptions(decimal=options.decimal), findings)
    for cell, place in places.items():
        with suppress(ValueError):
            if len(text := number_text(Decimal(notation.number(cell, int(str(place["row"])))))) <= 30:
                found[cell] = text
    return found


def _without_missing(cells: list[str], numbers: dict[str, str], options: SheetOptions, findings: Findings) -> list[str]:
    if options.missing is not None:
        return [cell for cell in cells if cell.casefold() not in {mark.casefold() for mark in options.missing}]
    declared = {code.casefold() for code in options.order}
    doubtful = [cell for cell in cells if cell.casefold() in NO_RATING and cell.casefold() not in declared]
    rest = [cell for cell in cells if cell not in doubtful]
    if not doubtful:
        return cells
    if declared or all(cell in numbers or cell.casefold() in SPELLINGS for cell in rest):
        findings.note(f"{listed(doubtful)} was taken to mean no rating.")
        return rest
    findings.note(f"{listed(doubtful)} was counted as a rating. If it means none, say so under missing.")
    return cells


def _natural_order(values: set[str], has_words: bool, level: Level) -> list[str]:
    if not has_words:
        return sorted(values, key=Decimal)
    for known in KNOWN_ORDERS:
        if all(value.casefold() in known for value in values):
            return sorted(values, key=lambda value: known.index(value.casefold()))
    if level == "ordinal" and len(values) > 2:
        raise Invalid(f"The order of the ratings {listed(sorted(values))} is not known. Give it, lowest first.")
    return sorted(values)
