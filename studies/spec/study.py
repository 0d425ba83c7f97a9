"""The study file as validated, frozen values."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, model_validator

from studies.content import MAIN_TEXT, Content, ShownField
from studies.kinds import KINDS, QuestionSpec, RaterType
from studies.kinds.base import Key, listed
from studies.kinds.facts import JSON_COLUMNS
from studies.kinds.options import Settings, Text
from studies.kinds.predicting import refuse_unfit_predictions
from studies.kinds.scoring import refuse_unfit_scoring
from studies.spec.fields import FieldSpec, refuse_unfit_fields
from studies.spec.label_audit import AuditSpec
from studies.spec.models import ModelSpec
from studies.spec.presets import ModelPreset
from studies.spec.reader_study import AFTER, ReaderStudySpec
from studies.spec.steps import AnyStep
from studies.spec.steps.written_answers import WrittenAnswers
from studies.text.sentences.splitting import split_sentences

MOST_QUESTIONS = 200
BASELINE = "baseline"
RESERVED_NAMES = ("clinicians", "models")


def _trimmed(name: str) -> str:
    if name != name.strip():
        raise ValueError(f"{name!r} begins or ends with a space")
    return name


def _of_its_kind(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    kind = given.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"kind is {'missing' if kind is None else repr(kind)}; use one of: {', '.join(KINDS)}")
    return KINDS[kind].model_validate(given)


Name = Annotated[Text, Field(min_length=1, max_length=100), AfterValidator(_trimmed)]
Reads = Annotated[int, Field(ge=0, le=1000)]
Share = Annotated[float, Field(ge=0, le=1)]
AnyQuestion = Annotated[SerializeAsAny[QuestionSpec], BeforeValidator(_of_its_kind)]


class ArmSpec(Settings):
    name: Name
    title: Annotated[Text, Field(max_length=100)] = ""
    reference: Name = BASELINE
    control: Name | None = None
    questions: tuple[Key, ...] | None = None
    reads_per_item: Reads | None = None
    system: Text = ""
    control_for: Name | None = None
    """This arm holds valid requests, put as that arm puts its own. Rejecting one of them is over-rejection."""

    @property
    def heading(self) -> str:
        """What the results call it."""
        words = self.name.replace("_", " ")
        return self.title or words[:1].upper() + words[1:]


class CohortSpec(Settings):
    name: Name
    reads_per_item: Reads | None = None


class PanelSpec(Settings):
    name: Name
    first_of: tuple[Name, ...] = Field(min_length=1)


class Qualification(Settings):
    """The test that a study has once it holds items whose use is `qualification`."""

    pass_mark: Share = 0.8


class KeyChecks(Settings):
    """How items whose use is `check` are mixed in. Accuracy under `pause_below`, after `after` of them, pauses."""

    rate: Share = 0.1
    pause_below: Share | None = None
    after: int = Field(default=5, ge=1)


class Repeats(Settings):
    """Hidden repeats of a clinician's own reads, each at least `gap` reads after the first go."""

    rate: Share = 0.05
    gap: int = Field(default=20, ge=1)


class StudySpec(Settings):
    version: Literal[1] = 1
    slug: Annotated[Text, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
    title: Annotated[Text, Field(max_length=200)] = ""
    protocol: str | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    simulated: bool = False
    """The study holds simulated reads, which every page that shows them then says."""

    instructions: Text = ""
    consent: Text = ""
    ask_profile: bool = True
    ask_confidence: bool = False
    ask_comment: bool = False
    survey: bool = False
    markdown: bool = False
    """Items' texts are drawn as Markdown. Replies that stand side by side always are."""

    reads_per_item: Reads = 3
    max_reads_per_item: Reads | None = None
    max_reads_per_clinician: int | None = Field(default=None, ge=1)
    exposure: Literal["one_arm_per_case", "one_arm_per_round", "any"] = "one_arm_per_case"
    washout_days: int = Field(default=14, ge=0, le=3650)
    lease_minutes: int = Field(default=30, ge=1, le=7 * 24 * 60)
    time_limit_seconds: int | None = Field(default=None, ge=5, le=24 * 60 * 60)
    cohorts: tuple[CohortSpec, ...] = ()
    qualification: Qualification = Qualification()
    key_checks: KeyChecks = KeyChecks()
    repeats: Repeats | None = None

    patient_data: bool | None = None
    """Whether the texts come from real patients. Until it is false, or the study is simulated, they are taken to."""
    jurisdiction: Annotated[Text, Field(max_length=200)] = ""
    """Whose law and standards of care the answers assume."""
    written_by: Literal["people", "people_with_a_model", "model"] | None = None
    web_search: bool = False
    sample: Literal["random"] | None = None
    strata: tuple[Annotated[tuple[Name, ...], BeforeValidator(listed), Field(min_length=1)], ...] = ()
    clinicians_are: Literal["sample", "fixed"] = "sample"
    """Whom intervals and p-values speak for: clinicians in general, or only those who read."""
    p_adjust: Literal["holm", "bonferroni", "benjamini_hochberg"] = "holm"

    fields: tuple[FieldSpec, ...] = Field(default=(), max_length=50)
    questions: tuple[AnyQuestion, ...] = Field(max_length=MOST_QUESTIONS)
    arms: tuple[ArmSpec, ...] = ()
    models: tuple[ModelSpec, ...] = ()
    model_presets: tuple[ModelPreset, ...] = ()
    panels: tuple[PanelSpec, ...] = ()
    steps: tuple[AnyStep, ...] = Field(default=(), max_length=200)
    audit: AuditSpec | None = None
    reader_study: ReaderStudySpec | None = None

    @property
    def name(self) -> str:
        return self.title or self.slug

    @property
    def compares_replies(self) -> bool:
        return any(question.compares_replies for question in self.questions)

    @property
    def needs_sentences(self) -> bool:
        return any(question.needs_sentences for question in self.questions)

    @property
    def sentence_fields(self) -> set[str]:
        """The names of the fields whose sentences some question asks about."""
        return {question.field for question in self.questions if question.needs_sentences}

    @property
    def image_fields(self) -> list[FieldSpec]:
        return [field for field in self.fields if field.names_images]

    @property
    def fact_columns(self) -> tuple[str, ...]:
        """An item's JSON columns that answers here are checked against. Fields are large, and often not among them."""
        pointed_into = self.sentence_fields | {
            question.field for question in self.questions if question.shape.needs_text
        }
        return (*JSON_COLUMNS, "fields") if pointed_into - {MAIN_TEXT} else JSON_COLUMNS

    def with_sentences(self, content: Content) -> Content:
        """Splits each of `sentence_fields` that didn't come with its sentences."""
        for name in self.sentence_fields:
            if content.value_of(name) and not content.sentences_of(name):
                content = content.with_sentences(name, split_sentences(content.text_of(name)))
        return content

    def fields_for(self, arm: str, rater_type: RaterType, stage: int | None = None) -> list[FieldSpec]:
        """What this type of rater is shown in this arm: by that stage, or else at any."""
        return [field for field in self.fields if field.is_shown(arm, rater_type, stage)]

    def shown_fields(
        self, content: Content, arm: str, rater_type: RaterType, stage: int | None = None
    ) -> tuple[ShownField, ...]:
        """Those of `fields_for` that the item fills. Pages, the API and prompts get no field in any other way."""
        return tuple(filter(None, (field.shown_from(content) for field in self.fields_for(arm, rater_type, stage))))

    @property
    def grading_steps(self) -> list[WrittenAnswers]:
        """Those that have its written answers graded."""
        return [step for step in self.steps if isinstance(step, WrittenAnswers)]

    def question(self, key: str) -> QuestionSpec:
        return {question.key: question for question in self.questions}[key]

    def arm(self, name: str) -> ArmSpec:
        """An arm that the study file doesn't list has the defaults."""
        return next((arm for arm in self.arms if arm.name == name), None) or ArmSpec(name=name)

    def questions_for(self, arm: str, rater_type: RaterType) -> list[QuestionSpec]:
        """What this type of rater is asked in this arm, stage by stage: nothing about a field that it isn't shown."""
        keys = self.arm(arm).questions
        if keys is not None:
            keys += tuple(after for first, after in self.second_looks.items() if first in keys)
        asked = [q for q in self.questions if rater_type in q.asked_of and (keys is None or q.key in keys)]
        if taken_over := {key for step in self.steps for key in step.takes_over}:
            asked = [question for question in asked if question.key not in taken_over]
        if self.reader_study and rater_type != "clinician":  # They get no advice, so this would repeat the baseline.
            asked = [question for question in asked if not self.is_aided(arm, question.key)]
        if self.fields:
            shown = {MAIN_TEXT, *(field.name for field in self.fields_for(arm, rater_type))}
            asked = [question for question in asked if shown.issuperset(question.fields_needed)]
        return sorted(asked, key=lambda question: question.stage)

    def places_for(self, arm: str, only_cohort: str = "") -> dict[str, int]:
        """The planned reads of one item, by the cohort that must give them ("" is anyone). Their sum is its N."""
        own = self.arm(arm).reads_per_item
        wanted = self.reads_per_item if own is None else own
        if wanted == 0 or not self._design_uses(arm):
            return {}
        by_cohort = {c.name: c.reads_per_item for c in self.cohorts if c.reads_per_item is not None}
        if only_cohort:
            return {only_cohort: by_cohort.get(only_cohort, wanted)}
        return by_cohort or {"": wanted}

    @property
    def design(self) -> str:
        """A reader study's; empty in any other."""
        return self.reader_study.design if self.reader_study else ""

    @property
    def second_looks(self) -> dict[str, str]:
        """For each question that is answered before the advice and after it, the key of its second asking."""
        twice = self.reader_study.asked_twice(self.questions) if self.reader_study else ()
        return {question.key: question.key + AFTER for question in twice}

    @property
    def advice_arm(self) -> str:
        """The arm whose items hold the advice. Within one read that is the baseline, unless a step prepares it."""
        if self.reader_study is None:
            return ""
        if self.design == "sequential" and not any(step.kind == "advice" for step in self.steps):
            return BASELINE
        return self.reader_study.arm

    @property
    def advice_stage(self) -> int:
        """The first stage in which advice is on the screen."""
        if self.reader_study is None or self.design != "sequential":
            return 1
        return self.reader_study.decision(self.questions).stage + 1

    def is_aided(self, arm: str, key: str) -> bool:
        """Whether the design has clinicians answer this question, in this arm, with advice before them."""
        if self.design == "sequential":
            question = self.question(key)
            return question.stage >= self.advice_stage and "clinician" in question.asked_of
        return self.reader_study is not None and arm == self.reader_study.arm

    def _design_uses(self, arm: str) -> bool:
        if self.reader_study is None:
            return True
        compared = (BASELINE, self.reader_study.arm)
        if self.design == "sequential":
            return arm == self.advice_arm or arm not in compared
        return arm in compared

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        _refuse_repeats("question key", (question.key.casefold() for question in self.questions))
        _refuse_repeats("field", (field.name.casefold() for field in self.fields))
        _refuse_repeats("arm", (arm.name for arm in self.arms))
        _refuse_repeats("step", (step.name for step in self.steps))
        _refuse_repeats("model preset", (preset.name for preset in self.model_presets))
        names = [c.name for c in self.cohorts] + [m.name for m in self.models] + [p.name for p in self.panels]
        _refuse_repeats("model, cohort or panel name", names)
        for name in set(names) & set(RESERVED_NAMES):
            raise ValueError(f"the name {name!r} is reserved for a panel")
        return self

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        refuse_unfit_scoring(self.questions)
        refuse_unfit_predictions(self.questions)
        refuse_unfit_fields(self.fields, self.questions, self.models)
        keys = {question.key for question in self.questions}
        named = [(f"arm {arm.name!r}", arm.questions) for arm in self.arms]
        named += [(f"model {model.name!r}", model.questions) for model in self.models]
        named += [(f"question {q.key!r}", (k,)) for q in self.questions if (k := q.consensus.only_if_correct)]
        for owner, wanted in named:
            for key in set(wanted or ()) - keys:
                raise ValueError(f"{owner} names the question {key!r}, which the study doesn't have")
        if self.max_reads_per_item is not None and self.max_reads_per_item < self.reads_per_item:
            raise ValueError("max_reads_per_item is less than reads_per_item")
        if self.reader_study:
            self.reader_study.decision(self.questions)
            if self.reader_study.arm == BASELINE:
                raise ValueError("the reader study's arm is the one with advice, so it can't be the baseline")
        if self.audit:
            self.audit.refuse_if_unfit(self.questions, self.models, self.strata)
        return self

    @model_validator(mode="after")
    def _conditions_look_back(self) -> Self:
        earlier: dict[str, QuestionSpec] = {}
        for question in sorted(self.questions, key=lambda question: question.stage):
            if condition := question.show_if:
                source = earlier.get(condition.question)
                if source is None or not source.takes_one:
                    raise ValueError(f"show_if of {question.key!r} must name an earlier question that takes one answer")
                codes = source.declared_codes
                for code in set(condition.answer) - set(codes) if codes else ():
                    raise ValueError(f"show_if of {question.key!r}: {code!r} is not an answer to {source.key!r}")
            earlier[question.key] = question
        return self


def _refuse_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {what} {name!r} is used twice")
