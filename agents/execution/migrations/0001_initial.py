import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import agents.core.columns
import agents.core.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("access", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Operation",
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
                ("action", models.CharField(max_length=512)),
                ("arguments", agents.core.columns.ExactJSON(null=True)),
                ("fingerprint", models.UUIDField()),
                ("thread_name", models.CharField(blank=True, max_length=512)),
                ("created_at", models.DateTimeField()),
                ("version", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "Under way"),
                            ("succeeded", "Happened"),
                            ("failed", "Did not happen"),
                            ("unknown", "Unknown"),
                            ("conflict", "Conflict"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("outcome_at", models.DateTimeField()),
                (
                    "settled_by",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("receipt", "Receipt"),
                            ("check", "Check"),
                            ("decision", "Decision"),
                        ],
                        max_length=16,
                    ),
                ),
                ("receipt", agents.core.columns.ExactJSON(null=True)),
                ("attempt_count", models.PositiveSmallIntegerField(default=0)),
                ("retry_allowed", models.BooleanField(default=False)),
                ("asked_at", models.DateTimeField(null=True)),
                ("next_check_at", models.DateTimeField(null=True)),
                ("check_count", models.PositiveIntegerField(default=0)),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="operations",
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
            name="Receipt",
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
                ("attempt", models.PositiveSmallIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "Under way"),
                            ("succeeded", "Happened"),
                            ("failed", "Did not happen"),
                            ("unknown", "Unknown"),
                            ("conflict", "Conflict"),
                        ],
                        max_length=16,
                    ),
                ),
                ("body", agents.core.columns.ExactJSON(null=True)),
                ("source", models.CharField(max_length=100)),
                ("fingerprint", models.UUIDField()),
                ("late", models.BooleanField()),
                ("disagreed", models.BooleanField(default=False)),
                ("at", models.DateTimeField()),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipts",
                        to="execution.operation",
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Task",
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
                ("thread_name", models.CharField(blank=True, max_length=512)),
                ("fingerprint", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("asked_at", models.DateTimeField(null=True)),
                ("state_version", models.PositiveIntegerField(default=0)),
                ("last_event", models.PositiveIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "waits_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("operation", "Operation"),
                            ("person", "Person"),
                            ("other", "Other"),
                        ],
                        max_length=16,
                    ),
                ),
                ("run_id", models.CharField(blank=True, max_length=512)),
                ("schema_version", models.PositiveIntegerField(default=1)),
                ("owner", models.CharField(blank=True, max_length=512)),
                ("phase", models.CharField(blank=True, max_length=512)),
                ("goal", models.TextField(blank=True)),
                ("goal_ref", models.CharField(blank=True, max_length=1025)),
                ("next_action", models.TextField(blank=True)),
                ("question", models.TextField(blank=True)),
                ("answer", models.TextField(blank=True)),
                (
                    "artifact_refs",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=1025), default=list, size=None
                    ),
                ),
                ("external_refs", agents.core.columns.ExactJSON(default=list)),
                ("scratchpad", agents.core.columns.ExactJSON(default=dict)),
                ("merge_rules", agents.core.columns.ExactJSON(default=dict)),
                (
                    "pending_operation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="execution.operation",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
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
        migrations.AddField(
            model_name="operation",
            name="task",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="operations",
                to="execution.task",
            ),
        ),
        migrations.CreateModel(
            name="Artifact",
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
                ("name", models.CharField(max_length=512)),
                ("thread_name", models.CharField(blank=True, max_length=512)),
                ("size", models.PositiveBigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                (
                    "media_type",
                    models.CharField(default="application/octet-stream", max_length=255),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("encoding", models.CharField(blank=True, max_length=16)),
                ("newline", models.CharField(blank=True, max_length=1)),
                ("lines", models.PositiveBigIntegerField(null=True)),
                (
                    "line_index",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="artifacts",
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
                (
                    "task",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="artifacts",
                        to="execution.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TaskEvent",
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
                ("number", models.PositiveIntegerField()),
                ("state_version", models.PositiveIntegerField()),
                (
                    "act",
                    models.CharField(
                        choices=[
                            ("created", "Created"),
                            ("updated", "Updated"),
                            ("transition", "Transition"),
                            ("answered", "Answered"),
                            ("operation", "Operation"),
                        ],
                        max_length=16,
                    ),
                ),
                ("assigned", agents.core.columns.ExactJSON(default=dict)),
                ("merged", agents.core.columns.ExactJSON(default=dict)),
                ("reason", models.TextField(blank=True)),
                ("outcome", models.CharField(blank=True, max_length=16)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "operation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="execution.operation",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="execution.task",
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
            name="Upload",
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
                ("subject_name", models.CharField(blank=True, max_length=512)),
                ("task_name", models.CharField(blank=True, max_length=512)),
                ("thread_name", models.CharField(blank=True, max_length=512)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("abandoned", models.BooleanField(default=False)),
                ("erasure_id", models.UUIDField(null=True)),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Check",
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
                ("action", models.CharField(max_length=512)),
                ("url", models.CharField(max_length=2000)),
                (
                    "header_names",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=100), default=list, size=None
                    ),
                ),
                ("sealed_headers", models.BinaryField()),
                ("found_field", models.CharField(max_length=512)),
                ("version_field", models.CharField(blank=True, max_length=512)),
                ("in_flight_seconds", models.PositiveIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "action"), name="check_action")
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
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
                ("attempt", models.PositiveSmallIntegerField()),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("found", "Found"),
                            ("not_found", "Not Found"),
                            ("error", "Error"),
                        ],
                        max_length=16,
                    ),
                ),
                ("error", models.CharField(blank=True, max_length=40)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("in_flight_until", models.DateTimeField(null=True)),
                ("settled", models.BooleanField(default=False)),
                ("at", models.DateTimeField()),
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
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="execution.operation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("result__in", ["found", "not_found", "error"])),
                        name="finding_result",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Decision",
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
                (
                    "ruling",
                    models.CharField(
                        choices=[
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("retry_allowed", "Retry Allowed"),
                            ("retry_refused", "Retry Refused"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField()),
                ("version", models.PositiveIntegerField()),
                ("receipt", agents.core.columns.ExactJSON(null=True)),
                ("at", models.DateTimeField()),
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
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="execution.operation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "ruling__in",
                                ["succeeded", "failed", "retry_allowed", "retry_refused"],
                            )
                        ),
                        name="decision_ruling",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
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
                ("number", models.PositiveSmallIntegerField()),
                ("token_hash", models.CharField(max_length=64)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "Under way"),
                            ("succeeded", "Happened"),
                            ("failed", "Did not happen"),
                            ("unknown", "Unknown"),
                            ("conflict", "Conflict"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("lease", models.DurationField()),
                ("lease_ends_at", models.DateTimeField()),
                ("lapsed", models.BooleanField(default=False)),
                ("heartbeats", models.PositiveIntegerField(default=0)),
                ("last_heard_at", models.DateTimeField()),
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
                    "operation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="execution.operation",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("outcome", "pending")),
                        fields=["lease_ends_at"],
                        name="attempt_live",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("operation", "number"), name="attempt_number"),
                    models.UniqueConstraint(
                        condition=models.Q(("outcome", "pending")),
                        fields=("operation",),
                        name="one_live_attempt",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "outcome__in",
                                ["pending", "succeeded", "failed", "unknown", "conflict"],
                            )
                        ),
                        name="attempt_outcome",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["workspace", "id"], name="task_by_age"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["workspace", "status", "id"], name="task_by_status"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["workspace", "thread_name"], name="task_by_thread"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("asked_at__isnull", False)),
                fields=["workspace", "asked_at"],
                name="task_asking",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="task_hidden",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                condition=models.Q(("erasure_id", None)),
                fields=("workspace", "name"),
                name="task_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["queued", "running", "waiting", "completed", "failed", "cancelled"],
                    )
                ),
                name="task_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("status", "waiting"), ("waits_for__in", ["operation", "person", "other"])
                    ),
                    models.Q(models.Q(("status", "waiting"), _negated=True), ("waits_for", "")),
                    _connector="OR",
                ),
                name="only_waiting_tasks_wait",
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(fields=["workspace", "id"], name="operation_by_age"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(fields=["workspace", "outcome", "id"], name="operation_by_outcome"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(fields=["workspace", "thread_name"], name="operation_by_thread"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(fields=["fingerprint", "outcome"], name="operation_by_intent"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("asked_at__isnull", False)),
                fields=["workspace", "asked_at"],
                name="operation_asking",
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("next_check_at__isnull", False)),
                fields=["next_check_at"],
                name="operation_to_check",
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="operation_hidden",
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("erasure_id", None)),
                fields=("workspace", "name"),
                name="operation_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("outcome__in", ["pending", "succeeded", "failed", "unknown", "conflict"])
                ),
                name="operation_outcome",
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("retry_allowed", False), ("outcome", "failed"), _connector="OR"
                ),
                name="only_failures_are_retried",
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("outcome__in", ["succeeded", "failed"]),
                        ("settled_by__in", ["receipt", "check", "decision"]),
                    ),
                    models.Q(
                        models.Q(("outcome__in", ["succeeded", "failed"]), _negated=True),
                        ("settled_by", ""),
                    ),
                    _connector="OR",
                ),
                name="definite_outcomes_have_grounds",
            ),
        ),
        migrations.AddIndex(
            model_name="artifact",
            index=models.Index(fields=["workspace", "id"], name="artifact_by_age"),
        ),
        migrations.AddIndex(
            model_name="artifact",
            index=models.Index(fields=["workspace", "thread_name"], name="artifact_by_thread"),
        ),
        migrations.AddIndex(
            model_name="artifact",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="artifact_hidden",
            ),
        ),
        migrations.AddConstraint(
            model_name="taskevent",
            constraint=models.UniqueConstraint(fields=("task", "number"), name="task_event_number"),
        ),
        migrations.AddConstraint(
            model_name="taskevent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("act__in", ["created", "updated", "transition", "answered", "operation"])
                ),
                name="task_event_act",
            ),
        ),
    ]
