import pytest

from studies.analysis.data import ItemRow, Selection
from tests.analysis.frames import analyse, one, said


def test_where_items_were_drawn_one_by_one_a_pair_is_weighted_by_both_chances():
    """Half of the baselines are yes, and were all drawn; of the others, one in four. Every reply in the arm is yes."""
    items, reads = [], []
    for case in range(16):
        before = Selection("yes", 1, True) if case < 8 else Selection("no", 0.25, case < 10)
        items += [ItemRow(str(case), selection=before), ItemRow(str(case), "new", selection=Selection("yes", 1, True))]
        reads += [said(case, "yes", arm="new"), *[said(case, before.stratum)] * before.drawn]
    rows = analyse(*reads, items=items, reads_per_item=1).metrics([])
    for metric in ("shift", "flip_rate"):
        row = one(rows, metric, arm="new")
        assert (row.estimate, row.n) == (pytest.approx(0.5), 10)
