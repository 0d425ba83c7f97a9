from typing import Any

from django import forms

from studies.spec import protocols
from studies.spec.syntax import MAX_BYTES

BLANK = "blank"
#: The protocols for a whole study. The others, which serve child studies and exams, follow them.
LEADING = ("triage", "relevance", "preference", "audit", "sycophancy", "compare")


def _rank(protocol: str) -> int:
    return LEADING.index(protocol) if protocol in LEADING else len(LEADING)


class PlainForm(forms.Form):
    """Faults are told by the page's own summary, and not by the browser's bubbles."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options.update(label_suffix="", use_required_attribute=False)
        super().__init__(*arguments, **options)


class NamingForm(PlainForm):
    title = forms.CharField(
        label="Title",
        help_text="Clinicians see it, so don't give away what you are testing.",
        max_length=200,
        error_messages={"required": "Give the study a title."},
    )
    slug = forms.CharField(
        label="Short name",
        help_text="For links and exports, such as chest-pain. It can't be changed. Leave it empty to have one made.",
        max_length=60,
        required=False,
    )


class PatientDataForm(PlainForm):
    patient_data = forms.TypedChoiceField(
        label="Do the texts come from real patients?",
        help_text="If so, they go only to model endpoints approved for patient data, and stay out of releases.",
        choices={"yes": "Yes, or they may", "no": "No, they are from no real patient"},
        coerce=lambda answer: answer == "yes",
        widget=forms.RadioSelect,
        error_messages={"required": "Say whether the texts come from real patients."},
    )


class NewStudyForm(NamingForm, PatientDataForm):
    protocol = forms.ChoiceField(
        label="Start from",
        help_text="You can change every question afterwards.",
        choices=lambda: [
            *sorted(((name, file["title"]) for name, file in protocols().items()), key=lambda p: _rank(p[0])),
            (BLANK, "A blank study: write your own questions"),
        ],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose one."},
    )
    field_order = ["title", "protocol", "patient_data"]


class CopyForm(NamingForm):
    items = forms.BooleanField(label="Copy the items too", required=False)


class StudyFileForm(PlainForm):
    file = forms.FileField(
        label="Study file",
        help_text="A .yaml or .json file, as downloaded from a study's settings.",
        error_messages={"required": "Choose a file."},
    )

    def content(self) -> bytes:
        """Enough of it to tell that it is over the limit."""
        return self.cleaned_data["file"].read(MAX_BYTES + 1)


class PurgeForm(PlainForm):
    confirm = forms.CharField(
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}),
        error_messages={"required": "Nothing was purged."},
    )

    def __init__(self, data: Any, what: str) -> None:
        super().__init__(data)
        self.fields["confirm"].label = f"Type {what} to confirm"
