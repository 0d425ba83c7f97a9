"""Keeping a user's sheet of ratings for a day, while they look at its results. It belongs to no study."""

import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.utils import timezone

from annotator.accounts.models import User
from studies.errors import Invalid, NotFound
from studies.tables import limits

#: The statistics are computed while the user waits. `secondread agree` takes larger files.
MOST_BYTES = 5 * limits.MEGABYTE
KEEP = timedelta(days=1)


def _folder() -> Path:
    return Path(settings.MEDIA_ROOT, "ratings")


def store(user: User, file: File) -> str:
    """Returns the sheet's token."""
    if file.size > MOST_BYTES:
        most = limits.megabytes(MOST_BYTES)
        raise Invalid(fields={"file": f"The file is over {most}. Use the command `secondread agree` for it."})
    token = secrets.token_hex(16)
    _folder().mkdir(parents=True, exist_ok=True)
    with (_folder() / f"{user.pk}-{token}").open("wb") as stored:
        stored.writelines(file.chunks())
    return token


def path_of(user: User, token: str) -> Path:
    path = _folder() / f"{user.pk}-{token}"
    if not (token.isalnum() and len(token) == 32 and path.is_file()):
        raise NotFound("That sheet is no longer kept. Upload it again.")
    return path


def discard(user: User, token: str) -> None:
    path_of(user, token).unlink(missing_ok=True)


def discard_old() -> None:
    for path in _folder().glob("*"):
        with suppress(FileNotFoundError):  # Another process may be sweeping too.
            if path.stat().st_mtime < (timezone.now() - KEEP).timestamp():
                path.unlink()
