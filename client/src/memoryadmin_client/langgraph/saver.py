"""A LangGraph checkpointer that keeps its threads in memoryadmin."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

import httpx
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    DeltaChannelHistory,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.types import _Transcript, _TranscriptRef, _TranscriptWrite

from memoryadmin_client._client import MAX_RETRIES, TIMEOUT, Client
from memoryadmin_client.errors import ConflictError, NotFoundError
from memoryadmin_client.langgraph import _config, _packed, _values
from memoryadmin_client.langgraph._closing import Closing
from memoryadmin_client.langgraph._config import Place, Seen, View, config_for
from memoryadmin_client.langgraph._direct import Direct
from memoryadmin_client.langgraph._pieces import Wrapped, join, pack
from memoryadmin_client.langgraph._saver_async import ThreadedSaver
from memoryadmin_client.langgraph._threads import Parcel, Thread, Threads, Version, lacks_pieces
from memoryadmin_client.langgraph.serializer import StrictSerializer

R = TypeVar("R")

CACHE_BYTES = 128 * 1024 * 1024
_PAGE = 100
_NAMES_PER_CALL = 1_000
_KEPT_BY_STRATEGY = {"keep_latest": 1, "delete": 0}


class MemoryAdminSaver(ThreadedSaver, Closing):
    """Takes the place of `InMemorySaver`, in sync and async code. Threads may share it.

    Args:
        url: The server's address. By default, MEMORYADMIN_URL.
        api_key: By default, MEMORYADMIN_API_KEY.
        allowed_classes: Your own classes that a state may hold. No other is loaded.
        serde: Another serializer, such as an encrypting one. It decides what is loaded.
        subject_key: The entry of `configurable` that says whom a thread is about.
        messages_key: The list in the state that becomes the transcript. "" for none.
        consolidate: False: messages are searchable, but no facts are drawn from them.
        keep_configurable: More entries of `configurable` to store as metadata.
        cache_bytes: About how much of recent threads is kept, so as not to be fetched again.
        timeout: As for `Client`, like `max_retries` and `http_client`.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        allowed_classes: Iterable[type | tuple[str, ...]] = (),
        serde: SerializerProtocol | None = None,
        subject_key: str = "user_id",
        messages_key: str = "messages",
        consolidate: bool = True,
        keep_configurable: Iterable[str] = (),
        cache_bytes: int = CACHE_BYTES,
        timeout: float | None = TIMEOUT,
        max_retries: int = MAX_RETRIES,
        http_client: httpx.Client | None = None,
    ) -> None:
        if serde and allowed_classes:
            raise ValueError("With your own `serde`, give the classes to its `StrictSerializer`.")
        super().__init__(serde or StrictSerializer(allowed_classes), subject_key)
        self.client = Client(
            url, api_key, timeout=timeout, max_retries=max_retries, http_client=http_client
        )
        self._messages_key = messages_key
        self._consolidate = consolidate
        self._kept = {*_config.KEPT_CONFIGURABLE, subject_key, *keep_configurable}
        self._direct = None if http_client else Direct(self.client._transport, timeout)
        self._threads = Threads(self._direct or self.client._transport, cache_bytes)

    def close(self) -> None:
        self._pool.shutdown()
        self.client.close()
        if self._direct:
            self._direct.close()

    # Reading

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        place, thread = self._open(config)
        if not place.namespace:
            self._runs.catch_up(place.thread)
        with thread.lock:
            found = _again_if_changed(lambda: thread.read(place))
            view = View.of(found.generation, found.claim)
            if place.run and not place.namespace:
                self._runs.begin(place, view)
            if (stored := found.checkpoint) is None:
                return None
            return self._tuple(
                thread,
                stored,
                config["configurable"]["thread_id"],
                lambda id: Seen.of(id, found.latest, view),
            )

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        query: dict[str, object] = {"metadata": _config.as_json(filter or {})}
        given = (config or {}).get("configurable") or {}
        if config and given:
            place = Place.of(config, self._subject_key)
            query |= {"thread_id": place.thread, "subject_id": place.subject}
            query |= {"namespace": given.get("checkpoint_ns"), "checkpoint_id": place.checkpoint}
        if before and (id := before["configurable"].get("checkpoint_id")):
            query["before"] = str(id)
        for stored in self._listed(query, limit):
            thread = self._threads.get(stored.thread_id)
            with thread.lock:
                thread.take_in(stored)
                found = self._tuple(thread, stored, given.get("thread_id", stored.thread_id), str)
            yield found

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        if not channels:
            return {}
        place, thread = self._open(config)
        call = _packed.histories(
            thread_id=place.thread,
            namespace=place.namespace,
            checkpoint_id=place.checkpoint,
            channels=channels,
        )

        def read() -> dict[str, Any]:
            packed = thread.transport.run(call).channels
            thread.fetch(packed.values())
            return {name: thread.pieces.unfold(value) for name, value in packed.items()}

        with thread.lock:
            found = _again_if_changed(read)
        return {name: self._history(name, *found.get(name, ([], []))) for name in channels}

    def get_transcript(self, *, config: RunnableConfig, ref: _TranscriptRef) -> _Transcript:
        place, thread = self._open(config)
        with thread.lock:
            transcript = self._transcript(thread, place, ref.transcript_id, ref.head)
        entries = _values.entries(self.serde, transcript)
        is_behind = isinstance(seen := place.checkpoint, Seen) and seen != seen.latest
        has_later = is_behind or len(entries) > ref.head
        return _Transcript(ref.transcript_id, entries[: ref.head], has_later)

    # Writing

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        place, thread = self._open(config)
        values, versions = checkpoint["channel_values"], checkpoint["channel_versions"]
        with self._runs.saving(place, checkpoint["id"]), thread.lock:
            parent = thread.version_at(place) if place.checkpoint else None
            packed = {}
            for name in {**values, **versions}:
                if parent and name not in new_versions and parent.has(name, versions.get(name)):
                    if name in parent.values:
                        packed[name] = parent.values[name]
                elif name in values:
                    packed[name] = self._pack(thread, place, values[name])
            histories = {
                name: history
                for name, version in versions.items()
                if name not in packed and (history := thread.history_of(place, name, version))
            }
            state = join(packed | histories)
            sent = {
                "checkpoint_id": checkpoint["id"],
                "parent_checkpoint_id": place.checkpoint or "",
                "expected_latest": place.expected_latest,
                "frame": {k: v for k, v in checkpoint.items() if k not in ("id", "channel_values")},
                "metadata": _config.metadata_for(config, metadata, self._kept),
                "state": _packed.text(state),
                "messages_key": self._messages_key,
            }
            view = self._runs.view_for(place)
            thread.save_checkpoint(place, view, sent, state, consolidate=self._consolidate)
            thread.note(place.namespace, checkpoint["id"], Version(versions, packed, histories))
        return config_for(config["configurable"]["thread_id"], place.namespace, checkpoint["id"])

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        place, thread = self._open(config)
        if not writes:
            return
        with self._runs.saving(place, None):
            typed = [(channel, self.serde.dumps_typed(value)) for channel, value in writes]
            view = self._runs.view_for(place)
            thread.save_writes(Parcel(place, view, task_id, task_path, typed))

    def get_next_version(self, current: str | None, channel: None) -> str:
        """The random part keeps the versions of two forks apart."""
        count = int(str(current).partition(".")[0]) if current else 0
        return f"{count + 1:032}.{secrets.token_hex(6)}"

    # Deleting and copying

    def delete_thread(self, thread_id: str) -> None:
        """Erase the thread: also its transcript, and the memories that rest on that alone.

        To keep those, use `prune([thread_id], strategy="delete")`.
        """
        with suppress(NotFoundError):
            self.client.erasures.create(thread_id=str(thread_id))
        thread = self._threads.get(str(thread_id))
        with thread.lock:
            thread.forget()

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        for batch in _batches(run_ids):
            self.client.checkpoints.delete_runs(batch)

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        self.client.checkpoints.copy(str(source_thread_id), str(target_thread_id))

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        if strategy not in _KEPT_BY_STRATEGY:
            raise ValueError(f"The strategy is keep_latest or delete, not {strategy!r}.")
        for batch in _batches(thread_ids):
            self.client.checkpoints.prune(batch, keep=_KEPT_BY_STRATEGY[strategy])

    def _open(self, config: RunnableConfig) -> tuple[Place, Thread]:
        place = Place.of(config, self._subject_key)
        return place, self._threads.get(place.thread)

    def _listed(self, query: Mapping[str, object], limit: int | None) -> Iterator[_packed.Stored]:
        cursor: str | None = ""
        while cursor is not None and (limit is None or limit > 0):
            call = _packed.page(**query, cursor=cursor, limit=min(limit or _PAGE, _PAGE))
            page = self.client._transport.run(call)
            yield from page.results
            cursor, limit = page.next_cursor, limit and limit - len(page.results)

    def _tuple(
        self, thread: Thread, stored: _packed.Stored, thread_id: object, mark: Callable[[str], str]
    ) -> CheckpointTuple:
        if stored.frame is None:
            raise ValueError("This thread holds plain JSON checkpoints, and not LangGraph's.")
        id, parent = mark(stored.checkpoint_id), stored.parent_checkpoint_id
        values = {
            name: _values.load(self.serde, thread.pieces.unfold(value))
            for name, value in thread.values_of(stored).items()
        }
        return CheckpointTuple(
            config_for(thread_id, stored.namespace, id),
            cast(Checkpoint, {**stored.frame, "id": id, "channel_values": values}),
            cast(CheckpointMetadata, stored.metadata),
            config_for(thread_id, stored.namespace, mark(parent)) if parent else None,
            [
                (w.task_id, w.channel, _values.load(self.serde, thread.pieces.unfold(w.value)))
                for w in stored.writes
            ],
        )

    def _history(self, channel: str, seed: Any, updates: Any) -> DeltaChannelHistory:
        writes = [(task, channel, _values.load(self.serde, value)) for task, value in updates]
        history = cast(DeltaChannelHistory, {"writes": writes})
        if seed and _values.is_transcript(seed[0]):
            history["seed"] = [entry.value for entry in _values.entries(self.serde, seed[0])]
        elif seed:
            history["seed"] = _values.load(self.serde, seed[0])
        return history

    def _pack(self, thread: Thread, place: Place, value: Any) -> bytes:
        if isinstance(value, _TranscriptRef):
            value = _TranscriptWrite(value.transcript_id, value.head, value.head)
        if not isinstance(value, _TranscriptWrite):
            return pack(_values.fold(thread.pieces, self.serde.dumps_typed(value)))
        source = value.parent_transcript_id or value.transcript_id
        base = self._transcript(thread, place, source, value.base) if value.base else None
        return pack(_values.fold_transcript(thread.pieces, self.serde, value, base))

    def _transcript(self, thread: Thread, place: Place, id: str, head: int) -> Wrapped:
        """As the checkpoint at `place` has it: two branches may each add to one transcript."""

        def states() -> Iterator[bytes]:
            if version := thread.version_at(place):
                yield join(version.values)
            query = {"thread_id": place.thread, "namespace": place.namespace}
            for stored in self._listed(query, None):
                thread.fetch([stored.state])
                yield stored.state

        for state in states():
            for value in thread.pieces.unfold(state).values():
                if _values.is_transcript(value, id) and len(value.content[1]) >= head:
                    return cast(Wrapped, value)
        raise ValueError(f"The thread has no transcript {id} with {head} entries.")


def _batches(names: Sequence[object]) -> Iterator[Sequence[str]]:
    if isinstance(names, str):
        raise TypeError("Pass a list of ids, not one string.")
    texts = [str(name) for name in names]
    return (texts[at : at + _NAMES_PER_CALL] for at in range(0, len(texts), _NAMES_PER_CALL))


def _again_if_changed(read: Callable[[], R]) -> R:
    """A prune or an erasure may come between a checkpoint and its pieces."""
    try:
        return read()
    except ConflictError as error:
        if not lacks_pieces(error):
            raise
    except NotFoundError:
        pass
    return read()
