"""False alarms, coverage and planned power in the three designs of a reader study.

    python -m benchmarks.reader_studies [--studies 1000] [--only TEXT] [--seed 1] [--figures]

Each of `reader_designs` runs twice: without an effect, and with one. `--figures` prints every figure of every run.
"""

import argparse
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.coverage import COVERAGE, FALSE_ALARMS
from benchmarks.reader_designs import AIDED, BASE, DESIGNS, Design, simulate, truths, variances
from studies.analysis import per_read
from studies.analysis.comparisons import comparisons_in
from studies.analysis.marked_reads import figures_of
from studies.analysis.metrics import readers, reliance
from studies.analysis.over_clinicians import over_clinicians
from studies.analysis.pairs import Pairs
from studies.analysis.results import Analysis
from studies.analysis.rows import MetricRow
from studies.analysis.slices import Request, View
from studies.spec import BASELINE
from studies.stats import paired
from studies.stats.reader_planning import power
from studies.stats.trial import THESE_CASES

BATCH, POWER = 50, 0.05
#: A miss may be chance, so that design is run on to so many times the studies, and judged on all of them.
RUN_ON = 4
PLANNED = "read_accuracy_shift"
#: By metric: how many intervals were shown and covered, and how many tests were made and found something.
Tally = dict[str, Counter[str]]


class Judged(NamedTuple):
    row: str
    figures: list[str]
    faults: list[str]


def name_of(design: Design) -> str:
    clinicians = f"{design.clinicians} + {design.clinicians}" if design.parallel else design.clinicians
    missing = f", {design.missing:.0%} of reads missing" if design.missing else ""
    cases = "easy cases" if design.base > BASE else "cases"
    return f"{design.name}, {clinicians} clinicians, {design.cases} {cases}{missing}"


def _between_strata(view: View) -> Iterator[Request]:
    """A third of the cases against the rest. The effect is the same in both."""
    first, figure = np.arange(len(view.rows)) % 3 == 0, figures_of(view.ratings)["read_accuracy"]
    for compared in comparisons_in(view):
        groups = (
            compared._replace(after=compared.after.on(on), before=compared.before.on(on)) for on in (first, ~first)
        )
        yield per_read.shift_between(
            view, f"{PLANNED}_between_strata", "clinicians", *(one.figures(figure) for one in groups)
        )


def _rate(pairs: Pairs) -> Iterator[Request]:
    """It stands for every other gap between a trial's arms."""
    yield pairs.general("shift", lambda before, after: paired.shift(before, after, 1), pairs.sides["clinicians"])


def rows_of(design: Design, rng: np.random.Generator, studies: int) -> Iterator[MetricRow]:
    analysis, within = Analysis(simulate(design, rng, studies)), design.name == "sequential"
    for study in range(studies):
        for key in ("present", "rating"):
            ratings, stratum = analysis.ratings[key + "_after" * within], f"study={study}"
            view = View(ratings, BASELINE if within else AIDED, stratum)
            compared = view if within else Pairs(ratings, AIDED, stratum)
            requests = [*readers.requests(view), *(() if within else readers.shifts(compared))]
            if key == "present":
                requests += [*reliance.turns(compared), *_between_strata(compared)]
                if isinstance(compared, Pairs) and design.parallel and not design.lift:
                    requests += over_clinicians(_rate, compared)
            yield from analysis.estimate(view, requests)


def run(design: Design, studies: int, seed: int) -> Tally:
    rng = np.random.default_rng([seed, zlib.crc32(f"{name_of(design)} {design.lift}".encode())])
    tally: Tally = defaultdict(Counter)
    for start in range(0, studies, BATCH):
        for row in rows_of(design, rng, min(BATCH, studies - start)):
            true, counts = truths(design)[row.metric], tally[row.metric]
            if THESE_CASES in row.note:  # It makes no claim about the truth for all cases.
                continue
            if row.ci_low is not None and row.ci_high is not None:
                counts.update(shown=1, covered=int(row.ci_low <= true <= row.ci_high))
            if row.p is not None and row.estimate is not None:
                counts.update(tests=1, found=int(row.p < 0.05 and row.estimate * true >= 0))
    return tally


def _share(counts: Counter[str], part: str, whole: str) -> float:
    return counts[part] / counts[whole]


def judged(design: Design, studies: int, seed: int) -> Judged:
    null, effect = (run(one, studies, seed) for one in (replace(design, lift=0), design))
    alarms = {metric: _share(counts, "found", "tests") for metric, counts in null.items() if counts["tests"]}
    both = {metric: counts + effect[metric] for metric, counts in null.items()}
    covered = {metric: _share(counts, "covered", "shown") for metric, counts in both.items() if counts["shown"]}
    size, real = truths(design)[PLANNED], _share(effect[PLANNED], "found", "tests")
    planned = None
    if not design.missing:  # Planning supposes that every clinician reads every case.
        planned = power(size, variances(design), design.clinicians, design.cases, design.parallel)

    shares = alarms[PLANNED], max(alarms.values()), covered[PLANNED], min(covered.values())
    powers = ["" if one is None else f"{one:.1%}" for one in (planned, real)]
    cells = [name_of(design), f"{studies:,}", *(f"{one:.1%}" for one in shares), f"{100 * size:+.1f}", *powers]
    faults = [f"{metric} has {one:.1%} false alarms" for metric, one in alarms.items() if one > FALSE_ALARMS]
    faults += [f"{metric} covers in {one:.1%}" for metric, one in covered.items() if one < COVERAGE]
    if planned is not None and abs(planned - real) > POWER:
        faults.append("the planned power is off")
    figures = [f"  {metric}: covers {one:.1%}" for metric, one in covered.items()]
    figures += [f"  {metric}: alarms {one:.1%}" for metric, one in alarms.items()]
    return Judged(f"| {' | '.join(cells)} |", figures, faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=1000, help="simulated studies in each run")
    parser.add_argument("--only", default="", help="only the designs whose names hold this text")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--figures", action="store_true")
    options, missed = parser.parse_args(), []
    print("| Design | Studies | False alarms | Highest | Coverage | Lowest | Effect | Planned power | Real power |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for design in (one for one in DESIGNS if options.only in name_of(one)):
        found = judged(design, options.studies, options.seed)
        if found.faults:
            found = judged(design, RUN_ON * options.studies, options.seed)
        print(found.row, *(found.figures if options.figures else ()), sep="\n")
        missed += [f"{name_of(design)}: {fault}" for fault in found.faults]
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
