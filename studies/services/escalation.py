"""What follows a split on a question marked `escalate`: further reads, one at a time, then an adjudicator."""

from collections import defaultdict

from studies.kinds import QuestionSpec, Value
from studies.models import Answer, Item, Place, Purpose, Rater, Read, Study
from studies.services import eligibility


def escalate(study: Study, item: Item) -> None:
    """Leaves the item with the one further place that it needs now, or with none. The caller has locked it."""
    places = list(item.places.select_related("read"))
    planned = [place for place in places if place.purpose == Purpose.PLANNED]
    further = [place for place in places if place.purpose != Purpose.PLANNED]
    under_way = any(place.read and place.read.state == Read.State.HELD for place in places)
    complete = bool(planned) and all(place.read for place in planned)
    if under_way and complete:
        return
    free = item.places.filter(read=None).exclude(purpose=Purpose.PLANNED)
    decided = item.reads.counted().filter(purpose=Purpose.ADJUDICATION).exists()
    if not complete or decided or not split_questions(study, item):
        free.delete()
        return
    if any(place.read is None for place in further):
        if not eligibility.stuck_places(study).filter(item=item).exists():
            return
        free.delete()
    elif item.reads.counted().filter(purpose=Purpose.EXTRA).count() < _extra_allowed(study, planned):
        extra = _add(study, item, Purpose.EXTRA, places)
        if not eligibility.stuck_places(study).filter(pk=extra.pk).exists():
            return
        extra.delete()  # nobody is left who could give it
    _add(study, item, Purpose.ADJUDICATION, places)


def votes_on(item: Item) -> list[dict[str, Answer]]:
    """Each counted read by a clinician, as its answers by question key."""
    reads = item.reads.counted().filter(purpose__in=[Purpose.PLANNED, Purpose.EXTRA], rater__type=Rater.Type.CLINICIAN)
    by_read: dict[object, dict[str, Answer]] = defaultdict(dict)
    answers = Answer.objects.filter(read__in=reads, current=True, outcome=Answer.Outcome.ANSWERED)
    for answer in answers.select_related("question").order_by("read"):  # ids are random, so the order tells nothing
        by_read[answer.read_id][answer.question.key] = answer
    return list(by_read.values())


def split_questions(study: Study, item: Item) -> list[QuestionSpec]:
    reads = [{key: answer.value for key, answer in read.items()} for read in votes_on(item)]
    asked = study.spec.questions_for(item.arm.name, "clinician")
    return [question for question in asked if question.escalate and _is_split(study, question, item, reads)]


def _is_split(study: Study, question: QuestionSpec, item: Item, reads: list[dict[str, Value]]) -> bool:
    if gate := question.consensus.only_if_correct:
        gating = study.spec.question(gate)
        reads = [
            r
            for r in reads
            if gate in r and gate in item.keys and gating.credit(r[gate], item.keys[gate], item.facts) == 1
        ]
    votes = defaultdict(list)
    for read in reads:
        for part, value in question.expand(read.get(question.key, {})):
            votes[part].append(value)
    return any(question.is_split(values) for values in votes.values())


def _extra_allowed(study: Study, planned: list[Place]) -> int:
    return (study.spec.max_reads_per_item or 0) - len(planned)


def _add(study: Study, item: Item, purpose: Purpose, places: list[Place]) -> Place:
    return Place.objects.create(
        study=study,
        item=item,
        arm_id=item.arm_id,
        case_id=item.case_id,
        purpose=purpose,
        cohort=item.cohort if purpose == Purpose.EXTRA else "",
        number=1 + max((place.number for place in places if place.purpose == purpose), default=0),
        rank=places[0].rank,
        reopened=True,
    )
