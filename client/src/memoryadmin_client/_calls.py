"""A call as plain data: what to send, whether it may be sent twice, and how to read the answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Generic, TypeVar, cast
from uuid import UUID

from memoryadmin_client._files import Download, Upload
from memoryadmin_client.inputs import Id
from memoryadmin_client.models import Model, Page

M = TypeVar("M", bound=Model)
R = TypeVar("R")
S = TypeVar("S")
_WAIT_SECONDS = 150.0


class Repeat(Enum):
    """Why a request may be sent again when its answer did not come."""

    FREELY = auto()  # a second one changes nothing
    UNDER_KEY = auto()  # the server recognises it by its Idempotency-Key


@dataclass(frozen=True)
class Call(Generic[R]):
    method: str
    path: str
    gives: type[Model]
    repeat: Repeat
    query: Mapping[str, object] = field(default_factory=dict)
    body: Mapping[str, object] | None = None
    idempotency_key: str | None = None
    finish: Callable[[Any], R] = field(default=lambda answer: answer)
    upload: Upload | None = None  # in place of `body`
    download: Download | None = None  # where the answer's bytes go
    timeout: float | None = None  # by default, the client's
    max_retries: int | None = None  # by default, the client's

    def once(self, timeout: float) -> "Call[R]":
        """The same call, for a caller that can't wait long."""
        return replace(self, timeout=timeout, max_retries=0)

    def waiting(self, wait: bool | None) -> "Call[R]":
        """The same call, with time for the server to hear from a language model if it waits."""
        return replace(self, timeout=_WAIT_SECONDS) if wait else self

    def then(self, step: Callable[[R], S]) -> "Call[S]":
        """The same call, with `step` applied to its result."""
        changed = replace(cast(Call[Any], self), finish=lambda answer: step(self.finish(answer)))
        return cast(Call[S], changed)


def get(path: str, gives: type[M], **query: object) -> Call[M]:
    return Call("GET", path, gives, Repeat.FREELY, query=given(**query))


def pages(path: str, item: type[M], page_size: int | None, **query: object) -> Call[Page[M]]:
    return get(path, Page[item], limit=page_size, **query)  # type: ignore[valid-type]


def post(path: str, gives: type[M], body: Mapping[str, object], key: str | None) -> Call[M]:
    return Call("POST", path, gives, Repeat.UNDER_KEY, body=body, idempotency_key=key)


def patch(path: str, gives: type[M], body: Mapping[str, object], key: str | None) -> Call[M]:
    return Call("PATCH", path, gives, Repeat.UNDER_KEY, body=body, idempotency_key=key)


def ask(path: str, gives: type[M], body: Mapping[str, object]) -> Call[M]:
    """A POST that only reads, or that the server knows again by its content."""
    return Call("POST", path, gives, Repeat.FREELY, body=body)


def given(**fields: object) -> dict[str, object]:
    """For arguments in which None means "left out", so that the server's default applies."""
    return {name: value for name, value in fields.items() if value is not None}


def segment(id: Id) -> UUID:
    """An id for a path. Anything but a UUID could lead the request to another route."""
    try:
        return UUID(str(id))
    except ValueError:
        raise ValueError(
            "Expected the `id` that the server gave, a UUID. To find something by your own name "
            "for it, filter its list."
        ) from None
