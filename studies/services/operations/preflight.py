"""The pre-flight list: what to know before a study opens. Nothing here stops it from opening."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean
from typing import Literal

from django.db.models import Avg, Count, QuerySet

from studies import registry
from studies.analysis.formatting import counted
from studies.kinds import QuestionSpec
from studies.models import Endpoint, Item, Membership, Purpose, Study
from studies.services.assignment import eligibility, further_places, gates, places, workload
from studies.services.assignment.workload import ANYONE, Demand
from studies.services.common.patient_data import holds_patient_data, study_to_ask
from studies.services.derive.warnings import derive_warnings
from studies.services.items import identifiers, image_review
from studies.spec import BASELINE

# The estimate of hours rests on these until the study has timed reads of its own.
CHARACTERS_A_SECOND = 18  # about 180 words a minute
SECONDS_A_QUESTION = 5
SECONDS_A_PART = 2
FEWEST_TIMED_READS = 20
ITEMS_SAMPLED = 200
MOST_SCANNED_HERE = 2000
PRESENT, PURGED = Item.ContentState.PRESENT, Item.ContentState.PURGED

Topic = Literal["questions", "items", "derive", "people", "identifiers", "images", "models", "settings"]


@dataclass(frozen=True)
class Point:
    name: str
    """The kind of point, for scripts."""
    severity: Literal["warning", "note", "ok"]
    topic: Topic
    """Where it is put right."""
    message: str
    designs: tuple[str, ...] = ()
    """Changes that would each make the study work."""


def preflight(study: Study) -> list[Point]:
    """Warnings first."""
    panel = list(eligibility.clinicians_at_work(study).select_related("invitation"))
    for member in panel:
        member.study = study
    demands = workload.demands(study)
    points = [
        *_content(study, demands[ANYONE]),
        *_options(study),
        *(point for points in registry.listed(lambda method: method.preflight) for point in points(study)),
        *_keys(study),
        *(Point(name, "warning", "derive", message) for name, message in derive_warnings(study)),
        *_crossover(study, demands[ANYONE], len(panel)),
        *_panel(study, demands, panel),
        *_adjudication(study),
        *_caps(demands[ANYONE], panel),
        *_people(panel),
        *_hours(study, demands[ANYONE], len(panel)),
        *_identifiers(study),
        *_endpoints(study),
    ]
    return sorted(points, key=lambda point: ("warning", "note", "ok").index(point.severity))


def some_items(items: QuerySet[Item]) -> str:
    """Such as `12 items (cases 4, 7, 9…)`, or nothing where there is none."""
    cases = list(dict.fromkeys(items.order_by("pk").values_list("case__name", flat=True)[:30]))
    if not cases:
        return ""
    named = f"case{'s' if len(cases) > 1 else ''} {', '.join(cases[:3])}{'…' if len(cases) > 3 else ''}"
    return f"{counted(items.count(), 'item')} ({named})"


def _content(study: Study, demand: Demand) -> Iterator[Point]:
    spec, live = study.spec, study.items.live()
    if not any("clinician" in question.asked_of for question in spec.questions):
        yield Point("no_questions", "warning", "questions", "There is no question for clinicians yet. Add one.")
    elif not live.filter(use=Item.Use.STUDY).exists():
        yield Point("no_items", "warning", "items", "There are no items yet, so clinicians would have nothing to read.")
    elif not demand.reads and not places.items_for_clinicians(study).exists():
        message = "No item would go to clinicians: each lacks text, replies or approval, or its arm asks for no reads."
        if spec.steps and not live.filter(arm__name=BASELINE).exists():
            yield Point("no_items", "warning", "derive", f"{message} The study's steps make the items to read.")
        else:
            yield Point("no_items", "warning", "items", message)
    elif not demand.reads:
        message = "Every item has all of its reads from a file, so clinicians would have nothing to read."
        yield Point("all_read", "note", "items", f"{message} The results don't wait for the study to open.")
    elif blank := some_items(live.exclude(content_state=PRESENT).exclude(content_state=PURGED)):
        yield Point("no_text", "note", "items", f"There is no text in {blank}, so nobody will be shown them.")
    yield from _fields(study)
    if not spec.instructions.strip():
        yield Point(
            "no_instructions", "note", "settings", "Clinicians get no instructions. A few lines help them agree."
        )


def _items_asked(study: Study, question: QuestionSpec) -> QuerySet[Item]:
    left_out = [arm.name for arm in study.spec.arms if arm.questions is not None and question.key not in arm.questions]
    return study.items.readable().exclude(arm__in=study.arms.filter(name__in=left_out))


def _options(study: Study) -> Iterator[Point]:
    for question in study.spec.questions:
        per_item = question.options_per_item and not question.compares_replies
        if per_item and (
            bare := some_items(
                _items_asked(study, question).filter(options=[]).exclude(question_options__has_key=question.key)
            )
        ):
            message = (
                f"“{question.wording}” takes its options from each item, but there are none in {bare}, so it can't be "
                "answered there. Upload the items with the columns option_a, option_b and so on, or "
                f"with a list in the column options.{question.key}."
            )
            yield Point("missing_options", "warning", "items", message)


def _crossover(study: Study, demand: Demand, panel: int) -> Iterator[Point]:
    if eligibility.is_crossover(study) and demand.reads:
        yield Point(
            "crossover", "note", "settings", f"This is a crossover. {workload.rounds_needed(study, demand, panel)}"
        )


def _keys(study: Study) -> Iterator[Point]:
    tests = study.items.readable().exclude(use=Item.Use.STUDY)
    if keyless := some_items(tests.filter(keys={})):
        message = (
            f"There is no key in {keyless} meant for practice, the qualification test or hidden checks, so answers "
            "there can't be marked. Upload them with a key column for each question."
        )
        yield Point("missing_keys", "warning", "items", message)
    gating = {question.consensus.only_if_correct for question in study.spec.questions}
    has_keys = study.items.exclude(keys={}).exists()  # Most have none, and this spares a search for each question.
    for question in study.spec.questions:
        items = _items_asked(study, question).filter(use=Item.Use.STUDY)
        if question.key not in gating and not (has_keys and items.filter(keys__has_key=question.key).exists()):
            continue
        if keyless := some_items(items.exclude(keys__has_key=question.key)):
            lacking = f"There is no key for “{question.wording}” in {keyless}"
            if question.key in gating:
                message = (
                    f"{lacking}. Only reads that get it right count towards labels, so these would get none. "
                    f"Upload the column key.{question.key}."
                )
                yield Point("missing_keys", "warning", "items", message)
            else:
                yield Point("missing_keys", "note", "items", f"{lacking}, so accuracy will leave them out.")


def _panel(study: Study, demands: dict[str, Demand], panel: list[Membership]) -> Iterator[Point]:
    if further_places.are_given(study):
        return
    sizes = Counter(member.cohort for member in panel)
    cohorts = [cohort for cohort in demands if cohort != ANYONE]
    short = any(sizes[cohort] < demands[cohort].clinicians for cohort in cohorts)
    all_by_cohort = sum(demands[cohort].reads for cohort in cohorts) == demands[ANYONE].reads
    for cohort, demand in demands.items():
        if not demand.reads or (cohort == ANYONE and (short or all_by_cohort)):
            continue
        size, who = (sizes[cohort], f"The cohort {cohort}") if cohort else (len(panel), "The study")
        why = f"{counted(demand.reads_per_item, 'read')} of each item"
        if demand.clinicians > demand.reads_per_item:
            why += f", in {demand.items_per_case} arms of a case, and nobody sees a case twice"
        has = f"{who} has {counted(size, 'clinician')} and needs at least {demand.clinicians}: {why}."
        if size < demand.clinicians:
            designs = tuple(workload.designs_for(study, demand, size))
            yield Point("panel_too_small", "warning", "people", f"{has} As it stands it can't be finished.", designs)
        elif size < demand.comfortable:
            message = f"{has} A skip could leave an item stuck; {demand.comfortable} clinicians would leave room."
            yield Point("panel_tight", "note", "people", message)
        else:
            yield Point("panel", "ok", "people", has)


def _adjudication(study: Study) -> Iterator[Point]:
    spec, has_one = study.spec, study.members.filter(is_adjudicator=True).exists()
    cohorts = ["", *(cohort.name for cohort in spec.cohorts)]
    arms = {BASELINE, *(arm.name for arm in spec.arms)}
    sizes = {sum(spec.places_for(arm, cohort).values()) for arm in arms for cohort in cohorts}
    marked = [question for question in spec.questions if question.escalate]
    can_split = any(_can_split(question, size) for question in marked for size in sizes)
    if can_split and not has_one:
        message = "Splits go to an adjudicator in the end, and the study has none. Invite one."
        yield Point("no_adjudicator", "warning", "people", message)
    elif has_one and not marked:
        message = "No question sends its splits to the adjudicator. Choose that under “How answers become a label”."
        yield Point("idle_adjudicator", "warning", "questions", message)
    elif marked and not can_split and max(sizes) > 1:
        message = (
            "An odd number of reads always has a majority between two answers, so no item will go to an adjudicator. "
            "To send on every item where clinicians differ, make the label by a supermajority of 100%."
        )
        yield Point("never_split", "note", "questions", message)


def _can_split(question: QuestionSpec, reads: int) -> bool:
    """Where every read counts and has one of two answers, the closest vote decides it."""
    codes = question.declared_codes
    if len(codes) == 2 and question.required and not (question.show_if or question.consensus.only_if_correct):
        return question.voting.is_split([codes[number % 2] for number in range(reads)])
    return reads > 1


def _caps(demand: Demand, panel: list[Membership]) -> Iterator[Point]:
    caps = [cap for member in panel if (cap := gates.cap_of(member)) is not None]
    if panel and len(caps) == len(panel) and sum(caps) < demand.reads:
        message = (
            f"The clinicians' limits add up to {counted(sum(caps), 'read')}, and the study needs {demand.reads:,}. "
            "Raise the limit, or invite more clinicians."
        )
        yield Point("caps_too_low", "warning", "settings", message)


def _people(panel: list[Membership]) -> Iterator[Point]:
    if waiting := sum(member.invitation is not None and member.invitation.used_at is None for member in panel):
        message = f"Still to accept their invitation: {counted(waiting, 'clinician')}. They can do so after you open."
        yield Point("not_joined", "note", "people", message)
    if seeing := sum(member.is_coordinator or member.is_researcher for member in panel):
        message = f"Not blinded: {counted(seeing, 'clinician')} who can also see keys and others' reads in the admin."
        yield Point("not_blinded", "note", "people", message)


def _hours(study: Study, demand: Demand, panel: int) -> Iterator[Point]:
    if not demand.reads:
        return
    timed = study.reads.counted().filter(purpose=Purpose.PLANNED, rater__type="clinician", seconds__gt=0)
    so_far = timed.aggregate(reads=Count("pk"), seconds=Avg("seconds"))
    if so_far["reads"] >= FEWEST_TIMED_READS:
        seconds, basis = so_far["seconds"], "the average so far"
    else:
        seconds, basis = _guessed_seconds(study), "a guess from the length of the texts and questions"
    total = demand.reads * seconds
    each = f", or {_duration(total / panel)} each" if panel > 1 else ""
    message = (
        f"{counted(demand.reads, 'read')} in all: about {_duration(total)} of clinicians' time{each}, "
        f"at {seconds:.0f} seconds a read ({basis})."
    )
    yield Point("hours", "note", "settings", message)


def _fields(study: Study) -> Iterator[Point]:
    spec, arms = study.spec, set(study.arms.values_list("name", flat=True)) if study.spec.fields else set()
    for field in spec.fields:
        name = f"“{field.heading}”"
        if unknown := set(field.arms or ()) - arms:
            message = f"The field {name} is to be shown in the arm {min(unknown)}, which the study doesn't have."
            yield Point("field_arm", "warning", "settings", message)
        if all(question.stage < field.stage for question in spec.questions):
            message = f"The field {name} comes in stage {field.stage}, which has no question, so nobody will see it."
            yield Point("field_stage", "warning", "settings", message)
        asked = [arm for arm in arms for q in spec.questions_for(arm, "clinician") if field.name in q.fields_needed]
        if lacking := some_items(
            study.items.readable().filter(arm__name__in=asked).exclude(fields__has_key=field.name)
        ):
            message = f"A question is about the field {name}, which is empty in {lacking}."
            yield Point("field_empty", "warning", "items", message)


def _guessed_seconds(study: Study) -> float:
    items = places.items_for_clinicians(study).select_related("arm")[:ITEMS_SAMPLED]
    return mean(_seconds_for(study, item) for item in items)


def _seconds_for(study: Study, item: Item) -> float:
    characters = len(item.text) + len(item.prompt)
    if study.spec.fields:
        shown = study.spec.shown_fields(item.content, item.arm.name, "clinician")
        characters += sum(len(field.text) for field in shown)
    questions = study.spec.questions_for(item.arm.name, "clinician")
    answering = sum(SECONDS_A_QUESTION + SECONDS_A_PART * len(one.parts(item.facts) or ()) for one in questions)
    return characters / CHARACTERS_A_SECOND + answering


def _duration(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return counted(minutes, "minute") if minutes < 120 else counted(round(minutes / 60), "hour")


def _identifiers(study: Study) -> Iterator[Point]:
    if waiting := image_review.waiting(study):
        message = (
            f"The scan can't read images. Until you clear them, {counted(waiting, 'image')} can go only to approved "
            "endpoints, and into no release. Clinicians see them either way."
        )
        yield Point("uncleared_images", "note", "images", message)
    standing = identifiers.standing(study)
    if 0 < standing.unscanned <= MOST_SCANNED_HERE:
        identifiers.scan_items(study.items.live().filter(pk__in=study.items.filter(scan=None).values("pk")))
        standing = identifiers.standing(study)
    if standing.flagged:
        message = (
            f"Likely patient identifiers in {counted(standing.flagged, 'item')} wait for review. "
            "No clinician gets those items until then."
        )
        yield Point("unreviewed_identifiers", "warning", "identifiers", message)
    elif standing.unscanned:
        message = f"Not yet screened for patient identifiers: {counted(standing.unscanned, 'item')}."
        yield Point("unscanned", "note", "identifiers", message)
    elif study.items.live().exists():
        message = "No likely patient identifier awaits review. This is a screen, not de-identification."
        yield Point("identifiers", "ok", "identifiers", message)


def _endpoints(study: Study) -> Iterator[Point]:
    approved = dict(Endpoint.objects.values_list("name", "patient_data"))
    for model in study.spec.models:
        if model.endpoint not in approved:
            message = f"The model {model.name} can't run until the operator sets up the endpoint {model.endpoint}."
            yield Point("no_endpoint", "note", "models", message)
        elif holds_patient_data(study) and not approved[model.endpoint]:
            message = f"The model {model.name} can't run: {model.endpoint} isn't approved for patient data."
            if study_to_ask(study):
                message += " If the study holds none, say so on its home page."
            yield Point("unapproved_endpoint", "note", "models", message)
