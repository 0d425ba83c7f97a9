import numpy as np
import pytest

from studies.stats.estimation import Measure, estimate_all
from studies.stats.non_inferiority import paired_change, standing
from studies.stats.resampling import Resampler
from studies.stats.statistic import mean_of


@pytest.mark.parametrize(
    ("low", "high", "higher_is_better", "expected"),
    [
        (-0.04, 0.2, True, "non_inferior"),
        (-0.05, 0.2, True, "inconclusive"),
        (-0.2, -0.04, True, "inconclusive"),
        (-0.2, -0.06, True, "inferior"),
        (-0.2, 0.04, False, "non_inferior"),
        (0.06, 0.2, False, "inferior"),
        (None, None, True, "inconclusive"),
    ],
)
def test_the_whole_interval_must_clear_the_margin(low, high, higher_is_better, expected):
    assert standing(low, high, 0.05, higher_is_better) == expected


@pytest.mark.parametrize(("losses", "least", "most"), [(0.1, 0.005, 0.04), (0.05, 0.7, 0.9)])
def test_a_model_at_the_margin_seldom_passes_and_an_equal_one_mostly_does(losses, least, most):
    cases, rng, every = 300, np.random.default_rng(5), np.ones(300, dtype=bool)
    measures = []
    for draw in rng.random((1000, cases)):
        new, last = mean_of(draw >= losses, every, "share"), mean_of(draw < 0.95, every, "share")
        measures.append(Measure(paired_change(new, last, every), np.arange(cases)))
    found = estimate_all(measures, Resampler(cases, 0))
    assert least < np.mean([standing(one.low, one.high, 0.05, True) == "non_inferior" for one in found]) < most
