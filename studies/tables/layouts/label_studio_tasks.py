"""The tasks of a Label Studio JSON export, read into plain values."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from studies.files.faults import BadFile, quoted
from studies.kinds.spans import SAYS_NOTHING
from studies.tables.cells import as_text, structure_in
from studies.tables.source import Record, Source

DATA = "data."
#: By a result's type, the key of its value.
WHOLE_TASK = {"choices": "choices", "rating": "rating", "number": "number", "textarea": "text"}
SPANS = "labels"


@dataclass
class Region:
    start: int
    end: int
    #: Label Studio leaves it out for some projects.
    quote: str | None
    labels: list[str]
    #: The name of the tag that shows the text, which need not be the name of its data.
    shown_in: str
    #: By control: its type, and what it says of this region.
    details: dict[str, tuple[str, list[str]]] = field(default_factory=dict)


@dataclass
class Annotation:
    rater: str
    is_prediction: bool
    seconds: str
    made_at: str
    #: By control: its type, and its values.
    values: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    regions: dict[str, list[Region]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Task:
    record: Record
    annotations: list[Annotation]


def tasks_in(source: Source) -> Iterator[Task]:
    """Notes what has no place here."""
    for record in source.records():
        annotations = []
        for given in _objects(record, "annotations"):
            if given.get("was_cancelled") or given.get("skipped"):
                source.findings.note("An annotator skipped the task. Skips are not carried over.", record.row)
                continue
            if given.get("ground_truth"):
                source.findings.note("An annotation that is starred as ground truth is a read, and no key.", record.row)
            if given.get("parent_prediction") or given.get("parent_annotation"):
                source.findings.note(
                    "An annotation began as a copy of a prediction or of another, so it is no independent read.",
                    record.row,
                )
            _note_reviews(source, record, given)
            made = Annotation(
                _annotator(given), False, as_text(given.get("lead_time")), as_text(given.get("created_at"))
            )
            annotations.append(_filled(source, record, made, given))
        for given in _objects(record, "predictions"):
            made = Annotation(as_text(given.get("model_version")).strip() or "predictions", True, "", "")
            annotations.append(_filled(source, record, made, given))
        if len(_objects(record, "predictions")) < len(structure_in(record.cells.get("predictions", "")) or ()):
            source.findings.note("The export has only the ids of predictions, so they are left out.", record.row)
        if structure_in(record.cells.get("drafts", "")):
            source.findings.note("Drafts, which nobody submitted, are not carried over.", record.row)
        yield Task(record, annotations)


def _note_reviews(source: Source, record: Record, annotation: dict[str, Any]) -> None:
    if annotation.get("last_action") == "rejected":
        source.findings.note("A reviewer rejected an annotation. It is a read like any other.", record.row)
    if annotation.get("reviews"):
        source.findings.note("Reviews of annotations are not carried over.", record.row)


def _objects(record: Record, name: str) -> list[dict[str, Any]]:
    """Some exports give only the predictions' ids."""
    found = structure_in(record.cells.get(name, ""))
    return [one for one in found if isinstance(one, dict)] if isinstance(found, list) else []


def _annotator(annotation: dict[str, Any]) -> str:
    who = annotation.get("completed_by", annotation.get("created_username"))
    name = as_text((who.get("email") or who.get("id")) if isinstance(who, dict) else who).strip()
    name = name.removesuffix(".0")
    return f"Annotator {name}".strip() if name.isdecimal() or not name else name


def _filled(source: Source, record: Record, annotation: Annotation, given: dict[str, Any]) -> Annotation:
    results = given.get("result") or []
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        raise BadFile("An annotation's result is not a list of objects.", record.row)
    regions: dict[str, Region] = {}
    # What a control says of a region has the region's id, whatever its shape.
    region_ids = {as_text(one.get("id")) for one in results if as_text(one.get("type")) not in WHOLE_TASK} - {""}
    said: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    # A region's own labels first, since its details may stand before them.
    for result in sorted(results, key=lambda result: result.get("type") != SPANS):
        control, type_, value = as_text(result.get("from_name")), as_text(result.get("type")), result.get("value")
        value = value if isinstance(value, dict) else {}
        in_a_region = as_text(result.get("id")) in region_ids or not value.keys().isdisjoint(("start", "x", "points"))
        if result.get("meta"):
            source.findings.note("What was noted under a region's “meta” is not carried over.", record.row)
        ends = [as_text(value.get(name)).removesuffix(".0") for name in ("start", "end")]
        if type_ == SPANS and all(end.isascii() and end.isdecimal() and len(end) < 10 for end in ends):
            quote = value["text"] if isinstance(value.get("text"), str) else None
            labels = list(map(_span_label, _texts(value.get(SPANS))))
            region = Region(int(ends[0]), int(ends[1]), quote, labels, as_text(result.get("to_name")))
            regions[as_text(result.get("id"))] = region
            annotation.regions[control].append(region)
        elif type_ in WHOLE_TASK and not in_a_region and result.get("item_index") is None:
            if (values := _answers(type_, value)) and (type_, values) not in said[control]:
                said[control].append((type_, values))
        elif type_ in WHOLE_TASK and (owner := regions.get(as_text(result.get("id")))):
            owner.details[control] = type_, _answers(type_, value)
        else:
            named = f" of {quoted(control)}" if control else ""
            source.findings.note(f"Results{named} of the type {quoted(type_)} are not carried over.", record.row)
    for control, answers in said.items():
        if len(answers) == 1:
            annotation.values[control] = answers[0]
        else:
            source.findings.note(f"An annotation has several answers to {quoted(control)}. None is kept.", record.row)
    return annotation


def _span_label(label: str) -> str:
    """Marked words that are labelled None are not the answer “Nothing to mark”."""
    return f"{label.strip()} (label)" if label.strip().casefold() in SAYS_NOTHING else label


def _answers(type_: str, value: dict[str, Any]) -> list[str]:
    texts = _texts(value.get(WHOLE_TASK[type_]))
    return [text.removesuffix(".0") for text in texts] if type_ == "rating" else texts


def _texts(value: Any) -> list[str]:
    """A nested choice is a path."""
    values = value if isinstance(value, list) else [value]
    texts = (" > ".join(map(as_text, one)) if isinstance(one, list) else as_text(one) for one in values)
    return [text for text in texts if text.strip()]
