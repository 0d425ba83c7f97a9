"""Writing an import's rows where nobody sees them, and then publishing or discarding them all at once."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID, uuid4

from django.db import connection, transaction
from django.db.models import QuerySet

from studies.models import Answer, Arm, Case, Item, Job, Rater, Read, Sample, Study
from studies.services import identifiers
from studies.services.imports.bulk import insert_values
from studies.services.imports.item_plan import SEEN_BY_RATERS, has_been_read
from studies.services.imports.plan import Plan
from studies.services.locks import lock_members
from studies.spec import BASELINE
from studies.tables.formats.base import batches
from studies.tables.item_rows import ItemRow
from studies.tables.read_rows import ReadRow

# Rows a transaction. On SQLite a submit waits for at most one of these.
BATCH = 400


class Outdated(Exception):
    """The study has changed since the file was checked against it."""


class HiddenRows:
    """`fence` is called within each transaction with the rows written, and raises if the job is no longer ours."""

    def __init__(self, study: Study, job: Job, plan: Plan, fence: Callable[[int], None]) -> None:
        self._study, self._job, self._plan, self._fence = study, job, plan, fence
        self._item_ids = dict(plan.stored.ids)
        self._others_are_reading = Study.objects.filter(state=Study.State.OPEN).exists()
        self._specs = {question.key: question for question in study.spec.questions}
        self._samples: list[Sample] = []
        self._questions = {
            key: (pk, version) for key, pk, version in study.questions.values_list("key", "pk", "version")
        }

    def write(self) -> None:
        for items in batches(self._plan.items.new_rows() if self._plan.items else (), BATCH):
            with self._turn(len(items)):
                self._write_items(items)
        for reads in batches(self._plan.reads.new if self._plan.reads else (), BATCH):
            with self._turn(len(reads)):
                self._write_reads(reads)

    @contextmanager
    def _turn(self, rows: int) -> Iterator[None]:
        """One transaction. SQLite's writers poll for its lock, so a submit gets in only if there is a gap after it."""
        with transaction.atomic():
            began = time.monotonic()
            self._fence(rows)
            yield
        if connection.vendor == "sqlite" and self._others_are_reading:
            time.sleep(time.monotonic() - began)

    def publish(self) -> None:
        """Call it in a transaction, with the study locked. A twin published meanwhile makes the database refuse."""
        self._job.items.filter(state=Item.State.HIDDEN).update(state=Item.State.LIVE)
        self._job.reads.filter(state=Read.State.HIDDEN).update(state=Read.State.SUBMITTED)
        Sample.objects.bulk_create(self._samples)
        if self._plan.reads:
            if self._plan.reads.new and self._job.reads.exclude(item__state=Item.State.LIVE).exists():
                raise Outdated
            self._add_answers(self._plan.reads.additions)
        if self._plan.items and self._plan.items.updates:
            self._update_items(self._plan.items.updates)

    def _add_answers(self, additions: list[tuple[UUID, ReadRow]]) -> None:
        """These can't be written ahead, since their reads are already visible."""
        by_asked: dict[tuple[tuple[str, int], ...], list[UUID]] = defaultdict(list)
        for batch in batches(additions, BATCH):
            insert_values(Answer, [answer for read_id, row in batch for answer in self._answers(read_id, row)])
            for read_id, row in batch:
                by_asked[tuple((row.fields["asked"] | self._asked(row)).items())].append(read_id)
        for asked, read_ids in by_asked.items():
            for ids in batches(read_ids, BATCH):
                Read.objects.filter(pk__in=ids).update(asked=dict(asked))

    def _asked(self, row: ReadRow) -> dict[str, int]:
        return {key: self._questions[key][1] for key in row.answers}

    def _update_items(self, updates: dict[int, dict[str, Any]]) -> None:
        lock_members(self._study)
        for pk, changes in updates.items():
            item = Item.objects.filter(pk=pk)
            # A text may be added to an item that was read without one; nothing else that raters see may change.
            if changes.keys() & SEEN_BY_RATERS and has_been_read(pk):
                item = item.filter(text="")
            if not item.update(**changes):
                raise Outdated
        for batch in batches(updates, BATCH):  # Now, or the scan of the old text would vouch for the new.
            identifiers.scan_items(Item.objects.filter(pk__in=batch))

    def _write_items(self, rows: list[ItemRow]) -> None:
        owner = self._study.parent or self._study
        cases = _ids(owner.cases.all(), {row.key.case: {} for row in rows}, study_id=owner.pk)
        arms = _ids(self._study.arms.all(), {row.key.arm: {} for row in rows}, study_id=self._study.pk)
        places = [
            {"case_id": cases[row.key.case], "arm_id": arms[row.key.arm], "variant": row.key.variant} for row in rows
        ]
        items: list[dict[str, Any]] = [row.fields | place for row, place in zip(rows, places, strict=True)]
        samples = [item.pop("sample", None) for item in items]
        insert_values(Item, items, study_id=self._study.pk, job_id=self._job.pk, state=Item.State.HIDDEN.value)
        ids = self._job.items.order_by("-pk").values_list("pk", flat=True)[: len(rows)]
        for row, sample, pk in zip(rows, samples, sorted(ids), strict=True):
            self._item_ids[row.key] = pk
            if sample:
                self._samples.append(Sample(item_id=pk, **sample))

    def _write_reads(self, rows: list[ReadRow]) -> None:
        assert self._plan.reads is not None
        types = {row.key.rater: {"type": self._plan.reads.rater_types[row.key.rater]} for row in rows}
        raters = _ids(self._study.raters.filter(user=None), types, study_id=self._study.pk)
        reads, answers = [], []
        for row in rows:
            key, read_id = row.key, uuid4()
            who = {"id": read_id, "item_id": self._item_ids[key.item], "rater_id": raters[key.rater]}
            reads.append(row.fields | who | {"purpose": key.purpose, "repeat": key.repeat, "asked": self._asked(row)})
            answers += self._answers(read_id, row)
        insert_values(Read, reads, study_id=self._study.pk, job_id=self._job.pk, state=Read.State.HIDDEN.value)
        insert_values(Answer, answers)

    def _answers(self, read_id: UUID, row: ReadRow) -> list[dict[str, Any]]:
        return [
            {
                "read_id": read_id,
                "question_id": self._questions[key][0],
                "outcome": given.outcome,
                "value": self._specs[key].collect(given.cells) if given.cells else None,
                "reason": given.reason,
                "scores": given.scores,
                "positions": given.positions,
                "probabilities": given.probabilities,
            }
            for key, given in row.answers.items()
        ]


def _ids(rows: QuerySet[Any], wanted: dict[str, dict[str, str]], **common: Any) -> dict[str, int]:
    """The ids of the cases, arms or raters with these names. Those that are missing are made."""
    named = rows.filter(name__in=wanted).values_list("name", "pk")
    found = dict(named)
    if missing := [{"name": name, **fields} for name, fields in wanted.items() if name not in found]:
        insert_values(rows.model, missing, unless_there=True, **common)
        found = dict(named.all())
    if len(found) < len(wanted):  # A member has just been given one of these names as a pseudonym.
        raise Outdated
    return found


def discard_hidden(job: Job, fence: Callable[[int], None] = lambda rows: None) -> None:
    """Removes what an import wrote and didn't publish, with the cases, arms and raters that nothing else uses."""
    declared = [BASELINE, *(arm.name for arm in job.study.spec.arms)]
    while reads := dict(job.reads.filter(state=Read.State.HIDDEN).values_list("pk", "rater")[:BATCH]):
        with transaction.atomic():
            fence(0)
            Answer.objects.filter(read__in=reads).delete()
            Read.objects.filter(pk__in=reads).delete()
            Rater.objects.filter(pk__in=set(reads.values()), user=None, identity="", reads=None).delete()
    while items := list(job.items.filter(state=Item.State.HIDDEN).values_list("pk", "case", "arm")[:BATCH]):
        ids, cases, arms = zip(*items, strict=True)
        with transaction.atomic():
            fence(0)
            Item.objects.filter(pk__in=ids).delete()
            Case.objects.filter(pk__in=cases, items=None, purged_at=None).delete()
            Arm.objects.filter(pk__in=set(arms), items=None).exclude(name__in=declared).delete()
