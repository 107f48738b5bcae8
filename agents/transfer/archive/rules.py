"""What must hold between an archive's rows. Anyone can edit a file and put its checksum right."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.checkpoints import packing
from agents.core import limits
from agents.core.errors import Refusal
from agents.core.ids import fingerprint
from agents.execution.tasks import state
from agents.execution.vocabulary import DEFINITE, Outcome, SettledBy, TaskStatus, WaitsFor
from agents.memory.vocabulary import IN_LINE, Kind, Request, ReviewReason, Standing, Verdict
from agents.transfer.archive import manifest, rows
from agents.transfer.archive.ids import stem_of
from agents.transfer.archive.lines import Broken

OUTSIDE = gettext_noop(
    "%(file)s: this names something that is not in the archive, or is misplaced."
)
_TWICE = gettext_noop("%(file)s: this has the id or the name of an earlier line.")
_CONTRADICTS = gettext_noop("%(file)s: this contradicts its own history or its other fields.")
_FUTURE = gettext_noop("%(file)s: this says that something was recorded in the future.")
_OVERLAP = gettext_noop("%(file)s: two values of one key hold at the same time.")

_CLOCKS_DIFFER_BY = timedelta(days=1)
_LISTS = ("artifact_refs", "external_refs")
_LATEST = ("statement", "key", "value", "scope", "standing", "valid_from")


class Known(NamedTuple):
    owner: bytes | None
    version: int


class Rules:
    """Checks each row against the earlier ones. What it keeps of them spills to the disk."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("")
        self._seen.execute("CREATE TABLE seen (key PRIMARY KEY, id, kind, owner, version)")
        self._latest = timezone.now() + _CLOCKS_DIFFER_BY
        self._digests: set[bytes] = set()  # of the current thread's pieces,
        self._lenders: dict[UUID, bytes] = {}  # and of its messages' texts

    def close(self) -> None:
        self._seen.close()

    def find(self, kind: type, id: UUID) -> Known | None:
        query = "SELECT owner, version FROM seen WHERE key = ? AND id = ? AND kind = ?"
        found = self._seen.execute(query, (stem_of(id), id.bytes, kind.__name__)).fetchone()
        return Known(*found) if found else None

    def subject(self, row: rows.Subject) -> None:
        self._add(row, row.name)

    def thread(self, row: rows.Thread) -> None:
        self._need(rows.Subject, row.subject_id)
        self._add(row, row.name)
        lines = row.summary.lines if row.summary else []
        _require(all(line.start < line.stop for line in lines), "summary")

    def begin_thread(self, _row: rows.Thread) -> None:
        self._digests, self._lenders = set(), {}

    def message(self, row: rows.Message) -> None:
        self._add(row, row.thread_id, row.name)
        self._check_past(row.received_at)
        _require(row.created_at <= row.received_at, "created_at")
        if text := row.as_sent().text:
            self._lenders[row.id] = packing.digest_of(packing.pack(text))

    def piece(self, row: rows.Piece) -> None:
        _require((row.body is None) != (row.message_id is None), "body")
        if row.body is not None:
            self._unpacked(row.body)
            self._digests.add(packing.digest_of(row.body))
        elif row.message_id in self._lenders:
            self._digests.add(self._lenders[row.message_id])
        else:
            raise Broken(OUTSIDE, str(row.message_id))

    def checkpoint(self, row: rows.Checkpoint) -> None:
        self._once(rows.Checkpoint, row.thread_id, row.namespace, row.name)
        versions = (row.frame or {}).get("channel_versions", {})
        is_sound = isinstance(self._unpacked(row.packed_state), dict) and isinstance(versions, dict)
        if not is_sound or len(row.namespace.encode()) > limits.NAMESPACE_BYTES:
            raise Broken

    def write(self, row: rows.Write) -> None:
        place = (row.thread_id, row.namespace, row.checkpoint)
        key = fingerprint(rows.Checkpoint.__name__, *place).bytes
        if not self._seen.execute("SELECT 1 FROM seen WHERE key = ?", (key,)).fetchone():
            raise Broken(OUTSIDE, row.checkpoint)
        self._once(rows.Write, *place, row.task_id, row.index)
        self._unpacked(row.packed_value)

    def task(self, row: rows.Task) -> None:
        self._need(rows.Subject, row.subject_id)
        self._add(row, row.name)
        self._add_all(row.events)
        _check_counted([event.number for event in row.events], "events")
        waits = WaitsFor.values if row.status == TaskStatus.WAITING else [""]
        _require(row.waits_for in waits, "waits_for")
        _require(all(map(_is_well_formed, row.events)) and _follows_from_events(row), "events")
        for name, empty in state.EMPTY_SCRATCHPAD.items():
            _require(type(row.scratchpad.get(name)) is type(empty), "scratchpad")
        for ref in row.external_refs:
            is_named = all(isinstance(ref.get(name), str) for name in ("kind", "id"))
            _require(is_named and ref.keys() == {"kind", "id", "version"}, "external_refs")

    def operation(self, row: rows.Operation) -> None:
        self._need(rows.Subject, row.subject_id)
        self._add(row, row.name)
        self._add_all([*row.attempts, *row.receipts, *row.findings, *row.decisions])
        _check_counted([attempt.number for attempt in row.attempts], "attempts")
        grounds = SettledBy.values if row.outcome in DEFINITE else [""]
        _require(row.settled_by in grounds, "settled_by")
        _require(row.outcome == Outcome.FAILED or not row.retry_allowed, "retry_allowed")
        *earlier, last = (attempt.outcome == Outcome.PENDING for attempt in row.attempts)
        _require(not any(earlier) and (last or row.outcome != Outcome.PENDING), "attempts")
        _require(all(0 < each.attempt <= len(row.attempts) for each in row.receipts), "receipts")
        _require(row.version > 0, "version")

    def artifact(self, row: rows.Artifact) -> None:
        self._need(rows.Subject, row.subject_id)
        self._need(rows.Task, row.task_id)
        self._add(row)
        if row.file not in (None, manifest.file_of_artifact(row.id)):
            raise Broken(OUTSIDE, row.file or "")

    def store_item(self, row: rows.StoreItem) -> None:
        _require(bool(row.subject_id) or not row.private, "private")
        if not row.private:
            self._once(rows.StoreItem, row.namespace, row.key)
        if row.subject_id:
            self._once(rows.StoreItem, row.namespace, row.key, row.subject_id)
        for memory in row.memories:
            self.memory(memory)
            values = (each.value for each in (memory, *_legible(memory)))
            _require(all(isinstance(value, dict) for value in values), "value")
            _require(memory.subject_id == row.subject_id and not memory.line_of_key, "subject")
        self.line(row.memories)

    def memory(self, row: rows.Memory) -> None:
        self._need(rows.Subject, row.subject_id)
        self._add(row, owner=row.subject_id, version=row.version)
        self._add_all([*row.versions, *row.evidence])
        _check_counted([version.version for version in row.versions], "versions")
        latest = row.versions[-1]
        is_latest = all(getattr(row, name) == getattr(latest, name) for name in _LATEST)
        _require(latest.version == row.version and (is_latest or latest.redacted), "versions")
        _require(bool(row.key) or not row.line_of_key, "line_of_key")
        for each in (row, *_legible(row)):
            self._check_past(each.recorded_at, each.decided_at)
            details = each.preconditions or each.pitfalls or each.verification
            _require(each.kind == Kind.PROCEDURAL or not details, "kind")
            _require(bool(each.statement.strip()), "statement")
            _require(each.review_reason in ("", *ReviewReason.values), "review_reason")
            ends = filter(None, (each.valid_to, each.ends_at))
            _require(all(end >= each.valid_from for end in ends), "valid_to")
        _require(len({each.identity for each in row.evidence}) == len(row.evidence), "occasion")
        for said in row.evidence:
            self._need(rows.Message, said.message_id)
            _require(bool(said.message_id) or not said.verified, "verified")
            _require(bool(said.fingerprint) or 0 < (said.supports or 0) <= row.version, "evidence")

    def line(self, memories: Sequence[rows.Memory]) -> None:
        self._once(rows.Memory, memories[0].line)
        _require(len({memory.subject_id for memory in memories}) == 1, "line")
        keys = {(m.subject_id, m.scope, m.key) for m in memories if m.line_of_key}
        _require(len(keys) <= 1, "line_of_key")
        for key in keys:
            self._once(rows.Memory, *key)
        held = [m for m in memories if m.standing in IN_LINE and m.valid_to != m.valid_from]
        for earlier, later in pairwise(sorted(held, key=lambda memory: memory.valid_from)):
            if earlier.valid_to is None or earlier.valid_to > later.valid_from:
                raise Broken(_OVERLAP, later.key)

    def dispute(self, row: rows.Dispute) -> None:
        self._add(row)
        _require(row.verdict in (Verdict.values if row.closed_at else [""]), "verdict")
        needs_challenger = row.request in (Request.WRITE, Request.CORRECT)
        _require(bool(row.challenger_id) or not needs_challenger, "challenger")
        _require(len(set(row.sides)) == len(row.sides), "held")
        if row.challenger_id and not row.closed_at:
            self._once(rows.Dispute, row.challenger_id)

    def sides(self, row: rows.Dispute) -> None:
        """Once all of them were read."""
        _require(len({self._need(rows.Memory, id) for id in row.sides}) == 1, "held")

    def rival(self, row: rows.Memory, disputes: Iterable[rows.Dispute]) -> None:
        is_challenger = any(d.challenger_id == row.id and not d.closed_at for d in disputes)
        _require(is_challenger or row.standing != Standing.RIVAL, "standing")

    def _add(self, row: Any, *name: object, owner: UUID | None = None, version: int = 0) -> None:
        kind = type(row).__name__
        self._insert(stem_of(row.id), row.id.bytes, kind, owner and owner.bytes, version)
        if name:
            self._once(type(row), *name)

    def _add_all(self, children: Iterable[Any]) -> None:
        for child in children:
            self._add(child)

    def _once(self, kind: type, *name: object) -> None:
        self._insert(fingerprint(kind.__name__, *name).bytes, None, None, None, None)

    def _insert(self, *values: object) -> None:
        try:
            self._seen.execute("INSERT INTO seen VALUES (?, ?, ?, ?, ?)", values)
        except sqlite3.IntegrityError:
            raise Broken(_TWICE) from None

    def _need(self, kind: type, id: UUID | None) -> bytes | None:
        """Gives its owner."""
        if id is None:
            return None
        if (known := self.find(kind, id)) is None:
            raise Broken(OUTSIDE, str(id))
        return known.owner

    def _unpacked(self, packed: bytes) -> packing.Node:
        try:
            node = packing.unpack(packed)
        except Refusal:
            raise Broken from None
        if missing := packing.digests_in(node) - self._digests:
            raise Broken(OUTSIDE, min(missing).hex())
        return node

    def _check_past(self, *times: datetime | None) -> None:
        """A date in the future would outrank every decision that a person makes until then."""
        if any(time > self._latest for time in filter(None, times)):
            raise Broken(_FUTURE)


def _require(holds: bool, field: str) -> None:
    if not holds:
        raise Broken(_CONTRADICTS, field)


def _check_counted(numbers: list[int], field: str) -> None:
    _require(bool(numbers) and numbers == list(range(1, len(numbers) + 1)), field)


def _legible(memory: rows.Memory) -> list[rows.Version]:
    return [version for version in memory.versions if not version.redacted]


def _is_well_formed(event: rows.TaskEvent) -> bool:
    """The journal shows every event, also one that a later event has overwritten."""
    assigned = event.assigned
    return (
        event.outcome in ("", *Outcome.values)
        and assigned.get("status", TaskStatus.RUNNING) in TaskStatus.values
        and assigned.get("waits_for", "") in ("", *WaitsFor.values)
        and all(isinstance(assigned.get(name, []), list) for name in _LISTS)
    )


def _follows_from_events(task: rows.Task) -> bool:
    built: state.State = {}
    try:
        for event in task.events:
            built = state.applied(built, event.assigned, event.merged)
    except (Refusal, AttributeError, LookupError, TypeError, ValueError):
        return False
    fields = [name for name in state.FIELDS if name != state.PENDING]
    return all(built.get(name) == getattr(task, name) for name in fields)
