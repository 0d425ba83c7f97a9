"""The run itself: a sliding window of calls, and one writer.

Each turn is one transaction. It stores the replies that came, with the reads that they complete, and a row for each
call that is about to start. Only then do those calls leave. So a killed worker loses just the calls in flight, and the
endpoint's limits and the budget are counted from rows that every worker sees.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from studies.errors import Conflict
from studies.llm import tokens
from studies.llm.exchange import Exchange, Fault
from studies.llm.providers import connect
from studies.models import Endpoint, Job, ModelCall, Rater
from studies.services.job_runner import JobRun, Pause, Stopped, Yield
from studies.services.runs.flight import FILLED_ON_LANDING, Flight, Sender
from studies.services.runs.limits import Gate, Spending
from studies.services.runs.plan import Plan
from studies.services.runs.reading import Reading, current_answers
from studies.services.runs.rows import insert_rows, update_rows
from studies.services.runs.storing import Outcomes, store

SLICE_SECONDS = 30
LOOK_AROUND_SECONDS = 1
IDLE_SECONDS, BLOCKED_SECONDS = 0.5, 0.1
LONGEST_REST = 0.025
MOST_READS_A_TURN = 200
MOST_FAILURES_IN_A_ROW = 10
CALL_KEY = ("rater", "item", "repeat", "step", "attempt")


class Window:
    def __init__(self, run: JobRun, plan: Plan, endpoint: Endpoint, trial: bool) -> None:
        self.run, self.plan, self.endpoint, self.trial = run, plan, endpoint, trial
        self.sender = Sender(connect(endpoint.connection))
        self.questions = {question.key: question for question in plan.study.questions.all()}
        self.owners = {"job_id": run.job.pk, "rater_id": plan.rater.pk, "endpoint_id": endpoint.pk}
        self.sendable = plan.sendable(endpoint).values_list("pk", "text")
        self.spending = Spending.of(plan.calls())
        self.cost_before = self.spending.cost - Spending.of(run.job.calls.all()).cost

        self.waiting: list[Reading] = []
        self.complete: list[Reading] = []
        self.trial_steps: list[str] = []
        self.more_to_load = True
        self.replies = run.job.done
        self.done = self.given_up = self.failures_in_a_row = 0
        self.last_error = ""
        self.ending: BaseException | None = None
        """Once set, no call starts. It is raised when those in flight are stored."""

        self.learned: set[str] = set()
        self.calm_until = timezone.now()
        self.share = endpoint.concurrency
        self.started = time.monotonic()
        self.looked_around = 0.0

    def work_through(self, readings: Iterator[Reading], done_before: int, total: int) -> None:
        landed: list[Flight] = []
        self._load(readings)
        while True:
            self._look_around()
            began = time.monotonic()
            flights = self._turn(landed, done_before, total)
            # Resting as long as the turn took leaves SQLite's one write lock free for clinicians' submits.
            rest_until = time.monotonic() + min(time.monotonic() - began, LONGEST_REST)
            for flight in flights:
                self.sender.launch(flight)
            if self.run.show:
                self.run.show(done_before + self.done, total)
            self._load(readings)
            if not self.sender.in_flight:
                if self.ending:
                    raise self.ending
                if not self.waiting and not self.complete:
                    return
            landed = [self._land(*came) for came in self._wait(max(rest_until - time.monotonic(), 0))]

    def _wait(self, rest: float) -> list[tuple[Flight, Exchange]]:
        has_room = self.sender.in_flight < self.share and not self.ending
        longest = 0 if self.complete else BLOCKED_SECONDS if has_room and self.waiting else IDLE_SECONDS
        try:
            return self.sender.wait(rest, longest)
        except KeyboardInterrupt as interrupt:  # The first Ctrl-C waits for the replies that are being paid for.
            if isinstance(self.ending, KeyboardInterrupt):
                raise
            self.ending = interrupt
            return []

    def _look_around(self) -> None:
        """Shares the endpoint with other runs, and the worker with queued ones."""
        now = time.monotonic()
        if now - self.looked_around < LOOK_AROUND_SECONDS:
            return
        self.looked_around = now
        job = self.run.job
        others = Job.objects.filter(queue=job.queue).exclude(pk=job.pk)
        rivals = others.filter(state=Job.State.RUNNING, parameters__endpoint=self.endpoint.name).count()
        self.share = -(-self.endpoint.concurrency // (rivals + 1))
        if now - self.started > SLICE_SECONDS and self.done and others.filter(state=Job.State.QUEUED).exists():
            self._end(Yield())

    def _load(self, readings: Iterator[Reading]) -> None:
        """Keeps a window's worth ready. Reads that are backing off count too, so that an outage draws in no more."""
        now, size = time.monotonic(), self.endpoint.concurrency
        ready = sum(reading.due <= now for reading in self.waiting)
        while not self.ending and self.more_to_load and len(self.complete) < MOST_READS_A_TURN:
            if ready >= size or len(self.waiting) >= 4 * size + 16:
                return
            if (reading := next(readings, None)) is None:
                self.more_to_load = False
            elif reading.ask is None:
                self.complete.append(reading)
            else:
                self.waiting.append(reading)
                ready += 1

    def _land(self, flight: Flight, exchange: Exchange) -> Flight:
        reading, reserved = flight.reading, flight.call.cost
        flight.land(exchange, self.plan.model)
        self.spending.cost += flight.call.cost - reserved
        if isinstance(exchange.result, Fault):
            self._recover(flight, exchange.result)
            return flight
        self.replies += 1
        self.failures_in_a_row = 0
        reading.advance(flight.call.reply)
        if reading.ask is None:
            self.complete.append(reading)
        else:
            self.waiting.insert(0, reading)
        return flight

    def _recover(self, flight: Flight, fault: Fault) -> None:
        self.last_error = fault.message
        if fault.parameter:
            self.learned.add(fault.parameter)
        wait = flight.reading.backoff.after(fault, self.replies, others_waiting=self.more_to_load)
        if wait == "pause":
            self._end(Pause(fault.message))
        elif wait == "give up":
            flight.call.state = ModelCall.State.GIVEN_UP
            self.given_up += 1
            self.failures_in_a_row += 1
            if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                self._end(Pause(f"{MOST_FAILURES_IN_A_ROW} items in a row failed. {fault.message}"))
        else:
            flight.reading.due = time.monotonic() + wait
            self.waiting.insert(0, flight.reading)
            if fault.kind == "throttled" or fault.retry_after is not None:
                calm = wait if fault.retry_after is None else fault.retry_after
                self.calm_until = max(self.calm_until, timezone.now() + timedelta(seconds=calm))

    @transaction.atomic
    def _turn(self, landed: list[Flight], done_before: int, total: int) -> list[Flight]:
        gate = Gate(self.endpoint.pk, self.run.job)
        gate.close_until(self.calm_until)
        unsupported = gate.unsupported(self.plan.model.model, self.learned)
        self._check_standing(gate.endpoint)
        now = time.monotonic()
        candidates = [reading for reading in self.waiting if reading.due <= now][
            : max(self.share - self.sender.in_flight, 0)
        ]
        if self.ending or not gate.is_open():
            candidates = []
        unchanged = self._unchanged(self.complete + candidates)

        self._store([reading for reading in self.complete if reading in unchanged], landed)
        self.complete = []
        self.waiting = [reading for reading in self.waiting if reading in unchanged or reading not in candidates]
        flights = self._admit([reading for reading in candidates if reading in unchanged], gate, unsupported)
        gate.save()
        cost = round(self.spending.cost - self.cost_before, 8)
        self.run.leased().update(done=done_before + self.done, total=total, cost=cost)
        return flights

    def _check_standing(self, endpoint: Endpoint) -> None:
        """Whatever changes under a run makes it start over, so that every check at its start is made again."""
        state = self.run.leased().select_for_update(no_key=True).values_list("state", flat=True).first()
        if state is None:
            raise Stopped  # Another worker has the job now, and has written these calls off.
        if state != Job.State.RUNNING:
            self._end(Stopped())
        rater = Rater.objects.select_for_update(no_key=True, of=["self"]).filter(pk=self.plan.rater.pk)
        definition = rater.values_list("study__definition", flat=True).first()
        if definition is None:
            raise Conflict("The model was removed from the study.")
        if definition != self.plan.study.definition:
            self.complete = []  # The rater may stand for other settings by now. The replies are kept.
        limits = [(one.connection, one.patient_data, one.concurrency) for one in (endpoint, self.endpoint)]
        if definition != self.plan.study.definition or limits[0] != limits[1]:
            self._end(Yield())

    def _unchanged(self, readings: list[Reading]) -> set[Reading]:
        """Those whose item may still be sent, and still has the text that was loaded."""
        if not readings:
            return set()
        texts = dict(self.sendable.filter(pk__in={reading.item.pk for reading in readings}))
        return {reading for reading in readings if texts.get(reading.item.pk) == reading.item.text}

    def _store(self, complete: list[Reading], landed: list[Flight]) -> None:
        self.done += len(complete)
        if self.trial:
            self.trial_steps += [call.step for reading in complete for call in reading.calls]
            complete = []
        earlier = current_answers([reading.read for reading in complete if reading.read])
        batch = [
            Outcomes(one.item.pk, one.interview, (earlier[one.read.pk] if one.read else {}) | one.results, one.read)
            for one in complete
        ]
        for reading, read in zip(complete, store(self.run.job, self.plan.rater, self.questions, batch), strict=True):
            for call in reading.calls:
                call.read_id = read.pk
        fresh = [flight.call for flight in landed]
        update_rows(fresh, FILLED_ON_LANDING, key=CALL_KEY)
        just_written = {id(call) for call in fresh}
        update_rows(
            [call for one in complete for call in one.calls if id(call) not in just_written], ["read"], key=CALL_KEY
        )

    def _admit(self, candidates: list[Reading], gate: Gate, unsupported: frozenset[str]) -> list[Flight]:
        flights: list[Flight] = []
        for reading in candidates[: max(gate.free_slots(self.sender.in_flight), 0)] if candidates else ():
            if reading.ask is None or not gate.is_open():
                break
            request = replace(reading.ask.request, unsupported=unsupported)
            reserve = self.plan.model.cost(*tokens.at_most(request))
            if obstacle := self.spending.obstacle(self.plan.model, reserve):
                if not self.sender.in_flight and not flights:  # Otherwise replies may yet cost less than their reserve.
                    self._end(Pause(obstacle))
                break
            gate.admit()
            self.spending.calls += 1
            self.spending.cost += reserve
            self.waiting.remove(reading)
            call = reading.next_call(**self.owners, cost=reserve)
            flights.append(Flight(reading, call, request))
        insert_rows([flight.call for flight in flights])
        return flights

    def _end(self, ending: Exception) -> None:
        """A reason for the user outweighs a mere restart."""
        if self.ending is None or isinstance(self.ending, Yield):
            self.ending = ending
