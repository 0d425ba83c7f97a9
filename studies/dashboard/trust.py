"""The overview's answer to "Can these labels be trusted?", from the study checks and the clinicians' agreement."""

from collections.abc import Sequence
from dataclasses import dataclass

from studies import dashboard
from studies.analysis.glossary import METRICS
from studies.analysis.rows import MetricRow
from studies.dashboard.board import CLINICIANS, Board, defined
from studies.dashboard.content import Content, Level, Number, Sentence
from studies.dashboard.naming import capital
from studies.dashboard.sections import checks
from studies.kinds import QuestionSpec

#: Krippendorff (2004, ch. 11) would rely on an alpha of 0.8, and draw tentative conclusions from 0.667.
RELIABLE, TENTATIVE = 0.8, 0.667
#: Below this is "fair" agreement or less (Landis and Koch, 1977).
MODERATE = 0.4
#: Raw agreement from which a low alpha means that one answer dominates.
MOSTLY_ALIKE = 0.85
#: By each measure of raw agreement, what two clinicians do when they agree.
RAW = {"percent_agreement": "give the same answer", "first_choice_agreement": "have the same first choice"}
MOST_CHECKS_NAMED = 2


@dataclass(frozen=True)
class Agreement:
    question: QuestionSpec
    alpha: MetricRow
    raw: MetricRow | None

    @property
    def strength(self) -> float:
        return self.alpha.estimate or 0


@dataclass(frozen=True)
class Trust:
    level: Level
    verdict: str
    reasons: list[Sentence]
    #: The question on which clinicians agree least, and the arm that this was measured in.
    weakest: Agreement | None = None


def trust_of(board: Board, contents: Sequence[Content]) -> Trust:
    """It is about every question and arm, and goes by the question on which clinicians agree least."""
    grave = [found for found in checks.found_in(board) if found.severity != "note"]
    coefficients = [metric for metric, term in METRICS.items() if term.is_reliability]
    rows = board.metric_rows(metric__in=[*coefficients, *RAW], rater=CLINICIANS, versus="", stratum="", part="")
    rows = [row for row in rows if not _is_of_aided_reads(board, row)]
    measured = _agreements(board, rows)
    weakest = min(measured, key=lambda one: one.strength, default=None)
    reasons: list[Sentence] = []
    if given := next((content.verdict for content in contents if content.verdict), None):
        level, verdict, weakest = given.level, given.text, None
    elif weakest:
        level, verdict = _by_agreement(weakest)
        reasons = [_agreement_in_words(weakest, len(measured), len(board.choices.questions))]
    else:
        level = "unknown"
        verdict, reasons = _why_not_measured(board, rows)
    if any(found.severity == "problem" for found in grave):
        level, verdict = "poor", "Not as they stand: the study checks found a problem."
    elif grave and level == "good":
        level, verdict = "fair", "Probably, but the study checks have a warning."
    reasons += dashboard.said(sentence for content in contents for sentence in content.trust)
    return Trust(level, verdict, [*reasons, (_checks_in_words(grave),)], weakest)


def _is_of_aided_reads(board: Board, row: MetricRow) -> bool:
    """They make no label, and advice that all were shown would make them agree."""
    spec = board.study.spec
    is_asked = any(question.key == row.question for question in spec.questions)
    return is_asked and spec.is_aided(row.arm or spec.advice_arm, row.question)


def _agreements(board: Board, rows: list[MetricRow]) -> list[Agreement]:
    """Over all arms together, where several have the figure. Follow-up questions count only if there are no others."""
    found = []
    for question in board.choices.questions:
        own = defined(row for row in rows if row.question == question.key)
        alphas = {row.arm: row for row in own if row.metric not in RAW}
        arms = [arm for arm in board.choices.arms if arm in alphas]  # The pool comes last.
        if arms:
            arm = arms[-1] if len(arms) > 2 and "" in arms else arms[0]
            raw = next((row for row in own if row.metric in RAW and row.arm == arm), None)
            found.append(Agreement(question, alphas[arm], raw))
    return [one for one in found if one.question.show_if is None] or found


def _by_agreement(weakest: Agreement) -> tuple[Level, str]:
    alpha, raw = weakest.alpha, weakest.raw
    if weakest.strength >= RELIABLE and not alpha.warned and (alpha.ci_low or 0) >= TENTATIVE:
        return "good", "Yes: clinicians agree well with each other."
    is_open = alpha.ci_low is None or (alpha.ci_low < MODERATE and (alpha.ci_high or 0) >= RELIABLE)
    if is_open:
        is_alike = weakest.strength >= TENTATIVE or (raw is not None and (raw.estimate or 0) >= MOSTLY_ALIKE)
        so_far = "agree only moderately" if weakest.strength >= MODERATE else "often disagree"
        if is_alike:
            so_far = "mostly agree"
        return "unknown", f"It takes more reads to tell. So far, clinicians {so_far}."
    if weakest.strength >= TENTATIVE:
        return "fair", "Probably: clinicians mostly agree with each other."
    if raw and (raw.estimate or 0) >= MOSTLY_ALIKE:
        return "fair", "With care: clinicians agree on the common answer, but less on the rare ones."
    if weakest.strength >= MODERATE:
        return "fair", "With care: clinicians agree only moderately with each other."
    return "poor", "Not one by one: clinicians often disagree, so an item's label may depend on who read it."


def _agreement_in_words(weakest: Agreement, measured: int, questions: int) -> Sentence:
    scale = ", where 0 is no better than chance and 1 is perfect."
    start = f"On “{weakest.question.wording}”, " if questions > 1 else ""
    if measured > 1:
        start += "where agreement is lowest, "
    if weakest.raw is None:
        return capital(f"{start}the clinicians' agreement scores "), Number(weakest.alpha), scale
    same = capital(f"{start}two clinicians {RAW[weakest.raw.metric]} "), Number(weakest.raw), " of the time."
    return *same, " That agreement scores ", Number(weakest.alpha), scale


def _why_not_measured(board: Board, rows: list[MetricRow]) -> tuple[str, list[Sentence]]:
    unanimous = [row for row in rows if row.metric in RAW and row.estimate == 1]
    if unanimous:
        said = (
            f"Two clinicians {RAW[unanimous[-1].metric]} ",
            Number(unanimous[-1]),
            " of the time, but the answers never vary.",
        )
        return "It can't be told: every item got the same answer.", [said]
    if not board.study.reads.counted().filter(rater__type="clinician").exists():
        return "Not checked: no clinician has read these items.", []
    if all(sum(board.study.spec.places_for(arm).values()) <= 1 for arm in board.choices.arms if arm):
        return "Not measured: each item gets one clinician's read, and it takes two to compare.", []
    if not rows:
        return "There is no verdict: these kinds of answer have no single measure of agreement.", []
    return "Not known yet: too few items have been read by two clinicians.", []


def _checks_in_words(grave: list[checks.Found]) -> str:
    if not grave:
        return "The automatic checks found nothing wrong."
    named = [found.title[:1].lower() + found.title[1:] for found in grave[:MOST_CHECKS_NAMED]]
    if len(grave) > len(named):
        named.append(f"{len(grave) - len(named)} more")
    return f"The automatic checks found: {'; '.join(named)}."
