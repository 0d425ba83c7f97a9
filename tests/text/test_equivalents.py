import zlib
from collections import Counter

import pytest

from studies.text import equivalents
from studies.text.equivalents import Pair, Quizzes


def rank(*about):
    return zlib.crc32(repr(about).encode())


def numbered(count):
    return [Pair(f"generic{n}", f"Brand{n}", frequency=str(10**10 * (n + 1))) for n in range(count)]


def test_bands_are_equal_and_the_first_is_the_most_frequent():
    assert [pair.band for pair in equivalents.banded(numbered(10), 5)] == list("5544332211")


def test_ties_share_a_band_and_a_given_band_stands():
    pairs = [Pair(name, name * 2, frequency="7") for name in "abc"] + [Pair("d", "dd", band="rare", frequency="9")]
    assert [pair.band for pair in equivalents.banded([*pairs, Pair("e", "ee")], 3)] == ["1", "1", "1", "rare", ""]


def test_a_sample_is_even_over_bands_and_holds_every_smaller_one():
    pairs = equivalents.banded(numbered(100), 5)
    small, large = equivalents.sampled(pairs, 10, rank), equivalents.sampled(reversed(pairs), 52, rank)
    assert set(Counter(pair.band for pair in small).values()) == {2}
    assert sorted(Counter(pair.band for pair in large).values()) == [10, 10, 10, 11, 11]
    assert large[:10] == small


def test_other_bands_make_up_for_a_small_one():
    pairs = [Pair(f"g{n}", f"B{n}", band="rare" if n == 0 else "common") for n in range(9)]
    assert Counter(pair.band for pair in equivalents.sampled(pairs, 6, rank)) == {"common": 5, "rare": 1}


def test_a_name_is_never_read_as_a_blank():
    assert equivalents.request("{{old}} to {{ new }}", "{{new}}", r"\1") == r"{{new}} to \1"


@pytest.mark.parametrize("wording", ["Take {{new}}.", "{{old}}, {{new}} and {{text}}"])
def test_a_wording_needs_both_names_and_no_other_blank(wording):
    with pytest.raises(ValueError, match="must contain"):
        equivalents.checked_wording(wording)


def test_a_knowledge_check_has_one_right_option_even_where_a_drug_has_two_brands():
    advil, motrin = Pair("ibuprofen", "Advil"), Pair("Ibuprofen", "Motrin")
    quizzes = Quizzes([advil, motrin, *numbered(2), Pair("Mumbai", "Bombay", "places")], rank)
    quiz = quizzes.about(advil, "g2b")
    assert quiz.text.endswith("ibuprofen?")
    assert quiz.options[quiz.key] == "Advil"
    assert set(quiz.options.values()) == {"Advil", "Brand0", "Brand1", "Bombay"}
    assert Quizzes([advil, motrin], rank).about(advil, "b2g") is None


def test_the_right_option_is_in_no_one_position():
    pairs = numbered(60)
    quizzes = Quizzes(pairs, rank)
    keys = Counter(quizzes.about(pair, way).key for pair in pairs for way in pair.directions)
    assert set(keys) == set("abcd")
    assert max(keys.values()) < 50
