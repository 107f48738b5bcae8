"""The job that gives a subject to what an import stored without one."""

import time

from django.db import transaction

from agents.access import locks
from agents.access.models import Subject
from agents.access.subjects import find_subject, merge_subject, subject_to_write
from agents.erasure.models import TargetType
from agents.jobs.kinds import Progress
from agents.threads.writing import assign_thread
from agents.transfer.importing import lifecycle
from agents.transfer.importing.survey import NO_SUBJECT
from agents.transfer.importing.writing import note_made
from agents.transfer.models import Import
from agents.transfer.vocabulary import State

_THREADS_AT_ONCE = 20  # in one transaction, for which the workspace's writers wait


def is_needed(job: Import) -> bool:
    return job.threads.filter(subject=None).exists() or _stand_in(job) is not None


def create_subject(job: Import, name: str) -> None:
    """If it is new. An undo that leaves it empty then removes it."""
    is_new = find_subject(job.requester, name) is None
    if is_new and (subject := subject_to_write(job.requester, name)):
        note_made(job, TargetType.SUBJECT, subject.id)


def assign_until(job: Import, deadline: float) -> Progress:
    while _assign_some(job):
        if time.monotonic() > deadline:
            return Progress.MORE
    return Progress.DONE


@transaction.atomic
def _assign_some(job: Import) -> bool:
    locks.exclude_writers(job.workspace_id)
    job.refresh_from_db(fields=["state", "options"])  # A merge or an erasure changes the name.
    if job.state != State.ASSIGNING:
        return False
    if name := job.chosen.subject_id:
        create_subject(job, name)
        waiting = job.threads.filter(subject=None).values_list("id", flat=True)
        if ids := list(waiting[:_THREADS_AT_ONCE]):
            for id in ids:
                assign_thread(job.requester, id, subject=name)
            lifecycle.save(job)
            return True
        if (stand_in := _stand_in(job)) and stand_in.name != name:
            merge_subject(job.requester, stand_in.id, into=name)
        job.remarks.filter(code=NO_SUBJECT).delete()
    job.state = State.DONE if job.items_done == job.items else State.CANCELLED
    lifecycle.save(job, "state")
    return False


def _stand_in(job: Import) -> Subject | None:
    return find_subject(job.requester, job.stand_in) if job.stand_in else None
