"""Which items fall in each stratum, by their own attributes or by one that is counted from the reads."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from studies.kinds import ItemFacts, QuestionSpec, Value
from studies.stats.votes import Ints

#: A study that names this among its strata needs no column for it.
CORRECT_READS = "correct_reads"


def members(strata: Iterable[Sequence[str]], attributes: Sequence[Mapping[str, str]]) -> dict[str, Ints]:
    """The positions in each stratum, such as `gender=F;source=portal`. One without the attribute has none."""
    found: dict[str, list[int]] = {}
    for names in dict.fromkeys(strata):
        for number, own in enumerate(attributes):
            if all(own.get(name, "") != "" for name in names):
                found.setdefault(";".join(f"{name}={own[name]}" for name in names), []).append(number)
    return {name: np.array(found[name]) for name in sorted(found)}


def correct_reads(
    question: QuestionSpec, keyed: Mapping[int, tuple[Value, ItemFacts]], answers: pd.DataFrame
) -> dict[int, int]:
    """For each keyed item on which clinicians answered the question, how many of them got all of it right."""
    counted = (answers["rater_type"] == "clinician") & answers["purpose"].isin(["planned", "extra"])
    given = answers[counted & (answers["question"] == question.key) & answers["item"].isin(list(keyed))]
    keys = {item: dict(question.expand(key)) for item, (key, _) in keyed.items()}
    right: Counter[tuple[int, int]] = Counter()
    for item, read, part, value in zip(*(given[n].tolist() for n in ("item", "read", "part", "value")), strict=True):
        wanted = keys[item].get(part)
        right[item, read] += bool(value) and wanted is not None and question.agrees(value, wanted, keyed[item][1])
    found: Counter[int] = Counter()
    for (item, _), parts in right.items():
        found[item] += parts == len(keys[item])
    return dict(found)
