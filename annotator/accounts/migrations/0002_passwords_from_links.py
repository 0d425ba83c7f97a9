from typing import Any

from django.db import migrations, models


def mark_passwords(apps: Any, schema_editor: Any) -> None:
    """A password may date from any coordinator's link that was used. Those who may create studies were vouched for."""
    used = apps.get_model("accounts", "Invitation").objects.filter(by_operator=False, used_at__isnull=False)
    users = apps.get_model("accounts", "User").objects.filter(pk__in=used.values("user"))
    users.filter(is_staff=False, is_superuser=False).exclude(password__startswith="!").update(password_from_link=True)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="invitation",
            name="study_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="password_from_link",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.RunPython(mark_passwords, migrations.RunPython.noop),
    ]
