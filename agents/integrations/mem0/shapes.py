"""What Mem0's client sends. An option that is not here is refused by its name."""

import ast
from datetime import UTC, date, datetime, timedelta
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from agents.core import limits
from agents.core.fields import BoundedJSON, BoundedList, BoundedText, Instant, Name, Strict
from agents.core.text import check_storable
from agents.integrations.mem0 import showing, times
from agents.integrations.mem0.changing import VERDICTS, Update
from agents.integrations.mem0.entities import ANY, LABELS, NAMES, STAND_IN, USER
from agents.integrations.mem0.reading import Wanted
from agents.threads.api import NewMessage
from agents.threads.writing import NewMessage as Said


class Options(Strict):
    def _why(self, name: str) -> str:
        if name == "limit" and "top_k" in self.fields:
            return "This option is not supported. Did you mean top_k?"
        return super()._why(name).replace("Unknown field.", "This option is not supported.")


class Fixed(serializers.Field[Any, Any, Any, Any]):
    """An option that is accepted where it asks for what happens anyway."""

    def __init__(self, *accepted: object) -> None:
        super().__init__(required=False)
        self.accepted = accepted

    def to_internal_value(self, data: Any) -> Any:
        if data not in self.accepted:
            raise ValidationError(f"Only {' or '.join(map(repr, self.accepted))} is supported.")
        return data


class Object(BoundedJSON):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValidationError("Expected an object.")
        return super().to_internal_value(data)


class Timestamp(Instant):
    def to_internal_value(self, value: Any) -> datetime:
        if type(value) not in (int, float):
            return super().to_internal_value(value)
        try:
            return super().to_internal_value(datetime.fromtimestamp(value, UTC).isoformat())
        except (ValueError, OverflowError, OSError):
            raise ValidationError("A Unix time is in seconds.") from None


class Day(serializers.DateField):
    def to_internal_value(self, value: Any) -> date:
        day = super().to_internal_value(value)
        if not 1 < day.year < 9998:
            raise ValidationError("Use a date in the years 2 to 9997.")
        return day


class Versioned(Options):
    version = Fixed("v2", "v3")
    output_format = Fixed("v1.1")
    enable_graph = Fixed(False)


class EntityIds(Options):
    user_id = Name(required=False)
    agent_id = Name(required=False, max_length=limits.MEM0_LABEL_CHARS)
    app_id = Name(required=False, max_length=limits.MEM0_LABEL_CHARS)
    run_id = Name(required=False, max_length=limits.MEM0_LABEL_CHARS)


class NamedEntities(EntityIds):
    """The client's typed options put the ids in `filters`."""

    def ids_in(self, attrs: dict[str, Any]) -> dict[str, str]:
        ids = {name: attrs[name] for name in NAMES if name in attrs}
        filters = dict(attrs.get("filters", {}))
        clauses = filters.pop("AND") if isinstance(filters.get("AND"), list) else []
        for clause in (filters, *clauses):
            _join(ids, clause, "filters")
        return ids


def _join(ids: dict[str, str], more: Any, place: str) -> None:
    shape = EntityIds(data=more)
    if not shape.is_valid():
        raise ValidationError({place: shape.errors})
    for name, value in shape.validated_data.items():
        if ids.setdefault(name, value) != value:
            raise ValidationError({place: {name: "This is given twice, with different values."}})


class Mem0Add(NamedEntities, Versioned):
    messages = BoundedList(child=NewMessage(), min_length=1, max_length=limits.MESSAGES_PER_REQUEST)
    filters = Object(required=False)
    metadata = Object(default=dict)
    infer = serializers.BooleanField(default=True)
    async_mode = serializers.BooleanField(default=False)
    timestamp = Timestamp(required=False)
    expiration_date = Day(required=False)
    immutable = Fixed(False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        ids, notes = self.ids_in(attrs), attrs["metadata"]
        # The labels are kept in the metadata, so one that is given there is the label.
        labels = {label: notes[label] for label in LABELS if notes.get(label) is not None}
        _join(ids, labels, "metadata")
        for name, value in ids.items():
            if value == ANY:
                raise ValidationError({name: f"“{ANY}” is a wildcard, and can't be an id."})
        if ids.get(USER, "").startswith(STAND_IN):
            raise ValidationError({USER: f"Names that begin with “{STAND_IN}” are reserved."})
        day = attrs.get("expiration_date")
        return {
            "ids": ids,
            "messages": [_said(sent, attrs.get("timestamp")) for sent in attrs["messages"]],
            "notes": notes,
            "infer": attrs["infer"],
            "ends_at": day and times.end_of(day),
            "async_mode": attrs["async_mode"],
        }


def _said(sent: dict[str, Any], at: datetime | None) -> Said:
    return Said(**{"created_at": at} | {name: v for name, v in sent.items() if v is not None})


class Spelled(serializers.Field[Any, Any, Any, Any]):
    """In a query string, the client sends a dictionary as Python prints it."""

    def to_internal_value(self, data: Any) -> Any:
        if len(data) > limits.MEM0_QUERY_FILTER_CHARS:
            raise ValidationError(f"May have {limits.MEM0_QUERY_FILTER_CHARS:,} characters.")
        try:
            value = ast.literal_eval(data)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = None
        if not isinstance(value, dict) or not _has_text_keys(value):
            raise ValidationError("Expected an object of ids.")
        check_storable(value, "filters")
        return value


def _has_text_keys(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(k, str) and _has_text_keys(v) for k, v in value.items())
    return all(map(_has_text_keys, value)) if isinstance(value, list) else True


class Mem0DeleteAll(NamedEntities):
    filters = Spelled(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (ids := self.ids_in(attrs)):
            raise ValidationError("Give a user_id, an agent_id, an app_id or a run_id.")
        return {"ids": ids}


class Selecting(Versioned):
    filters = Object(default=dict)
    metadata = Object(required=False)
    categories = BoundedList(child=Name(), required=False, max_length=limits.LIST_ITEMS)
    start_date = Instant(required=False)
    end_date = Instant(required=False)
    show_expired = serializers.BooleanField(default=False)
    latest_only = serializers.BooleanField(default=True)

    def get_fields(self) -> dict[str, Any]:
        names = BoundedList(
            child=serializers.ChoiceField(showing.FIELDS),
            required=False,
            max_length=limits.LIST_ITEMS,
        )
        return super().get_fields() | {"fields": names}  # An attribute would hide DRF's own.

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        narrower = {name: attrs[name] for name in ("metadata", "categories") if attrs.get(name)}
        if start := attrs.get("start_date"):
            narrower["created_at"] = {"gte": start.isoformat()}
        if end := attrs.get("end_date"):
            is_whole_day = len(self.initial_data["end_date"]) <= len("2026-03-01")
            last = end + times.DAY - timedelta.resolution if is_whole_day else end
            narrower.setdefault("created_at", {})["lte"] = last.isoformat()
        wanted = Wanted(
            filters=attrs["filters"],
            narrower=narrower,
            show_expired=attrs["show_expired"],
            latest_only=attrs["latest_only"],
            fields=attrs.get("fields"),
        )
        return attrs | {"wanted": wanted}


class Mem0Search(Selecting):
    query = BoundedText(max_length=limits.QUERY_CHARS)
    top_k = serializers.IntegerField(min_value=1, max_value=limits.PAGE_SIZE_MAX, default=10)
    threshold = serializers.FloatField(min_value=0, max_value=1, default=None)
    rerank = serializers.BooleanField(default=False)
    reference_date = Timestamp(default=None)
    keyword_search = Fixed(True)


class Mem0Page(Options):
    page = serializers.IntegerField(min_value=1, max_value=limits.MEM0_PAGES, default=1)
    page_size = serializers.IntegerField(
        min_value=1, max_value=limits.PAGE_SIZE_MAX, default=limits.PAGE_SIZE
    )


class Mem0EventPage(Mem0Page):
    page_size = serializers.IntegerField(min_value=1, max_value=limits.PAGE_SIZE, default=20)


class Mem0Update(Options):
    text = Name(required=False, max_length=limits.STATEMENT_CHARS)
    metadata = Object(required=False)
    expiration_date = Day(required=False, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> Any:
        if not attrs.keys() - {"memory_id"}:
            raise ValidationError("Give text, metadata or expiration_date.")
        return attrs


class Mem0Delete(Options):
    delete_linked = serializers.BooleanField(default=False)


class Mem0Named(Options):
    memory_id = serializers.UUIDField()


class Mem0BatchItem(Mem0Update, Mem0Named):
    def validate(self, attrs: dict[str, Any]) -> Update:
        wanted = super().validate(attrs)
        return Update(wanted.pop("memory_id"), wanted)


class Mem0BatchUpdate(Options):
    memories = BoundedList(child=Mem0BatchItem(), max_length=limits.MEM0_BATCH)


class Mem0BatchDelete(Options):
    memories = BoundedList(child=Mem0Named(), max_length=limits.MEM0_BATCH)


class Mem0Verdict(Mem0Named):
    feedback = serializers.ChoiceField(VERDICTS, allow_null=True, default=None)
    feedback_reason = Name(
        max_length=limits.REASON_CHARS, allow_null=True, allow_blank=True, default=None
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["feedback_reason"] and not attrs["feedback"]:
            raise ValidationError({"feedback_reason": "This goes with `feedback`."})
        return attrs
