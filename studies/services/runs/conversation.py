"""A script under way: its next call, with stored replies standing in for the calls that were already made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from studies.llm.backoff import Backoff
from studies.llm.exchange import Reply
from studies.llm.script import Ask, Script
from studies.models import Item, ModelCall
from studies.services.runs.caller import Caller
from studies.tables.formats.base import batches

CHUNK = 100

T = TypeVar("T")


class Conversation(Generic[T]):
    """Either `ask` is the call to make next, or it is None and `result` is what the script returned.

    `task` names the work on the page of calls; a read has none. Stored replies serve only the same model settings,
    item, `task`, `repeat` and `salt`, and no two conversations under way may share them all.
    """

    result: T

    def __init__(self, item: Item, script: Script[T], *, task: str, repeat: int = 1, salt: str = "") -> None:
        self.item, self.task, self.repeat = item, task, repeat
        self.orders: Mapping[str, Sequence[str]] = {}
        self.ask: Ask | None = None
        self.calls: list[ModelCall] = []
        self.backoff = Backoff()
        self.due = 0.0
        self.without: set[str] = set()
        """Parameters that the endpoint refused for the call in hand."""
        self._script, self._salt = script, task + salt
        self._stored: Sequence[ModelCall] = ()
        self._step, self._attempts = "", 0

    def begin(self, identity: str, stored: Sequence[ModelCall]) -> None:
        self._salt, self._stored = identity + self._salt, stored
        self.advance(None)

    def advance(self, reply: Reply | None) -> None:
        """Goes on to the next call that has no stored reply."""
        while True:
            try:
                self.ask = next(self._script) if reply is None else self._script.send(reply)
            except StopIteration as end:
                self.ask, self.result = None, end.value
                return
            self._step, self.backoff, self.without = self.ask.fingerprint(self._salt), Backoff(), set()
            earlier = [call for call in self.calls if call.step == self._step]
            if not earlier:
                earlier = [call for call in self._stored if call.step == self._step]
                self.calls += earlier
            self._attempts = max((call.attempt for call in earlier), default=0)
            reply = next((call.reply for call in earlier if call.state == ModelCall.State.REPLIED), None)
            if reply is None:
                return

    def next_call(self, **fields: Any) -> ModelCall:
        """The row for the next attempt at `ask`."""
        assert self.ask is not None
        self._attempts += 1
        call = ModelCall(
            item_id=self.item.pk,
            repeat=self.repeat,
            task=self.task,
            step=self._step,
            attempt=self._attempts,
            reask=self.ask.reask,
            questions=self.ask.questions,
            orders=self.orders,
            details={"basis": self.ask.basis} if self.ask.basis else {},
            **fields,
        )
        self.calls.append(call)
        return call


C = TypeVar("C", bound=Conversation[Any])


def begun(caller: Caller, conversations: Iterable[C]) -> Iterator[C]:
    """Each conversation, taken as far as its stored replies go."""
    identity = caller.model.identity()
    for chunk in batches(conversations, CHUNK):
        calls = caller.calls().filter(item__in={one.item.pk for one in chunk}, task__in={one.task for one in chunk})
        stored = defaultdict(list)
        for call in calls.defer("request", "response").order_by("pk"):
            stored[call.item_id, call.repeat].append(call)
        for conversation in chunk:
            conversation.begin(identity, stored[conversation.item.pk, conversation.repeat])
            yield conversation
