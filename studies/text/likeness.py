"""How alike a rater's free-form answers are to an item's options, and to each other."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, permutations
from statistics import fmean

EACH_OTHER = ""
MEASURES = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rouge_l": "ROUGE-L",
    "bleu": "BLEU",
    "embedding": "Embedding similarity",
    "bertscore": "BERTScore",
}
#: BLEU is a precision, so a pair of answers is taken both ways round. The others are the same either way.
DIRECTED = ("bleu",)

Compare = Callable[[str, str], float]
"""Takes the reference, and then the candidate."""


def likeness(
    measures: Mapping[str, Compare], answers: Sequence[str], options: Mapping[str, str]
) -> dict[str, dict[str, float]]:
    """By measure: the answers' mean against each option, by its code, and over their pairs, under `EACH_OTHER`."""
    found = {}
    for name, compare in measures.items():
        scores = {code: fmean(compare(label, one) for one in answers) for code, label in options.items()}
        if pairs := list((permutations if name in DIRECTED else combinations)(answers, 2)):
            scores[EACH_OTHER] = fmean(compare(*pair) for pair in pairs)
        found[name] = {code: round(score, 6) for code, score in scores.items()}
    return found
