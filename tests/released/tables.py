"""A site's exports, and how they may differ from those of an earlier version."""

import csv
import io
import math
import zipfile

from studies.models import Study
from studies.services import exports
from tests.files import exported

#: The tables that may gain rows, and the columns that tell their rows apart.
GROWING = {
    "metrics": ("metric", "question", "part", "arm", "stratum", "rater", "versus"),
    "checks": ("check", "subject"),
    "codebook": ("entry", "table", "name", "code"),
}
#: The product's own words, which may be improved.
PROSE = {"note", "message", "meaning"}
#: Processors and libraries differ in the last digits of these. Every other cell is compared as text.
FITTED = {"score", "ambiguity", "estimate", "ci_low", "ci_high", "ci_low_raters", "ci_high_raters", "p", "p_adjusted"}


def write_exports(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for study in Study.objects.order_by("slug"):
            for table in exports.TABLES:
                archive.writestr(f"{study.slug}/{table}.csv", exported(study, table))


def read_exports(path):
    """By (study, table), the header and then the rows."""
    with zipfile.ZipFile(path) as archive:
        return {tuple(name.removesuffix(".csv").split("/")): as_rows(archive.read(name)) for name in archive.namelist()}


def as_rows(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def differences(table, frozen, now):
    """Columns may be added anywhere, and rows to the tables that are `GROWING`."""
    if lost := [name for name in frozen[0] if name not in now[0]]:
        return [f"{table} has lost the columns {lost}"]
    old, new = _by_key(table, frozen), _by_key(table, now)
    found = [f"{table} has lost the row {key}" for key in old if key not in new]
    found += [f"{table} has gained the row {key}" for key in new if key not in old and table not in GROWING]
    return found + [
        f"{table}, row {key}: {name} was {cell!r}, and is {new[key][name]!r}"
        for key, row in old.items()
        for name, cell in row.items()
        if key in new and not _same(name, cell, new[key][name])
    ]


def _by_key(table, rows):
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if table in GROWING:
        return {tuple(record[name] for name in GROWING[table]): record for record in records}
    return dict(enumerate(records, 1))


def _same(column, was, now):
    if column in FITTED and was and now:
        return math.isclose(float(was), float(now), rel_tol=1e-6, abs_tol=1e-8)
    return was == now or (column in PROSE and bool(was and now))
