from django import forms, template
from django.utils.html import format_html

from studies.admin import late_forms

register = template.Library()


@register.simple_tag(takes_context=True)
def drawn_from(context: template.Context, form: object) -> str:
    """The hidden input by which the admin can tell that a form is older than what is saved."""
    match = getattr(context.get("request"), "resolver_match", None)
    if not isinstance(form, forms.BaseForm) or match is None or match.namespace != "admin":
        return ""
    return format_html('<input type="hidden" name="{}" value="{}">', late_forms.DRAWN_FROM, late_forms.stamp(form))
