from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0005_ask_about_patient_data"),
    ]

    operations = [
        migrations.AddField(
            model_name="rater",
            name="aliases",
            field=models.JSONField(default=list),
        ),
        migrations.AddIndex(
            model_name="read",
            index=models.Index(
                condition=models.Q(("follow_up", ""), _negated=True),
                fields=["study", "rater"],
                name="reads_followed_up",
            ),
        ),
    ]
