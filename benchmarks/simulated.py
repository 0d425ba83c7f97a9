"""A sound, simulated triage study of any size, for benchmarks and tests of the statistics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from studies.analysis.data import ItemRow, StudyData
from studies.spec import BASELINE, StudySpec, build_spec


@dataclass(frozen=True)
class Simulated:
    spec: StudySpec
    items: list[ItemRow]
    #: In the columns of the reads table.
    reads: pd.DataFrame

    @property
    def data(self) -> StudyData:
        return StudyData.from_reads(self.spec, self.reads, self.items)


def simulate_study(
    cases: int,
    arms: int = 1,
    questions: int = 1,
    models: int = 1,
    clinicians: int = 6,
    prevalence: float = 0.6,
    seed: int = 0,
) -> Simulated:
    """Each item is read by three clinicians, drawn at random, and by every model. A rater says yes when the case's
    severity, their own leniency and their noise together pass a threshold. The arms have no effect."""
    rng = np.random.default_rng(seed)
    keys = [f"q{number}" for number in range(1, questions + 1)]
    spec = build_spec({"slug": "simulated", "questions": [{"key": k, "kind": "yes_no", "urgent": "yes"} for k in keys]})
    names = [BASELINE, *(f"arm{number}" for number in range(1, arms))]
    items = [ItemRow(f"c{case}", arm, fingerprint=f"{case} {arm}", words=100) for case in range(cases) for arm in names]
    raters = np.array([f"sim{n:02}" for n in range(clinicians)] + [f"model{n}" for n in range(1, models + 1)])
    panel = rng.random((len(items), clinicians)).argsort(axis=1)[:, :3]
    who = np.column_stack([panel, np.tile(clinicians + np.arange(models), (len(items), 1))])
    item = np.repeat(np.arange(len(items)), who.shape[1])
    who = who.ravel()
    reads = pd.DataFrame(
        {
            "case": np.array([one.case for one in items])[item],
            "arm": np.array(names)[item % arms],
            "rater": raters[who],
            "rater_type": np.where(who < clinicians, "clinician", "model"),
            "seconds": rng.lognormal(3.5, 0.5, len(who)),
        }
    )
    frames = []
    for key in keys:
        severity, leniency = rng.normal(0, 0.8, cases), rng.normal(0, 0.2, len(raters))
        impression = severity[item // arms] + leniency[who] + rng.normal(0, 0.57, len(who))
        frames.append(reads.assign(question=key, value=np.where(impression > ndtri(1 - prevalence), "yes", "no")))
    return Simulated(spec, items, pd.concat(frames, ignore_index=True))
