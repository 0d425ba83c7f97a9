"""A REDCap data dictionary, with a row for each field. It makes a study's questions."""

import html
import re
from collections import defaultdict
from typing import Any

from studies.files.faults import BadFile, listed, quoted
from studies.tables.layouts.base import Additions, Layout
from studies.tables.layouts.columns import match_columns
from studies.tables.layouts.redcap_fields import DICTIONARY, role_of
from studies.tables.reading import plain_name
from studies.tables.source import Record, Source
from studies.tables.values import find_question

Question = dict[str, Any]

_NAMES = {plain_name(spelling): name for name, heading in DICTIONARY.items() for spelling in (name, heading)}
REQUIRED = ("field_name", "field_type", "field_label")
_VALIDATION = "text_validation_type_or_show_slider_number"
IDENTIFYING = ("phone", "email", "ssn", "mrn", "zipcode", "postalcode", "vmrn")
WITH_CHOICES = ("radio", "dropdown", "select", "checkbox")
NO_QUESTION = {
    "calc": "calculated",
    "descriptive": "only text to read",
    "file": "a file or a signature",
    "sql": "filled from the database",
}
_ACTION_TAG = re.compile(r"(?<!\w)@[A-Z][A-Z_-]+")
_COMPARISON = re.compile(r"""\(*\s*\[(\w+)\]\s*(=|<>|!=)\s*(?:'([^']*)'|"([^"]*)"|([\w.-]+))\s*\)*""")


def choose_columns(source: Source) -> None:
    match_columns(source, lambda heading: _NAMES.get(plain_name(heading)), DICTIONARY)
    if missing := [DICTIONARY[name] for name in REQUIRED if name not in source.columns]:
        raise BadFile(f"This is not a REDCap data dictionary: it lacks {listed(missing)}.")
    if not source.takes_questions:
        raise BadFile("A dictionary adds questions only to a study that has not been opened.")


def additions(source: Source) -> Additions:
    questions: dict[str, Question] = {}
    matrices: dict[str, list[Record]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    # The form, matrix and header of a section whose labels finish its sentence, as under "Was the patient…".
    stem = ("", "", "")
    for number, record in enumerate(source.records()):
        name, form = _cell(record, "field_name"), _cell(record, "form_name")
        if header := _plain(_cell(record, "section_header")):
            stem = (form, _cell(record, "matrix_group_name"), header)
            if not stem[1] and not header.endswith(("...", "…")):
                stem = ("", "", "")
                source.findings.note("Section headers are not carried over.", record.row)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            source.findings.fault(record.row, record.heading("field_name"), f"{quoted(name)} is no variable name.")
        elif name in questions:
            source.findings.fault(record.row, record.heading("field_name"), f"An earlier row is {quoted(name)} too.")
        elif why := _why_no_question(record, is_first=not number):
            left_out[why].append(name)
        elif question := _question(source, record, questions):
            if stem[:2] == (form, _cell(record, "matrix_group_name")):
                question["hint"] = f"{stem[2]} {question['hint']}".strip()
            questions[name] = question
            matrices[_cell(record, "matrix_group_name")].append(record)
    for why, names in left_out.items():
        source.findings.note(f"No question is made of {listed(names, 200)}: {why}.")
    for group, records in matrices.items():
        questions = _with_a_grid(questions, group, records) if group else questions
    if any(question["kind"] in ("choice", "grid") for question in questions.values()):
        source.findings.note("REDCap doesn't say whether options have an order. Set that under Questions, for a scale.")
    new = [question for key, question in questions.items() if not find_question(source.spec, key)]
    if kept := [key for key in questions if find_question(source.spec, key)]:
        source.findings.note(f"The study already has {listed(kept, 200)}, and keeps its own.")
    return Additions(new, unchanged=len(kept))


def _cell(record: Record, name: str) -> str:
    cell = record.cells.get(name, "").strip()
    return "" if cell == "NA" else cell  # As R writes an empty one.


def _plain(text: str) -> str:
    """Without the HTML of REDCap's editor. A bare "<" is no tag."""
    spaced = re.sub(r"(?i)<(br|/p|/div|/li)\b", r" <\1", text)
    return " ".join(html.unescape(re.sub(r"</?[A-Za-z][A-Za-z0-9]*(\s[^<>]*)?/?>", "", spaced)).split())


def _why_no_question(record: Record, is_first: bool) -> str:
    name, annotation = _cell(record, "field_name"), _cell(record, "field_annotation").upper()
    if is_first:
        return "the record's id"
    if role := role_of(name):
        return "the text of the case, which comes with the data" if role == "text" else "about the case or the rater"
    if _cell(record, "identifier").lower() in ("y", "yes"):
        return "marked as an identifier"
    if _cell(record, _VALIDATION).lower().startswith(IDENTIFYING):
        return "validated as a phone number, an address or a personal number"
    if re.search(r"@CALC(TEXT|DATE)", annotation):
        return NO_QUESTION["calc"]
    if len(name) > 60:
        return "a name of over 60 characters"
    field_type = _cell(record, "field_type").lower()
    if field_type in WITH_CHOICES and not _cell(record, "select_choices_or_calculations"):
        return "no choices to pick from"
    return NO_QUESTION.get(field_type, "")


def _question(source: Source, record: Record, earlier: dict[str, Question]) -> Question | None:
    name, field_type = _cell(record, "field_name"), _cell(record, "field_type").lower()
    question: Question = {"key": name, "text": _plain(_cell(record, "field_label"))}
    question |= {"hint": _plain(_cell(record, "field_note"))}
    question |= {"required": _cell(record, "required_field").lower() in ("y", "yes")}
    if field_type in ("yesno", "truefalse"):
        question["kind"] = "yes_no"
    elif field_type in WITH_CHOICES:
        if not (options := _options(source, record)):
            return None
        is_yes_no = {one["code"]: one["label"].casefold() for one in options} == {"0": "no", "1": "yes"}
        if field_type == "checkbox":
            question |= {"kind": "checklist", "options": options}
        else:
            question |= {"kind": "yes_no"} if is_yes_no else {"kind": "choice", "options": options}
    elif field_type in ("text", "notes", "textarea", "slider"):
        question |= _typed(source, record, field_type)
    else:
        source.findings.fault(record.row, record.heading("field_type"), f"{quoted(field_type)} is no type of field.")
        return None
    _note_other_fields_shown(source, record, question)
    if tags := list(dict.fromkeys(_ACTION_TAG.findall(_cell(record, "field_annotation").upper()))):
        source.findings.note(f"Action tags are not carried over: {', '.join(tags)}.", record.row)
    if "@HIDDEN" in tags:
        source.findings.note("A hidden field becomes an optional question, which raters see.", record.row)
        question["required"] = False
    if _cell(record, "matrix_ranking").lower() in ("y", "yes"):
        source.findings.note("That a ranking uses each answer only once is not carried over.", record.row)
    if logic := _cell(record, "branching_logic"):
        if condition := _condition(logic, earlier):
            return question | {"show_if": condition}
        source.findings.note(
            f"The branching of {name}, {quoted(logic)}, is not carried over. It is always asked, and is optional."
        )
        question["required"] = False
    return question


def _note_other_fields_shown(source: Source, record: Record, question: Question) -> None:
    """`[age]` pipes in a field's value, and `{age}` embeds the field."""
    shown = " ".join([question["text"], question["hint"], *(one["label"] for one in question.get("options", ()))])
    if re.search(r"\[[a-z][\w:()-]*\]|\{[a-z][\w:]*\}", shown):
        source.findings.note("The wording shows another field, which is not carried over. Reword it.", record.row)


def _options(source: Source, record: Record) -> list[dict[str, str]]:
    """`1, Mild | 2, Severe, or worse`"""
    options = []
    for entry in filter(str.strip, re.split(r"\||\\n|\n", _cell(record, "select_choices_or_calculations"))):
        code, comma, label = entry.partition(",")
        if not comma or not code.strip():
            cause = f"{quoted(entry.strip())} is not a code, a comma and a label."
            source.findings.fault(record.row, record.heading("select_choices_or_calculations"), cause)
            return []
        options.append({"code": code.strip(), "label": _plain(label)})
    if not options:
        source.findings.fault(record.row, record.heading("select_choices_or_calculations"), "The field has no choices.")
    return options


def _typed(source: Source, record: Record, field_type: str) -> Question:
    validation = _cell(record, _VALIDATION).lower()
    if field_type == "slider":
        source.findings.note(
            "A slider becomes a whole number. Its range and its labels are not carried over.", record.row
        )
        return {"kind": "quantity", "type": "integer"}
    if _cell(record, "text_validation_min") or _cell(record, "text_validation_max"):
        source.findings.note("The lowest and highest values allowed are not carried over.", record.row)
    if validation in ("integer", "int"):
        return {"kind": "quantity", "type": "integer"}
    if validation.startswith(("number", "float")):
        return {"kind": "quantity", "type": "decimal"}
    if validation == "date" or validation.startswith("date_"):
        return {"kind": "quantity", "type": "date"}
    if validation:
        source.findings.note(f"The validation {quoted(validation)} is not carried over: it is plain text.", record.row)
    return {"kind": "text"}


def _condition(logic: str, earlier: dict[str, Question]) -> dict[str, Any] | None:
    """Of several that are joined by `and`, the one that can be met only where the others are."""
    pieces = re.split(r"\s+and\s+|&&", logic, flags=re.I)
    if len(pieces) > 1 and re.search(r"\sor\s|\|\|", logic, flags=re.I):
        return None
    conditions = [_comparisons(piece, earlier) for piece in pieces]
    for condition in filter(None, conditions):
        implied = [condition]
        while above := earlier[implied[-1]["question"]].get("show_if"):
            implied.append(above)
        if all(one in implied for one in conditions):
            return condition
    return None


def _comparisons(logic: str, earlier: dict[str, Question]) -> dict[str, Any] | None:
    """Comparisons of one earlier field that has a single choice, joined by `or`. None for anything else."""
    found = [_COMPARISON.fullmatch(piece.strip()) for piece in re.split(r"\s+or\s+|\|\|", logic, flags=re.I)]
    comparisons = [one for one in found if one]
    names = {one[1] for one in comparisons}
    parent = earlier.get(min(names)) if len(comparisons) == len(found) and len(names) == 1 else None
    if parent is None or parent["kind"] not in ("yes_no", "choice"):
        return None
    codes = {"0": "no", "1": "yes"} if parent["kind"] == "yes_no" else {o["code"]: o["code"] for o in parent["options"]}
    wanted: set[str] = set()
    for comparison in comparisons:
        value = comparison[3] or comparison[4] or comparison[5] or ""
        # "Not 1" also holds while the field is blank, which a condition here can't say.
        is_never_blank = parent["required"] and "show_if" not in parent
        if comparison[2] == "=" and value in codes:
            wanted.add(value)
        elif comparison[2] != "=" and (not value or (value in codes and is_never_blank)):
            wanted |= codes.keys() - {value}
        else:
            return None
    answers = [ours for code, ours in codes.items() if code in wanted]
    return {"question": parent["key"], "answer": answers} if answers else None


def _with_a_grid(questions: dict[str, Question], group: str, records: list[Record]) -> dict[str, Question]:
    """A matrix becomes one grid where its fields are named after it, as `pain_rest` and `pain_walking` after `pain`."""
    names, wording = [_cell(record, "field_name") for record in records], _plain(_cell(records[0], "section_header"))
    rows, shared = [questions[name] for name in names], ("kind", "options", "required", "show_if")
    alike = all(row.get(name) == rows[0].get(name) for row in rows for name in shared)
    needed = {question.get("show_if", {}).get("question") for question in questions.values()}
    named = all(name.startswith(f"{group}_") and name != f"{group}_" and name not in needed for name in names)
    if not (alike and named and rows[0]["kind"] == "choice") or group in questions:
        return questions
    grid: Question = {name: rows[0][name] for name in ("required", "show_if") if name in rows[0]}
    grid |= {"key": group, "kind": "grid", "text": wording, "scale": rows[0]["options"]}
    grid["options"] = [{"code": row["key"].removeprefix(f"{group}_"), "label": row["text"]} for row in rows]
    return {
        group if key == names[0] else key: grid if key == names[0] else question
        for key, question in questions.items()
        if key not in names[1:]
    }


LAYOUT = Layout(
    title="REDCap: a data dictionary, to make the questions",
    headings=frozenset(_NAMES),
    choose_columns=choose_columns,
    additions=additions,
)
