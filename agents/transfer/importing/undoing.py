"""Takes back what an import made, newest first. Whatever has been used since is kept."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils.translation import gettext_noop

from agents.access import locks
from agents.access.models import Key, Link, Membership
from agents.access.roles import ActorType
from agents.core.errors import Erased, NotFound
from agents.erasure import erase
from agents.erasure.models import TargetType
from agents.execution.models import Artifact, Operation, Task
from agents.jobs.kinds import Progress
from agents.memory import acts
from agents.memory.models import Evidence, Record, Version
from agents.memory.vocabulary import Act, Standing
from agents.threads import archived
from agents.threads.models import Thread
from agents.transfer.archive import undoing as archives
from agents.transfer.importing import awaiting, growth, lifecycle, periods, remarks
from agents.transfer.importing.threads import is_used_since
from agents.transfer.models import Import, Made
from agents.transfer.notes import Level, Note
from agents.transfer.provenance import ref_prefix
from agents.transfer.vocabulary import State

EVIDENCE = "evidence"  # a source that was added to a record that was here already
KEPT = "kept"

# How many go in one transaction, for which the workspace's writers wait.
_ROWS_AT_ONCE = 500
_THREADS_AT_ONCE = 20

_KEPT = Note(
    KEPT,
    gettext_noop("This was used or changed after the import, so the undo kept it."),
    level=Level.NOTICE,
)


def undo_until(job: Import, deadline: float) -> Progress:
    while _undo_some(job):
        if time.monotonic() > deadline:
            return Progress.MORE
    if erase.delete_hidden(job.workspace_id, job.id) is Progress.MORE:
        return Progress.MORE
    job.state = State.UNDONE
    lifecycle.save(job, "state")
    return Progress.DONE


@transaction.atomic
def _undo_some(job: Import) -> bool:
    locks.exclude_writers(job.workspace_id)
    batch = _next_batch(job)
    if not batch:
        return False
    if kept := _IN_BULK.get(batch[0].kind, _undo_each)(job, batch):
        remarks.record(job, [replace(_KEPT, count=kept)])
    job.made.filter(id__in=[made.id for made in batch]).delete()
    lifecycle.save(job)
    return True


def _next_batch(job: Import) -> list[Made]:
    """The newest that can go together. Subjects go last, since only an empty one goes at all."""
    newest = job.made.order_by("-id")
    rows = list(newest.exclude(kind=TargetType.SUBJECT)[:1] or newest[:1])
    if not rows or (undo := _IN_BULK.get(rows[0].kind)) is None:
        return rows
    if undo is not _undo_subjects:
        newest = newest.exclude(kind=TargetType.SUBJECT)
    most = _THREADS_AT_ONCE if undo is _undo_threads else _ROWS_AT_ONCE
    return list(takewhile(lambda made: _IN_BULK.get(made.kind) is undo, newest[:most]))


def _undo_each(job: Import, batch: list[Made]) -> int:
    kept = 0
    for made in batch:
        with suppress(NotFound, Erased), transaction.atomic():
            kept += not UNDOERS.get(made.kind, _take_back)(job, made)
    return kept


def _take_back(job: Import, made: Made) -> bool:
    erase.take_back(job.requester, made.kind, made.target_id, part_of=job.id)
    return True


def _undo_threads(job: Import, batch: list[Made]) -> int:
    threads = Thread.objects.in_bulk([made.target_id for made in batch])
    archived.restore(job.requester, threads.values())
    here = [made for made in batch if made.target_id in threads]
    going = [made.target_id for made in here if not _has_gone_on(threads[made.target_id], made)]
    erase.take_back(job.requester, TargetType.THREAD, *going, part_of=job.id)
    return len(here) - len(going)


def _has_gone_on(thread: Thread, made: Made) -> bool:
    return is_used_since(thread, made.at) or bool(growth.grown_among([made]))


def _undo_facts(job: Import, batch: list[Made]) -> int:
    for made in batch:
        if made.kind == EVIDENCE:
            _undo_evidence(made)
    ours = {made.target_id: made for made in batch if made.kind == TargetType.MEMORY}
    records = list(Record.objects.filter(id__in=ours).defer("keywords"))
    kept = _used_since(job, ours) | _with_other_values(records)
    going = [record for record in records if record.id not in kept]
    _take_from_twins(job, going)
    _retract(job, _replacing(going))
    erase.take_back(job.requester, TargetType.MEMORY, *(r.id for r in going), part_of=job.id)
    return len(records) - len(going)


def _used_since(job: Import, ours: dict[UUID, Made]) -> set[UUID]:
    said = Evidence.objects.filter(record__in=ours).exclude(ref__startswith=ref_prefix(job.id))
    changed = Version.objects.filter(_BY_A_CALLER, record__in=ours)
    used = {id for id, at in (*_latest(said), *_latest(changed)) if at > ours[id].at}
    return used | growth.grown_among(ours.values())


def _latest(rows: QuerySet[Evidence] | QuerySet[Version]) -> list[tuple[UUID, datetime]]:
    return list(rows.values_list("record").annotate(Max("recorded_at")))


def _with_other_values(records: list[Record]) -> set[UUID]:
    """A store item is erased with all that was ever kept under its name."""
    documents = [record for record in records if record.is_document]
    named_alike = Record.objects.filter(line__in=[document.line for document in documents])
    values = Counter(named_alike.values_list("line", flat=True))
    return {document.id for document in documents if values[document.line] > 1}


def _take_from_twins(job: Import, going: list[Record]) -> None:
    """A merge folds a record into one that says the same, and hands its evidence over."""
    theirs = Evidence.objects.filter(record__in=[id for record in going for id in record.copy_of])
    ours = theirs.filter(ref__startswith=ref_prefix(job.id))
    for twin, at in set(ours.values_list("record", "recorded_at")):
        if theirs.filter(record=twin).exclude(recorded_at=at).exists():
            theirs.filter(record=twin, recorded_at=at).delete()


def _replacing(going: list[Record]) -> set[UUID]:
    """Those that may have replaced a record that stays."""
    ids = {record.id for record in going}
    related = Q(line__in=[record.line for record in going]) | Q(superseded_by__in=ids)
    rows = Record.objects.filter(related).values_list("id", "line", "superseded_by")
    named = {other for id, *others in rows if id not in ids for other in others}
    return {record.id for record in going if {record.id, record.line} & named}


def _retract(job: Import, ids: set[UUID]) -> None:
    """Erased as it stands, each would send the value before it to review.

    When one goes, that value may come to be followed by another of them.
    """
    successors = Record.objects.filter(superseded_by__in=ids).values("superseded_by")
    replacing = Record.objects.filter(id__in=successors).exclude(standing=Standing.RETRACTED)
    for _ in ids:
        if (record := replacing.order_by("id").last()) is None:
            return
        acts.retract(job.requester, record.id, version=record.version)


def _undo_evidence(made: Made) -> None:
    row = Evidence.objects.filter(id=made.target_id).first()
    if row and Evidence.objects.filter(record=row.record_id).count() > 1:
        row.delete()


def _undo_subjects(job: Import, batch: list[Made]) -> int:
    """One that holds anything else stays, which is not worth a note."""
    empty = {made.target_id for made in batch}
    for model in (Thread, Record, Task, Operation, Artifact, Key, Link, Membership):
        holding = model.objects.filter(subject__in=empty).values_list("subject", flat=True)
        empty -= set(holding.distinct())
    erase.take_back(job.requester, TargetType.SUBJECT, *empty, part_of=job.id)
    return 0


# What follows from a change to another record, or to its subject, is no use of this one.
_NO_USE = [Act.SUPERSEDE, Act.RESUME, Act.REDACT, Act.MERGE]
_BY_A_CALLER = ~Q(actor_type=ActorType.SYSTEM) & ~Q(act__in=_NO_USE)

# Each gives how many it kept.
_IN_BULK: dict[str, Callable[[Import, list[Made]], int]] = {
    TargetType.THREAD: _undo_threads,
    TargetType.MEMORY: _undo_facts,
    EVIDENCE: _undo_facts,
    awaiting.AWAITS: _undo_facts,
    TargetType.SUBJECT: _undo_subjects,
    archives.RECORD: archives.undo_records,
}
# Each gives False if it kept the thing. A kind that is in neither list is simply erased.
UNDOERS: dict[str, Callable[[Import, Made], bool]] = {
    periods.PERIOD: periods.put_back,
    **growth.UNDOERS,
    **archives.UNDOERS,
}
