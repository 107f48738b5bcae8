"""The building blocks of the API's serializers."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.utils.dateparse import parse_datetime
from rest_framework import serializers

from agents.core import limits, scopes
from agents.core.ids import canonical_json

Shape = serializers.Serializer[Any]


class Strict(Shape):
    """Input in which an unknown field is an error, so that a typo is never ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [n for n in data if n not in self.fields]):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError(
                {name: [f"Unknown field. Known here: {known}."] for name in unknown[:20]}
            )
        return super().to_internal_value(data)


class Name(serializers.CharField):
    """A name that the caller chose. It is kept exactly, spaces included."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("max_length", limits.NAME_CHARS)
        super().__init__(trim_whitespace=False, **options)


class Scope(Name):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return scopes.normalise(super().to_internal_value(data))


class Instant(serializers.DateTimeField):
    """An ISO 8601 date or time. Without a zone it is UTC."""

    def to_internal_value(self, value: Any) -> datetime:
        try:
            # An unescaped plus in a query string arrives as a space.
            parsed = parse_datetime(value.replace(" ", "+") if "T" in value else value)
            if parsed is not None:
                moment = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
                if 1 < moment.year < 9999:  # Stay showable in every time zone.
                    return moment
        except (AttributeError, TypeError, ValueError, OverflowError):
            pass
        raise serializers.ValidationError(
            "Use an ISO 8601 date or time in the years 2 to 9998, such as 2026-03-01T10:00:00Z."
        )


class BoundedJSON(serializers.JSONField):
    def __init__(
        self, *, max_bytes: int = limits.VALUE_BYTES, of: type = object, **options: Any
    ) -> None:
        super().__init__(**options)
        self.max_bytes = max_bytes
        self.of = of

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, self.of):
            raise serializers.ValidationError(
                "Expected an object." if self.of is dict else "Expected a list."
            )
        if len(canonical_json(data).encode()) > self.max_bytes:
            raise serializers.ValidationError(f"May be {self.max_bytes:,} bytes of JSON at most.")
        return data


class Paging(Strict):
    cursor = serializers.CharField(required=False, max_length=1_000)
    limit = serializers.IntegerField(
        min_value=1, max_value=limits.PAGE_SIZE_MAX, default=limits.PAGE_SIZE
    )


class FieldProblem(Shape):
    field = serializers.CharField()
    message = serializers.CharField()


class Problem(Shape):
    def get_fields(self) -> dict[str, Any]:
        return {
            "code": serializers.CharField(),
            "detail": serializers.CharField(),
            "errors": FieldProblem(many=True),  # As an attribute it would hide Serializer.errors.
        }
