"""General question sets, as MMLU (Hendrycks et al., 2021) and MedQA (Jin et al., 2021) publish them.

MMLU has a list `choices` and an `answer` that counts from 0, or columns A to D and a letter. MedQA has `options` by
letter, and the letter in `answer_idx`. Neither has ids, so a case is named for its wording.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from string import ascii_lowercase

from studies.kinds import ItemFacts
from studies.tables.faults import BadFile, listed, quoted
from studies.tables.layouts.base import Layout
from studies.tables.layouts.columns import note_unused
from studies.tables.reading import plain_name
from studies.tables.source import CellFault, Record, Source

NAMES = {name: name for name in ("question", "choices", "answer", "answer_idx", "subject")} | {"meta_info": "subject"}
LETTERED = re.compile(r"(?:options?_?)?([a-j])")


def _key(source: Source) -> str:
    for question in source.spec.questions:
        if question.options_per_item and question.parts(ItemFacts()) is None:
            return question.key
    raise BadFile("The study needs a choice question whose options come with each item. The protocol exam has one.")


def choose_columns(source: Source) -> None:
    for heading in source.table.header:
        if lettered := LETTERED.fullmatch(plain := plain_name(heading)):
            source.columns[f"option_{lettered[1]}"] = heading
        elif plain in NAMES:
            source.columns[NAMES[plain]] = heading
    needed = [{"question"}, {"choices", "option_b"}, {"answer", "answer_idx"}]
    if not all(names & source.columns.keys() for names in needed):
        raise BadFile(
            "A question set needs a row of headings with “question”, “answer”, and either “choices” or A, B, C and D. "
            f"This one has {listed(source.table.header)}."
        )
    _key(source)
    note_unused(source)


def items(source: Source) -> Iterator[Record]:
    key, seen = _key(source), set()
    for record in source.records():
        try:
            options = _options(record)
            answer = _answer(record, options)
        except CellFault as fault:
            source.report(record, fault)
            continue
        text = record.cells["question"]
        case = "q-" + hashlib.sha256(json.dumps([text, options]).encode()).hexdigest()[:12]
        if case in seen:
            source.findings.note("An earlier row has the same question, so this one was skipped.", record.row)
            continue
        seen.add(case)
        cells = {"case": case, "text": text, f"key.{key}": answer, "attr.subject": record.cells.get("subject", "")}
        yield Record(record.row, cells | {f"option_{code}": one for code, one in options.items()}, record.headings)


def _options(record: Record) -> dict[str, str]:
    if not record.cells["question"].strip():
        raise CellFault("question", "The question is missing.")
    found = {code: record.cells.get(f"option_{code}", "") for code in ascii_lowercase}
    if "choices" in record.cells:
        try:
            choices = json.loads(record.cells["choices"])
        except (ValueError, RecursionError):
            choices = None
        if not isinstance(choices, list) or len(choices) > len(ascii_lowercase):
            raise CellFault("choices", 'This should be a list of up to 26 options, such as ["Yes", "No"].')
        found = dict(zip(ascii_lowercase, map(str, choices), strict=False))
    if len(found := {code: text for code, text in found.items() if text.strip()}) < 2:
        raise CellFault("question", "It has fewer than two options.")
    return found


def _answer(record: Record, options: dict[str, str]) -> str:
    """A number is a position only beside `choices`. Beside lettered options it may be an option's own text."""
    name = "answer_idx" if "answer_idx" in record.cells else "answer"
    given = record.cells[name].strip()
    places = {str(at): code for at, code in enumerate(ascii_lowercase)} if "choices" in record.cells else {}
    code = places.get(given, given.lower())
    if code not in options:
        raise CellFault(name, f"{quoted(given)} names no option. Give its letter, or with “choices” its place from 0.")
    return code


LAYOUT = Layout(
    title="A question set: MMLU or MedQA",
    headings=frozenset(NAMES),
    choose_columns=choose_columns,
    items=items,
)
