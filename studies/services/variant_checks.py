"""Keeping each variant's similarity to its baseline, and the faults found in it, up to date."""

from collections.abc import Iterator
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet

from studies.models import Item, Study, VariantCheck
from studies.services.identifiers import digest_of
from studies.spec.steps import STEP_KINDS
from studies.spec.steps.perturb import Perturbation, Replace
from studies.tables.formats.base import batches
from studies.text import comparison, fidelity
from studies.text.expected import Expected

BATCH = 200
STORED = ["baseline", "digest", *comparison.Similarity._fields, "length_ratio", "faults"]


def check_variants(study: Study, items: QuerySet[Item] | None = None) -> None:
    """Checks the variants, imported or derived, that are new or whose texts have changed. It writes in short batches.

    A variant's baseline is its case's item in the reference arm: of the same variant, or else the plain one.
    """
    with_text = study.items.live().filter(use=Item.Use.STUDY).exclude(text="")
    variants = with_text if items is None else with_text.filter(pk__in=items)
    for pk, name in study.arms.values_list("pk", "name"):
        if (reference := study.spec.arm(name).reference) == name:
            continue
        for ids in batches(list(variants.filter(arm=pk).values_list("pk", flat=True)), BATCH):
            batch = list(Item.objects.filter(pk__in=ids).only("case", "variant", "text", "step"))
            baselines = with_text.filter(arm__name=reference, case__in={item.case_id for item in batch})
            _store(list(_fresh_checks(study, name, batch, baselines)))


def expected_of(study: Study, arm: str, step: str) -> Expected | None:
    """None: the step means to change the content. An imported arm that has a built-in step's name is held to it."""
    spec = next((one for one in study.spec.steps if one.name == (step or arm)), None)
    kind = type(spec) if spec else STEP_KINDS.get(step or arm)
    if kind is None or not issubclass(kind, Perturbation):
        return None if kind or step else Expected()
    if isinstance(spec, Replace):
        terms = " ".join(f"{term.find} {term.put}" for term in spec.terms)
        return replace(kind.expects, replaced=tuple(sorted(set(comparison.words(terms)))))
    return kind.expects


def _fresh_checks(study: Study, arm: str, items: list[Item], baselines: QuerySet[Item]) -> Iterator[VariantCheck]:
    rows = baselines.values_list("case", "variant", "pk", "text")
    by_place = {(case, variant): (pk, text) for case, variant, pk, text in rows}
    digests = dict(VariantCheck.objects.filter(item__in=items).values_list("item", "digest"))
    expectations = {step: expected_of(study, arm, step) for step in {item.step for item in items}}
    rules = {step: digest_of(repr(one)) for step, one in expectations.items()}
    alone = []
    for item in items:
        found = by_place.get((item.case_id, item.variant)) or by_place.get((item.case_id, ""))
        if found is None:
            alone += [item.pk] * (item.pk in digests)
            continue
        (baseline, text), expected = found, expectations[item.step]
        digest = digest_of(repr((fidelity.VERSION, rules[item.step], baseline, text, item.text)))
        if digest != digests.get(item.pk):
            yield VariantCheck(
                item=item,
                baseline_id=baseline,
                digest=digest,
                length_ratio=len(item.text.split()) / max(len(text.split()), 1),
                faults=fidelity.faults_of(text, item.text, expected) if expected else {},
                **comparison.similarity(text, item.text)._asdict(),
            )
    if alone:
        VariantCheck.objects.filter(item__in=alone).delete()


def _store(checks: list[VariantCheck]) -> None:
    """Faults quote the texts, so none is stored for an item that was purged meanwhile."""
    if not checks:
        return
    with transaction.atomic():
        items = Item.objects.filter(pk__in=[check.item_id for check in checks]).exclude(text="")
        there = set(items.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
        VariantCheck.objects.bulk_create(
            [check for check in checks if check.item_id in there],
            update_conflicts=True,
            unique_fields=["item"],
            update_fields=STORED,
        )
