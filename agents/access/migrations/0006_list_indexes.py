from django.db import migrations, models

from agents.core.indexing import BuildIndex


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("access", "0005_identities"),
    ]

    operations = [
        BuildIndex(
            model_name="auditentry",
            index=models.Index(
                fields=["workspace", "action", "actor_id"],
                name="audit_by_action",
                opclasses=["uuid_ops", "varchar_pattern_ops", "uuid_ops"],
            ),
        ),
    ]
