"""Does an audit's triage recover a benchmark's planted error rate, and does its interval cover it?

    python -m benchmarks.audit_coverage [--studies 4000]

Each simulated study plants errors, lets imperfect models flag and defer, and is triaged and estimated by the
product's own functions. The clinicians make no mistakes.
"""

import argparse
from typing import NamedTuple

import numpy as np

from studies.stats.sampling import floors
from studies.stats.stratified import Tally, fill_budget, stratified_share

DEFERRED, FALSE_FLAGS, REST_SHARE = 0.15, 0.04, 0.3


class Scenario(NamedTuple):
    items: int
    planted: float
    #: The share of wrong labels, among those not deferred, that the relabeller flags.
    caught: float
    budget: int


class Outcome(NamedTuple):
    bias: float
    coverage: float
    width: float
    #: The bias of counting only the errors in flagged items, as if all others were right.
    bias_of_flagged_alone: float


SCENARIOS = [
    Scenario(1000, 0.30, 0.9, 50),
    Scenario(1000, 0.30, 0.9, 200),
    Scenario(1000, 0.30, 0.5, 200),
    Scenario(1000, 0.10, 0.95, 400),
    Scenario(1000, 0.02, 0.8, 100),
    Scenario(200, 0.20, 0.8, 100),
    Scenario(10_000, 0.15, 0.8, 500),
]


def simulate(scenario: Scenario, studies: int, seed: int = 0) -> Outcome:
    rng, rows = np.random.default_rng(seed), []
    wrong = np.arange(scenario.items) < round(scenario.planted * scenario.items)
    truth = wrong.mean()
    for _ in range(studies):
        flagged = rng.random(scenario.items) < np.where(wrong, scenario.caught, FALSE_FLAGS)
        deferred = rng.random(scenario.items) < DEFERRED
        masks = {"flagged": flagged & ~deferred, "deferred": deferred, "rest": ~flagged & ~deferred}
        strata = {name: wrong[mask] for name, mask in masks.items() if mask.any()}
        sizes = {name: len(errors) for name, errors in strata.items()}
        counts = fill_budget(sizes, {"flagged", "deferred"}, scenario.budget, REST_SHARE, floors(sizes, {}))
        tallies = {
            name: Tally(sizes[name], counts[name], int(rng.choice(errors, counts[name], replace=False).sum()))
            for name, errors in strata.items()
        }
        value, low, high = stratified_share(list(tallies.values()))
        alone = tallies["flagged"].hits / counts["flagged"] * sizes["flagged"] / scenario.items
        rows.append((value - truth, low - 1e-12 <= truth <= high + 1e-12, high - low, alone - truth))
    return Outcome(*np.mean(rows, axis=0).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=4000)
    studies = parser.parse_args().studies
    print("| Items | Planted | Caught | Budget | Bias | Coverage | Width | Bias from flagged items alone |")
    print("|---:" * 8 + "|")
    for scenario in SCENARIOS:
        found = simulate(scenario, studies)
        print(
            f"| {scenario.items:,} | {scenario.planted:.0%} | {scenario.caught:.0%} | {scenario.budget} "
            f"| {100 * found.bias:+z.1f} | {found.coverage:.1%} | {100 * found.width:.1f} "
            f"| {100 * found.bias_of_flagged_alone:+.1f} |"
        )


if __name__ == "__main__":
    main()
