"""Label Studio's JSON export. A task is an item, an annotation a clinician's read, and a prediction a model's."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from statistics import mean
from typing import Any

from studies.content import MAIN_TEXT
from studies.files.faults import Ambiguous, BadFile, listed, quoted
from studies.kinds import QuestionSpec
from studies.kinds.marks import NOTHING, part_of
from studies.tables import field_cells
from studies.tables.cells import Number, structure_in
from studies.tables.layouts.base import Additions, Layout
from studies.tables.layouts.columns import find_heading
from studies.tables.layouts.label_studio_controls import Control, Project, key_for, question_for
from studies.tables.layouts.label_studio_offsets import Counted
from studies.tables.layouts.label_studio_tasks import DATA, SPANS, Annotation, Region, tasks_in
from studies.tables.reading import plain_name
from studies.tables.source import NAME_LENGTH, Record, Source
from studies.tables.values import find_question
from studies.text.extents import Extent

#: Shorter data, such as an id or a model's name, is shown to raters only if someone says so.
SHORTEST_TEXT = 30
#: An address, an id or a file's name.
_NO_PROSE = re.compile(
    r"(https?|s3|gs|azure-blob)://\S+|/data/.+|(?=.*[\d/:])[!-~]+|.{1,200}\.(jpe?g|png|tiff?|dcm|wav|mp[34]|pdf)", re.I
)
_OF_THE_TASK = {
    "annotations": "annotations",
    "completions": "annotations",
    "predictions": "predictions",
    "drafts": "drafts",
}


def choose_columns(source: Source) -> None:
    header = source.table.header
    data = [heading for heading in header if heading.startswith(DATA)]
    if not data or not any(name in header for name in ("annotations", "completions", "predictions")):
        raise BadFile(
            "This is not Label Studio's JSON export, whose tasks have “data” and “annotations”. "
            "Export the project as JSON, and not as JSON-MIN or CSV."
        )
    chosen = {name: find_heading(source, heading) for name, heading in source.options.columns.items()}
    chosen = {name: heading for name, heading in chosen.items() if heading in (*data, "id")}
    if unknown := [name for name in chosen if not re.fullmatch(r"case|text|(field|attr)\..+", name)]:
        raise BadFile(f"{listed(unknown)} can't be imported. Use case, text, field.NAME or attr.NAME.")
    left_out = {find_heading(source, heading) for heading in source.options.leave_out}
    source.columns = chosen | {ours: name for name, ours in _OF_THE_TASK.items() if name in header}
    free = [heading for heading in data if heading not in {*left_out, *chosen.values()}]
    ids = [one for one in free if plain_name(one) in ("data_case", "data_case_id")]
    if not ids and "id" in header:
        ids = ["id"]
    if ids:
        source.columns.setdefault("case", ids[0])
    if "case" not in source.columns:
        raise BadFile("The tasks have no id. Say which of their data holds the case.")
    _take_texts(source, [heading for heading in free if heading != source.columns["case"]])
    meta = [heading for heading in header if heading.startswith("meta.")]
    if unused := [heading for heading in (*data, *meta) if heading not in source.columns.values()]:
        source.findings.note(
            f"Left out: {listed(unused, 200)}. Short data and ids come in only if you choose them, since they may "
            "be record numbers. Images and sound are not in the file."
        )


def _take_texts(source: Source, free: list[str]) -> None:
    """Those that have spans, or are long, or that the study has a field for."""
    marked = {control.column: control for control in _project(source).controls.values() if control.column}
    for heading in sorted(free, key=lambda heading: (heading not in marked, heading != f"{DATA}text")):
        cells, name = source.sample[heading], heading.removeprefix(DATA)
        asked = find_question(source.spec, marked[heading].name) if heading in marked else None
        is_text = _is_text(cells) or (heading in marked and bool(cells))
        is_long = is_text and (mean(map(len, cells)) >= SHORTEST_TEXT or name == MAIN_TEXT or len(free) == 1)
        if asked:
            source.columns.setdefault(_column_of(asked.field), heading)
        elif known := field_cells.recognise(source.spec, name):
            source.columns.setdefault(known, heading)
        elif is_long or heading in marked or _is_chat(cells):
            is_main = is_text and (name == MAIN_TEXT or not (source.spec.fields or _other_texts(source, free, heading)))
            source.columns.setdefault("text" if is_main else f"field.{_field_name(heading)}", heading)


def _other_texts(source: Source, free: list[str], heading: str) -> bool:
    samples = (source.sample[other] for other in free if other != heading)
    return "text" in source.columns or any(
        (_is_text(cells) or _is_chat(cells)) and mean(map(len, cells)) >= SHORTEST_TEXT for cells in samples
    )


def _is_text(cells: list[str]) -> bool:
    return any(not _NO_PROSE.fullmatch(cell.strip()) for cell in cells) and structure_in(cells[0]) is None


def _column_of(field: str) -> str:
    return "text" if field == MAIN_TEXT else f"field.{field}"


def _field_name(heading: str) -> str:
    return key_for(heading.removeprefix(DATA), {MAIN_TEXT})


def _is_chat(cells: list[str]) -> bool:
    turns = structure_in(cells[0]) if cells else None
    return isinstance(turns, list) and bool(turns) and all(map(_turn, turns))


def _turn(given: Any) -> dict[str, Any] | None:
    if not isinstance(given, dict):
        return None
    turn = {"role": given.get("author", given.get("role")), "content": given.get("text", given.get("content"))}
    return turn if all(isinstance(value, str) for value in turn.values()) else None


def _project(source: Source) -> Project:
    """One pass over the whole file, before any column is chosen."""
    if "project" not in source.known:
        data = [heading for heading in source.table.header if heading.startswith(DATA)]
        project, chosen = Project(), source.columns
        source.columns = chosen | {heading: heading for heading in data}
        try:
            for task in tasks_in(source):
                cells = task.record.cells
                project.add(task, {heading: Counted(cells[heading]) for heading in data if cells[heading].strip()})
        finally:
            source.columns = chosen
        source.known["project"] = project
    found: Project = source.known["project"]
    return found


def _our_name(source: Source, heading: str) -> str:
    return next((name for name, one in source.columns.items() if one == heading), "")


def _keys(source: Source) -> dict[str, str]:
    """By control, the key of its question: the study's own, or a new one."""
    if "keys" not in source.known:
        keys: dict[str, str] = {}
        for name in _project(source).controls:
            taken = {*(question.key.casefold() for question in source.spec.questions), *keys.values()}
            known = find_question(source.spec, name) or find_question(source.spec, key_for(name, set()))
            keys[name] = known.key if known and known.key not in keys.values() else key_for(name, taken)
        source.known["keys"] = keys
    found: dict[str, str] = source.known["keys"]
    return found


def additions(source: Source) -> Additions:
    project, keys, note = _project(source), _keys(source), source.findings.note
    known = {question.key for question in source.spec.questions}
    fields = [
        {"name": name, "type": "chat" if _is_chat(source.sample[heading]) else "text"}
        for column, heading in source.columns.items()
        if (name := column.removeprefix("field.")) != column and name not in {one.name for one in source.spec.fields}
    ]
    if fields and not source.takes_questions:
        names = listed(source.columns[f"field.{field['name']}"] for field in fields)
        raise BadFile(f"The study has been opened, and has no field for {names}. Add one, or leave those out.")
    questions = []
    for control in project.controls.values():
        column = _our_name(source, control.column)
        if keys[control.name] in known:
            continue
        if not source.takes_questions:
            note(f"{quoted(control.name)} is not carried over: the study has been opened, and has no such question.")
        elif control.type == SPANS and not (column.startswith(("text", "field.")) and control.values):
            note(f"The spans of {quoted(control.name)} are not carried over: they lack labels, or their text.")
        else:
            question = question_for(control, keys[control.name], control.answers == project.annotations)
            questions.append(question | ({"field": column.removeprefix("field.")} if control.type == SPANS else {}))
    if questions:
        note(
            "The export holds neither the questions' wording nor the options that nobody chose, nor their order. "
            "Options are fixed once they have answers, so if any is missing, add that question by hand first."
        )
    return Additions(questions, fields, unchanged=len(known & set(keys.values())))


def items(source: Source) -> Iterator[Record]:
    chats = {f"field.{field.name}" for field in source.spec.fields if field.type == "chat"}
    for record in source.records():
        cells = {name: cell for name, cell in record.cells.items() if name not in _OF_THE_TASK}
        for name in chats & cells.keys():
            if _is_chat([cells[name]]):
                cells[name] = json.dumps(list(map(_turn, structure_in(cells[name]))))
        yield Record(record.row, cells, record.headings)


def reads(source: Source) -> Iterator[Record]:
    project, asked = _project(source), {question.key: question for question in source.spec.questions}
    questions = {name: asked[key] for name, key in _keys(source).items() if key in asked}
    goes = Counter[tuple[str, str]]()
    for task in tasks_in(source):
        row, case = task.record.row, task.record.cells["case"]
        texts = {name: Counted(cell) for name, cell in task.record.cells.items() if name not in _OF_THE_TASK}
        for annotation in task.annotations:
            rows = [
                {"question": question.key} | cells
                for name, question in questions.items()
                for cells in _answer(source, row, project.controls[name], question, annotation, texts)
            ]
            if not rows and not annotation.is_prediction:
                source.findings.note("An annotation has no answer that is carried over, and so makes no read.", row)
            rater = annotation.rater[:NAME_LENGTH]
            goes[case, rater] += bool(rows)
            if rows and goes[case, rater] > 1:
                source.findings.note("One rater has two annotations of a task. The later is stored as a repeat.", row)
            read = {"case": case, "rater": rater, "repeat": str(goes[case, rater])}
            read |= {"rater_type": "model" if annotation.is_prediction else "clinician"}
            read |= {"seconds": annotation.seconds and Number(annotation.seconds), "submitted_at": annotation.made_at}
            yield from (Record(row, read | cells, dict.fromkeys(read | cells, "annotation")) for cells in rows)


def _answer(
    source: Source,
    row: int,
    control: Control,
    question: QuestionSpec,
    annotation: Annotation,
    texts: dict[str, Counted],
) -> Iterator[dict[str, str]]:
    if control.type == SPANS:
        text = texts.get(_column_of(question.field), Counted(""))
        yield from _spans(source, row, control, question, annotation, text)
    elif control.name in annotation.values:
        values = annotation.values[control.name][1]
        if control.type == "textarea":
            yield {"value": "\n".join(values)}
        elif control.type == "number":
            yield {"value": Number(values[0])}
        else:
            codes = [_code(question, value) for value in values]
            yield {"value": json.dumps(codes) if question.has_parts or len(codes) > 1 else codes[0]}
    elif control.takes_several and control.type == "choices" and not annotation.is_prediction:
        source.findings.note(f"Nothing is ticked for {quoted(control.name)}, which is taken as no answer.", row)


def _code(question: QuestionSpec, label: str) -> str:
    """Label Studio gives what the annotator saw, so a wording goes before a code."""
    options = question.declared_parts or question.declared_choices
    return next((option.code for option in options if option.label == label.strip()), label)


def _spans(
    source: Source, row: int, control: Control, question: QuestionSpec, annotation: Annotation, text: Counted
) -> Iterator[dict[str, str]]:
    regions, severity = annotation.regions.get(control.name, []), control.severity if question.severities else None
    if not regions and text.text.strip() and (not annotation.is_prediction or annotation.rater in control.models):
        source.findings.note(f"An annotation without spans of {quoted(control.name)} is “Nothing to mark”.", row)
        yield {"value": NOTHING}
    seen, unplaced = set(), 0
    for region in regions:
        extent = _extent(source, row, region, text)
        details = {
            "reason": "\n".join(one for type_, said in region.details.values() if type_ == "textarea" for one in said)
        }
        for name, (type_, said) in region.details.items():
            if severity and name == severity.name and said:
                details["severity"] = said[0]
            elif type_ != "textarea":
                source.findings.note(f"What {quoted(name)} says of each span is not carried over.", row)
        if not region.labels:
            source.findings.note("A span without a label is not carried over.", row)
        for label in region.labels:
            unplaced += extent is None
            part = part_of(extent) if extent else f"unplaced-{unplaced}"
            if (part, label) in seen:
                source.findings.note("The same span stands twice in an annotation, and counts once.", row)
            else:
                seen.add((part, label))
                yield {"part": part, "value": _code(question, label), **details}


def _extent(source: Source, row: int, region: Region, text: Counted) -> Extent | None:
    readings, units = text.readings(region), _project(source).units
    if region.quote is None:
        source.findings.note("Some spans come without their words, so their offsets could not be checked.", row)
    if len(set(readings.values())) > 1:
        unit: str = source.options.offsets or (min(units) if len(units) == 1 else "")
        if not unit:
            choices = {
                "utf16": "As a browser counts: an emoji is two",
                "code_points": "As Python counts: an emoji is one",
            }
            cause = "A span stands after an emoji or a rare character, and nothing in the file shows how those count."
            raise Ambiguous(cause, "offsets", choices, row, question="How are the offsets counted?")
        return readings[unit]
    if list(readings) == ["utf16"]:
        source.findings.note("Offsets that count an emoji as two were changed to count it as one.", row)
    if readings:
        return min(readings.values())
    if extent := text.place(region):
        source.findings.note("A span's offsets don't fit its words, so it was placed by its words.", row)
    else:
        source.findings.note("A span fits neither its offsets nor one spot in the text. It is kept as unplaced.", row)
    return extent


def meanings(source: Source, heading: str) -> dict[str, str]:
    if not heading.startswith(DATA) and heading != "id":
        return {}
    name = heading.removeprefix(DATA)
    own = {f"field.{_field_name(heading)}": "A field that raters see"} | field_cells.meanings(source.spec)
    return {"case": "Case id", "text": "Text of the case", **own, f"attr.{name[:NAME_LENGTH]}": "An attribute, unseen"}


LAYOUT = Layout(
    title="Label Studio: a JSON export, as questions, items and reads",
    headings=frozenset(["annotations", "completions", "predictions", "drafts", "inner_id", "total_annotations"]),
    choose_columns=choose_columns,
    additions=additions,
    items=items,
    reads=reads,
    meanings=meanings,
)
