"""The contract's `reads` table. Long, it has a row an answer; wide, a column for each question or for each rater."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from annotator.errors import Invalid
from studies.files.faults import Ambiguous, BadFile, listed, quoted
from studies.kinds import ItemFacts, Option, QuestionSpec
from studies.tables import span_cells
from studies.tables.filler import RedcapForms
from studies.tables.layouts.base import Layout
from studies.tables.layouts.columns import by_synonym, match_columns, note_unused, unused_headings
from studies.tables.layouts.rater_columns import our_name, take_rater_columns
from studies.tables.option_cells import NOTHING_TICKED, unwrapped
from studies.tables.reading import plain_name
from studies.tables.source import NAME_LENGTH, Record, Source
from studies.tables.values import find_question, no_such_question

OF_THE_READ = {
    "case": "Case id",
    "arm": "Arm",
    "variant": "Variant",
    "rater": "Rater",
    "rater_type": "Type of rater",
    "repeat": "Repeat",
    "purpose": "Purpose",
    "excluded": "Excluded",
    "cohort": "Cohort",
    "seconds": "Seconds taken",
    "submitted_at": "Time submitted",
    "read.confidence": "Rater's confidence",
    "read.comment": "Rater's comment",
    "round": "Round of a crossover",
    "read.text_changed": "Redacted since the read",
    "model.in_panel": "Model votes in the panel",
    "read.advice": "Answer that the advice recommended",
    "read.advice_altered": "Advice was made wrong on purpose",
    "read.advice_digest": "Digest of the advice shown",
    "read.seconds_alone": "Seconds before the advice",
    "read.timed_out": "Ended by the time limit",
}
OF_THE_ANSWER = {
    "question": "Question",
    "part": "Part (sentence or option)",
    "value": "Answer",
    "outcome": "Outcome",
    "first_outcome": "Outcome of the first attempt",
    "position": "Position on screen",
    "score": "Score",
    "reason": "Reason",
    "severity": "Severity of marked words",
    **span_cells.MEANINGS,
    "probabilities": "Probability of each option",
}
SYNONYMS = {
    "case": "case_id case_no case_number vignette_id item_id id record_id item",
    "rater": "rater_id rater_name reader reader_id clinician clinician_id annotator reviewer physician doctor user",
    "seconds": "duration time_taken duration_in_seconds lead_time",
    "submitted_at": "timestamp submitted recordeddate completion_time created_at",
}
_LONG_SYNONYMS = {"question": "question_key variable field", "value": "answer response label rating"}
_READ_NAMES = {plain_name(name): name for name in OF_THE_READ}
_WORDED_PART = re.compile(r"(.+?)(?: ?\(choice=(.+)\)| \[(.+)\]|___(.+))", re.IGNORECASE)
_REDCAP_INSTANCE = ("redcap_repeat_instance", "repeat_instance")
# Stands in for an item while headings are guessed: any plausible sentence number or option letter passes.
_ANY_ITEM = ItemFacts(options=tuple(Option(code=code) for code in "abcdefghijklmnopqrstuvwxyz"), sentences=999)


def wide_heading(key: str, part: str) -> str:
    """The heading of a question's column in the wide form. A key that is also one of our own names gets a prefix."""
    ours = plain_name(key) in (*_READ_NAMES, "question") or (part and key in ("answer", "outcome", "reason", "read"))
    return ("answer." if ours else "") + key + (f".{part}" if part else "")


def answer_column(source: Source, heading: str) -> str | None:
    """`visit`, `relevance.3`, or a checkbox as REDCap names it: `symptoms___fever`."""
    if question := find_question(source.spec, heading):
        return f"answer.{question.key}"
    for question in source.spec.questions:
        found = re.fullmatch(rf"{re.escape(question.key)}[\s._:\[]+(.+?)\]?", heading.strip(), re.IGNORECASE)
        if found and (question.has_parts or question.shape.rivals):
            for part in (heading.strip()[len(question.key) + 1 :], found[1]):
                try:
                    return f"answer.{question.key}.{question.clean_part(part, _ANY_ITEM)}"
                except Invalid:
                    continue
            if heading.startswith(f"{question.key}."):
                return f"answer.{heading}"
    return _worded_part(source, heading)


def _worded_part(source: Source, heading: str) -> str | None:
    """A part as survey tools head it: `Signs (choice=Fever)`, `Signs [Fever]`, or `signs___a_b` for the code `a-b`."""
    found = _WORDED_PART.fullmatch(heading)
    question = find_question(source.spec, found[1]) if found else None
    if not found or not question or (parts := question.parts(_ANY_ITEM)) is None:
        return None
    name = next(filter(None, found.groups()[1:]))
    for field in ("code", "label") if found[4] else ("label", "code"):
        if len(same := [part for part in parts if plain_name(getattr(part, field)) == plain_name(name)]) == 1:
            return f"answer.{question.key}.{same[0].code}"
    if name.strip().lower() in NOTHING_TICKED:
        return None
    raise BadFile(
        f"{question.key} has no option {quoted(name)}. Leave the column out, or add the option.", column=heading
    )


def _is_of_the_answer(source: Source, name: str) -> bool:
    if name in span_cells.MEANINGS:
        return any(question.shape.needs_text for question in source.spec.questions)
    return name in OF_THE_ANSWER and (name != "severity" or any(one.severities for one in source.spec.questions))


def _recognise(source: Source, heading: str, is_long: bool) -> str | None:
    prefix, dot, rest = heading.partition(".")
    plain = plain_name(heading)
    if plain in _READ_NAMES or (is_long and _is_of_the_answer(source, plain)):
        return _READ_NAMES.get(plain, plain)
    if dot and prefix == "rater" and 0 < len(rest) <= NAME_LENGTH:
        return heading
    if dot and prefix == "by":
        key, _, rater = rest.partition(".")
        if (question := find_question(source.spec, key)) and 0 < len(rater) <= NAME_LENGTH:
            return f"by.{question.key}.{rater}"
    if is_long:
        return None
    if dot and prefix in ("outcome", "reason") and (question := find_question(source.spec, rest)):
        return f"{prefix}.{question.key}"
    named = answer_column(source, rest) if dot and prefix == "answer" else None
    if named := named or answer_column(source, heading):
        return named
    if _is_of_the_answer(source, plain):
        return plain
    wording = source.table.wordings.get(heading)
    return answer_column(source, wording) if wording else None


def choose_columns(source: Source) -> None:
    names = {plain_name(name) for name in [*source.options.columns, *unused_headings(source)]}
    is_long = "question" in names and ("value" in names or not find_question(source.spec, "question"))
    match_columns(source, lambda name: _recognise(source, name, is_long), [*OF_THE_READ, *OF_THE_ANSWER, "rater.NAME"])
    if "repeat" not in source.columns:
        source.columns |= by_synonym(source, {"repeat": " ".join(_REDCAP_INSTANCE)})
    if next(source.table.rows(), None) is None:
        return  # The import says that there are no rows.
    columns, has = source.columns, f"It has {listed(source.table.header)}."
    if "case" not in columns:
        raise BadFile(f"The file has no case column. {has} Say which of them holds the case.")
    if not ({"rater", "value"} & columns.keys() or source.options.rater or _named(source, "answer")):
        take_rater_columns(source, _is_answer)
    if not ("rater" in columns or source.options.rater or _named(source, "rater", "by")):
        raise BadFile(f"The file doesn't say who gave the answers. {has} Choose the rater's column, or name the rater.")
    forms = [bool(_named(source, "answer")), bool(_named(source, "rater", "by")), "value" in columns]
    if not any(forms):
        keys = listed(question.key for question in source.spec.questions)
        raise BadFile(f"The file has no answers: no value column, and none named after a question ({keys}). {has}")
    if sum(forms) > 1 or (forms[1] and "rater" in columns):
        raise BadFile(
            "Give the answers in one way: in a value column, a column for each question, or one for each rater."
        )
    if _needs_a_question(source):
        _only_question(source)
    note_unused(source)


def _named(source: Source, *prefixes: str) -> list[str]:
    return [name for name in source.columns if "." in name and name.partition(".")[0] in prefixes]


def _only_question(source: Source) -> QuestionSpec:
    questions, chosen = source.spec.questions, source.options.question
    if question := find_question(source.spec, chosen) if chosen else questions[0] if len(questions) == 1 else None:
        return question
    cause = no_such_question(source.spec, chosen) if chosen else "The file doesn't say which question it answers."
    raise Ambiguous(
        cause,
        "question",
        {question.key: question.wording for question in questions},
        question="Which question do the answers belong to?",
    )


def _needs_a_question(source: Source) -> bool:
    return "question" not in source.columns and bool("value" in source.columns or _named(source, "rater"))


def _is_answer(question: QuestionSpec, cell: str) -> bool:
    """Whether the cell looks like an answer to it. Any cell could be a free text, so that is no evidence."""
    if question.is_list or question.most_replies:
        return False
    if not question.choices(_ANY_ITEM) and not question.long_list:
        return question.measured_at() is not None and any(map(str.isdigit, cell))
    try:
        question.clean_cell((unwrapped(cell) or [cell])[0], _ANY_ITEM)
    except Invalid:
        parts = question.parts(_ANY_ITEM) or ()
        return any(plain_name(part.shown) in plain_name(cell) for part in parts if not part.code.isdecimal())
    return True


def reads(source: Source) -> Iterator[Record]:
    records = _answers(source)
    if plain_name(source.columns.get("repeat", "")) in _REDCAP_INSTANCE:
        return _renumbered(source, records)
    return records


def _renumbered(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """REDCap counts a record's forms, whoever filled them in. A repeat is one rater's second go at a question."""
    goes = Counter[tuple[str, ...]]()
    repeats: dict[tuple[str, ...], int] = {}
    for record in records:
        answer = tuple(record.cells.get(name, "").strip() for name in ("case", "arm", "variant", "rater", "question"))
        instance = (*answer, record.cells["repeat"].strip())
        if not record.cells.get("value", "").strip():
            yield Record(record.row, record.cells | {"repeat": "1"}, record.headings)  # A blank form is no go.
            continue
        if instance not in repeats:
            goes[answer] += 1
            repeats[instance] = goes[answer]
        if repeats[instance] > 1:
            source.findings.note("The rater has an earlier form for this case. This one is a repeat.", record.row)
        record.cells["repeat"] = str(repeats[instance])
        yield record


def filled_rows(source: Source, keep_blank: bool = False, checkboxes: Collection[str] = ()) -> Iterator[Record]:
    """Without footnotes, and without the zeros that REDCap writes for a form that nobody opened."""
    header = source.table.header
    names = {source.columns[name]: name for name in _named(source, "answer")}
    forms = RedcapForms(header, names, checkboxes)
    for record, cells in source.rows():
        if "rater" in source.columns and not any(map(str.strip, cells[1:])):
            source.findings.note("A row with nothing but its first cell was passed over.", record.row)
            continue
        if forms and (unopened := list(forms.unopened(cells))):
            for note, positions in unopened:
                source.findings.note(note, record.row)
                record.cells.update({names[header[at]]: "" for at in positions})
            if not keep_blank and not any(record.cells[name].strip() for name in names.values()):
                continue
        yield record


def _wide_columns(source: Source) -> list[tuple[dict[str, str], dict[str, str]]]:
    """Each wide column stands for some cells of a long row, and says which columns hold the rest."""
    wide = [({"rater": name.removeprefix("rater.")}, {"value": name}) for name in _named(source, "rater")]
    for name in _named(source, "by"):
        _, key, rater = name.split(".", 2)
        wide.append(({"question": key, "rater": rater}, {"value": name}))
    for name in _named(source, "answer"):
        key, _, part = name.removeprefix("answer.").partition(".")
        beside = {each: f"{each}.{key}" for each in ("outcome", "reason") if f"{each}.{key}" in source.columns}
        wide.append(({"question": key, "part": part}, {"value": name, **beside}))
    return wide


def _answers(source: Source) -> Iterator[Record]:
    columns, wide = source.columns, _wide_columns(source)
    given = {"rater": source.options.rater} if "rater" not in columns else {}
    if _needs_a_question(source):
        given["question"] = _only_question(source).key
    headings = [columns | {name: columns[column] for name, column in taken.items()} for _, taken in wide]
    may_be_blank = "rater" in columns and not any(question.required for question in source.spec.questions)
    for record in filled_rows(source):
        record.cells.update(given)
        if not wide:
            yield record
        elif may_be_blank and record.cells["rater"].strip():
            yield Record(record.row, record.cells | {"question": "", "value": ""}, columns)
        for (fixed, taken), its_headings in zip(wide, headings, strict=True):
            cells, filled = record.cells | fixed, ""
            for name, column in taken.items():
                cells[name] = record.cells[column]
                filled = filled or cells[name].strip()
            if filled:
                yield Record(record.row, cells, its_headings)


def suggest(source: Source) -> dict[str, str]:
    if _named(source, "rater", "by"):
        return {}
    return by_synonym(source, SYNONYMS if _named(source, "answer") else SYNONYMS | _LONG_SYNONYMS)


def meanings(source: Source, heading: str) -> dict[str, str]:
    found = {f"answer.{question.key}": f"Answers to “{question.key}”" for question in source.spec.questions}
    of_the_answer = {name: one for name, one in OF_THE_ANSWER.items() if _is_of_the_answer(source, name)}
    return found | {our_name(source, heading): "One rater's answers"} | OF_THE_READ | of_the_answer


LAYOUT = Layout(
    title="Reads: answers that raters have already given",
    headings=frozenset([*_READ_NAMES, *OF_THE_ANSWER, *" ".join(SYNONYMS.values()).split()])
    - {"severity", *span_cells.MEANINGS},
    choose_columns=choose_columns,
    reads=reads,
    suggest=suggest,
    meanings=meanings,
)
