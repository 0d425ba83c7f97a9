"""Row locks, always taken in this order: study, memberships, item, place. SQLite has one writer, and needs none."""

from studies.models import Item, Membership, Study


def lock_study(study: Study) -> None:
    """Locks the study, and brings `study` up to date."""
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))


def lock_member(member: Membership) -> None:
    """Locks the membership, and brings `member` up to date. It keeps the study that it was fetched with."""
    study = member.study
    member.refresh_from_db(from_queryset=Membership.objects.select_for_update(no_key=True))
    member.study = study


def lock_members(study: Study) -> None:
    """Holds off every claim, submit and skip in the study."""
    list(study.members.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def lock_item(item: Item) -> None:
    list(Item.objects.select_for_update(no_key=True).filter(pk=item.pk).values_list("pk"))
