"""Files that were uploaded for import."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from studies.models.jobs import Job
from studies.models.study import Study

__all__ = ["Upload"]


def stored_name(upload: "Upload", given: str) -> str:
    """The name that the user gave never reaches the storage."""
    return f"uploads/{upload.pk}"


class Upload(models.Model):
    """The file is kept only until it is imported, since the columns that were left out may identify patients."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    file = models.FileField(upload_to=stored_name, blank=True)
    name = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    layout = models.CharField(max_length=30)  # a name in `tables.layouts.LAYOUTS`
    options = models.JSONField(default=dict)  # `tables.options.ImportOptions`
    report = models.JSONField(null=True)  # `tables.report.Report`, from the latest check under these options
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="uploads")  # the latest
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    imported_at = models.DateTimeField(null=True)
