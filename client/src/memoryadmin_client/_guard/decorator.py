"""The guard as a decorator."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

from memoryadmin_client._guard.blocks import AsyncGuard, Guard

P = ParamSpec("P")
PerCall = str | Callable[..., str | None] | None
"""A name, or a function that makes it from the call's arguments, which it gets by keyword."""

KEY = "idempotency_key"


@dataclass(frozen=True)
class Naming:
    """How a call of a function becomes an operation."""

    operation_id: Callable[..., str]
    action: str | None
    arguments: Callable[..., Any] | None
    task_id: PerCall
    thread_id: PerCall
    subject_id: PerCall

    def __post_init__(self) -> None:
        if not callable(self.operation_id):
            raise TypeError(
                "`operation_id` is a function of the call's arguments, such as "
                '`lambda order, **_: f"ticket-{order}"`. With one id, only one call would ever run.'
            )


class _Function:
    def __init__(self, function: Callable[..., Any], naming: Naming) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator can't be guarded: it would run after the guard has ended.")
        self._function, self._naming = function, naming
        self._action = naming.action or function.__name__
        self._whole = inspect.signature(function)
        others = [p for name, p in self._whole.parameters.items() if name != KEY]
        # Whatever reads the signature, such as a tool's schema for a model, must not see the key.
        self.signature = self._whole.replace(parameters=others)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if KEY in kwargs and KEY in self._whole.parameters:
            raise TypeError(f"The guard supplies `{KEY}`. It is the operation_id.")
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.arguments

    def intent(self, bound: dict[str, Any]) -> dict[str, Any]:
        naming = self._naming
        named: dict[str, Any] = {}
        for name, value in bound.items():
            is_rest = self.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            named.update(value if is_rest else {name: value})
        intent = {"action": self._action}
        for field in ("operation_id", "task_id", "thread_id", "subject_id"):
            choice = getattr(naming, field)
            intent[field] = choice(**named) if callable(choice) else choice
        own = {name: value for name, value in named.items() if name not in ("self", "cls")}
        return {**intent, "arguments": naming.arguments(**named) if naming.arguments else own}

    def call(self, bound: dict[str, Any], key: str) -> Any:
        whole = self._whole.bind_partial()
        whole.arguments.update(bound, **({KEY: key} if KEY in self._whole.parameters else {}))
        return self._function(*whole.args, **whole.kwargs)


def blocking(
    guard: Callable[..., Guard], naming: Naming, function: Callable[P, object]
) -> Callable[P, Any]:
    if inspect.iscoroutinefunction(function):
        raise TypeError("An async function needs the `guarded` of an AsyncClient.")
    target = _Function(function, naming)

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Any:
        bound = target.bind(args, kwargs)
        with guard(**target.intent(bound)) as op:
            if op.execute:
                op.succeeded(target.call(bound, op.idempotency_key))
        return op.receipt

    vars(guarded)["__signature__"] = target.signature
    return guarded


def awaiting(
    guard: Callable[..., AsyncGuard], naming: Naming, function: Callable[P, Awaitable[object]]
) -> Callable[P, Coroutine[Any, Any, Any]]:
    if not inspect.iscoroutinefunction(inspect.unwrap(function, stop=inspect.iscoroutinefunction)):
        raise TypeError("An AsyncClient guards async functions. For a plain one, use a Client.")
    target = _Function(function, naming)

    @wraps(function)
    async def guarded(*args: P.args, **kwargs: P.kwargs) -> Any:
        bound = target.bind(args, kwargs)
        async with guard(**target.intent(bound)) as op:
            if op.execute:
                op.succeeded(await target.call(bound, op.idempotency_key))
        return op.receipt

    vars(guarded)["__signature__"] = target.signature
    return guarded
