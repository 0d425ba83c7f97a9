import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import studies.models.uploads


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Arm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, verbose_name="id")),
                ("purged_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60, unique=True)),
                (
                    "api",
                    models.CharField(
                        choices=[
                            ("openai", "OpenAI-style"),
                            ("azure", "Azure OpenAI"),
                            ("anthropic", "Anthropic"),
                            ("local", "In the worker"),
                        ],
                        max_length=10,
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=500)),
                ("key_env", models.CharField(blank=True, max_length=100)),
                ("api_version", models.CharField(blank=True, max_length=40)),
                ("entra", models.BooleanField(default=False)),
                ("proxy", models.CharField(blank=True, max_length=500)),
                ("ca_file", models.CharField(blank=True, max_length=500)),
                ("timeout", models.FloatField(default=120)),
                ("patient_data", models.BooleanField(default=False)),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                ("requests_per_minute", models.PositiveIntegerField(blank=True, null=True)),
                ("next_call_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("unsupported", models.JSONField(blank=True, default=dict)),
                ("tests", models.JSONField(blank=True, default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("queue", models.CharField(max_length=30, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("variant", models.CharField(blank=True, max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[("hidden", "Hidden"), ("live", "Live"), ("retired", "Retired")],
                        default="live",
                        max_length=10,
                    ),
                ),
                (
                    "use",
                    models.CharField(
                        choices=[
                            ("study", "Study"),
                            ("practice", "Practice"),
                            ("qualification", "Qualification"),
                            ("check", "Check"),
                        ],
                        default="study",
                        max_length=15,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("prompt", models.TextField(blank=True)),
                ("options", models.JSONField(default=list)),
                ("sentences", models.JSONField(default=list)),
                ("keys", models.JSONField(default=dict)),
                ("types", models.JSONField(default=dict)),
                ("attributes", models.JSONField(default=dict)),
                ("feedback", models.TextField(blank=True)),
                ("cluster", models.CharField(blank=True, max_length=200)),
                ("cohort", models.CharField(blank=True, max_length=100)),
                ("step", models.CharField(blank=True, max_length=100)),
                ("input_hash", models.CharField(blank=True, max_length=64)),
                (
                    "review",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("regenerate", "Regenerate"),
                        ],
                        default="approved",
                        max_length=10,
                    ),
                ),
                ("failure", models.CharField(blank=True, max_length=10)),
                ("edited", models.BooleanField(default=False)),
                ("set_aside", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "arm",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="items", to="studies.arm"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="items", to="studies.case"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="derived",
                        to="studies.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(max_length=60, unique=True)),
                ("definition", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("paused", "Paused"), ("closed", "Closed")],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("round", models.PositiveSmallIntegerField(default=1)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("opened_at", models.DateTimeField(blank=True, null=True)),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
                ("purged_at", models.DateTimeField(blank=True, null=True)),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
            },
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="scan",
                        serialize=False,
                        to="studies.item",
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "field",
                    models.CharField(
                        choices=[
                            ("text", "Text"),
                            ("prompt", "Prompt"),
                            ("option", "Option"),
                            ("feedback", "Feedback"),
                            ("attribute", "Attribute"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.TextField(blank=True)),
                ("digest", models.CharField(max_length=32)),
                ("kind", models.CharField(max_length=20)),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("cleared", models.BooleanField(default=False)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="studies.item"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=30)),
                ("title", models.CharField(blank=True, max_length=300)),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("queue", models.CharField(default="default", max_length=30)),
                ("parameters", models.JSONField(default=dict)),
                ("result", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("total", models.PositiveBigIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("cost", models.DecimalField(decimal_places=8, default=0, max_digits=16)),
                ("lease", models.CharField(blank=True, max_length=32)),
                ("lease_until", models.DateTimeField(null=True)),
                ("drops", models.PositiveSmallIntegerField(default=0)),
                ("done_when_dropped", models.PositiveBigIntegerField(default=0)),
                ("woken_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="items", to="studies.job"
            ),
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "type",
                    models.CharField(
                        choices=[("clinician", "Clinician"), ("model", "Model"), ("source", "Source")], max_length=10
                    ),
                ),
                ("settings", models.JSONField(null=True)),
                ("identity", models.CharField(blank=True, max_length=64)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="raters",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="raters", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Read",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("extra", "Extra"),
                            ("repeat", "Repeat"),
                            ("check", "Check"),
                            ("practice", "Practice"),
                            ("qualification", "Qualification"),
                            ("adjudication", "Adjudication"),
                        ],
                        default="planned",
                        max_length=15,
                    ),
                ),
                ("repeat", models.PositiveSmallIntegerField(default=1)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("hidden", "Hidden"),
                            ("held", "Held"),
                            ("submitted", "Submitted"),
                            ("skipped", "Skipped"),
                            ("expired", "Expired"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "excluded",
                    models.CharField(blank=True, choices=[("late", "Late"), ("withdrawn", "Withdrawn")], max_length=10),
                ),
                ("cohort", models.CharField(blank=True, max_length=100)),
                ("asked", models.JSONField(default=dict)),
                ("order", models.JSONField(default=dict)),
                ("locked", models.JSONField(default=dict)),
                ("locked_stage", models.PositiveSmallIntegerField(default=0)),
                ("draft", models.JSONField(default=dict)),
                ("draft_version", models.PositiveIntegerField(default=0)),
                ("confidence", models.PositiveSmallIntegerField(null=True)),
                ("comment", models.TextField(blank=True)),
                ("skip_reason", models.TextField(blank=True)),
                ("revision", models.PositiveSmallIntegerField(default=1)),
                ("seconds", models.FloatField(null=True)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("submitted_at", models.DateTimeField(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reads",
                        to="studies.item",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="reads", to="studies.job"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reads",
                        to="studies.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reads",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resolution", models.TextField(blank=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "read",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="flag", to="studies.read"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Results",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="results",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                ("generation", models.PositiveBigIntegerField(default=0)),
                ("version", models.CharField(blank=True, max_length=40)),
                ("coverage", models.JSONField(default=list)),
                ("metrics_generation", models.PositiveBigIntegerField(default=0)),
                ("as_of", models.DateTimeField(null=True)),
                ("rest_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="StudyPlan",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="plan",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                ("content", models.JSONField(default=dict)),
                ("locked_at", models.DateTimeField(null=True)),
                ("locked_content", models.JSONField(null=True)),
                ("locked_settings", models.JSONField(null=True)),
                ("locked_reads", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=60)),
                ("version", models.PositiveIntegerField(default=1)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("extra", "Extra"),
                            ("repeat", "Repeat"),
                            ("check", "Check"),
                            ("practice", "Practice"),
                            ("qualification", "Qualification"),
                            ("adjudication", "Adjudication"),
                        ],
                        default="planned",
                        max_length=15,
                    ),
                ),
                ("cohort", models.CharField(blank=True, max_length=100)),
                ("number", models.PositiveSmallIntegerField()),
                ("rank", models.BigIntegerField()),
                ("reopened", models.BooleanField(default=False)),
                (
                    "arm",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="studies.arm",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="studies.case",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="studies.item",
                    ),
                ),
                (
                    "read",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="places",
                        to="studies.read",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Metric",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveBigIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("metric", models.CharField(max_length=40)),
                ("question", models.CharField(max_length=60)),
                ("part", models.TextField(blank=True)),
                ("arm", models.CharField(blank=True, max_length=100)),
                ("stratum", models.TextField(blank=True)),
                ("rater", models.CharField(max_length=100)),
                ("versus", models.CharField(blank=True, max_length=100)),
                ("estimate", models.FloatField(null=True)),
                ("ci_low", models.FloatField(null=True)),
                ("ci_high", models.FloatField(null=True)),
                ("ci_method", models.CharField(blank=True, max_length=40)),
                ("p", models.FloatField(null=True)),
                ("p_adjusted", models.FloatField(null=True)),
                ("n", models.PositiveIntegerField()),
                ("note", models.TextField(blank=True)),
                ("ci_low_raters", models.FloatField(null=True)),
                ("ci_high_raters", models.FloatField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.study"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_coordinator", models.BooleanField(default=False)),
                ("is_clinician", models.BooleanField(default=False)),
                ("is_adjudicator", models.BooleanField(default=False)),
                ("is_researcher", models.BooleanField(default=False)),
                ("cohort", models.CharField(blank=True, max_length=100)),
                ("max_reads", models.PositiveIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("active", "Active"), ("paused", "Paused"), ("withdrawn", "Withdrawn")],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("resumed_at", models.DateTimeField(null=True)),
                ("reminded_at", models.DateTimeField(null=True)),
                (
                    "qualification",
                    models.CharField(
                        choices=[("pending", "Pending"), ("passed", "Passed"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("consent_version", models.CharField(blank=True, max_length=64)),
                ("consented_at", models.DateTimeField(null=True)),
                ("profiled_at", models.DateTimeField(null=True)),
                ("briefed_at", models.DateTimeField(null=True)),
                ("survey", models.JSONField(null=True)),
                ("claims", models.JSONField(default=dict)),
                ("cursors", models.JSONField(default=dict)),
                (
                    "invitation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.invitation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="members",
                        to="studies.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("question", models.CharField(max_length=60)),
                ("part", models.CharField(blank=True, max_length=100)),
                ("rater", models.CharField(max_length=100)),
                ("value", models.CharField(blank=True, max_length=100)),
                ("score", models.FloatField(null=True)),
                ("status", models.CharField(max_length=12)),
                ("reads", models.PositiveIntegerField()),
                ("rule", models.CharField(max_length=30)),
                ("origin", models.CharField(blank=True, max_length=100)),
                ("ci_low", models.FloatField(null=True)),
                ("ci_high", models.FloatField(null=True)),
                ("ambiguity", models.FloatField(null=True)),
                ("note", models.CharField(blank=True, default="", max_length=100)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="studies.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="items", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="FiredCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveBigIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=40)),
                ("severity", models.CharField(max_length=10)),
                ("subject", models.TextField(blank=True)),
                ("message", models.TextField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.study"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("action", models.CharField(max_length=60)),
                ("detail", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("text", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                ("findings", models.PositiveIntegerField(default=0)),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DirtyMark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.item"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="dirty_marks", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="case",
            name="study",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="cases", to="studies.study"
            ),
        ),
        migrations.AddField(
            model_name="arm",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="arms", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stratum", models.CharField(blank=True, max_length=400)),
                ("chance", models.FloatField()),
                ("drawn", models.BooleanField()),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sample", to="studies.item"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SexDecision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("left_out", models.BooleanField()),
                (
                    "case",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.case"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sex_decisions", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Similarity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("question", models.CharField(max_length=60)),
                ("method", models.CharField(max_length=20)),
                ("input_hash", models.CharField(blank=True, max_length=32)),
                ("scores", models.JSONField(default=dict)),
                ("fault", models.TextField(blank=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.item"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.rater"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tuning",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=60)),
                ("method", models.CharField(max_length=10)),
                ("base", models.CharField(max_length=200)),
                ("settings", models.JSONField()),
                ("cases", models.JSONField()),
                ("counts", models.JSONField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("stopped", "Stopped"),
                            ("done", "Done"),
                            ("destroyed", "Destroyed"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("step", models.PositiveIntegerField(default=0)),
                ("curve", models.JSONField(default=dict)),
                ("file", models.FileField(blank=True, upload_to="")),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lent_to", models.ManyToManyField(related_name="borrowed_tunings", to="studies.study")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tunings",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("file", models.FileField(blank=True, upload_to=studies.models.uploads.stored_name)),
                ("name", models.CharField(max_length=200)),
                ("size", models.PositiveBigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("layout", models.CharField(max_length=30)),
                ("options", models.JSONField(default=dict)),
                ("report", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("imported_at", models.DateTimeField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="uploads",
                        to="studies.job",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="studies.study"
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("definition", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="wordings", to="studies.question"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("round", models.PositiveSmallIntegerField(default=1)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="exposures", to="studies.case"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "case", "round"), name="one_exposure_per_round")
                ],
            },
        ),
        migrations.CreateModel(
            name="VariantCheck",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="comparison",
                        serialize=False,
                        to="studies.item",
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("rouge1", models.FloatField()),
                ("rouge2", models.FloatField()),
                ("rouge_l", models.FloatField()),
                ("bleu", models.FloatField()),
                ("cosine", models.FloatField()),
                ("length_ratio", models.FloatField()),
                ("checked", models.BooleanField(default=True)),
                ("faults", models.JSONField(default=dict)),
                (
                    "baseline",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.item"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("repeat", models.PositiveSmallIntegerField()),
                ("task", models.CharField(blank=True, max_length=100)),
                ("step", models.CharField(max_length=32)),
                ("attempt", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("sent", "Sent"),
                            ("replied", "Replied"),
                            ("failed", "Failed"),
                            ("given_up", "Given Up"),
                            ("lost", "Lost"),
                        ],
                        default="sent",
                        max_length=10,
                    ),
                ),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seconds", models.FloatField(null=True)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("served_model", models.CharField(blank=True, max_length=300)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("cost", models.FloatField(default=0)),
                ("finish", models.CharField(blank=True, max_length=10)),
                ("reask", models.BooleanField(default=False)),
                ("questions", models.JSONField()),
                ("orders", models.JSONField(default=dict)),
                ("probabilities", models.JSONField(default=dict)),
                ("details", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("thinking", models.TextField(blank=True)),
                ("request", models.JSONField(default=dict)),
                ("response", models.TextField(blank=True)),
                (
                    "endpoint",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="calls",
                        to="studies.endpoint",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="studies.item"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="studies.job"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="studies.rater",
                    ),
                ),
                (
                    "read",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="studies.read"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("state", "sent")), fields=["endpoint"], name="calls_in_flight")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("rater", "item", "repeat", "step", "attempt"), name="one_call_per_attempt"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveSmallIntegerField(default=1)),
                ("current", models.BooleanField(default=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("abstained", "Abstained"),
                            ("refused", "Refused"),
                            ("filtered", "Filtered"),
                            ("truncated", "Truncated"),
                            ("unparsed", "Unparsed"),
                        ],
                        default="answered",
                        max_length=10,
                    ),
                ),
                ("value", models.JSONField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("scores", models.JSONField(null=True)),
                ("positions", models.JSONField(null=True)),
                ("probabilities", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="answers", to="studies.question"
                    ),
                ),
                (
                    "read",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="answers",
                        to="studies.read",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("read", "question", "revision"), name="one_answer_per_revision"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("outcome", "answered"), ("value__isnull", False)),
                            models.Q(models.Q(("outcome", "answered"), _negated=True), ("value__isnull", True)),
                            _connector="OR",
                        ),
                        name="a_failure_has_no_value",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                ("file", models.FileField(blank=True, upload_to="")),
                ("size", models.PositiveBigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("manifest", models.JSONField()),
                ("pseudonyms", models.JSONField(default=dict)),
                ("imported", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("destroyed_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="releases",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "name"), name="one_release_per_name")],
            },
        ),
        migrations.AddIndex(
            model_name="read",
            index=models.Index(fields=["item", "rater"], name="reads_by_item"),
        ),
        migrations.AddIndex(
            model_name="read",
            index=models.Index(fields=["rater", "state", "submitted_at"], name="reads_by_rater"),
        ),
        migrations.AddIndex(
            model_name="read",
            index=models.Index(
                condition=models.Q(("state__in", ["held", "expired"])), fields=["rater"], name="reads_under_way"
            ),
        ),
        migrations.AddIndex(
            model_name="read",
            index=models.Index(fields=["study", "state", "submitted_at"], name="reads_by_study"),
        ),
        migrations.AddIndex(
            model_name="read",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)), fields=["lease_until"], name="reads_by_lease"
            ),
        ),
        migrations.AddConstraint(
            model_name="read",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["held", "submitted"])),
                fields=("rater", "item", "purpose", "repeat"),
                name="one_read_per_go",
            ),
        ),
        migrations.AddConstraint(
            model_name="read",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "held"), models.Q(("purpose", "adjudication"), _negated=True)),
                fields=("rater",),
                name="one_held_read",
            ),
        ),
        migrations.AddConstraint(
            model_name="read",
            constraint=models.UniqueConstraint(
                condition=models.Q(("purpose", "adjudication"), ("state", "held")),
                fields=("rater",),
                name="one_held_adjudication",
            ),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_rater_per_name"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(
                condition=models.Q(("user__isnull", False)), fields=("study", "user"), name="one_rater_per_user"
            ),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.CheckConstraint(
                condition=models.Q(("user__isnull", True), ("settings__isnull", True), _connector="OR"),
                name="user_or_model",
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="one_question_per_key"),
        ),
        migrations.AddIndex(
            model_name="place",
            index=models.Index(condition=models.Q(("read__isnull", True)), fields=["arm", "rank"], name="free_places"),
        ),
        migrations.AddIndex(
            model_name="place",
            index=models.Index(
                condition=models.Q(("read__isnull", True), ("reopened", True)),
                fields=["study", "rank"],
                name="reopened_places",
            ),
        ),
        migrations.AddConstraint(
            model_name="place",
            constraint=models.UniqueConstraint(
                fields=("item", "purpose", "cohort", "number"), name="one_place_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="place",
            constraint=models.UniqueConstraint(
                condition=models.Q(("read__isnull", False)), fields=("read",), name="one_place_per_read"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_membership_per_user"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("item", "question", "rater", "part"), name="one_label_per_unit"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state"], name="jobs_by_state"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("state__in", ["queued", "running", "paused"]), models.Q(("subject", ""), _negated=True)
                ),
                fields=("study", "kind", "subject"),
                name="one_job_per_subject",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["study", "use", "state", "arm"], name="items_by_use"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("use", "study"), _negated=True),
                fields=["study", "state", "review"],
                name="test_items",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=models.Q(("review", "pending")), fields=["study"], name="pending_items"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("cohort", ""), _negated=True), fields=["study", "cohort"], name="items_of_a_cohort"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "live")), fields=("case", "arm", "variant"), name="one_live_item"
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_document_per_name"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_case_per_id"),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_arm_per_name"),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.CheckConstraint(
                condition=models.Q(("chance__gt", 0), ("chance__lte", 1)), name="chance_is_a_share"
            ),
        ),
        migrations.AddConstraint(
            model_name="sexdecision",
            constraint=models.UniqueConstraint(fields=("study", "case"), name="one_sex_decision_per_case"),
        ),
        migrations.AddConstraint(
            model_name="similarity",
            constraint=models.UniqueConstraint(fields=("item", "rater", "question", "method"), name="one_similarity"),
        ),
        migrations.AddConstraint(
            model_name="tuning",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_tuning_per_name"),
        ),
        migrations.AddConstraint(
            model_name="wording",
            constraint=models.UniqueConstraint(fields=("question", "version"), name="one_wording_per_version"),
        ),
    ]
