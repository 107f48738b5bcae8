"""The sidebar."""

from dataclasses import dataclass

from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.subjects import list_subjects
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.memory.reading import Selection, list_records
from agents.threads.reading import list_threads

COUNT_CAP = 1_000  # Counting further would make every page slower as the workspace grows.


@dataclass(frozen=True)
class NavItem:
    label: str
    url: str
    icon: str
    current: bool
    count: int = 0
    urgent: bool = False


def navigation(actor: Actor, path: str, *, waiting: int) -> list[NavItem]:
    path = path.replace("/checkpoints/", "/threads/", 1)  # A checkpoint is a part of its thread.
    path = path.replace("/exports/", "/imports/", 1)  # They are two tabs of one screen.

    def item(label: str, name: str, icon: str, count: int = 0, *, urgent: bool = False) -> NavItem:
        url = reverse(name)
        current = path == url or (url != "/" and path.startswith(url))
        return NavItem(label, url, icon, current, count, urgent)

    threads = capped_count(list_threads(actor))
    records = capped_count(list_records(actor, Selection()))
    if actor.is_member:
        return [
            item(_("About me"), "me", "user-round", records),
            item(_("To review"), "review", "inbox", waiting, urgent=True),
            item(_("My conversations"), "threads", "messages-square", threads),
            item(_("Privacy"), "privacy", "shield"),
        ]
    items = [
        item(_("Inbox"), "home", "inbox", waiting, urgent=True),
        item(_("Search"), "search", "search"),
        item(_("Subjects"), "subjects", "users-round", capped_count(list_subjects(actor))),
        item(_("Memories"), "memories", "brain", records),
        item(_("Threads"), "threads", "messages-square", threads),
        item(_("Consolidation"), "consolidation", "funnel"),
        item(_("Contexts"), "contexts", "scan-text"),
        item(_("Tasks"), "tasks", "list-checks", capped_count(tasks.visible(actor))),
        item(_("Operations"), "operations", "zap", capped_count(operations.visible(actor))),
        item(_("Import and export"), "imports", "arrow-down-up"),
        item(_("Audit log"), "audit", "scroll-text"),
        item(_("Health"), "health", "activity"),
        item(_("Connect an agent"), "connect", "plug"),
    ]
    if actor.may(Right.ADMINISTER):
        items.append(item(_("Settings"), "keys", "settings"))
    return items


def capped_count(rows: QuerySet[Model]) -> int:
    return rows.order_by().values("id")[:COUNT_CAP].count()
