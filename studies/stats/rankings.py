"""Agreement between rankings, which may have ties and may leave options out."""

from collections.abc import Mapping, Sequence

import numpy as np

from studies.stats.imagined import within_panel
from studies.stats.statistic import NO_PAIRS, Statistic, divide, stack
from studies.stats.votes import Bools, Floats, Votes


def places(ranks: Mapping[str, int], options: int) -> tuple[dict[str, float], float]:
    """Each ranked option's place, with a tie at the mean of its places; and the place that all the others share."""
    ranked = np.sort(list(ranks.values()))
    before, up_to = (np.searchsorted(ranked, list(ranks.values()), side) for side in ("left", "right"))
    return dict(zip(ranks, ((before + up_to + 1) / 2).tolist(), strict=True)), (len(ranks) + 1 + options) / 2


def products(reads: Sequence[Mapping[str, int]], options: int) -> Floats:
    """For each pair of reads, the sum over all options of the product of their places, each less the mean place.

    The options that nobody ranked are alike, so a list of thousands costs no more than a short one.
    """
    named = sorted({code for ranks in reads for code in ranks})
    table = np.empty((len(reads), len(named) + 1))
    for row, ranks in zip(table, reads, strict=True):
        own, rest = places(ranks, options)
        row[:] = [*(own.get(code, rest) for code in named), rest]
    table -= (options + 1) / 2
    return np.asarray(table * [*[1] * len(named), options - len(named)] @ table.T)


def kendalls_w(products: Floats, given: Bools) -> Floats:
    """Each item's W with the correction for ties, over the reads that `given` marks; NaN with fewer than two, or where
    every read ties every option. `products` is items by reads by reads.

    W = 12 S / (m²(n³ − n) − m ΣT) (Kendall and Babington Smith, 1939; Siegel and Castellan, 1988). S is the sum of all
    the `products`, and each read's own is (n³ − n − T) / 12.
    """
    marks, reads = given * 1.0, given.sum(axis=1)
    spread = np.einsum("uab,ua,ub->u", products, marks, marks)
    most = reads * np.einsum("uaa,ua->u", products, marks)
    return np.asarray(spread / np.where((reads > 1) & (most > 0), most, np.nan))


def first_choice_alpha(firsts: Votes, alike: Floats, agreeing: Floats) -> Statistic:
    """Krippendorff's alpha (2011) on what each read puts first: 1 − (n − 1) Σ o_ck δ_ck / Σ n_c n_k δ_ck.

    A value of `firsts` is a first place, which tied options share, and δ is 1 − `alike`. `agreeing` is each item's sum
    of that likeness over the ordered pairs of its reads. Without ties this is the nominal alpha of the first choices.
    """

    def formula(sums: Floats) -> Floats:
        shares = sums[2:] / sums[0]
        return 1 - divide((sums[0] - 1) * sums[1] / sums[0] ** 2, 1 - (shares * (alike @ shares)).sum(axis=0))

    def build(votes: Votes, pairs: Floats) -> Statistic:
        terms = stack([votes.reads, votes.reads - pairs / np.maximum(votes.reads - 1, 1), votes.counts])
        return Statistic(terms, formula, votes.reads > 1, NO_PAIRS, bounds=(-1, 1), mass=votes.reads)

    def imagined(votes: Votes) -> Statistic:
        return build(votes, (votes.counts * (alike @ votes.counts - alike.diagonal()[:, None])).sum(axis=0))

    return within_panel(build(firsts, agreeing), imagined, firsts)
