from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0006_names_on_paper_and_follow_ups"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="first_outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("answered", "Answered"),
                    ("abstained", "Abstained"),
                    ("refused", "Refused"),
                    ("filtered", "Filtered"),
                    ("truncated", "Truncated"),
                    ("unparsed", "Unparsed"),
                ],
                max_length=10,
            ),
        ),
    ]
