"""One read in the making: its next call, with stored replies standing in for calls that were already made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any
from uuid import UUID

from studies.llm.backoff import Backoff
from studies.llm.exchange import Reply
from studies.llm.interview import Ask, Interview
from studies.llm.parse import Parsed
from studies.models import Answer, Item, ModelCall, Read
from studies.services.runs.plan import FAILURES, Go, Plan

CHUNK = 100


class Reading:
    """Either `ask` is the call to make next, or it is None and `results` are complete."""

    def __init__(
        self,
        item: Item,
        interview: Interview,
        read: Read | None,
        settled: Mapping[str, Parsed],
        stored: Sequence[ModelCall],
        salt: str,
    ) -> None:
        self.item, self.interview, self.read = item, interview, read
        self.ask: Ask | None = None
        self.results: dict[str, Parsed] = {}
        self.calls: list[ModelCall] = []
        self.step, self.attempts = "", 0
        self.backoff = Backoff()
        self.due = 0.0
        self._stored, self._salt = stored, salt
        self._steps = interview.conduct(settled)
        self.advance(None)

    def advance(self, reply: Reply | None) -> None:
        """Goes on to the next call that has no stored reply."""
        while True:
            try:
                self.ask = next(self._steps) if reply is None else self._steps.send(reply)
            except StopIteration as end:
                self.ask, self.results = None, end.value
                return
            self.step, self.backoff = self.ask.fingerprint(self._salt), Backoff()
            earlier = [call for call in self._stored if call.step == self.step]
            self.calls += earlier
            self.attempts = max((call.attempt for call in earlier), default=0)
            reply = next((call.reply for call in earlier if call.state == ModelCall.State.REPLIED), None)
            if reply is None:
                return

    def next_call(self, **fields: Any) -> ModelCall:
        """The row for the next attempt at `ask`."""
        assert self.ask is not None
        self.attempts += 1
        call = ModelCall(
            item_id=self.item.pk,
            repeat=self.interview.repeat,
            step=self.step,
            attempt=self.attempts,
            reask=self.ask.reask,
            questions=self.ask.questions,
            orders=self.interview.orders,
            **fields,
        )
        self.calls.append(call)
        return call


def readings(plan: Plan, goes: Sequence[Go], *, trial: bool = False, retry: UUID | None = None) -> Iterator[Reading]:
    """Loads the work a chunk at a time. `retry` is the job that asks failed questions afresh."""
    salt = f"{plan.model.identity()}{retry or ''}"
    remaining = iter(goes)
    while chunk := list(islice(remaining, CHUNK)):
        subjects = plan.subjects(item for item, _ in chunk)
        existing = plan.reads().none() if trial else plan.reads().filter(item__in=subjects)
        reads = {(read.item_id, read.repeat): read for read in existing}
        answers = current_answers(list(reads.values()))
        stored = defaultdict(list)
        for call in plan.calls().filter(item__in=subjects).defer("request", "response").order_by("pk"):
            stored[call.item_id, call.repeat].append(call)
        for go in chunk:
            if go[0] not in subjects:
                continue
            item, subject = subjects[go[0]]
            read = reads.get(go)
            settled = {
                key: parsed
                for key, parsed in (answers[read.pk] if read else {}).items()
                if not (retry and parsed.outcome in FAILURES)
            }
            yield Reading(item, plan.interview(item, subject, go[1]), read, settled, stored[go], salt)


def current_answers(reads: Sequence[Read]) -> dict[UUID, dict[str, Parsed]]:
    found: dict[UUID, dict[str, Parsed]] = defaultdict(dict)
    if not reads:
        return found
    columns = ("read", "question__key", "outcome", "value", "reason", "probabilities")
    for read, key, *parsed in Answer.objects.filter(read__in=reads, current=True).values_list(*columns):
        found[read][key] = Parsed(*parsed)
    return found
