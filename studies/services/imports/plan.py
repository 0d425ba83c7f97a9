"""Checking a whole file against a study, outside any transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from studies.models import Study
from studies.services.imports.item_plan import ItemPlan, StoredItems
from studies.services.imports.read_plan import ReadPlan
from studies.tables import limits
from studies.tables.faults import Ambiguous, BadFile, Findings
from studies.tables.layouts import LAYOUTS, open_source
from studies.tables.options import ImportOptions
from studies.tables.report import Choice, Report


@dataclass
class Plan:
    report: Report
    stored: StoredItems
    items: ItemPlan | None = None
    reads: ReadPlan | None = None


def plan_import(
    study: Study,
    path: Path,
    layout_name: str,
    options: ImportOptions,
    on_batch: Callable[[int], None] = lambda rows: None,
) -> Plan:
    """What is wrong with the file goes into the report, and is never raised."""
    layout, findings = LAYOUTS[layout_name], Findings()
    plan = Plan(Report(), StoredItems(study))
    report = plan.report
    try:
        source = open_source(path, layout, study.spec, options, findings)
        try:
            layout.choose_columns(source)
        except BadFile:
            report.suggested = layout.suggest(source) if layout.suggest else {}
            raise
        if next(source.table.rows(), None) is None:
            raise BadFile("The file has headings, and no rows below them.")
        if layout.items:
            plan.items = ItemPlan(study, source, plan.stored, layout.items)
            plan.items.check(on_batch, keep_targets=layout.reads is not None)
        if layout.reads and not findings.faults:
            plan.reads = ReadPlan(study, source, plan.stored, plan.items.targets if plan.items else {})
            plan.reads.check(layout.reads(source), on_batch)
    except BadFile as bad:
        # What stopped the check comes first: a choice may make the faults before it go away.
        findings.faults.insert(0, bad.fault)
        if isinstance(bad, Ambiguous):
            report.choice = Choice(option=bad.option, values=bad.choices)
    else:
        report.items = plan.items.counts if plan.items else None
        report.answers = plan.reads.counts if plan.reads else None
    conflicts = [conflict for part in (plan.items, plan.reads) if part for conflict in part.conflicts]
    report.faults = list(dict.fromkeys(findings.faults))
    report.conflicts, report.notes = conflicts[: limits.FAULTS], findings.notes
    report.unlisted = len(conflicts) - len(report.conflicts)
    report.refused = bool(report.faults or (conflicts and options.conflicts != "skip"))
    return plan
