import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import sentence_bleu
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from studies.text.comparison import bleu, similarity, word_diff

CAT = "The cat sat on the mat, and the dog slept.", "On the mat the cat sat; the the dog barked 2x."
FEVER = "I've had a 38.5 fever for 3 days", "For three days I've had fever (38.5)"
texts = st.text("ab .,'\n3é😀", max_size=40)


@pytest.mark.parametrize(
    ("pair", "expected"), [(CAT, (0.761905, 0.526316, 0.571429)), (FEVER, (0.842105, 0.352941, 0.526316))]
)
def test_rouge_is_that_of_the_rouge_score_package(pair, expected):
    assert similarity(*pair)[:3] == pytest.approx(expected, abs=1e-6)


def test_bleu_is_the_geometric_mean_of_the_precisions_with_a_penalty_for_brevity():
    precisions = 5 / 6 * 4 / 5 * 3 / 4 * 2 / 3
    assert bleu("a b c d e f g", "a b c d e x") == pytest.approx(math.exp(1 - 7 / 6) * precisions**0.25)


@given(*[st.lists(st.sampled_from([*"ab3.,-; \n\t", "&amp;", "<skipped>", " "]), max_size=30).map("".join)] * 2)
def test_bleu_a_word_at_a_time_is_that_of_sacrebleu_on_the_whole_text(reference, candidate):
    assert bleu(reference, candidate) == min(sentence_bleu(candidate, [reference]).score / 100, 1)


def test_cosine_is_that_of_scikit_learn():
    counts = CountVectorizer(token_pattern=r"\w+").fit_transform(CAT)
    assert similarity(*CAT).cosine == pytest.approx(cosine_similarity(counts)[0, 1])


def test_a_text_in_any_script_is_like_itself_and_unlike_nothing():
    text = "У неё три дня болит горло"
    assert similarity(text, text) == pytest.approx((1,) * 5)
    assert similarity(text, "") == similarity("", "") == (0,) * 5


def test_a_diff_keeps_numbers_and_contractions_whole():
    assert word_diff("I don't take 2.5 mg.", "I  do take 25 mg.") == [
        *[("same", "I"), ("lost", " don't"), ("added", "  do"), ("same", " take")],
        *[("lost", " 2.5"), ("added", " 25"), ("same", " mg.")],
    ]


@given(texts, texts)
def test_a_diff_spells_both_texts(before, after):
    changes = word_diff(before, after)
    assert "".join(text for kind, text in changes if kind != "lost") == after
    assert "".join("".join(text for kind, text in changes if kind != "added").split()) == "".join(before.split())
