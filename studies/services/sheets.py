"""All that a clinician may see of a read. The page and the API both show this, and never an item or a read itself."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from studies.errors import Conflict
from studies.kinds import Given, Option, QuestionSpec, Value
from studies.models import Purpose, Read
from studies.services import answers, escalation


@dataclass(frozen=True)
class Asked:
    """A question with its options in the order that this read shows them."""

    question: QuestionSpec
    choices: tuple[Option, ...]
    parts: tuple[Option, ...] | None


@dataclass(frozen=True)
class Sheet:
    read: UUID
    # Hidden key items, repeats and further reads all look like "study".
    phase: Literal["practice", "qualification", "study", "adjudication"]
    text: str
    prompt: str
    sentences: list[tuple[int, int]]
    types: dict[str, str]
    questions: list[Asked]
    locked_stage: int
    locked: dict[str, Given]
    draft: dict[str, Any]
    draft_version: int
    seconds: float

    @property
    def open_stage(self) -> int:
        """The first stage that isn't locked."""
        return min((a.question.stage for a in self.questions if a.question.stage > self.locked_stage), default=1)

    @property
    def last_stage(self) -> int:
        return max((asked.question.stage for asked in self.questions), default=1)


@dataclass(frozen=True)
class Verdict:
    """One keyed question of a practice read."""

    asked: Asked
    given: Value | None
    key: Value
    right: bool


@dataclass(frozen=True)
class Feedback:
    verdicts: list[Verdict]
    explanation: str


PHASES: dict[str, Any] = {
    Purpose.PRACTICE: "practice",
    Purpose.QUALIFICATION: "qualification",
    Purpose.ADJUDICATION: "adjudication",
}


def sheet_for(read: Read) -> Sheet:
    item = read.item
    return Sheet(
        read=read.pk,
        phase=PHASES.get(read.purpose, "study"),
        text=item.text,
        prompt=item.prompt,
        sentences=[(start, end) for start, end in item.sentences],
        types=dict(item.types),
        questions=[_asked(question, read) for question in answers.questions_of(read)],
        locked_stage=read.locked_stage,
        locked=answers.locked_answers(read),
        draft=read.draft,
        draft_version=read.draft_version,
        seconds=read.seconds or 0,
    )


def feedback_on(read: Read) -> Feedback | None:
    """The keys, for a practice read once it is submitted. No other read ever shows them."""
    if read.purpose != Purpose.PRACTICE or read.state != Read.State.SUBMITTED:
        return None
    item, given = read.item, answers.stored_answers(read)
    verdicts = []
    for question in answers.questions_of(read):
        if key := item.keys.get(question.key):
            value = given[question.key].value if question.key in given else None
            right = question.credit(value or {}, key, item.facts) == 1
            verdicts.append(Verdict(_asked(question, read), value, key, right))
    return Feedback(verdicts, item.feedback)


def reads_to_adjudicate(read: Read) -> list[dict[str, Given]]:
    """The clinicians' answers by question key, with no names and in no telling order."""
    if read.purpose != Purpose.ADJUDICATION:
        raise Conflict("Only an adjudication shows other reads.")
    votes = escalation.votes_on(read.item)
    return [{key: Given(answer.value, answer.reason) for key, answer in vote.items()} for vote in votes]


def _asked(question: QuestionSpec, read: Read) -> Asked:
    facts = read.item.facts
    choices, parts = question.choices(facts), question.parts(facts)
    position = {code: index for index, code in enumerate(read.order.get(question.key, []))}

    def as_shown(options: tuple[Option, ...]) -> tuple[Option, ...]:
        return tuple(sorted(options, key=lambda option: position.get(option.code, 0)))

    return Asked(question, as_shown(choices), None) if parts is None else Asked(question, choices, as_shown(parts))
