"""The questions and fields that a file brings with it. They are checked with the file, and saved just before it."""

from contextlib import suppress
from copy import copy

from django.db import transaction

from annotator.errors import Conflict, Invalid
from studies.files.faults import BadFile
from studies.kinds import QuestionSpec
from studies.models import Job, Study
from studies.services.common.locks import lock_study
from studies.services.setup.definition import change_study, update_study
from studies.spec import StudySpec, revised
from studies.spec.saving import refuse_unsound
from studies.spec.study import MOST_QUESTIONS
from studies.tables.layouts.base import Additions
from studies.tables.report import Counts, Report

MOST_OPTIONS_SHOWN = 12
#: Among a job's parameters until it publishes: the keys of the questions, and the names of the fields, that it added.
ADDED = "added"


def with_additions(study: Study, additions: Additions, report: Report) -> Study:
    """The study as it would be, unsaved. Raises BadFile."""
    report.questions = Counts(new=len(additions.questions), unchanged=additions.unchanged)
    if not additions.questions and not additions.fields:
        return study
    before = study.spec
    questions, fields = [*before.questions, *additions.questions], [*before.fields, *additions.fields]
    if len(questions) > MOST_QUESTIONS:
        raise BadFile(
            f"The study would have {len(questions):,} questions, and the limit is {MOST_QUESTIONS}. "
            "Take those that raters don't answer out of the file."
        )
    try:
        spec = revised(before, questions=questions, fields=fields)
        refuse_unsound(spec, before)
    except Invalid as fault:
        raise BadFile(f"The file's questions can't be added to the study. {_named(str(fault), questions)}") from None
    known = {question.key for question in before.questions}
    report.added = [_described(question) for question in spec.questions if question.key not in known]
    report.added += [f"The field {field['name']}, which raters will see" for field in additions.fields]
    extended = copy(study)
    extended.definition, extended.spec = spec.model_dump(mode="json"), spec
    return extended


def save(job: Job, study: Study, spec: StudySpec) -> None:
    """Call it with the study locked. A run that follows a killed one adds to that one's record."""
    keys, names = job.parameters.get(ADDED, ([], []))
    keys = {one.key for one in spec.questions} - {one.key for one in study.spec.questions} | set(keys)
    names = {one.name for one in spec.fields} - {one.name for one in study.spec.fields} | set(names)
    update_study(study, spec, job.started_by)
    job.parameters = job.parameters | {ADDED: [sorted(keys), sorted(names)]}
    job.save(update_fields=["parameters"])


def keep(job: Job) -> None:
    """Call it in the transaction that publishes. If that fails, the job in hand still has its record."""
    if ADDED in job.parameters:
        others = {name: value for name, value in job.parameters.items() if name != ADDED}
        Job.objects.filter(pk=job.pk).update(parameters=others)


@transaction.atomic
def take_back(job: Job) -> None:
    """After an import has failed, and its rows are gone. What may have been put to use meanwhile stays."""
    job.refresh_from_db(fields=["parameters"])
    if ADDED not in job.parameters:
        return
    study, (keys, names) = job.study, job.parameters[ADDED]
    lock_study(study)
    if not (study.opened_at or study.uploads.filter(imported_at__gt=job.created_at).exists()):
        questions = [one for one in study.spec.questions if one.key not in keys]
        fields = [one for one in study.spec.fields if one.name not in names]
        with suppress(Conflict, Invalid):
            change_study(study, job.started_by, questions=questions, fields=fields)
    del job.parameters[ADDED]
    job.save(update_fields=["parameters"])


def _named(fault: str, questions: list[object]) -> str:
    """A study file's faults go by position, which means nothing in another tool's file."""
    for position, question in enumerate(questions):
        if isinstance(question, dict):
            fault = fault.replace(f"questions[{position}]", question["key"])
    return fault


def _described(question: QuestionSpec) -> str:
    said = f"{question.key}: “{question.wording}” {question.title}"
    for name, options in (
        ("for", question.declared_parts),
        ("of", question.declared_choices),
        ("graded", question.severities),
    ):
        names = [option.shown for option in options]
        if names and names != ["No", "Yes"]:
            more = f" and {len(names) - MOST_OPTIONS_SHOWN} more" if len(names) > MOST_OPTIONS_SHOWN else ""
            said += f", {name}: {'; '.join(names[:MOST_OPTIONS_SHOWN])}{more}"
    if condition := question.show_if:
        said += f". Asked if {condition.question} is {' or '.join(condition.answer)}"
    return said + ("" if question.required else ". Optional")
