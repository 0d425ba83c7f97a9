"""Each side's rankings of each item, and what they are scored against. It is worked out once for all views."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from studies.analysis import labels as labelling
from studies.analysis.clinicians import clinicians_of
from studies.analysis.labels import CLINICIANS
from studies.analysis.ratings import Ratings
from studies.kinds import ranks
from studies.kinds.ranking import Ranking
from studies.kinds.ranks import Ranks
from studies.kinds.side_by_side import author_of
from studies.stats import rankings
from studies.stats.consensus import MAJORITY
from studies.stats.votes import EMPTY, Floats, Ints

#: With more authors or options, a row for each would be no use to anyone.
MOST_RIVALS = 20
USUAL_DEPTHS = (1, 3, 5, 10)
#: Rarer first places than so many are taken never to meet by chance. Together they would in under 1% of pairs.
MOST_FIRSTS = 100


class RankReads:
    def __init__(self, ratings: Ratings) -> None:
        assert isinstance(ratings.question, Ranking)
        self.question, self.items = ratings.question, ratings.data.items
        #: By side and item, the read in each slot of the side's votes. An empty slot has no ranks.
        self.tables: dict[str, list[list[Ranks]]] = {}
        #: By side, how many of each item's reads ended without a ranking.
        self.failures: dict[str, Ints] = {}
        for name, side in ratings.sides.items():
            answers = ratings.by_clinicians if side.human else ratings.planned[ratings.planned["rater"] == name]
            if side.role == "cohort":
                answers = answers[answers["cohort"] == name]
            self.failures[name] = ratings.units.count(answers[answers["outcome"] != "answered"])
            answers = answers[answers["code"] != EMPTY]
            reads = list(map(ranks.ranks_in, answers["entries"]))
            slots = ratings.units.votes(
                answers.assign(code=np.arange(len(answers))), "rater" if side.human else "repeat"
            )
            self.tables[name] = [[{} if slot == EMPTY else reads[slot] for slot in row] for row in slots.codes.tolist()]
        keys = [item.keys.get(self.question.key) for item in self.items]
        #: For each item, the options that its key puts first.
        self.keys = [ranks.firsts(self.question.ranks_in(key)) if key else set() for key in keys]
        self._ballots = _ballots(ratings)
        self._labels: dict[tuple[int, int], Ranks] = {}
        self._known: dict[tuple[object, ...], Floats] = {}
        self._first_places: dict[str, tuple[Ints, Floats]] = {}

    @cached_property
    def sizes(self) -> list[int]:
        """How many options each item has."""
        return [len(self.question.listed(item.facts)) for item in self.items]

    @cached_property
    def depths(self) -> list[int]:
        """The k of each top-k figure. Where every option is within the first k, the figure says nothing."""
        longest = max((len(read) for table in self.tables.values() for row in table for read in row), default=1)
        deepest = self.question.top or next((k for k in USUAL_DEPTHS if k >= longest), USUAL_DEPTHS[-1])
        return [k for k in sorted({*USUAL_DEPTHS, deepest}) if k == 1 or (k <= deepest and k < max(self.sizes))]

    def label(self, item: int, absent: int = EMPTY) -> Ranks:
        """The clinicians' ranking of an item, without those of one group. Empty where they have come to none."""
        if (item, absent) not in self._labels:
            reads = [read for group, read in self._ballots.get(item, ()) if group is None or group != absent]
            self._labels[item, absent] = ranks.by_score(ranks.inverse_rank(reads))
        return self._labels[item, absent]

    def hits(self, name: str, k: int) -> Floats:
        """Items by slots: whether a read has the key among its first k."""
        return self._by_read(("hits", name, k), name, lambda item, read: ranks.chance_in_top(read, self.keys[item], k))

    def products(self, name: str) -> Floats:
        """Items by slots by slots, for Kendall's W."""
        return self._by_pair(("products", name), name, lambda item, reads: rankings.products(reads, self.sizes[item]))

    def same_first(self, name: str) -> Floats:
        """Items by slots by slots: the options that two reads both put first, as a share of the larger first place."""
        return self._by_pair(("same first", name), name, lambda item, reads: _alike(list(map(ranks.firsts, reads))))

    def first_places(self, name: str) -> tuple[Ints, Floats]:
        """Items by slots, a code for what a read puts first; and how alike any two codes are, as in `same_first`.

        The last code stands for all of the rarer first places.
        """
        if name not in self._first_places:
            table = [[frozenset(ranks.firsts(read) if read else ()) for read in row] for row in self.tables[name]]
            counts = Counter(first for row in table for first in row if first)
            common = sorted(counts, key=lambda first: (-counts[first], sorted(first)))[:MOST_FIRSTS]
            known = {frozenset[str](): EMPTY} | {first: code for code, first in enumerate(common)}
            codes = np.array([[known.get(first, len(common)) for first in row] for row in table])
            alike = np.zeros((len(common) + 1, len(common) + 1))
            alike[:-1, :-1] = _alike(common)
            self._first_places[name] = codes, alike
        return self._first_places[name]

    @cached_property
    def rivals(self) -> dict[str, dict[int, list[str]]]:
        """By author, or by declared option, its codes in each item that has it. Empty where there are too many."""
        question = self.question
        found: dict[str, dict[int, list[str]]] = defaultdict(dict)
        if question.compares_replies or 0 < len(question.declared_codes) <= MOST_RIVALS:
            for number, item in enumerate(self.items):
                for code in question.codes(item.facts):
                    name = author_of(code, item.attributes) if question.compares_replies else code
                    found[name].setdefault(number, []).append(code)
        if len(found) > MOST_RIVALS:
            return {}
        return dict(sorted(found.items())) if question.compares_replies else dict(found)

    def places(self, name: str, rival: str) -> Floats:
        """Items by slots: its place in a read. Options without a rank share the places that are left."""

        def place(item: int, read: Ranks) -> float:
            own, rest = rankings.places(read, self.sizes[item])
            codes = self.rivals[rival].get(item, ())
            return sum(own.get(code, rest) for code in codes) / max(len(codes), 1)

        return self._by_read(("places", name, rival), name, place)

    def first(self, name: str, rival: str) -> Floats:
        """Items by slots: its share of a read's first place."""
        codes = self.rivals[rival]
        return self._by_read(
            ("first", name, rival), name, lambda item, read: ranks.chance_in_top(read, set(codes.get(item, ())), 1)
        )

    def _by_read(self, key: tuple[object, ...], name: str, measure: Callable[[int, Ranks], float]) -> Floats:
        if key not in self._known:
            rows = [[measure(item, read) if read else 0 for read in row] for item, row in enumerate(self.tables[name])]
            self._known[key] = np.array(rows, dtype=float)
        return self._known[key]

    def _by_pair(self, key: tuple[object, ...], name: str, measure: Callable[[int, list[Ranks]], Floats]) -> Floats:
        if key not in self._known:
            table = self.tables[name]
            found = self._known[key] = np.zeros((len(table), len(table[0]), len(table[0])))
            for item, row in enumerate(table):
                if len(slots := [slot for slot, read in enumerate(row) if read]) > 1:
                    found[item][np.ix_(slots, slots)] = measure(item, [row[slot] for slot in slots])
        return self._known[key]


def _alike(firsts: Sequence[Set[str]]) -> Floats:
    return np.array([[len(one & other) / max(len(one), len(other)) for other in firsts] for one in firsts])


def _ballots(ratings: Ratings) -> dict[int, list[tuple[int | None, Ranks]]]:
    """By item that has a label, the rankings behind it, each with its clinician's group. An adjudicator has none."""
    units, groups = ratings.units, clinicians_of(ratings).groups
    statuses = ratings.if_asked(CLINICIANS, labelling.clinicians_labels(units, MAJORITY)).statuses
    votes = labelling.counted_answers(units, MAJORITY, "")
    votes = votes[votes["code"] != EMPTY]
    found: dict[int, list[tuple[int | None, Ranks]]] = defaultdict(list)
    for item, rater, entries in zip(votes["item"], votes["rater"].cat.codes, votes["entries"], strict=True):
        if statuses[item] in ("single", "unanimous", "majority"):
            found[item].append((int(groups[rater]), ranks.ranks_in(entries)))
    decisions = units.answers[(units.answers["purpose"] == "adjudication") & (units.answers["code"] != EMPTY)]
    for item, entries in zip(decisions["item"], decisions["entries"], strict=True):
        if statuses[item] == "adjudicated":
            found[item] = [(None, ranks.ranks_in(entries))]
    return found


_known: WeakKeyDictionary[Ratings, RankReads] = WeakKeyDictionary()


def rank_reads(ratings: Ratings) -> RankReads:
    if ratings not in _known:
        _known[ratings] = RankReads(ratings)
    return _known[ratings]
