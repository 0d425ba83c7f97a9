from typing import Any

from django import forms

from studies.models import Role, Study

ROLES = {
    Role.CLINICIAN.value: "Clinician: reads items",
    Role.ADJUDICATOR.value: "Adjudicator: settles splits",
    Role.RESEARCHER.value: "Researcher: sees results and exports, under pseudonyms",
    Role.COORDINATOR.value: "Coordinator: runs the study",
}


class RolesForm(forms.Form):
    roles = forms.TypedMultipleChoiceField(
        label="Roles",
        choices=ROLES,
        coerce=Role,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one role."},
    )

    def __init__(self, data: Any, study: Study, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial, label_suffix="", use_required_attribute=False)
        in_use = study.members.exclude(cohort="").values_list("cohort", flat=True)
        of_items = study.items.live().exclude(cohort="").values_list("cohort", flat=True).distinct()
        names = sorted({*in_use, *of_items, *(cohort.name for cohort in study.spec.cohorts)})
        if names:
            choices = {"": "None", **{name: name for name in names}}
            self.fields["cohort"] = forms.ChoiceField(label="Cohort", required=False, choices=choices)


class InviteForm(RolesForm):
    emails = forms.CharField(
        label="Email addresses",
        help_text="Paste a list from a spreadsheet or an email. Names beside the addresses are ignored.",
        widget=forms.Textarea({"rows": 4, "spellcheck": "false", "autocapitalize": "none"}),
        max_length=100_000,
        error_messages={"required": "Give at least one address."},
    )
    field_order = ["emails"]


class MemberForm(RolesForm):
    max_reads = forms.IntegerField(
        label="Most reads by this person",
        help_text="Leave it empty for the study's own limit.",
        required=False,
        min_value=0,
        max_value=10_000_000,
    )
