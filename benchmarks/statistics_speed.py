"""How fast the statistics are, in seconds of processor time on one thread.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.statistics_speed [alpha] [table] [tenfold] [stages] [stored]

The table runs from the reads to every label, metric and check, without the database. `stages` says where that
time goes. `stored` takes the same study through the command and SQLite, start-up included, and needs Linux.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from statistics import median
from typing import TypeVar

import krippendorff
import numpy as np

from benchmarks.simulated import simulate_study
from benchmarks.survey import everything
from benchmarks.tables import run
from studies.analysis.metrics import FAMILIES
from studies.analysis.metrics.between_arms import ARM_FAMILIES
from studies.analysis.pairs import pairs_of
from studies.analysis.results import Analysis
from studies.analysis.slices import Request, views_of
from studies.spec import dump_spec
from studies.stats.alpha import krippendorff_alpha
from studies.stats.estimation import Measure, estimate
from studies.stats.resampling import DRAWS, Resampler
from studies.stats.votes import Scale, Votes

T = TypeVar("T")
UNITS, RATERS = 10_000, 3
DESIGN = {"arms": 5, "questions": 3, "models": 4, "clinicians": 18}


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def alpha() -> None:
    """Ours includes drawing the weights. The package is handed them, and its own fastest input: counts by value."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=(UNITS, 1))
    codes = np.where(rng.random((UNITS, RATERS)) < 0.7, truth, rng.integers(3, size=(UNITS, RATERS)))
    scale, cases = Scale(("a", "b", "c")), np.arange(UNITS)

    def ours() -> object:
        return estimate(Measure(krippendorff_alpha(Votes.from_matrix(scale, codes)), cases), Resampler(UNITS, 0))

    seconds = median(timed(ours)[1] for _ in range(5))
    votes, resampler = Votes.from_matrix(scale, codes), Resampler(UNITS, 0)
    counts, weights = votes.counts.T.astype(int), resampler.weights.T.copy()
    theirs, looped = timed(
        lambda: [
            krippendorff.alpha(value_counts=counts.repeat(w, axis=0), level_of_measurement="nominal") for w in weights
        ]
    )
    statistic = krippendorff_alpha(votes)
    difference = np.abs(statistic.evaluate(resampler.totals(statistic.terms, cases)) - theirs).max()
    print(f"alpha, {UNITS * RATERS:,} reads, {DRAWS:,} draws: {seconds:.3f} s")
    print(f"krippendorff package, same draws: {looped:.1f} s, {looped / seconds:.0f} times as long")
    print(f"largest difference over the draws: {difference:.0e}")


def table(items: int = 10_000) -> None:
    everything(simulate_study(10, **DESIGN).data)  # Loads SciPy and statsmodels.
    study = simulate_study(items // 5, **DESIGN)
    rows, seconds = timed(lambda: everything(study.data))
    print(f"{items:,} items in 5 arms, 3 questions, 4 models, 18 clinicians: {rows:,} rows in {seconds:.1f} s")


def stages() -> None:
    """The second line is the least that these rows can cost: their values, with no interval and no test."""
    everything(simulate_study(10, **DESIGN).data)  # Loads SciPy and statsmodels.
    study = simulate_study(2000, **DESIGN)
    analysis, loading = timed(lambda: Analysis(study.data))

    def requests() -> Iterator[Request]:
        for ratings in analysis.ratings.values():
            for view, family in product(views_of(ratings), FAMILIES.values()):
                yield from family(view)
            for pairs, arm_family in product(pairs_of(ratings), ARM_FAMILIES.values()):
                yield from arm_family(pairs)

    def values() -> list[float]:
        return [one.result.statistic.value for one in requests() if isinstance(one.result, Measure)]

    print(f"labels and checks: {loading + timed(lambda: (list(analysis.labels()), analysis.checks()))[1]:.1f} s")
    print(f"the metrics' values alone: {timed(values)[1]:.1f} s")
    print(f"the metrics with their intervals: {timed(Analysis(study.data).metrics)[1]:.1f} s")


def stored() -> None:
    study = simulate_study(2000, **DESIGN)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "study.yaml").write_text(dump_spec(study.spec))
        study.reads[["case", "arm"]].drop_duplicates().to_csv(home / "items.csv", index=False)
        study.reads.to_csv(home / "reads.csv", index=False)
        for command in ("create study.yaml", "import simulated items items.csv", "import simulated reads reads.csv"):
            run(home, command)
        for state in ("with nothing computed", "cached"):
            _, seconds, megabytes = run(home, "export simulated metrics")
            print(f"export of the metrics, {state}: {seconds:.1f} s, {megabytes:.0f} MB")


def main() -> None:
    parts: dict[str, Callable[[], None]] = {"alpha": alpha, "table": table, "tenfold": lambda: table(100_000)}
    parts |= {"stages": stages, "stored": stored}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
