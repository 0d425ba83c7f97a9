"""The panel `models` in a comparison of two arms. A change in who votes must not pass for an effect of the arm."""

from dataclasses import replace

import numpy as np

from studies.analysis.labels import MODELS, has_a_vote
from studies.analysis.ratings import Ratings, Side
from studies.stats.consensus import Ballots
from studies.stats.votes import Ints


def over_common_models(sides: dict[str, Side], ratings: Ratings, rows: Ints, partners: Ints) -> dict[str, Side]:
    """The sides of the units in `rows`, with the panel made of just the models that also read each one's partner.

    Its reads are the labels of the models that have one on both. A model that read both and has none stays in the
    denominator of the panel's label, as everywhere.
    """
    if MODELS not in sides or ratings.rule is None:
        return sides
    units, panel, whole = ratings.units, sides[MODELS], ratings.labels[MODELS]
    members = [ratings.labels[name] for name in ratings.panel_models]
    values = np.column_stack([labels.values for labels in members])
    voting = np.column_stack([has_a_vote(units, labels) for labels in members])
    attempted = np.column_stack([ratings.sides[name].attempted for name in ratings.panel_models])
    common = attempted[rows] & attempted[partners]

    votes = units.from_texts(np.where(common, values[rows], ""), rows)
    voters, share = (voting[rows] & common).sum(axis=1), ratings.question.consensus.share
    ballots = Ballots(votes, voters, units.items[rows], units.parts[rows], share=share, grouping=units.grouping())
    unchanged = (common == attempted[rows]).all(axis=1) & whole.complete[rows]
    if whole.ruled_out is not None:
        unchanged |= whole.ruled_out[rows]
    labels = whole.values[rows]
    if not unchanged.all():
        labels = np.where(unchanged, labels, ratings.rule.decide(ballots).values)

    paired = replace(
        panel,
        reads=units.from_texts(np.where(values[partners] != "", values[rows], ""), rows),
        labels=units.from_texts(labels, rows),
        attempted=common.sum(axis=1) > 0,
        failed=votes.reads < voters,
        tries=common.sum(axis=1),
    )
    return sides | {MODELS: paired}
