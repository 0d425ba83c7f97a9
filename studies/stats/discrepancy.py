"""How far apart two labels are, when neither is taken as the truth (Ye et al., arXiv 2512.19691)."""

from decimal import Decimal, InvalidOperation

#: The relative error above which a label is flagged.
THRESHOLD = Decimal("0.05")
UNLIKE = Decimal("Infinity")


def relative_error(first: str, second: str, numeric: bool = True) -> Decimal:
    """|a − b| / max(|a|, |b|), and 0 for two zeros. In decimals, so that 0.95 against 1 is 0.05 and no more.

    Dates, options and `N/A` lie on no such scale: they are equal, or else `UNLIKE`, which is over every threshold.
    """
    if first == second:
        return Decimal(0)
    try:
        a, b = Decimal(first), Decimal(second)
    except InvalidOperation:
        return UNLIKE
    if not numeric:
        return UNLIKE
    return abs(a - b) / (max(abs(a), abs(b)) or 1)
