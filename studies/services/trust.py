"""Reads that test the clinician and not the item: practice, qualification, hidden key items and hidden repeats.

None of them takes a place, so none uses up an item's N reads.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from studies.models import Answer, Item, Membership, Purpose, Read
from studies.services import eligibility, events
from studies.services.seeds import seeded_share


@dataclass(frozen=True)
class KeyScore:
    """`right` of `of` keyed questions, on `reads` items. A question with parts earns its share of right parts."""

    right: float = 0
    of: int = 0
    reads: int = 0

    @property
    def share(self) -> float | None:
        return self.right / self.of if self.of else None


def next_test_item(member: Membership) -> Item | None:
    """A practice item, else one of the qualification test, else a hidden key item if one is due."""
    unread = ~Q(Exists(Read.objects.filter(rater=member.rater_id, item=OuterRef("pk"))))
    wanted = Q(unread, use=Item.Use.PRACTICE)
    if member.qualification == Membership.Qualification.PENDING:
        wanted |= Q(unread, use=Item.Use.QUALIFICATION)
    if _is_due(member, Purpose.CHECK, member.study.spec.key_checks.rate):
        wanted |= Q(eligibility.new_to(member, "pk"), use=Item.Use.CHECK)
    order = [Item.Use.PRACTICE, Item.Use.QUALIFICATION, Item.Use.CHECK]
    items = member.study.items.readable().filter(wanted, use__in=order, cohort__in={"", member.cohort})
    candidates = sorted(items.values_list("use", "pk"), key=lambda row: (order.index(Item.Use(row[0])), row[1]))
    return Item.objects.select_related("arm").get(pk=candidates[0][1]) if candidates else None


def next_repeat(member: Membership) -> Item | None:
    """An item that the clinician read long enough ago, if a hidden repeat is due."""
    repeats = member.study.spec.repeats
    if repeats is None or not _is_due(member, Purpose.REPEAT, repeats.rate, after=repeats.gap):
        return None
    mine = Read.objects.counted().filter(rater=member.rater_id, purpose=Purpose.PLANNED, claimed_at__isnull=False)
    newest_old_enough = mine.order_by("-submitted_at").values_list("submitted_at", flat=True)[repeats.gap :].first()
    if newest_old_enough is None:
        return None
    repeated = Read.objects.filter(rater=member.rater_id, item=OuterRef("item"), purpose=Purpose.REPEAT)
    old = mine.filter(~Exists(repeated), submitted_at__lte=newest_old_enough, item__in=member.study.items.readable())
    read = old.select_related("item__arm").order_by("-submitted_at").first()
    return read.item if read else None


def _is_due(member: Membership, purpose: Purpose, rate: float, after: int = 0) -> bool:
    """Keeps to `rate` for each planned read. The seeded offset stops the clinician from counting to the next one."""
    given = member.claims.get(purpose, 0)
    planned = member.claims.get(Purpose.PLANNED, 0) - after
    return planned * rate > given + seeded_share(member.study, purpose.value, member.rater_id, given)


def grade_qualification(member: Membership) -> None:
    """Passes or fails a clinician who has no item of the test left. A skipped item earns nothing."""
    if member.qualification != Membership.Qualification.PENDING or not member.claims.get(Purpose.QUALIFICATION):
        return
    taken = Read.objects.filter(rater=member.rater_id, purpose=Purpose.QUALIFICATION, item__state=Item.State.LIVE)
    score = _score(member, taken.filter(state__in=[Read.State.SUBMITTED, Read.State.SKIPPED]))
    passed = score.share is None or score.share >= member.study.spec.qualification.pass_mark - 1e-9
    member.qualification = Membership.Qualification.PASSED if passed else Membership.Qualification.FAILED
    member.save(update_fields=["qualification"])
    action = f"a clinician {member.qualification} the qualification test"
    events.log(member.study, None, action, rater=str(member.rater), right=score.right, of=score.of)


def pause_if_below_mark(member: Membership) -> None:
    """Counts only the key items since the coordinator last resumed the clinician, who then starts afresh."""
    checks = member.study.spec.key_checks
    if checks.pause_below is None or member.state != Membership.State.ACTIVE:
        return
    reads = Read.objects.submitted().filter(rater=member.rater_id, purpose=Purpose.CHECK)
    score = _score(member, reads.filter(submitted_at__gt=member.resumed_at) if member.resumed_at else reads)
    if score.reads >= checks.after and score.share is not None and score.share < checks.pause_below - 1e-9:
        member.state = Membership.State.PAUSED
        member.save(update_fields=["state"])
        action = "paused a clinician who fell below the mark on key items"
        events.log(member.study, None, action, rater=str(member.rater), right=score.right, of=score.of)


def key_score(member: Membership, purposes: Sequence[Purpose] = (Purpose.CHECK,)) -> KeyScore:
    return _score(member, Read.objects.submitted().filter(rater=member.rater_id, purpose__in=purposes))


def _score(member: Membership, reads: QuerySet[Read]) -> KeyScore:
    current = Prefetch("answers", Answer.objects.filter(current=True).select_related("question"))
    right, of, keyed_reads = 0.0, 0, 0
    for read in reads.select_related("item").prefetch_related(current):
        given = {answer.question.key: answer.value for answer in read.answers.all()}
        keyed = [q for q in member.study.spec.questions if read.item.keys.get(q.key) and q.key in (read.asked or given)]
        right += sum(q.credit(given.get(q.key) or {}, read.item.keys[q.key], read.item.facts) for q in keyed)
        of += len(keyed)
        keyed_reads += bool(keyed)
    return KeyScore(right, of, keyed_reads)
