"""What this app holds: tasks, operations and artifacts, which go with their subject or thread."""

from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.core.errors import Conflict, NotFound
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target
from agents.erasure.tombstones import bury
from agents.execution.artifacts import erasing as files
from agents.execution.models import Artifact, Operation, Task
from agents.execution.operations import reading as operations
from agents.execution.operations.starting import name_stone
from agents.execution.tasks import following
from agents.execution.tasks import reading as tasks
from agents.execution.vocabulary import UNRESOLVED
from agents.threads.models import Thread


def _resolve_task(actor: Actor, *, task_id: str) -> UUID:
    if task := tasks.visible(actor).filter(name=task_id).first():
        return task.id
    raise NotFound(field="task_id")


def _locate_task(actor: Actor, id: UUID) -> Target:
    task = tasks.get_task(actor, id)
    _require_resolved(task_id=id)
    return Target(TargetType.TASK, id, task.subject_id)


def _resolve_operation(actor: Actor, *, operation_id: str) -> UUID:
    if operation := operations.visible(actor).filter(name=operation_id).first():
        return operation.id
    raise NotFound(field="operation_id")


def _locate_operation(actor: Actor, id: UUID) -> Target:
    operation = operations.get_operation(actor, id)
    _require_resolved(id=id)
    return Target(TargetType.OPERATION, id, operation.subject_id)


def _require_resolved(**among: UUID) -> None:
    """Erasing must be no way around deciding. A subject's or a thread's erasure is exempt."""
    if Operation.objects.filter(outcome__in=UNRESOLVED, **among).exists():
        detail = gettext("An operation with no definite outcome must be settled first.")
        raise Conflict(detail, code="unresolved_operation")


def _hide(plan: Plan) -> None:
    target = plan.target
    if target.type in (TargetType.SUBJECT, TargetType.THREAD):
        # A thread is named here and not linked, so its name must not reach another subject's rows.
        threads = Thread.with_hidden.filter(erasure_id=plan.id).values("name")
        theirs = Q(thread_name__in=threads)
        if target.subject_id:
            theirs &= Q(subject=None) | Q(subject__in=plan.subject_ids)
        if target.type == TargetType.SUBJECT:
            theirs |= Q(subject__in=plan.target_ids)
    elif target.type in (TargetType.TASK, TargetType.OPERATION, TargetType.ARTIFACT):
        theirs = Q(id=target.id)
    else:
        return
    workspace_id = plan.actor.workspace_id
    its_tasks = Task.objects.filter(theirs, workspace_id=workspace_id)
    task_ids = list(its_tasks.values_list("id", flat=True))
    if target.type == TargetType.TASK:
        theirs = Q(task_id=target.id)
    theirs &= Q(workspace_id=workspace_id)
    for model in (Operation, Artifact):  # What a task did for others outlives it.
        model.objects.filter(task_id__in=task_ids).exclude(theirs).update(task=None)
    its_operations = Operation.objects.filter(theirs)
    names = list(its_operations.values_list("name", flat=True))
    bury(plan, ((name_stone(workspace_id, name), target.subject_id) for name in names))
    plan.counts["unresolved_operations"] = its_operations.filter(outcome__in=UNRESOLVED).count()
    for count, rows in (
        ("tasks", its_tasks),
        ("operations", its_operations),
        ("artifacts", Artifact.objects.filter(theirs)),
    ):
        ids = list(rows.values_list("id", "subject_id"))
        bury(plan, ids)
        plan.touched.update(id for id, _subject in ids)
        plan.counts[count] = rows.update(erasure_id=plan.id)
    files.stop_uploads(plan)
    for task in Task.objects.filter(pending_operation__erasure_id=plan.id):
        following.follow(Actor.system(workspace_id), task, None)


HOLDER = Holder(
    hide=_hide,
    models=[Artifact, Operation, Task],
    count_labels={
        "tasks": _("Tasks"),
        "operations": _("Operations"),
        "unresolved_operations": _("Of those, with no definite outcome"),
        "artifacts": _("Artifacts"),
    },
    totals={"tasks": Task, "operations": Operation, "artifacts": Artifact},
    release=files.release,
)
LOCATORS: dict[str, Locator] = {
    TargetType.TASK: Locator(_resolve_task, _locate_task),
    TargetType.OPERATION: Locator(_resolve_operation, _locate_operation),
    TargetType.ARTIFACT: files.LOCATOR,
}
