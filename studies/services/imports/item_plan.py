"""What a file's items would change. This reads, and never writes."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from studies.models import Item, Read, Study
from studies.services.bulk import Among
from studies.tables.faults import Fault, quoted
from studies.tables.formats.base import batches
from studies.tables.item_rows import ItemRow, comparable, facts_of, read_item, same_text, sentences_for
from studies.tables.read_rows import Target
from studies.tables.report import Counts
from studies.tables.source import FLOAT_ID, CellFault, ItemKey, Record, Source

FIELDS = (
    *("text", "prompt", "options", "sentences", "types"),
    *("keys", "attributes", "feedback", "cluster", "use", "cohort"),
)
SEEN_BY_RATERS = frozenset({"text", "prompt", "options", "sentences", "types"})
PURGED = "This case was purged, so nothing more can be imported for it."
KEPT_CHARACTERS = 32_000_000
ROW_OVERHEAD = 300  # what a row's own objects weigh, in characters
_BY_NAME = {"keys": "key", "types": "type", "attributes": "attr"}
_COLUMNS = {"feedback": "item.feedback", "cohort": "item.cohort"}


def _folded(arm: str) -> str:
    return unicodedata.normalize("NFKC", arm).casefold().rstrip(".")


class StoredItems:
    """The ids of a study's live items, by case, arm and variant."""

    def __init__(self, study: Study) -> None:
        self.live = study.items.live()
        rows = self.live.values_list("case__name", "arm__name", "variant", "pk")
        self.ids = {ItemKey(case, arm, variant): pk for case, arm, variant, pk in rows.iterator(10_000)}
        self.purged = set((study.parent or study).cases.exclude(purged_at=None).values_list("name", flat=True))
        arms = [*study.arms.values_list("name", flat=True), *(arm.name for arm in study.spec.arms)]
        self._arms = {_folded(name): name for name in ["baseline", *arms]} | {name: name for name in arms}

    def spelt_as_stored(self, key: ItemKey) -> ItemKey:
        """`Baseline.` is the arm `baseline`. A new arm keeps the spelling that it first has."""
        arm = self._arms.get(key.arm) or self._arms.setdefault(_folded(key.arm), key.arm)
        return key if arm == key.arm else key._replace(arm=arm)

    def fields(self, keys: list[ItemKey]) -> dict[ItemKey, dict[str, Any]]:
        wanted = {self.ids[key]: key for key in keys if key in self.ids}
        return {wanted[row["pk"]]: row for row in Item.objects.filter(Among("pk", wanted)).values("pk", *FIELDS)}


class ItemPlan:
    """Holds only `KEPT_CHARACTERS` of the file: `new_rows` reads the rest again, so memory doesn't grow with it."""

    def __init__(
        self, study: Study, source: Source, stored: StoredItems, records: Callable[[Source], Iterator[Record]]
    ) -> None:
        self.counts = Counts()
        self.conflicts: list[Fault] = []
        self.updates: dict[int, dict[str, Any]] = {}
        self.targets: dict[ItemKey, Target] = {}
        self._study, self._source, self._stored, self._records = study, source, stored, records
        self._new: dict[int, ItemKey] = {}
        self._kept: dict[int, tuple[int, dict[str, Any]]] = {}
        self._room = KEPT_CHARACTERS
        self._seen: dict[ItemKey, tuple[int, bytes]] = {}
        self._cases_by_content: dict[bytes, str] | None = None
        self._last_number = 0

    def check(self, on_batch: Callable[[int], None], keep_targets: bool) -> None:
        for batch in batches(enumerate(self._records(self._source)), 500):
            keys = {}
            for index, record in batch:
                with suppress(CellFault):  # It is reported below, in the order of the rows.
                    keys[index] = self._key(record)
            stored = self._stored.fields(list(keys.values()))
            for index, record in batch:
                try:
                    key = keys.get(index) or self._key(record)
                    row = read_item(self._source, record, stored.get(key))
                    if self._is_new(record, ItemRow(row.row, key, row.fields), stored.get(key)):
                        self._new[index] = key
                        self._room -= ROW_OVERHEAD + sum(map(len, record.cells.values()))
                        if self._room >= 0:
                            self._kept[index] = record.row, row.fields
                        if keep_targets:
                            facts = facts_of(row.fields | {"sentences": sentences_for(self._source, row.fields)})
                            self.targets[key] = Target(key, facts, row.fields.get("use", Item.Use.STUDY))
                except CellFault as fault:
                    self._source.report(record, fault)
            on_batch(len(batch))

    def new_rows(self) -> Iterator[ItemRow]:
        again = (
            (index, (record.row, read_item(self._source, record).fields))
            for index, record in enumerate(self._records(self._source) if len(self._kept) < len(self._new) else ())
            if index in self._new and index not in self._kept
        )
        for index, (row, fields) in chain(self._kept.items(), again):
            yield ItemRow(row, self._new[index], fields | {"sentences": sentences_for(self._source, fields)})

    @cached_property
    def _ids_are_floats(self) -> bool:
        """Whether every case is written like 12.0, as pandas leaves a column of ids. Our own exports are exact."""
        for record in self._records(self._source):
            if "sentences.offsets" in record.cells or not FLOAT_ID.fullmatch(record.cells["case"].strip()):
                return False
        self._source.findings.note("Cases such as 12.0 were taken as 12.")
        return True

    def _key(self, record: Record) -> ItemKey:
        """Without a case column, an item is known by what raters see, and a new one takes the next number."""
        key = self._stored.spelt_as_stored(record.item_key())
        if "case" in record.cells:
            is_float = FLOAT_ID.fullmatch(key.case) and key not in self._stored.ids and self._ids_are_floats
            return key._replace(case=key.case[:-2]) if is_float else key
        if self._cases_by_content is None:
            rows = self._stored.live.values("case__name", "arm__name", "variant", "text", "prompt", "options")
            self._cases_by_content = {
                _content(row["arm__name"], row["variant"], row): row["case__name"] for row in rows.iterator()
            }
            names = self._study.items.exclude(state=Item.State.HIDDEN).values_list("case__name", flat=True)
            self._last_number = max((int(name) for name in names.iterator() if name.isdecimal()), default=0)
        content = _content(key.arm, key.variant, read_item(self._source, record).fields)
        if content not in self._cases_by_content:
            self._last_number += 1
            self._cases_by_content[content] = str(self._last_number)
        return key._replace(case=self._cases_by_content[content])

    def _is_new(self, record: Record, row: ItemRow, stored: dict[str, Any] | None) -> bool:
        findings, digest = self._source.findings, _digest(row.fields)
        if not record.cells.get("arm", "-").strip():  # Merged cells leave all but their first row empty.
            findings.note("An empty arm was taken as the baseline.", row.row)
        if row.key in self._seen:
            first_row, first_digest = self._seen[row.key]
            if digest != first_digest:
                raise CellFault("case", f"Row {first_row} has {row.key} too. Give each its own case, arm or variant.")
            findings.note("The same item stands in an earlier row, and is imported once.", row.row)
            self.counts.unchanged += 1
            return False
        self._seen[row.key] = row.row, digest
        if row.key.case in self._stored.purged and (stored is None or _changes(row.fields, stored)):
            self.counts.conflicting += 1
            self.conflicts.append(Fault(row.row, record.heading("case"), PURGED))
            return False
        if stored is None:
            if "sample" in row.fields and self._stored.ids:
                raise CellFault("sample.chance", "A recorded sample can be imported only into a study without items.")
            self.counts.new += 1
            if "text" not in row.fields:
                findings.note("Items without a text are imported, and offered to no rater.", row.row)
            return True
        changes = _changes(row.fields, stored)
        obstacle = self._obstacle(row, changes, stored) if changes else ""
        if not changes:
            self.counts.unchanged += 1
        elif self._source.options.conflicts == "update" and not obstacle:
            self.counts.updated += 1
            if "text" in changes:
                changes["sentences"] = sentences_for(self._source, row.fields)
            self.updates[stored["pk"]] = changes
        else:
            self.counts.conflicting += 1
            column = _first_column(changes, stored)
            cause = f"The study already has {row.key}, and its {column} differs. {obstacle}"
            self.conflicts.append(Fault(row.row, record.heading(column), cause.strip()))
        return False

    def _obstacle(self, row: ItemRow, changes: dict[str, Any], stored: dict[str, Any]) -> str:
        """Why the stored item can't be updated, if it can't."""
        if changes.keys() & {"use", "cohort"}:
            return "To change its use or cohort, retire the item and import it again."
        if not changes.keys() & SEEN_BY_RATERS or only_gains_its_text(changes, stored):
            return ""
        if has_been_read(stored["pk"]):
            return "It has been read, so what raters see is fixed. Import it as another variant, or retire it."
        if self._study.state == Study.State.OPEN:
            return "Pause the study to change what raters see."
        if missing := stored["keys"].keys() - row.fields.get("keys", {}).keys():
            return f"Give its key for {quoted(min(missing))} again too, since the key rests on what raters see."
        return ""


def only_gains_its_text(changes: dict[str, Any], stored: dict[str, Any]) -> bool:
    return not stored["text"] and not changes.keys() & {"options", "types"}


def has_been_read(*item_ids: int) -> bool:
    unread = (Read.State.SKIPPED, Read.State.HIDDEN)
    return Read.objects.filter(item__in=item_ids).exclude(state__in=unread).exists()


def _changes(given: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    """The fields that would change. What the file leaves empty stays as it is."""
    changes = {}
    for name in given.keys() & FIELDS:
        value = given[name]
        if name in _BY_NAME:
            value = stored[name] | value
        if name == "sentences":
            same = same_text(*("\n".join(f["text"][start:end] for start, end in f[name]) for f in (given, stored)))
            value = stored[name] if same and same_text(given["text"], stored["text"]) else value
        if not (same_text(value, stored[name]) if name in ("text", "prompt") else value == stored[name]):
            changes[name] = value
    if "sentences" in changes and given["text"] != stored["text"]:
        changes["text"] = given["text"]  # Offsets count the characters of the text that they came with.
    return changes


def _first_column(changes: dict[str, Any], stored: dict[str, Any]) -> str:
    name = next(name for name in FIELDS if name in changes)
    if name in _BY_NAME:
        entry = next(entry for entry, value in changes[name].items() if stored[name].get(entry) != value)
        return f"{_BY_NAME[name]}.{entry}"
    if name == "options":
        return next((f"option_{option['code']}" for option in changes[name] if option not in stored[name]), "option_a")
    return _COLUMNS.get(name, name)


def _content(arm: str, variant: str, fields: Mapping[str, Any]) -> bytes:
    texts = [comparable(fields.get(name, "")) for name in ("text", "prompt")]
    return _digest([arm, variant, *texts, [option["label"] for option in fields.get("options", ())]])


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).digest()
