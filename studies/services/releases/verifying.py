"""Checking a bundle: its checksums, and its labels and metrics against its own reads. It needs no database."""

import hashlib
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from studies.analysis.results import Analysis
from studies.analysis.rows import METRIC_KEY, LabelRow
from studies.errors import Invalid
from studies.services.aggregation import VERSION
from studies.services.releases import inputs
from studies.services.releases.options import Manifest, table_path
from studies.services.releases.reading import Contents
from studies.tables.bundle import digest_of, open_bundle
from studies.tables.cells import as_text
from studies.tables.faults import quoted

logger = logging.getLogger(__name__)

LABEL_KEY = LabelRow._fields[: LabelRow._fields.index("value")]
#: Processors and libraries differ in the last digits of a fitted value.
TOLERANCE = 1e-6


@dataclass
class Verdict:
    faults: list[str]
    sha256: str
    files: int
    manifest: Manifest | None = None
    notes: list[str] = field(default_factory=list)


def verify(path: Path) -> Verdict:
    """Raises Invalid where the file is no bundle at all. Nothing is recomputed from files that have changed."""
    with open_bundle(path) as bundle:
        verdict = Verdict(bundle.faults(), digest_of(path), len(bundle.names))
        if not bundle.is_sealed:
            verdict.notes.append("The files were packed again, so this ZIP file's checksum is not the release's own.")
        if verdict.faults:
            return verdict
        contents = Contents(bundle.path_of)
        try:
            verdict.manifest = contents.manifest
            verdict.faults += _table_faults(contents)
            verdict.faults += _recomputed_faults(contents, verdict.notes)
        except Invalid as fault:
            verdict.faults.append(str(fault))
        except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
            logger.debug("A bundle's tables could not be analysed.", exc_info=True)
            verdict.faults.append("Nothing can be recomputed: the tables don't fit each other, or the study file.")
    if verdict.manifest and (made_by := verdict.manifest.software.get("secondread", "")) != VERSION:
        verdict.notes.append(f"It was made by version {quoted(made_by)}, and this is {VERSION}.")
    return verdict


def _table_faults(contents: Contents) -> Iterator[str]:
    for table, rows in contents.manifest.rows.items():
        if sum(1 for _ in contents.grid(table).rows()) != rows:
            yield f"The table {table} doesn't have the {rows:,} rows that the manifest gives."
        digest = hashlib.sha256()
        for chunk in contents.as_csv(table):
            digest.update(chunk)
        if digest.hexdigest() != digest_of(contents.path_of(table_path(table, "csv"))):
            yield f"{table_path(table, 'csv')} differs from {table_path(table)}."


def _recomputed_faults(contents: Contents, notes: list[str]) -> Iterator[str]:
    """Another version may have had fewer metrics, and worded its notes otherwise. Every figure must still agree."""
    analysis = Analysis(inputs.study_data(contents, inputs.reads_frame(contents)))
    labels: Iterable[dict[str, Any]] = (row._asdict() for row in analysis.labels())
    metrics = [row._asdict() for row in analysis.metrics()]
    if contents.manifest.software.get("secondread") != VERSION:
        known = {row["metric"] for row in contents.rows("metrics", "metric")}
        if others := sorted({row["metric"] for row in metrics} - known):
            notes.append(f"This version also gives metrics that the bundle lacks: {', '.join(others)}.")
        labels = map(_without_note, labels)
        metrics = [_without_note(row) for row in metrics if row["metric"] in known]
    yield from differences("labels", LABEL_KEY, contents.rows("labels", *LABEL_KEY), labels)
    yield from differences("metrics", METRIC_KEY, contents.rows("metrics", *METRIC_KEY), metrics)


def _without_note(row: dict[str, Any]) -> dict[str, Any]:
    return {name: cell for name, cell in row.items() if name != "note"}


def differences(
    table: str, key: Sequence[str], given: Iterable[Mapping[str, Any]], computed: Iterable[Mapping[str, Any]]
) -> Iterator[str]:
    """In the columns that `given` has."""
    left = {tuple(row[name] for name in key): row for row in computed}

    def where(names: Iterable[str]) -> str:
        return f"{table}, " + " ".join(
            f"{column}={quoted(name)}" for column, name in zip(key, names, strict=True) if name
        )

    for row in given:
        names = tuple(row[name] for name in key)
        if (again := left.pop(names, None)) is None:
            yield f"{where(names)}: the reads give no such row."
        elif column := next((name for name in row if name in again and not _same(row[name], again[name])), None):
            shown = (quoted(as_text(one[column])) for one in (row, again))
            yield "{}: {} is {}, and the reads give {}.".format(where(names), column, *shown)
    yield from (f"{where(names)}: the reads give this row, and it is missing." for names in left)


def _same(given: Any, computed: Any) -> bool:
    if isinstance(computed, float) and math.isfinite(computed) and given not in (None, ""):
        return math.isclose(float(given), computed, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 100)
    return as_text(given) == as_text(computed)
