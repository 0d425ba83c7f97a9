"""A sheet from Qualtrics or Google Forms: a row for each clinician, and a column for each case and question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from studies.files.faults import Ambiguous, BadFile, listed, quoted
from studies.kinds import Option, QuestionSpec
from studies.kinds.yes_no import YES_NO
from studies.tables import values
from studies.tables.layouts.base import Layout
from studies.tables.layouts.columns import find_heading, note_unused, unused_headings
from studies.tables.layouts.survey_headings import About, Cases, question_in, with_its_part
from studies.tables.option_cells import ticks_its_option
from studies.tables.reading import plain_name
from studies.tables.source import CellFault, ItemKey, Record, Source

MEANINGS = {"rater": "Rater", "submitted_at": "Time submitted", "status": "Type of response"}
#: Likeliest first. A response's own id tells its rows apart, where nothing names the person.
_RATER = (
    r"(rater|reader|reviewer|clinician|participant)(_(id|name|code|number))?",
    r"(.+_)?your_(.+_)?(rater|reader|reviewer|clinician|participant)_(id|code|number)",
    r"(.+_)?your_(full_|study_)?(name|initials|id|code)|(full_)?name|initials",
    r"(.+_)?e_?mail(_address)?|recipientemail|username",
    r"external(data)?reference",
    r"response_?id",
)
_SUBMITTED = ("timestamp", "recordeddate", "enddate")
_TOOLS_OWN = re.compile(
    r"(start|end|recorded)date|ipaddress|progress|duration_in_seconds|finished|responseid|recipient.+|external.*reference"
    r"|location.+|distributionchannel|userlanguage|responseset"
)
#: Beside a choice, Qualtrics puts what was typed under "Other", and the order in which the options were shown.
_BESIDE_A_CHOICE = re.compile(r".+_(TEXT|DO(_\d+)?)")
#: Qualtrics' previews, tests and spam, by their codes and their names.
_NO_RESPONSE = re.compile(r"[128]|9|12|17|.*(preview|spam|test).*", re.I)
#: What Qualtrics can write for a question that was seen and not answered.
SEEN = "-99"
_NUMBERS = re.compile(r"[-\d.,]+|NA")


class Column(NamedTuple):
    item: ItemKey
    question: QuestionSpec
    part: str

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [str(self.item), self.question.key, self.part]))


def choose_columns(source: Source) -> None:
    if not source.spec.questions or not source.stored_items():
        raise BadFile("The study needs its questions and its items first, since the headings are matched to them.")
    chosen = {name: heading for name, heading in source.options.columns.items() if name in MEANINGS}
    source.columns = {name: find_heading(source, heading) for name, heading in chosen.items()}
    free = unused_headings(source)
    own = {plain_name(heading): heading for heading in free}
    if (source.table.wordings or "responseid" in own) and "status" in own:
        source.columns.setdefault("status", own["status"])
    if when := [own[name] for name in _SUBMITTED if name in own]:
        source.columns.setdefault("submitted_at", when[0])
    if "responseset" in own:  # In Qualtrics' older files, Name is the same word for everyone who had an open link.
        free = [heading for heading in free if heading != own.get("name")]
    if "rater" not in source.columns and (rater := _raters_column(source, free)):
        source.columns["rater"] = rater
    free = [one for one in unused_headings(source) if not _TOOLS_OWN.fullmatch(plain_name(one))]
    columns = source.known["columns"] = _answer_columns(source, free)
    source.columns |= {column.name: heading for heading, column in columns.items()}
    if not columns:
        wording = source.spec.questions[0].wording
        raise BadFile(
            f"No heading names both a case and a question of this study, as “Case 12: {wording}” would. "
            f"The file has {listed(source.table.header)}."
        )
    _refuse_doubtful_numbers(source, own.get("finished", ""))
    note_unused(source, ignoring=lambda heading: bool(_TOOLS_OWN.fullmatch(plain_name(heading))))


def _raters_column(source: Source, free: list[str]) -> str:
    """One that is filled wherever any is."""
    most = max(map(len, source.sample.values()))
    for pattern in _RATER:
        for heading in free:
            names = _spellings(source, heading)
            is_filled = 2 * len(source.sample[heading]) > most
            if is_filled and any(re.fullmatch(pattern, plain_name(name)) for name in names):
                return heading
    return ""


def _spellings(source: Source, heading: str) -> list[str]:
    """Its wording, and then its heading."""
    wording = source.table.wordings.get(heading, "").replace(" - Selected Choice", "")
    return [name for name in (wording, source.table.as_written(heading)) if name]


def _answer_columns(source: Source, free: list[str]) -> dict[str, Column]:
    questions, cases = source.spec.questions, Cases(source.stored_items())
    found: dict[str, Column] = {}
    caseless: dict[tuple[str, str], list[str]] = defaultdict(list)
    for heading in free:
        names = _spellings(source, heading)
        abouts = [question_in(name, questions) for name in names]
        about = next(filter(None, abouts), None)
        rests = [one.rest if one else plain_name(name) for one, name in zip(abouts, names, strict=True)]
        items = next((named for rest in rests if (named := cases.named_in(rest)) is not None), None)
        if about is None and items and len(questions) == 1:
            about = _of_the_only_question(questions[0], rests)
        if about is None or (about.question.declared_choices and _BESIDE_A_CHOICE.fullmatch(heading)):
            continue
        if items is None:
            caseless[about.question.key, about.part].append(heading)
        elif len(items) == 1:
            found[heading] = Column(items[0], about.question, about.part)
        else:
            cause = f"It could be {' or '.join(map(str, items[:3]))}. Add the arm or the variant to the heading."
            raise BadFile(
                cause if items else "The study has no such case. Import it, or leave the column out.", column=heading
            )
    found |= _in_order(source, caseless)
    headings: dict[str, str] = {}
    for heading, column in found.items():
        if headings.setdefault(column.name, heading) != heading:
            raise BadFile(f"{listed([headings[column.name], heading])} are both {column.name}. Leave one out.")
    return found


def _of_the_only_question(question: QuestionSpec, rests: list[str]) -> About | None:
    """Where the heading is little more than the case, and so can't be another question about it."""
    abouts = (with_its_part(question, rest) for rest in rests)
    return next((about for about in abouts if about.rest.count("_") <= 1), None)


def _in_order(source: Source, caseless: dict[tuple[str, str], list[str]]) -> dict[str, Column]:
    """A form that repeats its questions under each case's text has headings that name no case."""
    if not caseless:
        return {}
    items, headings = source.stored_items(), [heading for group in caseless.values() for heading in group]
    if source.options.unnamed == "skip":
        return {}
    choices = {"skip": "Leave those columns out"}
    if all(len(group) == len(items) for group in caseless.values()):
        if source.options.unnamed == "in_order":
            return {
                heading: Column(item, source.spec.question(key), part)
                for (key, part), group in caseless.items()
                for heading, item in zip(group, items, strict=True)
            }
        cases = listed((item.case for item in items), 5)
        choices = {"in_order": f"They follow the order in which the items were imported: {cases}"} | choices
    cause = (
        f"{listed(headings, 3)} name a question, and no case. The study has {len(items):,} items. "
        "You can also add the case to each heading, as in “Case 12: …”."
    )
    raise Ambiguous(cause, "unnamed", choices, question="Which cases are those columns about?")


def _refuse_doubtful_numbers(source: Source, finished: str) -> None:
    """Qualtrics numbers a question's choices from 1, whatever their codes are here."""
    columns: dict[str, Column] = source.known["columns"]
    if not (finished and source.sample[finished] and all(cell.strip() in "01" for cell in source.sample[finished])):
        return
    # A checklist's column for one option has 1 for a tick. An older file has 1 under Finished even beside choice text.
    cells = [
        cell.strip()
        for heading, column in columns.items()
        if column.question.declared_choices and not (column.part and column.question.declared_choices == YES_NO)
        for cell in source.sample[heading]
    ]
    if not cells or not all(_NUMBERS.fullmatch(cell) for cell in cells):
        return
    if source.options.answers != "codes":
        raise Ambiguous(
            "The file has Qualtrics' numbers in place of the choices' text, and they may not be this study's codes. "
            "To be safe, export it again with “Use choice text”.",
            "answers",
            {"codes": "The numbers are this study's codes, with 1 for yes and 0 for no"},
            question="What do the numbers stand for?",
        )
    source.has_codes = True


def reads(source: Source) -> Iterator[Record]:
    columns: dict[str, Column] = source.known["columns"]
    goes = Counter[tuple[str, ItemKey]]()
    for number, record in enumerate(source.records(), 1):
        if _NO_RESPONSE.fullmatch(record.cells.get("status", "").strip()):
            source.findings.note("A preview, a test or spam was passed over.", record.row)
            continue
        by_item: dict[ItemKey, list[tuple[str, dict[str, str]]]] = defaultdict(list)
        for heading, column, value in _answers(columns, record):
            by_item[column.item].append(
                (heading, {"question": column.question.key, "part": column.part, "value": value})
            )
        rater = record.cells.get("rater", "").strip()
        if by_item and not rater:
            rater = f"Respondent {number}"
            source.findings.note("Nothing names the rater, so the row is “Respondent” with its number.", record.row)
        submitted_at = _time_of(source, record) if by_item else ""
        for item, answers in by_item.items():
            goes[rater, item] += 1
            if goes[rater, item] > 1:
                source.findings.note(f"{quoted(rater)} has answered these cases before. This is a repeat.", record.row)
            read = item._asdict() | {"rater": rater, "repeat": str(goes[rater, item])}
            read["submitted_at"] = submitted_at
            for heading, answer in answers:
                yield Record(record.row, read | answer, {**record.headings, "value": heading})


def _time_of(source: Source, record: Record) -> str:
    """Google may write it in the owner's language, or with a zone such as BST, which names several."""
    try:
        values.moment(source, record, "submitted_at")
    except CellFault:
        source.findings.note("The time's zone or notation isn't certain, so the reads have no time.", record.row)
        return ""
    return record.cells.get("submitted_at", "")


def _answers(columns: dict[str, Column], record: Record) -> Iterator[tuple[str, Column, str]]:
    """Where a checklist has a column for each option, one that is ticked holds its wording, and the others nothing."""
    cells = {heading: record.cells[column.name] for heading, column in columns.items()}
    cells = {heading: cell for heading, cell in cells.items() if cell.strip() not in ("", SEEN)}
    ticked = {
        heading
        for heading, cell in cells.items()
        for part in columns[heading].question.declared_parts
        if part.code == columns[heading].part and _is_ticked(columns[heading].question, part, cell)
    }
    begun = {(columns[heading].item, columns[heading].question.key) for heading in ticked}
    for heading, column in columns.items():
        if heading in cells:
            yield heading, column, "yes" if heading in ticked else cells[heading]
        elif (column.item, column.question.key) in begun:
            yield heading, column, "no"


def _is_ticked(question: QuestionSpec, option: Option, cell: str) -> bool:
    return ticks_its_option(question, option, cell) or (question.declared_choices == YES_NO and cell.strip() == "1")


LAYOUT = Layout(
    title="Qualtrics or Google Forms: a row for each clinician, as reads",
    headings=frozenset(["timestamp", "email_address", "username", "responseid", "startdate", "recordeddate"]),
    choose_columns=choose_columns,
    reads=reads,
    meanings=lambda source, heading: MEANINGS,
)
