from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import accumulate

import pytest
from django.db.models import F

from annotator.errors import Conflict
from studies import access
from studies.models import Read, Study
from studies.services.assignment import allocation, leases, places, rounds
from studies.services.assignment.gates import NoRead
from studies.services.reading import claims, submits
from studies.services.setup.definition import change_study
from studies.spec import build_spec
from tests.services.reading.test_concurrency import together
from tests.support.factories import VISIT, make_item, make_member, read_next
from tests.support.files import import_file, try_import
from tests.support.reader_studies import reader_study


def read_all(member):
    reads = []
    while isinstance(claims.claim(member), Read):
        reads.append(read_next(member))
    return reads


def sequence(cohort="", made=datetime(2026, 1, 1, tzinfo=UTC), **fields):
    spec = build_spec({"slug": "trial", "questions": [VISIT], "reader_study": {"design": "parallel"}} | fields)
    study = Study(slug=spec.slug, definition=spec.model_dump(mode="json"), created_at=made)
    return [allocation.arm_in_turn(study, cohort, turn) for turn in range(1, 81)]


def test_blocks_keep_the_arms_even_and_each_seed_trial_and_cohort_has_its_own():
    leads = list(accumulate(1 if arm == "assisted" else -1 for arm in sequence()))
    assert (min(leads), max(leads)) == (-2, 2)
    assert any(leads[turn - 1] for turn in range(4, 81, 4)), "blocks of one size would give their ends away"
    assert sequence() == sequence()
    assert len({tuple(one) for one in (sequence(), sequence("nurses"), sequence(seed=1), sequence(slug="other"))}) == 4


def test_the_default_seed_does_not_give_the_sequence_away_and_a_chosen_one_repeats_it():
    later = datetime(2026, 1, 1, microsecond=1000, tzinfo=UTC)
    assert sequence() != sequence(made=later)
    assert sequence(seed=7) == sequence(seed=7, made=later)


@pytest.mark.django_db
def test_each_clinician_reads_every_case_in_their_own_arm_however_many_come():
    study = reader_study("parallel", cases=3, reads_per_item=1)
    make_item(study, "practice", arm="assisted", use="practice", named={"advice": "Rest."})
    for _ in range(5):
        member = make_member(study)
        assert allocation.arm_of(member) is None
        reads, arm = read_all(member), allocation.arm_of(member)
        assert [read.item.arm.name for read in reads] == [arm] * (4 if arm == "assisted" else 3)
        assert claims.claim(member) is NoRead.DONE
    places.sync_places(study)
    assert study.places.filter(read__isnull=False).count() == 15
    logged = [event.detail["arm"] for event in study.events.filter(action=allocation.ALLOCATED).order_by("pk")]
    assert logged == [allocation.arm_in_turn(study, "", turn) for turn in range(1, 6)]


@pytest.mark.django_db
def test_another_cohort_changes_no_allocation_and_a_lapsed_read_still_counts():
    study = reader_study("parallel", cases=1, reads_per_item=1)
    member = make_member(study, cohort="nurses")
    read, arm = claims.claim(member), allocation.arm_of(member)
    leases.release(Read.objects.filter(pk=read.pk))
    for _ in range(4):
        read_all(make_member(study, cohort="nurses"))
    study.members.filter(pk=member.pk).update(cohort="doctors")
    assert claims.claim(member) == read
    assert submits.submit(member, read, submits.Submission({"visit": "no"}))
    assert list(study.allocations.filter(rater=member.rater).values_list("arm", "cohort")) == [(arm, "nurses")]


@pytest.mark.django_db(transaction=True)
def test_clinicians_who_start_at_once_in_two_tabs_each_take_one_turn():
    study = reader_study("parallel", cases=1, reads_per_item=1)
    members = [make_member(study, cohort=cohort) for cohort in ("nurses", "doctors") for _ in range(4)]
    reads = together(*(lambda one=one: claims.claim(access.member(one.user, study.slug)) for one in members * 2))
    assert [read.item.arm.name for read in reads] == [allocation.arm_of(member) for member in members * 2]
    for cohort in ("nurses", "doctors"):
        drawn = study.allocations.filter(cohort=cohort).order_by("number").values_list("number", "arm")
        assert list(drawn) == [(turn, allocation.arm_in_turn(study, cohort, turn)) for turn in range(1, 5)]


@pytest.mark.django_db
def test_in_a_crossover_everyone_reads_each_case_both_ways_in_balanced_order():
    study = reader_study("crossover", cases=4, reads_per_item=2, washout_days=7)
    members = [make_member(study) for _ in range(3)]
    for member in members:
        assert Counter(read.item.arm.name for read in read_all(member)) == {"baseline": 2, "assisted": 2}
        assert claims.claim(member) is NoRead.NEXT_ROUND
    rounds.open_round(study, None, 2, early=True)
    assert claims.claim(members[0]) is NoRead.WASHOUT
    study.reads.update(claimed_at=F("claimed_at") - timedelta(8), submitted_at=F("submitted_at") - timedelta(8))
    for member in members:
        assert len(read_all(member)) == 4
        assert claims.claim(member) is NoRead.DONE
    assert set(Counter(study.reads.counted().values_list("item", flat=True)).values()) == {3}


@pytest.mark.django_db
def test_a_file_adds_allocations_and_can_change_none():
    study = reader_study("parallel", cases=2)
    member = make_member(study, email="kim@example.org")
    assert (
        import_file(study, "allocations", "Clinician;Arm\nkim@example.org;Assisted\nR2;baseline\n").allocations.new == 2
    )
    assert claims.claim(member).item.arm.name == "assisted"
    for layout, sheet, cause in [
        ("allocations", "rater,allocated\nR2,assisted\n", "can't be changed"),
        ("allocations", "rater,allocated\nR3,control\n", "Use baseline or assisted"),
        ("reads", "case,arm,rater,visit\nc1,assisted,R2,yes\n", "randomised to"),
        ("reads", "case,arm,rater,visit\nc1,assisted,R4,yes\nc2,baseline,R4,no\n", "randomised to"),
    ]:
        assert cause in try_import(study, layout, sheet).refusal()
    assert sorted(study.allocations.values_list("arm", flat=True)) == ["assisted", "baseline"]


@pytest.mark.django_db
@pytest.mark.parametrize(
    "change",
    [{"seed": 5}, {"reader_study": {"design": "crossover"}}, {"reader_study": None}, {"time_limit_seconds": 60}],
)
def test_the_design_is_fixed_once_a_clinician_has_begun(change):
    study = reader_study("parallel")
    claims.claim(make_member(study))
    with pytest.raises(Conflict, match="Clinicians have begun"):
        change_study(study, None, **change)
    change_study(study, None, reader_study={"design": "parallel", "debrief": "Thank you."}, reads_per_item=9)
