"""Keeping only the sentences that were labelled highest, after MedPAIR (Hao et al., arXiv 2505.24040)."""

import re
from typing import ClassVar, Literal, Self

from pydantic import Field

from studies.kinds.options import Text
from studies.spec.steps.base import StepSpec

CONTROL_SUFFIX = "_random"


class Pruned(StepSpec):
    label: ClassVar[str] = "Keep only the sentences that matter"
    about: ClassVar[str] = (
        "Each text keeps the sentences with the top label, in order, to be answered again. A control arm keeps as many "
        "sentences at random."
    )

    kind: Literal["pruned"] = "pruned"
    labels_of: Text = Field(
        default="clinicians",
        min_length=1,
        max_length=100,
        title="Whose labels decide",
        description="For a model's own labels, add a step for each model.",
        json_schema_extra={"choices": "raters"},
    )
    question: Text | None = Field(
        default=None,
        title="The question that marks sentences",
        description="Needed only where the study has several.",
        json_schema_extra={"choices": "questions"},
    )
    control: bool = Field(
        default=True,
        title="Make a control arm too",
        description="It keeps as many sentences at random, which shows what a shorter text does by itself.",
    )
    reads_per_item: int = Field(
        default=0,
        ge=0,
        le=1000,
        title="Clinicians' reads of each new item",
        description="With 0 only models answer again. Once the arms are made, change this in their own settings.",
    )

    @property
    def control_arm(self) -> str:
        return self.name + CONTROL_SUFFIX

    def with_model(self, model: str) -> Self:
        if model == self.labels_of:
            return self
        name = re.sub(r"[^A-Za-z0-9_-]", "-", f"{self.name}_{model}")
        return self.model_copy(update={"name": name, "labels_of": model})
