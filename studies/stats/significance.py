"""Tests and their adjustment, from SciPy and statsmodels. Both are slow to import, so they load on first use."""

from collections.abc import Sequence

import numpy as np

from studies.stats.votes import Floats

ADJUSTMENTS = {
    "holm": "holm",
    "bonferroni": "bonferroni",
    "benjamini_hochberg": "fdr_bh",
    "benjamini_yekutieli": "fdr_by",
}


def paired_p(value: float, jackknife: Floats) -> float | None:
    """Two-sided t-test that a mean difference is zero, with a case as the observation. None without variance.

    With one unit a case, the jackknife's pseudo-values are the differences themselves: this is the paired t-test.
    """
    from scipy.stats import ttest_1samp

    pseudo = value + (len(jackknife) - 1) * (jackknife.mean() - jackknife)
    if np.isnan(pseudo).any() or np.ptp(pseudo) < 1e-8:
        return None
    return float(ttest_1samp(pseudo, 0).pvalue)


def adjust(p: Sequence[float], method: str = "holm") -> list[float]:
    if len(p) < 2:
        return list(p)
    from statsmodels.stats.multitest import multipletests

    return [float(value) for value in multipletests(p, method=ADJUSTMENTS[method])[1]]
