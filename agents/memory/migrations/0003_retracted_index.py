from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0001_initial"),
        ("memory", "0002_documents"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("standing", "retracted")),
                fields=["workspace"],
                name="record_retracted",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(
                    ("valid_to__isnull", False), ("corrected_at__isnull", False), _connector="OR"
                ),
                fields=["subject", "recorded_at"],
                name="record_changed",
            ),
        ),
    ]
