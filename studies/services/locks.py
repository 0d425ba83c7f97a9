"""Row locks, always taken in this order: study, memberships, item, place. SQLite has one writer, and needs none."""

from django.db.models import Model, QuerySet

from annotator.prepared import prepared
from studies.errors import Conflict
from studies.models import Item, Membership, Study


def lock_study(study: Study) -> None:
    """Locks the study, and brings `study` up to date."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


def lock_member(member: Membership) -> None:
    """Locks the membership, and brings `member` up to date. It keeps the study that it was fetched with."""
    refresh(member, lock=True)


def refresh(row: Model, *, lock: bool = False) -> None:
    """`refresh_from_db` for the path of a read. It keeps the related rows that are loaded."""
    for fresh in _row(type(row), lock, pk=row.pk):
        for field in row._meta.concrete_fields:
            setattr(row, field.attname, getattr(fresh, field.attname))
        return
    raise Conflict("This was removed a moment ago.")


@prepared
def _row(model: type[Model], lock: bool, pk: object) -> QuerySet[Model]:
    found = model._default_manager.filter(pk=pk)
    return found.select_for_update(no_key=True) if lock else found


def lock_members(study: Study) -> None:
    """Holds off every claim, submit and skip in the study."""
    list(study.members.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def lock_item(item: Item) -> None:
    list(Item.objects.select_for_update(no_key=True).filter(pk=item.pk).values_list("pk"))
