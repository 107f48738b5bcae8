import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models

import agents.core.ids
import agents.core.keywords


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Thread",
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
                ("name", models.CharField(max_length=512)),
                ("scope", models.CharField(blank=True, max_length=512)),
                ("last_position", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_message_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="threads",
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
            name="Message",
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
                ("name", models.CharField(max_length=512)),
                ("position", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("user", "User"),
                            ("assistant", "Assistant"),
                            ("system", "System"),
                            ("developer", "Developer"),
                            ("tool", "Tool"),
                        ],
                        max_length=16,
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=512)),
                ("scope", models.CharField(blank=True, max_length=512)),
                ("text", models.TextField(null=True)),
                ("parts", models.JSONField(null=True)),
                ("tool_calls", models.JSONField(null=True)),
                ("tool_call_id", models.CharField(blank=True, max_length=512)),
                ("fingerprint", models.UUIDField()),
                ("created_at", models.DateTimeField()),
                ("received_at", models.DateTimeField()),
                ("awaits_consolidation", models.BooleanField(default=False)),
                ("withheld", models.BooleanField(default=False)),
                (
                    "keywords",
                    models.GeneratedField(
                        db_persist=True,
                        expression=agents.core.keywords.KeywordVector(
                            django.db.models.functions.text.Left("text", 100000)
                        ),
                        output_field=django.contrib.postgres.search.SearchVectorField(),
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
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="threads.thread",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["workspace", "id"], name="thread_by_age"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["workspace", "last_message_at"], name="thread_by_activity"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="thread_hidden",
            ),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(
                condition=models.Q(("erasure_id", None)),
                fields=("workspace", "name"),
                name="thread_name",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["thread", "created_at", "position"], name="message_order"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["workspace", "created_at"], name="message_by_age"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("awaits_consolidation", True)),
                fields=["thread"],
                name="message_awaiting",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["keywords"], name="message_keywords"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="message_hidden",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                condition=models.Q(("erasure_id", None)),
                fields=("thread", "name"),
                name="message_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("role__in", ["user", "assistant", "system", "developer", "tool"])
                ),
                name="message_role",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(("created_at__lte", models.F("received_at"))),
                name="said_before_received",
            ),
        ),
    ]
