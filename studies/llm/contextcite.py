"""ContextCite (Cohen-Wang et al., 2024): a sparse linear model of how leaving sentences out changes a reply's odds."""

import random
from collections.abc import Sequence

Mask = tuple[bool, ...]

ALPHA = 0.01
# A reply can be certain to the last digit, and then its log-odds would be infinite.
HIGHEST_LOG_PROBABILITY = -1e-12


def draw_masks(sentences: int, count: int, seed: str) -> list[Mask]:
    """Each keeps each sentence with probability one half."""
    chance = random.Random(seed)
    return [tuple(chance.random() < 0.5 for _ in range(sentences)) for _ in range(count)]


def masked(text: str, sentences: Sequence[str], mask: Mask) -> str:
    """The text without the sentences that the mask drops. Those that stay keep their line breaks."""
    kept, position, gap = [], 0, ""
    for sentence, keep in zip(sentences, mask, strict=True):
        start = text.index(sentence, position)
        before, position = text[position:start], start + len(sentence)
        gap = gap + before if before.strip() or gap.strip() else max(before, gap, key=lambda space: space.count("\n"))
        if keep:
            kept.append(gap + sentence)
            gap = ""
    return "".join([*kept, gap if gap.strip() else "", text[position:]]).strip()


def solve(masks: Sequence[Sequence[bool]], log_probabilities: Sequence[float], tokens: int) -> list[float]:
    """Each sentence's score: what keeping it adds to the log-odds of the reply.

    With L the reply's log-probability under a mask and T its tokens, the target is (L - log(1 - e^L)) / T. LASSO with
    an intercept is fitted on the standardised masks, and a score is its coefficient / the column's SD * T.
    """
    import numpy as np
    from sklearn.linear_model import Lasso
    from sklearn.preprocessing import StandardScaler

    clamped = np.minimum(np.asarray(log_probabilities, dtype=np.float64), HIGHEST_LOG_PROBABILITY)
    target = (clamped - np.log(-np.expm1(clamped))) / tokens
    scaler = StandardScaler()
    fit = Lasso(alpha=ALPHA, max_iter=100_000).fit(scaler.fit_transform(np.asarray(masks, dtype=np.float64)), target)
    return (fit.coef_ / scaler.scale_ * tokens + 0.0).tolist()  # Adding zero turns -0.0 into 0.0.


def highest(scores: Sequence[float], count: int, seed: str) -> set[int]:
    """The indices of the top scores. LASSO leaves many at zero, and ties settled by position would favour the first."""
    order = list(range(len(scores)))
    random.Random(seed).shuffle(order)
    return set(sorted(order, key=lambda index: -scores[index])[:count])
