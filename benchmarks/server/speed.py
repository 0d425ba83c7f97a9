"""Labelling, import and export, beside Label Studio.

    python -m benchmarks.server.speed [--label-studio http://127.0.0.1:PORT]

A cycle is getting the next item and submitting three yes/no answers. The workers aggregate meanwhile, as in use.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from benchmarks.server import label_studio
from benchmarks.server.clients import Account, PageClinician, RestClinician, any_answers, pace
from benchmarks.server.site import Site, scratch_site

CLINICIANS = 16
#: The wording of each figure, and 1 where more is better or -1 where less is.
FIGURES = {
    "rest": (f"Cycles a second, {CLINICIANS} clinicians, REST", 1),
    "page": (f"Cycles a second, {CLINICIANS} clinicians, the page", 1),
    "alone": ("Median cycle of one clinician, REST, ms", -1),
    "web": ("Processor time a REST cycle: the web processes, ms", -1),
    "workers": ("The workers, ms", -1),
    "clients": ("The simulated clinicians, ms", -1),
    "others": ("The database, and all else on the machine, ms", -1),
    "stolen": ("Withheld by a virtual machine's host, ms", -1),
    "rest_sql": ("SQL statements a cycle, REST", -1),
    "page_sql": ("SQL statements a cycle, the page", -1),
    "memory": ("Memory of a web process after labelling, MB", -1),
    "import": ("Import the items, s", -1),
    "import_wait": ("Slowest request of a clinician meanwhile, ms", -1),
    "split": ("Import them and split their sentences, s", -1),
    "export": ("Export three reads of each, s", -1),
    "export_memory": ("Growth of the web process meanwhile, MB", -1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--label-studio", metavar="URL")
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=20, help="of each spell of labelling")
    options = parser.parse_args()
    with scratch_site() as site:
        site.start()
        ours = labelling(site, options.items, options.seconds) | files(site, options.items)
    theirs = {}
    if options.label_studio:
        theirs = label_studio.measure(options.label_studio, options.items, CLINICIANS, options.seconds)
    print(f"| {options.items:,} items | Second Read | Label Studio | Times as fast |\n|---|---|---|---|")
    for key, (wording, better) in FIGURES.items():
        beside = f"{theirs[key]:.1f} | {(ours[key] / theirs[key]) ** better:.1f}" if key in theirs else " | "
        print(f"| {wording} | {ours[key]:.1f} | {beside} |")


def labelling(site: Site, items: int, seconds: float) -> dict[str, float]:
    site.new_study("cycle")
    site.accounts("cycle", "coordinator", 1)[0].upload(site.items(items), "items")
    site.installation.run("open", "cycle")
    accounts = site.accounts("cycle", "clinician", CLINICIANS)
    by_rest = [RestClinician(account).cycle for account in accounts]
    pace(by_rest, 2)  # warms up
    site.settle()
    found, before = {"alone": pace(by_rest[:1], seconds / 4).median_ms}, site.processor_seconds()
    together = pace(by_rest, seconds)
    found |= {part: 1000 * (used - before[part]) / together.cycles for part, used in site.processor_seconds().items()}
    found["rest"] = together.a_second
    found["page"] = pace([PageClinician(account).cycle for account in accounts], seconds).a_second
    return found | {"memory": site.web_megabytes()} | statements(accounts[0])


def statements(account: Account) -> dict[str, float]:
    """Counted in this process, through Django's whole stack. Transaction control is left out."""
    from django.db import connection
    from django.test import Client

    seen: list[str] = []

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        seen.extend([] if re.match("BEGIN|SAVEPOINT|RELEASE|ROLLBACK", sql) else [sql])
        return execute(sql, *rest)

    script, browser = (
        Client(headers=account.bearer | {"Host": "localhost"}),
        Client(headers={"Host": "localhost", "HX-Request": "true"}),
    )
    browser.cookies["sessionid"] = account.session

    def claim() -> str:
        return script.post(f"/api/v1/studies/{account.slug}/next/").json()["read"]

    def by_rest() -> None:
        assert script.post(f"/api/v1/reads/{claim()}/submit/", {"answers": any_answers()}, "application/json").json()[
            "counted"
        ]

    by_rest()
    browser.post(f"/studies/{account.slug}/")  # Renews the session, which is one more statement in each minute.
    with connection.execute_wrapper(note):
        by_rest()
    rest, read = len(seen), claim()
    with connection.execute_wrapper(note):
        form = {f"answer.{key}": value for key, value in any_answers().items()}
        assert "data-read" in browser.post(f"/reads/{read}/submit/", form).text
    return {"rest_sql": rest, "page_sql": len(seen) - rest}


def files(site: Site, items: int) -> dict[str, float]:
    found: dict[str, float] = {}

    @contextmanager
    def clocked(key: str) -> Iterator[None]:
        site.settle()
        began = time.perf_counter()
        yield
        found[key] = time.perf_counter() - began

    site.new_study("files")
    site.new_study("split", questions=[{"key": "relevance", "kind": "sentences"}])
    coordinator, sheet = site.accounts("files", "coordinator", 1)[0], site.items(items)
    clinician = RestClinician(site.accounts("cycle", "clinician", 1)[0])
    with ThreadPoolExecutor(1) as pool, clocked("import"):
        importing = pool.submit(coordinator.upload, sheet, "items")
        while not importing.done():
            clinician.cycle()
            time.sleep(0.05)
        importing.result()
    found["import_wait"] = 1000 * max(clinician.connection.seconds)
    splitter = site.accounts("split", "coordinator", 1)[0]
    with clocked("split"):
        splitter.upload(sheet, "items")

    coordinator.upload(site.reads(range(items)), "reads")
    site.accounts("cycle", "coordinator", 1)[0].export("codebook")  # loads the exporter
    before = site.web_megabytes()
    with clocked("export"):
        assert coordinator.export("reads") == 9 * items
    return found | {"export_memory": site.web_megabytes() - before}


if __name__ == "__main__":
    main()
