"""The same work on a small study and on a large one.

    python -m benchmarks.server.scale [--items 10000 333334] [--ahead 10000]

Each item has three imported reads and two free places. No worker runs, so each step has the machine to itself.
A command's time includes its start. Each figure is printed as soon as it is known, and the slowest steps come last.
"""

import argparse
import math
import statistics
import time
from collections.abc import Iterator
from itertools import islice

from benchmarks.server.clients import Account, Connection, RestClinician, pace
from benchmarks.server.site import Site, scratch_site, vignettes

ITEMS_A_FILE = 170_000  # under the limit on a file's size
LISTS = ("", "items/", "items/?page=150", "clinicians/", "people/", "log/", "export/")
SPELLS = 4  # in which one clinician gets ahead


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 333_334])
    parser.add_argument("--ahead", type=int, default=10_000, help="reads of the clinician who is far ahead")
    options = parser.parse_args()
    with scratch_site() as site:
        site.addresses.append(site.installation.serve("--web-only"))
        site.webs.append(site.installation.server)
        for items in options.items:
            print(f"\n| {items:,} items, {3 * items:,} reads | |\n|---|---|", flush=True)
            for wording, figure in measure(site, items, options.ahead):
                print(f"| {wording} | {figure:,.1f} |", flush=True)


def measure(site: Site, items: int, ahead: int) -> Iterator[tuple[str, float]]:
    slug, rows = f"of-{items}", enumerate(vignettes(items))
    site.new_study(slug, reads_per_item=5)
    parts = [range(start, min(start + ITEMS_A_FILE, items)) for start in range(0, items, ITEMS_A_FILE)]
    sheets = (site.sheet("items.csv", ["case", "text"], islice(rows, len(part))) for part in parts)
    yield "Import the items, s", sum(site.timed("import", slug, "items", sheet) for sheet in sheets)
    yield "Import the reads, s", sum(site.timed("import", slug, "reads", site.reads(part)) for part in parts)
    yield "Open the study, s", site.timed("open", slug)

    coordinator = site.accounts(slug, "coordinator", 1)[0]
    first, second = (RestClinician(account).cycle for account in site.accounts(slug, "clinician", 2))
    for page in ("/admin/", *(f"/admin/studies/{slug}/{name}" for name in LISTS)):
        yield f"{page.replace(slug, 'SLUG')}, ms", statistics.median(openings(coordinator, page))

    coordinator.export("codebook")  # loads the exporter
    before, began = site.web_megabytes(), time.perf_counter()
    assert coordinator.export("reads") == 9 * items
    yield "Export the reads, s", time.perf_counter() - began
    yield "Growth of the web process meanwhile, MB", site.web_megabytes() - before
    yield "Median cycle, ms", pace([first], 60, most=300).median_ms

    yield "Labels and metrics, s", site.timed("export", slug, "metrics", "-o", "metrics.csv")
    drawn, *cached = openings(coordinator, f"/admin/studies/{slug}/results/")
    yield "The results page when it is first drawn, ms", drawn
    yield "And again, ms", max(cached)

    lead = 0
    for _ in range(SPELLS if items > ahead + 1000 else 0):
        lead += pace([second], 3600, most=math.ceil(ahead / SPELLS)).cycles
        spell = pace([second], 60, most=100)
        yield f"Median cycle of a clinician who has made {lead:,} reads, ms", spell.median_ms
        lead += spell.cycles


def openings(account: Account, page: str) -> list[float]:
    """Three, in milliseconds."""
    browser = Connection(account.address, {"Cookie": f"sessionid={account.session}"})
    for _ in range(3):
        browser.send("GET", page)
    return [1000 * seconds for seconds in browser.seconds]


if __name__ == "__main__":
    main()
