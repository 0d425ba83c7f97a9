"""The check for answers that follow the screen position, where options were shuffled."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from studies.analysis.data import StudyData
from studies.analysis.labels import CLINICIANS
from studies.analysis.ratings import Ratings
from studies.analysis.rows import CheckRow
from studies.stats.significance import evenness_p, ranks_differ_p
from studies.stats.votes import EMPTY

MIN_ANSWERS = 30
UNLIKELY = 1e-4


def position_bias(data: StudyData, ratings: Mapping[str, Ratings]) -> Iterator[CheckRow]:
    """For the clinicians together, and for each rater."""
    for key, one in ratings.items():
        answers = one.planned[(one.planned["code"] != EMPTY) & one.planned["position"].notna()]
        if answers.empty or one.units.relation == "sentences":
            continue
        by_part = bool((answers["part"] != "").any())
        # An option that is always in one place was pinned or never shuffled: its place says nothing.
        moved = answers.groupby("part" if by_part else "code", observed=True)["position"].transform("nunique") > 1
        answers = answers[moved]
        groups = {CLINICIANS: answers[answers["rater_type"] == "clinician"]}
        groups |= {str(name): own for name, own in answers.groupby("rater", observed=True)}
        for name, own in groups.items():
            if len(own) < MIN_ANSWERS:
                continue
            p, finding = _ratings_by_place(own) if by_part else _choices_by_place(one, own, answers)
            if p < UNLIKELY:
                message = (
                    f"Answers to {key} follow the screen position: {finding}. Keep the options shuffled, so that this "
                    "adds noise and not bias, and check that the options can be told apart."
                )
                yield CheckRow("position_bias", "warning", f"{key}: {name}", message)


def _choices_by_place(ratings: Ratings, own: pd.DataFrame, everyone: pd.DataFrame) -> tuple[float, str]:
    """Shuffling puts the chosen option in each of the item's moving places equally often."""
    items = ratings.data.items
    places = np.unique(everyone["position"].to_numpy())
    moving = np.array([sum(not option.pinned for option in ratings.question.choices(item.facts)) for item in items])
    open_places = np.arange(len(places)) < moving[own["item"].to_numpy(), None]
    expected = (open_places / np.maximum(open_places.sum(axis=1, keepdims=True), 1)).sum(axis=0)
    observed = (own["position"].to_numpy()[:, None] == places).sum(axis=0)
    favourite = (observed - expected).argmax()
    finding = (
        f"{observed[favourite] / len(own):.0%} chose position {places[favourite]:g}, where chance gives "
        f"{expected[favourite] / len(own):.0%}"
    )
    return evenness_p(observed, expected), finding


def _ratings_by_place(own: pd.DataFrame) -> tuple[float, str]:
    by_place = {place: codes.to_numpy() for place, codes in own.groupby("position")["code"]}
    favourite = max(by_place, key=lambda place: by_place[place].mean())
    return ranks_differ_p(list(by_place.values())), f"whichever option is in position {favourite:g} is rated highest"
