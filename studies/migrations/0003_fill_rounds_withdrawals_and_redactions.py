"""Fills the new fields from what the log and the memberships already say."""

from typing import Any

from django.db import migrations
from django.db.models import Q


def fill_rounds(apps: Any, editor: Any) -> None:
    """A read belongs to the round in which it was claimed. That of an imported read can't be known."""
    claimed = apps.get_model("studies", "Read").objects.filter(claimed_at__isnull=False, rater__type="clinician")
    claimed.update(round=1)
    for event in apps.get_model("studies", "Event").objects.filter(action="opened the next round").order_by("pk"):
        claimed.filter(study=event.study_id, claimed_at__gte=event.at).update(round=event.detail["round"])


def fill_withdrawals(apps: Any, editor: Any) -> None:
    """Until now a withdrawal kept the reads in the exports, as one for quality does."""
    withdrawn = Q(members__state="withdrawn") | Q(reads__excluded="withdrawn", user__isnull=False)
    apps.get_model("studies", "Rater").objects.filter(withdrawn).update(withdrawal="quality")
    skips = apps.get_model("studies", "Read").objects.filter(state="skipped", rater__withdrawal="quality")
    skips.update(excluded="withdrawn")


def fill_redactions(apps: Any, editor: Any) -> None:
    items = apps.get_model("studies", "Item").objects
    for event in apps.get_model("studies", "Event").objects.filter(action="redacted likely identifiers").order_by("pk"):
        items.filter(study=event.study_id, pk__in=event.detail["items"]).update(redacted_at=event.at)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_rounds_withdrawals_and_removed_texts")]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop)
        for fill in (fill_rounds, fill_withdrawals, fill_redactions)
    ]
