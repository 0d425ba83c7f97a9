"""What a run will take, worked out before it starts and without a call."""

from dataclasses import dataclass

from django.db.models import Avg

from studies.llm import tokens
from studies.models import ModelCall
from studies.services.runs.conversation import begun
from studies.services.runs.limits import Spending, money
from studies.services.runs.plan import Plan
from studies.services.runs.reading import readings

SAMPLE = 200


@dataclass(frozen=True)
class Estimate:
    reads: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None where the model has no prices."""
    cost_at_most: float | None
    """If every reply ran to `max_tokens`. Neither figure includes re-asks or retries."""
    over_budget: bool
    held_back: int
    """Items that may hold identifiers, and so stay away from this endpoint."""
    from_replies: bool
    """Whether output tokens are those of the model's earlier replies. Only these show hidden thinking."""

    def __str__(self) -> str:
        if not self.reads:
            return "Nothing is left that the model may read."
        calls = f"{self.reads:,} to read, in about {self.calls:,} call{'' if self.calls == 1 else 's'}"
        size = f"about {self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        if self.cost is None or self.cost_at_most is None:
            return f"{calls}: {size}. Give the model its prices to see the cost."
        cost = f"about {money(self.cost)}, or {money(self.cost_at_most)} if every reply runs to its limit"
        return f"{calls}: {size}. Cost: {cost}."


def estimate(plan: Plan) -> Estimate:
    plan.check()
    held_back = plan.screen(plan.items())
    goes = plan.unread()
    stride = len(goes) // SAMPLE + 1
    sample = goes[stride - 1 :: stride]
    unpaid = [reading for reading in begun(plan, readings(plan, sample)) if reading.ask]
    requests = [request for reading in unpaid for request in reading.interview.first_requests()]
    scale = len(goes) / len(sample) if sample else 0
    likely_in, likely_out = (scale * sum(tokens.likely(request)[side] for request in requests) for side in (0, 1))
    most_in, most_out = (scale * sum(tokens.at_most(request)[side] for request in requests) for side in (0, 1))
    calls = round(scale * len(requests))
    seen = plan.calls().filter(task="", state=ModelCall.State.REPLIED).aggregate(mean=Avg("output_tokens"))["mean"]
    if seen is not None:
        likely_out = seen * calls
    spent = Spending.of(plan.calls())
    spent.calls += max(calls - 1, 0)
    priced = plan.model.input_price is not None or plan.model.output_price is not None
    return Estimate(
        reads=len(goes),
        calls=calls,
        input_tokens=round(likely_in),
        output_tokens=round(likely_out),
        cost=plan.model.cost(likely_in, likely_out) if priced else None,
        cost_at_most=plan.model.cost(most_in, most_out) if priced else None,
        over_budget=bool(spent.obstacle(plan.model, plan.model.cost(likely_in, likely_out))),
        held_back=held_back,
        from_replies=seen is not None,
    )
