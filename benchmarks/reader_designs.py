"""The simulated reader studies of `benchmarks.reader_studies`.

A read's evidence is half the separation between the classes, plus parts for the case, the clinician's skill, each of
them under that condition, and noise. It points to the truth where it is above zero. Advice adds `lift` to it. Every
study draws new clinicians and new cases, half of which have the condition.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from studies.analysis.data import ItemRow, StudyData
from studies.spec import BASELINE, build_spec
from studies.stats.own_figures import less, own_means
from studies.stats.reader_planning import Variances, from_a_pilot
from studies.stats.votes import Floats

BASE, CASE, SKILL, CASE_BY_ARM, SKILL_BY_ARM, NOISE = 0.7, 0.6, 0.25, 0.15, 0.12, 0.7
#: The correlation of the noise in a first answer and in a final one, within a read.
SAME_SITTING = 0.8
CUT_OFFS = (-1.2, -0.4, 0.4, 1.2)
AIDED = "assisted"
QUESTIONS = [
    {"key": "present", "kind": "yes_no"},
    {"key": "rating", "kind": "choice", "options": [1, 2, 3, 4, 5], "level": "ordinal", "predicts": "present"},
]


@dataclass(frozen=True)
class Design:
    name: str
    #: In a parallel trial, in each arm.
    clinicians: int
    cases: int
    lift: float
    #: The share of reads that are never made.
    missing: float = 0.0
    #: Half the separation between the classes, without advice.
    base: float = BASE

    @property
    def parallel(self) -> bool:
        return self.name == "parallel"


def evidence(design: Design, rng: np.random.Generator, studies: int, cases: int, clinicians: int) -> Floats:
    """Without advice and with it; then by study, case and clinician."""
    noise = rng.normal(0, NOISE, (2, studies, cases, clinicians))
    if design.name == "sequential":
        noise[1] = SAME_SITTING * noise[0] + (1 - SAME_SITTING**2) ** 0.5 * noise[1]
    of_cases = rng.normal(0, CASE, (studies, cases, 1)) + rng.normal(0, CASE_BY_ARM, (2, studies, cases, 1))
    skill = rng.normal(0, SKILL, (1 + design.parallel, studies, 1, clinicians))
    skill = skill + rng.normal(0, SKILL_BY_ARM, (2, studies, 1, clinicians))
    return np.asarray(design.base + of_cases + skill + noise + np.reshape([0, design.lift], (2, 1, 1, 1)))


def simulate(design: Design, rng: np.random.Generator, studies: int) -> StudyData:
    """Several studies, as the strata of one, which spares loading each."""
    felt = evidence(design, rng, studies, design.cases, design.clinicians).reshape(2, -1, design.clinicians)
    positive = np.arange(studies * design.cases) % 2 == 0
    felt = felt * np.where(positive, 1, -1)[:, None]
    case, rater = np.indices(felt.shape[1:]).reshape(2, -1)
    within, frames = design.name == "sequential", []
    for aided in (0, 1):
        where = {"case": case.astype(str), "arm": AIDED if aided and not within else BASELINE}
        where["rater"] = np.char.add("c", (rater + 100 * aided * design.parallel).astype(str))
        made, own = rng.random(len(case)) >= design.missing, felt[aided].ravel()
        answers = {
            "present": np.where(own > 0, "yes", "no"),
            "rating": (np.searchsorted(CUT_OFFS, own) + 1).astype(str),
        }
        for key, values in answers.items():
            frames.append(pd.DataFrame({**where, "question": key + "_after" * aided * within, "value": values})[made])
    items = [
        ItemRow(str(n), arm, keys={"present": "yes" if yes else "no"}, attributes={"study": str(n // design.cases)})
        for arm in [BASELINE, AIDED][: 2 - within]
        for n, yes in enumerate(positive)
    ]
    settings = {"slug": "simulated", "seed": int(rng.integers(2**32)), "strata": ["study"], "questions": QUESTIONS}
    spec = build_spec(settings | {"reader_study": {"design": design.name}})
    return StudyData.from_reads(spec, pd.concat(frames, ignore_index=True), items)


@cache
def truths(design: Design) -> dict[str, float]:
    """By metric, with advice. From a million clinicians who each read one case of each class."""
    felt = evidence(design, np.random.default_rng(0), 1_000_000, 2, 1)[..., 0]
    right, ratings = felt > 0, np.searchsorted(CUT_OFFS, felt * [1, -1])
    accuracy, area = right.mean(axis=(1, 2)), (np.sign(ratings[..., 0] - ratings[..., 1]).mean(axis=1) + 1) / 2
    found = {
        "wrong_to_right": right[1][~right[0]].mean(),
        "right_to_wrong": 1 - right[1][right[0]].mean(),
        "read_accuracy_shift_between_strata": 0.0,
    }
    for metric in ("read_accuracy", "read_sensitivity", "read_specificity", "auc"):
        alone, aided = area if metric == "auc" else accuracy
        found |= {metric: aided, f"{metric}_shift": (aided - alone) * bool(design.lift)}
    # The advice leans neither to yes nor to no.
    return {metric: float(value) for metric, value in found.items()} | {"shift": 0.0}


def variances(design: Design) -> Variances:
    """Of the shift in accuracy, as the mean over so many pilots that they are nearly the true ones."""
    pilots, cases, clinicians = 100, 150, 40
    units, raters = np.indices((cases, clinicians)).reshape(2, -1)
    found = []
    for before, after in evidence(design, np.random.default_rng(0), pilots, cases, clinicians).swapaxes(0, 1) > 0:
        aided = own_means(units, raters + clinicians * design.parallel, after.ravel())
        found.append(from_a_pilot(less(aided, own_means(units, raters, before.ravel())), np.arange(cases)))
    return Variances(*np.array(found).mean(axis=0))


DESIGNS = [
    Design("sequential", 5, 100, 0.4),
    Design("sequential", 15, 50, 0.25),
    Design("crossover", 5, 100, 0.45),
    Design("crossover", 15, 50, 0.3),
    Design("crossover", 5, 100, 0.45, base=1.15),
    Design("crossover", 8, 80, 0.35, missing=0.2),
    Design("parallel", 25, 6, 0.7),
    Design("parallel", 10, 40, 0.6),
]
