"""The server's routes for packed checkpoints."""

import base64
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from memoryadmin_client._calls import Call, ask
from memoryadmin_client.models import Model

Bytes = Annotated[bytes, BeforeValidator(base64.b64decode)]


class Saved(Model):
    generation: str


class StoredWrite(Model):
    task_id: str
    channel: str
    value: Bytes


class Stored(Model):
    thread_id: str
    namespace: str
    checkpoint_id: str
    parent_checkpoint_id: str
    frame: dict[str, Any] | None
    metadata: dict[str, Any]
    state: Bytes
    writes: list[StoredWrite]

    @property
    def values(self) -> list[bytes]:
        return [self.state, *(write.value for write in self.writes)]


class Found(Model):
    generation: str | None
    claim: str | None
    latest: str
    checkpoint: Stored | None
    pieces: list[Bytes]


class Listed(Model):
    results: list[Stored]
    next_cursor: str | None


class Bodies(Model):
    pieces: list[Bytes]


class Histories(Model):
    channels: dict[str, Bytes]


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def save(body: Mapping[str, object]) -> Call[Saved]:
    """It needs no Idempotency-Key: the server knows a repeat by its ids."""
    return ask("checkpoints/packed/save/", Saved, body)


def read(**body: object) -> Call[Found]:
    return ask("checkpoints/packed/read/", Found, body)


def page(**body: object) -> Call[Listed]:
    return ask("checkpoints/packed/list/", Listed, body)


def pieces(thread_id: str, digests: Iterable[bytes], *, deep: bool) -> Call[Bodies]:
    body = {"thread_id": thread_id, "digests": [*map(text, digests)], "deep": deep}
    return ask("checkpoints/packed/pieces/", Bodies, body)


def histories(**body: object) -> Call[Histories]:
    return ask("checkpoints/packed/histories/", Histories, body)
