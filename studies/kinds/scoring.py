"""Settings that tie questions to the clinicians' preferences: what is ruled out, and what is scored by them."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from studies.kinds.base import Key, QuestionSpec
from studies.kinds.options import Text

BY_STRENGTHS = ("bradley_terry", "hierarchical_bradley_terry", "mentat")
ModelName = Annotated[Text, Field(max_length=200)]


class RulesOut(QuestionSpec):
    """An option that is ruled out has the probability zero, and the item's others share the rest."""

    rule_out_below: float | None = Field(default=None, gt=0, le=100)
    """A mean rating."""
    ruled_out_in: Annotated[Text, Field(max_length=100)] = ""
    """The attribute in which an item lists such options' codes, with commas."""

    @model_validator(mode="after")
    def _ruling_out_needs_probabilities(self) -> Self:
        if self.rule_out_below is not None and self.consensus.rule not in BY_STRENGTHS:
            raise ValueError(f"rule_out_below needs one of the rules {', '.join(BY_STRENGTHS)}")
        return self

    def listed_as_wrong(self, attributes: Mapping[str, str]) -> list[str]:
        return [code for piece in attributes.get(self.ruled_out_in, "").split(",") if (code := piece.strip())]


class Scored(QuestionSpec):
    scored_by: Key | None = None
    """The question whose label, or else whose key, says which option is preferred."""


class ScoredChoice(Scored):
    key_suffices: bool = False
    """An item that has a key for it has one right answer, and goes to no clinician."""


class ScoredText(Scored):
    similarity_endpoint: Annotated[Text, Field(max_length=60)] = ""
    embedding_model: ModelName = ""
    bertscore_model: ModelName = ""
    bertscore_layer: int | None = Field(default=None, ge=1, le=200)

    @model_validator(mode="after")
    def _models_have_an_endpoint(self) -> Self:
        if (self.embedding_model or self.bertscore_model) and not (self.similarity_endpoint and self.scored_by):
            raise ValueError("an embedding_model or a bertscore_model needs scored_by and a similarity_endpoint")
        return self


def scorer_of(question: QuestionSpec) -> str | None:
    return question.scored_by if isinstance(question, Scored) else None


def can_score(scorer: QuestionSpec, kind: type[QuestionSpec]) -> bool:
    return isinstance(scorer, RulesOut) or (issubclass(kind, ScoredText) and isinstance(scorer, ScoredChoice))


def sufficient_keys(questions: Iterable[QuestionSpec]) -> list[str]:
    return [question.key for question in questions if isinstance(question, ScoredChoice) and question.key_suffices]


def refuse_unfit_scoring(questions: Iterable[QuestionSpec]) -> None:
    """Raises ValueError, as a validator of the whole study file does."""
    by_key = {question.key: question for question in questions}
    for key, question in by_key.items():
        if (name := scorer_of(question)) is None:
            continue
        scorer = by_key.get(name)
        if scorer is None:
            raise ValueError(f"question {key!r} is scored by {name!r}, which the study doesn't have")
        if not can_score(scorer, type(question)):
            raise ValueError(f"{name!r} can't score {key!r}: a choice is scored by sliders, and text by either")
        if isinstance(question, ScoredChoice) and _listed(question) != _listed(scorer):
            raise ValueError(f"question {key!r} is scored by {name!r}, so both need the same options")


def _listed(question: QuestionSpec) -> object:
    options = getattr(question, "options", ())
    return options if isinstance(options, str) else {option.code for option in options}
