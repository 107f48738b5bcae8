import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import agents.core.columns
import agents.core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
        ("memory", "0004_reported_wrong"),
    ]

    operations = [
        migrations.CreateModel(
            name="Context",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=agents.core.ids.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("erasure_id", models.UUIDField(editable=False, null=True)),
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
                ("thread_name", models.CharField(blank=True, max_length=512)),
                ("task_name", models.CharField(blank=True, max_length=512)),
                ("scope", models.CharField(blank=True, max_length=512)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("settings", models.JSONField()),
                ("query", models.TextField(blank=True)),
                ("instructions", models.TextField(blank=True)),
                ("given", agents.core.columns.ExactJSON(null=True)),
                ("messages", agents.core.columns.ExactJSON()),
                ("origins", agents.core.columns.ExactJSON()),
                ("sections", agents.core.columns.ExactJSON()),
                ("included", agents.core.columns.ExactJSON()),
                ("dropped", agents.core.columns.ExactJSON()),
                ("more_dropped", models.BooleanField()),
                ("tokens", models.PositiveIntegerField()),
                ("relevant", models.BooleanField()),
                (
                    "traces",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="access.subject",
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
        ),
        migrations.CreateModel(
            name="Use",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=agents.core.ids.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("memory", "Memory"),
                            ("message", "Message"),
                            ("task", "Task"),
                            ("operation", "Operation"),
                        ],
                        max_length=16,
                    ),
                ),
                ("target_id", models.UUIDField()),
                ("version", models.PositiveIntegerField(null=True)),
                ("fingerprint", models.UUIDField(null=True)),
                ("wording", models.UUIDField(null=True)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("helpful", "Helpful"),
                            ("wrong", "Wrong"),
                            ("irrelevant", "Irrelevant"),
                        ],
                        max_length=16,
                    ),
                ),
                ("judged_at", models.DateTimeField(null=True)),
                (
                    "context",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="contexts.context",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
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
        ),
        migrations.AddIndex(
            model_name="context",
            index=models.Index(fields=["workspace", "id"], name="context_by_age"),
        ),
        migrations.AddIndex(
            model_name="context",
            index=models.Index(fields=["subject", "id"], name="context_by_subject"),
        ),
        migrations.AddIndex(
            model_name="context",
            index=models.Index(fields=["workspace", "thread_name"], name="context_by_thread"),
        ),
        migrations.AddIndex(
            model_name="context",
            index=models.Index(fields=["created_at"], name="context_by_date"),
        ),
        migrations.AddIndex(
            model_name="context",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["traces"], name="context_by_trace"
            ),
        ),
        migrations.AddIndex(
            model_name="context",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="context_hidden",
            ),
        ),
        migrations.AddIndex(
            model_name="use",
            index=models.Index(fields=["target_id", "context"], name="use_by_target"),
        ),
        migrations.AddConstraint(
            model_name="use",
            constraint=models.UniqueConstraint(fields=("context", "target_id"), name="one_use"),
        ),
        migrations.AddConstraint(
            model_name="use",
            constraint=models.CheckConstraint(
                condition=models.Q(("type__in", ["memory", "message", "task", "operation"])),
                name="use_type",
            ),
        ),
        migrations.AddConstraint(
            model_name="use",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("verdict", ""),
                    models.Q(
                        ("record__isnull", False),
                        ("verdict__in", ["helpful", "wrong", "irrelevant"]),
                    ),
                    _connector="OR",
                ),
                name="only_records_are_judged",
            ),
        ),
    ]
