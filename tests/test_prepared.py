import pytest
from django.db import transaction
from django.utils import timezone

from annotator.prepared import prepared
from studies.models import Item, Read
from tests.factories import make_item, make_member, make_study, read_next

pytestmark = pytest.mark.django_db(transaction=True)


def reads(purpose, case, before):
    found = Read.objects.filter(purpose=purpose, item__case__name__in={"c1", case}, submitted_at__lt=before)
    return found.select_related("item__case").order_by("item__case__name")


def test_it_builds_each_shape_once_and_gives_the_ordinary_rows():
    study, awkward = make_study(cases=2, open=True), "100% 'c3' %s"
    make_item(study, awkward)
    member, start, built = make_member(study), timezone.now(), []
    for _ in range(3):
        read_next(member)
    quick = prepared(lambda *shape, **slots: built.append(shape) or reads(*shape, **slots))

    def seen(rows):
        return [(read.pk, read.item.case.name, read.asked, read.submitted_at) for read in rows]

    now, counts = timezone.now(), []
    for purpose, case, before in [
        ("planned", "c2", now),
        ("planned", awkward, now),
        ("planned", "c2", start),
        ("extra", "c2", now),
    ]:
        rows = quick(purpose, case=case, before=before)
        assert seen(rows) == seen(reads(purpose, case, before))
        counts.append(len(rows))
    assert (counts, built) == ([2, 2, 0, 0], [("planned",), ("extra",)])


def test_a_lock_is_refused_outside_a_transaction():
    item = make_item(make_study(), "c1")
    lock = prepared(lambda pk: Item.objects.select_for_update().filter(pk=pk))
    with transaction.atomic():
        assert lock(pk=item.pk) == [item]
    with pytest.raises(RuntimeError, match="outside a transaction"):
        lock(pk=item.pk)
