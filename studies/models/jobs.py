"""The truth about background work."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.models.study import Study


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING, State.PAUSED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=30)
    title = models.CharField(max_length=300, blank=True)  # empty for housekeeping, which is not listed or kept
    subject = models.CharField(max_length=200, blank=True)  # at most one unfinished job of a kind has it
    queue = models.CharField(max_length=30, default="default")
    parameters = models.JSONField(default=dict)
    result = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True)  # why it failed, or is paused
    cost = models.DecimalField(max_digits=16, decimal_places=8, default=0)
    lease = models.CharField(max_length=32, blank=True)
    lease_until = models.DateTimeField(null=True)
    drops = models.PositiveSmallIntegerField(default=0)  # times in a row that its worker vanished without progress
    done_when_dropped = models.PositiveBigIntegerField(default=0)
    woken_at = models.DateTimeField(default=timezone.now)
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "kind", "subject"],
                condition=Q(state__in=["queued", "running", "paused"]) & ~Q(subject=""),
                name="one_job_per_subject",
            )
        ]
        indexes = [models.Index(fields=["state"], name="jobs_by_state")]


class Heartbeat(models.Model):
    """When a worker on this queue was last alive."""

    queue = models.CharField(max_length=30, primary_key=True)
    seen_at = models.DateTimeField()
