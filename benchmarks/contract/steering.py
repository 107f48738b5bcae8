"""Points generated requests at things that exist, and away from the key that sends them."""

import random
from typing import Any
from uuid import UUID

from agents.access import replays
from agents.core import limits
from benchmarks.contract.stock import WORKSPACE, Stock, Values

_LEFT_ALONE = 0.15  # of the requests to an operation that has succeeded


class Steering:
    def __init__(self, stock: Stock, seed: int) -> None:
        self._stock, self._random = stock, random.Random(seed)
        self._targets: dict[str, Values] = {}
        self._succeeded: set[str] = set()

    def aim(self, case: Any) -> None:
        """Only values that are valid are replaced, so a request that was wrong stays wrong."""
        name = _name(case)
        # The stateful phase takes its ids from earlier answers.
        is_free = case.meta is None or case.meta.phase.name == "stateful"
        if not is_free and (name not in self._succeeded or self._random.random() > _LEFT_ALONE):
            if name not in self._targets:
                self._targets[name] = self._stock.target_for(name, case.operation.path)
            self._replace(case, self._targets[name])
        self._spare_the_caller(case)

    def note_success(self, case: Any) -> None:
        self._succeeded.add(_name(case))
        if case.method.upper() != "GET":
            self._targets.pop(_name(case), None)  # It has another version now, or is gone.

    def _replace(self, case: Any, target: Values) -> None:
        for place in ("path_parameters", "query", "body"):
            sent = getattr(case, place)
            if isinstance(sent, dict):
                filled = _without_blanks(sent)
                real = {k: v for k, v in target.items() if _is_like(filled.get(k), v)}
                if place == "body":
                    real.pop("id", None)
                if filled | real != sent:
                    setattr(case, place, filled | real)
        # Schemathesis would put the key back into a changed request that is meant to lack it.
        is_keyless = getattr(case.meta.phase.data, "parameter", None) == "Authorization"
        if replays.HEADER in (case.headers or {}) and not is_keyless:
            # An empty or a used one is refused, which would hide whatever else is wrong.
            case.headers = {**case.headers, replays.HEADER: f"{self._random.getrandbits(64):x}"}
        is_first = _name(case) not in self._succeeded
        if "body" in target and case.meta.generation.mode.is_positive and is_first:
            case.body = target["body"]
            case.query = target.get("query", {})

    def _spare_the_caller(self, case: Any) -> None:
        if _uuid((case.path_parameters or {}).get("id")) == self._stock.key_id:
            case.path_parameters = {"id": str(UUID(int=0))}
        if isinstance(case.body, dict) and WORKSPACE in str(case.body.get("workspace")).lower():
            case.body = case.body | {"workspace": "another"}


def _name(case: Any) -> str:
    return str(case.operation.definition.raw["operationId"])


def _without_blanks(value: Any) -> Any:
    """Most fields refuse empty text, which would hide whatever else is wrong with a request."""
    if isinstance(value, dict):
        return {name: _without_blanks(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    return "a" if value == "" else value


def _is_like(sent: object, real: object) -> bool:
    if isinstance(real, str) and _uuid(real):
        return _uuid(sent) is not None
    if isinstance(real, str):
        return isinstance(sent, str) and 0 < len(sent) <= limits.LABEL_CHARS
    return type(sent) is type(real) is int and 0 < sent < 2**31


def _uuid(value: object) -> UUID | None:
    try:
        return UUID(value) if isinstance(value, str) else None
    except ValueError:
        return None
