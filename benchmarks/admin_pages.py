"""How long the admin's pages take on a large study: python -m benchmarks.admin_pages [--cases 100000]

The study is simulated, on SQLite, with three arms, three places an item, and one read on each of a third of its items.
Times are this process's CPU time, which includes SQLite's.
"""

import argparse
import os
import tempfile
import time
from typing import Any

import django

ARMS = ("baseline", "swapped", "colourful")
TEXT = "I have had a cough for three weeks, worse at night, and I am tired by the afternoon. " * 6


def build(cases: int) -> Any:
    """One case goes through the services. The rest are copies of its rows, made in SQL to save minutes."""
    from django.db import connection, transaction

    from studies.models import Case, Exposure, Item, Place, Read, Role, Scan
    from studies.services import claims, definition, identifiers, lifecycle, members, submits
    from studies.spec import build_spec

    study = definition.create_study(
        build_spec({"slug": "large", "protocol": "triage", "arms": [{"name": a} for a in ARMS]})
    )
    case = study.cases.create(name="0")
    for arm in study.arms.all():
        study.items.create(case=case, arm=arm, text=TEXT)
    identifiers.scan_items(study.items.all())
    lifecycle.open_study(study, None)
    panel = [members.admit_member(study, f"simulated{n}@example.org", [Role.CLINICIAN]) for n in range(12)]
    read = claims.claim(panel[0])
    assert isinstance(read, Read)
    submits.submit(panel[0], read, submits.Submission({"manage": "no", "visit": "yes", "resource": "no"}, seconds=1))

    item, read_id = f"item_id + n * {len(ARMS)}", "printf('%032x', n)"
    copies: dict[Any, dict[str, str]] = {
        Case: {"id": "id + n", "name": "n"},
        Item: {"id": f"id + n * {len(ARMS)}", "case_id": "case_id + n"},
        Scan: {"item_id": item},
        Read: {"id": read_id, "item_id": item},
        Exposure: {"id": "NULL", "case_id": "case_id + n"},
        Place: {
            "id": "NULL",
            "item_id": item,
            "case_id": "case_id + n",
            "read_id": f"iif(read_id NOTNULL, {read_id}, NULL)",
        },
    }
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {cases - 1})"
    with transaction.atomic(), connection.cursor() as cursor:
        for model, changed in copies.items():
            table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
            values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
            names = ", ".join(f'"{column}"' for column in columns)
            cursor.execute(f"{numbers} INSERT INTO {table} ({names}) SELECT {values} FROM numbers CROSS JOIN {table}")
    return members.admit_member(study, "coordinator@example.org", [Role.COORDINATOR]).user


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    cases = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"SECONDREAD_HOME": home, "DATABASE_URL": "", "DJANGO_SETTINGS_MODULE": "annotator.settings"}
        django.setup()
        from django.db import connection
        from django.test import Client
        from django.test.utils import CaptureQueriesContext

        from studies.management.database import prepare_database

        prepare_database()
        client = Client(SERVER_NAME="localhost")
        client.force_login(build(cases))
        client.get("/admin/studies/large/questions/")
        print(f"{cases * len(ARMS):,} items")
        pages = ["", "items/", "items/?page=999999", "items/?search=absent", "items/?show=stuck", "items/1/", "open/"]
        for address in ["/admin/", *(f"/admin/studies/large/{page}" for page in pages)]:
            with CaptureQueriesContext(connection) as queries:
                start = time.process_time()
                status = client.get(address).status_code
                seconds = time.process_time() - start
            assert status == 200, status
            print(f"{address:48} {seconds:6.2f} s {len(queries):4} queries")
            if os.environ.get("SLOW"):
                for q in queries:
                    if float(q["time"]) > 0.15:
                        print("     ", q["time"], q["sql"][:110], "...", q["sql"][-130:])


if __name__ == "__main__":
    main()
