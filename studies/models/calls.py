"""Where models are served, what they were told, and every call made to one."""

from dataclasses import fields

from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.llm.exchange import Connection, Reply
from studies.models.items import Item
from studies.models.jobs import Job
from studies.models.people import Rater
from studies.models.reads import Read

__all__ = ["Briefing", "Endpoint", "ModelCall"]


class Endpoint(models.Model):
    """Set up by the operator alone. It holds the name of the key's variable, never the key."""

    class Api(models.TextChoices):
        OPENAI = "openai", "OpenAI-style"
        RESPONSES = "responses", "OpenAI's Responses API"
        AZURE = "azure", "Azure OpenAI"
        ANTHROPIC = "anthropic", "Anthropic"
        LOCAL = "local", "In the worker"

    name = models.CharField(max_length=60, unique=True)
    api = models.CharField(max_length=10, choices=Api)
    url = models.CharField(max_length=500, blank=True)
    key_env = models.CharField(max_length=100, blank=True)
    api_version = models.CharField(max_length=40, blank=True)
    entra = models.BooleanField(default=False)
    proxy = models.CharField(max_length=500, blank=True)
    ca_file = models.CharField(max_length=500, blank=True)
    timeout = models.FloatField(default=120)
    patient_data = models.BooleanField(default=False)

    concurrency = models.PositiveSmallIntegerField(default=8)
    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)
    # No run starts a call before this. It paces the requests, and carries a Retry-After to every worker.
    next_call_at = models.DateTimeField(default=timezone.now)

    # By model: the parameters that it rejects or ignores, and the report of its last test.
    unsupported = models.JSONField(default=dict, blank=True)
    tests = models.JSONField(default=dict, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def connection(self) -> Connection:
        return Connection(**{field.name: getattr(self, field.name) for field in fields(Connection)})


class Briefing(models.Model):
    """What the study told one version of a model when it made its reads. See `services.model_versions`."""

    rater = models.OneToOneField(Rater, models.CASCADE, related_name="briefing")
    outdated = models.BooleanField(default=False)  # the study now says something else
    instructions = models.TextField(blank=True)
    questions = models.JSONField(null=True)  # as in the study file, in the order asked; None where that isn't known
    arms = models.JSONField(default=dict)  # the system message, by the arm's name
    documents = models.CharField(max_length=64, blank=True)  # a hash of those that it could search


class ModelCall(models.Model):
    """One attempt. The row is written before the request leaves, so that a killed worker can hide no call or cost."""

    class State(models.TextChoices):
        SENT = "sent"
        REPLIED = "replied"
        FAILED = "failed"
        GIVEN_UP = "given_up"  # failed, and its run won't try again
        LOST = "lost"  # the worker stopped while it waited

    # Rater, item and repeat name the read, which is written only when all its calls are done.
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="calls", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="calls")
    repeat = models.PositiveSmallIntegerField()
    task = models.CharField(max_length=100, blank=True)  # what the call is for, if not for a read
    step = models.CharField(max_length=32)  # a hash of the settings and the conversation
    attempt = models.PositiveIntegerField()
    read = models.ForeignKey(Read, models.CASCADE, null=True, related_name="calls")
    job = models.ForeignKey(Job, models.CASCADE, related_name="calls")
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="calls", db_index=False)

    state = models.CharField(max_length=10, choices=State, default=State.SENT)
    sent_at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(null=True)
    status = models.PositiveSmallIntegerField(null=True)
    served_model = models.CharField(max_length=300, blank=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    cost = models.FloatField(default=0)  # the most that it can have been, where the endpoint didn't say
    finish = models.CharField(max_length=10, blank=True)

    reask = models.BooleanField(default=False)
    questions = models.JSONField()
    orders = models.JSONField(default=dict)
    probabilities = models.JSONField(default=dict)
    details = models.JSONField(default=dict)  # the rest of the reply: tools used, and likelihoods
    error = models.TextField(blank=True)
    text = models.TextField(blank=True)
    thinking = models.TextField(blank=True)
    request = models.JSONField(default=dict)
    response = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rater", "item", "repeat", "step", "attempt"], name="one_call_per_attempt")
        ]
        indexes = [models.Index(fields=["endpoint"], condition=Q(state="sent"), name="calls_in_flight")]

    @property
    def reply(self) -> Reply:
        reply = Reply(self.text, self.finish, self.thinking, probabilities=self.probabilities)  # type: ignore[arg-type]
        return reply.with_details(self.details)
