"""Takes back what an archive brought. What has been used since stays, with all that it rests on."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import AuditEntry, Key, Link, Membership
from agents.access.roles import ActorType, Role
from agents.checkpoints import upkeep
from agents.checkpoints.models import Checkpoint, Write
from agents.consolidation.models import Lesson
from agents.core.ids import fingerprint
from agents.erasure import erase
from agents.erasure.models import TargetType
from agents.execution.models import Artifact, Operation, Task, TaskEvent
from agents.execution.vocabulary import UNRESOLVED, Outcome, SettledBy
from agents.memory import acts
from agents.memory.models import Evidence, Record, Version
from agents.memory.siblings import siblings_of
from agents.memory.vocabulary import Act, Standing
from agents.threads import archived
from agents.threads.models import Thread
from agents.transfer.importing.threads import delete_writes, is_used_since, write_id
from agents.transfer.importing.writing import Writing
from agents.transfer.models import Import, Made

SUBJECT = "archive_subject"  # noted last, so that an untouched subject goes in one step
THREAD = "archive_thread"
STEP = "archive_step"  # a checkpoint or a write that a thread gained; the thread is its `mark`
RECORD = "archive_record"
TASK = "archive_task"  # `version` is the number of its events
OPERATION = "archive_effect"  # `version` is its `acts_on`
ARTIFACT = "archive_artifact"
NAMESAKE = "archive_namesake"  # a subject here that got the things of the one in its `mark`
NOTED = "archive_note"  # Nothing to undo: a later item or import asks for it.


def mark_of(workspace_id: UUID, origin: UUID) -> UUID:
    """Of the records that came here from one workspace."""
    return fingerprint("archive", workspace_id, origin)


def is_as_imported(record: Record, mark: UUID) -> bool:
    made = Made.objects.filter(mark=mark, target_id=record.id).first()
    return made is not None and not _used(Record.objects.filter(id=record.id), made.at).exists()


def acts_on(operation: Operation) -> int:
    return operation.attempt_count + operation.receipts.count() + operation.decisions.count()


def note_records(writing: Writing, records: Iterable[Record], mark: UUID) -> None:
    _note(writing, RECORD, [record.id for record in records], mark)


def note_steps(
    writing: Writing, thread: Thread, checkpoints: list[Checkpoint], writes: list[Write]
) -> None:
    keys = (write_id(row.checkpoint_id, row.task_id, row.index) for row in writes)
    _note(writing, STEP, [*(row.id for row in checkpoints), *keys], thread.id)


def _note(writing: Writing, kind: str, ids: list[UUID], mark: UUID) -> None:
    now = timezone.now()
    Made.objects.bulk_create(
        Made(job=writing.job, kind=kind, target_id=id, mark=mark, at=now) for id in ids
    )


def _undoer(job: Import) -> Actor:
    """Not the requester: what follows from one step must not look like a use to the next."""
    return replace(Actor.system(job.workspace_id), role=Role.OPERATOR)


def _take_back(job: Import, type: TargetType, id: UUID) -> bool:
    erase.take_back(_undoer(job), type, id, part_of=job.id)
    return True


def _used(records: QuerySet[Record], since: datetime) -> QuerySet[Record]:
    later = {"record": OuterRef("id"), "recorded_at__gt": since}
    changes = Version.objects.filter(**later).exclude(actor_type=ActorType.SYSTEM)
    is_changed = Exists(changes.exclude(act__in=[Act.SUPERSEDE, Act.RESUME, Act.REDACT]))
    return records.filter(
        is_changed | Q(Exists(Evidence.objects.filter(**later)), created_at__lte=since)
    )


def _undo_subject(job: Import, made: Made) -> bool:
    """Only a shortcut. If it does not apply, the subject's things are looked at one by one."""
    created = job.made.filter(kind=TargetType.SUBJECT, target_id=made.target_id).first()
    if created and _is_untouched(job, created):
        for model in (Thread, Record, Task, Operation, Artifact):
            theirs = model.objects.filter(subject=made.target_id)
            job.made.filter(target_id__in=theirs.values("id")).delete()
        _take_back(job, TargetType.SUBJECT, made.target_id)
    return True


def _is_untouched(job: Import, created: Made) -> bool:
    id, since = created.target_id, created.at
    threads = Thread.objects.filter(subject=id)
    naming = {"workspace_id": job.workspace_id, "thread_name__in": threads.values("name")}
    imports = Import.objects.filter(workspace_id=job.workspace_id).exclude(id=job.id)
    mere_notes = [NOTED, NAMESAKE, SUBJECT]
    signs: list[QuerySet[Any]] = [
        AuditEntry.objects.filter(subject_id=id, at__gt=since).exclude(actor_type=ActorType.SYSTEM),
        Made.objects.filter(job__in=imports, at__gt=since).exclude(kind__in=mere_notes),
        # An agent's saves leave no audit row, and an archived thread hides them.
        threads.filter(Q(claim__isnull=False) | Q(archived_at__isnull=False)),
        Checkpoint.objects.filter(thread__in=threads, created_at__gt=since),
        _used(Record.objects.filter(subject=id), since),
        Evidence.objects.filter(**naming).exclude(record__subject=id),
        *(model.objects.filter(**naming, subject=None) for model in (Task, Operation, Artifact)),
        *(model.objects.filter(subject=id) for model in (Key, Link, Membership)),
    ]
    return not any(sign.exists() for sign in signs)


def undo_records(job: Import, batch: list[Made]) -> int:
    """Gives how many it kept. One that shares its line goes by itself, as it moves the others."""
    kept, going = 0, list[UUID]()
    for made in batch:
        if (record := Record.objects.filter(id=made.target_id).first()) is None:
            continue
        if _is_needed(job, made, record):
            job.made.filter(id=made.id).delete()  # So that what it rests on stays too.
            kept += 1
        elif Record.objects.filter(line=record.line).exclude(id=record.id).exists():
            _take_out_of_line(job, made, record)
        else:
            going.append(record.id)
    erase.take_back(_undoer(job), TargetType.MEMORY, *going, part_of=job.id)
    return kept


def _ours(job: Import) -> Q:
    return Q(id__in=job.made.filter(kind=RECORD).values("target_id"))


def _is_needed(job: Import, made: Made, record: Record) -> bool:
    doomed = _erased_with(record)
    others = doomed.filter(~_ours(job), created_at__lte=made.at)
    return _used(doomed, made.at).exists() or others.exists()


def _take_out_of_line(job: Import, made: Made, record: Record) -> None:
    # Erased as it stands, it would send the value before it to review.
    replaced = Record.objects.filter(superseded_by=record.id, is_document=False)
    if record.standing != Standing.RETRACTED and (
        replaced.exclude(_ours(job)).exists() or _used(replaced, made.at).exists()
    ):
        acts.retract(_undoer(job), record.id, version=record.version)
    _take_back(job, TargetType.MEMORY, record.id)


def _erased_with(record: Record) -> QuerySet[Record]:
    whole = Record.objects.filter(line=record.line) if record.is_document else siblings_of(record)
    fresh = {record.id, *whole.values_list("id", flat=True)}
    found = set(fresh)
    while fresh:
        derived = Q(source_ids__overlap=list(fresh)) | Q(copy_of__overlap=list(fresh))
        fresh = set(Record.objects.filter(derived).values_list("id", flat=True)) - found
        found |= fresh
    return Record.objects.filter(id__in=found)


def _undo_thread(job: Import, made: Made) -> bool:
    """By now the import's other things are gone, so whatever names the thread is meant to stay."""
    if (thread := Thread.objects.filter(id=made.target_id).first()) is None:
        return True
    archived.restore(job.requester, [thread])
    naming = {"workspace_id": job.workspace_id, "thread_name": thread.name}
    citing = Record.objects.filter(id__in=Evidence.objects.filter(**naming).values("record"))
    is_needed = (
        is_used_since(thread, made.at)
        or citing.filter(created_at__lte=made.at).exists()
        or _used(citing, made.at).exists()
        or any(model.objects.filter(**naming).exists() for model in (Task, Operation, Artifact))
        or Made.objects.filter(kind=STEP, mark=thread.id).exists()
    )
    return not is_needed and _take_back(job, TargetType.THREAD, thread.id)


def _undo_steps(job: Import, made: Made) -> bool:
    """All of a thread's at once."""
    assert made.mark is not None
    noted = job.made.filter(kind=STEP, mark=made.mark)
    gained = set(noted.values_list("target_id", flat=True))
    noted.exclude(id=made.id).delete()
    if (thread := Thread.objects.filter(id=made.mark).first()) is None:
        return True
    archived.restore(job.requester, [thread])
    later = Made.objects.filter(kind=STEP, mark=thread.id, id__gt=made.id)
    if is_used_since(thread, made.at) or later.exists():
        # Its messages stay too, or their words would be blanked in the state.
        job.made.filter(
            kind=TargetType.MESSAGE, target_id__in=thread.messages.values("id")
        ).delete()
        return False
    delete_writes(thread, gained)
    added = Checkpoint.objects.filter(thread=thread, id__in=gained)
    upkeep.delete(_undoer(job), thread, set(added.values_list("id", flat=True)))
    return True


def _is_task_in_use(job: Import, task_id: UUID | None) -> bool:
    """Then its operations must go on blocking repeats, and its files must be there."""
    if not (task_id and (made := job.made.filter(kind=TASK, target_id=task_id).first())):
        return False
    events = TaskEvent.objects.filter(task=task_id, number__gt=made.version)
    lessons = Lesson.objects.filter(task=task_id)
    drawn = Q(id__in=lessons.values("episode_id"))
    drawn |= Q(id__in=lessons.filter(is_first=True).values("procedure_id"))
    by_callers = events.exclude(actor_type=ActorType.SYSTEM)
    return by_callers.exists() or Record.objects.filter(drawn, created_at__lte=made.at).exists()


def _undo_task(job: Import, made: Made) -> bool:
    has_parts = any(m.objects.filter(task=made.target_id).exists() for m in (Operation, Artifact))
    is_needed = has_parts or _is_task_in_use(job, made.target_id)
    return not is_needed and _take_back(job, TargetType.TASK, made.target_id)


def _undo_operation(job: Import, made: Made) -> bool:
    found = Operation.objects.filter(id=made.target_id)
    if (operation := found.first()) is None:
        return True
    if acts_on(operation) > made.version or _is_task_in_use(job, operation.task_id):
        return False
    # An unresolved operation can't be erased. This one never ran here, so settle it first.
    found.filter(outcome__in=UNRESOLVED).update(
        outcome=Outcome.FAILED, settled_by=SettledBy.DECISION
    )
    return _take_back(job, TargetType.OPERATION, operation.id)


def _undo_artifact(job: Import, made: Made) -> bool:
    artifact = Artifact.objects.filter(id=made.target_id).only("task").first()
    is_needed = artifact is not None and _is_task_in_use(job, artifact.task_id)
    return not is_needed and _take_back(job, TargetType.ARTIFACT, made.target_id)


UNDOERS: dict[str, Callable[[Import, Made], bool]] = {
    SUBJECT: _undo_subject,
    THREAD: _undo_thread,
    STEP: _undo_steps,
    TASK: _undo_task,
    OPERATION: _undo_operation,
    ARTIFACT: _undo_artifact,
    NAMESAKE: lambda _job, _made: True,
    NOTED: lambda _job, _made: True,
}
