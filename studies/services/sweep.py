"""The periodic sweep: it frees lapsed leases, requeues what was dropped, and starts aggregation where it is due."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from studies.models import DirtyMark, Job, Study
from studies.services import imports, job_runner, jobs, leases, metrics, wake

WAKE_AGAIN_AFTER = timedelta(seconds=15)
RETRY_HOUSEKEEPING_AFTER = timedelta(minutes=1)
KEEP_HOUSEKEEPING = timedelta(hours=1)


def sweep() -> None:
    now = timezone.now()
    leases.expire_lapsed()

    waiting = list(Job.objects.filter(state=Job.State.QUEUED, woken_at__lt=now - WAKE_AGAIN_AFTER))
    if waiting:
        Job.objects.filter(pk__in=[job.pk for job in waiting]).update(woken_at=now)
    for job in waiting + job_runner.requeue_dropped(Job.objects.all()):
        wake.wake(job)

    failed = Job.objects.filter(
        kind="aggregate", state=Job.State.FAILED, finished_at__gt=now - RETRY_HOUSEKEEPING_AFTER
    )
    dirty = Study.objects.filter(Exists(DirtyMark.objects.filter(study=OuterRef("pk"))))
    for study in dirty.exclude(pk__in=failed.values("study")):
        jobs.start_job(study, "aggregate", subject="study")
    metrics.start_due()
    imports.tidy_up()

    spent = Job.objects.filter(title="", finished_at__lt=now - KEEP_HOUSEKEEPING, items=None, reads=None)
    if spent.exists():
        spent.delete()
