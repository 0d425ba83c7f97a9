"""Checks on whether a question's labels can be made, and mean anything."""

from collections.abc import Iterator, Mapping

import numpy as np

from studies.analysis.data import StudyData
from studies.analysis.labels import CLINICIANS
from studies.analysis.ratings import Ratings
from studies.analysis.rows import CheckRow
from studies.stats.alpha import krippendorff_alpha
from studies.stats.consensus import RULES
from studies.stats.estimation import cases_worth

CHANCE_ALPHA = 0.15
MIN_CASES, MIN_VARIED = 50, 15


def chance_agreement(data: StudyData, ratings: Mapping[str, Ratings]) -> Iterator[CheckRow]:
    for key, one in ratings.items():
        votes = one.sides[CLINICIANS].reads
        if not (votes.scale.categorical or votes.scale.numeric):
            continue
        alpha, cases = krippendorff_alpha(votes), data.cases[one.units.items]
        varied = cases_worth(votes.uncommon(alpha.used), cases)
        if len(np.unique(cases[alpha.used])) >= MIN_CASES and varied >= MIN_VARIED and alpha.value < CHANCE_ALPHA:
            message = (
                f"Clinicians agree little more than by chance (alpha {alpha.value:.2f}, over {alpha.n} units). Check "
                "that answers were joined to the right items and options; then go through disputed items together, "
                "and sharpen the wording."
            )
            yield CheckRow("chance_agreement", "problem", key, message)


def consensus_unavailable(data: StudyData, ratings: Mapping[str, Ratings]) -> Iterator[CheckRow]:
    for key, one in ratings.items():
        if one.rule is None:
            name, units = one.question.consensus.rule, one.units
            usable = ", ".join(rule.name for rule in RULES.values() if rule.suits(units.scale, units.relation))
            message = (
                f"The consensus rule {name} does not suit this question, so it has no labels and no metrics between "
                f"labels. Its reads are kept, and their metrics stand. For labels, choose one of: {usable}."
            )
            yield CheckRow("consensus_unavailable", "problem", key, message)


def missing_key(data: StudyData, ratings: Mapping[str, Ratings]) -> Iterator[CheckRow]:
    for key, one in ratings.items():
        gate = one.question.consensus.only_if_correct
        if gate and (count := sum(gate not in data.items[item].keys for item in one.by_clinicians["item"].unique())):
            message = (
                f"Only reads with the right answer to {gate} should count, but there is no key for it on {count} of "
                f"the items read, and there every read counts. Import those items with a key.{gate} column."
            )
            yield CheckRow("missing_key", "warning", key, message)
