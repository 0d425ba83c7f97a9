from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    """One sending of a form. Neither what was sent nor the reply can be read from this row alone."""

    digest = models.CharField(max_length=64, primary_key=True)
    # Encrypted. None while the first sending is being dealt with.
    reply = models.BinaryField(null=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
