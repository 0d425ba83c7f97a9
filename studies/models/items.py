"""Cases, and the items that present them."""

from collections.abc import Iterator
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.content import COLUMNS, Content
from studies.kinds import ItemFacts
from studies.kinds.facts import FACT_COLUMNS
from studies.models.jobs import Job
from studies.models.study import Arm, Study


class Case(models.Model):
    """A child study's items point to its parent's cases, and so share their ids and their exposure."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="cases", db_index=False)
    name = models.CharField("id", max_length=200)
    purged_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_case_per_id")]

    def __str__(self) -> str:
        return self.name


class ItemQuerySet(models.QuerySet["Item"]):
    def live(self) -> "ItemQuerySet":
        return self.filter(state=Item.State.LIVE)

    def exported(self) -> "ItemQuerySet":
        """Not retired items or unapproved variants: imported elsewhere, they would count again."""
        return self.live().filter(review=Item.Review.APPROVED)

    def not_exported(self) -> "ItemQuerySet":
        return self.exclude(state=Item.State.LIVE, review=Item.Review.APPROVED)

    def readable(self) -> "ItemQuerySet":
        """The items that may be offered to a rater."""
        return self.exported().with_content()

    def with_content(self) -> "ItemQuerySet":
        return self.filter(content_state=Item.ContentState.PRESENT)


class Item(models.Model):
    class State(models.TextChoices):
        HIDDEN = "hidden"  # written by an import that isn't published yet
        LIVE = "live"
        RETIRED = "retired"

    class ContentState(models.TextChoices):
        PRESENT = "present"
        MISSING = "missing"  # it came without a text or a field, as from a sheet of labels; a later file may add them
        FAILED = "failed"  # the model that was to write it gave nothing: see `failure`
        PURGED = "purged"

        @classmethod
        def of(cls, content: Content) -> "Item.ContentState":
            return cls.PRESENT if content.is_readable else cls.MISSING

    class Use(models.TextChoices):
        STUDY = "study"
        PRACTICE = "practice"
        QUALIFICATION = "qualification"
        CHECK = "check"

    class Review(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"
        REGENERATE = "regenerate"  # its step's next run writes another in its place

    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="items")
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="items")
    variant = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.LIVE)
    use = models.CharField(max_length=15, choices=Use, default=Use.STUDY)

    content_state = models.CharField(max_length=10, choices=ContentState, default=ContentState.PRESENT)
    text = models.TextField(blank=True)
    fields = models.JSONField(default=dict)  # a `content.stored_field` by name
    prompt = models.TextField(blank=True)
    options = models.JSONField(default=list)  # [{"code": "a", "label": "..."}]
    question_options = models.JSONField(default=dict)  # a list like `options` by question key, which takes its place
    criteria = models.JSONField(default=dict)  # [{"text", "points", "tags"}] by question key
    sentences = models.JSONField(default=list)  # [[start, end]] in code points, the end exclusive
    keys = models.JSONField(default=dict)  # stored answers by question key
    types = models.JSONField(default=dict)  # a quantity's type by question key
    attributes = models.JSONField(default=dict)
    feedback = models.TextField(blank=True)  # shown after a practice read
    cluster = models.CharField(max_length=200, blank=True)
    cohort = models.CharField(max_length=100, blank=True)  # only this cohort reads it

    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="items")
    source = models.ForeignKey("self", models.PROTECT, null=True, related_name="derived")
    # In a child study: the parent's answer that it shows for grading. Whoever wrote that never gets it.
    written_as = models.ForeignKey("Answer", models.SET_NULL, null=True, related_name="graded_as", db_index=False)
    step = models.CharField(max_length=100, blank=True)
    input_hash = models.CharField(max_length=64, blank=True)
    review = models.CharField(max_length=10, choices=Review, default=Review.APPROVED)
    failure = models.CharField(max_length=10, blank=True)  # why the model that was to write it gave no text
    edited = models.BooleanField(default=False)
    set_aside = models.BooleanField(default=False)  # retired by its step, which may bring it back
    created_at = models.DateTimeField(default=timezone.now)
    redacted_at = models.DateTimeField(null=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "arm", "variant"], condition=Q(state="live"), name="one_live_item"),
            models.CheckConstraint(
                condition=~Q(content_state="present", text="", fields={}), name="present_has_content"
            ),
        ]
        indexes = [
            # The last three columns let the readable items be counted, by case too, without reading their texts.
            models.Index(
                fields=["study", "use", "state", "arm", "review", "content_state", "case"], name="items_by_use"
            ),
            # Every claim looks for these few. With fewer columns, a planner without statistics takes the index above.
            models.Index(fields=["study", "state", "review"], condition=~Q(use="study"), name="test_items"),
            # Without these two, the admin would scan every text of a large study to find none.
            models.Index(fields=["study"], condition=Q(review="pending"), name="pending_items"),
            models.Index(fields=["study", "cohort"], condition=~Q(cohort=""), name="items_of_a_cohort"),
            # Likewise for the pre-flight list.
            models.Index(
                fields=["study", "state"], condition=~Q(content_state="present"), name="items_without_content"
            ),
            models.Index(fields=["study"], condition=~Q(keys={}), name="items_with_keys"),
            models.Index(fields=["written_as"], condition=Q(written_as__isnull=False), name="items_by_answer"),
        ]

    def save(self, *arguments: Any, **options: Any) -> None:
        if self._state.adding and self.has_content:
            self.content_state = self.ContentState.of(self.content)
        super().save(*arguments, **options)

    @property
    def content(self) -> Content:
        return Content(**{name: getattr(self, name) for name in COLUMNS})

    @content.setter
    def content(self, content: Content) -> None:
        for name, value in content.columns().items():
            setattr(self, name, value)

    @property
    def has_content(self) -> bool:
        return self.content_state == self.ContentState.PRESENT

    @property
    def facts(self) -> ItemFacts:
        return ItemFacts.of({name: getattr(self, name) for name in FACT_COLUMNS})

    @property
    def sentence_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.sentences]


def passages_of(items: models.QuerySet[Item]) -> Iterator[str]:
    for row in items.values("text", "fields").iterator(200):
        yield from Content.of(row).passages()


class RemovedText(models.Model):
    """Recognises a text that was redacted or purged, should a file bring it again. See `services.removed`."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="removed_texts")
    # Which of the item's texts it was, as a `Finding` names it.
    field = models.CharField(max_length=10)
    name = models.CharField(max_length=200, blank=True)
    length = models.PositiveIntegerField()
    gaps = models.JSONField(default=list)  # [[start, end]] of what was redacted
    outline = models.CharField(max_length=32)  # a digest of the text around the gaps
    seal = models.CharField(max_length=32)  # a digest of the whole text, under the site's secret key
    key_id = models.CharField(max_length=32)  # tells whether the site still has that key


class Sample(models.Model):
    """An item's part in a draw for clinicians. Once a study has had a draw, only drawn items get places."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="sample")
    stratum = models.CharField(max_length=400, blank=True)
    chance = models.FloatField()
    drawn = models.BooleanField()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(chance__gt=0, chance__lte=1), name="chance_is_a_share")]
