"""What the memory routes give."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.access.shapes import Party, SubjectName
from agents.core.fields import Instant, Name, OrNull, Scope, Shape
from agents.memory import models, vocabulary
from agents.memory.inputs import JSONObject, Steps
from agents.memory.reconcile import Outcome
from agents.memory.status import status_of


class Source(Shape):
    id = serializers.UUIDField()
    version = serializers.IntegerField()


@extend_schema_field(Source(many=True))
class DerivedFrom(serializers.ReadOnlyField):
    def to_representation(self, value: models.Snapshot) -> list[dict[str, Any]]:
        pairs = zip(value.source_ids, value.source_versions, strict=True)
        return [{"id": str(id), "version": version} for id, version in pairs]


class Snapshot(Shape):
    version = serializers.IntegerField()
    kind = serializers.ChoiceField(vocabulary.Kind.values)
    scope = Scope()
    statement = serializers.CharField()
    key = OrNull()
    value = serializers.JSONField(allow_null=True)
    corrected_fields = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="Of a store item: the paths in `value` that a person set.",
    )
    evidence_kind = serializers.ChoiceField(vocabulary.EvidenceKind.values)
    confidence = serializers.FloatField(allow_null=True)
    valid_from = Instant()
    valid_to = Instant(allow_null=True)
    recorded_at = Instant(help_text="When this version was made.")
    decided_at = Instant(allow_null=True, help_text="When a person last decided on it.")
    superseded_by = serializers.UUIDField(allow_null=True)
    derived_from = DerivedFrom(source="*")
    pinned = serializers.BooleanField()
    review_after = Instant(allow_null=True)
    review_reason = OrNull(help_text="`source_changed` or `successor_erased`.")
    metadata = JSONObject()
    preconditions = Steps(allow_null=True)
    pitfalls = Steps(allow_null=True)
    verification = Steps(allow_null=True)


class Version(Snapshot):
    id = serializers.UUIDField(source="record_id")
    status = serializers.SerializerMethodField(help_text="When the version was made.")
    act = serializers.ChoiceField(vocabulary.Act.values)
    actor = Party(source="*")
    redacted = serializers.BooleanField(help_text="Its words came from something since erased.")

    def get_status(self, version: models.Version) -> str:
        return status_of(version, version.recorded_at)


class Evidence(Shape):
    kind = serializers.ChoiceField(vocabulary.EvidenceKind.values)
    thread_id = OrNull(source="thread_name")
    message_id = OrNull(source="message_name")
    ref = OrNull()
    quote = OrNull()
    verified = serializers.BooleanField(help_text="The message is stored, and holds the quote.")
    said_at = Instant()


class Rival(Shape):
    id = serializers.UUIDField()
    statement = serializers.CharField()
    value = serializers.JSONField(allow_null=True)
    evidence_kind = serializers.ChoiceField(vocabulary.EvidenceKind.values)


class Rivalry(Shape):
    id = serializers.UUIDField(source="dispute.id")
    role = serializers.ChoiceField(["held", "challenger"], help_text="This record's side.")
    request = serializers.ChoiceField(vocabulary.Request.values, source="dispute.request")
    rival = Rival(allow_null=True)


class StoreLocation(Shape):
    namespace = serializers.ListField(child=serializers.CharField())
    key = serializers.CharField()


class Memory(Snapshot):
    """A record with its status, evidence and open disputes."""

    id = serializers.UUIDField()
    external_id = OrNull()
    subject_id = SubjectName()
    created_at = Instant()

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, field in fields.items():
            field.source = "record" if field.source == "*" else f"record.{field.source or name}"
        return {
            "id": fields.pop("id"),
            "status": serializers.ChoiceField(vocabulary.Status.values),
            "subject_id": fields.pop("subject_id"),
            **fields,
            "supersedes": serializers.UUIDField(allow_null=True),
            "evidence_ref": serializers.CharField(allow_null=True),
            "evidence": Evidence(many=True),
            "disputes": Rivalry(many=True, source="rivalries"),
            "store_item": StoreLocation(source="location", allow_null=True),
        }


class WrittenMemory(Memory):
    def get_fields(self) -> dict[str, Any]:
        outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
        return {"outcome": outcome, **super().get_fields()}


class ProfileValue(Shape):
    value = serializers.JSONField()
    memory_id = serializers.UUIDField(source="record.id")
    scope = Name(source="record.scope")
    disputed = serializers.BooleanField()


class Profile(Shape):
    values = serializers.DictField(child=ProfileValue())


class Dispute(Shape):
    id = serializers.UUIDField(source="dispute.id")
    version = serializers.IntegerField(
        source="dispute.version", help_text="Grows whenever either side changes."
    )
    status = serializers.ChoiceField(["open", "closed"])
    subject_id = SubjectName(source="held.record.subject.name")
    request = serializers.ChoiceField(vocabulary.Request.values, source="dispute.request")
    ground = serializers.ChoiceField(vocabulary.Ground.values, source="dispute.ground")
    held = Memory()
    challenger = Memory(allow_null=True)
    cause = Memory(allow_null=True, help_text="A record in force that seems to end the held one.")
    effective_at = Instant(source="dispute.effective_at", allow_null=True)
    opened_by = Party(source="dispute")
    opened_at = Instant(source="dispute.opened_at")
    closed_at = Instant(source="dispute.closed_at", allow_null=True)
    verdict = OrNull(source="dispute.verdict", help_text="`kept`, `accepted`, `both` or `lapsed`.")
