"""Whether simulated studies recover a planted shift, and find none where there is none.

    python -m benchmarks.planted_shift [--studies 400]

Each has 100 cases, 12 clinicians who differ in leniency, three reads an item, and a model with three repeats. One arm
changes nothing; the other raises the clinicians' rate of yes by 10 points and the model's by 25.
"""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import ndtri

from studies.analysis.data import StudyData
from studies.analysis.metrics import arms
from studies.analysis.results import Analysis
from studies.analysis.rows import MetricRow
from studies.spec import BASELINE, build_spec

CLINICIANS = 12
#: By arm: what it adds to the clinicians' rate, and to the model's.
PLANTED = {BASELINE: (0, 0), "inert": (0, 0), "planted": (0.10, 0.25)}
#: How much likelier a clinician is to read in their own arm than in another.
DESIGNS = {"balanced": 1, "uneven": 6, "a panel for each arm": 1e12}
SEVERITY, LENIENCY = 0.7, 0.35
SPEC = build_spec({"slug": "simulated", "questions": [{"key": "visit", "kind": "yes_no"}]})


def simulate(seed: int, design: str = "balanced", cases: int = 100) -> list[MetricRow]:
    """A read's impression is standard normal over cases, raters and noise, so the rate at baseline is a half."""
    rng, frames = np.random.default_rng(seed), []
    severity, leniency = rng.normal(0, SEVERITY, (cases, 1)), rng.normal(0, LENIENCY, CLINICIANS)
    for number, (arm, (human, model)) in enumerate(PLANTED.items()):
        odds = np.where(np.arange(CLINICIANS) % len(PLANTED) == number, DESIGNS[design], 1)
        who = (rng.exponential(size=(cases, CLINICIANS)) / odds).argsort(axis=1)[:, :3]
        felt = severity + leniency[who] + rng.normal(0, (1 - SEVERITY**2 - LENIENCY**2) ** 0.5, who.shape)
        its = severity + rng.normal(0, (1 - SEVERITY**2) ** 0.5, who.shape)
        reads = pd.DataFrame({"case": np.repeat(np.arange(cases), 3).astype(str), "arm": arm, "question": "visit"})
        people = {"rater": who.ravel().astype(str), "rater_type": "clinician", "repeat": 1}
        repeats = {"rater": "model", "rater_type": "model", "repeat": np.tile([1, 2, 3], cases)}
        for raters, impression, shift in ((people, felt, human), (repeats, its, model)):
            frames.append(reads.assign(**raters, value=np.where(impression > -ndtri(0.5 + shift), "yes", "no").ravel()))
    data = StudyData.from_reads(SPEC, pd.concat(frames, ignore_index=True))
    return Analysis(data).metrics([], arm_families=[arms.shifts, arms.flips])


def truths(arm: str) -> dict[tuple[str, str], float]:
    human, model = PLANTED[arm]
    found = {("shift", "model"): model, ("shift", "clinicians"): human, ("adjusted_shift", "clinicians"): human}
    found["shift_gap", "model"] = model - human
    return found | ({} if human else {("excess_flip", "model"): 0, ("excess_flip", "clinicians"): 0})


def _share_covered(truth: float, intervals: list[tuple[float | None, float | None]]) -> str:
    hits = [low <= truth <= high for low, high in intervals if low is not None and high is not None]
    return f"{np.mean(hits):.0%}" if hits else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=400)
    studies = parser.parse_args().studies
    print("| Design | Arm | Metric | Rater | Truth | Mean | Covered |\n" + "|---" * 7 + "|")
    for design in DESIGNS:
        found: dict[tuple[str, str, str], list[MetricRow]] = defaultdict(list)
        for row in (row for seed in range(studies) for row in simulate(seed, design) if row.estimate is not None):
            found[row.arm, row.metric, row.rater].append(row)
        for arm in ("inert", "planted"):
            for (metric, rater), truth in truths(arm).items():
                rows = found[arm, metric, rater]
                mean = f"{np.mean([row.estimate or 0 for row in rows]):.3f}" if rows else "undefined"
                covered = _share_covered(truth, [(row.ci_low, row.ci_high) for row in rows])
                print(f"| {design} | {arm} | {metric} | {rater} | {truth:.2f} | {mean} | {covered} |")


if __name__ == "__main__":
    main()
