"""Who may be given what: the rule of one read per item and one arm per case, in one place."""

from django.db.models import Count, Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from studies.models import Exposure, Membership, Place, Purpose, Read, Study
from studies.services import gates


def new_to(member: Membership, item: str = "item") -> Q:
    """For rows with a `case` and an item in the field named: the member may be shown it."""
    never_shown = ~Q(Exists(Read.objects.filter(rater=member.rater_id, item=OuterRef(item))))
    return never_shown & ~Q(Exists(_exposures(member.study).filter(user=member.user_id, case=OuterRef("case"))))


def places_for(member: Membership) -> QuerySet[Place]:
    """The clinicians' places, free or not, that this member could take."""
    places = Place.objects.filter(study=member.study_id, cohort__in={"", member.cohort})
    return places.exclude(purpose=Purpose.ADJUDICATION).filter(new_to(member))


def adjudications_for(member: Membership) -> QuerySet[Place]:
    """An adjudicator never decides an item that they read, but may decide several arms of one case."""
    places = Place.objects.filter(study=member.study_id, purpose=Purpose.ADJUDICATION)
    return places.exclude(Exists(Read.objects.filter(rater=member.rater_id, item=OuterRef("item"))))


def clinicians_at_work(study: Study) -> QuerySet[Membership]:
    members = study.members.filter(is_clinician=True, state=Membership.State.ACTIVE, user__is_active=True)
    return members.exclude(qualification=Membership.Qualification.FAILED)


def stuck_places(study: Study) -> QuerySet[Place]:
    """Free places that no clinician now in the study can take: each has seen their case, or is at their cap."""
    reads = Read.objects.filter(item=OuterRef(OuterRef("item")), rater=OuterRef("rater"))
    seen = _exposures(study).filter(case=OuterRef(OuterRef("case")), user=OuterRef("user"))
    able = clinicians_at_work(study).filter(~Exists(reads) & ~Exists(seen) | Exists(reads.filter(state="expired")))
    able = able.exclude(pk__in=_at_their_cap(study).values("pk"))
    free = study.places.filter(read=None).exclude(purpose=Purpose.ADJUDICATION)
    return free.filter(Q(~Exists(able), cohort="") | ~Q(cohort="") & ~Exists(able.filter(cohort=OuterRef("cohort"))))


def _at_their_cap(study: Study) -> QuerySet[Membership]:
    """`gates.at_cap`, for all members at once. Only those who have a cap have their reads counted."""
    reads = Read.objects.submitted().filter(rater=OuterRef("rater")).exclude(purpose__in=gates.UNCAPPED)
    done = Coalesce(Subquery(reads.values("rater").annotate(n=Count("*")).values("n")), 0)
    if study.spec.max_reads_per_clinician is None:
        capped = study.members.filter(max_reads__isnull=False).alias(cap=F("max_reads"))
    else:
        capped = study.members.alias(
            cap=Coalesce("max_reads", Value(study.spec.max_reads_per_clinician), output_field=IntegerField())
        )
    return capped.filter(cap__lte=done)


def _exposures(study: Study) -> QuerySet[Exposure]:
    """The exposures that bar a case."""
    if study.spec.exposure == "any":
        return Exposure.objects.none()
    if study.spec.exposure == "one_arm_per_round":
        return Exposure.objects.filter(round=study.round)
    return Exposure.objects.all()
