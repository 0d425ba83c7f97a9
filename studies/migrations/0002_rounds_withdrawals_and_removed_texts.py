import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RemovedText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("field", models.CharField(max_length=10)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("length", models.PositiveIntegerField()),
                ("gaps", models.JSONField(default=list)),
                ("outline", models.CharField(max_length=32)),
                ("seal", models.CharField(max_length=32)),
                ("key_id", models.CharField(max_length=32)),
            ],
        ),
        migrations.AddField(
            model_name="answer",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="answers",
                to="studies.job",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="redacted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="rater",
            name="in_panel",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="rater",
            name="pseudonym",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="rater",
            name="withdrawal",
            field=models.CharField(blank=True, choices=[("quality", "Quality"), ("consent", "Consent")], max_length=10),
        ),
        migrations.AddField(
            model_name="read",
            name="follow_up",
            field=models.CharField(blank=True, choices=[("own", "Own"), ("other", "Other")], max_length=10),
        ),
        migrations.AddField(
            model_name="read",
            name="round",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="read",
            name="text_changed",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="read",
            name="state",
            field=models.CharField(
                choices=[
                    ("hidden", "Hidden"),
                    ("held", "Held"),
                    ("submitted", "Submitted"),
                    ("skipped", "Skipped"),
                    ("expired", "Expired"),
                    ("void", "Void"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(condition=models.Q(("job__isnull", False)), fields=["job"], name="answers_by_import"),
        ),
        migrations.AddField(
            model_name="removedtext",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="removed_texts", to="studies.item"
            ),
        ),
    ]
