"""What a file's reads would change. This reads, and never writes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.crypto import salted_hmac

from studies.kinds import ItemFacts
from studies.models import Answer, Purpose, Rater, Read, Study
from studies.services.bulk import Among
from studies.services.imports.item_plan import PURGED, StoredItems
from studies.services.raters import group_names
from studies.spec import RESERVED_NAMES
from studies.tables.faults import Fault, listed, quoted
from studies.tables.formats.base import batches
from studies.tables.item_rows import facts_of, same_text
from studies.tables.read_rows import AnswerRow, ReadGatherer, ReadKey, ReadRow, Target
from studies.tables.report import Counts
from studies.tables.source import EMAIL, FLOAT_ID, CellFault, ItemKey, Record, Source

_OTHER_VOTE: dict[str, str] = {Purpose.PLANNED: Purpose.EXTRA, Purpose.EXTRA: Purpose.PLANNED}
_FACTS = ("options", "sentences", "types")


class ReadPlan:
    """`additions` are answers for reads that an earlier file brought, as when each question has a file of its own."""

    def __init__(self, study: Study, source: Source, stored: StoredItems, new_items: dict[ItemKey, Target]) -> None:
        self.counts = Counts()
        self.conflicts: list[Fault] = []
        self.new: list[ReadRow] = []
        self.additions: list[tuple[UUID, ReadRow]] = []
        self.rater_types: dict[str, str] = {}
        self._study, self._source, self._stored, self._new_items = study, source, stored, new_items
        self._raters = {rater.name: rater for rater in study.raters.all()}
        self._panels = group_names(study)
        self._panels |= set(study.reads.submitted().exclude(cohort="").values_list("cohort", flat=True).distinct())

    def check(self, records: Iterator[Record], on_batch: Callable[[int], None]) -> None:
        gatherer = ReadGatherer(self._source, self._find_item, self._find_rater)
        for batch in batches(records, 5000):
            for record in batch:
                try:
                    gatherer.add(record)
                except CellFault as fault:
                    self._source.report(record, fault)
            on_batch(len(batch))
        self._check_names(gatherer.reads)
        self._note_unasked(gatherer.reads)
        for reads in batches(sorted(gatherer.reads.values(), key=lambda read: read.key.item), 2000):
            stored = self._stored_reads(reads)
            for read in reads:
                self._compare(read, stored, gatherer.reads)
        self.new.sort(key=lambda read: read.row)
        self.conflicts.sort(key=lambda conflict: conflict.row or 0)

    @cached_property
    def _targets(self) -> dict[ItemKey, Target]:
        @lru_cache(maxsize=1000)
        def facts(*texts: str) -> ItemFacts:
            return facts_of(dict(zip(_FACTS, map(json.loads, texts), strict=True)))

        targets, keys = dict(self._new_items), {pk: key for key, pk in self._stored.ids.items()}
        rows = self._stored.live.values_list("pk", "use", *(Cast(name, TextField()) for name in _FACTS))
        for pk, use, *texts in rows.iterator(10_000):
            if key := keys.get(pk):
                targets[key] = Target(key, facts(*texts), use)
        return targets

    def _find_item(self, key: ItemKey) -> Target:
        key = self._stored.spelt_as_stored(key)
        if target := self._targets.get(key):
            return target
        # A column of ids with a gap in it leaves pandas as 1.0, 2.0…
        if FLOAT_ID.fullmatch(key.case) and (target := self._targets.get(key._replace(case=key.case[:-2]))):
            self._source.findings.note("Cases such as 12.0 were taken as 12.")
            return target
        cause = f"The study has no item for {key}."
        if others := self._items_by_case.get(key.case.lstrip("0").casefold()):
            raise CellFault("case", f"{cause} It has {'; '.join(map(str, others[:3]))}.")
        raise CellFault("case", f"{cause} Import the items first.")

    @cached_property
    def _items_by_case(self) -> dict[str, list[ItemKey]]:
        found = defaultdict(list)
        for key in self._targets:
            found[key.case.lstrip("0").casefold()].append(key)
        return found

    def _find_rater(self, name: str, given_type: str) -> tuple[str, str]:
        if "@" in name and EMAIL.search(name):
            self._source.findings.note(
                "Raters named by email address got pseudonyms, since exports show raters' names."
            )
            name = "R" + salted_hmac(f"rater in {self._study.pk}", name.casefold(), algorithm="sha256").hexdigest()[:8]
        elif FLOAT_ID.fullmatch(name) and name[:-2] in self._raters and name not in self._raters:
            name = name[:-2]
        if name in self._panels:
            raise CellFault("rater", f"{quoted(name)} is the name of a panel or a cohort. Give the rater another.")
        if name not in self.rater_types:
            if name in self._raters:
                self.rater_types[name] = self._raters[name].type
            else:
                self.rater_types[name] = given_type or Rater.Type.CLINICIAN
        if given_type not in ("", self.rater_types[name]):
            raise CellFault(
                "rater_type", f"{quoted(name)} is a {self.rater_types[name]}, and can't be a {given_type} too."
            )
        return name, self.rater_types[name]

    def _check_names(self, reads: dict[ReadKey, ReadRow]) -> None:
        findings = self._source.findings
        taken = {*RESERVED_NAMES, *self._raters, *self.rater_types, *(panel.name for panel in self._study.spec.panels)}
        for read in reads.values():
            if (cohort := read.fields.get("cohort")) in taken:
                taken.remove(cohort)  # Once is enough.
                findings.fault(read.row, "cohort", f"{quoted(cohort)} is the name of a rater or a panel.")
        spellings = defaultdict(set)
        for name in (*self._raters, *self.rater_types):
            spellings[name.casefold().removesuffix(".0")].add(name)
        for names in spellings.values():
            if len(names) > 1 and names & self.rater_types.keys():
                findings.note(f"{listed(sorted(names))} count as different raters. If they are one, spell them alike.")

    def _note_unasked(self, reads: dict[ReadKey, ReadRow]) -> None:
        answered: dict[tuple[str, Any], set[str]] = defaultdict(set)
        for key, read in reads.items():
            answered[key.item.arm, self.rater_types[key.rater]].update(read.answers)
        for (arm, rater_type), keys in answered.items():
            if unasked := keys - {question.key for question in self._study.spec.questions_for(arm, rater_type)}:
                self._source.findings.note(
                    f"The file answers {listed(sorted(unasked))}, which the study doesn't ask of a {rater_type} in "
                    f"the arm {quoted(arm)}."
                )

    def _stored_reads(self, reads: list[ReadRow]) -> dict[ReadKey, dict[str, Any]]:
        """The stored reads of these items by the file's raters, with their answers."""
        items = {self._stored.ids[read.key.item]: read.key.item for read in reads if read.key.item in self._stored.ids}
        raters = {self._raters[read.key.rater].pk: read.key.rater for read in reads if read.key.rater in self._raters}
        if not items or not raters:
            return {}
        states = (Read.State.HELD, Read.State.SUBMITTED)
        rows = Read.objects.filter(Among("item", items), state__in=states)
        found: dict[UUID, dict[str, Any]] = {
            row["pk"]: {**row, "answers": {}}
            for row in rows.values(
                "pk", "item", "rater", "purpose", "repeat", "state", "excluded", "asked", "job__kind"
            )
            if row["rater"] in raters
        }
        if not found:
            return {}
        answers = Answer.objects.filter(Among("read__item", items), current=True)
        for read_id, key, outcome, value in answers.values_list("read", "question__key", "outcome", "value"):
            if read_id in found:
                found[read_id]["answers"][key] = outcome, value
        return {
            ReadKey(items[row["item"]], raters[row["rater"]], row["purpose"], row["repeat"]): row
            for row in found.values()
        }

    def _compare(self, read: ReadRow, stored: dict[ReadKey, dict[str, Any]], in_file: dict[ReadKey, ReadRow]) -> None:
        key, twin = read.key, stored.get(read.key)
        if key.item.case in self._stored.purged and (twin is None or read.answers.keys() - twin["answers"].keys()):
            self._conflict(read.row, "case", PURGED, _size(read))
            return
        if twin is None:
            purpose = None if "excluded" in read.fields else _OTHER_VOTE.get(key.purpose)
            other = ReadKey(key.item, key.rater, purpose, key.repeat) if purpose else None
            if key.rater in self._raters and self._raters[key.rater].user_id:
                cause = f"{quoted(key.rater)} is the pseudonym of a member here. Give the file's rater another name."
                self._conflict(read.row, "rater", cause, _size(read))
            elif other and (
                (other in stored and not stored[other]["excluded"])
                or (other in in_file and "excluded" not in in_file[other].fields and in_file[other].row < read.row)
            ):
                cause = f"There is a {other.purpose} read by {_who(key)} already."
                self._conflict(read.row, "purpose", cause, _size(read))
            else:
                self.new.append(read)
                self.counts.new += _size(read)
            return
        who = _who(key)
        if read.fields.get("excluded", twin["excluded"]) != twin["excluded"]:
            self._conflict(read.row, "excluded", f"The read by {who} is stored without this exclusion.", _size(read))
            return
        self.counts.unchanged += not read.answers
        added = {}
        for question, answer in read.answers.items():
            if question not in twin["answers"] and twin["job__kind"] == "import":
                added[question] = answer
                self.counts.new += _rows(answer)
            elif self._is_stored(question, answer, *twin["answers"].get(question, ("", None))):
                self.counts.unchanged += _rows(answer)
            else:
                cause = f"The stored read by {who} differs on {question}. Number a second read in a repeat column."
                self._conflict(answer.row, answer.column, cause, _rows(answer))
        if added:
            self.additions.append((twin["pk"], ReadRow(read.row, key, read.target, {"asked": twin["asked"]}, added)))

    def _is_stored(self, question: str, answer: AnswerRow, outcome: str, value: Any) -> bool:
        cells = {} if value is None else dict(self._study.spec.question(question).expand(value))
        return answer.outcome == outcome and all(
            same_text(cell, cells.get(part, "")) for part, cell in answer.cells.items()
        )

    def _conflict(self, row: int, column: str, cause: str, size: int) -> None:
        self.counts.conflicting += size
        self.conflicts.append(Fault(row, self._source.columns.get(column, column), cause))


def _who(key: ReadKey) -> str:
    return f"{quoted(key.rater)} on {key.item}"


def _rows(answer: AnswerRow) -> int:
    return len(answer.cells) or 1


def _size(read: ReadRow) -> int:
    return sum(map(_rows, read.answers.values())) or 1
