"""The relevance demo's second round: the real pruning step, and simulated models that answer its items."""

import random
from collections.abc import Callable, Iterator
from typing import Any

from studies.errors import Refusal
from studies.models import Item, Job, Study
from studies.services import derive, job_runner
from studies.services.demo.simulation import LETTERS, MODELS, Row

#: How much of its accuracy a model loses when all that matters is gone.
COST = 0.9


def second_round(study: Study, demo: dict[str, Any], import_rows: Callable[..., None]) -> None:
    job = job_runner.run_to_end(derive.start_derivation(study, "pruned", foreground=True))
    if job.state != Job.State.DONE:
        raise Refusal(f"The demo could not be loaded: {job.error}")
    weights = {sentence: weight for case in demo["cases"] for sentence, weight in case["sentences"].items()}
    items = study.items.live().filter(step="pruned").select_related("case", "arm", "source").order_by("pk")
    chance = random.Random(study.spec.seed)
    import_rows("reads", [row for item in items for row in _answers(item, weights, chance)])


def _answers(item: Item, weights: dict[str, float], chance: random.Random) -> Iterator[Row]:
    assert item.source is not None
    kept, whole = (sum(weights[sentence] ** 2 for sentence in one.sentence_texts) for one in (item, item.source))
    key = item.keys["answer"]
    for model in MODELS:
        right = chance.random() > model.noise + COST * (1 - kept / whole)
        value = key if right else chance.choice([letter for letter in LETTERS if letter != key])
        read = {"case": item.case.name, "arm": item.arm.name, "rater": model.name, "rater_type": model.type}
        yield read | {"question": "answer", "value": value}
