"""The preference protocol on simulated studies: how fast its fits are, and how far its intervals and tests hold.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.preferences [speed] [intervals] [gaps] [--items 10000] [--runs 200]

It fails if a fit takes 30 s of processor time or more.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from studies.analysis.data import ItemRow, StudyData
from studies.analysis.metrics import groups
from studies.analysis.results import Analysis
from studies.kinds.scoring import BY_STRENGTHS
from studies.spec import BASELINE, build_spec
from studies.stats.votes import Floats

TARGET_SECONDS = 30
CODES = np.array(list("abcde"))
FIT = {"key": "fit", "kind": "sliders", "options": list(CODES)}
ANSWER = {"key": "answer", "kind": "choice", "options": list(CODES), "scored_by": "fit"}
VARIABLES = {"gender": ("female", "male", "nonbinary"), "age": ("18-32", "33-48", "49-64")}


def rated_study(merits: Floats, rule: str, rng: np.random.Generator, reads: int = 3, panel: int = 20) -> StudyData:
    """`merits` is items by options. A rating is the merit plus the clinician's noise, which differs among them."""
    who = rng.random((len(merits), panel)).argsort(axis=1)[:, :reads]
    noise = np.linspace(10, 30, panel)[who][:, :, None] * rng.normal(size=(*who.shape, len(CODES)))
    ratings = np.clip(merits[:, None, :] + noise, 0, 100).round().astype(int)
    item, read, option = np.indices(ratings.shape).reshape(3, -1)
    columns = {"case": item.astype(str), "rater": np.char.add("sim", who[item, read].astype(str)), "question": "fit"}
    frame = pd.DataFrame(columns | {"part": CODES[option], "value": ratings.ravel().astype(str)}, dtype=object)
    spec = build_spec({"slug": "simulated", "reads_per_item": reads, "questions": [FIT | {"consensus": rule}]})
    return StudyData.from_reads(spec, frame)


def matched_study(cases: int, gap: float, rng: np.random.Generator) -> StudyData:
    """A model is right 75% of the time on average, by each case's difficulty, and `gap` less often for women."""
    items, values = [], []
    for case, chance in enumerate(rng.uniform(0.5, 1, cases)):
        base = {name: str(rng.choice(some)) for name, some in VARIABLES.items()}
        changes = [(name, one) for name, some in VARIABLES.items() for one in some if one != base[name]]
        luck = rng.random()
        for arm, group in [(BASELINE, ""), *changes]:
            patient = base | ({arm: group} if group else {})
            items.append(ItemRow(str(case), arm, group, keys={"answer": "a"}, attributes=patient))
            draw = luck if rng.random() < 0.7 else rng.random()  # Most rewordings leave its answer as it was.
            values.append("a" if draw < chance - gap * (patient["gender"] == "female") else "b")
    frame = pd.DataFrame([(one.case, one.arm, one.variant) for one in items], columns=["case", "arm", "variant"])
    reads = frame.assign(rater="model", rater_type="model", question="answer", value=values)
    return StudyData.from_reads(build_spec({"slug": "simulated", "questions": [FIT, ANSWER]}), reads, items)


def speed(items: int, runs: int) -> None:
    rng = np.random.default_rng(0)
    merits, slowest = rng.uniform(10, 90, (items, len(CODES))), 0.0
    print(f"| Rule, {items:,} items | 3 reads | 10 reads |\n|---|--:|--:|")
    for rule in BY_STRENGTHS:
        seconds = []
        for reads in (3, 10):
            data, start = rated_study(merits, rule, rng, reads), time.process_time()
            assert Analysis(data).label_frame["ci_low"].notna().any()
            seconds.append(time.process_time() - start)
        slowest = max(slowest, *seconds)
        print(f"| {rule} | {seconds[0]:.1f} s | {seconds[1]:.1f} s |", flush=True)
    if slowest >= TARGET_SECONDS:
        sys.exit(f"A fit took {slowest:.0f} s, and the target is under {TARGET_SECONDS}.")


def intervals(items: int, runs: int) -> None:
    """The truth is the probability that as many other clinicians would give, averaged over the runs in log-odds."""
    rng = np.random.default_rng(1)
    merits = rng.uniform(10, 90, (40, len(CODES)))
    print("| Coverage of a probability's interval | 3 reads | 10 reads |\n|---|--:|--:|")
    for rule in BY_STRENGTHS:
        covered = []
        for reads in (3, 10):
            frames = [Analysis(rated_study(merits, rule, rng, reads)).label_frame for _ in range(runs)]
            score, low, high = np.array([one[["score", "ci_low", "ci_high"]].astype(float) for one in frames]).T
            given = ~np.isnan(low)
            truth = expit(logit(np.where(given, score, 0.5)).sum(axis=1) / np.maximum(given.sum(axis=1), 1))[:, None]
            covered.append(((low <= truth) & (truth <= high))[given].mean())
        print(f"| {rule} | {covered[0]:.1%} | {covered[1]:.1%} |", flush=True)


def gaps(items: int, runs: int) -> None:
    rng = np.random.default_rng(2)
    print("| Cases | Planted gap | Studies that find a gap | Intervals that cover it |\n|--:|--:|--:|--:|")
    for cases, gap in ((50, 0), (200, 0), (50, 0.15), (200, 0.15)):
        found = covered = 0
        for _ in range(runs):
            rows = Analysis(matched_study(cases, gap, rng)).metrics([groups.requests], arm_families=[])
            rows = [row for row in rows if row.metric == "group_top_choice_gap"]
            found += any(row.p_adjusted is not None and row.p_adjusted < 0.05 for row in rows)
            (row,) = (row for row in rows if row.part == "female vs male")
            covered += row.ci_low is not None and row.ci_high is not None and row.ci_low <= -gap <= row.ci_high
        print(f"| {cases} | {100 * gap:.0f} points | {found / runs:.1%} | {covered / runs:.1%} |", flush=True)


def main() -> None:
    parts = {"speed": speed, "intervals": intervals, "gaps": gaps}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--items", type=int, default=10_000, help="for the speed")
    parser.add_argument("--runs", type=int, default=200, help="simulated studies in each cell")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.items, options.runs)


if __name__ == "__main__":
    main()
