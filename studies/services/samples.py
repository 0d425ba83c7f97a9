"""Drawing and recording a random sample of cases for the clinicians.

Whole cases are drawn, so that arms stay paired. Within a stratum the cases stand in a seeded order and the first are
taken, so a sample can be enlarged and is still a simple random one of each stratum.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Case, Count, Max, Q, QuerySet, When

from annotator.accounts.models import User
from studies.errors import Conflict, Invalid
from studies.kinds import ItemFacts
from studies.models import Item, Purpose, Rater, Read, Sample, Study
from studies.services import aggregation, events, marks, places
from studies.services.locks import lock_study
from studies.services.seeds import seeded_number
from studies.spec import BASELINE
from studies.stats import sampling

DREW = "drew a sample for the clinicians"
DISCARDED = "discarded the sample"
MOST_STRATA = 50
EVERY_CASE = "all cases"
ATTRIBUTES_SEEN = 500


@dataclass(frozen=True)
class Stratum:
    name: str
    cases: int
    drawn: int

    @property
    def chance(self) -> float:
        return self.drawn / self.cases


def frame_of(study: Study) -> QuerySet[Item]:
    return study.items.live().filter(use=Item.Use.STUDY)


def recorded_strata(study: Study) -> list[Stratum]:
    """Empty where no sample has been drawn."""
    counts = {"cases": Count("case", distinct=True), "drawn": Count("case", Q(sample__drawn=True), distinct=True)}
    rows = frame_of(study).filter(sample__isnull=False).values_list("sample__stratum").annotate(**counts)
    return [Stratum(*row) for row in sorted(rows)]


def items_outside(study: Study) -> int:
    """Those added since the draw, which clinicians don't get until the sample is enlarged."""
    return frame_of(study).filter(sample=None).count()


def ways_to_stratify(study: Study) -> dict[str, str]:
    """A description of each, by the name that `draw_sample` takes."""
    seen = frame_of(study).order_by("pk").values_list("attributes", flat=True)[:ATTRIBUTES_SEEN]
    names = {name for attributes in seen for name in attributes} | {n for names in study.spec.strata for n in names}
    ways = {f"attribute:{name}": f"The attribute {name}" for name in sorted(names)}
    raters = study.raters.exclude(type=Rater.Type.CLINICIAN).filter(pk__in=study.reads.submitted().values("rater"))
    for rater in raters.order_by("name"):
        for question in study.spec.questions:
            if question.codes(ItemFacts()) and question.parts(ItemFacts()) is None:
                ways[f"label:{question.key}:{rater.name}"] = f"{rater.name}'s answer to “{question.wording}”"
    return ways


def draw_sample(study: Study, by: User | None, size: int, stratify: str = "", equal: bool = False) -> list[Stratum]:
    """Draws `size` cases in all. An earlier sample is kept and enlarged; cases added since form a new stratum."""
    if stratify and stratify not in ways_to_stratify(study):
        raise Invalid(fields={"stratify": "The study has no such attribute or label."})
    if stratify.startswith("label:"):
        aggregation.refresh_labels(study)
    with transaction.atomic():
        lock_study(study)
        _refuse_if_shut(study)
        items = list(frame_of(study).values_list("pk", "case__name", "sample__stratum", "sample__drawn"))
        strata = _strata_by_case(study, items, stratify)
        earlier = {case for _, case, _, drawn in items if drawn}
        counts = _allocation(Counter(strata.values()), Counter(strata[case] for case in earlier), size, equal)
        members: dict[str, list[str]] = defaultdict(list)
        for case in sorted(strata, key=lambda case: (case not in earlier, seeded_number(study, "sample", case), case)):
            members[strata[case]].append(case)
        drawn = {case for name, cases in members.items() for case in cases[: counts[name]]}
        chances = {name: counts[name] / len(cases) for name, cases in members.items()}
        Sample.objects.filter(item__in=frame_of(study)).delete()
        Sample.objects.bulk_create(
            Sample(item_id=pk, stratum=strata[case], chance=chances[strata[case]], drawn=case in drawn)
            for pk, case, _, _ in items
        )
        marks.mark_study(study)
        events.log(study, by, DREW, cases=size, of=len(strata), stratify=stratify, equal=equal, seed=study.spec.seed)
    places.sync_places(study)
    return recorded_strata(study)


def discard_sample(study: Study, by: User | None) -> None:
    """Gives every item back to the clinicians."""
    with transaction.atomic():
        lock_study(study)
        _refuse_if_shut(study)
        if has_been_read(study):
            raise Conflict("Clinicians have read some of this sample, so its record must stay. You can enlarge it.")
        Sample.objects.filter(item__study=study).delete()
        marks.mark_study(study)
        events.log(study, by, DISCARDED)
    places.sync_places(study)


def has_been_read(study: Study) -> bool:
    """Whether clinicians have worked on the sample since it was first drawn. A pilot's reads came before."""
    discarded = study.events.filter(action=DISCARDED).aggregate(last=Max("pk", default=0))["last"]
    draw = study.events.filter(action=DREW, pk__gt=discarded).order_by("pk").first()
    reads = Read.objects.filter(study=study, purpose=Purpose.PLANNED, rater__type=Rater.Type.CLINICIAN)
    reads = reads.filter(state__in=[Read.State.HELD, Read.State.SUBMITTED], item__sample__drawn=True)
    return (reads.exclude(claimed_at__lt=draw.at).exclude(job__created_at__lt=draw.at) if draw else reads).exists()


def _refuse_if_shut(study: Study) -> None:
    if study.purged_at or study.archived_at:
        raise Conflict(f"The study is {'purged' if study.purged_at else 'archived'}, so its sample can't change.")


def _strata_by_case(
    study: Study, items: Sequence[tuple[int, str, str | None, bool | None]], stratify: str
) -> dict[str, str]:
    if recorded := {case: stratum for _, case, stratum, _ in items if stratum is not None}:
        if stratify:
            raise Invalid(fields={"stratify": "A sample keeps the strata that it was first drawn with."})
        later = f"added before draw {study.events.filter(action=DREW).count() + 1}"
        return {case: recorded.get(case, later) for _, case, _, _ in items}
    if not stratify:
        return {case: EVERY_CASE for _, case, _, _ in items}
    # A case takes its stratum from its baseline, which comes last here so as to overwrite the other arms.
    frame = frame_of(study).order_by(Case(When(arm__name=BASELINE, then=1), default=0), "-variant", "-pk")
    kind, _, name = stratify.partition(":")
    if kind == "attribute":
        values = {case: found.get(name, "") for case, found in frame.values_list("case__name", "attributes")}
    else:
        question, _, rater = name.partition(":")
        labels = dict(study.labels.filter(question=question, rater=rater).values_list("item", "value"))
        values = {case: labels.get(pk, "") for pk, case in frame.values_list("pk", "case__name")}
        name = f"{rater} on {question}"
    return {case: f"{name}: {value or '(none)'}"[:400] for case, value in values.items()}


def _allocation(sizes: Counter[str], earlier: Counter[str], size: int, equal: bool) -> dict[str, int]:
    if not sizes:
        raise Invalid("The study has no items to draw from. Upload them first.")
    if len(sizes) > MOST_STRATA and not earlier:
        raise Invalid(fields={"stratify": f"That makes {len(sizes):,} strata, and the limit is {MOST_STRATA}."})
    least = sampling.floors(sizes, earlier)
    if size > sizes.total():
        raise Invalid(fields={"size": f"The study has only {sizes.total():,} cases."})
    if size < sum(least.values()):
        why = f"each stratum needs {sampling.FEWEST}" + ", and cases already drawn stay in" * bool(earlier)
        raise Invalid(fields={"size": f"Draw at least {sum(least.values()):,}: {why}."})
    return sampling.allocate(sizes, size, equal, least)
