"""The contract's `reads` table. Long, it has a row an answer; wide, a column for each question or for each rater."""

import re
from collections.abc import Iterator

from studies.errors import Invalid
from studies.kinds import ItemFacts, Option, QuestionSpec
from studies.tables.faults import Ambiguous, BadFile, listed
from studies.tables.layouts.base import Layout
from studies.tables.layouts.columns import by_synonym, match_columns, note_unused, unused_headings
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
}
OF_THE_ANSWER = {
    "question": "Question",
    "part": "Part (sentence or option)",
    "value": "Answer",
    "outcome": "Outcome",
    "position": "Position on screen",
    "score": "Score",
    "reason": "Reason",
    "probabilities": "Probability of each option",
}
SYNONYMS = {
    "case": "case_id case_no case_number vignette_id item_id id record_id item",
    "rater": "rater_id rater_name reader reader_id clinician clinician_id annotator reviewer physician doctor user",
    "seconds": "duration time_taken",
    "submitted_at": "timestamp submitted",
    "repeat": "redcap_repeat_instance",
}
_LONG_SYNONYMS = {"question": "question_key variable field", "value": "answer response label rating"}
_READ_NAMES = {plain_name(name): name for name in OF_THE_READ}
_RATER_HEADING = re.compile(r"(rater|reader|clinician|annotator|reviewer|physician|doctor|dr|r)[_\d]")
_NO_RATER = "consensus majority gold key truth correct final agree agreed agreement remarks comment comments notes"
# Stands in for an item while headings are guessed: any plausible sentence number or option letter passes.
_ANY_ITEM = ItemFacts(options=tuple(Option(code=code) for code in "abcdefghijklmnopqrstuvwxyz"), sentences=999)


def wide_heading(key: str, part: str) -> str:
    """The heading of a question's column in the wide form. A key that is also one of our own names gets a prefix."""
    ours = plain_name(key) in (*_READ_NAMES, "question") or (part and key in ("answer", "outcome", "reason", "read"))
    return "answer." * bool(ours) + key + f".{part}" * bool(part)


def _answer_column(source: Source, heading: str) -> str | None:
    """`visit`, `relevance.3`, or a checkbox as REDCap names it: `symptoms___fever`."""
    if question := find_question(source.spec, heading):
        return f"answer.{question.key}"
    for question in source.spec.questions:
        found = re.fullmatch(rf"{re.escape(question.key)}[\s._:\[]+(.+?)\]?", heading.strip(), re.IGNORECASE)
        if found and question.parts(_ANY_ITEM) is not None:
            for part in (heading.strip()[len(question.key) + 1 :], found[1]):
                try:
                    return f"answer.{question.key}.{question.clean_part(part, _ANY_ITEM)}"
                except Invalid:
                    continue
            if heading.startswith(f"{question.key}."):
                return f"answer.{heading}"
    return None


def _recognise(source: Source, heading: str, is_long: bool) -> str | None:
    prefix, dot, rest = heading.partition(".")
    plain = plain_name(heading)
    if plain in _READ_NAMES or (is_long and plain in OF_THE_ANSWER):
        return _READ_NAMES.get(plain, plain)
    if dot and prefix == "rater" and 0 < len(rest) <= NAME_LENGTH:
        return heading
    if is_long:
        return None
    if dot and prefix in ("outcome", "reason") and (question := find_question(source.spec, rest)):
        return f"{prefix}.{question.key}"
    named = _answer_column(source, rest) if dot and prefix == "answer" else None
    return named or _answer_column(source, heading) or (plain if plain in OF_THE_ANSWER else None)


def choose_columns(source: Source) -> None:
    names = {plain_name(name) for name in [*source.options.columns, *unused_headings(source)]}
    is_long = "question" in names and ("value" in names or not find_question(source.spec, "question"))
    match_columns(source, lambda name: _recognise(source, name, is_long), [*OF_THE_READ, *OF_THE_ANSWER, "rater.NAME"])
    columns, has = source.columns, f"It has {listed(source.table.header)}."
    if "case" not in columns:
        raise BadFile(f"The file has no case column. {has} Say which of them holds the case.")
    if not ({"rater", "value"} & columns.keys() or source.options.rater or _named(source, "answer", "rater")):
        _take_rater_columns(source)
    if not ("rater" in columns or source.options.rater or _named(source, "rater")):
        raise BadFile(f"The file doesn't say who gave the answers. {has} Choose the rater's column, or name the rater.")
    forms = [bool(_named(source, "answer")), bool(_named(source, "rater")), "value" in columns]
    if not any(forms):
        keys = listed(question.key for question in source.spec.questions)
        raise BadFile(f"The file has no answers: no value column, and none named after a question ({keys}). {has}")
    if sum(forms) > 1 or (forms[1] and "rater" in columns):
        raise BadFile(
            "Give the answers in one way: in a value column, a column for each question, or one for each rater."
        )
    if not forms[0] and "question" not in columns:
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


def _take_rater_columns(source: Source) -> None:
    """A column is a rater's if it is headed like one, or mostly holds options. Any number could be a record number."""
    strata = [plain_name(name) for names in source.spec.strata for name in names]
    headings = [
        heading
        for heading in unused_headings(source)
        if len(heading) <= NAME_LENGTH
        and not heading.startswith("(column ")
        and not {*_NO_RATER.split(), *strata} & {plain_name(heading), *plain_name(heading).split("_")}
        and (_RATER_HEADING.match(plain_name(heading)) or _holds_options(source, source.sample[heading]))
    ]
    if len(headings) > 1:
        source.columns |= {f"rater.{heading}": heading for heading in headings}
        source.findings.note(f"Each of these columns was taken as one rater's answers: {listed(headings)}.")


def _holds_options(source: Source, cells: list[str]) -> bool:
    def is_option(question: QuestionSpec, cell: str) -> bool:
        try:
            return question.clean_cell(cell, _ANY_ITEM) in question.codes(_ANY_ITEM)
        except Invalid:
            return False

    return 2 * sum(any(is_option(question, cell) for question in source.spec.questions) for cell in cells) > len(cells)


def reads(source: Source) -> Iterator[Record]:
    columns = source.columns
    given = {"rater": source.options.rater} if "rater" not in columns else {}
    if "question" not in columns and not _named(source, "answer"):
        given["question"] = _only_question(source).key
    # Each wide column stands for some cells of a long row, and says which columns hold the rest.
    wide: list[tuple[dict[str, str], dict[str, str]]] = []
    for name in _named(source, "rater"):
        wide.append(({"rater": name.removeprefix("rater.")}, {"value": name}))
    for name in _named(source, "answer"):
        key, _, part = name.removeprefix("answer.").partition(".")
        beside = {each: f"{each}.{key}" for each in ("outcome", "reason") if f"{each}.{key}" in columns}
        wide.append(({"question": key, "part": part}, {"value": name, **beside}))
    headings = [columns | {name: columns[column] for name, column in taken.items()} for _, taken in wide]
    for record in source.records():
        record.cells.update(given)
        if not wide:
            yield record
        for (fixed, taken), its_headings in zip(wide, headings, strict=True):
            cells, filled = record.cells | fixed, ""
            for name, column in taken.items():
                cells[name] = record.cells[column]
                filled = filled or cells[name].strip()
            if filled:
                yield Record(record.row, cells, its_headings)


def suggest(source: Source) -> dict[str, str]:
    if _named(source, "rater"):
        return {}
    return by_synonym(source, SYNONYMS if _named(source, "answer") else SYNONYMS | _LONG_SYNONYMS)


def meanings(source: Source, heading: str) -> dict[str, str]:
    found = {f"answer.{question.key}": f"Answers to “{question.key}”" for question in source.spec.questions}
    return found | {f"rater.{heading[:NAME_LENGTH]}": "One rater's answers"} | OF_THE_READ | OF_THE_ANSWER


LAYOUT = Layout(
    title="Reads: answers that raters have already given",
    headings=frozenset([*_READ_NAMES, *OF_THE_ANSWER, *" ".join(SYNONYMS.values()).split()]),
    choose_columns=choose_columns,
    reads=reads,
    suggest=suggest,
    meanings=meanings,
)
