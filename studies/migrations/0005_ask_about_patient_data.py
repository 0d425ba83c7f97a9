"""A stored `patient_data: false` was the default, and may never have been chosen. It becomes "nobody has said"."""

from typing import Any

from django.db import migrations


def forget_the_default(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("studies", "Study").objects.filter(definition__patient_data=False):
        study.definition["patient_data"] = None
        study.save(update_fields=["definition"])
    # Or reports would list the answer as a setting that has changed since the plan was locked.
    for plan in apps.get_model("studies", "StudyPlan").objects.filter(locked_settings__patient_data=False):
        del plan.locked_settings["patient_data"]
        plan.save(update_fields=["locked_settings"])


def keep_protecting(apps: Any, schema_editor: Any) -> None:
    """The earlier version knows only yes and no."""
    for study in apps.get_model("studies", "Study").objects.all():
        if study.definition.get("patient_data") is None:
            study.definition["patient_data"] = study.parent_id is None and not study.definition.get("simulated")
            study.save(update_fields=["definition"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_model_briefings")]
    operations = [migrations.RunPython(forget_the_default, keep_protecting)]
