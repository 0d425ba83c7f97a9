"""Who may be given what: the rule of one read per item and one arm per case, in one place."""

from datetime import timedelta
from types import SimpleNamespace
from typing import cast

from django.db.models import Count, Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from studies.models import Exposure, Item, Membership, Place, Purpose, Read, Study
from studies.services import gates


def is_crossover(study: Study) -> bool:
    return study.spec.exposure == "one_arm_per_round"


def new_to(member: Membership, item: str = "item") -> Q:
    """For rows with a `case` and an item in the field named: the member may be shown it."""
    return _never_shown(member, item) & _unseen_case(member) & _washed_out(member)


def places_for(member: Membership) -> QuerySet[Place]:
    """The clinicians' places, free or not, that this member could take."""
    return _places_of_cohort(member).filter(new_to(member))


def places_outside_a_crossover(exposure: str, *, study: int, user: int, rater: int, cohort: str) -> QuerySet[Place]:
    """`places_for` from bare values, for a prepared query. The stand-in lacks all else, so nothing else is baked in."""
    rules = SimpleNamespace(spec=SimpleNamespace(exposure=exposure))
    stand_in = SimpleNamespace(study=rules, study_id=study, user_id=user, rater_id=rater, cohort=cohort)
    return places_for(cast(Membership, stand_in))


def places_this_round(member: Membership) -> QuerySet[Place]:
    """In a crossover, the free places that the member can take in this round, now or after their washout."""
    return places_in_any_round(member).filter(_unseen_case(member))


def places_in_any_round(member: Membership) -> QuerySet[Place]:
    return _places_of_cohort(member).filter(_never_shown(member, "item"), read=None)


def may_return_to(crossover: bool) -> Q:
    """For reads: in a crossover, a clinician who has gone on to another arm of the case isn't shown this one again."""
    if not crossover:
        return Q()
    later = Read.objects.filter(
        rater=OuterRef("rater"), item__case=OuterRef("item__case"), claimed_at__gt=OuterRef("claimed_at")
    )
    later = later.exclude(item=OuterRef("item")).exclude(purpose=Purpose.ADJUDICATION)
    return Q(purpose=Purpose.ADJUDICATION) | ~Q(Exists(later))


def may_repeat(member: Membership) -> Q:
    """For reads: in a crossover, a hidden repeat stays within the round of its first go."""
    if not is_crossover(member.study):
        return Q()
    this_round = _exposures(member.study).filter(user=member.user_id, case=OuterRef("item__case"))
    return may_return_to(crossover=True) & Q(Exists(this_round))


def adjudications_for(member: Membership) -> QuerySet[Place]:
    """An adjudicator never decides an item that they read, but may decide several arms of one case."""
    places = Place.objects.filter(study=member.study_id, purpose=Purpose.ADJUDICATION)
    return places.exclude(Exists(Read.objects.filter(rater=member.rater_id, item=OuterRef("item"))))


def clinicians_at_work(study: Study) -> QuerySet[Membership]:
    members = study.members.filter(is_clinician=True, state=Membership.State.ACTIVE, user__is_active=True)
    return members.exclude(qualification=Membership.Qualification.FAILED)


def stuck_places(study: Study) -> QuerySet[Place]:
    """Free places that no clinician now in the study can take: each has seen their case, or is at their cap.

    In a crossover, a place that only waits for a later round is not stuck.
    """
    reads = Read.objects.filter(item=OuterRef(OuterRef("item")), rater=OuterRef("rater"))
    seen = _exposures(study).filter(case=OuterRef(OuterRef("case")), user=OuterRef("user"))
    fresh = ~Exists(reads) if is_crossover(study) else ~Exists(reads) & ~Exists(seen)
    able = clinicians_at_work(study).filter(
        fresh | Exists(reads.filter(may_return_to(is_crossover(study)), state="expired"))
    )
    able = able.exclude(pk__in=_at_their_cap(study).values("pk"))
    free = study.places.filter(read=None).exclude(purpose=Purpose.ADJUDICATION)
    return free.filter(Q(~Exists(able), cohort="") | ~Q(cohort="") & ~Exists(able.filter(cohort=OuterRef("cohort"))))


def _places_of_cohort(member: Membership) -> QuerySet[Place]:
    places = Place.objects.filter(study=member.study_id, cohort__in={"", member.cohort})
    return places.exclude(purpose=Purpose.ADJUDICATION)


def _never_shown(member: Membership, item: str) -> Q:
    return ~Q(Exists(Read.objects.filter(rater=member.rater_id, item=OuterRef(item))))


def _unseen_case(member: Membership) -> Q:
    return ~Q(Exists(_exposures(member.study).filter(user=member.user_id, case=OuterRef("case"))))


def _washed_out(member: Membership) -> Q:
    """The washout runs for each clinician and case, so that it holds for a slow reader too."""
    study = member.study
    if not is_crossover(study) or study.round == 1 or not study.spec.washout_days:
        return Q()
    since = timezone.now() - timedelta(days=study.spec.washout_days)
    recent = Read.objects.filter(Q(claimed_at__gt=since) | Q(submitted_at__gt=since), item=OuterRef("pk"))
    shown = Item.objects.filter(Exists(recent.filter(rater=member.rater_id)), case=OuterRef("case"))
    return ~Q(Exists(shown))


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
    if is_crossover(study):
        return Exposure.objects.filter(round=study.round)
    return Exposure.objects.all()
