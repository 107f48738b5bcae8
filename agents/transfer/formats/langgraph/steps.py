"""One row of `checkpoints`, put together with its values and writes as LangGraph's savers do."""

import base64
import json
import sqlite3
from typing import Any

from django.utils.translation import gettext_noop

from agents.checkpoints.packing import Node, State, pack
from agents.checkpoints.plain import is_plain
from agents.core.text import check_storable
from agents.transfer.files.times import instant
from agents.transfer.formats.langgraph import metadata
from agents.transfer.formats.langgraph.tables import Spool, ThreadKey, place_of
from agents.transfer.formats.langgraph.values import Cutter, is_opaque
from agents.transfer.items.checkpoints import Step, StepWrite
from agents.transfer.notes import Level, Note, Unit

_TASKS = "__pregel_tasks"
_OPAQUE = gettext_noop(
    "A value is pickled or encrypted. It is kept unread, for an agent with the same serializer, "
    "and adds nothing to the transcript."
)


class Sealed(Exception):
    """The checkpoint is pickled or encrypted as a whole, with the versions of its channels."""


class StepReader:
    """`read` raises `Sealed`, or one of `values.DAMAGE`."""

    def __init__(self, spool: Spool, thread: ThreadKey, cutter: Cutter, row: sqlite3.Row) -> None:
        self._spool, self._thread, self._cutter, self._row = spool, thread, cutter, row
        self._namespace, self._parent = row["checkpoint_ns"], row["parent_checkpoint_id"]
        self._is_whole = row["unit"] == Unit.ROW  # SQLite's has its values; PostgreSQL's does not.
        self.notes: list[Note] = []

    def read(self, timezone: str) -> Step:
        frame = self._checkpoint()
        own_id, values = frame.pop("id", None), frame.pop("channel_values", None) or {}
        versions = frame.get("channel_versions")
        if not (isinstance(values, dict) and isinstance(versions, dict)):
            raise ValueError("Expected maps of channels.")
        state = {name: self._cutter.fold(value) for name, value in values.items()}
        if not self._is_whole:
            state |= self._blobs(versions)
        if sends := self._sends(frame):
            state[_TASKS] = self._cutter.fold(sends)
            versions[_TASKS] = max(versions.values(), default=1)
        name = self._row["checkpoint_id"] or own_id
        if not (isinstance(name, str) and is_plain(frame) and is_plain(dict.fromkeys(state))):
            raise ValueError("Expected an id, and text as the names of channels.")
        check_storable(frame)
        kept, notes = metadata.to_keep(self._row["metadata"], place_of(self._row))
        self.notes += notes
        step = Step(
            namespace=self._namespace,
            name=name,
            parent=self._parent,
            frame=frame,
            metadata=kept,
            state=pack(state),
            time=instant(frame.get("ts"), timezone),
            writes=list(map(self._write, self._spool.writes(self._thread, self._namespace, name))),
        )
        step.check()
        return step

    def _checkpoint(self) -> dict[Any, Any]:
        data = self._row["checkpoint"]
        if self._is_whole:
            encoding = _encoding(self._row["type"], data)
            if is_opaque(encoding):
                raise Sealed
            found = self._cutter.load(encoding, data)
        else:
            found = json.loads(data)
        if not isinstance(found, dict):
            raise ValueError("Expected a map.")
        return found

    def _blobs(self, versions: dict[str, Any]) -> State:
        """A channel that has not changed is cut only once. One with no row has no value here."""
        known = self._cutter.versions
        keys = {name: (self._namespace, name, str(version)) for name, version in versions.items()}
        for key in keys.values():
            row = None if key in known else self._spool.blob(self._thread, *key)
            if row and row["type"] != "empty":
                known[key] = self._value(row)
        return {name: known[key] for name, key in keys.items() if key in known}

    def _sends(self, frame: dict[str, Any]) -> list[Node]:
        """Before version 4, the tasks that a step sent were kept apart from its channels."""
        own = frame.pop("pending_sends") if frame.get("pending_sends") else []
        if self._is_whole:
            return list(own)
        if own:  # PostgresSaver spelled them in base64 at first, and later left them to the writes.
            encoding, spelled = own
            return list(self._cutter.load(str(encoding), base64.b64decode(spelled)))
        is_early = self._parent and frame.get("v") in (1, 2, 3)
        writes = self._spool.writes(self._thread, self._namespace, self._parent) if is_early else []
        return [self._value(write) for write in writes if write["channel"] == _TASKS]

    def _write(self, row: sqlite3.Row) -> StepWrite:
        value = pack(self._value(row))
        return StepWrite(row["task_id"], int(row["idx"]), row["channel"], value, row["task_path"])

    def _value(self, row: sqlite3.Row) -> Node:
        encoding = _encoding(row["type"], row["blob"])
        if is_opaque(encoding):
            self.notes.append(Note("opaque_value", _OPAQUE, place_of(self._row), Level.NOTICE))
        return self._cutter.value(encoding, row["blob"])


def _encoding(declared: str, data: bytes) -> str:
    """The first versions declared none."""
    return declared or ("pickle" if data.startswith(b"\x80") else "json")
