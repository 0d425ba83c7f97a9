from django.db import models

from studies.models.items import Item
from studies.models.study import Study


class DirtyMark(models.Model):
    """Labels and metrics don't yet reflect a change to this item, or, without an item, to the whole study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="dirty_marks")
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
