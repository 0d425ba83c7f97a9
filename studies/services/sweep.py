"""The periodic sweep: it frees lapsed leases, requeues what was dropped, and starts aggregation where it is due."""

from datetime import timedelta
from functools import lru_cache

from django.contrib.sessions.backends.db import SessionStore
from django.db.models import Exists, OuterRef
from django.utils import timezone

from studies.models import DirtyMark, Job, Study
from studies.services import escalation, imports, job_runner, leases, metrics, rating_files, wake

WAKE_AGAIN_AFTER = timedelta(seconds=15)
KEEP_HOUSEKEEPING = timedelta(hours=1)
TIDY_EVERY_SECONDS = 600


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

    spent = Job.objects.filter(title="", finished_at__lt=now - KEEP_HOUSEKEEPING, items=None, reads=None)
    if spent.exists():
        spent.delete()
    _tidy_up(int(now.timestamp()) // TIDY_EVERY_SECONDS)


@lru_cache(maxsize=1)
def _tidy_up(period: int) -> None:
    """Once in each period, since listing a bucket is a request."""
    rating_files.discard_old()
    SessionStore.clear_expired()
