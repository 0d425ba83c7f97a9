"""Reading stored replies again, after a change to the parser or to the clinicians' labels. No call is made."""

from collections import defaultdict

from django.db import transaction

from studies.llm.interview import Interview
from studies.llm.parse import Parsed
from studies.models import ModelCall
from studies.services.job_runner import JobRun
from studies.services.runs.conversation import CHUNK
from studies.services.runs.plan import Plan
from studies.services.runs.reading import current_answers
from studies.services.runs.storing import Outcomes, store


def reparse(run: JobRun, plan: Plan) -> int:
    """Revises each read whose replies now parse otherwise, and returns how many there were."""
    questions = {question.key: question for question in plan.study.questions.all()}
    read_ids = list(plan.reads().values_list("pk", flat=True))
    for start in range(0, len(read_ids), CHUNK):
        reads = list(plan.reads().filter(pk__in=read_ids[start : start + CHUNK]))
        subjects, answers = plan.subjects(read.item_id for read in reads), current_answers(reads)
        calls = defaultdict(list)
        replied = ModelCall.objects.filter(read__in=reads, state=ModelCall.State.REPLIED)
        for call in replied.defer("request", "response").order_by("pk"):
            calls[call.read_id].append((call.questions, call.reask, call.reply))
        changed = []
        for read in reads:
            interview = plan.interview(*subjects[read.item_id], read.repeat, read.order).limited_to(read.asked)
            before = answers[read.pk]
            after = interview.replay(calls[read.pk])
            covered = {key for keys, _, _ in calls[read.pk] for key in keys} & {q.key for q in interview.questions}
            results = {key: parsed for key, parsed in before.items() if key not in covered} | after
            results |= marked_again(interview, before)
            if _gist(results) != _gist(before):
                changed.append(Outcomes(read.item_id, interview, results, read))
        with transaction.atomic():
            store(run.job, plan.rater, questions, changed)
            run.progress(start + len(reads), len(read_ids))
    return run.job.reads.count()


def marked_again(interview: Interview, answers: dict[str, Parsed]) -> dict[str, Parsed]:
    """ContextCite's stored scores, cut at the number of sentences that the clinicians keep now."""
    return {
        question.key: interview.attributor.marked(question, scores)
        for question in interview.attributed
        if question.key in interview.subject.kept_by_clinicians
        and (scores := answers[question.key].scores if question.key in answers else None)
    }


def _gist(results: dict[str, Parsed]) -> dict[str, object]:
    return {key: (parsed.outcome, parsed.value) for key, parsed in results.items()}
