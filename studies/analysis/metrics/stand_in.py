"""Can a model stand in for a clinician? The alternative annotator test, and prediction-powered rates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from studies.analysis.labels import CLINICIANS
from studies.analysis.ratings import Side
from studies.analysis.views import Request, View
from studies.stats import accuracy, alt_test
from studies.stats.alt_test import AltTest
from studies.stats.estimation import Measure
from studies.stats.ppi import ppi_rate
from studies.stats.statistic import Estimate
from studies.stats.votes import Votes

NO_SAMPLE = (
    "The chances with which items went to clinicians are unknown. Draw a sample for them, or, if theirs was a simple "
    "random one, set `sample: random`."
)


def requests(view: View) -> Iterator[Request]:
    if view.clinicians is None:
        return
    constants: dict[bytes, tuple[str, AltTest]] = {}
    for model in view.having("model"):
        if view.whole and model.labels is not None:
            yield from _alt_test(view, model, model.labels, view.clinicians, constants)
        if view.part or not view.ratings.units.named_parts:
            yield from powered(view, model, view.clinicians, view.options())


def _alt_test(
    view: View, model: Side, labels: Votes, clinicians: Side, constants: dict[bytes, tuple[str, AltTest]]
) -> Iterator[Request]:
    given = model.attempted, clinicians.reads, view.cases, view.ratings.question.alt_test.epsilon
    test = alt_test.alt_test(labels, *given)
    if not test.tested:
        missing = (
            f"Not enough data yet: the test needs a clinician with {alt_test.MIN_CASES} cases that a second clinician "
            f"and {model.name} have also read, and the most that any has is {test.most_cases}."
        )
        for metric in ("alt_test_winning_rate", "alt_test_advantage"):
            yield Request(metric, Estimate(None, 0, note=missing), model.name, CLINICIANS)
        return
    if (units := model.attempted.tobytes()) not in constants:
        constants[units] = alt_test.best_constant(*given)
    answer, constant = constants[units]
    verdict = _verdict(view, model, test, answer, constant)
    yield Request(
        "alt_test_winning_rate", Estimate(test.winning_rate, test.tested), model.name, CLINICIANS, note=verdict
    )
    yield Request("alt_test_advantage", Measure(test.advantage, view.cases), model.name, CLINICIANS, n=test.tested)
    note = (
        f"The winning rate of always answering “{answer}”, on the same units. As a count of tests it has no interval."
    )
    found = Estimate(constant.winning_rate, constant.tested)
    yield Request("alt_test_constant", found, model.name, CLINICIANS, note=note)


def _verdict(view: View, model: Side, test: AltTest, answer: str, constant: AltTest) -> str:
    test_name = f"the alternative annotator test at epsilon {view.ratings.question.alt_test.epsilon:g}"
    score = f"against {test.won} of {test.tested} {'clinician' if test.tested == 1 else 'clinicians'}"
    outcome = f"{model.name} {'passes' if test.passed else 'does not pass'} {test_name}, holding its own {score}"
    if constant.passed:
        outcome = f"This study cannot tell, since always answering “{answer}” passes the test: {outcome}"
    where = " on the drawn items, unweighted" * (view.weights is not None)
    return f"{outcome}{where}; {_under_triage(view, model)}."


def _under_triage(view: View, model: Side) -> str:
    urgent, reference = view.ratings.question.urgent, view.sides[CLINICIANS].labels
    if urgent is None or model.labels is None or reference is None:
        return "under-triage is not measured, as the question marks no answer as urgent"
    code = reference.scale.values.index(urgent)
    rates = []
    for failed in (None, model.failed & model.attempted):
        statistic = accuracy.under_triage(model.labels, reference, code, failed)
        rates.append((statistic.weighted(view.weights), statistic.n))
    (seen, n), (worst, possible) = rates
    if not n:
        return "it has labelled nothing that the clinicians labelled urgent"
    at_worst = f" ({worst:.0%} if its failures count)" * (possible > n)
    return f"it under-triages {seen:.0%} of the {n} that the clinicians labelled urgent{at_worst}"


def powered(view: View, model: Side, clinicians: Side, options: list[tuple[int, str]]) -> Iterator[Request]:
    """The prediction-powered rate of each option, given as its code and its `part`."""
    data = view.ratings.data
    predicted, sampled = model.reads.reads > 0, clinicians.reads.reads > 0
    if not (predicted & ~sampled).any():
        return  # The clinicians have read all that the model has, so their own rate is the answer.
    chances, strata = data.chances[view.items], np.zeros(len(view.rows), dtype=int)
    warning, scope = "", ""
    if recorded := not np.isnan(chances).all():
        if (predicted & np.isnan(chances)).any():
            scope = "Only for the items that the sample was drawn from."
        predicted &= ~np.isnan(chances)
        if ((chances > 0) & predicted & ~sampled).any():
            warning = "clinicians have not read all of the sample, and those that they have read may not be typical."
        sampled &= chances > 0
        selections = [data.items[item].selection for item in view.items.tolist()]
        strata = pd.factorize(np.array([one and one.stratum for one in selections], dtype=object))[0]
    if lost := np.count_nonzero(model.failed & ~predicted):
        warning = f"the model failed on {lost} of the units, which are left out and may not be typical."
    for code, part in options:
        if recorded or data.spec.sample == "random":
            truth, shares = np.where(sampled, clinicians.reads.shares[code], np.nan), model.reads.shares[code]
            found = ppi_rate(truth[predicted], shares[predicted], view.cases[predicted], strata[predicted])
        else:
            found = Estimate(None, int((sampled & predicted).sum()), note=NO_SAMPLE)
        found = replace(found, warning=found.warning or warning)
        yield Request("ppi_rate", found, model.name, CLINICIANS, part, scope)
