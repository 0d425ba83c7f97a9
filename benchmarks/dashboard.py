"""How long the Results pages take on a large simulated study, through Django's whole stack in one process.

    python -m benchmarks.dashboard [--cases 2000] [--arms 5] [--models 4]

It fails if the cached dashboard takes 300 ms or more. The study lives in a scratch folder, on SQLite.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import django
import pandas as pd

from benchmarks.simulated import simulate_study

TARGET_MS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--arms", type=int, default=5)
    parser.add_argument("--models", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SECONDREAD_HOME=folder, DJANGO_SETTINGS_MODULE="annotator.settings")
        os.environ.update(DATABASE_URL="", REDIS_URL="")
        django.setup()
        load(Path(folder), options.cases, options.arms, options.models)
        cached = measure()
    if cached >= TARGET_MS:
        sys.exit(f"The cached dashboard took {cached:.0f} ms, and the target is under {TARGET_MS}.")


def load(folder: Path, cases: int, arms: int, models: int) -> None:
    from django.core.management import call_command

    simulated = simulate_study(cases, arms, questions=3, models=models, clinicians=18)
    reads, start = simulated.reads, datetime(2025, 1, 1, tzinfo=UTC)
    minutes = reads.groupby(["case", "arm"], sort=False).ngroup()
    reads.assign(submitted_at=start + minutes * timedelta(minutes=5)).to_csv(folder / "reads.csv", index=False)
    items = [(item.case, item.arm, f"Simulated case {item.fingerprint}.") for item in simulated.items]
    pd.DataFrame(items, columns=["case", "arm", "text"]).to_csv(folder / "items.csv", index=False)
    (folder / "study.json").write_text(simulated.spec.model_dump_json(exclude_unset=True))
    call_command("migrate", verbosity=0)
    for words in (
        ("create", folder / "study.json"),
        ("import", "simulated", "items", folder / "items.csv"),
        ("import", "simulated", "reads", folder / "reads.csv"),
        ("open", "simulated"),
        ("export", "simulated", "metrics", "-o", folder / "metrics.csv"),
    ):
        call_command(*map(str, words), stdout=sys.stderr)
    print(f"{len(items):,} items, {len(reads) // 3:,} reads of 3 questions, {arms} arms, {models} models")


def measure() -> float:
    """Prints the table, and returns the cached dashboard's median."""
    from django.core.cache import cache
    from django.test import Client

    from annotator.accounts.models import User
    from studies.analysis.figures.drawing import draw

    client = Client(headers={"host": "localhost", "accept-encoding": "gzip"})
    client.force_login(User.objects.create(email="operator@example.org", is_superuser=True))

    def timed(title: str, address: str, runs: int, before: Callable[[], object] = lambda: None) -> float:
        walls, cpus = [], []
        for _ in range(runs + 1):  # The first loads libraries and templates.
            before()
            wall, cpu = time.perf_counter(), time.process_time()
            if (status := client.get(f"/admin/studies/simulated/results/{address}").status_code) != 200:
                sys.exit(f"{title}: status {status}")
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
        median = statistics.median(walls[1:])
        print(f"| {title} | {median:,.0f} | {max(walls[1:]):,.0f} | {statistics.median(cpus[1:]):,.0f} |", flush=True)
        return median

    print("| Request | Median ms | Slowest ms | CPU ms |\n|---|---|---|---|")
    cached = timed("Dashboard, cached", "", 50)
    timed("Dashboard, first view of new metrics", "", 7, cache.clear)
    timed("A forest plot, first view", "figures/models/reads.svg", 5, draw.cache_clear)
    timed("All metrics", "metrics/", 7)
    timed("The items behind kappa", "items/?metric=fleiss_kappa&question=q1&arm=baseline&rater=clinicians", 3)
    timed("Most disputed", "disputed/", 3)
    timed("A new model against the last", "compare/?new=model2&last=model1&margin=5&arm=baseline", 3)
    return cached


if __name__ == "__main__":
    main()
