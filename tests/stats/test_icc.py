import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given, settings

from studies.stats.icc import intraclass
from studies.stats.votes import Votes
from tests.stats.tables import estimated, random_votes, seeds, votes_of

FORMS = ["icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k"]
# Shrout and Fleiss (1979), tables 2 and 4.
SHROUT_FLEISS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def test_the_six_forms_match_shrout_and_fleiss():
    forms = intraclass(votes_of(SHROUT_FLEISS, 10, "interval"))
    assert [round(forms[name].value, 2) for name in FORMS] == [0.17, 0.29, 0.71, 0.44, 0.62, 0.91]


@settings(max_examples=10)
@given(seeds)
def test_the_forms_match_pingouin_on_the_units_that_everyone_read(seed):
    votes = random_votes(seed, "interval", missing=0.05)
    long = pd.DataFrame(votes.numbers).reset_index().melt("index", var_name="rater").dropna()
    theirs = pingouin.intraclass_corr(long, "index", "rater", "value", nan_policy="omit")["ICC"].to_numpy()
    complete = intraclass(votes.take(np.flatnonzero(votes.given.all(axis=1))))
    assert [complete[name].value for name in FORMS] == pytest.approx(theirs)
    assert intraclass(votes)["icc_2_1"].value == pytest.approx(theirs[1])


def test_form_one_takes_unequal_reads_as_a_one_way_anova_does():
    rows = [[9, 2, 5, 0], [6, 1, 0, 0], [8, 4, 6, 8], [0, 1, 2, 3], [10, 0, 0, 9]]
    long = pd.DataFrame(rows).reset_index().melt("index").query("value > 0")
    between, within = pingouin.anova(long, "value", "index", detailed=True)["MS"]
    k = (14 - (9 + 4 + 16 + 9 + 4) / 14) / 4
    expected = (between - within) / (between + (k - 1) * within)
    assert intraclass(votes_of(rows, 10, "interval"))["icc_1_1"].value == pytest.approx(expected)


def test_two_way_forms_follow_the_rater_and_not_the_slot():
    votes = votes_of(SHROUT_FLEISS, 10, "interval")
    order = np.random.default_rng(1).permuted(votes.raters, axis=1)
    shuffled = Votes(votes.scale, np.take_along_axis(votes.codes, order, axis=1), order)
    assert intraclass(shuffled)["icc_3_1"].value == pytest.approx(intraclass(votes)["icc_3_1"].value)


def test_two_way_forms_are_undefined_without_common_raters():
    forms = intraclass(votes_of([[1, 2, 0], [0, 3, 4], [5, 0, 4]], level="interval"))
    assert "the same raters" in estimated(forms["icc_2_1"]).note
    assert estimated(forms["icc_2_1"]).value is None
    assert estimated(forms["icc_1_1"]).value is not None
