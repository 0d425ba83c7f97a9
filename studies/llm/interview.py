"""The calls that make up one read. It asks for each call and is handed the reply, so a stored reply serves as well."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from studies.kinds import Given, QuestionSpec, Value, is_asked
from studies.kinds.text import is_verbatim
from studies.llm.exchange import Message, Reply, Request
from studies.llm.parse import Parsed, parse
from studies.llm.prompts import Subject, build_request, reply_format
from studies.llm.script import Ask, Script
from studies.llm.shown import show
from studies.spec.models import ModelSpec

Orders = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Interview:
    model: ModelSpec
    subject: Subject
    questions: tuple[QuestionSpec, ...]
    """Everything that this model is asked of the item, stage by stage."""
    repeat: int
    orders: Orders

    def conduct(self, settled: Mapping[str, Parsed]) -> Script[dict[str, Parsed]]:
        """Yields a call and takes its reply, until each question has an outcome. Those `settled` aren't asked."""
        results = dict(settled)
        remaining = [question for question in self.questions if question.key not in settled]
        for group in self._groups(remaining):
            keys = {question.key for question in group}
            given = _given(results)
            group = [q for q in group if is_asked(q, given) or (q.show_if and q.show_if.question in keys)]
            if not group:
                continue
            ask = self._ask(group, results)
            reply = yield ask
            results |= self.parse(reply, ask.questions)
            due = self._applicable(results)
            may_reask = self.model.reask and not is_verbatim(group[0])
            if may_reask and any(due[key].outcome == "unparsed" for key in ask.questions if key in due):
                again = yield self._reask(ask, reply, results)
                results |= _mended(results, self.parse(again, ask.questions))
        return {key: parsed for key, parsed in self._applicable(results).items() if key not in settled}

    def first_requests(self) -> list[Request]:
        """The calls as far as they can be known beforehand: without re-asks, and without earlier answers."""
        return [self._ask(group, {}).request for group in self._groups(self.questions)]

    def limited_to(self, keys: Container[str]) -> "Interview":
        return replace(self, questions=tuple(question for question in self.questions if question.key in keys))

    def replay(self, calls: Iterable[tuple[Sequence[str], bool, Reply]]) -> dict[str, Parsed]:
        """The outcomes from stored calls, oldest first: their questions, whether each was a re-ask, and its reply."""
        results: dict[str, Parsed] = {}
        for keys, reask, reply in calls:
            parsed = self.parse(reply, keys)
            results |= _mended(results, parsed) if reask else parsed
        return self._applicable(results)

    def parse(self, reply: Reply, keys: Sequence[str]) -> dict[str, Parsed]:
        asked = [question for question in self.questions if question.key in keys]
        return parse(reply, [show(q, self.subject.facts, self.orders.get(q.key)) for q in asked], self.subject)

    def _groups(self, questions: Sequence[QuestionSpec]) -> list[Sequence[QuestionSpec]]:
        """A verbatim question has a call of its own, since its reply can hold nothing else."""
        if self.model.calls == "per_question" or any(map(is_verbatim, questions)):
            return [[question] for question in questions]
        return [questions]

    def _ask(self, group: Sequence[QuestionSpec], results: Mapping[str, Parsed]) -> Ask:
        conditions = {question.show_if.question for question in group if question.show_if}
        stage = max(question.stage for question in group)
        earlier: dict[QuestionSpec, Value] = {
            question: given.value
            for question in self.questions
            if (given := _given(results).get(question.key)) and (question.stage < stage or question.key in conditions)
        }
        shown = [show(question, self.subject.facts, self.orders.get(question.key)) for question in group]
        request = build_request(self.model, self.subject, shown, self.repeat, earlier)
        return Ask(request, tuple(question.key for question in group))

    def _reask(self, ask: Ask, reply: Reply, results: Mapping[str, Parsed]) -> Ask:
        facts = self.subject.facts
        shown = [show(q, facts, self.orders.get(q.key)).question for q in self.questions if q.key in ask.questions]
        unread = ", ".join(f'"{key}"' for key in ask.questions if results[key].outcome == "unparsed")
        plea = f"No single, valid answer to {unread} could be read from that. {reply_format(self.model, shown, facts)}"
        turns = (*ask.request.messages, Message("assistant", reply.text.strip() or "(empty)"), Message("user", plea))
        return Ask(replace(ask.request, messages=turns), ask.questions, reask=True)

    def _applicable(self, results: Mapping[str, Parsed]) -> dict[str, Parsed]:
        """Without the answers to questions whose condition wasn't met."""
        kept: dict[str, Parsed] = {}
        for question in self.questions:
            if question.key in results and is_asked(question, _given(kept)):
                kept[question.key] = results[question.key]
        return kept


def _given(results: Mapping[str, Parsed]) -> dict[str, Given]:
    return {key: Given(parsed.value) for key, parsed in results.items() if parsed.value is not None}


def _mended(first: Mapping[str, Parsed], second: Mapping[str, Parsed]) -> dict[str, Parsed]:
    """A re-ask fills in what couldn't be read. It never changes an answer."""
    return {key: parsed for key, parsed in second.items() if key in first and first[key].outcome == "unparsed"}
