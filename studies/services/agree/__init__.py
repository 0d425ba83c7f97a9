"""Metrics for a sheet of ratings that belongs to no study. Importing this loads pandas.

A sheet is read in steps, and each asks about what it can't be certain of: its `cells`, their `layouts`, the `columns`
that hold ratings, the `ratings` themselves, and their `scales`.
"""

from studies.services.agree.preview import preview_sheet
from studies.services.agree.report import headline, methods_paragraph
from studies.services.agree.sheet import RatingSheet, read_ratings, sheet_metrics
from studies.tables.sheet_options import SheetOptions

__all__ = [
    "RatingSheet",
    "SheetOptions",
    "headline",
    "methods_paragraph",
    "preview_sheet",
    "read_ratings",
    "sheet_metrics",
]
