from django.conf import settings
from django.db import models
from django.utils import timezone

from studies.models.study import Study


class Event(models.Model):
    """Who did what, and when. Rows are only ever added."""

    study = models.ForeignKey(Study, models.PROTECT, null=True, related_name="events")
    # None: the operator at the command line, or the product itself.
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    detail = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)
