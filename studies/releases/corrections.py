"""The labels and figures that each version corrected, so that an earlier version's bundle still verifies.

No old formula is kept. A correction only says which cells it can have changed, and for which rows of this study. A
difference that none of them accounts for is a fault. A change to how a label or a figure is computed adds an entry to
`CORRECTIONS`, drawn as narrowly as it can be.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from studies.analysis.glossary.arm_terms import ARMS
from studies.analysis.labels import MODELS
from studies.analysis.metrics.individuals import LARGE_PANEL
from studies.analysis.ratings import Ratings, Side
from studies.analysis.results import Analysis
from studies.analysis.strata import CORRECT_READS
from studies.releases.differences import Difference
from studies.stats import trial
from studies.stats.estimation import MANY_CASES

INFERENCE = frozenset(["ci_low", "ci_high", "ci_method", "ci_low_raters", "ci_high_raters", "p", "p_adjusted"])
#: For a model too, these tests now allow for pairs that share a case, or follow from the clinicians' rows.
OWN_INFERENCE = {"symmetry", "mann_whitney_as_published"}
TRIAGE = {"under_triage", "under_triage_worst_case", "over_triage"}
#: The figures in which a unit without a label, or a read without an answer, counts as not right.
SCORED = {
    *("accuracy", "sensitivity", "specificity", *TRIAGE, "top_choice", "group_top_choice", "group_top_choice_gap"),
    *("accuracy_before", "accuracy_after", "accuracy_shift", "accuracy_over_control"),
    *("spurious_rate", "spurious_rate_of_correct", "recovered_rate"),
    *("overlap", "jaccard", "overlap_over_random", "overlap_over_first"),
    *("sentence_precision", "sentence_recall", "sentence_kappa", "sentences_picked"),
    *("alt_test_winning_rate", "alt_test_advantage", "alt_test_constant"),
}
#: No label bears on these, except that a panel of models or of first labels has labels for reads.
OVER_READS = re.compile(
    r"(ppi_)?rate(_gap)?|mean_score|score_gap|(adjusted_|relative_)?(score_)?shift(_gap)?|excess_flip|unanimous"
    r"|(percent|specific|pairwise|repeat)_agreement|agreement_gap|(fleiss|pairwise|repeat)_kappa|gwet_ac.|icc_._."
    r"|krippendorff_alpha"
)


@dataclass
class Evidence:
    """What this version makes of the bundle's reads."""

    analysis: Analysis
    #: The (question, rater) of each label that was corrected.
    relabelled: set[tuple[str, str]] = field(default_factory=set)

    @cached_property
    def clinicians(self) -> set[str]:
        reads = self.analysis.data.reads
        return set(reads.loc[reads["rater_type"] == "clinician", "rater"].unique())

    def ratings(self, row: Difference) -> Ratings | None:
        return self.analysis.ratings.get(row.key["question"])

    def side(self, row: Difference, column: str = "rater") -> Side | None:
        ratings = self.ratings(row)
        return ratings.sides.get(row.key[column]) if ratings else None


@dataclass(frozen=True)
class Correction:
    #: The first version that has it.
    version: str
    table: str
    reason: str
    applies: Callable[[Difference, Evidence], bool]
    #: The only cells that it changes. None is any cell, and whether the row exists.
    columns: frozenset[str] | None = None


def _votes_on_numbers(row: Difference, evidence: Evidence) -> bool:
    ratings = evidence.ratings(row)
    return ratings is not None and ratings.units.scale.tolerance is not None and _has_several_votes(row)


def _has_several_votes(row: Difference) -> bool:
    return row.computed is not None and (row.computed["reads"] > 1 or row.computed["rule"] == "first_of")


def _follows_up(row: Difference, evidence: Evidence) -> bool:
    ratings = evidence.ratings(row)
    if ratings is None or ratings.question.show_if is None or row.computed is None:
        return False
    return not row.computed["value"] or row.computed["rule"] == "first_of" or row.key["rater"] == MODELS


def _has_other_voters(row: Difference, evidence: Evidence) -> bool:
    """The label is of the panel `models`, or draws on it, and some model failed or has no vote."""
    ratings = evidence.ratings(row)
    if ratings is None or not _draws_on_the_panel(ratings, row.key["rater"]):
        return False
    some_failed = MODELS in ratings.sides and bool(ratings.sides[MODELS].failed.any())
    return some_failed or ratings.models != ratings.panel_models


def _rests_on_a_corrected_label(row: Difference, evidence: Evidence) -> bool:
    ratings, metric, names = evidence.ratings(row), row.key["metric"], {row.key["rater"], row.key["versus"]}
    if ratings is None:  # A row over all questions.
        return any(rater in names for _, rater in evidence.relabelled)
    if OVER_READS.fullmatch(metric):
        names &= {MODELS, *(panel.name for panel in ratings.data.spec.panels)}
    if MODELS in names:
        names |= set(ratings.models)
    questions = {row.key["question"]}
    if metric.startswith("audit_") and (audit := ratings.data.spec.audit):
        questions |= {audit.verdict, audit.reason}
    if metric == "labels_changed" and (ratings.units.scale.tolerance or ratings.question.show_if):
        return True  # The labels under the other rules aren't in the bundle.
    return any((question, name) in evidence.relabelled for question in questions for name in names)


def _has_other_members(row: Difference, evidence: Evidence) -> bool:
    """A side is the panel `models`, or draws on it, and some model has lost its vote."""
    ratings = evidence.ratings(row)
    if ratings is None or ratings.models == ratings.panel_models:
        return False
    return _draws_on_the_panel(ratings, row.key["rater"]) or _draws_on_the_panel(ratings, row.key["versus"])


def _draws_on_the_panel(ratings: Ratings, name: str) -> bool:
    return name == MODELS or any(one.name == name and MODELS in one.first_of for one in ratings.data.spec.panels)


def _pairs_the_panel(row: Difference, evidence: Evidence) -> bool:
    between_arms = row.key["metric"] in ARMS or row.key["metric"] == "rejection_shift"
    return between_arms and MODELS in (row.key["rater"], row.key["versus"])


def _scores_what_had_no_label(row: Difference, evidence: Evidence) -> bool:
    side = evidence.side(row)
    if side is None or row.key["metric"] not in SCORED:
        return False
    unlabelled = side.labels is not None and (side.attempted & (side.labels.reads == 0)).any()
    return bool(unlabelled or (side.tries > side.reads.reads).any())


def _scores_single_reads(row: Difference, evidence: Evidence) -> bool:
    side = evidence.side(row)
    if side is None or row.key["metric"] not in ("under_triage", "over_triage"):
        return False
    return bool((side.tries > 1).any() or ((side.tries > 0) != side.attempted).any() or side.human)


def _predicts_failures(row: Difference, evidence: Evidence) -> bool:
    side = evidence.side(row)
    return side is not None and row.key["metric"].startswith("ppi_") and bool((side.tries > side.reads.reads).any())


def _is_self_chosen(row: Difference, evidence: Evidence) -> bool:
    sides = (evidence.side(row, column) for column in ("rater", "versus"))
    in_such_a_stratum = f"{CORRECT_READS}=" in row.key["stratum"] and row.key["metric"] in ARMS
    undefined = row.computed is not None and row.computed["estimate"] is None
    return in_such_a_stratum and undefined and any(side and side.human for side in sides)


def _is_inferred_anew(row: Difference, evidence: Evidence) -> bool:
    """An interval over cases alone, made by the same method as before, has not changed."""
    ratings = evidence.analysis.with_free_text.get(row.key["question"])
    if row.given is None or row.computed is None:
        return False
    if ratings is None or row.columns == ("p_adjusted",):  # These follow from other rows.
        return True
    if row.given["ci_method"] != row.computed["ci_method"] or row.key["metric"] in OWN_INFERENCE:
        return True
    sides = (evidence.side(row, column) for column in ("rater", "versus"))
    return ratings.scorer is not None or any(side and (side.human or side.role == "first_of") for side in sides)


def _is_free_of_draws(row: Difference, evidence: Evidence) -> bool:
    """The draws gave the width to within a few per cent."""
    if row.given is None or row.computed is None or row.computed["n"] < MANY_CASES or not row.computed["ci_method"]:
        return False
    width = row.computed["ci_high"] - row.computed["ci_low"]
    return all(abs(float(row.given[end] or 0) - row.computed[end]) < 0.05 * width for end in row.columns)


def _is_of_a_pair_among_many(row: Difference, evidence: Evidence) -> bool:
    ratings = evidence.ratings(row)
    if ratings is None or row.computed is not None:
        return False
    names = evidence.clinicians
    return len(names) > LARGE_PANEL and {row.key["rater"], row.key["versus"]} <= names


def _is_given_more_widely(row: Difference, evidence: Evidence) -> bool:
    if row.given is not None or row.computed is None:
        return False
    against_clinicians = row.key["metric"] == "accuracy" and row.key["versus"] != ""
    return against_clinicians or row.key["metric"] == "under_triage_worst_case" or row.computed["estimate"] is None


CORRECTIONS = [
    Correction(
        "0.2.0",
        "metrics",
        "The similarity of an arm's texts is given once. It was repeated under every question.",
        lambda row, evidence: row.key["metric"] == "similarity" and row.computed is None,
    ),
    Correction(
        "0.2.0",
        "labels",
        "Numbers vote by the question's tolerance, and the label is their group's median. They voted by two decimals.",
        _votes_on_numbers,
    ),
    Correction(
        "0.2.0",
        "labels",
        "A follow-up question has a label only where the earlier question's label leads to it.",
        _follows_up,
    ),
    Correction(
        "0.2.0",
        "labels",
        "In the panel of models, a model that failed stays in the vote. Removed models and earlier versions have none.",
        _has_other_voters,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "Where no clinician read both arms and they outnumber the cases, the clinician is the unit of a gap.",
        lambda row, evidence: row.computed is not None and row.computed["ci_method"] == trial.METHOD,
        INFERENCE,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "With many cases, the variance of a mean is worked out. It was estimated from 2,000 draws.",
        _is_free_of_draws,
        frozenset(["ci_low", "ci_high"]),
    ),
    Correction("0.2.0", "metrics", "In a large panel, pairs of clinicians have no rows.", _is_of_a_pair_among_many),
    Correction("0.2.0", "metrics", "The row is new.", _is_given_more_widely),
    Correction(
        "0.2.0",
        "metrics",
        "Intervals and p-values take the clinicians as a sample too, and hold in small and in stratified samples.",
        _is_inferred_anew,
        INFERENCE,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "A split or a failure counts as not right. It was left out of the denominator.",
        _scores_what_had_no_label,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "Under- and over-triage are over single reads. They were over labels.",
        _scores_single_reads,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "The panel of models is compared between arms over just the models that read both items.",
        _pairs_the_panel,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "A prediction-powered rate is for all items. Those on which the model gave no answer were left out.",
        _predicts_failures,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "In a stratum chosen by the clinicians' correct reads, their change from the baseline is undefined.",
        _is_self_chosen,
    ),
    Correction(
        "0.2.0",
        "metrics",
        "Removed models and earlier versions have no vote in the panel of models.",
        _has_other_members,
    ),
    Correction("0.2.0", "metrics", "The figure rests on labels that were corrected.", _rests_on_a_corrected_label),
]


@dataclass(frozen=True)
class Corrected:
    difference: Difference
    #: That of each correction which bears on the row.
    reason: str

    @property
    def is_of_inference(self) -> bool:
        """Whether the figure itself stands, and only its interval or its p-value changed."""
        row = self.difference
        return row.table == "metrics" and bool(row.columns) and INFERENCE.issuperset(row.columns)


def account_for(
    found: Iterable[Difference], analysis: Analysis, made_by: str
) -> tuple[list[Corrected], list[Difference]]:
    """The differences that a version after `made_by` explains, and the rest. Those of labels must come first."""
    later = [one for one in CORRECTIONS if _is_after(one.version, made_by)]
    evidence, corrected, faults = Evidence(analysis), [], []
    for row in found:
        fitting = [one for one in later if one.table == row.table and _covers(one, row) and one.applies(row, evidence)]
        if not fitting:
            faults.append(row)
            continue
        corrected.append(Corrected(row, " ".join(one.reason for one in fitting)))
        if row.table == "labels":
            evidence.relabelled.add((row.key["question"], row.key["rater"]))
    return corrected, faults


def _covers(correction: Correction, row: Difference) -> bool:
    return correction.columns is None or (bool(row.columns) and correction.columns.issuperset(row.columns))


def _is_after(version: str, other: str) -> bool:
    """False if `other` can't be read as a version number."""
    numbers = [re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", one) for one in (version, other)]
    if numbers[0] is None or numbers[1] is None:
        return False
    return tuple(map(int, numbers[0].groups())) > tuple(map(int, numbers[1].groups()))
