"""The periodic sweep: it frees lapsed leases, requeues what was dropped, and starts aggregation where it is due."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from studies.models import DirtyMark, Job, Study
from studies.services import escalation, imports, job_runner, leases, metrics, rating_files, wake

WAKE_AGAIN_AFTER = timedelta(seconds=15)
KEEP_HOUSEKEEPING = timedelta(hours=1)


def sweep() -> None:
    now = timezone.now()
    leases.expire_lapsed()
    escalation.settle_waiting()

    waiting = list(Job.objects.filter(state=Job.State.QUEUED, woken_at__lt=now - WAKE_AGAIN_AFTER))
    if waiting:
        Job.objects.filter(pk__in=[job.pk for job in waiting]).update(woken_at=now)
    for job in waiting + job_runner.requeue_dropped(Job.objects.all()):
        wake.wake(job)

    for study in Study.objects.filter(Exists(DirtyMark.objects.filter(study=OuterRef("pk")))):
        metrics.request_refresh(study)
    metrics.start_due()
    imports.tidy_up()
    rating_files.discard_old()

    spent = Job.objects.filter(title="", finished_at__lt=now - KEEP_HOUSEKEEPING, items=None, reads=None)
    if spent.exists():
        spent.delete()
