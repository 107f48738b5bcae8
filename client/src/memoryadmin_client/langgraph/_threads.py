"""What a saver remembers of each thread, so that no piece travels twice.

A piece is named by its content, so a remembered one is never out of date. Only the belief that the
server has it can be, and then the server asks for it.
"""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from threading import Event, Lock, RLock
from typing import Any, NamedTuple

from langgraph.checkpoint.base import WRITES_IDX_MAP

from memoryadmin_client._transport import Sync
from memoryadmin_client.errors import ConflictError
from memoryadmin_client.langgraph import _packed, _values
from memoryadmin_client.langgraph._config import Place, View
from memoryadmin_client.langgraph._direct import Direct
from memoryadmin_client.langgraph._pieces import UPDATES, Pieces, digests_in, pack, split

_LINGER_SECONDS = 0.01
_RECENT = 16
_THREADS = 10_000
_PARTIAL_TRIES = 4  # Each finds the next level of missing pieces. After that, all are sent.


def lacks_pieces(error: ConflictError) -> bool:
    return error.code == "missing_pieces"


class Version(NamedTuple):
    """A checkpoint's packed values, which its child takes over unless they have changed."""

    versions: Mapping[str, object]
    values: dict[str, bytes]
    histories: dict[str, bytes]  # of delta channels, after a fork or a prune

    def has(self, channel: str, version: object) -> bool:
        return version is not None and self.versions.get(channel) == version


@dataclass(eq=False)
class Parcel:
    """One task's writes, serialised and waiting to be sent."""

    place: Place
    view: View
    task_id: str
    task_path: str
    writes: list[tuple[str, _values.Typed]]
    delivered: Event = field(default_factory=Event)

    @property
    def may_wait(self) -> bool:
        """No checkpoint follows an error or an interrupt."""
        return bool(self.place.run) and self.writes[-1][0] not in WRITES_IDX_MAP

    def goes_with(self, place: Place, checkpoint_id: str) -> bool:
        own = self.place
        return (
            not self.delivered.is_set()
            and (own.namespace, own.subject, own.run) == (place.namespace, place.subject, place.run)
            and own.checkpoint in (place.checkpoint, checkpoint_id)
        )

    def as_sent(self, index: int, channel: str, value: bytes) -> dict[str, object]:
        return {
            "checkpoint_id": self.place.checkpoint,
            "task_id": self.task_id,
            "task_path": self.task_path,
            "index": WRITES_IDX_MAP.get(channel, index),
            "channel": channel,
            "value": _packed.text(value),
        }


class Thread:
    """Hold `lock` while using it. Saving in turn is what lets a run's writes share pieces."""

    def __init__(self, transport: Sync | Direct, name: str) -> None:
        self.transport, self.name = transport, name
        self.lock = RLock()
        self._parcels: list[Parcel] = []
        self._has_deltas = False
        self.forget()

    def forget(self) -> None:
        self.pieces = Pieces()
        self.is_warm = False
        self.needed_size = 0
        self._recent: OrderedDict[tuple[str, str | None], Version] = OrderedDict()
        self._stored: set[bytes] = set()
        self._complete: set[bytes] = set()  # here with everything under them

    def read(self, place: Place) -> _packed.Found:
        found = self.transport.run(
            _packed.read(
                thread_id=self.name,
                namespace=place.namespace,
                subject_id=place.subject,
                checkpoint_id=place.checkpoint,
                with_pieces=not self.is_warm,
            )
        )
        self._stored.update(map(self.pieces.add, found.pieces))
        if found.checkpoint:
            self.take_in(found.checkpoint)
        if not self.is_warm:
            self.is_warm, self.needed_size = True, self.pieces.size
        return found

    def take_in(self, stored: _packed.Stored) -> None:
        self.fetch(stored.values)
        versions = (stored.frame or {}).get("channel_versions", {})
        values = self.values_of(stored)
        histories = {k: v for k, v in split(stored.state).items() if k not in values}
        self.note(stored.namespace, stored.checkpoint_id, Version(versions, values, histories))

    def history_of(self, place: Place, channel: str, version: object) -> bytes | None:
        """For a copy of a checkpoint, which hangs from the original's parent and not from it."""
        for (namespace, id), known in self._recent.items():
            is_beside = namespace == place.namespace and id != place.checkpoint
            if is_beside and channel in known.histories and known.has(channel, version):
                return known.histories[channel]
        return None

    def values_of(self, stored: _packed.Stored) -> dict[str, bytes]:
        """Without a DeltaChannel's history, which a forked or pruned checkpoint holds."""
        values = split(stored.state).items()
        return {name: value for name, value in values if self.pieces.code_of(value) != UPDATES}

    def version_at(self, place: Place) -> Version | None:
        if version := self._recent.get((place.namespace, place.checkpoint)):
            return version
        stored = self.read(place).checkpoint
        return self._recent[stored.namespace, stored.checkpoint_id] if stored else None

    def note(self, namespace: str, checkpoint_id: str, version: Version) -> None:
        self._recent.pop((namespace, checkpoint_id), None)
        # A copy: LangGraph counts on in the dictionary that it was given.
        self._recent[namespace, checkpoint_id] = version._replace(versions=dict(version.versions))
        if len(self._recent) > _RECENT:
            self._recent.popitem(last=False)

    def fetch(self, values: Iterable[bytes]) -> None:
        """Get the pieces under these values that are not here yet."""
        reached: set[bytes] = set()
        level = digests_in(values)
        self._stored |= level
        while level := level - self._complete - reached:
            if absent := level - self.pieces.bodies.keys():
                # Level by level if much is here, since a new piece names mostly old ones.
                call = _packed.pieces(self.name, absent, deep=not self._complete)
                self._stored.update(map(self.pieces.add, self.transport.run(call).pieces))
            reached |= level
            level = digests_in(self.pieces.bodies[digest] for digest in level)
        self._complete |= reached

    def save_writes(self, parcel: Parcel) -> None:
        """A step's checkpoint mostly follows its writes at once, and then takes them along."""
        self._parcels.append(parcel)
        if parcel.may_wait and not self._has_deltas:
            with self.lock:  # The checkpoint can't follow before the previous one is saved.
                pass
            parcel.delivered.wait(_LINGER_SECONDS)
        with self.lock:
            self._parcels.remove(parcel)
            if not parcel.delivered.is_set():
                self._save(parcel.place, parcel.view, {}, [], [parcel])

    def save_checkpoint(
        self,
        place: Place,
        view: View,
        checkpoint: Mapping[str, Any],
        state: bytes,
        *,
        consolidate: bool,
    ) -> None:
        # LangGraph holds a checkpoint back until a DeltaChannel's writes are saved.
        self._has_deltas |= "counters_since_delta_snapshot" in checkpoint["metadata"]
        along = [p for p in self._parcels if p.goes_with(place, checkpoint["checkpoint_id"])]
        self._save(
            place, view, {"checkpoint": checkpoint, "consolidate": consolidate}, [state], along
        )

    def _save(
        self,
        place: Place,
        view: View,
        parts: Mapping[str, object],
        values: list[bytes],
        parcels: list[Parcel],
    ) -> None:
        writes = []
        for parcel in parcels:
            for index, (channel, typed) in enumerate(parcel.writes):
                values.append(pack(_values.fold(self.pieces, typed)))
                writes.append(parcel.as_sent(index, channel, values[-1]))
        body = {
            "writes": writes,
            "thread_id": self.name,
            "namespace": place.namespace,
            "subject_id": place.subject,
            "generation": view.generation,
            "claim": view.claim,
            **parts,
        }
        for attempt in range(_PARTIAL_TRIES + 2):
            new = self._unstored(values)
            body["pieces"] = [_packed.text(self.pieces.bodies[digest]) for digest in new]
            try:
                view.generation = self.transport.run(_packed.save(body)).generation
            except ConflictError as error:
                if not lacks_pieces(error) or attempt > _PARTIAL_TRIES:
                    raise
                self._stored -= {bytes.fromhex(problem.message) for problem in error.errors}
                if attempt == _PARTIAL_TRIES:
                    self._stored.clear()
            else:
                self._stored |= new
                self._complete |= new
                for parcel in parcels:
                    parcel.delivered.set()
                return

    def _unstored(self, values: list[bytes]) -> set[bytes]:
        new: set[bytes] = set()
        level = digests_in(values)
        while level := level - self._stored - new:
            new |= level
            level = digests_in(self.pieces.bodies[digest] for digest in level)
        return new


class Threads:
    """Drops the threads that were used longest ago, once they take more than `max_bytes`."""

    def __init__(self, transport: Sync | Direct, max_bytes: int) -> None:
        self._transport, self._max_bytes = transport, max_bytes
        self._lock = Lock()
        self._threads: OrderedDict[str, tuple[Thread, int]] = OrderedDict()
        self._size = 0

    def get(self, name: str) -> Thread:
        with self._lock:
            thread, counted = (
                self._threads.pop(name)
                if name in self._threads
                else (Thread(self._transport, name), 0)
            )
            size = thread.pieces.size
            self._size += size - counted
            while self._threads and (
                self._size > self._max_bytes or len(self._threads) >= _THREADS
            ):
                self._size -= self._threads.popitem(last=False)[1][1]
            self._threads[name] = thread, size
        if size > max(self._max_bytes, 4 * thread.needed_size):  # mostly values long replaced
            with thread.lock:
                thread.forget()
        return thread
