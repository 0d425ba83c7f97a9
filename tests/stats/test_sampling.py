from hypothesis import given
from hypothesis import strategies as st

from studies.stats.sampling import allocate, floors


@given(st.dictionaries(st.sampled_from("abcde"), st.integers(1, 50), min_size=1), st.booleans(), st.data())
def test_an_allocation_adds_up_and_stays_between_each_stratums_floor_and_size(sizes, equal, data):
    least = floors(sizes, {})
    total = data.draw(st.integers(sum(least.values()), sum(sizes.values())))
    counts = allocate(sizes, total, equal, least)
    assert sum(counts.values()) == total
    assert all(min(2, size) <= counts[name] <= size for name, size in sizes.items())


def test_what_a_small_stratum_cannot_take_goes_to_the_others():
    sizes = {"a": 3, "b": 100, "c": 900}
    assert allocate(sizes, 43, True, floors(sizes, {})) == {"a": 3, "b": 20, "c": 20}
    assert allocate(sizes, 102, False, floors(sizes, {})) == {"a": 2, "b": 10, "c": 90}
