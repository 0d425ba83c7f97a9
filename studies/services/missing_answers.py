"""Collecting the required answers that submitted reads lack, as reads on paper may, or those older than a question.

A read goes back to its own clinician where they are still at work. Otherwise it stays and counts, and its place goes
to another clinician, who reads the item in full.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.accounts.models import User
from studies.errors import Conflict
from studies.kinds import ItemFacts, QuestionSpec
from studies.models import Answer, Item, Membership, Place, Purpose, Rater, Read, Study
from studies.services import eligibility, events, leases, places
from studies.services.bulk import Among
from studies.services.locks import lock_members, lock_study
from studies.tables.formats.base import batches

BATCH = 500


@dataclass(frozen=True)
class Missing:
    items: int = 0
    """Those that would end with too few answers to a required question, as things stand."""
    questions: tuple[str, ...] = ()
    awaited: int = 0
    """The reads that their own clinicians have been asked to complete."""


@dataclass
class _Gap:
    """One item that is short of answers."""

    short: Counter[str] = field(default_factory=Counter)
    """By question key, how many more it needs."""
    lacking: dict[Read, set[str]] = field(default_factory=dict)
    seated: set[UUID] = field(default_factory=set)


def missing_in(study: Study) -> Missing:
    items, keys = 0, set[str]()
    for gap in _gaps(study):
        items += 1
        keys |= gap.short.keys()
    awaited = _asked_to_complete(study).filter(rater__in=_at_work(study)).count()
    return Missing(items, tuple(one.key for one in study.spec.questions if one.key in keys), awaited)


@transaction.atomic
def collect(study: Study, by: User | None) -> int:
    """Asks for all that is missing, and returns for how many items."""
    lock_study(study)
    lock_members(study)
    if study.state not in (Study.State.OPEN, Study.State.PAUSED):
        raise Conflict("Clinicians can give answers only in an open study. Open it first.")
    at_work, versions = _at_work(study), dict(study.questions.values_list("key", "version"))
    asked: set[int] = set()
    # A place that comes free may be taken by another stored read, which leaves the item short still.
    while gaps := list(_gaps(study)):
        changed = [read for gap in gaps for read in _follow_up(study, gap, at_work, versions)]
        Read.objects.bulk_update(changed, ["follow_up", "asked"], batch_size=BATCH)
        for batch in batches(changed, BATCH):
            leases.free_places([read for read in batch if read.follow_up == Read.FollowUp.OTHER])
            places.sync_places(study, Item.objects.filter(Among("pk", {read.item_id for read in batch})))
        asked |= {read.item_id for read in changed}
        if not changed:
            break
    if asked:
        events.log(study, by, "asked for missing answers", items=len(asked))
    return len(asked)


def next_for(member: Membership) -> Read | None:
    """One of their own submitted reads that they have been asked to complete."""
    theirs = _asked_to_complete(member.study).filter(rater=member.rater_id)
    return theirs.select_related("item__arm", "study").order_by("item").first()


def hand_on(read: Read) -> None:
    """The read stays and counts, and its place goes to another clinician. The caller has locked its member."""
    read.follow_up = Read.FollowUp.OTHER
    read.save(update_fields=["follow_up"])
    leases.free_places([read])


def end_follow_ups(study: Study) -> None:
    """For the reads that a file or a correction has completed meanwhile."""
    ids = list(study.reads.submitted().exclude(follow_up="").values_list("pk", flat=True))
    for batch in batches(ids, BATCH):
        complete = [read.pk for read, keys in _lacking(study, Read.objects.filter(pk__in=batch)).items() if not keys]
        Read.objects.filter(pk__in=complete).update(follow_up="")


def _follow_up(study: Study, gap: _Gap, at_work: set[int], versions: dict[str, int]) -> Iterator[Read]:
    """Marks as few of the item's reads as will make up what it is short of."""

    def can_complete(read: Read) -> bool:
        unlocked = all(study.spec.question(key).stage > read.locked_stage for key in gap.lacking[read])
        return unlocked and read.rater_id in at_work and read.follow_up != Read.FollowUp.OTHER

    for read in sorted(gap.lacking, key=lambda read: (not can_complete(read), -len(gap.lacking[read]), read.rater_id)):
        wanted = any(gap.short[key] > 0 for key in gap.lacking[read])
        if wanted and can_complete(read):
            read.follow_up = Read.FollowUp.OWN
            shown = study.spec.questions_for(read.item.arm.name, "clinician")
            read.asked = {question.key: versions[question.key] for question in shown} | read.asked
            gap.short.subtract(gap.lacking[read])
        elif wanted and read.pk in gap.seated:
            read.follow_up = Read.FollowUp.OTHER
            gap.short.subtract(gap.lacking[read])
        elif read.pk not in gap.seated and not read.follow_up:
            read.follow_up = Read.FollowUp.OTHER  # or it would take the place that comes free
        else:
            continue
        yield read


def _gaps(study: Study) -> Iterator[_Gap]:
    at_work = _at_work(study)
    for ids in batches(sorted(_doubtful_items(study)), BATCH):
        gaps: dict[int, _Gap] = defaultdict(_Gap)
        planned = Place.objects.filter(Among("item", ids), purpose=Purpose.PLANNED, read__state=Read.State.SUBMITTED)
        for item, read_id in planned.values_list("item", "read"):
            gaps[item].seated.add(read_id)
        reads: Counter[int] = Counter()
        for read, keys in _lacking(study, _planned_reads(study).filter(Among("item", ids))).items():
            reads[read.item_id] += 1
            if keys and not (read.follow_up == Read.FollowUp.OWN and read.rater_id in at_work):
                gaps[read.item_id].lacking[read] = keys
                gaps[read.item_id].short.update(keys)
        for item, gap in gaps.items():
            spare = reads[item] - len(gap.seated)  # Reads beyond the item's places make up for those that lack.
            gap.short = Counter({key: count - spare for key, count in gap.short.items() if count > spare})
            if gap.short:
                yield gap


def _doubtful_items(study: Study) -> set[int]:
    """All that may be short, so that the others' reads need not be loaded."""
    found: set[int] = set()
    ids = dict(study.questions.values_list("key", "pk"))
    arms = list(study.arms.all())
    for question in (one for one in study.spec.questions if one.required):
        asking = [arm.pk for arm in arms if question in study.spec.questions_for(arm.name, "clinician")]
        filled = study.places.filter(arm__in=asking, purpose=Purpose.PLANNED, read__state=Read.State.SUBMITTED)
        answers = Answer.objects.filter(read=OuterRef("read"), current=True)
        doubtful = ~Q(Exists(answers.filter(question=ids[question.key])))
        if condition := question.show_if:
            meets = Q(*(Q(value=code) for code in condition.answer), _connector=Q.OR)
            doubtful &= Q(Exists(answers.filter(meets, question=ids[condition.question])))
        if question.parts(ItemFacts()) is not None:
            doubtful |= Q(read__job__isnull=False)  # Only a file can answer some parts and not others.
        found.update(filled.filter(doubtful).values_list("item", flat=True))
    return found


def _lacking(study: Study, reads: QuerySet[Read]) -> dict[Read, set[str]]:
    """The keys of the required questions that each read leaves unanswered, in whole or in part."""
    given: dict[UUID, dict[str, Any]] = defaultdict(dict)
    answers = Answer.objects.filter(read__in=reads, current=True)
    for read_id, key, value in answers.values_list("read", "question__key", "value"):
        given[read_id][key] = value
    found = {}
    for read in reads.select_related("item__arm").defer("item__text", "item__prompt", "draft"):
        questions, facts = study.spec.questions_for(read.item.arm.name, "clinician"), read.item.facts
        found[read] = {one.key for one in questions if one.required and _lacks(one, given[read.pk], facts)}
    return found


def _lacks(question: QuestionSpec, given: dict[str, Any], facts: ItemFacts) -> bool:
    parts, condition = question.parts(facts), question.show_if
    if parts == () or (condition and given.get(condition.question) not in condition.answer):
        return False
    if question.key not in given:
        return True
    value = given[question.key]  # None where the rater abstained, which is an answer.
    return isinstance(value, dict) and any(part.code not in value for part in parts or ())


def _planned_reads(study: Study) -> QuerySet[Read]:
    clinicians = list(study.raters.filter(type=Rater.Type.CLINICIAN).values_list("pk", flat=True))
    return Read.objects.counted().filter(Among("rater", clinicians), purpose=Purpose.PLANNED)


def _asked_to_complete(study: Study) -> QuerySet[Read]:
    readable = Item.objects.readable().filter(pk=OuterRef("item"))
    followed_up = study.reads.exclude(follow_up="")  # in the words of the index that finds these few
    return followed_up.counted().filter(Exists(readable), follow_up=Read.FollowUp.OWN)


def _at_work(study: Study) -> set[int]:
    return set(eligibility.clinicians_at_work(study).values_list("rater", flat=True))
