"""What the store's routes take and give."""

from datetime import timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.access.shapes import SubjectName
from agents.core import limits
from agents.core.fields import BoundedList, Instant, Name, Shape, Strict, shown
from agents.core.filters import Passes, validated
from agents.integrations.store import ownership
from agents.integrations.store.reading import Found, Get, Listing, Search
from agents.integrations.store.writing import Put
from agents.memory.inputs import OPTIONAL, JSONObject
from agents.memory.reconcile import Outcome

_LARGEST = 2**63 - 1


def _labels(**options: Any) -> BoundedList:
    return BoundedList(child=Name(), max_length=limits.STORE_NAMESPACE_LABELS, **options)


def _several(child: Any, **options: Any) -> BoundedList:
    return BoundedList(child=child, max_length=limits.LIST_ITEMS, **options)


def _operations(child: Strict, **options: Any) -> BoundedList:
    return BoundedList(child=child, max_length=limits.STORE_OPERATIONS, **options)


class StoreGet(Strict):
    namespace = _labels()
    key = Name(allow_blank=True)
    refresh_ttl = serializers.BooleanField(default=True)

    def validate(self, attrs: dict[str, Any]) -> Get:
        return Get(**attrs)


class StoreSearch(Strict):
    prefix = _labels(required=False)
    filter = JSONObject(source="passes", max_bytes=limits.STORE_FILTER_BYTES, **OPTIONAL)
    query = serializers.CharField(
        allow_blank=True, help_text="Ranks the items by keyword. It leaves none out.", **OPTIONAL
    )
    limit = serializers.IntegerField(min_value=0, max_value=_LARGEST, default=10)
    offset = serializers.IntegerField(min_value=0, max_value=_LARGEST, default=0)
    refresh_ttl = serializers.BooleanField(default=True)

    def validate_filter(self, wanted: dict[str, Any] | None) -> Passes | None:
        return validated("record__value", wanted)

    def validate_query(self, query: str | None) -> str | None:
        """Graphs search with the user's whole message, and a long one must not end the run."""
        return query and query[: limits.QUERY_CHARS]

    def validate(self, attrs: dict[str, Any]) -> Search:
        return Search(**attrs)


class StoreListing(Strict):
    prefixes = _several(_labels(), required=False, help_text="All must match. `*` is any label.")
    suffixes = _several(_labels(), required=False)
    max_depth = serializers.IntegerField(min_value=0, **OPTIONAL)
    limit = serializers.IntegerField(min_value=0, max_value=_LARGEST, default=100)
    offset = serializers.IntegerField(min_value=0, max_value=_LARGEST, default=0)

    def validate(self, attrs: dict[str, Any]) -> Listing:
        return Listing(**attrs)


class StoreRead(Strict):
    example = {"searches": [{"prefix": ["memories", "alice"], "query": "food"}]}

    gets = _operations(StoreGet(), required=False)
    searches = _several(StoreSearch(), required=False)
    listings = _several(StoreListing(), required=False)


class StorePut(Strict):
    namespace = _labels(min_length=1)
    key = Name(allow_blank=True)
    value = JSONObject(
        max_bytes=limits.STORE_VALUE_BYTES, allow_null=True, help_text="Null deletes."
    )
    index = _several(
        Name(),
        source="indexed_fields",
        help_text="The paths that `query` reads. Left out: the whole value.",
        **OPTIONAL,
    )
    ttl = serializers.FloatField(
        min_value=0,
        max_value=limits.STORE_TTL_MAX / timedelta(minutes=1),
        help_text="Minutes to live after the last put or refreshing read.",
        **OPTIONAL,
    )
    subject_id = Name(source="subject", help_text="Left out: by the namespace rule.", **OPTIONAL)

    def validate_ttl(self, minutes: float | None) -> timedelta | None:
        if minutes is not None and not minutes >= 0:  # The text "nan" passes the bounds.
            raise serializers.ValidationError("A valid number is required.")
        return None if minutes is None else timedelta(minutes=minutes)

    def validate(self, attrs: dict[str, Any]) -> Put:
        return Put(**attrs)


class StoreWrite(Strict):
    example = {
        "puts": [{"namespace": ["memories", "alice"], "key": "food", "value": {"text": "Tea"}}]
    }

    puts = _operations(StorePut())
    subject_patterns = _several(
        _labels(),
        help_text='Replaces the default namespace rule, as in `[["acme", "{subject}", "**"]]`.',
        **OPTIONAL,
    )
    user_id = Name(help_text="Whom the run is for. The default rule looks for it.", **OPTIONAL)

    def validate_subject_patterns(self, patterns: list[list[str]] | None) -> object:
        for number, pattern in enumerate(patterns or []):
            if problem := ownership.problem_with(pattern):
                raise serializers.ValidationError({number: problem})  # type: ignore[dict-item]
        return patterns


class StoreItem(Shape):
    namespace = serializers.ListField(source="entry.item.namespace", child=serializers.CharField())
    key = serializers.CharField(source="entry.item.key")
    value = JSONObject(source="entry.record.value")
    created_at = Instant(source="entry.item.created_at")
    updated_at = Instant(source="entry.updated_at")
    score = serializers.FloatField(allow_null=True, help_text="Null with no query or no index.")
    memory_id = serializers.UUIDField(source="entry.record_id")
    subject_id = SubjectName(source="entry.item.subject.name")


@extend_schema_field({"nullable": True, "allOf": [{"$ref": "#/components/schemas/StoreItem"}]})
class ItemOrNull(serializers.ReadOnlyField):
    """In a list, the schema would not show a nested serializer's `allow_null`."""

    def to_representation(self, value: Found) -> object:
        return shown(StoreItem, value)


class StoreAnswers(Shape):
    gets = serializers.ListField(child=ItemOrNull())
    searches = serializers.ListField(child=StoreItem(many=True))
    listings = serializers.ListField(
        child=serializers.ListField(child=serializers.ListField(child=serializers.CharField()))
    )


class StoreOutcome(Shape):
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    memory_id = serializers.UUIDField(allow_null=True)


class StoreOutcomes(Shape):
    puts = StoreOutcome(many=True)
