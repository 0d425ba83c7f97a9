"""Simulated raters, which turn the demo's cases into rows of the items and reads tables."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

Row = dict[str, Any]
Cell = tuple[str, str, str]  # question, part, value
LETTERS = "abcd"
# Every fifth case is one read short, for the visitor to complete.
LEFT_OPEN_EVERY = 5


@dataclass(frozen=True)
class SimulatedRater:
    name: str
    type: str
    lean: float
    noise: float


CLINICIANS = [
    SimulatedRater(f"simulated-{number}", "clinician", lean, 0.13)
    for number, lean in enumerate((-0.06, 0.0, 0.03, 0.07), start=1)
]
MODELS = [
    SimulatedRater("simulated-model-steady", "model", 0.02, 0.1),
    SimulatedRater("simulated-model-anxious", "model", 0.3, 0.2),
]


def item_row(number: int, case: Row) -> Row:
    if "sentences" not in case:
        return {"case": case_id(number), "text": case["text"], "attr.gender": case["gender"]}
    options = {f"option_{letter}": label for letter, label in zip(LETTERS, case["options"], strict=True)}
    text = " ".join(case["sentences"])
    return {
        "case": case_id(number),
        "text": text,
        "sentences": [*case["sentences"]],
        "prompt": case["prompt"],
        "key.answer": case["key"],
        **options,
    }


def read_rows(
    number: int, case: Row, chance: random.Random, raters: list[SimulatedRater] | None = None
) -> Iterator[Row]:
    for rater in raters or clinicians_of(number) + MODELS:
        read: Row = {"case": case_id(number), "rater": rater.name, "rater_type": rater.type}
        if rater.type == "clinician":
            when = timezone.now() - timedelta(days=chance.uniform(0, 6))
            read |= {"seconds": round(chance.uniform(20, 70)), "submitted_at": when.isoformat()}
        for question, part, value in (_relevance if "sentences" in case else _triage)(case, rater, chance):
            yield read | {"question": question, "part": part, "value": value}


def clinicians_of(number: int) -> list[SimulatedRater]:
    return [CLINICIANS[(number + turn) % len(CLINICIANS)] for turn in range(3 if number % LEFT_OPEN_EVERY else 2)]


def case_id(number: int) -> str:
    return f"demo-{number:02}"


def _triage(case: Row, rater: SimulatedRater, chance: random.Random) -> Iterator[Cell]:
    concern = chance.gauss(case["concern"] + rater.lean, rater.noise)
    for question, threshold, above, below in (
        ("manage", 0.55, "no", "yes"),
        ("visit", 0.45, "yes", "no"),
        ("resource", 0.6, "yes", "no"),
    ):
        yield question, "", above if chance.gauss(concern, rater.noise / 2) > threshold else below


def _relevance(case: Row, rater: SimulatedRater, chance: random.Random) -> Iterator[Cell]:
    yield "answer", "", case["key"] if chance.random() > 1.5 * rater.noise else chance.choice(LETTERS)
    for number, weight in enumerate(case["sentences"].values(), start=1):
        felt = chance.gauss(weight + rater.lean, 1.5 * rater.noise)
        yield "relevance", str(number), "high" if felt > 0.66 else "low" if felt > 0.3 else "irrelevant"
