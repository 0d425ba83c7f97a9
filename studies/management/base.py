"""What every command shares: a ready database, refusals as plain messages, and jobs in the foreground."""

import sys
import time
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import InterfaceError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock
from tqdm import tqdm

from studies.errors import Refusal
from studies.models import Job
from studies.services import job_runner
from studies.services.outages import outage_behind

MIGRATION_LOCK = 0x5EC0
DATABASE_WAIT_SECONDS = 30


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    needs_database = True
    #: A server or a worker may start while PostgreSQL still does.
    waits_for_database = False

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                if self.waits_for_database:
                    _wait_for_database()
                prepare_database()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except (OSError, OperationalError, InterfaceError) as error:
            if outage := outage_behind(error):
                raise CommandError(f"{outage} ({str(error).strip()})") from None
            raise

    def run_from_argv(self, argv: list[str]) -> None:
        """Django's own, except that a refusal is printed as it is, without the name of an exception."""
        self._called_from_command_line = True
        options = vars(self.create_parser(argv[0], argv[1]).parse_args(argv[2:]))
        try:
            self.execute(**options)
        except CommandError as error:
            print(error, file=sys.stderr)
            sys.exit(error.returncode)
        except KeyboardInterrupt:
            sys.exit(130)

    def note(self, message: str) -> None:
        """Progress and warnings go to standard error, so that standard output holds results alone."""
        self.stderr.write(message, style_func=str)

    def finish(self, job: Job, unit: str) -> Job:
        """Runs a job here, with a progress bar. A job that doesn't end well is refused with its reason."""
        with tqdm(unit=f" {unit}", file=sys.stderr, disable=None, leave=False) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            job = job_runner.run_to_end(job, show)
        if job.state != Job.State.DONE:
            raise Refusal(job.error or f"The job was {job.state}.")
        return job


def _wait_for_database() -> None:
    for attempt in range(DATABASE_WAIT_SECONDS):
        try:
            connection.ensure_connection()
            return
        except OperationalError as error:
            if not attempt:
                print(f"Waiting for the database: {str(error).strip()}", file=sys.stderr)
            time.sleep(1)


def prepare_database() -> None:
    """Migrates if need be, one process at a time."""
    try:
        with FileLock(settings.HOME / "migrate.lock"):
            executor = MigrationExecutor(connection)
            if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
                return
            if connection.vendor == "postgresql":  # other machines don't share the file lock
                connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            elif executor.loader.applied_migrations:
                _copy_embedded_database()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            connection.close()
    except OperationalError as error:
        raise Refusal(f"The database can't be opened: {str(error).strip()}") from None


def _copy_embedded_database() -> None:
    """The way back, should an upgrade go wrong."""
    path = settings.HOME / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3"
    path.parent.mkdir(exist_ok=True)
    try:
        connection.cursor().execute("VACUUM INTO %s", [str(path)])
    except OperationalError:
        path.unlink(missing_ok=True)
        raise
    print(f"The database needs upgrading. It was first copied to {path}", file=sys.stderr)
