"""What assignment works on: the reads that items wait for, and the cases that clinicians have seen."""

from django.conf import settings
from django.db import models
from django.db.models import Q

from studies.models.items import Case, Item
from studies.models.reads import Purpose, Read
from studies.models.study import Arm, Study


class Place(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="places", db_index=False)
    # The item's own, repeated so that a claim needs no join. The item's constraints guard them.
    study = models.ForeignKey(Study, models.CASCADE, related_name="places", db_constraint=False)
    arm = models.ForeignKey(Arm, models.CASCADE, related_name="places", db_index=False, db_constraint=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="places", db_index=False, db_constraint=False)
    purpose = models.CharField(max_length=15, choices=Purpose, default=Purpose.PLANNED)
    cohort = models.CharField(max_length=100, blank=True)
    number = models.PositiveSmallIntegerField()
    rank = models.BigIntegerField()
    # Freed or added behind the clinicians' cursors. These form a second lane, which is tried first.
    reopened = models.BooleanField(default=False)
    read = models.ForeignKey(Read, models.PROTECT, null=True, related_name="places", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "purpose", "cohort", "number"], name="one_place_per_number"),
            models.UniqueConstraint(fields=["read"], condition=Q(read__isnull=False), name="one_place_per_read"),
        ]
        indexes = [
            models.Index(fields=["arm", "rank"], condition=Q(read__isnull=True), name="free_places"),
            models.Index(
                fields=["study", "rank"], condition=Q(read__isnull=True, reopened=True), name="reopened_places"
            ),
        ]


class Exposure(models.Model):
    """A clinician has seen a case. Written at the claim, it outlives skips and expiry."""

    #: The round of a case's author, who is barred in every round and under every rule.
    AUTHOR = 0

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="exposures")
    round = models.PositiveSmallIntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "case", "round"], name="one_exposure_per_round")]
