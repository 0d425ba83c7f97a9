"""Which option each item prefers: by the clinicians' sliders, or failing that by a key."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from studies.analysis.labels import Labels
from studies.analysis.units import Units


class Preferred(NamedTuple):
    #: Empty where two options share the top.
    top: str
    probabilities: Mapping[str, float]


def by_labels(units: Units, labels: Labels) -> Sequence[Preferred | None]:
    """For each item. One that no clinician has read, such as a variant, has its reference's. An adjudicated label
    has no scores, and is certain."""
    scores: list[dict[str, float]] = [{} for _ in units.data.items]
    tops, read = [""] * len(scores), np.bincount(units.items, labels.listed, len(scores)) > 0
    for item, part, top, score in zip(units.items.tolist(), units.parts, labels.values, labels.scores, strict=True):
        tops[item] = top or tops[item]
        if score > 0:
            scores[item][part] = float(score)
    own = [
        Preferred(top, {code: score / sum(one.values()) for code, score in one.items()}) if one else _certain(top)
        for top, one in zip(tops, scores, strict=True)
    ]
    return [own[n if read[n] or other < 0 else other] for n, other in enumerate(units.data.references.tolist())]


def by_key(units: Units) -> Sequence[Preferred | None]:
    """For each item, from a question that takes one option."""
    own = [_certain(code) for code in units.scale.texts[units.key.codes[:, 0]]]
    return [one or (own[n] if n >= 0 else None) for one, n in zip(own, units.data.references.tolist(), strict=True)]


def _certain(code: str) -> Preferred | None:
    return Preferred(code, {code: 1.0}) if code else None
