"""Keeps a form from an older page from undoing what was saved after that page was drawn.

A form carries a digest of each field's value as it was drawn. Where a saved value has changed since, nothing is saved:
the sender is shown those fields, and sends the form again. Buttons have no values, and are in `late_buttons`.
"""

import copy
import hashlib
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.http import urlencode

from annotator.sent_forms.sending import TOKEN
from studies.admin.late_buttons import LOG_MARK

DRAWN_FROM = "drawn-from"


@dataclass(frozen=True)
class Changed:
    """A field whose saved value changed after the form was drawn."""

    saved: forms.BoundField
    typed: forms.BoundField | None
    """None where the sender left it alone."""


class Overtaken(Exception):
    """The form is valid, but would undo newer changes. The admin's frame shows it as a page."""

    def __init__(self, form: forms.BaseForm, changed: list[Changed]) -> None:
        self.form, self.changed = form, changed

    def rest_of_the_form(self) -> list[tuple[str, str]]:
        """All else that was sent, as names and values for hidden inputs. The form is now up to date."""
        assert isinstance(self.form.data, QueryDict)
        shown = {one.saved.name for one in self.changed}
        # A hidden field that has a saved value, such as a revision's number, is brought up to date too.
        renewed = {field.name: str(field.initial) for field in self.form.hidden_fields() if field.initial is not None}
        replaced = {TOKEN, LOG_MARK, DRAWN_FROM, *renewed}
        rest = [
            (name, value)
            for name, values in self.form.data.lists()
            for value in values
            if name not in replaced and not any(is_input_of(field, name) for field in shown)
        ]
        return [*rest, *renewed.items(), (DRAWN_FROM, urlencode(saved_digests(self.form)))]


def is_input_of(field: str, name: str) -> bool:
    """A widget with several inputs names them after its field: `options-0-label`."""
    return name == field or name.startswith(f"{field}-")


def stamp(form: forms.BaseForm) -> str:
    """The value of the form's hidden input. A form that comes back with errors is still as old as it was."""
    return form.data.get(DRAWN_FROM) or urlencode(saved_digests(form))


def saved_digests(form: forms.BaseForm) -> dict[str, str]:
    digests = {}
    for field in _editable(form):
        saved = form.get_initial_for_field(field.field, field.name)
        digests[field.name] = _digest_of(field, field.field.prepare_value(saved))
    return digests


def touched(form: forms.BaseForm) -> list[forms.BoundField]:
    """The fields of a bound form whose values differ from those that are saved."""
    saved = saved_digests(form)
    return [field for field in _editable(form) if _digest_of(field, field.value()) != saved[field.name]]


def catch_up(form: forms.BaseForm) -> None:
    """Call it with a valid form before saving it. `refusals_on` does."""
    if DRAWN_FROM not in form.data:
        return
    drawn, saved = QueryDict(form.data[DRAWN_FROM]), saved_digests(form)
    changed = []
    for field in _editable(form):
        then, now, sent = (
            drawn.get(field.name, _digest_of(field, None)),
            saved[field.name],
            _digest_of(field, field.value()),
        )
        if now in (then, sent):
            continue
        if sent == then:
            changed.append(Changed(_as_saved(form, form.prefix)[field.name], None))
        else:
            changed.append(Changed(_as_saved(form, "saved")[field.name], field))
    if changed:
        raise Overtaken(form, changed)


def _digest_of(field: forms.BoundField, value: Any) -> str:
    """The same for a value as it is drawn and as a browser sends it back untouched."""
    if isinstance(field.field.widget, forms.CheckboxInput):
        value = bool(value)
    return hashlib.sha256(repr(_as_sent(value)).encode()).hexdigest()[:12]


def _as_sent(value: Any) -> Any:
    if value is None:
        return ""
    if isinstance(value, dict):
        return sorted((name, _as_sent(part)) for name, part in value.items() if part)
    if isinstance(value, list | tuple):
        parts = [_as_sent(part) for part in value]
        are_ticks = all(isinstance(part, str) for part in parts)
        return (sorted(parts) if are_ticks else parts) or ""
    return str(value).replace("\r\n", "\n").strip()


def _editable(form: forms.BaseForm) -> list[forms.BoundField]:
    shown = [field for field in form.visible_fields() if not field.field.disabled]
    return [field for field in shown if not isinstance(field.field, forms.FileField)]


def _as_saved(form: forms.BaseForm, prefix: str | None) -> forms.BaseForm:
    """The form as a new page would draw it."""
    unbound = copy.copy(form)
    vars(unbound).update(is_bound=False, prefix=prefix, _errors=None, _bound_fields_cache={})
    return unbound
