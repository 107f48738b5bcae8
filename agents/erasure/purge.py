"""The job that deletes an erased workspace.

It follows foreign keys down from the workspace's row, so a new table is covered as soon as it
points to the workspace or to anything in it. Dependent rows go first, a batch at a time, so no
transaction is large however much hangs on one row.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import models, transaction
from django.db.models import ForeignObjectRel, Model, QuerySet
from django.utils import timezone

from agents.access import locks
from agents.access.models import Membership, User, Workspace
from agents.access.workspaces import delete_stranded
from agents.core.errors import WorkspaceErased
from agents.erasure.models import Erasure
from agents.erasure.registry import HOLDERS
from agents.jobs.kinds import Progress
from agents.jobs.models import UNFINISHED, Job

JOB = "erase_workspace"
BATCH = 500
TURN_SECONDS = 2.0
_BINDING = (models.CASCADE, models.PROTECT, models.RESTRICT, models.DO_NOTHING)

Path = tuple[type[Model], ...]


def run(workspace_id: UUID, erasure_id: UUID) -> Progress:
    workspace = Workspace.with_hidden.filter(id=workspace_id, erasure_id=erasure_id).first()
    if workspace is None:
        return Progress.DONE
    for scratch in Workspace.with_hidden.filter(host_id=workspace_id):
        if remove_scratch(scratch.id) is Progress.MORE:
            return Progress.MORE
    deadline = time.monotonic() + TURN_SECONDS
    for _step in _empty(workspace, (Workspace,), [workspace_id]):
        if time.monotonic() > deadline:
            return Progress.MORE
    with transaction.atomic():
        # This job's row goes with it. From here on, the foreign keys refuse any latecomer.
        Workspace.with_hidden.filter(id=workspace_id).delete()
        Erasure.objects.filter(id=erasure_id, finished_at=None).update(finished_at=timezone.now())
    return Progress.DONE


def remove_scratch(scratch_id: UUID) -> Progress:
    """It needs no receipt, so its own id serves as the mark that closes it."""
    with suppress(WorkspaceErased), transaction.atomic():
        locks.exclude_writers(scratch_id)
        Workspace.objects.filter(id=scratch_id).exclude(host_id=None).update(erasure_id=scratch_id)
    return run(scratch_id, scratch_id)


def dependants(model: type[Model]) -> list[ForeignObjectRel]:
    """The foreign keys whose rows can't outlive a row of this model."""
    return [
        field
        for field in model._meta.get_fields(include_hidden=True)
        if isinstance(field, ForeignObjectRel) and field.on_delete in _BINDING
    ]


def _empty(workspace: Workspace, path: Path, ids: list[Any]) -> Iterator[None]:
    """Deletes what depends on these rows of the path's last model, and yields after each batch."""
    # Owners come first. Their parts are then found by an index, which few have on the workspace.
    for relation in sorted(dependants(path[-1]), key=lambda each: _depth(each.field.model)):
        model = relation.field.model
        if model in path:
            continue
        rows = model._base_manager.filter(**{f"{relation.field.name}__pk__in": ids})
        if model is Job:
            rows = rows.exclude(kind=JOB, status__in=UNFINISHED)
        while batch := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
            yield from _empty(workspace, (*path, model), batch)
            doomed = model._base_manager.filter(pk__in=batch)
            yield from _release(workspace, doomed)
            _delete(workspace, doomed)
            yield


def _depth(model: type[Model], path: Path = ()) -> int:
    """The length of the longest chain of foreign keys that starts at the model."""
    owners = {field.related_model for field in model._meta.concrete_fields} - {model, *path}
    deeper = (_depth(owner, (*path, model)) for owner in owners if isinstance(owner, type))
    return 1 + max(deeper, default=0)


def _release(workspace: Workspace, rows: QuerySet[Any]) -> Iterator[None]:
    """Has the rows' files deleted. A holder finds them by `erasure_id`, so that is set first."""
    meta = rows.model._meta
    if not (workspace.erasure_id and any(field.name == "erasure_id" for field in meta.fields)):
        return
    for holder in HOLDERS:
        if holder.release and any(m._meta.app_label == meta.app_label for m in holder.models):
            rows.update(erasure_id=workspace.erasure_id)
            while holder.release([workspace.erasure_id]) is Progress.MORE:
                yield


@transaction.atomic
def _delete(workspace: Workspace, rows: QuerySet[Any]) -> None:
    # Two attempts at this job would deadlock.
    Workspace.with_hidden.select_for_update(no_key=True).filter(id=workspace.id).first()
    if rows.model is Membership:
        # Locked, since the erasure of another workspace may be taking their only other membership.
        people = User.objects.filter(id__in=rows.values("user"), is_owner=False).order_by("id")
        ids = list(people.select_for_update().values_list("id", flat=True))
        rows.delete()
        delete_stranded(ids)
    else:
        (rows.only("pk") if dependants(rows.model) else rows).delete()
