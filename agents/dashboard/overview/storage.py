"""How much a workspace stores. That takes reading all its rows, so a job does it now and then."""

import time
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import connection, models, transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet, Sum
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import AuditEntry, Workspace
from agents.access.workspaces import tenants
from agents.contexts.models import Context
from agents.dashboard.models import Measurement
from agents.execution.models import Artifact, Operation, Task, TaskEvent
from agents.integrations.models import Entry, Item
from agents.jobs.kinds import Kind, Progress, Queue
from agents.jobs.models import UNFINISHED, Job, Status
from agents.jobs.queue import enqueue
from agents.memory.models import Record
from agents.threads.models import Thread
from agents.transfer.models import ExportFile, Upload

_REST = 200  # times as long as the measuring took
_IDLE_REST = timedelta(days=1)

# A table belongs to the part that names it, or else to the one that names its app.
_OTHER = "other"
_PARTS: dict[type[Model] | str, str] = {
    "memory": "memories",
    Item: "memories",
    Entry: "memories",
    "threads": "threads",
    "checkpoints": "checkpoints",
    "archives": "archives",
    "recall": "search",
    "contexts": "contexts",
    "consolidation": "consolidation",
    Task: "tasks",
    TaskEvent: "tasks",
    "execution": "operations",
    Artifact: "artifacts",
    "transfer": "transfers",
    "evaluation": "evaluations",
    AuditEntry: "audit",
}
PARTS = [*dict.fromkeys(_PARTS.values()), _OTHER]
_WITH_FILES = (Artifact, Upload, ExportFile)


@dataclass(frozen=True)
class Part:
    name: str
    count: int | None  # of the items in its list, if it has one
    database_bytes: int
    file_bytes: int


@dataclass(frozen=True)
class Storage:
    measured_at: datetime
    parts: list[Part]

    @property
    def database_bytes(self) -> int:
        return sum(part.database_bytes for part in self.parts)

    @property
    def file_bytes(self) -> int:
        return sum(part.file_bytes for part in self.parts)


def last_measured(actor: Actor) -> Storage | None:
    found = Measurement.objects.filter(workspace_id=actor.workspace_id).first()
    return Storage(found.at, [Part(**part) for part in found.parts]) if found else None


def queue_due() -> None:
    """For workspaces in which something was done since the last time, and daily for the others."""
    now = timezone.now()
    last = Measurement.objects.filter(workspace=OuterRef("id"))
    latest_act = AuditEntry.objects.filter(workspace=OuterRef("workspace")).order_by("-id")
    is_unchanged = Q(at__gt=now - _IDLE_REST) & Q(at__gte=latest_act.values("at")[:1])
    is_fresh = Exists(last.filter(Q(rests_until__gt=now) | is_unchanged))
    is_used = Exists(AuditEntry.objects.filter(workspace=OuterRef("id")))
    # A failed one waits in the Inbox, and must not be joined by another every few minutes.
    jobs = Job.objects.filter(target_id=OuterRef("id"), status__in=[*UNFINISHED, Status.FAILED])
    due = tenants().filter(is_used, ~is_fresh, ~Exists(jobs.filter(kind=KIND.name)))
    for workspace_id in due.values_list("id", flat=True):
        queue(workspace_id)


@transaction.atomic
def queue(workspace_id: UUID) -> None:
    enqueue(workspace_id, KIND.name, workspace_id)


def measure(workspace_id: UUID, _target_id: UUID) -> Progress:
    at, began = timezone.now(), time.monotonic()
    in_database, in_files = Counter[str](), Counter[str]()
    for model in apps.get_models():
        if path := path_to_workspace(model):
            part = _PARTS.get(model) or _PARTS.get(model._meta.app_label, _OTHER)
            rows = model._base_manager.filter(**{path: workspace_id})
            in_database[part] += rows.aggregate(n=Sum(_row_size(model), default=0))["n"]
            if model in _WITH_FILES:
                in_files[part] += rows.aggregate(n=Sum("size", default=0))["n"]
    counts = {n: rows.filter(workspace_id=workspace_id).count() for n, rows in _lists().items()}
    parts = [asdict(Part(n, counts.get(n), in_database[n], in_files[n])) for n in PARTS]
    rests_until = at + timedelta(seconds=_REST * (time.monotonic() - began))
    with transaction.atomic():
        locks.join_writers(workspace_id)
        Measurement.objects.update_or_create(
            {"at": at, "rests_until": rests_until, "parts": parts}, workspace_id=workspace_id
        )
    return Progress.DONE


def path_to_workspace(model: type[Model]) -> str | None:
    """Through the row's owner if it has one, since few parts have an index on the workspace."""
    owners = [
        field
        for field in model._meta.fields
        if isinstance(field, models.ForeignKey) and not field.null
    ]
    for field in sorted(owners, key=lambda field: field.related_model is Workspace):
        if field.related_model is Workspace:
            return field.name
        if path := path_to_workspace(field.remote_field.model):
            return f"{field.name}__{path}"
    return None


def _row_size(model: type[Model]) -> RawSQL:
    """Column by column, which unpacks nothing. The table is asked, as no model has `embedding`."""
    table, quote = model._meta.db_table, connection.ops.quote_name
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, table)
    sizes = (f"coalesce(pg_column_size({quote(table)}.{quote(c.name)}), 0)" for c in columns)
    return RawSQL(" + ".join(sizes), [], models.BigIntegerField())


def _lists() -> dict[str, QuerySet[Any]]:
    return {
        "memories": Record.objects.all(),
        "threads": Thread.objects.all(),
        "archives": Thread.objects.filter(archived_at__isnull=False),
        "contexts": Context.objects.all(),
        "tasks": Task.objects.all(),
        "operations": Operation.objects.all(),
        "artifacts": Artifact.objects.all(),
        "audit": AuditEntry.objects.all(),
    }


KIND = Kind("measure_storage", _("Measuring storage"), measure, Queue.BULK)
