"""The first page of the results: what the study found, whether its labels can be trusted, and what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.urls import reverse

from annotator.errors import NotFound
from studies import dashboard
from studies.analysis import formatting
from studies.analysis.figures.charts import Chart, Forest, Point
from studies.analysis.rows import MetricRow
from studies.dashboard import primary, trust
from studies.dashboard.board import Board
from studies.dashboard.content import Block, Content, NextStep, Number, Sentence
from studies.models import Study
from studies.services.assignment import progress

MOST_OTHER_FINDINGS = 2
#: These say little beside another finding, and agreement is told under trust.
ONLY_TO_LEAD = ("rates", "agreement")
MOST_STEPS = 4
#: With more, the overview would outgrow two screens.
MOST_POINTS = 12
#: The overview's own figure, in the address of its downloads.
KEY = "overview"


@dataclass(frozen=True)
class Found:
    """A topic's finding, in this study or in a child."""

    study: Study
    key: str
    asks: str
    content: Content

    @property
    def sentence(self) -> Sentence:
        return self.content.finding.sentence if self.content.finding else ()

    @property
    def cautions(self) -> str:
        return dashboard.cautions_for(self.sentence)

    @property
    def why_rough(self) -> str:
        """The warning of the first of its figures that has one."""
        return next((word.row.warning for word in self.sentence if isinstance(word, Number) and word.row.warned), "")

    @property
    def is_primary(self) -> bool:
        return self.key == primary.KEY

    @property
    def block(self) -> Block | None:
        finding = self.content.finding
        assert finding is not None
        blocks = self.content.blocks
        block = next((one for one in blocks if one.key == finding.block), blocks[0] if finding.chart else None)
        if block is None or (chart := finding.chart or block.chart) is None:
            return None
        return replace(block, chart=_cropped(chart, finding.sentence))


@dataclass(frozen=True)
class Overview:
    topics: Sequence[dashboard.Topic]
    lead: Found | None
    others: Sequence[Found]
    #: Why the plan's primary analysis doesn't lead.
    no_primary: str
    #: Whose labels `trust` is about: the study's, or those of the child that has the finding.
    labelled: Study
    trust: trust.Trust
    steps: Sequence[NextStep]


def overview_of(board: Board, children: Sequence[Board] = ()) -> Overview:
    """`children` are the boards of those child studies that the reader may see."""
    boards = {one.study: one for one in (board, *children)}
    topics = {study: dashboard.contents(one) for study, one in boards.items()}
    planned = primary.build(board)
    own = _findings(board.study, topics[board.study])
    theirs = [found for child in children for found in _findings(child.study, topics[child.study])[:1]]
    # A method answers the protocol's own question, even where that happens in a child study.
    ranked = sorted([*own, *theirs], key=lambda found: found.key in dashboard.CORE)
    if planned and planned.finding:
        ranked.insert(0, Found(board.study, primary.KEY, "", planned))
    lead = ranked[0] if ranked else None
    labelled = lead.study if lead else board.study

    trusted = trust.trust_of(boards[labelled], [content for _, _, content in topics[labelled]])
    done = progress.study_progress(labelled)
    if labelled.opened_at and done.total.done < done.total.wanted:
        reads = f"{done.total.done:,} of the {done.total.wanted:,} planned reads"
        trusted.reasons.append((f"So far {reads} are in, so the figures will still move.",))

    steps = [step for _, _, content in topics[labelled] for step in content.next_steps]
    steps += _steps(boards[labelled], trusted, done, is_rough=bool(lead and lead.why_rough))
    return Overview(
        topics[board.study],
        lead,
        _others(ranked, theirs),
        planned.about if planned and not planned.finding else "",
        labelled,
        trusted,
        steps[:MOST_STEPS],
    )


def lead_block(board: Board, key: str) -> Block:
    """The figure that a topic, or the primary analysis, has on an overview."""
    section = dashboard.SECTIONS.get(key)
    content = primary.build(board) if key == primary.KEY else section.build(board) if section else None
    if content and content.finding and (block := Found(board.study, key, "", content).block):
        return block
    raise NotFound("The study has no such figure.")


def _findings(study: Study, topics: Sequence[dashboard.Topic]) -> list[Found]:
    return [
        Found(study, key, content.finding.asks or section.asks, content)
        for key, section, content in topics
        if content.finding
    ]


def _rows(sentence: Sentence) -> set[MetricRow]:
    return {word.row for word in sentence if isinstance(word, Number)}


def _questions(found: Found) -> set[str]:
    return {row.question for row in _rows(found.sentence)}


def _others(ranked: list[Found], theirs: list[Found]) -> list[Found]:
    """Each child's, and a few of the study's own. No figure is said twice."""
    if not ranked:
        return []
    lead, *rest = ranked
    fresh = [one for one in rest if one.key not in ONLY_TO_LEAD and not _rows(one.sentence) & _rows(lead.sentence)]
    if not fresh and lead.key not in dashboard.CORE:  # Such as whether a draft could do harm, beside its edits.
        fresh = [one for one in rest if one.key == "rates" and not _questions(one) & _questions(lead)]
    if lead.content.finding and lead.content.finding.stands_alone:
        fresh = [one for one in fresh if one.study != lead.study or one.key not in dashboard.CORE]
    own = [one for one in fresh if one.study not in {child.study for child in theirs}]
    return [*own[:MOST_OTHER_FINDINGS], *(one for one in rest if one.study in {child.study for child in theirs})]


def _cropped(chart: Chart, sentence: Sentence) -> Chart:
    """A long forest plot keeps the group that the sentence is about, and then as many whole groups as fit."""
    if not isinstance(chart, Forest):
        return chart
    quoted = {(word.row.estimate, word.row.n) for word in sentence if isinstance(word, Number)}

    def is_quoted(group: int) -> bool:
        return any((one.estimate, one.n) in quoted for one in chart.groups[group][1])

    kept: list[tuple[int, str, tuple[Point, ...]]] = []
    room = MOST_POINTS
    for number in sorted(range(len(chart.groups)), key=lambda number: not is_quoted(number)):
        title, points = chart.groups[number]
        if kept and len(points) > room:
            break
        first = sorted(points, key=lambda one: (one.estimate, one.n) not in quoted)[:room]
        kept.append((number, title, tuple(one for one in points if one in first)))
        room -= len(points) + bool(title)
    return replace(chart, groups=tuple((title, points) for _, title, points in sorted(kept, key=lambda one: one[0])))


def _steps(board: Board, trusted: trust.Trust, done: progress.Progress, is_rough: bool) -> Iterator[NextStep]:
    study = board.study

    def url(page: str) -> str:
        return reverse(f"admin:{page}", args=[study.slug])

    if not done.total.items:
        yield NextStep("Set the study up, beginning with its items", url("study"))
        return
    if trusted.weakest and trusted.weakest.strength < trust.RELIABLE:
        scope = urlencode({"question": trusted.weakest.question.key, "arm": trusted.weakest.alpha.arm})
        yield NextStep("Read the items that clinicians dispute most", f"{url('results_disputed')}?{scope}")
    if is_rough or (trusted.weakest and trusted.level == "unknown"):
        yield NextStep("Work out how many more cases a firm result needs", url("results_planning"))
    if study.opened_at is None and done.total.wanted and not board.questions:
        yield NextStep("Open the study to clinicians, run a model, or upload reads", url("study"))
    elif study.opened_at and done.reads_left:
        yield NextStep(f"Follow up the {formatting.counted(done.reads_left, 'read')} still to come", url("study"))
    if study.opened_at and done.adjudications:
        split = formatting.counted(done.adjudications, "item")
        yield NextStep(f"Have an adjudicator settle {split} on which clinicians differ", url("study"))
    if board.questions:
        when = "When the reads are in, freeze" if study.opened_at and done.reads_left else "Freeze"
        yield NextStep(f"{when} the results as a release, with a report for Word", url("releases"))
