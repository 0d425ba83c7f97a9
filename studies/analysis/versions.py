"""The names of a model's versions."""

import re


def version_of(rater: str) -> tuple[str, int]:
    """The model behind a name such as `NAME@2`, and the version's number."""
    found = re.fullmatch(r"([^@]+)@([1-9][0-9]{0,2})", rater)
    return (found[1], int(found[2])) if found else (rater, 1)
