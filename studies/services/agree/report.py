"""A sheet's results in words: the headline rows, and a paragraph for a paper's methods."""

from studies.analysis.glossary import INTERVALS, METRICS
from studies.analysis.labels import CLINICIANS
from studies.analysis.rows import MetricRow
from studies.kinds import ItemFacts
from studies.services.agree.sheet import RatingSheet
from studies.stats.resampling import DRAWS

WITHIN = ["percent_agreement", "fleiss_kappa", "krippendorff_alpha", "gwet_ac1", "gwet_ac2", "unanimous"]
WITHIN += [f"icc_{form}_{size}" for size in "1k" for form in "123"]
BETWEEN = ["agreement_gap", "pairwise_agreement", "cohen_kappa", "weighted_kappa"]


def headline(sheet: RatingSheet, rows: list[MetricRow]) -> list[MetricRow]:
    """Agreement among the raters, between them where there are just two, and of each model with them."""
    reads = sheet.data.reads
    people = set(reads.loc[reads["rater_type"] == "clinician", "rater"].unique())
    measured = {question.key for question in sheet.data.spec.questions if not question.codes(ItemFacts())}

    def leads(row: MetricRow) -> bool:
        if row.question in measured and not row.metric.startswith(("icc", "krippendorff")):
            return False
        if row.metric in WITHIN:
            return row.rater in (CLINICIANS, "models")
        if row.rater in people:
            return len(people) == 2 and row.versus in people and row.metric in BETWEEN
        return row.metric in BETWEEN and (row.versus == CLINICIANS or not people)

    blocks = list(dict.fromkeys((row.question, row.arm) for row in rows))
    order = WITHIN + BETWEEN
    return sorted(
        filter(leads, rows),
        key=lambda row: (blocks.index((row.question, row.arm)), bool(row.versus), order.index(row.metric)),
    )


def figures(row: MetricRow) -> str:
    """`0.43 (95% CI 0.31 to 0.55)`."""
    if row.estimate is None:
        return "undefined"
    return f"{row.estimate:.2f}" + (f" (95% CI {row.ci_low:.2f} to {row.ci_high:.2f})" if row.ci_method else "")


def methods_paragraph(sheet: RatingSheet, rows: list[MetricRow]) -> str:
    data = sheet.data
    first = data.reads[(data.reads["purpose"] == "planned") & (data.reads["repeat"] == 1)]
    each = first.groupby("item").size()
    spread = f"{each.min()}" if each.min() == each.max() else f"{each.min()} to {each.max()}"
    sentences = [f"{len(data.rater_names)} raters rated {len(data.items):,} items, with {spread} raters an item."]
    shown = [row for row in headline(sheet, rows) if row.arm == data.arm_names[0] and row.estimate is not None]
    cited: list[MetricRow] = []
    for question in data.spec.questions:
        codes, own = question.codes(ItemFacts()), [row for row in shown if row.question == question.key]
        own = [row for row in own if row.rater == CLINICIANS or (row.versus and row.versus != CLINICIANS)]
        icc = "icc_2_1" if any(row.metric == "icc_2_1" for row in own) else "icc_1_1"
        wanted = {
            "nominal": ["percent_agreement", "cohen_kappa", "fleiss_kappa", "krippendorff_alpha", "gwet_ac1"],
            "ordinal": ["percent_agreement", "weighted_kappa", "krippendorff_alpha", "gwet_ac2"],
        }.get(str(question.measured_at()), [icc, "krippendorff_alpha"])
        own = [
            row
            for metric in wanted
            for row in own
            if row.metric == metric and (not row.versus or len(data.rater_names) == 2)
        ]
        cited += own
        subject = "Ratings" if len(data.spec.questions) == 1 else f"Ratings for {question.key}"
        arm = f" in the {data.arm_names[0]} arm" * (len(data.arm_names) > 1)
        scale = f"{subject} were treated as {question.measured_at()}" + f", with {len(codes)} categories" * bool(codes)
        if own:
            results = "; ".join(f"{METRICS[row.metric].in_sentence} was {figures(row)}" for row in own)
            sentences.append(f"{scale}. Over the {own[0].n:,} items{arm} with two or more ratings, {results}.")
        else:
            sentences.append(f"{scale}; agreement among the raters is undefined.")
    if methods := dict.fromkeys(INTERVALS[row.ci_method] for row in cited if row.ci_method):
        sentences.append(
            f"Intervals come from {DRAWS:,} Poisson bootstrap resamples of the cases, with the raters held fixed: "
            f"{', and '.join(methods)}."
        )
    if any(row.warned for row in cited):
        sentences.append("Cases, or uncommon ratings, were few enough that some intervals may be too narrow.")
    return " ".join(sentences)
