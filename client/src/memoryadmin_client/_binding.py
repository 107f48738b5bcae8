"""Makes one description of a call serve both clients.

A resource's method only returns a `Call`. Reached through `Client`, its decorator runs that call,
and through `AsyncClient` it gives a coroutine. The overloads tell type checkers which it is.
"""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from memoryadmin_client._calls import Call, M
from memoryadmin_client._guard.steps import Steps, arun, run
from memoryadmin_client._paging import AsyncListing, Listing
from memoryadmin_client._transport import Async, Sync
from memoryadmin_client.models import Page

P = ParamSpec("P")
R = TypeVar("R")
D = TypeVar("D")
Mode = TypeVar("Mode", bound=Sync | Async)


class Resource(Generic[Mode]):
    def __init__(self, transport: Mode) -> None:
        self._transport = transport


class _Method(Generic[P, R, D]):
    """Gives one result. `describe` gives a `D`, which each kind of client carries out."""

    def __init__(
        self,
        describe: Callable[Concatenate[Any, P], D],
        in_sync: Callable[[D, Sync], R],
        in_async: Callable[[D, Async], Awaitable[R]],
    ) -> None:
        @wraps(describe)
        def blocking(resource: Resource[Sync], /, *args: P.args, **kwargs: P.kwargs) -> R:
            return in_sync(describe(resource, *args, **kwargs), resource._transport)

        @wraps(describe)
        async def awaiting(resource: Resource[Async], /, *args: P.args, **kwargs: P.kwargs) -> R:
            return await in_async(describe(resource, *args, **kwargs), resource._transport)

        self.describe, self._blocking, self._awaiting = describe, blocking, awaiting

    @overload
    def __get__(self, resource: None, owner: type) -> Callable[..., D]: ...
    @overload
    def __get__(self, resource: Resource[Sync], owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(
        self, resource: Resource[Async], owner: type
    ) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, resource: Resource[Any] | None, owner: type) -> Callable[..., Any]:
        if resource is None:
            return self.describe
        is_async = isinstance(resource._transport, Async)
        return MethodType(self._awaiting if is_async else self._blocking, resource)


class endpoint(_Method[P, R, Call[R]]):
    """A method that makes one call."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Call[R]]) -> None:
        super().__init__(describe, lambda call, via: via.run(call), lambda call, via: via.run(call))


class stepwise(_Method[P, R, Steps[R]]):
    """A method that makes several calls, with pauses between them."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Steps[R]]) -> None:
        super().__init__(describe, run, arun)


class listing(Generic[P, M]):
    """A method that gives every item of a paged list."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Call[Page[M]]]) -> None:
        @wraps(describe)
        def start(resource: Resource[Any], /, *args: P.args, **kwargs: P.kwargs) -> object:
            kind = AsyncListing if isinstance(resource._transport, Async) else Listing
            return kind(resource._transport, describe(resource, *args, **kwargs))

        self.describe, self._start = describe, start

    @overload
    def __get__(self, resource: None, owner: type) -> Callable[..., Call[Page[M]]]: ...
    @overload
    def __get__(self, resource: Resource[Sync], owner: type) -> Callable[P, Listing[M]]: ...
    @overload
    def __get__(self, resource: Resource[Async], owner: type) -> Callable[P, AsyncListing[M]]: ...
    def __get__(self, resource: Resource[Any] | None, owner: type) -> Callable[..., Any]:
        return self.describe if resource is None else MethodType(self._start, resource)
