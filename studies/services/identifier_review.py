"""A coordinator's decisions on likely identifiers: redact, clear, or flag again."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator.accounts.models import User
from studies.errors import Conflict
from studies.models import Finding, Item, ModelCall, Read, Study
from studies.services import events, identifiers, marks
from studies.services.identifiers import BATCH, Where
from studies.services.locks import lock_members, lock_study
from studies.tables.formats.base import batches
from studies.text.identifiers import Found, Kind
from studies.text.redaction import Redaction

SEEN_BY_RATERS = (Finding.Field.TEXT, Finding.Field.PROMPT, Finding.Field.OPTION)
CONTEXT = 70

_READS = Read.objects.filter(item=OuterRef("item")).exclude(state=Read.State.SKIPPED)
FIXED = Q(Exists(_READS), field__in=SEEN_BY_RATERS)
"""Findings that can't be redacted, since a read rests on the text as it stands."""


@dataclass(frozen=True)
class InContext:
    finding: Finding
    before: str
    found: str
    after: str
    fixed: bool

    @property
    def kind(self) -> str:
        return Kind(self.finding.kind).words


class Redacted(NamedTuple):
    findings: int
    fixed: int
    """Left as they were, because their items have been read."""


def in_context(findings: Iterable[Finding]) -> list[InContext]:
    """Leaves out any whose text has changed since, and scans that again."""
    shown = list(findings)
    identifiers.scan_items(Item.objects.filter(pk__in={finding.item_id for finding in shown}))
    current = Finding.objects.filter(pk__in=[finding.pk for finding in shown])
    fixed = set(current.filter(FIXED).values_list("pk", flat=True))
    by_id = current.select_related("item__case", "item__arm").in_bulk()
    rows = []
    for finding in (by_id[each.pk] for each in shown if each.pk in by_id):
        text, start, end = identifiers.texts_of(finding.item)[_where(finding)], finding.start, finding.end
        before = "…" * (start > CONTEXT) + text[max(start - CONTEXT, 0) : start]
        after = text[end : end + CONTEXT] + "…" * (end + CONTEXT < len(text))
        rows.append(InContext(finding, before, text[start:end], after, finding.pk in fixed))
    return rows


def clear(study: Study, findings: QuerySet[Finding], by: User | None) -> int:
    """Records that these identify nobody. An item may go to any endpoint once all its findings are dealt with."""
    return _set_cleared(study, findings, by, True, "cleared likely identifiers")


def flag_again(study: Study, findings: QuerySet[Finding], by: User | None) -> int:
    return _set_cleared(study, findings, by, False, "flagged cleared identifiers again")


def redact(study: Study, findings: QuerySet[Finding], by: User | None) -> Redacted:
    """Replaces each with its kind in brackets, for good. It works in short batches, so that submits go on."""
    chosen: dict[int, set[int]] = defaultdict(set)
    for item, pk in (identifiers.findings_of(study) & findings).order_by("item").values_list("item", "pk"):
        chosen[item].add(pk)
    results = [_redact_batch(study, dict(batch), by) for batch in batches(chosen.items(), BATCH)]
    return Redacted(sum(result.findings for result in results), sum(result.fixed for result in results))


@transaction.atomic
def _set_cleared(study: Study, findings: QuerySet[Finding], by: User | None, cleared: bool, action: str) -> int:
    lock_study(study)
    changing = (identifiers.findings_of(study) & findings).exclude(cleared=cleared)
    rows = list(changing.values_list("item", "kind"))
    if rows:
        changing.update(cleared=cleared)
        _log(study, by, action, rows)
    return len(rows)


@transaction.atomic
def _redact_batch(study: Study, chosen: dict[int, set[int]], by: User | None) -> Redacted:
    lock_study(study)
    lock_members(study)  # so that nobody is given an item between the look at its reads and the change
    if study.jobs.filter(kind="run", lease_until__gt=timezone.now()).exists():
        raise Conflict("A model is reading this study's items. Pause its run, or wait for it, and then redact.")
    locking = Item.objects.filter(pk__in=chosen).select_for_update(no_key=True).order_by("pk")
    items = list(locking)
    identifiers.scan_items(Item.objects.filter(pk__in=chosen))  # A finding in a text that has changed goes here.
    findings = Finding.objects.filter(item__in=items)
    fixed = {pk for item, pk in findings.filter(FIXED).values_list("item", "pk") if pk in chosen[item]}
    by_text: dict[tuple[int, Where], list[Finding]] = defaultdict(list)
    for finding in findings:
        by_text[finding.item_id, _where(finding)].append(finding)

    done: list[Finding] = []
    for item in items:
        wanted = chosen[item.pk] - fixed
        texts = identifiers.texts_of(item)
        gone = [f for where in texts for f in _redact_text(item, where, texts[where], by_text[item.pk, where], wanted)]
        if gone:
            item.save(update_fields=[*identifiers.SCANNED, "sentences"])
            done += gone
    if done:
        identifiers.record_scans(items)
        _erase_trials({finding.item_id for finding in done if finding.field in SEEN_BY_RATERS})
        marks.mark_study(study)
        _log(study, by, "redacted likely identifiers", [(finding.item_id, finding.kind) for finding in done])
    return Redacted(len(done), len(fixed))


def _redact_text(item: Item, where: Where, text: str, findings: list[Finding], wanted: set[int]) -> list[Finding]:
    """Changes one text of the item in memory, moves the findings that stay, and returns those that went."""
    going = [finding for finding in findings if finding.pk in wanted]
    if not going:
        return []
    sentences = item.sentences if where.field == Finding.Field.TEXT else []
    redaction = Redaction(text, [Found(each.start, each.end, Kind(each.kind)) for each in going], sentences)
    if sentences:
        item.sentences = [list(redaction.moved(start, end)) for start, end in sentences]
    if where.field == Finding.Field.OPTION:
        item.options = [o | {"label": redaction.text} if o["code"] == where.name else o for o in item.options]
    elif where.field == Finding.Field.ATTRIBUTE:
        item.attributes[where.name] = redaction.text
    else:
        setattr(item, where.field, redaction.text)

    staying, digest = (
        [finding for finding in findings if finding.pk not in wanted],
        identifiers.digest_of(redaction.text),
    )
    for finding in staying:
        (finding.start, finding.end), finding.digest = redaction.moved(finding.start, finding.end), digest
    Finding.objects.bulk_update(staying, ["start", "end", "digest"], batch_size=200)
    Finding.objects.filter(pk__in=[finding.pk for finding in going]).delete()
    return going


def _erase_trials(item_ids: set[int]) -> None:
    """A call that led to no read still quotes the old text. Its cost stays on record, and its reply is never reused."""
    erased = {"request": {}, "response": "", "text": "", "thinking": "", "probabilities": {}, "details": {}}
    calls = ModelCall.objects.filter(item__in=item_ids)
    calls.update(state=ModelCall.State.LOST, error="Erased, because the item was redacted.", **erased)


def _where(finding: Finding) -> Where:
    return Where(finding.field, finding.name)


def _log(study: Study, by: User | None, action: str, rows: list[tuple[int, str]]) -> None:
    """Items go by their row's number: a case id may itself be a record number."""
    kinds = Counter(Kind(kind).words for _, kind in rows)
    summary = ", ".join(f"{words}: {count}" for words, count in sorted(kinds.items()))
    events.log(study, by, action, findings=summary, items=sorted({item for item, _ in rows}))
