"""Keeps a session's items in a thread's checkpoints."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from memoryadmin_client import _adapters, errors
from memoryadmin_client._client import Client
from memoryadmin_client._history import threads
from memoryadmin_client._history.chat import Json
from memoryadmin_client._wire import encode
from memoryadmin_client.openai_agents import _items

FRAMEWORK = "openai-agents"


@dataclass(frozen=True)
class _Head:
    checkpoint_id: str | None
    messages: list[Json]


class MemoryAdminSession:
    """A conversation of the OpenAI Agents SDK, kept as a thread. Any process may take it up.

    Args:
        session_id: The thread's `thread_id`.
        subject_id: Whom it is about. No facts are drawn from a thread with no subject.
        client: By default, one for MEMORYADMIN_URL and MEMORYADMIN_API_KEY. Share one among
            sessions, since each has its own connections.
        session_settings: The SDK's `SessionSettings`.
        consolidate: With False, the messages are kept and searched, and no facts are drawn.
    """

    def __init__(
        self,
        session_id: str,
        *,
        subject_id: str | None = None,
        client: Client | None = None,
        session_settings: Any = None,
        consolidate: bool = True,
    ) -> None:
        if session_settings is not None and not hasattr(session_settings, "limit"):
            raise TypeError("`session_settings` is a SessionSettings, from `agents`.")
        self.session_id, self.subject_id = session_id, subject_id
        self.session_settings = session_settings
        self.client = _adapters.blocking_client(client)
        self._consolidate = consolidate
        self._lock = threading.Lock()
        # Writing on from what was read is how the server knows a run that an erasure overtook.
        self._head: _Head | None = None
        # The SDK takes items out and puts them back. They must not be said a second time.
        self._taken: list[Json] = []

    async def get_items(self, limit: int | None = None) -> list[Any]:
        """The items in order, or the last `limit` of them."""
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        items = await asyncio.to_thread(self._get)
        return items if limit is None else items[max(len(items) - limit, 0) :]

    async def add_items(self, items: list[Any]) -> None:
        """All are stored, or none is. They follow whatever another run has added meanwhile."""
        if items:
            await asyncio.to_thread(self._add, _as_json(items))

    async def pop_item(self) -> Any | None:
        """Take the last item out of the session. The transcript and memory keep it."""
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        """Start afresh. The transcript and memory stay: to lose those, erase the thread."""
        await asyncio.to_thread(self._clear)

    def _get(self) -> list[Json]:
        with self._lock:
            self._taken = []
            return _as_json(_items.to_items(self._read().messages))

    def _add(self, items: list[Json]) -> None:
        with self._lock:
            added = [self._as_before(message) for message in _items.to_messages(items)]
            self._change(self._head or self._read(), lambda messages: [*messages, *added])
            self._taken = []

    def _pop(self) -> Json | None:
        with self._lock:
            before = self._change(self._read(), _without_last_item)
            self._taken += before[-1:]
            return _as_json(_items.to_items(before)[-1:])[0] if before else None

    def _clear(self) -> None:
        with self._lock:
            self._taken += self._change(self._read(), lambda messages: [])

    def _as_before(self, message: Json) -> Json:
        for index, taken in enumerate(self._taken):
            if _items.items_in(taken) == message[_items.ITEMS]:
                return self._taken.pop(index)
        return message

    def _read(self) -> _Head:
        found = threads.latest(self.client, self.session_id, FRAMEWORK)
        if found and self.subject_id not in (None, found.subject_id):
            raise errors.ConflictError(
                f"The thread “{self.session_id}” has another subject, or none.",
                status=409,
                code="subject_differs",
            )
        self._head = (
            _Head(found.checkpoint_id, found.state["messages"]) if found else _Head(None, [])
        )
        return self._head

    def _change(self, head: _Head, change: Callable[[list[Json]], list[Json]]) -> list[Json]:
        """Gives the messages as they were just before."""
        for tries in count(1):
            if (messages := change(head.messages)) or head.messages:
                try:
                    self._write(head, messages)
                except errors.ConflictError as error:
                    if error.code != threads.MOVED_ON or tries == threads.MOST_TRIES:
                        raise
                    head = self._read()
                    continue
            break
        return head.messages

    def _write(self, parent: _Head, messages: list[Json]) -> None:
        saved = self.client.checkpoints.put(
            self.session_id,
            {FRAMEWORK: threads.FORMAT, "messages": messages},
            parent_checkpoint_id=parent.checkpoint_id,
            subject_id=self.subject_id,
            consolidate=self._consolidate,
        )
        self._head = _Head(saved.checkpoint_id, messages)


def _without_last_item(messages: list[Json]) -> list[Json]:
    if not messages:
        return []
    *earlier, last = messages
    rest = _items.items_in(last)[:-1]
    return [*earlier, _items.to_message(rest, last["id"])] if rest else earlier


def _as_json(items: Sequence[Any]) -> list[Json]:
    """A copy, since the SDK and its callers change items in place."""
    copied: list[Json] = json.loads(encode({"items": items}))["items"]
    if not all(isinstance(item, dict) for item in copied):
        raise TypeError("`items` is a list of dicts, as `result.to_input_list()` gives them.")
    return copied
