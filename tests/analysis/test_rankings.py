"""The labels and metrics of rankings."""

import random

import krippendorff
import numpy as np
import pytest
from scipy import stats

from studies.analysis.data import ItemRow
from studies.analysis.lists import rank_reads
from studies.kinds import ItemFacts, Option, ranks
from studies.stats import rankings
from tests.analysis.frames import analyse, one

CODES = list("abcdefghijklmnopqrstuvwxyz")
DX = {"key": "dx", "kind": "ranking", "options": CODES, "ties": True}


def ranked(case, rater, order, **fields):
    """`order` is like "a bc d", in which b and c tie."""
    common = {"case": case, "rater": rater, "question": "dx", **fields}
    places = enumerate(order.split(), 1)
    return [common | {"part": code, "value": str(rank)} for rank, group in places for code in group]


def keyed(keys, **fields):
    return [ItemRow(case, keys={"dx": {key: "1"}} if key else {}, **fields) for case, key in keys.items()]


def test_w_is_friedmans_statistic_over_the_whole_list():
    """W = χ² / (m(n − 1)), where SciPy corrects χ² for ties."""
    chance = random.Random(1)
    for _ in range(20):
        reads = [{code: chance.randint(1, 3) for code in chance.sample(CODES[:8], 4)} for _ in range(3)]
        full = [[read.get(code, 99) for read in reads] for code in CODES]
        products = rankings.products(list(map(ranks.following_on, reads)), len(CODES))
        [w] = rankings.kendalls_w(products[None], np.ones((1, 3), dtype=bool))
        assert w == pytest.approx(stats.friedmanchisquare(*full).statistic / (3 * 25))


def test_the_label_sums_inverse_ranks():
    analysis = analyse(ranked("1", "A", "a bc"), ranked("1", "B", "b"), questions=[DX], reads_per_item=2)
    labels = [(row.part, row.value, row.score, row.rule) for row in analysis.labels()]
    assert [(part, value) for part, value, *_ in labels] == [("b", "1"), ("a", "2"), ("c", "3")]
    assert [score for _, _, score, _ in labels] == pytest.approx([1.5 / 3, 1 / 3, 0.5 / 3])


def test_top_k_shares_out_ties_counts_a_failure_as_a_miss_and_says_what_it_leaves_out():
    failed = [{"case": "2", "rater": "m", "rater_type": "model", "question": "dx", "outcome": "unparsed"}]
    analysis = analyse(
        *(ranked("1", "A", "ab c"), ranked("1", "B", "c d a"), ranked("2", "A", "b"), ranked("2", "B", "b a")),
        *(ranked("3", "A", "z"), ranked("3", "B", "yz"), ranked("1", "m", "a", rater_type="model"), failed),
        items=keyed({"1": "a", "2": "b", "3": ""}),
        questions=[DX],
        reads_per_item=2,
    )
    rows = analysis.metrics()
    first = one(rows, "top_k_accuracy", part="1")
    assert (first.estimate, first.n) == ((0.25 + 1) / 2, 2)
    assert "1 item without a key" in first.note
    assert one(rows, "top_k_accuracy", part="3").estimate == 1
    assert one(rows, "top_k_accuracy", "A", part="1").estimate == 0.75
    # In the first case, c has 1/2 + 1 and a has 1 + 1/3.
    assert one(rows, "pooled_top_k_accuracy", part="1").estimate == 0.5
    model = one(rows, "top_k_accuracy", "m", part="1", versus="")
    assert (model.estimate, model.n) == (0.5, 2)
    assert "Counts as a miss 1 read" in model.note
    assert one(rows, "top_k_accuracy", "m", part="1", versus="clinicians").estimate == 0
    assert one(rows, "first_choice_agreement").estimate == pytest.approx((0 + 1 + 0.5) / 3)


def test_the_interval_widens_where_clinicians_differ_in_skill():
    def width(skills):
        chance = random.Random(2)
        reads = [
            ranked(str(case), f"r{number}", "a b" if chance.random() < skill else "b a")
            for case in range(80)
            for number, skill in enumerate(skills)
        ]
        items = keyed(dict.fromkeys(map(str, range(80)), "a"))
        row = one(analyse(*reads, items=items, questions=[DX], reads_per_item=4).metrics(), "top_k_accuracy", part="1")
        assert row.ci_method.endswith("+clinicians")
        return row.ci_high - row.ci_low

    assert width([0.3, 0.5, 0.7, 0.9]) > 2 * width([0.6] * 4)


def test_an_arm_is_set_against_its_reference_case_by_case():
    items = keyed({"1": "a", "2": "a"}) + keyed({"1": "a", "2": "a"}, arm="photo")
    reads = [ranked(case, "A", "b a") for case in "12"]
    reads += [ranked("1", "B", "a", arm="photo"), ranked("2", "B", "b", arm="photo")]
    rows = analyse(*reads, items=items, questions=[DX], reads_per_item=1).metrics()
    assert [one(rows, "top_k_accuracy_shift", arm="photo", part=k).estimate for k in "13"] == [0.5, -0.5]


def replies(*authors):
    facts = ItemFacts(tuple(Option(code=code) for code in CODES[: len(authors[0])]))
    named = [{f"author_{code}": name for code, name in zip(CODES, names, strict=False)} for names in authors]
    return [ItemRow(str(case), facts=facts, attributes=own) for case, own in enumerate(named, 1)]


def test_ranked_replies_go_by_author_whatever_their_column():
    asked = DX | {"options": "per_item", "side_by_side": True}
    reads = ranked("1", "A", "a b c"), ranked("2", "A", "ca b")
    rows = analyse(*reads, items=replies("xyz", "zyx"), questions=[asked], reads_per_item=1).metrics()
    assert [one(rows, "mean_rank", part=name).estimate for name in "xyz"] == [1.25, 2.5, 2.25]
    assert [one(rows, "ranked_first", part=name).estimate for name in "xyz"] == [0.75, 0, 0.25]
    assert one(rows, "ranked_above", part="x vs z").estimate == 0.75


def test_a_clinicians_own_figure_counts_a_read_without_a_ranking_as_the_panels_does():
    late = [{"case": "2", "rater": "A", "question": "dx", "outcome": "abstained"}]
    rows = analyse(ranked("1", "A", "a"), late, questions=[DX], items=keyed({"1": "a", "2": "a"})).metrics()
    assert [one(rows, "top_k_accuracy", who, part="1").estimate for who in ("clinicians", "A")] == [0.5, 0.5]


def first_choice_alpha(firsts):
    """`firsts` has each rater's first places, case by case, with a dot for no read."""
    reads = [
        ranked(str(case), rater, f"{first} z")
        for rater, own in firsts.items()
        for case, first in enumerate(own)
        if first != "."
    ]
    return one(analyse(*reads, questions=[DX], reads_per_item=len(firsts)).metrics(), "first_choice_alpha")


def test_alpha_on_first_choices_gives_krippendorffs_own_example():
    """Computing Krippendorff's Alpha-Reliability (2011), example C."""
    row = first_choice_alpha({"A": "abccbadab...", "B": "abccbbdabe.c", "C": ".cccbcdbbea.", "D": "abccbddabea."})
    assert (row.estimate, row.n) == (pytest.approx(0.743, abs=5e-4), 11)
    assert row.ci_low < row.estimate < row.ci_high


def test_alpha_on_first_choices_counts_a_tie_in_part():
    places, chance = ["a", "b", "c", "ab"], random.Random(3)
    codes = [[chance.choice([case % 4, chance.randrange(4)]) for case in range(40)] for _ in "ABC"]
    distance = np.array([[0, 1, 1, 0.5], [1, 0, 1, 0.5], [1, 1, 0, 1], [0.5, 0.5, 1, 0]])
    wanted = krippendorff.alpha(codes, level_of_measurement=lambda *_, **__: distance)
    firsts = {rater: [places[code] for code in own] for rater, own in zip("ABC", codes, strict=True)}
    assert first_choice_alpha(firsts).estimate == pytest.approx(wanted)


def test_rare_first_choices_agree_only_where_they_are_the_same(monkeypatch):
    firsts = {"A": "ab" * 20 + "cdefghij", "B": "ab" * 20 + "cdefklmn"}
    exact = first_choice_alpha(firsts).estimate
    monkeypatch.setattr(rank_reads, "MOST_FIRSTS", 2)
    assert first_choice_alpha(firsts).estimate == pytest.approx(exact, abs=0.001)
