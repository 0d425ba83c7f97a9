"""The Celery app. The broker only wakes workers: state is in rows, so a lost message costs only time."""

import os
from collections.abc import Iterable

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")


app = Celery("secondread", include=["studies.tasks"])
app.conf.update(
    broker_url=settings.CELERY_BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_default_queue="default",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_schedule={"sweep": {"task": "studies.sweep", "schedule": settings.SWEEP_SECONDS, "options": {"expires": 30}}},
)

if settings.REDIS_URL:
    app.conf.broker_transport_options = {"global_keyprefix": settings.REDIS_PREFIX, "socket_connect_timeout": 5}
else:
    from kombu.transport.sqlalchemy import Transport

    # As a transport option this would be passed on to SQLAlchemy, which refuses it.
    Transport.polling_interval = 0.25
    app.conf.broker_transport_options = {"connect_args": {"timeout": 30}}


def tidy_embedded_broker(queues: Iterable[str]) -> None:
    """Deletes delivered messages, which it would keep for ever and scan at each poll. It makes missing queues too."""
    if settings.REDIS_URL:
        return
    with app.pool.acquire(block=True) as broker:
        channel = broker.default_channel
        for queue in queues:
            channel.queue_declare(queue)
        channel.session.query(channel.message_cls).filter_by(visible=False).delete()
        channel.session.commit()
