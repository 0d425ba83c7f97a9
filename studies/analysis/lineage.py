"""Whether a derived item still goes with the text that now stands where its source stood."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from studies.models import Study

if TYPE_CHECKING:  # It loads pandas, and the Derive pages need only `mark_of`.
    from studies.analysis.data import ItemRow

MARK = 12
#: The whole `input_hash` of a stale item that came in a bundle, which lacks the text that it was made from.
UNKNOWN_TEXT = "-" * MARK


def mark_of(text: str) -> str:
    """A derived item's `input_hash` ends with its source's mark. White space doesn't count."""
    return hashlib.blake2b(" ".join(text.split()).encode(), digest_size=MARK // 2).hexdigest()


def with_lineage(study: Study, items: Sequence["ItemRow"]) -> list["ItemRow"]:
    """Gives the derived items their `source_arm` and `stale`."""
    made = study.items.live().filter(source__study=study).exclude(input_hash="")
    sources = study.items.readable().filter(arm__in=made.values("source__arm"))
    texts = sources.values_list("case", "arm", "variant", "text").iterator(2000)
    marks = {(case, arm, variant): mark_of(text) for case, arm, variant, text in texts}
    rows = {item.id: item for item in items}
    found = made.values_list("pk", "input_hash", "source__arm__name", "case", "source__arm", "source__variant")
    for pk, input_hash, arm_name, case, arm, variant in found.iterator(2000):
        if pk in rows:
            stale = input_hash == UNKNOWN_TEXT or not input_hash.endswith(marks.get((case, arm, variant), ""))
            rows[pk] = replace(rows[pk], source_arm=arm_name, stale=stale)
    return list(rows.values())
