"""The sidebar."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.subjects import list_subjects
from agents.dashboard.counting import capped_counts
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.memory.reading import Selection, list_records
from agents.threads.reading import list_threads


@dataclass(frozen=True)
class NavItem:
    label: str
    url: str
    icon: str
    current: bool
    count: int = 0
    urgent: bool = False


def navigation(actor: Actor, path: str, *, waiting: int) -> dict[str, list[NavItem]]:
    """The entries under their headings. The first ones have none."""
    path = path.replace("/checkpoints/", "/threads/", 1)  # A checkpoint is a part of its thread.
    path = path.replace("/exports/", "/imports/", 1)  # They are two tabs of one screen.

    def item(label: str, name: str, icon: str, count: int = 0, *, urgent: bool = False) -> NavItem:
        url = reverse(name)
        current = path == url or (url != "/" and path.startswith(url))
        return NavItem(label, url, icon, current, count, urgent)

    lists: dict[str, QuerySet[Any]] = {
        "threads": list_threads(actor),
        "records": list_records(actor, Selection()),
    }
    if not actor.is_member:
        lists["subjects"] = list_subjects(actor)
        lists["tasks"] = tasks.visible(actor)
        lists["operations"] = operations.visible(actor)
    counts = capped_counts(lists)
    if actor.is_member:
        own = [
            item(_("About me"), "me", "user-round", counts["records"]),
            item(_("To review"), "review", "inbox", waiting, urgent=True),
            item(_("My conversations"), "threads", "messages-square", counts["threads"]),
            item(_("Privacy"), "privacy", "shield"),
        ]
        return {"": own}
    return {
        "": [
            item(_("Inbox"), "home", "inbox", waiting, urgent=True),
            item(_("Overview"), "overview", "chart-column"),
            item(_("Search"), "search", "search"),
        ],
        pgettext("sidebar", "Memory"): [
            item(_("Subjects"), "subjects", "users-round", counts["subjects"]),
            item(_("Memories"), "memories", "brain", counts["records"]),
            item(_("Threads"), "threads", "messages-square", counts["threads"]),
            item(_("Consolidation"), "consolidation", "funnel"),
            item(_("Contexts"), "contexts", "scan-text"),
        ],
        pgettext("sidebar", "Agents' work"): [
            item(_("Tasks"), "tasks", "list-checks", counts["tasks"]),
            item(_("Operations"), "operations", "zap", counts["operations"]),
        ],
        pgettext("sidebar", "Testing"): [
            *[item(_("Playground"), "playground", "flask-conical")] * actor.may(Right.OPERATE),
            item(_("Evaluations"), "evaluations", "chart-bar"),
        ],
        pgettext("sidebar", "Workspace"): [
            item(_("Import and export"), "imports", "arrow-down-up"),
            item(_("Audit log"), "audit", "scroll-text"),
            item(_("Health"), "health", "activity"),
            item(_("Connect an agent"), "connect", "plug"),
            *[item(_("Settings"), "keys", "settings")] * actor.may(Right.ADMINISTER),
        ],
    }
