import django.contrib.postgres.indexes
import django.db.models.functions.comparison
import django.db.models.functions.text
from django.contrib.postgres.operations import RemoveIndexConcurrently
from django.db import migrations, models

from agents.core.indexing import BuildIndex


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("core", "0002_trigrams"),
        ("access", "0006_list_indexes"),
        ("memory", "0006_unsure_disputes"),
    ]

    operations = [
        BuildIndex(
            model_name="record",
            index=models.Index(
                fields=["workspace", "id", "valid_from", "created_at"], name="record_in_order"
            ),
        ),
        BuildIndex(
            model_name="record",
            index=models.Index(
                fields=["workspace", "evidence_kind", "kind"], name="record_by_kind"
            ),
        ),
        BuildIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("key__gt", "")),
                fields=["workspace", "key"],
                name="record_by_key",
            ),
        ),
        BuildIndex(
            model_name="record",
            index=models.Index(fields=["subject", "pinned", "id"], name="record_by_subject"),
        ),
        BuildIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("pinned", True)), fields=["workspace"], name="record_pinned"
            ),
        ),
        BuildIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=["workspace", "external_id"],
                name="record_by_external_id",
            ),
        ),
        BuildIndex(
            model_name="record",
            index=models.Index(
                models.F("workspace"),
                django.db.models.functions.comparison.Coalesce(
                    "review_after",
                    models.Func(
                        django.db.models.functions.comparison.Greatest(
                            "asserted_at", "decided_at", "corrected_at"
                        ),
                        template="timezone('UTC', timezone('UTC', %(expressions)s) + interval '365 days')",
                    ),
                ),
                models.Func(
                    models.F("valid_to"),
                    output_field=models.DateTimeField(),
                    template="coalesce(%(expressions)s, 'infinity')",
                ),
                condition=models.Q(
                    models.Q(
                        ("review_after__isnull", False),
                        models.Q(
                            ("is_document", False),
                            (
                                "key__iregex",
                                "^((user|profile|current)[ ._/-]?)*(home|home[ ._/-]?city|city|country|location|address|home[ ._/-]?address|residence|lives[ ._/-]?in|time[ ._/-]?zone|phone|phone[ ._/-]?number|age|employer|company|work|work[ ._/-]?place|works[ ._/-]?at|school|university|role|job|job[ ._/-]?title|occupation|profession|position|team|manager|город|адрес|телефон|возраст|работа|работодатель|должность|профессия)$",
                            ),
                            ("kind", "semantic"),
                            models.Q(("key", ""), _negated=True),
                        ),
                        _connector="OR",
                    ),
                    ("standing__in", ["accepted", "rival"]),
                ),
                name="record_to_review",
            ),
        ),
        BuildIndex(
            model_name="record",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("statement"), "gin_trgm_ops"
                ),
                name="record_substrings",
            ),
        ),
        RemoveIndexConcurrently(
            model_name="record",
            name="record_by_age",
        ),
        RemoveIndexConcurrently(
            model_name="record",
            name="record_review_date",
        ),
        RemoveIndexConcurrently(
            model_name="record",
            name="record_ageing",
        ),
    ]
