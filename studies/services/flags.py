"""Flags: a clinician says that something is wrong with an item, and a coordinator answers."""

from django.db import transaction
from django.utils import timezone

from annotator.accounts.models import User
from studies.errors import Invalid
from studies.models import Flag, Read
from studies.services import events
from studies.services.submits import clean_note


def flag_item(read: Read, reason: str) -> None:
    """The read goes on. Flagging it again replaces the reason, and reopens the flag."""
    reason = clean_note("reason", reason)
    if not reason:
        raise Invalid(fields={"reason": "say what is wrong with the item."})
    Flag.objects.update_or_create(read=read, defaults={"reason": reason, "resolution": "", "resolved_at": None})


@transaction.atomic
def resolve_flag(flag: Flag, resolution: str, by: User | None) -> None:
    flag.resolution, flag.resolved_at = clean_note("resolution", resolution), timezone.now()
    flag.save(update_fields=["resolution", "resolved_at"])
    events.log(flag.read.study, by, "resolved a flag", flag=flag.pk, case=flag.read.item.case.name)
