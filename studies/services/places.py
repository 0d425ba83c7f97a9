"""Making each item's planned places match the study's design."""

from collections import defaultdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from studies.kinds.scoring import sufficient_keys
from studies.models import Exposure, Item, Place, Purpose, Rater, Read, Sample, Study
from studies.services import escalation, leases, replies
from studies.services.locks import lock_members, lock_study
from studies.services.seeds import BITS, seeded_number

BATCH = 900


class _Row(NamedTuple):
    item: int
    case: int
    case_name: str
    arm: int
    arm_name: str
    cohort: str


def sync_places(study: Study, items: QuerySet[Item] | None = None) -> None:
    """Adds missing places, removes those that are no longer wanted, and fills free ones with imported reads.

    Call it after any change to items, imported reads, the sample or the design; it may run twice. Outside a
    transaction it works in short batches, so that submits go on. A study that was never opened has no places.
    """
    with transaction.atomic():
        lock_study(study)  # so that a study that is being opened right now is seen as open
    if study.opened_at is None:
        return
    ids = list((study.items.all() if items is None else items).order_by("pk").values_list("pk", flat=True))
    # Cases added later queue behind all earlier ones, so that the cases already begun finish first.
    intake = ((study.places.aggregate(top=Max("rank"))["top"] or 0) >> BITS) + 1
    for start in range(0, len(ids), BATCH):
        with transaction.atomic():
            lock_study(study)
            lock_members(study)
            _sync_batch(study, ids[start : start + BATCH], intake)


def items_for_clinicians(study: Study) -> QuerySet[Item]:
    """The items that should have planned reads by clinicians."""
    spec = study.spec
    arms = [
        arm.pk
        for arm in study.arms.all()
        if sum(spec.places_for(arm.name).values()) and spec.questions_for(arm.name, "clinician")
    ]
    items = study.items.readable().filter(use=Item.Use.STUDY, arm__in=arms)
    items = items.exclude(replies.lacking_replies(study, "clinician"))
    for key in sufficient_keys(spec.questions):
        items = items.exclude(keys__has_key=key)
    return items.filter(sample__drawn=True) if Sample.objects.filter(item__study=study).exists() else items


def _sync_batch(study: Study, ids: list[int], intake: int) -> None:
    wanted = items_for_clinicians(study).filter(pk__in=ids)
    rows = [_Row(*row) for row in wanted.values_list("pk", "case", "case__name", "arm", "arm__name", "cohort")]
    _drop_items(ids, keep={row.item for row in rows})
    ranks = dict(
        Place.objects.filter(item__study=study, item__case__in={row.case for row in rows}).values_list("case", "rank")
    )
    existing: dict[int, list[Place]] = defaultdict(list)
    for place in Place.objects.filter(item__in=ids, purpose=Purpose.PLANNED):
        existing[place.item_id].append(place)
    reads = _planned_reads(ids)

    surplus, filled, added = [], [], []
    for row in rows:
        sizes = study.spec.places_for(row.arm_name, row.cohort)
        kept = [place for place in existing[row.item] if place.number <= sizes.get(place.cohort, 0)]
        surplus += [place.pk for place in existing[row.item] if place not in kept]
        rank = ranks.get(row.case) or (intake << BITS) + seeded_number(study, "rank", row.case_name)
        taken = {(place.cohort, place.number) for place in kept}
        new = [
            Place(study=study, item_id=row.item, arm_id=row.arm, case_id=row.case, cohort=cohort, number=n, rank=rank)
            for cohort, size in sizes.items()
            for n in range(1, size + 1)
            if (cohort, n) not in taken
        ]
        added += new
        filled += [place for place in _seat(reads[row.item], kept + new) if place.pk]

    for start in range(0, len(surplus), BATCH):
        Place.objects.filter(pk__in=surplus[start : start + BATCH]).delete()
    Place.objects.bulk_update(filled, ["read"], batch_size=300)
    Place.objects.bulk_create(added)
    _expose_imported(study, ids)
    study.members.exclude(cursors={}).update(cursors={})
    if any(question.escalate for question in study.spec.questions):
        for item in wanted.filter(pk__in=[item for item, given in reads.items() if given]).select_related("arm"):
            escalation.escalate(study, item)


def _seat(reads: dict[object, str], places: list[Place]) -> list[Place]:
    """Puts reads that have no place into the free places of their cohort, and returns the places so filled."""
    seated = {place.read_id for place in places}
    waiting = {read: cohort for read, cohort in reads.items() if read not in seated}
    filled = []
    for place in places:
        fitting = [read for read, cohort in waiting.items() if place.cohort in ("", cohort)]
        if place.read_id is None and fitting:
            place.read_id = fitting[0]  # type: ignore[assignment]
            del waiting[fitting[0]]
            filled.append(place)
    return filled


def _planned_reads(ids: list[int]) -> dict[int, dict[object, str]]:
    """By item, the cohort of each read that counts, or will, towards its N: submitted reads first."""
    reads = Read.objects.filter(item__in=ids, purpose=Purpose.PLANNED, excluded="", rater__type=Rater.Type.CLINICIAN)
    reads = reads.filter(state__in=[Read.State.SUBMITTED, Read.State.HELD]).order_by("-state", "submitted_at", "rater")
    by_item: dict[int, dict[object, str]] = defaultdict(dict)
    for item, read, cohort in reads.values_list("item", "pk", "cohort"):
        by_item[item][read] = cohort
    return by_item


def _drop_items(ids: list[int], keep: set[int]) -> None:
    """Takes back the items that clinicians should no longer get."""
    dropped = [item for item in ids if item not in keep]
    if dropped:
        unreadable = ~Q(item__in=Item.objects.filter(pk__in=dropped).readable())
        held = Read.objects.filter(item__in=dropped, state=Read.State.HELD)
        leases.release(held.filter(Q(item__use=Item.Use.STUDY) | unreadable))
        Place.objects.filter(item__in=dropped).delete()


def _expose_imported(study: Study, ids: list[int]) -> None:
    """A member whose reads came from a file has seen those cases."""
    imported = Read.objects.submitted().filter(item__in=ids, claimed_at=None, rater__user__isnull=False)
    # Once only: a second exposure would bar the case in a later round too.
    imported = imported.filter(
        ~Exists(Exposure.objects.filter(user=OuterRef("rater__user"), case=OuterRef("item__case")))
    )
    seen = [
        Exposure(user_id=user, case_id=case, round=study.round)
        for user, case in imported.values_list("rater__user", "item__case")
    ]
    Exposure.objects.bulk_create(seen, ignore_conflicts=True)
