"""From the database to `StudyData`, in a fixed number of queries."""

import hashlib
import json
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

import pandas as pd
from django.db.models import F, FilteredRelation, Q

from studies.analysis.data import SIMILARITIES, ItemRow, Selection, StudyData, tidy
from studies.analysis.lineage import with_lineage
from studies.analysis.similarities import load_similarities
from studies.kinds import ItemFacts, Option
from studies.models import Item, Read, Study

ITEM_FIELDS = [
    "pk",
    "case__name",
    "arm__name",
    "variant",
    "cluster",
    "cohort",
    "text",
    "prompt",
    "options",
    "sentences",
    "types",
    "keys",
    "attributes",
    "sample__stratum",
    "sample__chance",
    "sample__drawn",
    *(f"comparison__{name}" for name in SIMILARITIES),
]
READ_FIELDS = ["item", "rater", "purpose", "repeat", "cohort", "seconds"]
ANSWER_FIELDS = ["given__question", "given__outcome", "given__value", "given__scores", "given__positions"]
ANSWER_FIELDS += ["given__probabilities"]
COLUMNS = [*READ_FIELDS, "question", "outcome", "part", "value", "score", "position", "probabilities"]


def load_study(study: Study, item_ids: Collection[int] | None = None) -> StudyData:
    """The study's live, approved items, or just these, and their reads. Practice and check items take no part."""
    items = study.items.filter(state=Item.State.LIVE, use=Item.Use.STUDY, review=Item.Review.APPROVED)
    reads = Read.objects.counted().filter(study=study)
    if item_ids is not None:
        items, reads = items.filter(pk__in=item_ids), reads.filter(item__in=item_ids)
    rows = [_item_row(*fields) for fields in items.order_by("pk").values_list(*ITEM_FIELDS).iterator(2000)]
    rows = with_lineage(study, rows) if item_ids is None else rows
    # One query, so that a read comes with all of its answers or not at all.
    answers = reads.annotate(given=FilteredRelation("answers", condition=Q(answers__current=True)))
    answers = answers.order_by(F("submitted_at").asc(nulls_first=True))
    found = answers.values_list(*READ_FIELDS, *ANSWER_FIELDS).iterator(5000)
    frame = pd.DataFrame(list(_expanded(study, found, rows)), columns=COLUMNS, dtype=object)
    raters = list(study.raters.all())
    frame["rater_type"] = frame["rater"].map({rater.pk: rater.type for rater in raters})
    frame["rater"] = frame["rater"].map({rater.pk: rater.name for rater in raters})
    settings = {rater.name: rater.settings for rater in raters if rater.settings}
    repeats = {name: one.get("repeats", 1) for name, one in settings.items()}
    outside = frozenset(name for name, one in settings.items() if not one.get("panel", True))
    similarities = load_similarities(study, rows) if item_ids is None else ()
    return StudyData(study.spec, rows, tidy(frame), repeats, outside, similarities=similarities)


def _expanded(study: Study, answers: Iterator[tuple[Any, ...]], items: list[ItemRow]) -> Iterator[tuple[Any, ...]]:
    positions = {item.id: position for position, item in enumerate(items)}
    specs = {question.key: question for question in study.spec.questions}
    questions = {pk: specs[key] for pk, key in study.questions.values_list("pk", "key") if key in specs}
    for item_id, *read, question_id, outcome, value, scores, places, stated in answers:
        if (item := positions.get(item_id)) is None:
            continue
        question = questions.get(question_id)
        if question is None:
            yield item, *read, "", "answered", "", "", None, None, None
        elif value is None or question.measured_at() is None:
            yield item, *read, question.key, outcome, "", "", None, None, None
        else:
            for part, cell in question.expand(value):
                beside = (scores or {}).get(part), (places or {}).get(part), None if part else stated
                yield item, *read, question.key, outcome, part, cell, *beside


@lru_cache(maxsize=1024)
def _option(code: str, pinned: bool) -> Option:
    return Option(code=code, pinned=pinned)


def _item_row(*fields: Any) -> ItemRow:
    pk, case, arm, variant, cluster, cohort, text, prompt, options, sentences, types, keys, attributes, *joined = fields
    drawn, similarity = joined[:3], joined[3:]
    words = text.split()
    shown = json.dumps([" ".join(words), prompt.split(), options]).encode()
    return ItemRow(
        case,
        arm,
        variant,
        cluster,
        cohort,
        ItemFacts(tuple(_option(one["code"], one.get("pinned", False)) for one in options), len(sentences), types),
        keys,
        attributes,
        fingerprint=hashlib.blake2b(shown, digest_size=12).hexdigest() if words else "",
        words=len(words),
        option_words={one["code"]: len(one.get("label", "").split()) for one in options},
        selection=None if drawn[1] is None else Selection(*drawn),
        id=pk,
        similarity=() if None in similarity else tuple(similarity),
    )
