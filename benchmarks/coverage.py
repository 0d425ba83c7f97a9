"""How often the 95% intervals cover the truth, in simulated studies.

    python -m benchmarks.coverage [--runs 2000] [--seed 1] [--correlation 0.7] [--processes N] [--csv FILE]

Three clinicians and a model answer from a latent severity plus their own noise. In the clustered design a case has 4
to 12 sentences, which share half of their severity. The truth is each statistic's value on 400,000 cases.
"""

import argparse
import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy.special import ndtri

from studies.stats import accuracy, agreement, comparison, rates
from studies.stats.alpha import krippendorff_alpha
from studies.stats.estimation import Measure, estimate, estimate_all
from studies.stats.icc import intraclass
from studies.stats.ppi import ppi_rate
from studies.stats.raters import rater_variance
from studies.stats.resampling import Resampler
from studies.stats.statistic import Estimate, Statistic
from studies.stats.votes import Floats, Ints, Scale, Votes

PREVALENCES, SIZES = (0.5, 0.8, 0.95), (30, 100, 300)
TARGET = 0.92
#: Fewer unwarned runs than this say too little about a cell to hold it to the target alone, so such cells are pooled.
JUDGED_FROM = 100
YES_NO, SCORES = Scale(("no", "yes")), Scale(("1", "2", "3", "4", "5"), "ordinal")
#: The model alone reads this many times as many cases again, for the prediction-powered rate.
UNREAD = 4
PANEL, LENIENCY = 6, 0.4

Tally = dict[tuple[str, bool, float, int], Counter[str]]


@dataclass(frozen=True)
class Design:
    clustered: bool
    prevalence: float
    correlation: float

    def severity(self, rng: np.random.Generator, size: int) -> tuple[Ints, Floats]:
        """Each unit's case, and its severity."""
        if not self.clustered:
            return np.arange(size), rng.normal(size=size)
        cases = np.repeat(np.arange(size), rng.integers(4, 13, size))
        return cases, (rng.normal(size=size)[cases] + rng.normal(size=len(cases))) / 2**0.5

    def impressions(self, rng: np.random.Generator, severity: Floats, raters: int) -> Floats:
        noise = rng.normal(size=(len(severity), raters))
        return self.correlation**0.5 * severity[:, None] + (1 - self.correlation) ** 0.5 * noise

    def yes(self, impressions: Floats) -> Ints:
        return (impressions > ndtri(1 - self.prevalence)).astype(np.int32)

    def score(self, impressions: Floats) -> Ints:
        """The top score is as common as yes, and the rest are equally rare."""
        return np.searchsorted(ndtri(np.linspace(0, 1 - self.prevalence, 5)[1:]), impressions)


def statistics(design: Design, rng: np.random.Generator, size: int) -> tuple[Ints, dict[str, Statistic]]:
    cases, severity = design.severity(rng, size)
    seen = design.impressions(rng, severity, 4) + np.array([0, 0, 0, 0.15])
    panel, model = (Votes.from_matrix(YES_NO, design.yes(part)) for part in (seen[:, :3], seen[:, 3:]))
    scores, scored = (Votes.from_matrix(SCORES, design.score(part)) for part in (seen[:, :3], seen[:, 3:]))
    labels = Votes.from_matrix(YES_NO, (panel.counts[1] > 1).astype(np.int32))
    medians = Votes.from_matrix(SCORES, np.sort(scores.codes)[:, 1])
    correlations = intraclass(scores)
    return cases, {
        "rate": rates.rate(panel, 1),
        "rate_gap": rates.rate_gap(model, panel, 1),
        "percent_agreement": agreement.percent_agreement(panel),
        "unanimous": agreement.unanimous(panel),
        "specific_agreement": agreement.specific_agreement(panel, 0),
        "fleiss_kappa": agreement.fleiss_kappa(panel),
        "krippendorff_alpha": krippendorff_alpha(panel),
        "gwet_ac1": agreement.gwet_ac1(panel),
        "pairwise_agreement": comparison.agreement(model, panel),
        "pairwise_kappa": comparison.kappa(model, panel),
        "agreement_gap": comparison.agreement_gap(model, panel),
        "agreement": comparison.agreement(model, labels),
        "cohen_kappa": comparison.kappa(model, labels),
        "sensitivity": accuracy.sensitivity(model, labels, 1),
        "specificity": accuracy.specificity(model, labels, 1),
        "mean_score": rates.mean_score(scores),
        "score_gap": rates.score_gap(scored, scores),
        "krippendorff_alpha, ordinal": krippendorff_alpha(scores),
        "gwet_ac2": agreement.gwet_ac2(scores),
        "weighted_kappa": comparison.weighted_kappa(scored, medians),
        "icc_1_1": correlations["icc_1_1"],
        "icc_2_1": correlations["icc_2_1"],
        "icc_3_k": correlations["icc_3_k"],
    }


def predicted_rate(design: Design, rng: np.random.Generator, size: int) -> Estimate:
    cases, severity = design.severity(rng, size * (1 + UNREAD))
    answers = design.yes(design.impressions(rng, severity, 4) + np.array([0, 0, 0, 0.15]))
    return ppi_rate(np.where(cases < size, answers[:, :3].mean(axis=1), np.nan), answers[:, 3].astype(float), cases)


def rate_in_general(design: Design, rng: np.random.Generator, size: int, resampler: Resampler) -> Estimate:
    """Six clinicians who differ in leniency are drawn anew for each study, and three of them read each case."""
    cases, severity = design.severity(rng, size)
    raters = rng.permuted(np.tile(np.arange(PANEL), (size, 1)), axis=1)[cases, :3]
    seen = design.impressions(rng, severity, 3) + rng.normal(0, LENIENCY, PANEL)[raters]
    votes = Votes(YES_NO, design.yes(seen / (1 + LENIENCY**2) ** 0.5), raters)
    spread = rater_variance(lambda side: rates.rate(side, 1), (votes,), 0)
    found = estimate(Measure(rates.rate(votes, 1), cases, between_raters=(spread,) if spread else ()), resampler)
    return Estimate(found.value, found.n, found.low_raters, found.high_raters, warning=found.warning)


def one_study(design: Design, rng: np.random.Generator, size: int) -> Iterator[tuple[str, Estimate]]:
    resampler = Resampler(size, int(rng.integers(2**32)))
    cases, found = statistics(design, rng, size)
    yield from zip(found, estimate_all([Measure(one, cases) for one in found.values()], resampler), strict=True)
    yield "ppi_rate", predicted_rate(design, rng, size)
    yield "rate, clinicians in general", rate_in_general(design, rng, size, resampler)


def simulate(design: Design, runs: int, seed: int) -> Tally:
    rng = np.random.default_rng([seed, design.clustered, round(100 * design.prevalence)])
    large = [{name: one.value for name, one in statistics(design, rng, 20_000)[1].items()} for _ in range(20)]
    truth = {name: np.mean([one[name] for one in large]) for name in large[0]}
    tally: Tally = defaultdict(Counter)
    for size, _ in product(SIZES, range(runs)):
        for name, found in one_study(design, rng, size):
            cell = tally[name, design.clustered, design.prevalence, size]
            if found.low is None or found.high is None:
                cell["none"] += 1
                continue
            kind = "warned" if found.warning else "plain"
            cell[kind] += 1
            cell[f"{kind} covered"] += bool(found.low <= truth.get(name, design.prevalence) <= found.high)
    print(f"Done: {design}", file=sys.stderr)
    return tally


def coverage(cell: Counter[str], kind: str) -> float:
    return cell[f"{kind} covered"] / cell[kind] if cell[kind] else np.nan


def report(tally: Tally) -> bool:
    """Prints a row for each metric, and says whether every judged cell meets the target."""
    print("| Metric | Runs without a warning | Their coverage | Lowest cell | Coverage with a warning |")
    print("|---|--:|--:|--:|--:|")
    met = True
    for name in dict.fromkeys(key[0] for key in tally):
        cells = [cell for key, cell in tally.items() if key[0] == name]
        total = sum(cells, Counter[str]())
        lowest = min((coverage(cell, "plain") for cell in cells if cell["plain"] >= JUDGED_FROM), default=np.nan)
        met &= lowest >= TARGET
        plain = total["plain"] / (total["plain"] + total["warned"] + total["none"])
        warned = f"{coverage(total, 'warned'):.1%}" if total["warned"] else ""
        print(f"| {name} | {plain:.0%} | {coverage(total, 'plain'):.1%} | {lowest:.1%} | {warned} |")
    sparse = sum((cell for cell in tally.values() if cell["plain"] < JUDGED_FROM), Counter[str]())
    print(f"\nIn cells with under {JUDGED_FROM} unwarned runs, {sparse['plain covered']} of {sparse['plain']} covered.")
    return met and not coverage(sparse, "plain") < TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000, help="simulated studies in each cell")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--correlation", type=float, default=0.7, help="between two raters' impressions")
    parser.add_argument("--processes", type=int, help="by default, one for each processor")
    parser.add_argument("--csv", help="write every cell to this file")
    options = parser.parse_args()
    designs = [Design(*design, options.correlation) for design in product((False, True), PREVALENCES)]
    with ProcessPoolExecutor(options.processes) as pool:
        parts = pool.map(partial(simulate, runs=options.runs, seed=options.seed), designs)
        tally = {key: cell for part in parts for key, cell in part.items()}
    if options.csv:
        counts = ["plain", "plain covered", "warned", "warned covered", "none"]
        with open(options.csv, "w", newline="") as file:
            rows = ([*key, *(cell[name] for name in counts)] for key, cell in tally.items())
            csv.writer(file).writerows([["metric", "clustered", "prevalence", "cases", *counts], *rows])
    sys.exit(0 if report(tally) else f"A cell is under {TARGET:.0%}.")


if __name__ == "__main__":
    main()
