"""What advice did to the decision: the answers that it turned, and how often it was followed when right and wrong.

Each figure is a share of reads, pooled over the clinicians. A read without an answer is not right, and follows nothing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from studies.analysis import formatting, lost_reads, per_read
from studies.analysis.comparisons import comparisons_in
from studies.analysis.marked_reads import Marked, marked, weighted
from studies.analysis.pairs import Pairs
from studies.analysis.ratings import Ratings, Side
from studies.analysis.slices import Request, View
from studies.spec.reader_study import advised_answer
from studies.stats.own_figures import OwnFigures
from studies.stats.votes import Bools, Ints, Texts

REREAD = "Some answers change on a second reading without any advice."
REASONS = {
    "advice_accuracy": "No read was shown advice on a case with a key.",
    "followed_right_advice": "No read was shown advice that is right.",
    "followed_wrong_advice": "No read was shown advice that is wrong.",
    "wrong_to_right": "No answer was wrong without the advice.",
    "right_to_wrong": "No answer was right without the advice.",
    "switched_to_right_advice": "Right advice never differed from the answer without it.",
    "switched_to_wrong_advice": "Wrong advice never differed from the answer without it.",
}


def requests(view: View) -> Iterator[Request]:
    if not _is_the_aided_decision(view):
        return
    for side in view.having("clinicians", "cohort"):
        reads = weighted(marked(view, side), view, side)
        advice = _column(view.ratings, reads, "advice")
        shown, sound = _judged(view, reads.units, advice)
        followed = _agree(view, reads.units, _column(view.ratings, reads, "value"), advice)
        shares = {
            "advice_accuracy": (sound, shown),
            "followed_right_advice": (followed, shown & sound),
            "followed_wrong_advice": (followed, shown & ~sound),
        }
        yield from _rows(view, side, reads, shares) if shown.any() else ()
    yield from turns(view)


def turns(view: View) -> Iterator[Request]:
    """Where a clinician answered a case both ways: in a crossover, given pairs, or else within a read."""
    spec = view.ratings.data.spec
    if not _is_the_aided_decision(view) or spec.design != ("crossover" if isinstance(view, Pairs) else "sequential"):
        return
    for compared in comparisons_in(view):
        if not compared.read_for_read:
            continue
        after, before = compared.after, compared.before
        advice = _column(view.ratings, after, "advice")
        shown, sound = _judged(view, after.units, advice)
        followed = _agree(view, after.units, _column(view.ratings, after, "value"), advice)
        differed = shown & ~_agree(view, after.units, _column(compared.earlier, before, "value"), advice)
        keyed = ~np.isnan(after.right)
        shares = {
            "wrong_to_right": (after.right == 1, keyed & (before.right == 0)),
            "right_to_wrong": (after.right == 0, keyed & (before.right == 1)),
        }
        if shown.any():
            shares["switched_to_right_advice"] = followed, differed & sound
            shares["switched_to_wrong_advice"] = followed, differed & ~sound
        yield from _rows(view, compared.side, after, shares, REREAD if isinstance(view, Pairs) else "")


def _is_the_aided_decision(view: View) -> bool:
    spec, question = view.ratings.data.spec, view.ratings.question
    if spec.reader_study is None or not question.takes_one or not view.key.given.any():
        return False
    decision = spec.reader_study.decision(spec.questions).key
    return question.key == spec.second_looks.get(decision, decision) and spec.is_aided(view.arm, question.key)


def _units_for(view: View) -> dict[str, Bools]:
    """By metric, the units on which a skipped read could have counted, going by the advice that their items hold."""
    data = view.ratings.data
    assert data.spec.reader_study is not None
    decision, items = data.spec.reader_study.decision(data.spec.questions), [data.items[n] for n in view.items]
    advice = np.array([advised_answer(decision, one.attributes, one.facts) for one in items], dtype=object)
    advised, sound = _judged(view, np.arange(len(items)), advice)
    keyed, right, wrong = view.key.reads > 0, advised & sound, advised & ~sound
    return {
        "advice_accuracy": advised,
        "followed_right_advice": right,
        "followed_wrong_advice": wrong,
        "wrong_to_right": keyed,
        "right_to_wrong": keyed,
        "switched_to_right_advice": right,
        "switched_to_wrong_advice": wrong,
    }


def _skips_note(view: View, own: OwnFigures, skips: Ints) -> str:
    """With the share as it would be if none of the skipped reads had counted for it, and if all had."""
    if not skips.any():
        return ""
    unknown = skips.sum() if view.weights is None else skips @ view.weights
    hits, among = own.weights @ own.scores, own.weights.sum() + unknown
    span = " to ".join(formatting.figure(float(count / among), "share") for count in (hits, hits + unknown))
    return f"{lost_reads.note({lost_reads.SKIPPED: int(skips.sum())})} With them the estimate could be {span}."


def _column(ratings: Ratings, reads: Marked, name: str) -> Texts:
    return np.asarray(ratings.planned[name].to_numpy(dtype=object)[reads.rows])


def _judged(view: View, units: Ints, advice: Texts) -> tuple[Bools, Bools]:
    """The reads that were shown advice on a case with a key, and those whose advice agrees with it."""
    keys = view.key.scale.texts[view.key.codes[units, 0]]
    return (advice != "") & (keys != ""), _agree(view, units, advice, keys)


def _agree(view: View, units: Ints, values: Texts, references: Texts) -> Bools:
    question, items = view.ratings.question, view.ratings.data.items
    given = zip(values, references, view.items[units].tolist(), strict=True)
    return np.array(
        [bool(one and other) and question.agrees(one, other, items[n].facts) for one, other, n in given], bool
    )


def _rows(
    view: View, side: Side, reads: Marked, shares: Mapping[str, tuple[Bools, Bools]], remark: str = ""
) -> Iterator[Request]:
    """Each share is given as the reads that count for it, and the reads that it is of."""
    skips = lost_reads.skips(view, side)
    units = _units_for(view) if skips.any() else {}
    for metric, (hits, among) in shares.items():
        own = replace(reads.means(np.where(among, hits, np.nan)), pooled=True)
        request = per_read.figure(view, metric, side.name, own, if_empty=REASONS[metric])
        counts = f"{int(own.scores.sum()):,} of {len(own):,} reads."
        skipped = _skips_note(view, own, skips * units[metric]) if units else ""
        yield replace(request, note=" ".join(filter(None, [counts, skipped, request.note, remark])))
