"""One consistent view of the database, which blocks no writer however long it is held."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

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


@contextmanager
def everything_from_a_snapshot() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Every query of this thread sees one snapshot, without `using`. To write, enter what this gives."""
    usual = connections[DEFAULT_DB_ALIAS]
    with snapshot() as alias, _as_default(connections[alias]):
        yield lambda: _as_default(usual)


@contextmanager
def _as_default(chosen: BaseDatabaseWrapper) -> Iterator[None]:
    before, alias = connections[DEFAULT_DB_ALIAS], chosen.alias
    connections[DEFAULT_DB_ALIAS], chosen.alias = chosen, DEFAULT_DB_ALIAS
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS], chosen.alias = before, alias
