"""The demo operation: it files a ticket, which is an artifact, and stops before its receipt."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict
from agents.dashboard.playground import scratchpad, turns
from agents.dashboard.playground.names import name_for
from agents.execution.artifacts.uploading import store_artifact
from agents.execution.models import Operation
from agents.execution.operations.reading import list_operations
from agents.execution.operations.receipts import add_receipt
from agents.execution.operations.starting import start
from agents.execution.vocabulary import UNRESOLVED, Outcome

ACTION = "file_demo_ticket"


def latest(actor: Actor, thread_name: str) -> Operation | None:
    return list_operations(actor, thread=thread_name, action=ACTION).first()


def run(actor: Actor, thread_id: UUID, *, token: str, again: bool = False) -> None:
    """The same request twice files one ticket.

    `again` is the retry that a person allowed for the last operation, and runs to its receipt.
    """
    actor.require(Right.OPERATE)
    with transaction.atomic():
        locks.join_writers(actor.workspace_id)
        thread = turns.playground_thread(actor, thread_id)
        scratchpad.open_task(actor, thread.name)
    name, last = name_for(thread.name, token), latest(actor, thread.name)
    if last and again:
        name = last.name
    elif last and last.outcome in UNRESOLVED and last.name != name:
        raise Conflict(_("Settle the last demo operation first."), code="unresolved_operation")
    file = f"ticket-{name[-6:]}.txt"
    started = start(
        actor,
        operation=name,
        action=ACTION,
        arguments={"file": file},
        task=thread.name,
        lease_seconds=limits.PLAYGROUND_LEASE.total_seconds(),
    )
    if not started.execute:
        return
    operation = started.operation
    text = _("A demo ticket, filed by attempt %(number)d of the operation %(name)s.")
    content = text % {"number": operation.attempt_count, "name": name}
    artifact = store_artifact(
        actor, f"{content}\n".encode(), name=file, task=thread.name, media_type="text/plain"
    )
    if operation.attempt_count > 1:
        add_receipt(
            actor,
            operation.id,
            outcome=Outcome.SUCCEEDED,
            receipt={"artifact_id": str(artifact.id)},
            attempt_token=started.attempt_token,
        )
