"""How often a study check fires on a sound, simulated study.

python -m benchmarks.quiet_checks [--runs 20]
"""

import argparse
from collections import Counter
from itertools import product

from benchmarks.simulated import simulate_study
from studies.analysis.results import Analysis

CASES, PREVALENCES, CLINICIANS = (30, 100, 300), (0.5, 0.8, 0.95), (4, 18)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=20, help="studies of each design")
    designs = list(product(CASES, PREVALENCES, CLINICIANS, range(parser.parse_args().runs)))
    fired, alarmed = Counter[str](), 0
    for seed, (cases, prevalence, clinicians, _) in enumerate(designs):
        study = simulate_study(cases, 3, 2, 2, clinicians, prevalence, seed)
        found = {row.check for row in Analysis(study.data).checks()}
        fired.update(found)
        alarmed += bool(found)
    print(f"{alarmed} of {len(designs)} sound studies raised a check", dict(fired) or "")


if __name__ == "__main__":
    main()
