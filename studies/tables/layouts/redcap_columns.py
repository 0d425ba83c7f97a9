"""What each column of a REDCap export is. Its headings and its cells may each be raw or have labels."""

import re
from collections import defaultdict

from studies.files.faults import BadFile, listed
from studies.kinds.yes_no import YES_NO
from studies.tables.filler import FORM_STATUS
from studies.tables.layouts.columns import find_heading, match_columns, note_unused, unused_headings
from studies.tables.layouts.reads import answer_column
from studies.tables.layouts.redcap_fields import MISSING_CODES, OUR_VARIABLES, checkbox_column, role_of
from studies.tables.reading import plain_name
from studies.tables.source import Source

MEANINGS = {"case": "Case id", "rater": "Rater", "text": "Text of the case", "arm": "Arm", "variant": "Variant"}
_OWN_COLUMNS = {
    **dict.fromkeys(("redcap_event_name", "event_name"), "event"),
    **dict.fromkeys(("redcap_repeat_instance", "repeat_instance"), "instance"),
}
_OURS = {*MEANINGS, *OUR_VARIABLES, "record", "event", "instance"}
_BOOKKEEPING = re.compile(r"redcap_.+|.+_(complete|timestamp)|complete(_\d+)?|repeat_instrument|survey_timestamp.*")


def choose_columns(source: Source) -> None:
    checkboxes = {
        checkbox_column(question.key, part.code): f"answer.{question.key}.{part.code}"
        for question in source.spec.questions
        for part in question.declared_parts
    }
    _take_shared_labels(source)
    match_columns(source, lambda heading: checkboxes.get(heading) or _recognise(source, heading), MEANINGS)
    header = source.table.header
    first = next((heading for heading in header if plain_name(heading) == "record_id"), header[0])
    if first in unused_headings(source) and not _BOOKKEEPING.fullmatch(plain_name(first)):
        source.columns["record" if "case" in source.columns else "case"] = first
    if "case" not in source.columns:
        raise BadFile(f"A REDCap export begins with the record's id, and this file with {listed([first])}.")
    if not answer_names(source):
        keys = listed(question.key for question in source.spec.questions) or "none yet"
        raise BadFile(f"No column is named after a question ({keys}). Import the project's data dictionary first.")
    _tell_codes_from_labels(source)
    note_unused(source, ignoring=_is_never_missed)


def answer_names(source: Source) -> list[str]:
    return [name for name in source.columns if name.startswith("answer.")]


def checkbox_headings(source: Source) -> list[str]:
    checklists = [question for question in source.spec.questions if question.declared_choices == YES_NO]
    names = (f"answer.{question.key}.{part.code}" for question in checklists for part in question.declared_parts)
    return [source.columns[name] for name in names if name in source.columns]


def _recognise(source: Source, heading: str) -> str | None:
    plain = plain_name(heading)
    if heading in _OURS and heading in source.options.columns:
        return heading
    if heading.rpartition("___")[2].upper() in MISSING_CODES and "___" in heading and not _is_option(source, heading):
        return None
    named = answer_column(source, heading.removeprefix("answer."))
    return named or _OWN_COLUMNS.get(plain) or role_of(heading) or None


def _is_option(source: Source, heading: str) -> bool:
    try:
        return answer_column(source, heading) is not None
    except BadFile:
        return False


def _take_shared_labels(source: Source) -> None:
    """Fields often share a label, such as "If other, which?". Their columns then stand in the dictionary's order."""
    names: dict[str, list[str]] = defaultdict(list)
    for question in source.spec.questions:
        for part in question.declared_parts:
            names[plain_name(f"{question.text} (choice={part.shown})")].append(f"answer.{question.key}.{part.code}")
        if question.text and not question.declared_parts:
            names[plain_name(question.text)].append(f"answer.{question.key}")
    headings: dict[str, list[str]] = defaultdict(list)
    for heading in source.table.header:
        headings[plain_name(source.table.as_written(heading))].append(heading)
    chosen = {find_heading(source, one) for one in (*source.options.columns.values(), *source.options.leave_out)}
    for label, shared in headings.items():
        if len(shared) > 1 and len(shared) == len(names[label]):
            source.columns |= {name: one for name, one in zip(names[label], shared, strict=True) if one not in chosen}
            source.findings.note("Columns that share a label were matched to their questions in order.")


def _tell_codes_from_labels(source: Source) -> None:
    """A form's status shows it: 2, or Complete. The headings don't, since the API gives labels under raw ones."""
    statuses = [
        cell.strip()
        for heading in unused_headings(source)
        if FORM_STATUS.fullmatch(plain_name(heading))
        for cell in source.sample[heading]
    ]
    has_labels = any(cell.casefold() in ("incomplete", "unverified", "complete") for cell in statuses)
    source.has_codes = not has_labels and any(cell in ("0", "1", "2") for cell in statuses)
    if has_labels and not source.options.answers:
        source.options = source.options.model_copy(update={"answers": "wordings"})


def _is_never_missed(heading: str) -> bool:
    """A data access group is often the site, which somebody may want."""
    return heading != "redcap_data_access_group" and bool(_BOOKKEEPING.fullmatch(plain_name(heading)))


def meanings(source: Source, heading: str) -> dict[str, str]:
    answers = {f"answer.{question.key}": f"Answers to “{question.key}”" for question in source.spec.questions}
    return answers | MEANINGS | {"record": "Record id", "event": "Event", "instance": "Number of the form"}
