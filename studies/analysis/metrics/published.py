"""MedPerturb's comparison of clinicians with models (Gourabathina et al., arXiv 2506.17163), made from other rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from studies.analysis.labels import CLINICIANS
from studies.analysis.rows import MetricRow

METRIC = "mann_whitney_as_published"
AS_PUBLISHED = (
    "As published: one value of mutual information for each arm and question, taken as independent. The clinicians' "
    "label is made by other people in each arm, so it flips without any effect; use shift_gap and excess_flip to "
    "compare them with a model. U counts the pairs of values in which the rater's is the higher."
)
TOO_FEW = "It needs mutual information on both sides for two or more arms or questions."


def mann_whitney(rows: Iterable[MetricRow], models: set[str]) -> Iterator[MetricRow]:
    """A row for the whole study, and so without a question, for each of the `models`."""
    values: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    for row in rows:
        if row.metric == "mutual_information" and row.arm and not (row.stratum or row.part or row.estimate is None):
            values[row.rater][row.arm, row.question] = row.estimate
    theirs = values.pop(CLINICIANS, {})
    for name, own in values.items():
        if theirs and name in models:
            both = [where for where in own if where in theirs]
            u, p = _test([own[at] for at in both], [theirs[at] for at in both]) if both[1:] else (None, None)
            where, note = (METRIC, "", "", "", "", name, CLINICIANS), AS_PUBLISHED if both[1:] else TOO_FEW
            yield MetricRow(*where, u, None, None, "", p, None, len(both), note, None, None)


def _test(first: list[float], second: list[float]) -> tuple[float, float | None]:
    from scipy.stats import mannwhitneyu

    if len({*first, *second}) == 1:
        return len(first) * len(second) / 2, None
    found = mannwhitneyu(first, second)
    return float(found.statistic), float(found.pvalue)
