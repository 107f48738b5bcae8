import django.contrib.postgres.constraints
import django.contrib.postgres.fields
import django.contrib.postgres.fields.ranges
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.constraints
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
from django.db import migrations, models

import agents.core.ids
import agents.core.keywords


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_extensions"),
        ("access", "0001_initial"),
        ("threads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Record",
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
                ("version", models.PositiveIntegerField(default=1)),
                ("recorded_at", models.DateTimeField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("semantic", "Fact"),
                            ("episodic", "Event"),
                            ("procedural", "Procedure"),
                        ],
                        default="semantic",
                        max_length=16,
                    ),
                ),
                ("scope", models.CharField(blank=True, max_length=512)),
                ("statement", models.TextField()),
                ("key", models.CharField(blank=True, max_length=512)),
                ("value", models.JSONField(null=True)),
                ("preconditions", models.JSONField(null=True)),
                ("pitfalls", models.JSONField(null=True)),
                ("verification", models.JSONField(null=True)),
                ("fingerprint", models.UUIDField()),
                ("wording", models.UUIDField()),
                (
                    "evidence_kind",
                    models.CharField(
                        choices=[
                            ("human_edit", "Written by a person"),
                            ("explicit_user_statement", "Said by the user"),
                            ("tool_result", "Reported by a tool"),
                            ("imported", "Imported"),
                            ("agent_claim", "Noted by the agent"),
                            ("inferred", "Inferred by the agent"),
                        ],
                        max_length=32,
                    ),
                ),
                ("confidence", models.FloatField(null=True)),
                (
                    "source_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "source_versions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(), default=list, size=None
                    ),
                ),
                ("valid_from", models.DateTimeField()),
                ("ends_at", models.DateTimeField(null=True)),
                ("valid_to", models.DateTimeField(null=True)),
                ("superseded_by", models.UUIDField(null=True)),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("suspended", "Suspended"),
                            ("rival", "Rival"),
                            ("proposed", "Proposed"),
                            ("retracted", "Retracted"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "review_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("source_changed", "What this was based on has changed."),
                            ("successor_erased", "The value that replaced this one was erased."),
                        ],
                        max_length=32,
                    ),
                ),
                ("review_after", models.DateTimeField(null=True)),
                ("decided_at", models.DateTimeField(null=True)),
                ("pinned", models.BooleanField(default=False)),
                ("metadata", models.JSONField(default=dict)),
                ("external_id", models.CharField(blank=True, max_length=512)),
                ("line", models.UUIDField()),
                ("asserted_at", models.DateTimeField()),
                ("corrected_at", models.DateTimeField(null=True)),
                (
                    "copy_of",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                ("created_at", models.DateTimeField()),
                (
                    "keywords",
                    models.GeneratedField(
                        db_persist=True,
                        expression=agents.core.keywords.KeywordVector(
                            models.Func(
                                models.F("statement"),
                                models.Func(
                                    models.F("key"),
                                    models.Value("_."),
                                    models.Value("  "),
                                    function="translate",
                                ),
                                django.db.models.functions.comparison.Coalesce(
                                    django.db.models.functions.text.Left(
                                        django.db.models.functions.comparison.Cast(
                                            "value", models.TextField()
                                        ),
                                        65536,
                                    ),
                                    models.Value(""),
                                    output_field=models.TextField(),
                                ),
                                arg_joiner=" || ' ' || ",
                                output_field=models.TextField(),
                                template="(%(expressions)s)",
                            )
                        ),
                        output_field=django.contrib.postgres.search.SearchVectorField(),
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="records",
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
            name="Evidence",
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
                ("identity", models.UUIDField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("human_edit", "Written by a person"),
                            ("explicit_user_statement", "Said by the user"),
                            ("tool_result", "Reported by a tool"),
                            ("imported", "Imported"),
                            ("agent_claim", "Noted by the agent"),
                            ("inferred", "Inferred by the agent"),
                        ],
                        max_length=32,
                    ),
                ),
                ("ref", models.CharField(blank=True, max_length=1025)),
                ("thread_name", models.CharField(blank=True, max_length=512)),
                ("message_name", models.CharField(blank=True, max_length=512)),
                ("quote", models.TextField(blank=True)),
                ("verified", models.BooleanField(default=False)),
                ("cited_by_bound_actor", models.BooleanField(default=False)),
                ("statement", models.TextField()),
                ("fingerprint", models.UUIDField()),
                ("external_id", models.CharField(blank=True, max_length=512)),
                ("holds_from", models.DateTimeField()),
                ("said_at", models.DateTimeField()),
                ("recorded_at", models.DateTimeField()),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evidence",
                        to="threads.message",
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
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evidence",
                        to="memory.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dispute",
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
                    "request",
                    models.CharField(
                        choices=[
                            ("write", "Write"),
                            ("correct", "Correct"),
                            ("expire", "Expire"),
                            ("retract", "Retract"),
                            ("restore", "Restore"),
                        ],
                        max_length=16,
                    ),
                ),
                ("effective_at", models.DateTimeField(null=True)),
                (
                    "ground",
                    models.CharField(
                        choices=[
                            ("weaker_evidence", "The new claim comes from a less reliable source."),
                            ("persons_decision", "The agent disagrees with an earlier decision."),
                        ],
                        max_length=32,
                    ),
                ),
                ("opened_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("kept", "Kept"), ("accepted", "Accepted"), ("lapsed", "Lapsed")],
                        max_length=16,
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
                    "challenger",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="challenges",
                        to="memory.record",
                    ),
                ),
                (
                    "held",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="disputes",
                        to="memory.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Version",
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
                ("version", models.PositiveIntegerField(default=1)),
                ("recorded_at", models.DateTimeField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("semantic", "Fact"),
                            ("episodic", "Event"),
                            ("procedural", "Procedure"),
                        ],
                        default="semantic",
                        max_length=16,
                    ),
                ),
                ("scope", models.CharField(blank=True, max_length=512)),
                ("statement", models.TextField()),
                ("key", models.CharField(blank=True, max_length=512)),
                ("value", models.JSONField(null=True)),
                ("preconditions", models.JSONField(null=True)),
                ("pitfalls", models.JSONField(null=True)),
                ("verification", models.JSONField(null=True)),
                ("fingerprint", models.UUIDField()),
                ("wording", models.UUIDField()),
                (
                    "evidence_kind",
                    models.CharField(
                        choices=[
                            ("human_edit", "Written by a person"),
                            ("explicit_user_statement", "Said by the user"),
                            ("tool_result", "Reported by a tool"),
                            ("imported", "Imported"),
                            ("agent_claim", "Noted by the agent"),
                            ("inferred", "Inferred by the agent"),
                        ],
                        max_length=32,
                    ),
                ),
                ("confidence", models.FloatField(null=True)),
                (
                    "source_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "source_versions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(), default=list, size=None
                    ),
                ),
                ("valid_from", models.DateTimeField()),
                ("ends_at", models.DateTimeField(null=True)),
                ("valid_to", models.DateTimeField(null=True)),
                ("superseded_by", models.UUIDField(null=True)),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("suspended", "Suspended"),
                            ("rival", "Rival"),
                            ("proposed", "Proposed"),
                            ("retracted", "Retracted"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "review_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("source_changed", "What this was based on has changed."),
                            ("successor_erased", "The value that replaced this one was erased."),
                        ],
                        max_length=32,
                    ),
                ),
                ("review_after", models.DateTimeField(null=True)),
                ("decided_at", models.DateTimeField(null=True)),
                ("pinned", models.BooleanField(default=False)),
                ("metadata", models.JSONField(default=dict)),
                (
                    "act",
                    models.CharField(
                        choices=[
                            ("create", "Recorded"),
                            ("confirm", "Confirmed"),
                            ("correct", "Corrected"),
                            ("expire", "Taken out of use"),
                            ("retract", "Marked as never true"),
                            ("restore", "Restored"),
                            ("annotate", "Details changed"),
                            ("repeat", "Stated again"),
                            ("supersede", "Replaced by a newer value"),
                            ("resume", "Its replacement was withdrawn"),
                            ("suspend", "Sent to review"),
                            ("dismiss", "Set aside"),
                            ("merge", "Merged"),
                            ("undo", "The last change was undone"),
                            ("redact", "A source was erased"),
                        ],
                        max_length=16,
                    ),
                ),
                ("redacted", models.BooleanField(default=False)),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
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
            model_name="record",
            index=models.Index(fields=["workspace", "id"], name="record_by_age"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["subject", "fingerprint"], name="record_by_claim"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["subject", "wording"], name="record_by_wording"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["line", "valid_from"], name="record_by_line"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("decided_at__isnull", False)),
                fields=["subject"],
                name="record_decided",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("standing__in", ["suspended", "proposed"])),
                fields=["workspace"],
                name="record_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("review_after__isnull", False)),
                fields=["workspace", "review_after"],
                name="record_review_date",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("superseded_by__isnull", False)),
                fields=["superseded_by"],
                name="record_by_successor",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("standing", "rival")), fields=["line"], name="record_rivals"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["source_ids"], name="record_by_source"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["copy_of"], name="record_by_original"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["keywords"], name="record_keywords"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("erasure_id__isnull", False)),
                fields=["erasure_id"],
                name="record_hidden",
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["semantic", "episodic", "procedural"])),
                name="record_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "evidence_kind__in",
                        [
                            "human_edit",
                            "explicit_user_statement",
                            "tool_result",
                            "imported",
                            "agent_claim",
                            "inferred",
                        ],
                    )
                ),
                name="record_evidence_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("standing__in", ["accepted", "suspended", "rival", "proposed", "retracted"])
                ),
                name="record_standing",
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence__range", (0, 1))), name="record_confidence"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(("valid_to__gte", models.F("valid_from"))), name="record_period"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=django.contrib.postgres.constraints.ExclusionConstraint(
                condition=models.Q(
                    ("erasure_id", None), ("standing__in", ["accepted", "suspended"])
                ),
                deferrable=django.db.models.constraints.Deferrable["DEFERRED"],
                expressions=[
                    ("line", "="),
                    (
                        models.Func(
                            models.F("valid_from"),
                            models.F("valid_to"),
                            function="tstzrange",
                            output_field=django.contrib.postgres.fields.ranges.DateTimeRangeField(),
                        ),
                        "&&",
                    ),
                ],
                name="one_value_at_a_time",
            ),
        ),
        migrations.AddIndex(
            model_name="evidence",
            index=models.Index(
                condition=models.Q(("message", None), models.Q(("thread_name", ""), _negated=True)),
                fields=["workspace", "thread_name"],
                name="evidence_unlinked",
            ),
        ),
        migrations.AddIndex(
            model_name="evidence",
            index=models.Index(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=["workspace", "external_id"],
                name="evidence_by_external_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(fields=("record", "identity"), name="one_occasion"),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("verified", False), models.Q(("message", None), _negated=True), _connector="OR"
                ),
                name="verified_by_a_message",
            ),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(fields=["workspace", "id"], name="dispute_by_age"),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["workspace"], name="dispute_open"
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("request__in", ["write", "correct", "expire", "retract", "restore"])
                ),
                name="dispute_request",
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("closed_at", None), ("verdict", "")),
                    models.Q(
                        ("closed_at__isnull", False),
                        ("verdict__in", ["kept", "accepted", "lapsed"]),
                    ),
                    _connector="OR",
                ),
                name="closed_with_a_verdict",
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("challenger", None), _negated=True),
                    models.Q(("request__in", ["write", "correct"]), _negated=True),
                    _connector="OR",
                ),
                name="writes_have_a_challenger",
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)),
                fields=("challenger",),
                name="one_open_challenge",
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("actor_type__in", ["person", "link"])),
                fields=["recorded_at"],
                name="version_by_a_person",
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(fields=["fingerprint"], name="version_by_claim"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(fields=["wording"], name="version_by_wording"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["source_ids"], name="version_by_source"
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("superseded_by__isnull", False)),
                fields=["superseded_by"],
                name="version_by_successor",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("record", "version"), name="one_version"),
        ),
    ]
