from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score

from studies.stats import selection
from studies.stats.selection import Picks


def test_precision_recall_and_kappa_match_scikit_learn_over_sentences():
    items, (theirs, ours) = np.repeat(np.arange(20), 6), np.random.default_rng(0).random((2, 120)) < 0.5
    theirs[::6] = True
    picks = Picks.count(items, np.ones(120, dtype=bool), theirs, ours)
    assert selection.precision(picks).value == pytest.approx(precision_score(theirs, ours))
    assert selection.recall(picks).value == pytest.approx(recall_score(theirs, ours))
    assert selection.kappa(picks).value == pytest.approx(cohen_kappa_score(theirs, ours))


@pytest.mark.parametrize("picked", [0, 2, 5])
def test_the_random_baseline_is_the_mean_over_every_possible_draw(picked):
    theirs, draws = {0, 2, 3}, [set(draw) for draw in combinations(range(6), picked)]
    picks = Picks(*np.array([[6.0], [3], [0], [0]])).random(np.array([float(picked)]))
    assert selection.overlap(picks).value == pytest.approx(np.mean([len(theirs & one) / 3 for one in draws]))
    jaccard = np.mean([len(theirs & one) / len(theirs | one) for one in draws])
    assert selection.jaccard(picks).value == pytest.approx(jaccard)
