"""What is kept about a member and for how long, in their words."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.archives.reading import count_checkpoints
from agents.checkpoints.models import Checkpoint
from agents.consolidation.models import Run
from agents.contexts.models import Context
from agents.core import limits
from agents.evaluation.saved import keeping as saved_cases
from agents.execution.models import Artifact, Operation, Task
from agents.memory.reading import visible_records
from agents.threads.reading import list_threads


@dataclass(frozen=True)
class Kept:
    name: str
    count: int
    explanation: str
    url: str = ""


def what_is_kept(actor: Actor, workspace: Workspace) -> list[Kept]:
    """A member can't open the agent's working data, but is told that there is some."""
    threads = list_threads(actor)
    own = [
        Kept(
            _("Memories"),
            visible_records(actor).count(),
            _("Kept until you erase them, even those that are no longer used."),
            reverse("me"),
        ),
        Kept(
            _("Conversations"),
            threads.count(),
            _conversations(workspace.archive_after_days),
            reverse("threads"),
        ),
    ]
    working = [
        Kept(
            _("Copies of what the agent was shown"),
            actor.narrow(Context.objects.all()).count(),
            _deleted_after(workspace.context_days),
        ),
        Kept(
            _("Notes on why something was remembered"),
            actor.narrow(Run.objects.all()).count(),
            _deleted_after(limits.RUN_LIFETIME.days),
        ),
        Kept(
            _("Saved steps of the agent's work"),
            Checkpoint.objects.filter(thread__in=threads).count() + count_checkpoints(threads),
            _steps(workspace.checkpoint_days),
        ),
        Kept(
            _("Tasks, actions and files"),
            sum(actor.narrow(model.objects.all()).count() for model in (Task, Operation, Artifact)),
            _("Kept until you erase their conversation, or everything."),
        ),
        Kept(
            _("Corrections saved for testing the agent"),
            saved_cases.count_about(actor),
            _("Kept until you erase the memory, or a message that it came from."),
        ),
    ]
    return own + [kept for kept in working if kept.count]


def _deleted_after(days: int) -> str:
    text = ngettext("Deleted after %(days)d day.", "Deleted after %(days)d days.", days)
    return text % {"days": days}


def _conversations(archive_after_days: int | None) -> str:
    if archive_after_days is None:
        return _("Kept until you erase them.")
    return ngettext(
        "Kept until you erase them. One that is silent for %(days)d day moves to an archive.",
        "Kept until you erase them. One that is silent for %(days)d days moves to an archive.",
        archive_after_days,
    ) % {"days": archive_after_days}


def _steps(days: int | None) -> str:
    if days is None:
        return _("Kept until you erase their conversation.")
    return ngettext(
        "Deleted after %(days)d day, except what is needed to continue a conversation.",
        "Deleted after %(days)d days, except what is needed to continue a conversation.",
        days,
    ) % {"days": days}
