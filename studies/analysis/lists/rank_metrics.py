"""Rankings against the key and the clinicians, against each other, and by author. The unit is the item.

A top-k row's `part` is k. That of the others is an author, a declared option, or two authors as "first vs second".
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from studies.analysis import formatting, left_out, lost_reads
from studies.analysis.lists.rank_reads import rank_reads
from studies.analysis.pairs import Pairs
from studies.analysis.ratings import Side
from studies.analysis.rows import VERSUS
from studies.analysis.slices import WEIGHTED, Request, View
from studies.kinds import ranks
from studies.stats import rankings
from studies.stats.estimation import Measure
from studies.stats.statistic import NO_PAIRS, NOTHING_SHARED, mean_of
from studies.stats.votes import EMPTY, Bools, Floats, Ints, Scale, Votes

NO_KEY = "No item that it ranked has a key."


def requests(view: View) -> Iterator[Request]:
    clinicians, has_keys = view.clinicians, _keyed(view).any()
    for side in view.having("clinicians", "cohort", "model", "source"):
        if side.human or view.absent is None:
            if has_keys:
                yield from _against_the_key(view, side)
            if side.human or (side.reads.reads > 1).any():
                yield from _agreement(view, side)
            yield from _by_rival(view, side)
        if clinicians and not side.human:
            yield from _against_the_clinicians(view, side, clinicians)
    if clinicians and has_keys:
        yield from _label_against_the_key(view, clinicians)
        if view.whole and view.absent is None:
            yield from _each_clinician(view, clinicians)


def shifts(pairs: Pairs) -> Iterator[Request]:
    keyed = _keyed(pairs) & _keyed(pairs.before)
    for before, after in pairs.both() if keyed.any() else ():
        if after.role in ("models", "first_of"):
            continue
        tried = (_tries(pairs.before, before) > 0) & (_tries(pairs, after) > 0)
        note = _leaves_out(pairs, tried & ~keyed, "without a key")
        for k in rank_reads(pairs.ratings).depths:
            change = _accuracy(pairs, after, k) - _accuracy(pairs.before, before, k)
            statistic = mean_of(change, tried & keyed, "gap", "No case with a key has a read in both arms.")
            request = pairs.request("top_k_accuracy_shift", statistic, after, part=str(k), note=note)
            assert isinstance(request.result, Measure)
            yield replace(request, result=replace(request.result, tested=True))


def _keyed(view: View) -> Bools:
    keys = rank_reads(view.ratings).keys
    return np.array([bool(keys[item]) for item in view.items.tolist()], dtype=bool)


def _tries(view: View, side: Side) -> Ints:
    """A read that failed stays in the denominator."""
    return np.asarray(side.reads.reads + rank_reads(view.ratings).failures[side.name][view.rows] * side.failed)


def _mean(values: Floats, view: View, side: Side, over: Ints) -> Floats:
    """Of a value for each item and slot: each item's sum over the side's reads, divided by `over`."""
    return np.asarray((values[view.rows] * side.reads.given).sum(axis=1) / np.maximum(over, 1))


def _accuracy(view: View, side: Side, k: int) -> Floats:
    return _mean(rank_reads(view.ratings).hits(side.name, k), view, side, _tries(view, side))


def _leaves_out(view: View, items: Bools, why: str) -> str:
    if view.absent is not None or not items.any():
        return ""
    return f"{formatting.LEAVES_OUT} {formatting.counted(int(items.sum()), 'item')} {why}."


def _misses(view: View, side: Side, used: Bools) -> str:
    failed = int((_tries(view, side) - side.reads.reads)[used].sum())
    return f"Counts as a miss {formatting.counted(failed, 'read')} that gave no ranking." if failed else ""


def _skipped(view: View, side: Side) -> Bools:
    """The items that clinicians were shown, and that none of them ranked."""
    return np.asarray((view.ratings.data.skips > 0)[view.items] & (side.reads.reads == 0) & (side.role == "clinicians"))


def _joined(*notes: str) -> str:
    return " ".join(filter(None, notes))


def _against_the_key(view: View, side: Side) -> Iterator[Request]:
    keyed, tried = _keyed(view), _tries(view, side) > 0
    note = _joined(
        _leaves_out(view, tried & ~keyed, "without a key"),
        _leaves_out(view, keyed & _skipped(view, side), "that clinicians skipped"),
        _leaves_out(
            view, keyed & ~tried & (side.role == "model"), f"on which {side.name} has no reply yet, or only errors"
        ),
        _misses(view, side, keyed),
        left_out.retried(view, side),
    )
    for k in rank_reads(view.ratings).depths:
        statistic = mean_of(_accuracy(view, side, k), keyed & tried, "share", NO_KEY)
        yield view.request("top_k_accuracy", statistic, side, part=str(k), note=note)


def _each_clinician(view: View, clinicians: Side) -> Iterator[Request]:
    reads, raters, keyed = rank_reads(view.ratings), clinicians.reads.raters, _keyed(view)
    answers = view.ratings.by_clinicians
    failures = answers[answers["outcome"] != "answered"]
    for rater in np.unique(raters[raters != EMPTY]).tolist():
        own, name = raters == rater, view.ratings.data.rater_names[rater]
        failed = np.isin(view.items, failures.loc[failures["rater"] == name, "item"])
        tried = own.any(axis=1) | (failed if view.weights is None else failed & (view.weights > 0))
        note = _leaves_out(view, tried & ~keyed, "without a key")
        note = note if view.weights is None else _joined(note, WEIGHTED)
        for k in reads.depths:
            hits = (reads.hits(clinicians.name, k)[view.rows] * own).sum(axis=1)
            measure = Measure(mean_of(hits, tried & keyed, "share", NO_KEY), view.cases, view.weights)
            yield Request("top_k_accuracy", measure, name, part=str(k), note=note)


def _labels(view: View) -> list[ranks.Ranks]:
    """The clinicians' ranking of each item in view. An item that wasn't drawn for them has none."""
    reads = rank_reads(view.ratings)
    absent = np.full(len(view.rows), EMPTY) if view.absent is None else view.absent[view.listed_under]
    drawn = np.ones(len(view.rows), dtype=bool) if view.weights is None else view.weights > 0
    found = zip(view.items.tolist(), absent.tolist(), drawn, strict=True)
    return [reads.label(item, without) if is_drawn else {} for item, without, is_drawn in found]


def _label_against_the_key(view: View, clinicians: Side) -> Iterator[Request]:
    reads, labels, keyed = rank_reads(view.ratings), _labels(view), _keyed(view)
    labelled = np.array(list(map(bool, labels)))
    begun = (clinicians.reads.reads > 0) | _skipped(view, clinicians)
    note = _joined(
        _leaves_out(view, labelled & ~keyed, "without a key"),
        _leaves_out(view, keyed & begun & ~labelled, "with no label from clinicians"),
    )
    for k in reads.depths:
        hits = [ranks.chance_in_top(label, reads.keys[item], k) for item, label in zip(view.items, labels, strict=True)]
        statistic = mean_of(np.array(hits), keyed & labelled, "share", "No item with a key has all of its reads.")
        yield view.request("pooled_top_k_accuracy", statistic, clinicians, part=str(k), note=note)


def _against_the_clinicians(view: View, side: Side, clinicians: Side) -> Iterator[Request]:
    reads, tries = rank_reads(view.ratings), _tries(view, side)
    firsts = list(map(ranks.firsts, _labels(view)))
    labelled = np.array(list(map(bool, firsts)))
    note = _joined(
        _leaves_out(view, (tries > 0) & ~labelled, "with no label from clinicians"),
        _misses(view, side, labelled),
        left_out.retried(view, side),
    )
    own = [reads.tables[side.name][item] for item in view.items.tolist()]
    for k in reads.depths:
        hits = [
            sum(ranks.chance_in_top(read, first, k) for read in row) for row, first in zip(own, firsts, strict=True)
        ]
        statistic = mean_of(hits / np.maximum(tries, 1), labelled & (tries > 0), "share", NOTHING_SHARED)
        yield view.request("top_k_accuracy", statistic, side, clinicians, str(k), note)


def _agreement(view: View, side: Side) -> Iterator[Request]:
    reads, given, counts = rank_reads(view.ratings), side.reads.given, side.reads.reads
    note = _joined(
        "" if side.human else "Between its own repeats.",
        _leaves_out(view, (counts == 1) & (counts > 1).any(), "with one ranking"),
        left_out.unanswered(view, side),
    )
    concordance = rankings.kendalls_w(reads.products(side.name)[view.rows], given)
    all_tied = _leaves_out(view, (counts > 1) & np.isnan(concordance), "on which every read tied every option")
    statistic = mean_of(concordance, ~np.isnan(concordance), "share", all_tied or NO_PAIRS)
    yield view.request("kendalls_w", statistic, side, note=_joined(note, all_tied))

    agreeing = np.einsum("uab,ua,ub->u", reads.same_first(side.name)[view.rows], given * 1.0, given * 1.0) - counts
    statistic = mean_of(agreeing / np.maximum(counts * (counts - 1), 1), counts > 1, "share", NO_PAIRS)
    yield view.request("first_choice_agreement", statistic, side, note=note)

    codes, alike = reads.first_places(side.name)
    firsts = Votes.from_matrix(Scale(tuple(map(str, range(len(alike))))), np.where(given, codes[view.rows], EMPTY))
    yield view.request("first_choice_alpha", rankings.first_choice_alpha(firsts, alike, agreeing), side, note=note)


def _by_rival(view: View, side: Side) -> Iterator[Request]:
    reads, counts = rank_reads(view.ratings), side.reads.reads
    note = _joined(left_out.unanswered(view, side), lost_reads.unanswered(view, side))
    present = {rival: np.isin(view.items, list(codes)) for rival, codes in reads.rivals.items()}
    present = {rival: items for rival, items in present.items() if items.any()}
    for rival, items in present.items():
        first, place = (_mean(one(side.name, rival), view, side, counts) for one in (reads.first, reads.places))
        yield view.request("ranked_first", mean_of(first, items & (counts > 0), "share"), side, part=rival, note=note)
        yield view.request("mean_rank", mean_of(place, items & (counts > 0)), side, part=rival, note=note)
    for one, other in combinations(present, 2) if reads.question.compares_replies else ():
        if (met := present[one] & present[other]).any():
            above = (np.sign(reads.places(side.name, other) - reads.places(side.name, one)) + 1) / 2
            statistic = mean_of(_mean(above, view, side, counts), met & (counts > 0), "share")
            yield view.request("ranked_above", statistic, side, part=VERSUS.join((one, other)), note=note)
