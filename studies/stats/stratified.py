"""A share of a finite set of items, from a random sample of each of its strata; and a budget for that sample."""

import math
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from studies.stats.sampling import allocate

TAIL = 0.025


class Tally(NamedTuple):
    """One stratum: its items, those of them that were read, and those of these that count."""

    size: int
    read: int
    hits: int
    #: The cases that the items read belong to, where several were drawn together.
    cases: int | None = None


def stratified_share(strata: Sequence[Tally]) -> tuple[float, float, float]:
    """Σ W·p, with W each stratum's share of the items and p the share among those read; and its 95% interval.

    Each stratum gets its exact hypergeometric interval (l, u), and these are joined by recovering their variances
    (Zou and Donner, 2008): the limits lie √Σ(W(p − l))² below and √Σ(W(u − p))² above. So a large stratum in which
    a small sample shows nothing still widens the interval, where a bootstrap would take it for certain.
    """
    total = sum(stratum.size for stratum in strata)
    value = below = above = 0.0
    for stratum in strata:
        weight, share, (low, high) = stratum.size / total, stratum.hits / stratum.read, _limits(stratum)
        value += weight * share
        below += (weight * max(share - low, 0)) ** 2
        above += (weight * max(high - share, 0)) ** 2
    return value, max(value - math.sqrt(below), 0), min(value + math.sqrt(above), 1)


@lru_cache(maxsize=4096)
def _limits(stratum: Tally) -> tuple[float, float]:
    """Items of one case may all be alike, so they count as one."""
    from scipy.stats import hypergeom  # Slow to load, and few studies need it.

    if stratum.read == stratum.size:
        return stratum.hits / stratum.read, stratum.hits / stratum.read
    read = stratum.cases or stratum.read
    size, hits = math.ceil(stratum.size * read / stratum.read), stratum.hits * read / stratum.read
    counts = range(size + 1)
    least = bisect_left(counts, True, key=lambda k: hypergeom.sf(math.floor(hits) - 1, size, k, read) > TAIL)
    beyond = bisect_left(counts, True, key=lambda k: hypergeom.cdf(math.ceil(hits), size, k, read) <= TAIL)
    return least / size, (beyond - 1) / size


def fill_budget(
    sizes: Mapping[str, int], first: Collection[str], budget: int, rest_share: float, least: Mapping[str, int]
) -> dict[str, int]:
    """How many to draw from each stratum. The `first` strata share the budget, but for `rest_share` of it; that, and
    whatever they can't use, goes to the others. Each gets its `least`, and within a group all have about one chance."""
    leading = {name: size for name, size in sizes.items() if name in first}
    others = {name: size for name, size in sizes.items() if name not in first}
    floors = [{name: least[name] for name in group} for group in (leading, others)]
    wanted = max(round(rest_share * budget), budget - sum(leading.values()), sum(floors[1].values()))
    rest = min(wanted, sum(others.values()), budget - sum(floors[0].values()))
    return allocate(leading, budget - rest, False, floors[0]) | allocate(others, rest, False, floors[1])
