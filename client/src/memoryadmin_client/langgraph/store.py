"""LangGraph's long-term store, kept in memoryadmin."""

import asyncio
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal
from uuid import UUID

import httpx
from langchain_core.runnables import ensure_config
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    validate_op_namespace,
)

from memoryadmin_client._client import MAX_RETRIES, TIMEOUT, Client
from memoryadmin_client._logging import logger
from memoryadmin_client.errors import ConflictError
from memoryadmin_client.inputs import StorePut
from memoryadmin_client.langgraph import _store_requests as requests
from memoryadmin_client.langgraph._closing import Closing
from memoryadmin_client.models import StoreItem

_UNWANTED = ("remembering_paused", "topic_excluded")

SubjectRule = Sequence[tuple[str, ...]] | Callable[[tuple[str, ...]], str | None]


class MemoryAdminStore(BaseStore, Closing):
    """A `BaseStore` whose items people can see and correct. Threads and event loops may share it.

    Args:
        url: The server's address. By default, MEMORYADMIN_URL.
        api_key: By default, MEMORYADMIN_API_KEY.
        subjects: Whom an item is about: patterns such as `[("acme", "{subject}", "**")]`, or a
            function from a namespace to a name or None. By default, the label after "users", the
            one beside "memories" in a namespace of two, or the run's `user_id` if it is a label.
        index: The fields that `query` reads, for a `put` that names none. By default, all.
        ttl: The default time to live, and whether reads refresh it. Nothing needs sweeping.
        timeout, max_retries, http_client: As for `Client`.
    """

    supports_ttl = True

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        subjects: SubjectRule | None = None,
        index: Literal[False] | Sequence[str] | None = None,
        ttl: TTLConfig | None = None,
        timeout: float | None = TIMEOUT,
        max_retries: int = MAX_RETRIES,
        http_client: httpx.Client | None = None,
    ) -> None:
        if not (index is None or index is False or isinstance(index, list | tuple)):
            raise TypeError('`index` is a list of field paths, such as ["text"], or False.')
        self.ttl_config = ttl
        self._subjects, self._index = subjects, index
        self._client = Client(
            url, api_key, timeout=timeout, max_retries=max_retries, http_client=http_client
        )
        # A store is usually handed to a graph and never closed.
        self._closer = weakref.finalize(self, self._client.close)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. Its writes are all made, or none.

        The exception is a put that its subject's privacy choices rule out: it is logged and left.
        """
        ops = list(ops)
        for op in ops:
            if not isinstance(op, GetOp | SearchOp | PutOp | ListNamespacesOp):
                raise ValueError(f"A {type(op).__name__} is not a store operation.")
            validate_op_namespace(op)
        puts = [self._put_request(op) for op in ops if isinstance(op, PutOp)]
        results = self._read(ops) if len(puts) < len(ops) else {}
        if puts:
            self._write(puts)
        return [results.get(position) for position in range(len(ops))]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        # An async connection belongs to one event loop, and a store often outlives its loop.
        return await asyncio.to_thread(self.batch, list(ops))

    def close(self) -> None:
        self._closer()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._client.url}>"

    def _read(self, ops: Sequence[Op]) -> dict[int, Result]:
        gets = {n: requests.get_request(op) for n, op in enumerate(ops) if isinstance(op, GetOp)}
        searches = {
            n: requests.search_request(op) for n, op in enumerate(ops) if isinstance(op, SearchOp)
        }
        listings = {
            n: requests.listing_request(op)
            for n, op in enumerate(ops)
            if isinstance(op, ListNamespacesOp)
        }
        answers = self._client.store.read(
            gets=[*gets.values()], searches=[*searches.values()], listings=[*listings.values()]
        )
        results: dict[int, Result] = {}
        for n, item in zip(gets, answers.gets, strict=True):
            results[n] = Item(**_fields(item)) if item else None
        for n, items in zip(searches, answers.searches, strict=True):
            results[n] = [SearchItem(**_fields(item), score=item.score) for item in items]
        for n, namespaces in zip(listings, answers.listings, strict=True):
            results[n] = [tuple(namespace) for namespace in namespaces]
        return results

    def _write(self, puts: Sequence[StorePut]) -> None:
        try:
            outcomes = self._client.store.write(
                puts,
                subject_patterns=[] if callable(self._subjects) else self._subjects,
                user_id=_user_of_the_run(puts),
            )
        except ConflictError as refusal:
            if refusal.code not in _UNWANTED:
                raise
            if len(puts) == 1:
                logger.info("An item was left out of the store. %s", refusal)
            else:  # The server refuses a batch whole, and the other puts must not be lost.
                for put in {(tuple(put["namespace"]), put["key"]): put for put in puts}.values():
                    self._write([put])
            return
        for done in outcomes:
            if done.outcome in ("disputed", "overruled"):
                logger.info(
                    "A person's decision on memory %s stands: %s.", done.memory_id, done.outcome
                )

    def _put_request(self, op: PutOp) -> StorePut:
        put: StorePut = {"namespace": op.namespace, "key": op.key, "value": op.value}
        if op.value is not None:
            requests.check_exact(op.value)
            index = self._index if op.index is None else op.index
            put["index"], put["ttl"] = [] if index is False else index, op.ttl
            if callable(self._subjects):
                put["subject_id"] = self._subjects(tuple(op.namespace))
        return put


def _user_of_the_run(puts: Sequence[StorePut]) -> str | None:
    """It is sent only if a namespace holds it anyway."""
    user_id = ensure_config().get("configurable", {}).get("user_id")
    name = str(user_id) if isinstance(user_id, str | UUID) else None
    return name if any(name in put["namespace"] for put in puts) else None


def _fields(item: StoreItem) -> dict[str, Any]:
    return {
        "namespace": tuple(item.namespace),
        "key": item.key,
        "value": item.value,
        "created_at": item.created_at,
        "updated_at": item.updated_at,
    }
