import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        ("memory", "0003_retracted_index"),
        ("threads", "0003_withheld_index"),
    ]

    operations = [
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("owner", models.UUIDField()),
                ("start", models.PositiveIntegerField()),
                ("stop", models.PositiveIntegerField()),
                ("thread_id", models.UUIDField(null=True)),
                ("position", models.PositiveIntegerField(default=0)),
                ("said_at", models.DateTimeField(null=True)),
                ("by_user", models.BooleanField(default=True)),
                ("only_asks", models.BooleanField(default=False)),
                ("speaker", models.IntegerField(default=0)),
                ("space", models.BigIntegerField(default=0)),
                ("not_before", models.DateTimeField(null=True)),
                ("trouble", models.CharField(blank=True, max_length=32)),
                ("scope", models.CharField(blank=True, max_length=512)),
                ("terms", models.BinaryField()),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="threads.message",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="access.workspace",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["owner"], name="passage_by_owner"),
                    models.Index(
                        condition=models.Q(("position", 0)),
                        fields=["owner"],
                        name="passage_of_record",
                    ),
                    models.Index(fields=["workspace", "space", "id"], name="passage_by_space"),
                    models.Index(
                        condition=models.Q(("trouble", ""), _negated=True),
                        fields=["workspace"],
                        name="passage_failed",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("message", None), ("record__isnull", False)),
                            models.Q(("message__isnull", False), ("record", None)),
                            _connector="OR",
                        ),
                        name="passage_has_one_source",
                    )
                ],
            },
        ),
    ]
