"""Words for identifiers and stored values: who did something, what was done, what a value is."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.access.actor import Actor
from agents.access.roles import ActorType
from agents.dashboard import dates
from agents.jobs.kinds import Queue
from agents.memory import documents
from agents.memory.paths import ABSENT, Path

STEP_LABELS = {
    "preconditions": gettext_lazy("Before you start"),
    "pitfalls": gettext_lazy("Pitfalls"),
    "verification": gettext_lazy("How to check"),
}
QUEUES = {
    Queue.QUICK: gettext_lazy("Quick jobs"),
    Queue.OUTBOUND: gettext_lazy("Calls to other systems"),
    Queue.MODELS: gettext_lazy("Reading and models"),
    Queue.BULK: gettext_lazy("Bulk work"),
}
ACTIONS = {
    "memory.create": gettext_lazy("Added a memory"),
    "memory.repeat": gettext_lazy("Repeated a memory"),
    "memory.disputed": gettext_lazy("Opened a dispute"),
    "memory.overruled": gettext_lazy("Repeated a claim that was turned down"),
    "memory.correct": gettext_lazy("Corrected a memory"),
    "memory.update": gettext_lazy("Updated a store item"),
    "memory.annotate": gettext_lazy("Changed a memory's details"),
    "memory.supersede": gettext_lazy("Replaced a memory"),
    "memory.confirm": gettext_lazy("Confirmed a memory"),
    "memory.expire": gettext_lazy("Took a memory out of use"),
    "memory.retract": gettext_lazy("Marked a memory as never true"),
    "memory.restore": gettext_lazy("Restored a memory"),
    "memory.undo": gettext_lazy("Undid a change to a memory"),
    "dispute.kept": gettext_lazy("Decided a dispute: kept"),
    "dispute.both": gettext_lazy("Decided a dispute: both are true"),
    "thread.reread": gettext_lazy("Had a conversation read again"),
    "dispute.accepted": gettext_lazy("Decided a dispute: accepted"),
    "context.helpful": gettext_lazy("Reported a memory as helpful"),
    "context.wrong": gettext_lazy("Reported a memory as wrong"),
    "context.irrelevant": gettext_lazy("Reported a memory as irrelevant"),
    "thread.append": gettext_lazy("Stored messages"),
    "thread.playground": gettext_lazy("Spoke as the subject in the playground"),
    "thread.assign": gettext_lazy("Assigned a thread"),
    "thread.set_aside": gettext_lazy("Set a waiting thread aside"),
    "thread.take_up": gettext_lazy("Put a thread back in the Inbox"),
    "thread.edit": gettext_lazy("Edited a checkpoint"),
    "thread.fork": gettext_lazy("Forked a thread"),
    "thread.copy": gettext_lazy("Copied a thread"),
    "thread.prune": gettext_lazy("Pruned a thread's checkpoints"),
    "thread.archive": gettext_lazy("Archived a thread"),
    "thread.restore": gettext_lazy("Restored a thread"),
    "task.create": gettext_lazy("Created a task"),
    "task.update": gettext_lazy("Updated a task"),
    "task.running": gettext_lazy("Set a task running"),
    "task.waiting": gettext_lazy("Made a task wait"),
    "task.completed": gettext_lazy("Completed a task"),
    "task.failed": gettext_lazy("Marked a task as failed"),
    "task.cancelled": gettext_lazy("Cancelled a task"),
    "task.answer": gettext_lazy("Answered a task"),
    "operation.start": gettext_lazy("Began an attempt at an operation"),
    "operation.receipt": gettext_lazy("Gave a receipt for an operation"),
    "operation.lapse": gettext_lazy("Noticed that an operation's lease had ended"),
    "operation.restore": gettext_lazy("Put a retry in doubt after a backup was restored"),
    "operation.check": gettext_lazy("Asked for a check of an operation"),
    "operation.succeeded": gettext_lazy("Decided that an operation happened"),
    "operation.failed": gettext_lazy("Decided that an operation did not happen"),
    "operation.retry_allowed": gettext_lazy("Allowed a retry of an operation"),
    "operation.retry_refused": gettext_lazy("Refused a retry of an operation"),
    "import.upload": gettext_lazy("Uploaded a file to import"),
    "import.start": gettext_lazy("Started an import"),
    "import.cancel": gettext_lazy("Stopped an import"),
    "import.assign": gettext_lazy("Said whose an import is"),
    "import.undo": gettext_lazy("Undid an import"),
    "evaluation.start": gettext_lazy("Started an evaluation"),
    "evaluation.cancel": gettext_lazy("Cancelled an evaluation"),
    "evaluation.resume": gettext_lazy("Resumed an evaluation"),
    "evaluation.delete": gettext_lazy("Deleted an evaluation"),
    "artifact.create": gettext_lazy("Stored an artifact"),
    "check.create": gettext_lazy("Added a check"),
    "check.update": gettext_lazy("Changed a check"),
    "check.remove": gettext_lazy("Removed a check"),
    "webhook.create": gettext_lazy("Added a webhook"),
    "webhook.update": gettext_lazy("Changed a webhook"),
    "webhook.remove": gettext_lazy("Removed a webhook"),
    "webhook.rotate_secret": gettext_lazy("Replaced a webhook's secret"),
    "webhook.test": gettext_lazy("Sent a test to a webhook"),
    "webhook.retry": gettext_lazy("Retried a webhook's delivery"),
    "webhook.gone": gettext_lazy("Turned off a webhook whose address is gone"),
    "privacy.pause": gettext_lazy("Paused remembering"),
    "privacy.resume": gettext_lazy("Resumed remembering"),
    "privacy.exclude": gettext_lazy("Changed the excluded topics"),
    "privacy.download": gettext_lazy("Downloaded their data"),
    "export.create": gettext_lazy("Asked for an export"),
    "export.download": gettext_lazy("Downloaded an export"),
    "export.remove": gettext_lazy("Removed an export"),
    "export.write": gettext_lazy("Exported to a file on the server"),
    "evaluation_case.save": gettext_lazy("Saved a correction as a case"),
    "evaluation_case.update": gettext_lazy("Changed a saved case"),
    "evaluation_case.delete": gettext_lazy("Deleted a saved case"),
    "subject.merge": gettext_lazy("Merged two subjects"),
    "memory.feedback": gettext_lazy("Gave feedback on a memory"),
    "erasure.memory": gettext_lazy("Erased a memory"),
    "erasure.message": gettext_lazy("Erased a message"),
    "erasure.thread": gettext_lazy("Erased a thread"),
    "erasure.subject": gettext_lazy("Erased a subject"),
    "erasure.task": gettext_lazy("Erased a task"),
    "erasure.operation": gettext_lazy("Erased an operation"),
    "erasure.context": gettext_lazy("Erased a context"),
    "erasure.artifact": gettext_lazy("Erased an artifact"),
    "key.create": gettext_lazy("Created a key"),
    "key.revoke": gettext_lazy("Revoked a key"),
    "link.issue_signin": gettext_lazy("Issued a sign-in link"),
    "link.issue_reset": gettext_lazy("Issued a password reset link"),
    "link.issue_invitation": gettext_lazy("Issued an invitation"),
    "link.issue_review": gettext_lazy("Issued a review link"),
    "link.use": gettext_lazy("Opened a review link"),
    "link.revoke": gettext_lazy("Revoked a link"),
    "person.sign_in": gettext_lazy("Signed in"),
    "person.tie_identity": gettext_lazy("Tied the account to the sign-in provider"),
    "person.join": gettext_lazy("Joined the workspace"),
    "person.set_password": gettext_lazy("Set a password"),
    "person.change_role": gettext_lazy("Changed a person's role"),
    "person.remove": gettext_lazy("Removed a person"),
    "workspace.restore": gettext_lazy("Restored a backup"),
    "workspace.configure": gettext_lazy("Changed the settings"),
    "job.retry": gettext_lazy("Retried a job"),
}


def party_label(viewer: Actor, type: str, id: UUID | None, names: dict[UUID, str]) -> str:
    """A member is not told the names of staff or of keys."""
    if id == viewer.party.id or (viewer.is_member and type == ActorType.LINK):
        return _("You")
    if id in names and not viewer.is_member:
        return _("Key “%(name)s”") % {"name": names[id]} if type == ActorType.KEY else names[id]
    return {
        ActorType.PERSON.value: _("A person"),
        ActorType.KEY.value: _("The agent"),
        ActorType.LINK.value: _("The subject, by review link"),
        ActorType.SYSTEM.value: _("Background work"),
        ActorType.COMMAND.value: _("The command line"),
    }[type]


def field_label(path: Path) -> str:
    return capfirst(documents.label(path)) or _("Value")


def field_text(value: Any) -> str:
    return _("(removed)") if value is ABSENT else readable(value) or "—"


def in_words(name: str) -> str:
    """`create_ticket` as “Create ticket”."""
    words = name.replace("_", " ").replace(".", " · ")
    return words[:1].upper() + words[1:]


def readable(value: Any) -> str:
    """A stored value as one line of words."""
    if value is None or value == "":
        return "—"
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, datetime):
        return dates.day_and_time(value)
    if isinstance(value, list):
        return ", ".join(map(readable, value))
    if isinstance(value, dict):
        return "; ".join(f"{key}: {readable(item)}" for key, item in value.items())
    return str(value)
