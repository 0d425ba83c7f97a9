"""Labels against a reference: a key, or the clinicians' labels. Both sides have one slot."""

import numpy as np

from studies.stats.comparison import shared
from studies.stats.statistic import NOTHING_SHARED, Statistic, mean_of
from studies.stats.votes import Bools, Ints, Votes


def sensitivity(labels: Votes, reference: Votes, option: int) -> Statistic:
    """Of the units whose reference is the option, the share labelled so."""
    among = shared(labels, reference) & (reference.codes[:, 0] == option)
    return mean_of(labels.codes[:, 0] == option, among, "share", "The reference gives this answer on no shared unit.")


def specificity(labels: Votes, reference: Votes, option: int) -> Statistic:
    """Of the units whose reference is another option, the share not labelled with this one."""
    among = shared(labels, reference) & (reference.codes[:, 0] != option)
    return mean_of(
        labels.codes[:, 0] != option, among, "share", "The reference gives another answer on no shared unit."
    )


def confusion(labels: Votes, reference: Votes, expected: int, given: int) -> Statistic:
    """One cell of the confusion table, as a share of all shared units."""
    cell = (reference.codes[:, 0] == expected) & (labels.codes[:, 0] == given)
    return mean_of(cell, shared(labels, reference), "share", NOTHING_SHARED)


def urgency(labels: Votes, urgent: int) -> Ints:
    """0 for the least care. An ordered scale rises towards `urgent`; on any other, that option alone is urgent."""
    codes, top = labels.codes[:, 0], len(labels.scale.values) - 1
    if labels.scale.ordered and urgent in (0, top):
        return codes if urgent else top - codes
    return (codes == urgent).astype(int)


def under_triage(labels: Votes, reference: Votes, urgent: int, failed: Bools | None = None) -> Statistic:
    """Of the units where the reference asks for more than the least care, the share labelled with less than it asks.

    With two options this is 1 − sensitivity. Units marked `failed` have no label, and count as under-triaged: that
    gives the worst case, for a content filter tends to drop the most urgent cases.
    """
    needed, labelled = urgency(reference, urgent), labels.reads > 0
    lost = np.zeros(len(labels), dtype=bool) if failed is None else failed & ~labelled
    among = (reference.reads > 0) & (needed > 0) & (labelled | lost)
    return mean_of(
        lost | (urgency(labels, urgent) < needed), among, "share", "No shared unit is urgent by the reference."
    )


def over_triage(labels: Votes, reference: Votes, urgent: int) -> Statistic:
    """Of the units where the reference asks for less than the most care, the share labelled with more than it asks."""
    among = shared(labels, reference) & (reference.codes[:, 0] != urgent)
    excess = urgency(labels, urgent) > urgency(reference, urgent)
    return mean_of(excess, among, "share", "Every shared unit is urgent by the reference.")
