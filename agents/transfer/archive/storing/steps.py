"""A thread's checkpoints, with their writes and pieces."""

from typing import TYPE_CHECKING
from uuid import UUID

from django.utils.translation import gettext_noop

from agents.checkpoints import waiting
from agents.checkpoints.models import Checkpoint, Write, checkpoint_id, checkpoint_stone, pack_frame
from agents.checkpoints.packing import Node, Ref, pack
from agents.checkpoints.shelf import Shelf
from agents.core.ids import fingerprint
from agents.erasure.tombstones import buried_among
from agents.threads.models import Message, Thread
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids, stem_of
from agents.transfer.archive.storing import base
from agents.transfer.importing.writing import Writing
from agents.transfer.models import Made
from agents.transfer.notes import Cause
from agents.transfer.vocabulary import Outcome, Thing

if TYPE_CHECKING:
    from agents.transfer.archive.storing.threads import ArchivedThread

_HAS_HOLES = Cause(
    "state_withheld",
    gettext_noop("This holds the words of a message that was left out, and is left out with it."),
)
_HAS_GONE_ON = Cause(
    "thread_has_gone_on",
    gettext_noop("The conversation has a state of its own here, which stays as it is."),
)


def forbid(writing: Writing, thread: Thread) -> None:
    """Keeps its checkpoints out of this import, since they repeat a message that is left out."""
    writing.made(undoing.NOTED, thread.id)


def add(part: "ArchivedThread", writing: Writing, ids: Ids, thread: Thread, *, is_own: bool) -> int:
    """Gives how many checkpoints and writes were new."""
    if not (part.pieces or part.checkpoints or part.writes):
        return 0
    checkpoints, writes = _missing(part, ids, thread)
    writing.tally(Thing.CHECKPOINTS, Outcome.REPEATED, len(part.checkpoints) - len(checkpoints))
    writing.tally(Thing.WRITES, Outcome.REPEATED, len(part.writes) - len(writes))
    mark = fingerprint("steps", thread.id, stem_of(part.thread.id).hex())
    if why := _why_not(part, writing, thread, mark):
        part.leave_out(writing, Thing.CHECKPOINTS, why, len(checkpoints))
        part.leave_out(writing, Thing.WRITES, why, len(writes))
        return 0
    values = [row.state for row in checkpoints] + [row.value for row in writes]
    _add_pieces(ids, thread, part.pieces, values)
    Checkpoint.objects.bulk_create(checkpoints)
    Write.objects.bulk_create(writes)
    writing.tally(Thing.CHECKPOINTS, Outcome.CREATED, len(checkpoints))
    writing.tally(Thing.WRITES, Outcome.CREATED, len(writes))
    writing.made(undoing.NOTED, mark, mark=mark)
    if not is_own:
        undoing.note_steps(writing, thread, checkpoints, writes)
        if part.thread.was_interrupted:
            waiting.refresh(thread)
    return len(checkpoints) + len(writes)


def _missing(
    part: "ArchivedThread", ids: Ids, thread: Thread
) -> tuple[list[Checkpoint], list[Write]]:
    authors = ids.authors(row.actor_id for row in part.checkpoints)
    checkpoints = [
        model_of(
            Checkpoint,
            row,
            id=checkpoint_id(thread.id, row.namespace, row.name),
            thread_id=thread.id,
            actor_id=authors[row.actor_id],
            packed_frame=pack_frame(row.frame),
        )
        for row in part.checkpoints
    ]
    writes = [
        model_of(
            Write,
            row,
            thread_id=thread.id,
            checkpoint_id=checkpoint_id(thread.id, row.namespace, row.checkpoint),
        )
        for row in part.writes
    ]
    stored = Checkpoint.objects.filter(id__in=[row.id for row in checkpoints])
    known = set(stored.values_list("id", flat=True))
    written = Write.objects.filter(
        thread=thread, checkpoint_id__in={w.checkpoint_id for w in writes}
    )
    keys = set(written.values_list("checkpoint_id", "task_id", "index"))
    return (
        [row for row in checkpoints if row.id not in known],
        [row for row in writes if (row.checkpoint_id, row.task_id, row.index) not in keys],
    )


def _why_not(part: "ArchivedThread", writing: Writing, thread: Thread, mark: UUID) -> Cause | None:
    """Two histories can't be joined. Only one that earlier archives gave is continued."""
    if base.has_made(writing, undoing.NOTED, thread.id):
        return _HAS_HOLES
    present = Checkpoint.objects.filter(thread=thread)
    if not present.exists():
        first = part.first_step and checkpoint_stone(
            thread.workspace_id, thread.name, *part.first_step
        )
        return base.ERASED if first and buried_among([first]) else None
    last = Made.objects.filter(mark=mark).order_by("at").last()
    if last is None or thread.claim:
        return _HAS_GONE_ON
    is_edited = last.job_id != writing.job.id and present.filter(created_at__gt=last.at).exists()
    return _HAS_GONE_ON if is_edited else None


def _add_pieces(ids: Ids, thread: Thread, pieces: list[rows.Piece], values: list[Node]) -> None:
    """The shelf measures them, and refuses a value that is incomplete or past a limit."""
    shelf = Shelf(thread.id)
    digests = [shelf.keep(piece.body) for piece in pieces if piece.body is not None]
    lenders = ids.here(Message, (piece.message_id for piece in pieces))
    for message in thread.messages.filter(id__in=lenders.values()).only("thread", "text"):
        digests.append(shelf.keep(pack(message.text)))
        shelf.lend(message)
    shelf.store([*map(Ref, digests), *values])
