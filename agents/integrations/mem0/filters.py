"""Mem0's filter language, as a condition on records. What it can't honour, it refuses by name.

No condition here is ever SQL's null, so `NOT` and `ne` give exactly the other records.
"""

from collections.abc import Callable, Collection
from typing import Any
from uuid import UUID

from django.db.models import F, Func, Q, TextField, Value
from django.db.models.functions import Coalesce
from django.db.models.lookups import (
    Contains,
    Exact,
    GreaterThan,
    GreaterThanOrEqual,
    IContains,
    LessThan,
    LessThanOrEqual,
)
from rest_framework.exceptions import ValidationError

from agents.access.actor import Actor
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.fields import Instant
from agents.core.filters import Passes
from agents.core.ids import canonical_json
from agents.integrations.mem0 import entities, metadata, originals, times
from agents.integrations.mem0.entities import ANY, USER

_ORDERINGS = {
    "gt": GreaterThan,
    "gte": GreaterThanOrEqual,
    "lt": LessThan,
    "lte": LessThanOrEqual,
}
_SUBSTRINGS = {"contains": Contains, "icontains": IContains}
_SETS = ("eq", "ne", "in", "nin")
_OPPOSITES = {"ne": "eq", "nin": "in"}
_NOTHING = Q(pk__in=[])

Test = Callable[[str, Any, str], Q]  # from an operator, its operand and their place


class Filter:
    def __init__(self, actor: Actor, written: dict[str, Any], narrower: dict[str, Any]) -> None:
        self._actor = actor
        self._size = 0
        self._users: list[Q] = []
        self._excludes_users = False
        self._negated = False
        self._is_scoped = actor.subject_id is not None
        self.named: set[tuple[str, str]] = set()  # the entities that it asks for

        self.condition = self._clauses(written, "filters") if written else Q()
        self.condition &= Q(*(self._clause(name, item, name) for name, item in narrower.items()))
        if not self._is_scoped:
            detail = "Filter by a user_id, an agent_id, an app_id, a run_id or memory_ids."
            raise Invalid(f"{detail} “*” stands for any id.", field="filters")
        if self._users and not self._excludes_users:
            # "Alice or this agent" must not bring what Bob told the agent into Alice's prompt.
            self.condition &= any_of([*self._users, ~entities.having(actor, USER, None)])

    def _clauses(self, written: Any, place: str) -> Q:
        if not isinstance(written, dict) or not written:
            raise _refusal(place, "Expected an object with at least one condition.")
        return Q(*(self._clause(name, item, f"{place}.{name}") for name, item in written.items()))

    def _clause(self, name: str, wanted: Any, place: str) -> Q:
        if name == "AND":
            return Q(*self._branches(wanted, place))
        if name == "OR":
            return any_of(self._branches(wanted, place))
        if name == "NOT":
            self._negated = not self._negated
            branches = self._branches(wanted, place)
            self._negated = not self._negated
            return ~any_of(branches)
        if name in entities.NAMES:
            return self._entity(name, wanted, place)
        if name in ("created_at", "timestamp", "updated_at"):
            column = F("recorded_at") if name == "updated_at" else times.CREATED_AT
            return self._field(wanted, place, ("eq", "ne", *_ORDERINGS), _time(column))
        if name == "categories":
            return self._field(wanted, place, (*_SETS, "contains"), _category)
        if name == "keywords":
            spelled = wanted if isinstance(wanted, dict) else {"icontains": wanted}
            return self._field(spelled, place, _SUBSTRINGS, _keyword)
        if name == "memory_ids":
            self._is_scoped = True
            return self._field(wanted, place, _SETS, self._memory_id)
        if name == "metadata":
            return self._metadata(wanted, place)
        raise _refusal(
            place,
            "This filter is not supported. Use AND, OR, NOT, user_id, agent_id, app_id, run_id, "
            "created_at, updated_at, timestamp, categories, keywords, memory_ids or metadata.",
        )

    def _branches(self, written: Any, place: str) -> list[Q]:
        if isinstance(written, dict):
            return [self._clauses(written, place)]
        if not isinstance(written, list) or not written:
            raise _refusal(place, "Expected a list with at least one condition.")
        return [self._clauses(item, f"{place}[{n}]") for n, item in enumerate(written)]

    def _field(self, wanted: Any, place: str, operators: Collection[str], test: Test) -> Q:
        """A bare value means `eq`, and a bare list `in`. `test` gets neither `ne` nor `nin`."""
        if not isinstance(wanted, dict):
            wanted = {"in" if isinstance(wanted, list) else "eq": wanted}
        if not wanted:
            raise _refusal(place, "Expected a value or an operator.")
        parts = []
        for operator, operand in wanted.items():
            at = f"{place}.{operator}"
            if operator not in operators:
                raise _refusal(at, f"This operator is not supported. Use {', '.join(operators)}.")
            if operator in ("in", "nin") and not isinstance(operand, list):
                raise _refusal(at, "Expected a list.")
            self._count(len(operand) if operator in ("in", "nin") else 1, at)
            part = test(_OPPOSITES.get(operator, operator), operand, at)
            parts.append(~part if operator in _OPPOSITES else part)
        return Q(*parts)

    def _count(self, values: int, place: str) -> None:
        self._size += max(values, 1)
        if self._size > limits.MEM0_FILTER_VALUES:
            raise _refusal(place, f"A filter may hold {limits.MEM0_FILTER_VALUES} values at most.")

    def _memory_id(self, operator: str, operand: Any, place: str) -> Q:
        try:
            ids = [UUID(_text(id, place)) for id in _operands(operator, operand)]
        except ValueError:
            raise _refusal(place, "A memory's id is a UUID.") from None
        return Q(id__in=list(originals.record_ids(self._actor, ids).values()))

    def _entity(self, name: str, wanted: Any, place: str) -> Q:
        def test(operator: str, operand: Any, at: str) -> Q:
            values = [_id(value, at) for value in _operands(operator, operand)]
            self.named.update((name, value) for value in values)
            return entities.having(self._actor, name, None if ANY in values else values)

        self._is_scoped = True
        condition = self._field(wanted, place, _SETS, test)
        if name == USER:
            self._users.append(condition)
            self._excludes_users |= self._negated
        return condition

    def _metadata(self, wanted: Any, place: str) -> Q:
        if not isinstance(wanted, dict) or not wanted:
            raise _refusal(place, "Expected an object with at least one key.")
        parts = []
        for key, item in wanted.items():
            at = f"{place}.{key}"
            if key in ("eq", "ne", "contains") and isinstance(item, dict):
                part = self._metadata(item, at)
                parts.append(~part if key == "ne" else part)
            else:
                spelled = {"eq": item} if isinstance(item, list) else item
                operators = (*_SETS, *_ORDERINGS, *_SUBSTRINGS)
                parts.append(self._field(spelled, at, operators, _metadata_key(key)))
        return Q(*parts)


def any_of(conditions: Collection[Q]) -> Q:
    return Q(*conditions, _connector=Q.OR) if conditions else _NOTHING


def _time(column: F | Func) -> Test:
    def test(operator: str, operand: Any, place: str) -> Q:
        try:
            moment = Instant().to_internal_value(operand)
        except ValidationError as error:
            raise _refusal(place, str(next(iter(error.detail)))) from None
        lookup = _ORDERINGS.get(operator, Exact)
        return Q(lookup(column, moment))

    return test


def _category(operator: str, operand: Any, place: str) -> Q:
    names = [_text(name, place) for name in _operands(operator, operand)]
    if operator == "contains":
        return metadata.in_category_with(names[0])
    return any_of(
        [metadata.in_category_with("") if n == ANY else metadata.in_category(n) for n in names]
    )


def _keyword(operator: str, operand: Any, place: str) -> Q:
    return Q(**{f"statement__{operator}": _text(operand, place)})


def _metadata_key(key: str) -> Test:
    def test(operator: str, operand: Any, place: str) -> Q:
        if operator in _ORDERINGS:
            if isinstance(operand, bool) or not isinstance(operand, str | int | float):
                raise _refusal(place, "Compare with a number or with text.")
            found = Q(Passes("metadata", {key: {f"${operator}": operand}}))
        elif operator in _SUBSTRINGS:
            found = _holding(key, operator, operand, place)
        else:
            found = any_of([_equal(key, value, place) for value in _operands(operator, operand)])
        return found & ~metadata.TOPIC_IS_OURS if key == metadata.TOPIC else found

    return test


def _equal(key: str, value: Any, place: str) -> Q:
    if value == ANY:
        return ~Q(Passes("metadata", {key: None}))
    if value is None or isinstance(value, dict | list):
        if len(canonical_json(value).encode()) > limits.MEM0_FILTER_JSON_BYTES:
            most = limits.MEM0_FILTER_JSON_BYTES
            raise _refusal(place, f"A list or an object may be {most} bytes of JSON at most.")
        return Q(Passes("metadata", {key: {"$eq": value}}))
    return Q(metadata__contains={key: value})


def _holding(key: str, operator: str, operand: Any, place: str) -> Q:
    """A text holds its substrings, and a list its items."""
    is_list, is_object = Q(metadata__contains={key: []}), Q(metadata__contains={key: {}})
    listed = Q(metadata__contains={key: [operand]})
    if operator == "contains" and not isinstance(operand, str):
        return listed
    text = Func("metadata", Value(key), function="jsonb_extract_path_text")
    or_empty = Coalesce(text, Value(""), output_field=TextField())
    return listed | Q(_SUBSTRINGS[operator](or_empty, _text(operand, place)), ~is_list, ~is_object)


def _operands(operator: str, operand: Any) -> list[Any]:
    return operand if operator == "in" else [operand]


def _id(value: Any, place: str) -> str:
    """An id that is None or empty by a slip must not widen the answer."""
    return _text(str(value) if type(value) is int else value, place)


def _text(value: Any, place: str) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= limits.QUERY_CHARS:
        raise _refusal(place, f"Expected text of 1 to {limits.QUERY_CHARS:,} characters.")
    return value


def _refusal(place: str, why: str) -> Invalid:
    """The client shows `detail` alone, so that names the place too."""
    return Invalid(f"{place}: {why}", field=place)
