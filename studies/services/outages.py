"""Errors that are the server's circumstances and no bug, put in words for whoever meets them."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

from studies.errors import Refusal

POSTGRES_DISK_FULL = "53100"
DISK_FULL = (
    "The server's disk is full, so this could not be saved. All that was saved before is safe. "
    "Tell whoever runs the site, and try again when there is room."
)


class Outage(Refusal):
    status = 503
    retry_after = 5


def outage_behind(error: BaseException) -> Outage | None:
    if is_disk_full(error):
        return Outage(DISK_FULL)
    if isinstance(error, OperationalError | InterfaceError):
        return Outage("The database is busy or out of reach. Try again in a moment.")
    return None


def is_disk_full(error: BaseException | None) -> bool:
    """A failed rollback or close can hide the first error behind another."""
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlstate", None) == POSTGRES_DISK_FULL
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or is_disk_full(error.__cause__ or error.__context__)
    )
