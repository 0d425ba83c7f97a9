"""What a model's runs came to: outcomes with their denominators, and each call as it happened."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count

from studies.llm.parse import Parsed
from studies.llm.prompts import in_words
from studies.models import Answer, Job, ModelCall
from studies.services.runs.plan import Plan


@dataclass(frozen=True)
class OutcomeRow:
    question: str
    counts: dict[str, int]
    total: int


@dataclass(frozen=True)
class Transcript:
    call: ModelCall
    turns: list[tuple[str, str]]
    """The prompt as it was sent: each message's role and text."""
    parsed_in_words: list[tuple[str, str]]
    outcomes: list[str]


def outcomes(plan: Plan) -> list[OutcomeRow]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    answers = Answer.objects.filter(read__in=plan.reads(), current=True).values_list("question__key", "outcome")
    for key, outcome, count in answers.annotate(count=Count("pk")):
        counts[key][outcome] = count
    keys = [question.key for question in plan.study.spec.questions if question.key in counts]
    return [
        OutcomeRow(key, {name: counts[key][name] for name in Answer.Outcome.values}, counts[key].total())
        for key in keys
    ]


def summary(job: Job) -> str:
    """A finished job in a sentence or two."""
    result, mode = job.result, job.parameters["mode"]
    if mode in ("trial", "test") or job.state != Job.State.DONE:
        return ""
    verb = {"run": "made", "retry": "asked again", "reparse": "changed"}[mode]
    sentences = [f"{result['rater']}: {_counted(result['reads'], 'read')} {verb}."]
    if result.get("unread"):
        sentences.append(f"{_counted(result['unread'], 'read')} couldn't be made.")
    if result.get("held_back"):
        sentences.append(f"{_counted(result['held_back'], 'item')} held back for likely patient identifiers.")
    return " ".join(sentences)


def notes(plan: Plan) -> list[str]:
    """Where the calls were not what the settings say, which a paper's methods must mention."""
    replied = plan.calls().filter(state=ModelCall.State.REPLIED)
    last = replied.order_by("pk").last()
    found = [
        f"The endpoint takes no {setting} for this model, so the calls were made without it."
        for setting in ("temperature", "seed")
        if last and getattr(plan.model, setting) is not None and setting not in last.request
    ]
    served = sorted(replied.exclude(served_model="").values_list("served_model", flat=True).distinct())
    if len(served) > 1:
        found.append(f"The replies came from more than one model: {', '.join(served)}.")
    return found


def trial_transcripts(plan: Plan, job: Job) -> list[Transcript]:
    calls = plan.calls().filter(item__in=job.result.get("items", []), step__in=job.result.get("steps", []))
    calls = calls.filter(repeat=1, state=ModelCall.State.REPLIED)
    return transcripts(plan, calls.select_related("item__case", "item__arm").order_by("item", "pk"))


def transcripts(plan: Plan, calls: Iterable[ModelCall]) -> list[Transcript]:
    calls = list(calls)
    subjects = plan.subjects(call.item_id for call in calls)
    found = []
    for call in calls:
        interview = plan.interview(*subjects[call.item_id], call.repeat, call.orders)
        parsed = interview.parse(call.reply, call.questions) if call.state == ModelCall.State.REPLIED else {}
        words = [
            (q.key, _parsed_in_words(parsed[q.key], in_words(q, parsed[q.key].value or "", interview.subject.facts)))
            for q in interview.questions
            if q.key in parsed
        ]
        turns = [("system", call.request["system"])] if "system" in call.request else []
        turns += [(message["role"], message["content"]) for message in call.request.get("messages", [])]
        found.append(Transcript(call, turns, words, sorted({one.outcome for one in parsed.values()})))
    return found


def _parsed_in_words(parsed: Parsed, value: str) -> str:
    return value if parsed.outcome == "answered" else f"{parsed.outcome}. {parsed.note}".strip()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
