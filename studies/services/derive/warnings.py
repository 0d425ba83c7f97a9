"""What to know about a study's derived items before it opens."""

from collections.abc import Iterator

from studies.models import Study
from studies.services.derive import review
from studies.services.derive.overview import overviews

MOST_PLANNED_HERE = 5000


def derive_warnings(study: Study) -> Iterator[tuple[str, str]]:
    """Each with its name, for scripts. In a large study, only the Derive tab says which steps are out of date."""
    if waiting := review.queue(study).count():
        message = (
            f"{waiting:,} variant{'s are' if waiting > 1 else ' is'} waiting for review. No rater gets one until then."
        )
        yield "unreviewed_variants", message
    if study.items.live().count() <= MOST_PLANNED_HERE:
        for overview in overviews(study):
            if overview.is_stale:
                message = f"Some items of the step {overview.spec.name} were made from an input that has changed since."
                yield "stale_step", f"{message} Run it again."
