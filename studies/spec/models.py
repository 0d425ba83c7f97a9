"""One entry of a study file's `models:` list: a model, its prompt and its settings."""

import hashlib
import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

# What a model is asked about, how often and at what cost changes no reply, so none of it makes a new rater.
NO_PART_OF_IDENTITY = {"name", "repeats", "arms", "panel", "budget", "max_calls", "input_price", "output_price"}

# The run decides these; as extra parameters they would make the stored prompt or the parse untrue.
RESERVED_PARAMETERS = {"model", "messages", "system", "stream", "n", "response_format", "tools", "tool_choice"}

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Example(BaseModel):
    """A worked example, shown to the model as an earlier turn of the conversation."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str = Field(min_length=1)
    answers: dict[str, JsonValue] = Field(min_length=1)


class ModelSpec(BaseModel):
    """A model rater's settings. `docs/models.md` describes each one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=60)
    endpoint: str = Field(min_length=1, max_length=60)
    model: str = Field(min_length=1, max_length=200)
    repeats: int = Field(default=1, ge=1, le=100)
    questions: tuple[str, ...] | None = None
    arms: tuple[str, ...] | None = None
    panel: bool = True

    prompt: str = ""
    system: str = ""
    examples: tuple[Example, ...] = ()
    calls: Literal["per_item", "per_question"] = "per_item"
    reasoning: bool = False
    shuffle_options: bool = False
    answer_by: Literal["reply", "scoring"] = "reply"
    reask: bool = True

    temperature: float | None = Field(default=None, ge=0, le=2)
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    max_tokens: int = Field(default=2048, ge=1, le=1_000_000)
    parameters: dict[str, JsonValue] = Field(default_factory=dict)

    input_price: Amount | None = None
    output_price: Amount | None = None
    budget: Amount | None = None
    max_calls: int | None = Field(default=None, ge=1)

    @field_validator("parameters")
    @classmethod
    def _leave_the_run_its_parameters(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(RESERVED_PARAMETERS & parameters.keys()):
            raise ValueError(f"The run sets {', '.join(taken)} itself. Remove it from the extra parameters.")
        return parameters

    def identity(self) -> str:
        """A hash of what affects the output. Defaults are left out, so that a new setting renames no rater."""
        settings = self.model_dump(mode="json", exclude=NO_PART_OF_IDENTITY, exclude_defaults=True)
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
