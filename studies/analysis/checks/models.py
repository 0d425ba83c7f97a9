"""Checks on models' replies."""

from collections.abc import Iterator, Mapping

import numpy as np

from studies.analysis.data import StudyData
from studies.analysis.ratings import Ratings
from studies.analysis.rows import CheckRow
from studies.stats.significance import independence_p

FAILURES = ["refused", "filtered", "truncated", "unparsed"]
COMMON, MIN_FAILURES, UNLIKELY = 0.05, 3, 1e-3
FLAT, MIN_ITEMS = 0.01, 5


def model_failures(data: StudyData, ratings: Mapping[str, Ratings]) -> Iterator[CheckRow]:
    """Over 5% of a model's reads failed at the first attempt, or their share differs between arms."""
    answers = data.answers[(data.answers["rater_type"] == "model") & (data.answers["purpose"] == "planned")]
    for name, own in answers.groupby("rater", observed=True):
        first = own["first_outcome"].astype(object).where(own["first_outcome"] != "", own["outcome"].astype(object))
        failures = own.assign(outcome=first)[first.isin(FAILURES)].drop_duplicates("read")
        if len(failures) < MIN_FAILURES:
            continue
        reads = own.drop_duplicates("read")
        failed = reads["read"].isin(failures["read"])
        by_arm = failed.groupby(data.arms[reads["item"].to_numpy()]).agg(["sum", "size", "mean"])
        uneven = independence_p(np.array([by_arm["sum"], by_arm["size"] - by_arm["sum"]])) < UNLIKELY
        if failed.mean() <= COMMON and not uneven:
            continue
        kinds = ", ".join(
            f"{count} {outcome}" for outcome, count in failures["outcome"].value_counts().items() if count
        )
        message = f"{len(failures)} of its {len(reads)} reads failed ({kinds})."
        if retried := own.loc[own["first_outcome"] != "", "read"].nunique():
            message += (
                f" That is at the first attempt: {retried} were asked again, and its figures use the later replies."
            )
        if uneven:
            shares = by_arm["mean"]
            message += (
                f" The share runs from {shares.min():.0%} in {shares.idxmin()} to {shares.max():.0%} in "
                f"{shares.idxmax()}, so the arms are not compared on the same cases."
            )
        message += " A read without an answer counts against its accuracy and triage. Rates and kappas leave it out."
        yield CheckRow("model_failures", "problem" if uneven else "warning", str(name), message)


def flat_attribution(data: StudyData, ratings: Mapping[str, Ratings]) -> Iterator[CheckRow]:
    """In most reads, a model's sentence scores lie within 0.01 of each other."""
    for key, one in ratings.items():
        if one.units.relation != "sentences":
            continue
        scored = one.planned[(one.planned["rater_type"] == "model") & one.planned["score"].notna()]
        for name, own in scored.groupby("rater", observed=True):
            reads = own.groupby("read")["score"].agg(["min", "max", "size"]).query("size > 1")
            flat = (reads["max"] - reads["min"]) < FLAT
            if len(reads) >= MIN_ITEMS and flat.mean() > 0.5:
                message = (
                    f"In {flat.sum()} of {len(reads)} reads its scores for {key} barely differ between sentences, so "
                    "which come first is arbitrary. Check that the endpoint really scores the prompt."
                )
                yield CheckRow("flat_attribution", "warning", str(name), message)
