"""A filter over JSON, written as for LangGraph's store, as SQL.

Equality is Python's, in which 1, 1.0 and True are one value.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from django.db.models import BooleanField, F, Func
from rest_framework import serializers

from agents.core.errors import Invalid

_ORDERINGS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
# Python and PostgreSQL read this alike, and whatever it matches fits a numeric.
_NUMERAL = r"^ *[-+]?([0-9]{1,200}(\.[0-9]{0,200})?|\.[0-9]{1,200})([eE][-+]?[0-9]{1,3})? *$"


@dataclass(frozen=True)
class _Sql:
    text: str
    params: tuple[object, ...] = ()


class Passes(Func):
    """Whether the JSON text in a column passes the filter. Refuses one that makes no sense."""

    output_field = BooleanField()

    def __init__(self, column: str, wanted: dict[str, Any]) -> None:
        super().__init__(F(column))
        document = _Sql("document")
        self.condition = _all([_fits(_child(document, k), v, k) for k, v in wanted.items()])

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        column, params = compiler.compile(self.get_source_expressions()[0])
        # OFFSET keeps the cast from being inlined, which would parse once for each comparison.
        parsed = f"(SELECT {column}::jsonb AS document OFFSET 0) AS parsed"
        return f"(SELECT {self.condition.text} FROM {parsed})", [*self.condition.params, *params]


def validated(column: str, wanted: dict[str, Any] | None) -> Passes | None:
    """For a serializer's field, whose error then names the place inside the filter."""
    try:
        return Passes(column, wanted) if wanted else None
    except Invalid as refusal:
        raise serializers.ValidationError({refusal.errors[0].field: refusal.detail}) from None


def _fits(node: _Sql, wanted: Any, place: str, *, exactly: bool = False) -> _Sql:
    """An object asks for some fields or holds operators, unless it is to be matched `exactly`."""
    if isinstance(wanted, dict) and not exactly and any(name.startswith("$") for name in wanted):
        return _all([_operator(node, name, v, f"{place}.{name}") for name, v in wanted.items()])
    if not isinstance(wanted, dict | list):
        return _equals(node, wanted)
    if isinstance(wanted, list):
        length = "CASE jsonb_typeof({0}) WHEN 'array' THEN jsonb_array_length({0}) ELSE -1 END"
        shape = _sql(length + " = {1}", node, len(wanted))
    elif exactly:
        keys = "{0} ?& {1}::text[] AND {0} - {1}::text[] = '{{}}'"
        is_object = f"CASE jsonb_typeof({{0}}) WHEN 'object' THEN {keys} ELSE false END"
        shape = _sql(is_object, node, list(wanted))
    else:
        shape = _sql("jsonb_typeof({0}) IS NOT DISTINCT FROM 'object'", node)
    steps = wanted.items() if isinstance(wanted, dict) else enumerate(wanted)
    parts = [_fits(_child(node, k), v, f"{place}.{k}", exactly=exactly) for k, v in steps]
    return _all([shape, *parts])


def _operator(node: _Sql, name: str, operand: Any, place: str) -> _Sql:
    if name in ("$eq", "$ne"):
        equal = _fits(node, operand, place, exactly=True)
        return equal if name == "$eq" else _sql("NOT {0}", equal)
    if name not in _ORDERINGS:
        raise Invalid("Use $eq, $ne, $gt, $gte, $lt or $lte.", field=place)
    text = _sql("({0} #>> '{{}}')", node)
    if isinstance(operand, str) and not re.fullmatch(_NUMERAL, operand):
        left = _sql("CASE jsonb_typeof({0}) WHEN 'string' THEN {1} END COLLATE \"C\"", node, text)
        right = _sql("{0}::text", operand)
    elif isinstance(operand, str | int | float):
        left = _sql(
            "CASE jsonb_typeof({0}) WHEN 'number' THEN {1}::numeric"
            " WHEN 'boolean' THEN {1}::boolean::int"
            " WHEN 'string' THEN CASE WHEN {1} ~ {2} THEN {1}::numeric END END",
            node,
            text,
            _NUMERAL,
        )
        right = _sql("{0}::numeric", str(int(operand) if isinstance(operand, bool) else operand))
    else:
        raise Invalid("Compare with a number or with text.", field=place)
    return _sql(f"COALESCE({{0}} {_ORDERINGS[name]} {{1}}, false)", left, right)


def _equals(node: _Sql, wanted: Any) -> _Sql:
    forms = [bool(wanted), int(wanted)] if wanted in (0, 1) else [wanted]
    return _sql("COALESCE({0}, 'null') = ANY({1}::jsonb[])", node, [json.dumps(f) for f in forms])


def _child(node: _Sql, step: str | int) -> _Sql:
    return _sql("({0} -> {1}::int)" if isinstance(step, int) else "({0} -> {1}::text)", node, step)


def _all(conditions: list[_Sql]) -> _Sql:
    slots = " AND ".join(f"{{{number}}}" for number in range(len(conditions)))
    return _sql(f"({slots or 'true'})", *conditions)


def _sql(template: str, *parts: object) -> _Sql:
    """Fills the numbered slots. A part that is not SQL already goes in as a parameter."""
    pieces = [part if isinstance(part, _Sql) else _Sql("%s", (part,)) for part in parts]
    used = [pieces[int(number)] for number in re.findall(r"\{(\d+)\}", template)]
    text = template.format(*(piece.text for piece in pieces))
    return _Sql(text, tuple(param for piece in used for param in piece.params))
