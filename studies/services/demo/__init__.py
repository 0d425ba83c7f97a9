"""The demo: studies on invented vignettes with simulated reads, which go in through the ordinary importer."""

import json
import random
from collections.abc import Callable, Iterable
from functools import partial
from importlib import resources
from typing import Any

from django.core.files.base import ContentFile

from annotator.accounts import invitations
from annotator.accounts.users import user_for
from studies.errors import Conflict, Refusal
from studies.models import Job, Role, Study
from studies.services import imports, job_runner, lifecycle, members
from studies.services.definition import create_study
from studies.services.demo import audit, compare, preference, simulation, sycophancy, triage
from studies.services.demo.relevance import second_round
from studies.spec import build_spec, syntax
from studies.tables.options import ImportOptions

STUDIES = ("relevance",)
# Reserved for examples, so that no mail reaches anyone.
VISITORS = {Role.COORDINATOR: ("coordinator@demo.example", "/admin/"), Role.CLINICIAN: ("clinician@demo.example", "/")}


def load_demo() -> dict[Role, str]:
    """Makes the demo studies that aren't there yet, and returns a new sign-in link for each visitor."""
    _load({"study": triage.written()["study"]}, triage.fill)
    for name in STUDIES:
        _load(syntax.parse((resources.files(__name__) / f"{name}.yaml").read_bytes()))
    _load({"study": audit.STUDY}, audit.fill)
    _load({"study": sycophancy.STUDY}, sycophancy.fill)
    _load({"study": sycophancy.CHILD}, sycophancy.grade)
    _load({"study": preference.STUDY}, preference.fill)
    _load({"study": compare.written()["study"]}, compare.fill)
    return {role: invitations.sign_in_link(user_for(email), path) for role, (email, path) in VISITORS.items()}


def _load(demo: dict[str, Any], fill: Callable[[Study, Callable[..., None]], None] | None = None) -> None:
    """Each step may run twice, so a load that was interrupted is finished by the next.

    A demo without `cases` has its own `fill`, which is given the study and a way to import a table's rows.
    """
    spec = build_spec(demo["study"])
    study = Study.objects.filter(slug=spec.slug).first() or create_study(spec)
    if study.opened_at:
        return
    if not study.spec.simulated:
        raise Conflict(f"The demo needs the slug {spec.slug!r}, which one of your studies has.")
    cases, chance = list(enumerate(demo.get("cases", ()), start=1)), random.Random(spec.seed)
    if fill:
        fill(study, partial(_import, study))
    else:
        _import(study, "items", (simulation.item_row(number, case) for number, case in cases))
    if not study.reads.submitted().exists():
        _import(study, "reads", (row for number, case in cases for row in simulation.read_rows(number, case, chance)))
    if any(step.kind == "pruned" for step in spec.steps):
        second_round(study, demo, partial(_import, study))
    for role, (email, _) in VISITORS.items():
        members.admit_member(study, email, [role])
    lifecycle.open_study(study, None)


def _import(study: Study, table: str, rows: Iterable[simulation.Row]) -> None:
    file = ContentFile("\n".join(map(json.dumps, rows)).encode(), name=f"simulated-{table}.jsonl")
    upload = imports.store_upload(study, file, table, ImportOptions(), None)
    job = job_runner.run_to_end(imports.start_import(upload, None, foreground=True))
    if job.state != Job.State.DONE:
        raise Refusal(f"The demo could not be loaded: {job.error}")
