"""Training runs, and the adapters that they leave."""

import uuid

from django.db import models
from django.utils import timezone

from studies.models.study import Study

__all__ = ["Tuning"]


class Tuning(models.Model):
    """It holds no text. Its adapter may have learnt some by heart, so a purge destroys that."""

    class State(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"
        DONE = "done"
        DESTROYED = "destroyed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, models.CASCADE, related_name="tunings", db_index=False)
    name = models.CharField(max_length=60)  # of the rater that it becomes
    method = models.CharField(max_length=10)
    base = models.CharField(max_length=200)  # the model's name at its endpoint
    settings = models.JSONField()  # `spec.training.Schedule`
    cases = models.JSONField()  # the ids of those trained on
    counts = models.JSONField()  # `train`, `test`, `scored` and `corrupted`
    digest = models.CharField(max_length=64)  # of the examples, which must be the same to resume
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    step = models.PositiveIntegerField(default=0)
    curve = models.JSONField(default=dict)  # {step: {measure: value}}
    file = models.FileField(blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    lent_to = models.ManyToManyField(Study, related_name="borrowed_tunings")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_tuning_per_name")]
