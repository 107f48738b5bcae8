"""Takes back what an import made, newest first. Whatever has been used since is kept."""

import time
from collections.abc import Callable

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_noop

from agents.access import locks
from agents.access.models import Key, Link, Membership
from agents.access.roles import ActorType
from agents.checkpoints.models import Checkpoint
from agents.core.errors import Erased, NotFound
from agents.erasure import erase
from agents.erasure.models import TargetType
from agents.execution.models import Artifact, Operation, Task
from agents.jobs.kinds import Progress
from agents.memory import acts
from agents.memory.models import Evidence, Record
from agents.memory.vocabulary import Act, Standing
from agents.threads import archived
from agents.threads.models import Thread
from agents.transfer.archive import undoing as archive
from agents.transfer.importing import growth, lifecycle, remarks
from agents.transfer.models import Import, Made
from agents.transfer.notes import Level, Note
from agents.transfer.provenance import ref_prefix
from agents.transfer.vocabulary import State

EVIDENCE = "evidence"  # a source that was added to a record that was here already

_KEPT = Note(
    "kept",
    gettext_noop("This was used or changed after the import, so the undo kept it."),
    level=Level.NOTICE,
)


def undo_until(job: Import, deadline: float) -> Progress:
    while _undo_one(job):
        if time.monotonic() > deadline:
            return Progress.MORE
    if erase.delete_hidden(job.workspace_id, job.id) is Progress.MORE:
        return Progress.MORE
    job.state = State.UNDONE
    lifecycle.save(job, "state")
    return Progress.DONE


@transaction.atomic
def _undo_one(job: Import) -> bool:
    locks.exclude_writers(job.workspace_id)
    made = job.made.order_by("id").last()
    if made is None:
        return False
    try:
        with transaction.atomic():
            is_undone = UNDOERS.get(made.kind, _take_back)(job, made)
    except (NotFound, Erased):
        is_undone = True
    if not is_undone:
        remarks.record(job, [_KEPT])
    made.delete()
    lifecycle.save(job)
    return True


def _take_back(job: Import, made: Made) -> bool:
    erase.take_back(job.requester, made.kind, made.target_id, part_of=job.id)
    return True


def _undo_thread(job: Import, made: Made) -> bool:
    if thread := Thread.objects.filter(id=made.target_id).first():
        archived.restore(job.requester, [thread])
        has_gone_on = (
            thread.messages.filter(received_at__gt=made.at).exists()
            or Checkpoint.objects.filter(thread=thread, created_at__gt=made.at).exists()
            or thread.claim is not None
            or growth.has_grown(made)
        )
        if has_gone_on:
            return False
    return _take_back(job, made)


def _undo_record(job: Import, made: Made) -> bool:
    if record := Record.objects.filter(id=made.target_id).first():
        later = record.evidence.filter(recorded_at__gt=made.at)
        is_said_again = later.exclude(ref__startswith=ref_prefix(job.id)).exists()
        is_changed = record.versions.filter(_BY_A_CALLER, recorded_at__gt=made.at).exists()
        if is_said_again or is_changed or growth.has_grown(made) or _has_other_values(record):
            return False
        # Erased as it stands, it would send the value before it to review.
        has_replaced = Record.objects.filter(superseded_by=record.id).exists()
        if has_replaced and record.standing != Standing.RETRACTED:
            acts.retract(job.requester, record.id, version=record.version)
    return _take_back(job, made)


def _has_other_values(record: Record) -> bool:
    """A store item is erased with all that was ever kept under its name."""
    others = Record.objects.filter(line=record.line).exclude(id=record.id)
    return record.is_document and others.exists()


def _undo_evidence(job: Import, made: Made) -> bool:
    row = Evidence.objects.filter(id=made.target_id).first()
    if row and Evidence.objects.filter(record=row.record_id).count() > 1:
        row.delete()
    return True


def _undo_subject(job: Import, made: Made) -> bool:
    """One that holds anything else stays, which is not worth a note."""
    for model in (Thread, Record, Task, Operation, Artifact, Key, Link, Membership):
        if model.objects.filter(subject=made.target_id).exists():
            return True
    return _take_back(job, made)


# What follows from a change to another record is no use of this one.
_BY_A_CALLER = ~Q(actor_type=ActorType.SYSTEM) & ~Q(act__in=[Act.SUPERSEDE, Act.RESUME, Act.REDACT])

# Each gives False if it kept the thing. A kind that is not here is simply erased.
UNDOERS: dict[str, Callable[[Import, Made], bool]] = {
    TargetType.THREAD: _undo_thread,
    TargetType.MEMORY: _undo_record,
    TargetType.SUBJECT: _undo_subject,
    EVIDENCE: _undo_evidence,
    **growth.UNDOERS,
    **archive.UNDOERS,
}
