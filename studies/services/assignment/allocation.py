"""A parallel trial's randomisation: each clinician gets one arm when they start, and keeps it.

Each cohort has a sequence of permuted blocks, whose sizes vary so that a block's end can't be guessed. It is worked
out from the seed one turn at a time, so no list of the arms to come exists to be seen.
"""

from datetime import UTC
from itertools import count

from django.db import IntegrityError, transaction
from django.db.models import Max

from studies.models import Allocation, Membership, Purpose, Rater, Study
from studies.services.common import dirty_marks, event_log
from studies.services.common.seeds import seeded_number
from studies.spec import BASELINE

ALLOCATED = "randomised a clinician"


def is_trial(study: Study) -> bool:
    return study.spec.design == "parallel"


def arm_of(member: Membership) -> str | None:
    """None until they are randomised, and in any other design."""
    if not is_trial(member.study):
        return None
    return Allocation.objects.filter(rater=member.rater_id).values_list("arm", flat=True).first()


def arm_in_turn(study: Study, cohort: str, number: int) -> str:
    """The arm of a cohort's clinician who starts in that turn, from 1."""
    design = study.spec.reader_study
    assert design is not None
    about = ["allocation", study.slug, cohort]
    if not study.spec.seed:  # Anybody who knows the slug could work out the sequence from the default seed.
        about.append(study.created_at.astimezone(UTC).isoformat(timespec="milliseconds"))
    for block in count():
        pairs = 1 + seeded_number(study, *about, block) % (design.block_size // 2)
        if number <= 2 * pairs:
            order = sorted(range(2 * pairs), key=lambda seat: seeded_number(study, *about, block, seat))
            return design.arm if order[number - 1] % 2 else BASELINE
        number -= 2 * pairs
    raise AssertionError


def allocate(member: Membership) -> None:
    """Call it with the member locked. Someone who has read on paper stays in the arm that they read."""
    study, rater = member.study, member.rater
    assert rater is not None
    if arm := arm_for(rater):
        Allocation.objects.create(study=study, rater=rater, arm=arm, cohort=member.cohort, allocated_at=None)
    else:
        made = _draw(study, rater, member.cohort)
        event_log.log(study, None, ALLOCATED, rater=rater.name, arm=made.arm, cohort=made.cohort, turn=made.number)
    dirty_marks.mark_study(study)


def arm_for(rater: Rater) -> str | None:
    """As randomised; failing that, the arm of their first read from a file."""
    if allocated := Allocation.objects.filter(rater=rater).first():
        return allocated.arm
    reads = rater.reads.submitted().filter(purpose=Purpose.PLANNED).order_by("submitted_at", "item")
    return reads.values_list("item__arm__name", flat=True).first()


def _draw(study: Study, rater: Rater, cohort: str) -> Allocation:
    """Of two who start at once, the unique index gives the turn to one, and the other takes the next."""
    while True:
        number = (Allocation.objects.filter(study=study, cohort=cohort).aggregate(top=Max("number"))["top"] or 0) + 1
        arm = arm_in_turn(study, cohort, number)
        try:
            with transaction.atomic():
                return Allocation.objects.create(study=study, rater=rater, arm=arm, cohort=cohort, number=number)
        except IntegrityError:
            if not Allocation.objects.filter(study=study, cohort=cohort, number=number).exists():
                raise
