"""What the memory routes take."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.core import limits
from agents.core.fields import (
    BoundedJSON,
    BoundedList,
    BoundedText,
    Instant,
    Name,
    Paging,
    Scope,
    Strict,
)
from agents.memory.claims import Citation, Source
from agents.memory.disputes import DECISIONS
from agents.memory.reading import ANY_STATUS
from agents.memory.vocabulary import EvidenceKind, Kind, Status

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
)
class Steps(BoundedJSON):
    def to_internal_value(self, data: Any) -> Any:
        if not all(isinstance(item, str) for item in (data if isinstance(data, list) else [data])):
            raise serializers.ValidationError("Expected text, or a list of texts.")
        return super().to_internal_value(data)


@extend_schema_field({"type": "object", "additionalProperties": {}})
class JSONObject(BoundedJSON):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object.")
        return super().to_internal_value(data)


class NewEvidence(Strict):
    """A message, by `thread_id` and `message_id`, or anything else, by `ref`."""

    thread_id = Name(**OPTIONAL)
    message_id = Name(**OPTIONAL)
    ref = Name(max_length=limits.REFERENCE_CHARS, **OPTIONAL)
    quote = Name(max_length=limits.STATEMENT_CHARS, allow_blank=True, **OPTIONAL)

    def validate(self, attrs: dict[str, Any]) -> Citation:
        given = {name: value for name, value in attrs.items() if value}
        if not given or ("thread_id" in given) != ("message_id" in given):
            raise serializers.ValidationError("Give thread_id with message_id, a ref, or a quote.")
        return Citation(**given)


class NewSource(Strict):
    id = serializers.UUIDField()
    version = serializers.IntegerField(min_value=1, required=False)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(data if isinstance(data, Mapping) else {"id": data})

    def validate(self, attrs: dict[str, Any]) -> Source:
        return Source(**attrs)


def _value_of_any_record() -> BoundedJSON:
    """The use case holds a record that is no store item to the lower limit."""
    return BoundedJSON(max_bytes=limits.STORE_VALUE_BYTES, **OPTIONAL)


class Versioned(Strict):
    version = serializers.IntegerField(min_value=1, help_text="The version that you read.")


class RecordFields(Strict):
    server_sets = ("id", "version", "status", "recorded_at", "created_at", "superseded_by")

    statement = BoundedText(max_length=limits.STATEMENT_CHARS, trim_whitespace=False)
    kind = serializers.ChoiceField(Kind.values, required=False)
    scope = Scope(**OPTIONAL)
    key = Name(allow_blank=True, **OPTIONAL)
    value = BoundedJSON(**OPTIONAL)
    evidence_kind = serializers.ChoiceField(
        [kind for kind in EvidenceKind.values if kind != EvidenceKind.HUMAN_EDIT],
        error_messages={
            "invalid_choice": "Use explicit_user_statement, tool_result, imported, agent_claim or "
            "inferred. Only the server sets human_edit."
        },
        **OPTIONAL,
    )
    evidence_ref = Name(
        max_length=limits.REFERENCE_CHARS,
        allow_blank=True,
        help_text="`THREAD/MESSAGE`, split at the last slash, or any other reference.",
        **OPTIONAL,
    )
    evidence = BoundedList(child=NewEvidence(), max_length=limits.LIST_ITEMS, **OPTIONAL)
    derived_from = BoundedList(child=NewSource(), max_length=limits.LIST_ITEMS, **OPTIONAL)
    confidence = serializers.FloatField(min_value=0, max_value=1, **OPTIONAL)
    valid_from = Instant(help_text="Default: when it was said.", **OPTIONAL)
    valid_to = Instant(**OPTIONAL)
    review_after = Instant(**OPTIONAL)
    pinned = serializers.BooleanField(required=False)
    metadata = JSONObject(**OPTIONAL)
    preconditions = Steps(**OPTIONAL)
    pitfalls = Steps(**OPTIONAL)
    verification = Steps(**OPTIONAL)


class ClaimFields(RecordFields):
    subject_id = Name(
        help_text="Left out: the key's subject, or the cited thread's. Null: shared.", **OPTIONAL
    )
    external_id = Name(help_text="Your own id for it, unique per subject.", **OPTIONAL)
    propose = serializers.BooleanField(required=False, help_text="Wait for a person's approval.")


class NewMemory(ClaimFields):
    example = {"subject_id": "alice", "statement": "Likes it short", "evidence_ref": "chat-1/m1"}

    supersedes = serializers.UUIDField(help_text="The record that this replaces.", **OPTIONAL)
    compare = serializers.BooleanField(
        help_text="Merge a repeat in other words, and replace or dispute what this contradicts.",
        **OPTIONAL,
    )


class Succession(Versioned, ClaimFields):
    example = {"version": 1, "statement": "Now wants the details"}

    value = _value_of_any_record()


class MemoryCorrection(Versioned, RecordFields):
    example = {"version": 1, "statement": "Prefers short answers"}

    statement = BoundedText(
        max_length=limits.STATEMENT_CHARS, trim_whitespace=False, required=False
    )
    value = _value_of_any_record()


class Confirmation(Versioned):
    review_after = Instant(help_text="Default: a year from now.", **OPTIONAL)


class Expiry(Versioned):
    valid_to = Instant(help_text="Default: now.", **OPTIONAL)


class MemoryFilter(Paging):
    subject_id = Name(source="subject", required=False)
    shared = serializers.BooleanField(
        required=False, help_text="Records that the workspace shares."
    )
    scope = Scope(required=False, help_text="The records that apply in this scope.")
    kind = serializers.ChoiceField(Kind.values, required=False)
    key = Name(required=False)
    external_id = Name(required=False)
    evidence_kind = serializers.ChoiceField(EvidenceKind.values, required=False)
    pinned = serializers.BooleanField(required=False)
    q = BoundedText(source="words", max_length=limits.QUERY_CHARS, required=False)
    status = serializers.ChoiceField([*Status.values, ANY_STATUS], required=False)
    valid_at = Instant(required=False, help_text="What held at this time.")
    known_at = Instant(required=False, help_text="What was believed at this time.")


class ProfileFilter(Strict):
    subject_id = Name(source="subject", required=False)
    scope = Scope(required=False)


class DisputeFilter(Paging):
    subject_id = Name(source="subject", required=False)
    status = serializers.ChoiceField(["open", "closed", ANY_STATUS], default="open")


class Resolution(Strict):
    decision = serializers.ChoiceField(
        list(DECISIONS),
        help_text="Keep the held record, accept the challenge or, if it is `unsure`, keep both.",
    )
    version = serializers.IntegerField(
        min_value=1, required=False, help_text="The dispute's version, as you read it."
    )
