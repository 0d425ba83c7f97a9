"""How many of a sample each stratum gets."""

import heapq
from collections.abc import Mapping

#: A stratum's variance can't be estimated from fewer.
FEWEST = 2


def floors(sizes: Mapping[str, int], drawn: Mapping[str, int]) -> dict[str, int]:
    """The least that each stratum may have. What was `drawn` before stays drawn."""
    return {name: max(min(size, FEWEST), drawn.get(name, 0)) for name, size in sizes.items()}


def allocate(sizes: Mapping[str, int], total: int, equal: bool, least: Mapping[str, int]) -> dict[str, int]:
    """In proportion to the strata's sizes by Sainte-Laguë's rule, or equally as far as their sizes allow."""
    counts = dict(least)

    def claim(name: str) -> tuple[float, str]:
        return (counts[name] + 0.5) / (1 if equal else sizes[name]), name

    waiting = [claim(name) for name in sizes if counts[name] < sizes[name]]
    heapq.heapify(waiting)
    for _ in range(total - sum(counts.values())):
        _, name = heapq.heappop(waiting)
        counts[name] += 1
        if counts[name] < sizes[name]:
            heapq.heappush(waiting, claim(name))
    return counts
