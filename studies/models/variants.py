"""What is known of a variant beside its baseline."""

from django.db import models

from studies.models.items import Case, Item
from studies.models.study import Study


class VariantCheck(models.Model):
    """An item against its case's item in the reference arm. Derived from the two texts, and always recomputable."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="comparison")
    baseline = models.ForeignKey(Item, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=32)  # of both texts, and of the rules
    rouge1 = models.FloatField()
    rouge2 = models.FloatField()
    rouge_l = models.FloatField()
    bleu = models.FloatField()
    cosine = models.FloatField()
    length_ratio = models.FloatField()
    checked = models.BooleanField(default=True)  # false: only the similarity was needed so far
    faults = models.JSONField(default=dict)  # by check, a sentence that quotes the texts


class SexDecision(models.Model):
    """A coordinator's word on whether a case stays out of the gender arms. It overrules the screen."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="sex_decisions")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    left_out = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "case"], name="one_sex_decision_per_case")]
