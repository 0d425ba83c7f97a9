import json
import math
from collections import Counter

import pytest

from studies.llm.contextcite import draw_masks, highest, masked, solve


def test_the_solver_gives_the_reference_scores(reference):
    given = json.loads((reference / "contextcite.json").read_text())
    assert solve(given["masks"], given["response_logprob"], given["n_tokens"]) == pytest.approx(
        given["scores"], abs=1e-6
    )


def test_one_planted_effect_is_found_less_the_shrinkage_that_lasso_is_known_to_make():
    masks, tokens = draw_masks(6, 64, "seed"), 5
    scores = solve(masks, [-math.log1p(math.exp(2 - 3 * mask[4])) for mask in masks], tokens)
    share = sum(mask[4] for mask in masks) / 64
    assert scores == pytest.approx([0, 0, 0, 0, 3 - 0.01 * tokens / math.sqrt(share * (1 - share)), 0], abs=1e-3)


@pytest.mark.parametrize("log_probability", [0.0, 1e-9, -1e-300, -5000.0])
def test_a_certain_or_hopeless_reply_gives_finite_scores(log_probability):
    masks = [(True, *mask) for mask in draw_masks(2, 64, "seed")]
    scores = solve(masks, [log_probability if mask[1] else -1.0 for mask in masks], 3)
    assert all(map(math.isfinite, scores))
    assert (scores[0], scores[1] > 0) == (0, log_probability > -1)


def test_masks_keep_half_and_follow_their_seed():
    masks = draw_masks(50, 64, "a")
    assert sum(map(sum, masks)) / (50 * 64) == pytest.approx(0.5, abs=0.03)
    assert masks == draw_masks(50, 64, "a") != draw_masks(50, 64, "b")


@pytest.mark.parametrize(
    ("mask", "left"),
    [("1111", "No. It hurts.\n\nNo. Ask."), ("0101", "It hurts.\n\nAsk."), ("0010", "No."), ("0000", "")],
)
def test_a_mask_leaves_its_sentences_with_their_line_breaks(mask, left):
    sentences = ["No.", "It hurts.", "No.", "Ask."]
    assert masked("No. It hurts.\n\nNo. Ask.", sentences, tuple(bit == "1" for bit in mask)) == left


def test_ties_favour_no_position():
    chosen = Counter(index for seed in range(300) for index in highest([0, 0, 2, 0, -1], 2, str(seed)))
    assert (chosen[2], chosen[4]) == (300, 0)
    assert min(chosen[0], chosen[1], chosen[3]) > 70
