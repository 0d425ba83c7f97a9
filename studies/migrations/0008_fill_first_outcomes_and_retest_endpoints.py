"""Works out the first attempts of reads that were retried, and forgets what was wrongly learnt about endpoints."""

from typing import Any

from django.db import migrations
from django.db.models import Min

FAILURES = ("refused", "filtered", "truncated", "unparsed")


def fill_first_outcomes(apps: Any, schema_editor: Any) -> None:
    """A question's first attempt is its last revision before a retry called the model for that read."""
    calls = apps.get_model("studies", "ModelCall").objects.filter(job__parameters__mode="retry").exclude(read=None)
    for read, retried_at in list(calls.values_list("read").annotate(first=Min("sent_at")).order_by()):
        answers = apps.get_model("studies", "Answer").objects.filter(read=read)
        before = dict(answers.filter(created_at__lt=retried_at).order_by("revision").values_list("question", "outcome"))
        for question, outcome in before.items():
            if outcome in FAILURES:
                answers.filter(question=question, created_at__gte=retried_at).update(first_outcome=outcome)


def forget_false_findings(apps: Any, schema_editor: Any) -> None:
    """One item's schema could turn schemas off for a model, and the test turned tools off by forcing their use."""
    for endpoint in apps.get_model("studies", "Endpoint").objects.all():
        for model, parameters in endpoint.unsupported.items():
            findings = endpoint.tests.get(model, {}).get("findings", ())
            tested = any(one["feature"] == "JSON schema" and one["honoured"] is False for one in findings)
            if "response_format" in parameters and not tested:
                parameters.remove("response_format")
        for test in endpoint.tests.values():
            for finding in test["findings"]:
                if finding["feature"] == "Tools" and any(
                    sign in finding["detail"] for sign in ("tool_choice", "/responses")
                ):
                    finding |= {"honoured": None, "detail": "Test the endpoint again."}
        endpoint.save(update_fields=["unsupported", "tests"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_first_outcomes")]
    operations = [
        migrations.RunPython(fill_first_outcomes, migrations.RunPython.noop),
        migrations.RunPython(forget_false_findings, migrations.RunPython.noop),
    ]
