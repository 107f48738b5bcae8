from django.db import migrations, models

from agents.core.indexing import BuildIndex


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("threads", "0007_set_aside"),
    ]

    operations = [
        BuildIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("copy_of__isnull", False)),
                fields=["copy_of"],
                name="thread_copies",
            ),
        ),
    ]
