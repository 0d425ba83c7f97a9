"""REDCap's export of data, raw or with labels. A record is a case, or one read of the case that a field names."""

import re
from collections import Counter
from collections.abc import Iterator

from studies.files.faults import Ambiguous
from studies.kinds import QuestionSpec
from studies.kinds.facts import NO_FACTS
from studies.spec import BASELINE
from studies.tables.layouts import reads as plain_reads
from studies.tables.layouts.base import Layout
from studies.tables.layouts.redcap_columns import answer_names, checkbox_headings, choose_columns, meanings
from studies.tables.layouts.redcap_fields import MISSING_CODES
from studies.tables.option_cells import ticks_its_option
from studies.tables.reading import plain_name
from studies.tables.source import ItemKey, Record, Source

_OF_THE_READ = ("case", "arm", "variant", "rater", "rater_type", "repeat", "purpose", "excluded")
#: Double data entry adds the person's number to the record's id.
_ENTRY = re.compile(r"(.+)--([12])")
UNNAMED = "REDCap"


def _rows(source: Source) -> list[Record]:
    """Each with its case and its rater. What stands only in a record's first row goes for its other rows too."""
    rows, known = [], dict[tuple[str, ...], dict[str, str]]()
    for record in plain_reads.filled_rows(source, keep_blank=True, checkboxes=checkbox_headings(source)):
        cells = record.cells
        own_id = cells.get("record", cells["case"]).strip()
        for name in ("case", "arm", "variant", "rater"):
            if name in cells:
                # A rater who signed one event's form did not sign the next event's.
                said = known.setdefault((own_id, cells.get("event", "") if name == "rater" else ""), {})
                if cells[name].strip() and not cells.get("instance", "").strip():
                    said.setdefault(name, cells[name])
                cells[name] = cells[name].strip() or said.get(name, "")
        if entry := _ENTRY.fullmatch(own_id):
            cells["case"] = cells["case"] if "record" in cells else entry[1]
            cells["rater"] = cells.get("rater") or f"Entry {entry[2]}"
        rows.append(record)
    return rows


def _answers_in(source: Source, record: Record) -> dict[str, str]:
    """By our name for the column."""
    given = {}
    for name in answer_names(source):
        cell, question = record.cells[name], source.spec.question(name.split(".")[1])
        if cell.strip() in MISSING_CODES and not question.is_free_text and not _has_code(question, cell.strip()):
            source.findings.note("A code for missing data, such as UNK, was taken as no answer.", record.row)
        elif cell.strip():
            given[name] = _as_ours(question, cell) if source.has_codes else cell
    return _with_labels_as_ticks(source, given)


def _with_labels_as_ticks(source: Source, given: dict[str, str]) -> dict[str, str]:
    """An export can give a ticked checkbox its label, and leave the others of its field empty."""
    ticks: dict[str, str] = {}
    for question in source.spec.questions:
        parts = {f"answer.{question.key}.{part.code}": part for part in question.declared_parts}
        worded = [name for name, part in parts.items() if ticks_its_option(question, part, given.get(name, ""))]
        if worded:
            ticks |= {name: "no" for name in parts if name in source.columns and name not in given}
            ticks |= dict.fromkeys(worded, "yes")
    return given | ticks


def _has_code(question: QuestionSpec, code: str) -> bool:
    return code.casefold() in (one.casefold() for one in question.declared_codes)


def _as_ours(question: QuestionSpec, cell: str) -> str:
    """A code that REDCap doesn't allow went out with underscores."""
    if "_" not in cell or _has_code(question, cell.strip()):
        return cell
    same = [code for code in question.codes(NO_FACTS) if plain_name(code) == plain_name(cell)]
    return same[0] if len(same) == 1 else cell


def _told_apart(source: Source) -> list[tuple[Record, dict[str, str]]]:
    """Each row with its answers. Where a record answers a question twice, the user says what its rows are."""
    rows = [(record, _answers_in(source, record)) for record in _rows(source)]
    goes = Counter[tuple[str, ...]]()
    repeats, again = [], None
    for record, given in rows:
        whose = tuple(record.cells.get(name, "") for name in _OF_THE_READ)
        keys = {name.split(".")[1] for name in given}
        goes.update((*whose, key) for key in keys)
        repeats.append(max((goes[*whose, key] for key in keys), default=1))
        again = again or (record if repeats[-1] > 1 else None)
    if again and not source.options.further_rows:
        raise _ask(again)
    for (record, given), repeat in zip(rows, repeats, strict=True):
        cells, taken_as = record.cells, source.options.further_rows if again else ""
        form = " ".join(filter(None, (cells.get(name, "").strip() for name in ("event", "instance"))))
        if taken_as == "repeats" and given:
            cells["repeat"] = str(repeat)
        elif taken_as == "items":
            cells["variant"] = " ".join(filter(None, [cells.get("variant", ""), form]))
        elif taken_as == "raters" and not cells.get("rater"):
            cells["rater"] = f"Form {form or repeat}" if not form or form.isdecimal() else form
    return rows


def _ask(record: Record) -> Ambiguous:
    choices = {
        "raters": "Other raters' reads. Each is named after its event, or its form's number",
        "repeats": "The same rater reading the same case again",
        "items": "Other items of the case, such as later visits",
    }
    if record.cells.get("rater"):
        del choices["raters"]
    cause = f"Case {record.cells['case']} has answers to one question in several rows."
    return Ambiguous(cause, "further_rows", choices, record.row, question="What are a case's further rows?")


def items(source: Source) -> Iterator[Record]:
    """Without a text, an item is made only where the study lacks it and the file has its answers."""
    stored, rows = set(source.stored_items()), _told_apart(source)
    texts = {
        record.cells["case"]: text for record, _ in reversed(rows) if (text := record.cells.get("text", "").strip())
    }
    answered = {record.cells["case"] for record, given in rows if given}
    found: dict[ItemKey, Record] = {}
    for record, given in rows:
        cells = {name: record.cells.get(name, "") for name in ("case", "arm", "variant")}
        cells["text"] = record.cells.get("text", "").strip() or texts.get(cells["case"], "")
        if "arm" not in source.columns:
            del cells["arm"]
        key = ItemKey(cells["case"], cells.get("arm") or BASELINE, cells["variant"])
        has_reads = bool(given or record.cells.get("failures"))
        if (has_reads and key not in stored) or (cells["text"] and (has_reads or key.case not in answered)):
            found.setdefault(key, Record(record.row, cells, record.headings))
    for item in found.values():
        if not item.cells["text"]:
            source.findings.note(
                "The file has no text for these cases. Upload them as items, to have them read.", item.row
            )
        yield item


def reads(source: Source) -> Iterator[Record]:
    for record, given in _told_apart(source):
        read = {name: record.cells[name] for name in _OF_THE_READ if name in record.cells}
        if given and not read.get("rater"):
            if "rater" in source.columns:
                source.findings.fault(record.row, source.columns["rater"], "The form has answers, and names no rater.")
                continue
            read["rater"] = source.options.rater or UNNAMED
            if not source.options.rater:
                source.findings.note(
                    f"No field names the rater, so these reads are stored as one rater's, “{UNNAMED}”."
                )
        for name, cell in given.items():
            key, _, part = name.removeprefix("answer.").partition(".")
            headings = {**record.headings, "value": source.columns[name]}
            yield Record(record.row, read | {"question": key, "part": part, "value": cell}, headings)
        for key, outcome in re.findall(r"([\w-]+): (\w+)", record.cells.get("failures", "")):
            yield Record(record.row, read | {"question": key, "value": "", "outcome": outcome}, record.headings)


LAYOUT = Layout(
    title="REDCap: an export of data, as items and reads",
    headings=frozenset(["record_id", "redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance"]),
    choose_columns=choose_columns,
    items=items,
    reads=reads,
    meanings=meanings,
)
