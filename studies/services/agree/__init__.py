"""Metrics for a sheet of ratings that belongs to no study. Importing this loads pandas."""

from studies.services.agree.options import SheetOptions
from studies.services.agree.report import headline, methods_paragraph
from studies.services.agree.sheet import RatingSheet, read_ratings, sheet_metrics

__all__ = ["RatingSheet", "SheetOptions", "headline", "methods_paragraph", "read_ratings", "sheet_metrics"]
