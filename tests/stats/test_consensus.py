from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from studies.stats.consensus import RULES, Ballots
from studies.stats.consensus.dawid_skene import confusion_cell, posteriors
from studies.stats.votes import Scale, Votes
from tests.stats.tables import column, random_votes, seeds, votes_of

#: Two units as the options of one item.
RIVALS = {"items": np.array([0, 0]), "part_names": np.array(["a", "b"], dtype=object), "parts": "rivals"}


def ballots_of(votes, **changes):
    return replace(Ballots(votes, votes.reads, np.arange(len(votes)), np.full(len(votes), "", dtype=object)), **changes)


def decide(rule, votes, **changes):
    found = RULES[rule].decide(ballots_of(votes, **changes))
    return list(zip(found.values, found.statuses, strict=True))


def free(*rows):
    scale = Scale(tuple(sorted({value for row in rows for value in row})), "interval", categorical=False)
    return Votes.from_matrix(scale, np.array([scale.encode(row) for row in rows]))


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
class TestEveryRule:
    @settings(max_examples=10)
    @given(seed=seeds)
    def test_gives_a_value_or_a_reason_whatever_the_order_of_reads(self, rule, seed):
        votes = random_votes(seed, "ordinal", missing=0.5)
        found = rule.decide(ballots_of(votes))
        assert set(found.values) <= {"", *votes.scale.values}
        assert ((found.values == "") == np.isin(found.statuses, ["split", "no_votes"])).all()
        assert ((found.statuses == "no_votes") == (votes.reads == 0)).all()
        backwards = Votes(votes.scale, votes.codes[:, ::-1], votes.raters[:, ::-1])
        assert (rule.decide(ballots_of(backwards)).values == found.values).all()

    def test_follows_raters_who_all_agree(self, rule):
        votes = votes_of([[1, 1, 1], [2, 2, 2]], 2, "ordinal")
        if rule.suits(votes.scale, "separate"):
            assert [value for value, _ in decide(rule.name, votes)] == ["1", "2"]
        else:
            assert [value for value, _ in decide(rule.name, votes, **RIVALS)] == ["b", "b"]

    def test_never_breaks_a_tie(self, rule):
        votes = votes_of([[1, 2], [2, 1]], 2, "ordinal")
        assert decide(rule.name, votes, **{} if rule.suits(votes.scale, "separate") else RIVALS) == [("", "split")] * 2

    def test_makes_no_label_from_mostly_failures(self, rule):
        assert decide(rule.name, votes_of([[2, 0, 0]], 2, "ordinal"), voters=np.array([3])) == [("", "split")]

    def test_takes_a_question_without_units(self, rule):
        assert decide(rule.name, votes_of(np.zeros((0, 3), dtype=int), 2, "ordinal")) == []


def test_majority_needs_more_than_half():
    rows = [[1, 1, 1, 1], [1, 1, 2, 0], [1, 1, 2, 3], [2, 0, 0, 0], [0, 0, 0, 0]]
    expected = [("1", "unanimous"), ("1", "majority"), ("", "split"), ("2", "single"), ("", "no_votes")]
    assert decide("majority", votes_of(rows)) == expected


def test_supermajority_is_met_by_exactly_its_share():
    assert decide("supermajority", votes_of([[1, 1, 1, 1, 2], [1, 1, 1, 2, 2]])) == [("1", "majority"), ("", "split")]


def test_unequal_values_are_one_vote_as_the_grouping_says():
    votes = free(["25.2", "25.3", "25.4"], ["0.004", "0.004", "7"], ["N/A", "N/A", "N/A"], ["1", "2", "3"])
    groups = {"25.2": ("25.3", 3), "0.004": ("0.004", 2), "1": ("", 2)}
    found = decide("majority", votes, grouping=lambda cast, _: groups[cast[0]])
    assert found == [("25.3", "unanimous"), ("0.004", "majority"), ("N/A", "unanimous"), ("", "split")]


def test_mean_and_median_take_the_nearest_option_or_the_number_itself():
    votes = votes_of([[1, 1, 5], [2, 3, 0]], level="ordinal")
    assert decide("mean", votes) == [("2", "estimated"), ("", "split")]
    assert decide("median", votes) == [("1", "estimated"), ("", "split")]
    numbers = free(["0.1", "0.2", "0.6"], ["N/A", "N/A", "3"])
    assert decide("mean", numbers) == [("0.3", "estimated"), ("N/A", "majority")]


def test_mean_of_sentences_promotes_a_half_only_where_none_is_higher():
    votes = votes_of([[3, 2], [3, 1], [2, 1], [1, 1], [2, 2], [2, 1]], 3, "ordinal")
    found = decide("mean", votes, items=np.array([0, 0, 0, 0, 1, 1]), parts="sentences")
    assert [value for value, _ in found] == ["3", "2", "2", "1", "3", "2"]


@pytest.mark.parametrize(("rule", "top", "scores"), [("majority", "a", [2 / 3, 1 / 3]), ("mean", "b", [0.4, 0.6])])
def test_sliders_come_to_a_top_option_and_a_share_for_each(rule, top, scores):
    sliders = {"items": np.array([0, 0]), "part_names": np.array(["a", "b"], dtype=object), "parts": "rivals"}
    found = RULES[rule].decide(ballots_of(free(["60", "60", "0"], ["40", "40", "100"]), **sliders))
    assert (list(found.values), list(found.scores)) == ([top, top], pytest.approx(scores))


def test_dawid_skene_finds_the_careless_raters_and_beats_the_vote():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2000)
    votes = votes_of((truth[:, None] ^ (rng.random((2000, 5)) < [0.03, 0.1, 0.45, 0.45, 0.45])) + 1, 2)
    right = {rule: np.mean([v for v, _ in decide(rule, votes)] == (truth + 1).astype(str)) for rule in RULES}
    assert right["dawid_skene"] > right["majority"] + 0.05
    mistakes = [confusion_cell(column(votes, rater), posteriors(votes), 0, 1).value for rater in range(5)]
    assert mistakes[2:] == pytest.approx(votes.codes[truth == 0].mean(axis=0)[2:], abs=0.02)
    assert max(mistakes[:2]) < 0.15
