"""Collecting the required answers that submitted reads lack, as reads on paper may, or those older than a question."""

from studies.models import Item, Membership, Read
from studies.services import leases


def next_for(member: Membership) -> Read | None:
    """One of their own submitted reads that they have been asked to complete."""
    asked = Read.objects.counted().filter(rater=member.rater_id, follow_up=Read.FollowUp.OWN)
    asked = asked.filter(item__in=Item.objects.readable().filter(study=member.study_id))
    return asked.select_related("item__arm", "study").order_by("item").first()


def hand_on(read: Read) -> None:
    """The read stays and counts, and its place goes to another clinician. The caller has locked its member."""
    read.follow_up = Read.FollowUp.OTHER
    read.save(update_fields=["follow_up"])
    leases.free_places([read])
