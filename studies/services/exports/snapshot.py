"""One consistent view of the database, which blocks no writer however long it is held."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DEFAULT_DB_ALIAS, connection, connections

_BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def snapshot() -> Iterator[str]:
    """Gives the alias for `QuerySet.using`.

    It is a connection of its own, since an export is suspended between chunks while its thread may write, and since
    `atomic` takes SQLite's write lock.
    """
    if connection.in_atomic_block:  # Another connection wouldn't see what this transaction has written.
        yield DEFAULT_DB_ALIAS
        return
    alias = f"snapshot-{uuid.uuid4().hex}"
    own = connections[alias] = connections.create_connection(DEFAULT_DB_ALIAS)
    own.alias = alias
    own.inc_thread_sharing()  # An abandoned export is closed by whichever thread collects it.
    try:
        with own.cursor() as cursor:
            cursor.execute(_BEGIN[own.vendor])
        yield alias
    finally:
        own.close()
        with suppress(AttributeError):
            del connections[alias]
