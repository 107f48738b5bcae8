"""Storing a checkpoint and writes. Every way in ends here."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.checkpoints import order, sql, waiting
from agents.checkpoints.drafts import NewCheckpoint, NewWrite, values_in
from agents.checkpoints.models import (
    INTERRUPT_INDEX,
    Checkpoint,
    checkpoint_id,
    checkpoint_stone,
    generation,
    pack_frame,
)
from agents.checkpoints.packing import pack
from agents.checkpoints.resent import drop_erased_messages
from agents.checkpoints.shelf import Reach, Shelf
from agents.checkpoints.transcript import new_messages
from agents.core import limits, prepared
from agents.core.errors import Conflict, Erased, Invalid
from agents.erasure.tombstones import buried_among
from agents.threads import archived, writing
from agents.threads.models import Thread


@dataclass(frozen=True)
class Claim:
    """Of the runs that read a thread under one claim, the first to write gets it.

    Each of a run's saves carries it, so a run that is overtaken adds nothing more. A check of the
    latest checkpoint would come too late for a DeltaChannel, whose value is the writes before it.
    """

    mine: UUID
    seen: UUID | None


@dataclass(frozen=True)
class Saved:
    thread: Thread
    checkpoint: Checkpoint | None
    is_repeat: bool = False


class MovedOn(Conflict):
    code = "thread_moved_on"

    def __init__(self) -> None:
        detail = _(
            "Another run or an edit has written to this thread since it was read. Nothing was "
            "overwritten. Read the latest checkpoint and go on from there."
        )
        super().__init__(detail)


@transaction.atomic
def save(
    actor: Actor,
    *,
    thread: str,
    namespace: str,
    checkpoint: NewCheckpoint | None = None,
    writes: Sequence[NewWrite] = (),
    pieces: Sequence[bytes] = (),
    subject: str | None = None,
    seen_generation: UUID | None = None,
    claim: Claim | None = None,
    consolidate: bool = True,
) -> Saved:
    """Values are folded, and `pieces` are the bodies that the thread may not have yet.

    Sending the same again is harmless.
    """
    actor.require(Right.CONVERSE)
    if len(namespace.encode()) > limits.NAMESPACE_BYTES:
        raise Invalid(f"May be {limits.NAMESPACE_BYTES:,} bytes at most.", field="namespace")
    target = _lock(actor, thread, subject)
    if seen_generation not in (None, generation(target)):
        raise _erased()
    shelf = Shelf(target.id)
    for body in pieces:
        shelf.keep(body)
    reach = shelf.reach(values_in(checkpoint, writes))
    known = _anchors(target, namespace, checkpoint, writes, shelf, reach)
    parent = next((row for row in known if checkpoint and row.name == checkpoint.parent), None)
    if claim and target.claim not in (claim.mine, claim.seen):
        raise MovedOn
    shelf.check(reach)
    if target.redactions:
        has_read_since = seen_generation is not None
        drop_erased_messages(
            target, shelf, reach, checkpoint, writes, parent, has_read_since=has_read_since
        )
        shelf.check(reach := shelf.reach(values_in(checkpoint, writes)))

    saved = (
        _place(actor, target, namespace, checkpoint, known) if checkpoint else Saved(target, None)
    )
    changes = [_storing_writes(target, namespace, writes)] if writes else []
    said = []
    if (row := saved.checkpoint) and not saved.is_repeat:
        changes.append(prepared.insertion(row))
        if row.messages_key not in row.state:  # Its messages may be among the writes.
            prepared.apply(*changes)
            changes = []
        at = checkpoint.created_at if checkpoint else None
        said = new_messages(target, shelf, row, parent, consolidate=consolidate, said_at=at)
    changes += shelf.storing(reach)
    claiming = [sql.claiming(target.id, claim.mine)] if claim and claim.mine != target.claim else []
    if said:
        writing.append(actor, target, said, along=changes)
        prepared.apply(*claiming)  # Apart, since appending changes the same row.
    else:
        prepared.apply(*changes, *claiming)
    if target.was_interrupted or any(write.index == INTERRUPT_INDEX for write in writes):
        waiting.refresh(target)
    return saved


def _lock(actor: Actor, name: str, subject: str | None) -> Thread:
    """Nearly always the thread exists and its subject fits, which one statement shows."""
    found = sql.join_writers_and_lock(actor, name)
    if found and found.is_open_to(actor) and found.fits(subject):
        archived.restore(actor, [found.thread])
        return found.thread
    locks.join_writers(actor.workspace_id)
    return writing.lock_thread(actor, name, subject, None)


def _anchors(
    thread: Thread,
    namespace: str,
    checkpoint: NewCheckpoint | None,
    writes: Sequence[NewWrite],
    shelf: Shelf,
    reach: Reach,
) -> list[Checkpoint]:
    """The stored checkpoints that a request names, latest first, with the namespace's latest."""
    before = {write.checkpoint for write in writes}
    own = set()
    if checkpoint:
        before |= {checkpoint.parent} - {""}
        own = {checkpoint.name}
    ids = [checkpoint_id(thread.id, namespace, name) for name in before | own]
    known, measures = sql.latest_with_measures(thread.id, namespace, ids, reach.stored)
    shelf.note_measures(measures)
    absent = [(namespace, name) for name in before - own - {row.name for row in known}]
    if checkpoint and not checkpoint.parent:
        # A subgraph begins with no parent, and names the checkpoints of the graphs around it.
        around = checkpoint.metadata.get("parents")
        around = around if isinstance(around, dict) and checkpoint.frame else {}
        absent += [
            (outer, name)
            for outer, name in around.items()
            if not Checkpoint.objects.filter(id=checkpoint_id(thread.id, outer, name)).exists()
        ]
    if absent and buried_among(
        checkpoint_stone(thread.workspace_id, thread.name, *place) for place in absent
    ):
        raise _erased()
    return known


def _place(
    actor: Actor, thread: Thread, namespace: str, new: NewCheckpoint, known: list[Checkpoint]
) -> Saved:
    packed_state = pack(new.state)
    by_name = {row.name: row for row in known}
    if stored := by_name.get(new.name):
        sent = (new.parent, packed_state, new.frame, new.schema_version)
        if sent != (stored.parent_name, stored.packed_state, stored.frame, stored.schema_version):
            raise Conflict(
                "The thread already has a checkpoint with this id and other content.",
                field="checkpoint_id",
                code="checkpoint_differs",
            )
        return Saved(thread, stored, is_repeat=True)
    if known and new.frame is None and known[0].packed_frame is not None:
        raise Conflict("This thread is LangGraph's. Use another thread, or another namespace.")
    if known and new.frame is None and new.expected_latest == "":
        raise Conflict(
            "The thread has checkpoints. Name the latest as the parent.",
            field="parent_checkpoint_id",
            code=MovedOn.code,
        )
    if new.expected_latest not in (None, known[0].name if known else ""):
        raise MovedOn
    if new.parent and new.parent not in by_name and new.frame is None:
        raise Invalid("The thread has no such checkpoint.", field="parent_checkpoint_id")

    position = order.position_in(new.name) if new.frame else None
    # Only old history that is being copied in goes by its id alone. What continues a thread
    # becomes the latest, even if it comes from a machine whose clock is behind.
    is_history = position is not None and new.parent not in by_name and not new.expected_latest
    position = position or order.now()
    if known and not is_history:
        position = max(position, known[0].position + 1)
    now = timezone.now()
    row = Checkpoint(
        id=checkpoint_id(thread.id, namespace, new.name),
        thread=thread,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        namespace=namespace,
        name=new.name,
        parent_name=new.parent,
        position=position,
        run_id=new.run_id,
        schema_version=new.schema_version,
        metadata=new.metadata,
        packed_state=packed_state,
        packed_frame=pack_frame(new.frame),
        messages_key=new.messages_key,
        inherits_wait=new.inherits_wait,
        created_at=min(new.created_at or now, now),
    )
    row.state, row.frame = new.state, new.frame
    return Saved(thread, row)


def _storing_writes(thread: Thread, namespace: str, writes: Sequence[NewWrite]) -> prepared.Change:
    rows: dict[tuple[UUID, str, int], tuple[str, str, bytes]] = {}
    for write in writes:
        key = (checkpoint_id(thread.id, namespace, write.checkpoint), write.task_id, write.index)
        if write.index < 0 or key not in rows:
            rows[key] = (write.task_path, write.channel, pack(write.value))
    return sql.storing_writes(thread.id, [(*key, *rest) for key, rest in rows.items()])


def _erased() -> Erased:
    return Erased(
        "This thread or one of its messages was erased while the run went on. "
        "A new run starts from what is left."
    )
