"""Ending a read: submit, skip, and correcting a recent one. Each is one transaction, and none touches the broker."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotator.prepared import prepared, update
from studies.errors import Conflict, Invalid
from studies.kinds import Given
from studies.kinds.text import clean_text
from studies.models import Membership, Place, Purpose, Read, Study
from studies.services import answers, claims, drafts, escalation, events, leases, marks, trust
from studies.services.locks import lock_item

RECENT_READS = 10
CONFIDENCE = range(1, 6)
REVISABLE = (Purpose.PLANNED, Purpose.EXTRA, Purpose.REPEAT, Purpose.CHECK)
SET_AT_THE_END = (
    *("state", "lease_until", "draft", "seconds", "excluded"),
    *("confidence", "comment", "submitted_at", "skip_reason"),
)


@dataclass(frozen=True)
class Submission:
    answers: Any
    """By question key, as the client sent them."""
    confidence: int | None = None
    comment: str = ""
    """For an adjudication, the reason for the decision."""
    seconds: float | None = None


def clean_note(name: str, raw: Any) -> str:
    try:
        return clean_text(raw).strip()
    except Invalid as fault:
        raise Invalid(fields={name: str(fault)}) from None


@transaction.atomic
def submit(member: Membership, read: Read, submission: Submission) -> bool:
    """Stores the read, and returns whether it counts. The same answers again store nothing; others are a `Conflict`.

    A read that lost its place takes a free one if there is one. Otherwise it is kept, marked late.
    """
    drafts.lock_read(member, read)
    if read.state == Read.State.SUBMITTED:
        given = _validate(read, submission)
        if given != answers.stored_answers(read) and given != answers.stored_answers(read, revision=1):
            raise Conflict("This read was already submitted with other answers. Correct it instead.")
        return _counts(read)
    drafts.require_under_way(read)
    if member.state == Membership.State.WITHDRAWN:
        raise Conflict("You have been withdrawn from this study, so this read is not stored.")
    given = _validate(read, submission)
    drafts.note_time(read, submission.seconds)
    _lock_for_escalation(read)
    if not _has_place(read):
        read.excluded = Read.Excluded.LATE
    read.confidence, read.comment = submission.confidence, clean_note("comment", submission.comment)
    read.submitted_at = timezone.now()
    _end(read, Read.State.SUBMITTED)
    answers.store(read, given)
    _follow_up(member, read)
    return _counts(read)


@transaction.atomic
def skip(member: Membership, read: Read, reason: str = "") -> None:
    """Frees the place for someone else. The item is never offered to this clinician again."""
    reason = clean_note("reason", reason)
    drafts.lock_read(member, read)
    if read.state == Read.State.SKIPPED:
        return
    drafts.require_under_way(read)
    _lock_for_escalation(read)
    read.skip_reason = reason
    _end(read, Read.State.SKIPPED)
    leases.free_places([read])
    if read.purpose in escalation.FURTHER:
        escalation.escalate(read.study, read.item)


def recent_reads(member: Membership) -> list[Read]:
    """The reads that the clinician may still correct, newest first."""
    if member.study.state == Study.State.CLOSED or member.state != Membership.State.ACTIVE:
        return []
    mine = Read.objects.submitted().filter(rater=member.rater_id, purpose__in=REVISABLE, claimed_at__isnull=False)
    # Listing a first go beside its hidden repeat would give the repeat away, and an adjudication is final.
    later = Read.objects.filter(item=OuterRef("item"))
    repeated = later.filter(rater=member.rater_id, repeat__gt=OuterRef("repeat"))
    adjudicated = later.filter(purpose=Purpose.ADJUDICATION, state__in=[Read.State.HELD, Read.State.SUBMITTED])
    newest = mine.select_related("item__arm", "study").order_by("-submitted_at")
    marked = newest.annotate(final=Exists(repeated) | Exists(adjudicated))
    return [read for read in marked[:RECENT_READS] if not read.final and read.item.text]  # type: ignore[attr-defined]


@transaction.atomic
def revise(member: Membership, read: Read, submission: Submission) -> None:
    """Stores other answers as a new revision. Earlier revisions stay, and so do the answers of locked stages."""
    drafts.lock_read(member, read)
    _lock_for_escalation(read)
    if read not in recent_reads(member):
        raise Conflict(f"Only your last {RECENT_READS} reads can be corrected, and this one no longer can.")
    given = _validate(read, submission)
    read.confidence, read.comment = submission.confidence, clean_note("comment", submission.comment)
    if given != answers.stored_answers(read):
        read.answers.update(current=False)
        read.revision += 1
        answers.store(read, given)
        events.log(read.study, None, "a clinician corrected a read", rater=str(member.rater), read=str(read.pk))
        _follow_up(member, read)
    read.save(update_fields=["confidence", "comment", "revision"])


def _validate(read: Read, submission: Submission) -> dict[str, Given]:
    faults = {}
    if submission.confidence is not None and submission.confidence not in CONFIDENCE:
        faults["confidence"] = "must be from 1 to 5."
    comment = clean_note("comment", submission.comment)
    if read.purpose == Purpose.ADJUDICATION and not comment:
        faults["comment"] = "give the reason for your decision."
    try:
        given = answers.validate(read, submission.answers)
    except Invalid as fault:
        raise Invalid(fields=fault.fields | faults) from None
    if faults:
        raise Invalid(fields=faults)
    if read.purpose == Purpose.ADJUDICATION:
        return {key: replace(answer, reason=comment) for key, answer in given.items()}
    return given


def _has_place(read: Read) -> bool:
    if read.state == Read.State.HELD:
        return read.purpose not in leases.NEEDS_A_PLACE or bool(_places_of(read=read.pk)) or claims.retake_place(read)
    if Study.objects.filter(pk=read.study_id, state=Study.State.CLOSED).exists():
        return False
    return read.purpose not in leases.NEEDS_A_PLACE or claims.retake_place(read)


@prepared
def _places_of(read: UUID) -> QuerySet[Place, int]:
    return Place.objects.filter(read=read).values_list("pk", flat=True)


def _end(read: Read, state: Read.State) -> None:
    read.state, read.lease_until, read.draft = state, None, {}
    update(read, *SET_AT_THE_END)


def _counts(read: Read) -> bool:
    return not read.excluded and read.purpose != Purpose.PRACTICE


def _escalates(read: Read) -> bool:
    return read.purpose in leases.NEEDS_A_PLACE and any(question.escalate for question in read.study.spec.questions)


def _lock_for_escalation(read: Read) -> None:
    """Without this, the last two reads of an item could each miss the other, and its split go unseen."""
    if _escalates(read):
        lock_item(read.item)


def _follow_up(member: Membership, read: Read) -> None:
    marks.mark_read(read)
    if _escalates(read):
        escalation.escalate(read.study, read.item)
    if read.purpose == Purpose.CHECK:
        trust.pause_if_below_mark(member)
