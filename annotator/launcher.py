"""`secondread serve`: the web server and the sweep in this process, and a Celery worker process for each queue."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection

from studies.services.jobs import QUEUES

logger = logging.getLogger(__name__)

#: So that on a busy machine the web server, and with it the clinicians, go first.
WORKER_NICENESS = 5


def serve(server: Any, sweep: Callable[[], None] | None, greeting: str) -> None:
    """Runs until interrupted. Without `sweep` it is the web server alone."""
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_workers, args=[sweep, stopping], daemon=True)
    if sweep:
        keeper.start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    print(greeting, flush=True)
    try:
        server.run()
    finally:
        stopping.set()
        if sweep:
            keeper.join(15)


def work(queue: str, threads: int, *, until_input_ends: bool) -> None:
    """Threads and not forks, which Windows lacks and which suit neither SQLite nor a loaded model."""
    from annotator.celery import app

    if hasattr(os, "nice"):
        os.nice(WORKER_NICENESS)
    if until_input_ends:
        threading.Thread(target=_exit_when_input_ends, daemon=True).start()
    options = [
        "--pool=threads",
        f"--concurrency={threads}",
        f"--queues={queue}",
        f"--hostname={queue}-{os.getpid()}@%h",
    ]
    app.worker_main(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


def _exit_when_input_ends() -> None:
    """The launcher holds the other end of the pipe, so its workers end with it, even if it is killed.

    Running jobs are dropped, as they may be at any time: the next sweep takes them up.
    """
    while os.read(0, 1024):
        pass
    os._exit(0)


def _keep_workers(sweep: Callable[[], None], stopping: threading.Event) -> None:
    workers: dict[str, subprocess.Popen[bytes]] = {}
    try:
        _prepare_broker()
        while not stopping.is_set():
            for queue in QUEUES:
                if queue not in workers or workers[queue].poll() is not None:
                    workers[queue] = _start_worker(queue, restarted=queue in workers)
            try:
                sweep()
            except Exception:
                logger.exception("The sweep failed, and will be tried again")
                connection.close()
            stopping.wait(settings.SWEEP_SECONDS)
    finally:
        for worker in workers.values():
            worker.kill()
            worker.wait()


def _prepare_broker() -> None:
    """Makes the embedded broker's tables and queues before workers race to, and clears its delivered messages."""
    if settings.REDIS_URL:
        return
    from annotator.celery import app

    with app.connection_for_write() as broker:
        channel = broker.default_channel
        for queue in QUEUES:
            channel.queue_declare(queue)
        channel.session.query(channel.message_cls).filter_by(visible=False).delete()
        channel.session.commit()


def _start_worker(queue: str, *, restarted: bool) -> subprocess.Popen[bytes]:
    if restarted:
        logger.warning("The %s worker stopped, and is started again", queue)
    command = [sys.executable, "-P", "-m", "annotator", "worker", "--queue", queue, "--until-input-ends"]
    # In a session of its own, so that Ctrl+C reaches the launcher alone. Celery warns of root, for the sake of pickle.
    environment = os.environ | {"PYTHONWARNINGS": "ignore:You're running the worker with superuser"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True, env=environment)
