"""Calls in flight. Each has a thread that touches no database, so that the run stays the only writer."""

import contextlib
import logging
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from studies.llm import tokens
from studies.llm.exchange import Exchange, Fault, Provider, Reply, Request
from studies.llm.probabilities import option_probabilities
from studies.models import ModelCall
from studies.services.runs.conversation import C
from studies.spec.models import ModelSpec

logger = logging.getLogger(__name__)

FILLED_ON_LANDING = (
    *("state", "seconds", "status", "served_model", "input_tokens", "output_tokens", "cost", "finish"),
    *("probabilities", "details", "error", "text", "thinking", "request", "response", "read"),
)


@dataclass
class Flight(Generic[C]):
    conversation: C
    call: ModelCall
    request: Request
    then: Callable[[Reply], Reply] | None

    def land(self, exchange: Exchange, model: ModelSpec) -> None:
        """Fills in the call's row. A call that may have been billed, without saying for how much, keeps its reserve."""
        call, result = self.call, exchange.result
        call.request, call.response, call.status = exchange.request, exchange.response, exchange.status
        if isinstance(result, Fault):
            call.state, call.error = ModelCall.State.FAILED, result.message
            call.cost = call.cost if result.maybe_billed else 0
            return
        call.state, call.finish, call.served_model = ModelCall.State.REPLIED, result.finish, result.model[:300]
        call.text, call.thinking = result.text, result.thinking
        call.details = result.details() | call.details
        call.probabilities = result.probabilities or option_probabilities(result.tokens, self.request.schema or {})
        call.input_tokens, call.output_tokens = result.input_tokens, result.output_tokens
        most_in, most_out, _ = tokens.at_most(self.request)
        most_out = max(most_out, len((result.text + result.thinking).encode()) // tokens.BYTES_PER_TOKEN)
        call.cost = model.cost(
            most_in if result.input_tokens is None else result.input_tokens,
            most_out if result.output_tokens is None else result.output_tokens,
            min(self.request.web_searches, 1) if result.searches is None else result.searches,
        )


class Sender(Generic[C]):
    def __init__(self, provider: Provider) -> None:
        self.in_flight = 0
        self._provider = provider
        self._landed: queue.SimpleQueue[tuple[Flight[C], Exchange]] = queue.SimpleQueue()

    def launch(self, flight: Flight[C]) -> None:
        self.in_flight += 1
        threading.Thread(target=self._fly, args=[flight], daemon=True).start()

    def wait(self, at_least: float, at_most: float) -> list[tuple[Flight[C], Exchange]]:
        """The calls that have come back: all of them, after the first has or the time is up."""
        time.sleep(at_least)
        landed = []
        with contextlib.suppress(queue.Empty):
            landed.append(self._landed.get(timeout=max(at_most - at_least, 0)))
            while True:
                landed.append(self._landed.get_nowait())
        self.in_flight -= len(landed)
        return landed

    def _fly(self, flight: Flight[C]) -> None:
        start = time.monotonic()
        try:
            exchange = self._provider.send(flight.request)
        except Exception as error:  # Otherwise the run would wait for this call for ever.
            logger.error("A model call failed with %s", type(error).__name__)  # The message could quote a header.
            exchange = Exchange({}, Fault("rejected", f"The call failed with an unexpected {type(error).__name__}."))
        flight.call.seconds = time.monotonic() - start
        if flight.then and isinstance(exchange.result, Reply):
            try:
                exchange = replace(exchange, result=flight.then(exchange.result))
            except Exception as error:
                logger.exception("A model's tool failed")
                message = f"A tool failed with an unexpected {type(error).__name__}: see the server's log."
                exchange = replace(exchange, result=Fault("fatal", message, maybe_billed=True))
        self._landed.put((flight, exchange))
