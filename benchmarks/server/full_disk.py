"""Fills the disk under the embedded default while a clinician labels, and then makes room again.

    python -m benchmarks.server.full_disk FOLDER

FOLDER must be on a small file system of its own, such as a 64 MB tmpfs. The exit status is the verdict.
"""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from benchmarks.server.clients import Refused, RestClinician
from benchmarks.server.site import scratch_site

LARGEST_DISK = 500_000_000


def main(folder: Path) -> None:
    if shutil.disk_usage(folder).total > LARGEST_DISK:
        sys.exit(f"{folder} is on a file system of over 500 MB, which this will not fill.")
    with scratch_site(folder) as site:
        from django.db import connection

        from studies.models import Read

        if not site.embedded:
            sys.exit("Unset DATABASE_URL: this fills the disk under SQLite.")
        site.start()
        site.new_study("full")
        site.accounts("full", "coordinator", 1)[0].upload(site.items(1000), "items")
        site.installation.run("open", "full")
        clinician, acknowledged = RestClinician(site.accounts("full", "clinician", 1)[0]), 0
        with suppress(OSError), (ballast := site.installation.home / "ballast").open("wb", buffering=0) as file:
            while file.write(bytes(4096)):
                pass
        try:
            for _ in range(900):
                clinician.cycle()
                acknowledged += 1
            sys.exit("The disk never filled.")
        except Refused as refusal:
            print(f"After {acknowledged} reads: {refusal}")
            if refusal.status != 503 or "disk is full" not in str(refusal):
                raise
        ballast.unlink()
        clinician.cycle()
        site.settle()
        assert Read.objects.submitted().count() == acknowledged + 1
        assert connection.cursor().execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        print("With room again, labelling went on. Every acknowledged read is there, and the database is sound.")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
