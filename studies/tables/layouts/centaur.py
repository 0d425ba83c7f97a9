"""The reads published with MedPAIR (Hao et al., arXiv 2505.24040), as Centaur Labs exports them: a row a read."""

import re
from collections import Counter
from collections.abc import Iterator

from studies.tables.layouts.base import Layout
from studies.tables.layouts.columns import note_unused, require_questions, take_as_published
from studies.tables.read_rows import SPARE_PART
from studies.tables.source import Record, Source

REQUIRED = ("origin", "user_id", "q1")
DURATIONS = ("duration", "duration_s", "duration_sec", "duration_seconds", "duration_in_seconds")
LABELS = {"high relevance": "high", "low relevance": "low", "not relevant": "irrelevant"}
NO_ANSWER = ("", "not applicable")

_NUMBERED = re.compile(r"q([1-9]\d{0,3})")


def choose_columns(source: Source) -> None:
    take_as_published(source, "MedPAIR's table of reads", REQUIRED)
    require_questions(source, ("answer", "relevance"), "relevance")
    source.columns = {
        "duration" if name in DURATIONS else name: heading
        for name, heading in source.columns.items()
        if name in (*REQUIRED, *DURATIONS) or _NUMBERED.fullmatch(name)
    }
    source.has_codes = True
    note_unused(source)


def reads(source: Source) -> Iterator[Record]:
    numbers = {name: int(found[1]) for name in source.columns if (found := _NUMBERED.fullmatch(name))}
    names = {"case": "origin", "rater": "user_id", "seconds": "duration"}
    goes = Counter[tuple[str, str]]()
    for record in source.records():
        said = {name: " ".join(record.cells[name].lower().split()) for name in numbers}
        if all(cell in NO_ANSWER for cell in said.values()):
            source.findings.note("A row without any answer was passed over.", record.row)
            continue
        read = {ours: record.cells.get(theirs, "").strip() for ours, theirs in names.items()}
        read["rater"] = read["rater"].removesuffix(".0")
        goes[who := (read["case"], read["rater"])] += 1
        if goes[who] > 1:
            source.findings.note("One clinician has two rows for a case. The later is stored as a repeat.", record.row)
        read["repeat"] = str(goes[who])
        headings = {ours: record.heading(theirs) for ours, theirs in names.items()}
        for name, number in numbers.items():
            if said[name] in NO_ANSWER:
                continue
            answer = {"question": "answer", "value": record.cells[name]}
            if number > 1:
                value = LABELS.get(said[name], record.cells[name])
                answer = {"question": "relevance", "part": str(number - 1), "value": value, SPARE_PART: "yes"}
            yield Record(record.row, read | answer, headings | {"value": record.heading(name)})


LAYOUT = Layout(
    title="MedPAIR's reads (Centaur), as published",
    headings=frozenset(REQUIRED),
    choose_columns=choose_columns,
    reads=reads,
)
