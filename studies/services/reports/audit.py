"""The methods of an audit of existing labels."""

from collections.abc import Iterator

from studies.analysis.wording import listing
from studies.kinds.quantity import Quantity
from studies.services import review_triage, samples
from studies.services.reports.document import Piece, Table, sentences
from studies.services.reports.facts import Facts


def methods(facts: Facts) -> Iterator[Piece]:
    if not (audit := facts.spec.audit):
        return
    question, raters = facts.spec.question(audit.question), set(facts.reads["rater"])
    said = [f"The labels under audit are those of the source {audit.source}, for the question {question.key}."]
    if audit.auditor in raters:
        said.append(f"The model {audit.auditor} was shown each label, and asked whether it is wrong.")
    if audit.relabeller in raters:
        differs = "it differed from that model's"
        if isinstance(question, Quantity):
            differs = (
                f"its relative error against that model's, |a − b| / max(|a|, |b|), was over "
                f"{100 * float(review_triage.threshold_of(facts.study)):g}%, the dates differed, or just one was N/A"
            )
        said.append(
            f"The model {audit.relabeller} answered afresh, and an item was deferred where its reads came to no label. "
            f"A label was flagged where {differs}."
        )
    if isinstance(question, Quantity):
        said.append(
            "A label counts as wrong where it differs from the clinicians' by more than "
            f"{100 * question.tolerance.relative:g}% of theirs, or by more than {question.tolerance.integer} for whole "
            "numbers and days; dates and N/A must match."
        )
    said.append("The error rate weights each stratum's share of errors by its size, and takes the clinicians as right.")
    said += [
        f"The labels of the panel {panel.name} are the first there is of {listing(list(panel.first_of))}."
        for panel in facts.spec.panels
    ]
    yield sentences(said)
    if strata := samples.recorded_strata(facts.study):
        rows = [[one.name, f"{one.cases:,}", f"{one.drawn:,}", f"{one.chance:.3f}"] for one in strata]
        yield Table("The sample for the clinicians", ["Stratum", "Size", "Drawn", "Chance"], rows)
