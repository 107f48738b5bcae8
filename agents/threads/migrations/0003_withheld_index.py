from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0001_initial"),
        ("threads", "0002_checkpoints"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("withheld", True)), fields=["thread"], name="message_withheld"
            ),
        ),
    ]
