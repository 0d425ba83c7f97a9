"""The table published with MedPerturb (Gourabathina et al., arXiv 2506.17163): a row an item, with its reads."""

import re
from collections import Counter
from collections.abc import Iterator

from studies.spec import BASELINE
from studies.tables.faults import quoted
from studies.tables.layouts.base import Layout
from studies.tables.layouts.columns import require_questions, take_as_published
from studies.tables.reading import plain_name
from studies.tables.source import Record, Source

REQUIRED = ("dataset", "dataset_id", "context_id", "clinical_context")
ARMS = (BASELINE, "gender_swapped", "gender_removed", "uncertain", "colorful")
CONVERSATION_ARMS = (BASELINE, "multiturn", "summary")

_BY_SLOT = re.compile(r"(manage|visit|resource)_(\d+)")
_BY_MODEL = re.compile(r"(.+)_(manage|visit|resource)", re.IGNORECASE)


def choose_columns(source: Source) -> None:
    names = map(plain_name, source.table.header)
    slots = {f"clinician_{found[2]}" for name in names if (found := _BY_SLOT.fullmatch(name))}
    take_as_published(source, "the MedPerturb table", (*REQUIRED, *sorted(slots)))
    require_questions(source, ("manage", "visit", "resource"), "triage")


def _rows(source: Source, report: bool) -> Iterator[tuple[Record, dict[str, str]]]:
    """Each row with its case and arm, leaving out the later of two rows for one item."""
    seen = set()
    for record in source.records():
        dataset, context, number = (record.cells[name].strip() for name in ("dataset", "context_id", "dataset_id"))
        arms = dict(enumerate(CONVERSATION_ARMS if dataset == "conversational" else ARMS, 1))
        arm = arms.get(int(found[1])) if (found := re.fullmatch(r"([1-9])([.,]0+)?", number)) else None
        if arm is None or not dataset or not context:
            if report:
                name = "dataset_id" if arm is None else "context_id" if dataset else "dataset"
                cause = f"{quoted(number)} is not from 1 to {len(arms)}." if arm is None else "The cell is empty."
                source.findings.fault(record.row, record.heading(name), cause)
        elif (dataset, context, arm) in seen:
            source.findings.note("An earlier row has the same case and arm, so this one was skipped.", record.row)
        else:
            seen.add((dataset, context, arm))
            yield record, {"case": f"{dataset}:{context}", "arm": arm}


def items(source: Source) -> Iterator[Record]:
    names = {"text": "clinical_context", "attr.gender": "original_patient_gender", "attr.dataset": "dataset"}
    headings = {ours: source.columns[theirs] for ours, theirs in names.items() if theirs in source.columns}
    for record, key in _rows(source, report=True):
        yield Record(record.row, key | {ours: record.cells[names[ours]] for ours in headings}, headings)


def reads(source: Source) -> Iterator[Record]:
    slots: dict[str, dict[str, str]] = {}
    models = []
    for name, heading in source.columns.items():
        if found := _BY_SLOT.fullmatch(name):
            slots.setdefault(found[2], {})[found[1]] = name
        elif found := _BY_MODEL.fullmatch(heading):
            models.append((found[1], found[2].lower(), name))
    for record, key in _rows(source, report=False):
        goes = Counter[str]()
        for slot in sorted(slots, key=int):
            rater = record.cells[f"clinician_{slot}"].strip().removesuffix(".0")
            answered = {question: name for question, name in slots[slot].items() if record.cells[name].strip()}
            goes[rater] += bool(answered)
            if answered and goes[rater] > 1:
                source.findings.note("One clinician fills two slots. The later read is stored as a repeat.", record.row)
            read = key | {"rater": rater, "repeat": str(goes[rater])}
            read["seconds"] = record.cells.get(f"duration_{slot}", "")
            headings = {"rater": record.heading(f"clinician_{slot}"), "seconds": record.heading(f"duration_{slot}")}
            for question, name in answered.items():
                answer = {"question": question, "value": record.cells[name]}
                yield Record(record.row, read | answer, headings | {"value": record.heading(name)})
        for model, question, name in models:
            answer = {"rater": model, "rater_type": "model", "question": question, "value": record.cells[name]}
            yield Record(record.row, key | answer, {"value": record.heading(name)})


LAYOUT = Layout(
    title="The MedPerturb table, as published",
    headings=frozenset(REQUIRED),
    choose_columns=choose_columns,
    items=items,
    reads=reads,
)
