"""Erasing what lies in the storage: artifacts' files, and uploads that have not ended."""

import time
from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.erasure.models import TargetType
from agents.erasure.registry import Locator, Plan, Target
from agents.execution.artifacts import reading, storage
from agents.execution.models import Artifact, Task, Upload
from agents.jobs.kinds import Progress
from agents.threads.models import Thread

_BATCH = 500
_BATCH_SECONDS = 5


def stop_uploads(plan: Plan) -> None:
    """Call it once the plan's threads and tasks are hidden."""
    target = plan.target
    subjects = Subject.with_hidden.filter(id__in=plan.subject_ids).values("name")
    theirs = Q(thread_name__in=Thread.with_hidden.filter(erasure_id=plan.id).values("name"))
    if target.subject_id:
        theirs &= Q(subject_name="") | Q(subject_name__in=subjects)
    if target.type == TargetType.SUBJECT:
        theirs |= Q(subject_name__in=subjects)
    theirs |= Q(task_name__in=Task.with_hidden.filter(erasure_id=plan.id).values("name"))
    Upload.objects.filter(theirs, workspace_id=plan.actor.workspace_id).update(
        abandoned=True, erasure_id=plan.id, subject_name="", task_name="", thread_name=""
    )


def release(erasure_ids: list[UUID]) -> Progress:
    """Each file goes before the row that knows of it."""
    deadline = time.monotonic() + _BATCH_SECONDS
    uploads = Upload.objects.filter(erasure_id__in=erasure_ids)
    artifacts = Artifact.with_hidden.filter(erasure_id__in=erasure_ids)
    ids = [id for rows in (uploads, artifacts) for id in rows.values_list("id", flat=True)[:_BATCH]]
    for id in ids:
        storage.delete(id)
        if not artifacts.filter(id=id).delete()[0]:
            uploads.filter(id=id).update(erasure_id=None)
        if time.monotonic() > deadline:
            return Progress.MORE
    return Progress.MORE if len(ids) >= _BATCH else Progress.DONE


def move_uploads(actor: Actor, source: Subject, target: Subject) -> None:
    uploads = Upload.objects.filter(workspace_id=actor.workspace_id, subject_name=source.name)
    uploads.update(subject_name=target.name)


def _resolve(actor: Actor, *, artifact_id: UUID) -> UUID:
    return artifact_id


def _locate(actor: Actor, id: UUID) -> Target:
    return Target(TargetType.ARTIFACT, id, reading.get_artifact(actor, id).subject_id)


LOCATOR = Locator(_resolve, _locate)
