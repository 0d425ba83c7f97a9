"""The short names that stand in addresses and tables: what they may look like, and finding one that is free."""

from collections.abc import Container
from itertools import count

#: Of a question or a step.
KEY_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]*$"
#: Of a study.
SLUG_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
#: Of a model or a release.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"


def first_free(stem: str, taken: Container[str], separator: str) -> str:
    """`stem`, or else the first of `stem-2`, `stem-3`… that isn't taken."""
    names = (stem if number == 1 else f"{stem}{separator}{number}" for number in count(1))
    return next(name for name in names if name not in taken)
