from django.db import migrations, models

from agents.core.indexing import BuildIndex


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("checkpoints", "0001_initial"),
        ("threads", "0006_title"),
    ]

    operations = [
        BuildIndex(
            model_name="checkpoint",
            index=models.Index(fields=["position"], name="checkpoint_by_age"),
        ),
    ]
