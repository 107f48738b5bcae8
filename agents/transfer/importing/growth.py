"""What a later import of a LangGraph database adds to a thread or a store item, and its undoing.

Each `Made` here has the thread or the record as its `mark`.
"""

from collections.abc import Callable, Iterable
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.roles import ActorType
from agents.checkpoints import upkeep
from agents.checkpoints.drafts import NewWrite
from agents.checkpoints.models import Checkpoint
from agents.erasure import erase
from agents.erasure.models import TargetType
from agents.memory import documents
from agents.memory.editing import editing_record
from agents.memory.models import Record
from agents.memory.vocabulary import Act, EvidenceKind
from agents.threads import archived
from agents.threads.models import Thread
from agents.transfer.importing.threads import delete_writes, write_id
from agents.transfer.importing.writing import Writing
from agents.transfer.models import Import, Made

STEPS = "steps"  # those after the target checkpoint, and the messages after position `version`
WRITE = "write"  # one that an earlier checkpoint gained; `version` is 1 if it replaced another
STORE_VALUE = "store_value"  # the value of the target record's `version`


def newest_checkpoint(thread: Thread) -> Checkpoint | None:
    rows = Checkpoint.objects.filter(thread=thread).only("name", "position")
    return rows.order_by("position", "name").last()


def has_gone_on(thread: Thread) -> bool:
    """Whether anything but an import has written to its state. A run may add only writes."""
    others = Checkpoint.objects.filter(thread=thread).exclude(actor_type=ActorType.SYSTEM)
    return thread.claim is not None or others.exists()


def is_as_imported(record: Record) -> bool:
    """An agent's write changes the kind of evidence, its delete the end, and a person decides."""
    is_imported = record.evidence_kind == EvidenceKind.IMPORTED
    return is_imported and not (record.decided_at or record.ends_at or record.corrected_fields)


def grown_among(made: Iterable[Made]) -> set[UUID]:
    """The threads and records, of those that an import made, to which a later one has added."""
    made_at = {each.target_id: each.at for each in made}
    added = Made.objects.filter(kind__in=[STEPS, STORE_VALUE], mark__in=made_at)
    return {id for id, at in added.values_list("mark", "at") if id and at > made_at[id]}


def note_steps(writing: Writing, thread: Thread, after: Checkpoint | None, position: int) -> None:
    """One row for the thread, moved behind those of its writes so that it is undone first."""
    target = after.id if after else thread.id
    if noted := Made.objects.filter(job=writing.job, kind=STEPS, mark=thread.id).first():
        target, position = noted.target_id, noted.version
        noted.delete()
    writing.made(STEPS, target, mark=thread.id, version=position)


def note_write(
    writing: Writing, thread: Thread, checkpoint: UUID, write: NewWrite, *, replaces: bool
) -> None:
    id = write_id(checkpoint, write.task_id, write.index)
    writing.made(WRITE, id, mark=thread.id, version=int(replaces))


def _later(made: Made, mark: UUID | None) -> QuerySet[Made]:
    return Made.objects.filter(kind__in=[STEPS, STORE_VALUE], mark=mark, at__gt=made.at)


def _undo_steps(job: Import, made: Made) -> bool:
    writes = Made.objects.filter(job=job, kind=WRITE, mark=made.mark)
    gained = dict(writes.values_list("target_id", "version"))
    writes.delete()
    assert made.mark is not None
    if (thread := Thread.objects.filter(id=made.mark).first()) is None:
        return True
    archived.restore(job.requester, [thread])
    checkpoints = Checkpoint.objects.filter(thread=thread)
    before = checkpoints.filter(id=made.target_id).first()
    added = thread.messages.filter(position__gt=made.version)
    if (
        has_gone_on(thread)
        or _later(made, thread.id).exists()
        or added.filter(received_at__gt=made.at).exists()
        or any(gained.values())  # What it replaced is gone,
        or (before is None and made.target_id != thread.id)  # or was pruned since.
    ):
        return False
    delete_writes(thread, gained)
    later = checkpoints.filter(position__gt=before.position) if before else checkpoints
    upkeep.delete(job.requester, thread, set(later.values_list("id", flat=True)))
    # Erasing a rewording would take the earlier words too.
    ids = added.filter(revises="").values_list("id", flat=True)
    erase.take_back(job.requester, TargetType.MESSAGE, *ids, part_of=job.id)
    return True


def _undo_store_value(job: Import, made: Made) -> bool:
    with editing_record(Actor.system(job.workspace_id), made.target_id, None) as (edit, record):
        if not is_as_imported(record) or _later(made, record.id).exists():
            return False
        earlier = record.versions.get(version=made.version - 1)
        content = documents.content(earlier.value)
        times = {"kept_until": earlier.kept_until, "asserted_at": earlier.recorded_at}
        edit.revise(record, Act.UPDATE, **content, **times)
    return True


UNDOERS: dict[str, Callable[[Import, Made], bool]] = {
    STEPS: _undo_steps,
    WRITE: lambda _job, _made: True,  # It goes with its thread's steps.
    STORE_VALUE: _undo_store_value,
}
