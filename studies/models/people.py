"""Raters, and the members of a study."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.models.study import Study


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    CLINICIAN = "clinician"
    ADJUDICATOR = "adjudicator"
    RESEARCHER = "researcher"


class Rater(models.Model):
    """A member under their pseudonym, a model under its settings, or a name from an imported file."""

    class Type(models.TextChoices):
        CLINICIAN = "clinician"
        MODEL = "model"
        SOURCE = "source"

    class Withdrawal(models.TextChoices):
        QUALITY = "quality"  # their reads count for nothing, and are exported as withdrawn
        CONSENT = "consent"  # their reads and profile are in no export or later release

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    name = models.CharField(max_length=100)
    type = models.CharField(max_length=10, choices=Type)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="raters")
    # A `ModelSpec`, and the hash of what affects its output; neither, for a model whose reads were imported.
    settings = models.JSONField(null=True)
    identity = models.CharField(max_length=64, blank=True)
    # What researchers and releases call a clinician who was imported under a name. See `services.pseudonyms`.
    pseudonym = models.CharField(max_length=100, blank=True)
    aliases = models.JSONField(default=list)  # a member's: the names under which their reads on paper were imported
    in_panel = models.BooleanField(default=True)  # false for an imported model that had no vote in the panel `models`
    withdrawal = models.CharField(max_length=10, choices=Withdrawal, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(
                fields=["study", "user"], condition=Q(user__isnull=False), name="one_rater_per_user"
            ),
            models.CheckConstraint(condition=Q(user__isnull=True) | Q(settings__isnull=True), name="user_or_model"),
        ]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        WITHDRAWN = "withdrawn"

    class Qualification(models.TextChoices):
        PENDING = "pending"
        PASSED = "passed"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="memberships")
    rater = models.ForeignKey(Rater, models.PROTECT, null=True, related_name="members")
    # The membership opens nothing until this is used. None: it needed no invitation.
    invitation = models.ForeignKey("accounts.Invitation", models.PROTECT, null=True, related_name="+")
    is_coordinator = models.BooleanField(default=False)
    is_clinician = models.BooleanField(default=False)
    is_adjudicator = models.BooleanField(default=False)
    is_researcher = models.BooleanField(default=False)
    cohort = models.CharField(max_length=100, blank=True)
    max_reads = models.PositiveIntegerField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    resumed_at = models.DateTimeField(null=True)
    reminded_at = models.DateTimeField(null=True)
    qualification = models.CharField(max_length=10, choices=Qualification, default=Qualification.PENDING)
    joined_at = models.DateTimeField(default=timezone.now)

    consent_version = models.CharField(max_length=64, blank=True)
    consented_at = models.DateTimeField(null=True)
    profiled_at = models.DateTimeField(null=True)
    briefed_at = models.DateTimeField(null=True)
    survey = models.JSONField(null=True)

    # Kept by claims, under this row's lock: claims by arm id and by purpose, and by arm id the rank reached.
    claims = models.JSONField(default=dict)
    cursors = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_membership_per_user")]

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]
