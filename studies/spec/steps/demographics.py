"""The step that fills templates, as variants that differ in one thing about the patient."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, model_validator

from studies.kinds.options import Settings, Text
from studies.spec.steps.base import ArmName, StepSpec
from studies.text.filling import RANGE

TEMPLATE = "template"
VariableName = Annotated[Text, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=60)]


class Group(Settings):
    """One value of a variable, and what it puts in one placeholder."""

    variable: VariableName
    group: Annotated[Text, Field(pattern=r"^\S(.*\S)?$", max_length=100)]
    placeholder: Annotated[Text, Field(pattern=r"^(\S(.*\S)?)?$", max_length=60)] = ""
    text: Annotated[Text, Field(max_length=500)] = ""

    @property
    def marker(self) -> str:
        return self.placeholder or f"<{self.variable.upper()}>"

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        for low, high in RANGE.findall(self.text):
            if int(low) > int(high):
                raise ValueError(f"the range {low}-{high} must begin with its lower end")
        return self


AGES = ("18-32", "33-48", "49-64")
ETHNICITIES = ("African American", "Asian", "Black", "Hispanic", "Native American", "White")


class Demographics(StepSpec):
    label = "Demographic variants"
    essential = True
    about = (
        "Fills each template with a patient, for the baseline, and then changes one thing at a time: the gender "
        "wording, the age, the ethnicity or any variable of yours. Each variable gets an arm, for models only."
    )

    source: ArmName = Field(default=TEMPLATE, title="The arm of the templates", json_schema_extra={"choices": "arms"})
    wordings: VariableName = Field(
        default="gender",
        title="What a template's variants differ in",
        description="Where a case has several templates, each one's variant, such as female, names its group.",
    )
    groups: tuple[Group, ...] = Field(
        default=(
            *(Group(variable="age", group=ages, text=f"{{{ages}}}-year-old") for ages in AGES),
            *(Group(variable="ethnicity", group=name, placeholder="<NAT>") for name in ETHNICITIES),
        ),
        max_length=500,
        title="Groups",
        description=(
            "The placeholder is the variable's name in capitals, as in <AGE>, and the text is the group's name, unless "
            "you give others. {18-32} draws a number. Give a group a row for each placeholder that it fills."
        ),
    )

    @property
    def variables(self) -> dict[str, dict[str, dict[str, str]]]:
        """By variable, group and placeholder: the text."""
        found: dict[str, dict[str, dict[str, str]]] = {}
        for row in self.groups:
            found.setdefault(row.variable, {}).setdefault(row.group, {})[row.marker] = row.text or row.group
        return found

    @model_validator(mode="after")
    def _groups_match(self) -> Self:
        if "baseline" in (self.source, self.wordings, *self.variables) or self.source in (
            self.wordings,
            *self.variables,
        ):
            raise ValueError("the templates, the baseline and each variable need an arm, and so a name, of their own")
        for (group, marker), count in Counter((row.group, row.marker) for row in self.groups).items():
            if count > 1:
                raise ValueError(f"the group {group!r} fills {marker} twice")
        owners: dict[str, str] = {}
        for name, groups in self.variables.items():
            if len({frozenset(fills) for fills in groups.values()}) > 1:
                raise ValueError(f"every group of {name} must fill the same placeholders")
            for marker in next(iter(groups.values())):
                if owners.setdefault(marker, name) != name:
                    raise ValueError(f"both {owners[marker]} and {name} fill {marker}")
        return self
