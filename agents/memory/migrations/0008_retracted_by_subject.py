from django.contrib.postgres.operations import RemoveIndexConcurrently
from django.db import migrations, models

from agents.core.indexing import BuildIndex


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("memory", "0007_list_indexes"),
    ]

    operations = [
        BuildIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("standing", "retracted")),
                fields=["workspace", "subject"],
                name="record_retracted_by_subject",
            ),
        ),
        RemoveIndexConcurrently(model_name="record", name="record_retracted"),
    ]
