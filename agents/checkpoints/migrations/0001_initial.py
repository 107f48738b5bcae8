import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("threads", "0002_checkpoints"),
    ]

    operations = [
        migrations.CreateModel(
            name="Write",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "thread",
                        "checkpoint_id",
                        "task_id",
                        "index",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("checkpoint_id", models.UUIDField()),
                ("task_id", models.CharField(max_length=512)),
                ("index", models.IntegerField()),
                ("task_path", models.TextField(blank=True)),
                ("channel", models.CharField(max_length=512)),
                ("packed_value", models.BinaryField()),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="threads.thread",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "actor_type",
                    models.CharField(
                        choices=[
                            ("person", "Person"),
                            ("key", "Key"),
                            ("link", "Link"),
                            ("system", "System"),
                            ("command", "Command"),
                        ],
                        max_length=16,
                    ),
                ),
                ("actor_id", models.UUIDField(null=True)),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("namespace", models.TextField(blank=True)),
                ("name", models.CharField(max_length=512)),
                ("parent_name", models.CharField(blank=True, max_length=512)),
                ("position", models.BigIntegerField()),
                ("run_id", models.CharField(blank=True, max_length=512)),
                ("schema_version", models.PositiveIntegerField(default=1)),
                ("metadata", models.JSONField(default=dict)),
                ("packed_state", models.BinaryField()),
                ("packed_frame", models.BinaryField(null=True)),
                ("messages_key", models.CharField(blank=True, max_length=512)),
                ("inherits_wait", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField()),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="threads.thread",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["thread", "namespace", "position"], name="checkpoint_order"
                    ),
                    models.Index(
                        condition=models.Q(("namespace__gt", "")),
                        fields=["thread", "position"],
                        name="checkpoint_of_subgraph",
                    ),
                    models.Index(
                        condition=models.Q(("run_id", ""), _negated=True),
                        fields=["run_id"],
                        name="checkpoint_by_run",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "thread",
                        "digest",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("digest", models.BinaryField()),
                ("body", models.BinaryField(null=True)),
                ("message_id", models.UUIDField(null=True)),
                ("depth", models.PositiveSmallIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("items", models.PositiveIntegerField(null=True)),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="threads.thread",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("body", None), ("message_id", None), _connector="XOR"),
                        name="piece_has_one_body",
                    )
                ],
            },
        ),
    ]
