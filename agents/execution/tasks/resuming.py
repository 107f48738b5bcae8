"""The resume check: whether a task can go on from its stored state. It changes nothing."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.core import limits
from agents.execution.artifacts.integrity import conditions_of
from agents.execution.checks import asking
from agents.execution.checks.addresses import at_path
from agents.execution.models import Artifact, Check, Operation, Task
from agents.execution.tasks import reading
from agents.execution.vocabulary import UNRESOLVED, Found

OPERATIONS_SHOWN = 100


@dataclass(frozen=True)
class ArtifactState:
    ref: str
    condition: str  # intact, changed, missing or unchecked
    artifact: Artifact | None = None


@dataclass(frozen=True)
class ObjectState:
    kind: str
    id: str
    version: str | None
    condition: str  # current, changed, gone or unchecked
    current_version: str | None = None
    why_unchecked: str | None = None  # no_check, or a key of `asking.ERROR_LABELS`


@dataclass(frozen=True)
class Obstacle:
    code: str
    detail: str


@dataclass(frozen=True)
class Report:
    task: Task
    schema: str  # understood, not_understood or unchecked
    artifacts: list[ArtifactState]
    objects: list[ObjectState]
    operations: list[Operation]

    @property
    def obstacles(self) -> list[Obstacle]:
        """What was not checked is no obstacle. The report shows it as unchecked."""
        files = {state.condition for state in self.artifacts}
        objects = {state.condition for state in self.objects}
        possible = [
            ("task_finished", self.task.is_finished, _("The task has ended.")),
            ("needs_person", self.task.asked_at, _("It needs a person.")),
            ("unresolved_operation", self.operations, _("An operation has no definite outcome.")),
            ("schema", self.schema == "not_understood", _("Its schema version is not understood.")),
            ("artifact_missing", "missing" in files, _("An artifact is missing.")),
            ("artifact_changed", "changed" in files, _("An artifact has changed.")),
            ("object_gone", "gone" in objects, _("An external object is gone.")),
            ("object_changed", "changed" in objects, _("An external object has changed.")),
        ]
        return [Obstacle(code, detail) for code, applies, detail in possible if applies]

    @property
    def can_resume(self) -> bool:
        return not self.obstacles


def check_resume(
    actor: Actor, task_id: UUID, *, schema_versions: Collection[int] | None = None
) -> Report:
    """It reads files and calls other systems, so call it outside a transaction."""
    task = reading.get_task(actor, task_id)
    schema = "unchecked"
    if schema_versions is not None:
        schema = "understood" if task.schema_version in schema_versions else "not_understood"
    unresolved = task.operations.filter(outcome__in=UNRESOLVED).defer("arguments").order_by("id")
    operations = list(unresolved[:OPERATIONS_SHOWN])
    return Report(task, schema, _artifacts(actor, task), _objects(task), operations)


def _artifacts(actor: Actor, task: Task) -> list[ArtifactState]:
    ids = reading.artifact_ids(task.artifact_refs)
    stored = actor.narrow(Artifact.objects.defer("line_index")).in_bulk(ids.values())
    conditions = conditions_of(stored.values())
    return [
        ArtifactState(ref, conditions[artifact.id], artifact)
        if (artifact := stored.get(ids.get(ref)))
        else ArtifactState(ref, "missing" if ref in ids else "unchecked")
        for ref in task.artifact_refs
    ]


def _objects(task: Task) -> list[ObjectState]:
    refs = task.external_refs
    known = Check.objects.filter(
        workspace_id=task.workspace_id, action__in={r["kind"] for r in refs}
    )
    checks = {check.action: check for check in known}
    questions = [(checks[ref["kind"]], {"id": ref["id"]}) for ref in refs if ref["kind"] in checks]
    looks = iter(asking.ask(questions, within=limits.RESUME_CHECK_TIME))
    return [
        _judged(ref, checks[ref["kind"]], next(looks))
        if ref["kind"] in checks
        else ObjectState(**ref, condition="unchecked", why_unchecked="no_check")
        for ref in refs
    ]


def _judged(ref: dict[str, Any], check: Check, look: asking.Look) -> ObjectState:
    if look.result == Found.ERROR:
        return ObjectState(**ref, condition="unchecked", why_unchecked=look.error)
    if look.result == Found.NOT_FOUND:
        return ObjectState(**ref, condition="gone")
    found = at_path(look.body, check.version_field) if check.version_field else None
    version = str(found)[: limits.NAME_CHARS] if isinstance(found, str | int | float) else None
    if ref["version"] is not None and version is None:
        return ObjectState(**ref, condition="unchecked", why_unchecked=asking.Trouble.NO_FIELD)
    condition = "current" if ref["version"] in (None, version) else "changed"
    return ObjectState(**ref, condition=condition, current_version=version)
