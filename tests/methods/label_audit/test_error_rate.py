from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.audit_coverage import SCENARIOS, simulate
from studies.methods.label_audit.metrics import requests
from studies.stats.discrepancy import THRESHOLD, UNLIKE, relative_error
from studies.stats.sampling import floors
from studies.stats.stratified import Tally, fill_budget, stratified_share
from tests.analysis.frames import analyse, one, said


@pytest.mark.parametrize(
    ("first", "second", "error"),
    [
        ("0", "0", 0),
        ("0.95", "1", THRESHOLD),
        ("0", "0.001", 1),
        ("-2", "2", 2),
        ("25", "100", Decimal("0.75")),
        ("N/A", "N/A", 0),
        ("N/A", "0", UNLIKE),
        ("2020-01-01", "2020-01-02", UNLIKE),
    ],
)
def test_relative_error_is_symmetric_and_exact(first, second, error):
    assert relative_error(first, second) == relative_error(second, first) == error


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_one_very_large_stratum_has_clopper_and_pearsons_interval(hits):
    expected = binomtest(hits, 20).proportion_ci(method="exact")
    assert stratified_share([Tally(100_000, 20, hits)]) == pytest.approx((hits / 20, *expected), abs=1e-4)


def test_a_clean_sample_of_a_large_stratum_still_leaves_doubt_and_a_census_leaves_none():
    value, low, high = stratified_share([Tally(100, 100, 80), Tally(900, 15, 0)])
    assert value == low == pytest.approx(0.08)
    assert high > 0.25


def test_items_of_one_case_count_as_one():
    assert stratified_share([Tally(400, 40, 8, cases=10)]) == stratified_share([Tally(100, 10, 2)])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(st.sampled_from("abcd"), st.integers(1, 40), min_size=1), st.floats(0, 1), st.data())
def test_the_budget_is_spent_exactly_and_every_item_has_a_chance(sizes, share, data):
    least = floors(sizes, {})
    budget = data.draw(st.integers(sum(least.values()), sum(sizes.values())))
    counts = fill_budget(sizes, "ab", budget, share, least)
    assert sum(counts.values()) == budget
    assert all(0 < least[name] <= counts[name] <= sizes[name] for name in sizes)


@pytest.mark.parametrize("scenario", [SCENARIOS[1], SCENARIOS[2]])
def test_a_planted_error_rate_is_recovered_where_the_flagged_items_alone_would_miss_it(scenario):
    found = simulate(scenario, studies=150)
    assert abs(found.bias) < 0.01
    assert found.coverage >= 0.93
    assert found.width < 0.2
    assert found.bias_of_flagged_alone < -0.05


def test_an_error_rate_is_bounded_by_the_sampled_labels_that_clinicians_could_not_judge():
    reads = [said(n, "5", raters=["old"], rater_type="source") for n in range(10)]
    reads += [said(n, "5", "5") for n in range(6)] + [said(n, "1", "9") for n in range(6, 10)]
    analysis = analyse(*reads, questions=[{"key": "visit", "kind": "quantity"}], reads_per_item=2, sample="random")
    note = one(analysis.metrics([requests]), "error_rate", "old").note
    assert "(4 split or unanswered). With them the estimate could be 0.0% to 40.0%." in note
