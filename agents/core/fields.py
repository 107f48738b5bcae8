"""The building blocks of the API's serializers."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cache
from typing import Any

from django.utils.dateparse import parse_datetime
from rest_framework import serializers

from agents.core import limits, scopes
from agents.core.ids import canonical_json
from agents.core.responses import field_errors

Shape = serializers.Serializer[Any]


def shown(shape: type[Shape], thing: object) -> dict[str, Any]:
    """`shape(thing).data`, without making all of the shape's fields anew for each answer."""
    return _the_one(shape).to_representation(thing)


def validated(shape: type[Shape], sent: dict[str, Any]) -> dict[str, Any]:
    """Raises DRF's `ValidationError`, which `responses` turns into a refusal."""
    serializer = shape(data=sent)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


@cache
def _the_one(shape: type[Shape]) -> Shape:
    return shape()


class Strict(Shape):
    """Input in which an unknown field is an error, so that a typo is never ignored."""

    server_sets: tuple[str, ...] = ()
    exact: tuple[str, ...] = ()  # fields that are not stored as text, and may hold any JSON
    is_closed = True  # False if the schema must not rule out further fields
    example: dict[str, Any] | None = None  # what the interactive docs offer to send

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [n for n in data if n not in self.fields]):
            raise serializers.ValidationError({name: [self._why(name)] for name in unknown[:20]})
        return super().to_internal_value(data)

    def _why(self, name: str) -> str:
        if name in self.server_sets:
            return "Only the server sets this field."
        if name == "user_id" and "subject_id" in self.fields:
            return "Unknown field. Did you mean subject_id?"
        close = get_close_matches(name[:100], list(self.fields), n=1)
        return f"Unknown field. Did you mean {close[0]}?" if close else "Unknown field."


class BoundedText(serializers.CharField):
    """Checks the length first, since another check goes through the text letter by letter."""

    def run_validators(self, value: Any) -> None:
        if self.max_length is not None and len(value) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        super().run_validators(value)


class Name(BoundedText):
    """A name that the caller chose. It is kept exactly, spaces included."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("max_length", limits.NAME_CHARS)
        super().__init__(trim_whitespace=False, **options)


class Scope(Name):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return scopes.normalise(super().to_internal_value(data))


class OrNull(serializers.CharField):
    """Output for an optional text column, in which "" means that there is none."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return value or None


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
    def __init__(self, *, max_bytes: int = limits.VALUE_BYTES, **options: Any) -> None:
        super().__init__(**options)
        self.max_bytes = max_bytes

    def to_internal_value(self, data: Any) -> Any:
        if len(canonical_json(data).encode()) > self.max_bytes:
            raise serializers.ValidationError(f"May be {self.max_bytes:,} bytes of JSON at most.")
        return data


class AnyJSON(serializers.JSONField):
    """For an `exact` field, which the parser has read already."""

    def to_internal_value(self, data: Any) -> Any:
        return data


class BoundedList(serializers.ListField):
    """Checks the length first. Otherwise millions of items would each be validated, and refused."""

    def run_child_validation(self, data: Any) -> Any:
        if self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return list(_each_validated(self.child, enumerate(data)).values())


class BoundedDict(serializers.DictField):
    def __init__(self, *, max_length: int | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.max_length = max_length

    def run_child_validation(self, data: Any) -> Any:
        if self.max_length is not None and len(data) > self.max_length:
            raise serializers.ValidationError(f"May have {self.max_length:,} entries at most.")
        return _each_validated(self.child, data.items())


def _each_validated(child: Any, items: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Stops once there are more errors than will be shown."""
    valid, wrong, count = {}, {}, 0
    for place, item in items:
        try:
            valid[place] = child.run_validation(item)
        except serializers.ValidationError as error:
            wrong[place] = error.detail
            count += sum(1 for _ in field_errors(error.detail))
            if count >= limits.ERRORS_SHOWN:
                break
    if wrong:
        raise serializers.ValidationError(wrong)
    return valid


class Paging(Strict):
    cursor = BoundedText(required=False, max_length=1_000)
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
