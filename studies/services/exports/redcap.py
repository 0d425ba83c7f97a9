"""The questions as a REDCap data dictionary, and the reads as data for the project that it makes."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from studies.kinds import Option, QuestionSpec
from studies.kinds.facts import NO_FACTS
from studies.kinds.quantity import NOT_APPLICABLE
from studies.kinds.yes_no import YES_NO
from studies.models import Answer
from studies.services.exports import reads
from studies.services.exports.base import ExportTable, PlacedRow, Selection
from studies.services.exports.stored_json import stored_as_text
from studies.tables.formats.base import Column
from studies.tables.layouts.redcap_fields import DICTIONARY, OUR_VARIABLES, checkbox_column
from studies.text.names import first_free

FORM = "second_read"
LABELS = {
    "record_id": "Record ID",
    OUR_VARIABLES["case"]: "Case",
    OUR_VARIABLES["arm"]: "Arm",
    OUR_VARIABLES["variant"]: "Variant",
    OUR_VARIABLES["rater"]: "Rater",
    OUR_VARIABLES["rater_type"]: "Type of rater",
    OUR_VARIABLES["repeat"]: "Repeat",
    OUR_VARIABLES["purpose"]: "Purpose of the read",
    OUR_VARIABLES["excluded"]: "Why the read doesn't count",
    OUR_VARIABLES["failures"]: "Questions on which the rater failed or abstained",
}
VALIDATIONS = {"decimal": "number", "integer": "integer", "date": "date_ymd"}
AS_TEXT = "REDCap has no such field, so this holds the answer as text."
COMPLETE = "2"


@dataclass(frozen=True)
class Field:
    question: QuestionSpec
    name: str
    type: str
    label: str
    #: The part of the question, where it has a field for each.
    part: str = ""
    #: By our code, REDCap's.
    codes: dict[str, str] | None = None
    choices: str = ""
    validation: str = ""
    matrix: str = ""
    note: str = ""

    def cells(self, value: Any) -> dict[str, str]:
        """By column of the data."""
        if self.type == "checkbox":
            ticks = {"yes": "1", "no": "0"}
            given, codes = value or {}, self.codes or {}
            return {
                checkbox_column(self.name, theirs): ticks.get(given.get(code, ""), "") for code, theirs in codes.items()
            }
        cell = (value or {}).get(self.part) if self.part else value
        return {self.name: self.codes.get(stored_as_text(cell), "") if self.codes else stored_as_text(cell)}


def _plain(name: str) -> str:
    """What REDCap allows in a variable's name."""
    return re.sub(r"[^a-z0-9_]", "_", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower())


def _with_choices(field: Field, options: tuple[Option, ...]) -> Field:
    codes: dict[str, str] = {}
    for option in options:
        allowed = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?|[A-Za-z0-9_]+", option.code)
        codes[option.code] = first_free(option.code if allowed else _plain(option.code) or "x", codes.values(), "_")
    choices = " | ".join(f"{codes[one.code]}, {' '.join(one.shown.replace('|', '/').split())}" for one in options)
    # A cell that begins with a minus would be given an apostrophe, lest a spreadsheet run it. REDCap skips a space.
    return replace(field, codes=codes, choices=f" {choices}" if choices.startswith("-") else choices)


def fields_of(selection: Selection) -> list[Field]:
    answers = Answer.objects.using(selection.using).filter(question__study=selection.study.pk, current=True)
    with_na = set(answers.filter(value=NOT_APPLICABLE).values_list("question__key", flat=True).distinct())
    typed_by_item = {
        key for types in selection.items().exclude(types={}).values_list("types", flat=True) for key in types
    }
    fields: dict[str, Field] = {}
    for question in selection.study.spec.questions:
        for field in _fields_for(question, is_checked=question.key not in with_na | typed_by_item):
            name = first_free(field.name, {*LABELS, *fields, f"{FORM}_complete"}, "_")
            fields[name] = replace(field, name=name)
    return list(fields.values())


def _fields_for(question: QuestionSpec, is_checked: bool) -> Iterator[Field]:
    """`is_checked` is false for numbers among which REDCap's validation would refuse some."""
    field = Field(question, _plain(question.key), "notes", question.wording, note=question.hint)
    choices, parts = question.declared_choices, question.declared_parts
    if question.is_list or (question.has_parts and not parts):
        yield replace(field, note=f"{question.hint} {AS_TEXT}".strip())
    elif parts and choices == YES_NO:
        yield _with_choices(replace(field, type="checkbox"), parts)
    elif parts:
        for part in parts:
            own = replace(field, name=f"{field.name}_{_plain(part.code)}", part=part.code, label=part.shown)
            if choices:
                yield _with_choices(replace(own, type="radio", matrix=field.name), choices)
            else:
                yield replace(own, type="text", label=f"{question.wording} {part.shown}", validation="number")
    elif choices == YES_NO:
        yield replace(field, type="yesno", codes={"no": "0", "yes": "1"})
    elif choices:
        yield _with_choices(replace(field, type="radio"), choices)
    elif question.takes_a_number:
        validation = VALIDATIONS.get(question.type_for(NO_FACTS), "") if is_checked else ""
        yield replace(field, type="text", validation=validation, note=question.hint or question.measured_in)
    else:
        yield field if question.is_free_text else replace(field, type="text", note=f"{question.hint} {AS_TEXT}".strip())


def _branching(field: Field, fields: list[Field]) -> str:
    if (condition := field.question.show_if) is None:
        return ""
    parent = next(one for one in fields if one.question.key == condition.question)
    return " or ".join(f"[{parent.name}] = '{(parent.codes or {}).get(code, code)}'" for code in condition.answer)


def _dictionary(selection: Selection) -> tuple[list[Column], Iterator[PlacedRow]]:
    rows = [{"field_name": name, "field_type": "text", "field_label": label} for name, label in LABELS.items()]
    fields = fields_of(selection)
    for before, field in zip([None, *fields], fields, strict=False):
        opens_a_matrix = field.matrix and not (before and before.matrix == field.matrix)
        rows.append(
            {
                "field_name": field.name,
                "section_header": field.question.wording if opens_a_matrix else "",
                "field_type": field.type,
                "field_label": field.label,
                "select_choices_or_calculations": field.choices,
                "field_note": "" if field.matrix else field.note,
                "text_validation_type_or_show_slider_number": field.validation,
                "branching_logic": _branching(field, fields),
                # A required checkbox must have a tick, and here none may apply.
                "required_field": "y" if field.question.required and field.type != "checkbox" else "",
                "matrix_group_name": field.matrix,
            }
        )
    cells = ([({"form_name": FORM} | row).get(name, "") for name in DICTIONARY] for row in rows)
    return [Column(heading) for heading in DICTIONARY.values()], (((at,), row) for at, row in enumerate(cells))


def _data(selection: Selection) -> tuple[list[Column], Iterator[PlacedRow]]:
    fields = fields_of(selection)
    names = [*LABELS, *(name for field in fields for name in field.cells(None)), f"{FORM}_complete"]

    def rows() -> Iterator[PlacedRow]:
        for position, who, (purpose, excluded, *_), given in reads.each_read(selection, []):
            values = {key: json.loads(value) for key, _, _, _, value, *_ in given if value is not None}
            failures = "; ".join(f"{key}: {outcome}" for key, outcome, *_ in given if outcome != "answered")
            # The same read is the same record in every export, so that a later one updates REDCap.
            record = hashlib.sha256(json.dumps([*who, purpose]).encode()).hexdigest()[:16]
            cells = [cell for field in fields for cell in field.cells(values.get(field.question.key)).values()]
            yield position, [f"r{record}", *map(str, who), purpose, excluded, failures, *cells, COMPLETE]

    return [Column(name) for name in names], rows()


QUESTIONS = ExportTable(
    "REDCap: data dictionary", "The questions, as a dictionary that REDCap can upload.", (), _dictionary, is_ours=False
)
DATA = ExportTable(
    "REDCap: data",
    "A record for each read, to import into the project that the dictionary made.",
    (),
    _data,
    is_ours=False,
)
