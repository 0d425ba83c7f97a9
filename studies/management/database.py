"""Readying the database for a command: waiting for it, copying it, and migrating it."""

import sys
import time

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from studies.errors import Refusal

MIGRATION_LOCK = 0x5EC0
DATABASE_WAIT_SECONDS = 30


def wait_for_database() -> None:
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
