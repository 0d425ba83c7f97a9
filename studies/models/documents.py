"""Reference documents, which a study's models may search."""

from django.db import models
from django.utils import timezone

from studies.models.study import Study


class Document(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="documents", db_index=False)
    name = models.CharField(max_length=200)
    text = models.TextField()
    digest = models.CharField(max_length=64)  # SHA-256 of the text
    findings = models.PositiveIntegerField(default=0)  # likely patient identifiers that nobody has cleared
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_document_per_name")]

    def __str__(self) -> str:
        return self.name
