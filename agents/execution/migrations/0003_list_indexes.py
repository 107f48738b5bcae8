from django.db import migrations, models

from agents.core.indexing import BuildIndex


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("access", "0006_list_indexes"),
        ("execution", "0002_unknown_outcome_indexes"),
    ]

    operations = [
        BuildIndex(
            model_name="operation",
            index=models.Index(fields=["workspace", "action"], name="operation_by_action"),
        ),
        BuildIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("run_id", ""), _negated=True),
                fields=["run_id"],
                name="task_by_run",
            ),
        ),
        BuildIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("owner", ""), _negated=True),
                fields=["owner"],
                name="task_by_owner",
            ),
        ),
    ]
