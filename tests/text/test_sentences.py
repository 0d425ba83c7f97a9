import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studies.text.sentences import locate_sentences, split_sentences


def sentences_of(text):
    return [text[start:end] for start, end in split_sentences(text)]


def test_doses_titles_and_decimals_do_not_end_a_sentence():
    text = "Dr. Amin gave 2.5 mg b.i.d. with food. The rash cleared."
    assert sentences_of(text) == ["Dr. Amin gave 2.5 mg b.i.d. with food.", "The rash cleared."]


def test_offsets_count_code_points_through_emoji_accents_arabic_and_crlf():
    expected = ["She smiled 👩\u200d⚕️ today.", "Rene\u0301e is well.", "لا يوجد ألم.", "No fever."]
    assert sentences_of(f"  {expected[0]} {expected[1]}\r\n\r\n{expected[2]}\r\n{expected[3]}\r\n") == expected


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(alphabet='Ab1 .?!"()\n\r\t\xa0🙂é-:', max_size=80))
def test_sentences_are_trimmed_and_cover_the_text_once(text):
    found = sentences_of(text)
    assert all(sentence and sentence == sentence.strip() for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_a_repeated_sentence_is_located_at_each_of_its_places():
    assert locate_sentences("No change. No change.", ["No change.", "No change."]) == [(0, 10), (11, 21)]


def test_given_sentences_may_differ_in_spacing():
    assert locate_sentences("A dry\r\ncough. Fever.", [" A dry cough.", "Fever."]) == [(0, 13), (14, 20)]


def test_a_sentence_that_is_not_in_the_text_is_named():
    with pytest.raises(ValueError, match="Sentence 2 is not in the text"):
        locate_sentences("Cough. Fever.", ["Fever.", "Cough."])
