"""What the demo lacks for the tour, the rows that the tour shows, and who looks at them."""

import io
import json
import time
from typing import Any
from urllib.parse import urlsplit

from django.db.models import QuerySet

from agents.access import accounts, links, people
from agents.access.actor import Actor
from agents.access.models import Subject, User, Workspace
from agents.access.roles import Role
from agents.access.workspaces import ensure_workspace
from agents.checkpoints.models import Checkpoint
from agents.consolidation.models import Run
from agents.contexts.models import Context
from agents.dashboard.demo.evaluation import load_evaluation
from agents.dashboard.demo.loading import WORKSPACE
from agents.dashboard.overview import tallies
from agents.erasure.models import Erasure
from agents.evaluation.models import Evaluation, SavedCase, Trial
from agents.execution.models import Artifact, Check, Operation, Task
from agents.integrations.models import Webhook
from agents.jobs.models import Job, Status
from agents.memory.models import Dispute, Record
from agents.threads.models import Message, Thread
from agents.transfer.importing import directing, foreground
from agents.transfer.models import Import
from agents.transfer.options import Options

_EMPTY = "empty"
_ALICE, _LEAVER, _COLLEAGUE = "alice.sample", "leaver.sample", "colleague@example.com"
_NOWHERE = "https://desk.invalid/"  # The webhook is off, and no operation has the check's action.
_PATIENCE_SECONDS = 300


def link_for(viewer: str) -> str:
    """The path that signs them in."""
    if viewer == "member":
        return _path(links.issue_review_link(_admin(), subject=_ALICE))
    if viewer == "leaver":  # Not in the demo, where an erasure would discard the import's preview.
        elsewhere = Actor.command_line(ensure_workspace("default").id)
        return _path(links.issue_review_link(elsewhere, subject=_LEAVER))
    return _path(accounts.issue_signin_link(workspace=WORKSPACE if viewer == "owner" else _EMPTY))


def places() -> dict[str, object]:
    _add_what_the_demo_lacks()
    graph = _rows(Thread).get(name="weekend-in-madrid")
    memory = _rows(Record, statement__contains="moved to Lisbon")[0]
    thread = _rows(Thread, subject__name=_ALICE, archived_at=None).get(name="lisbon-to-porto")
    evaluation, other_evaluation = _rows(Evaluation)[:2]
    found = {
        "empty": ensure_workspace(_EMPTY),
        "subject": _rows(Subject).get(name=_ALICE),
        "memory": memory,
        "disputed": _rows(Dispute, closed_at=None)[0].held,
        "thread": thread,
        "message": _rows(Message, thread=thread, role="user")[0],
        "archived": _rows(Thread, archived_at__isnull=False)[0],
        "graph": graph,
        "graph_message": _rows(Message, thread=graph, role="user")[0],
        "checkpoint": Checkpoint.objects.filter(thread=graph, namespace="").latest("position"),
        "playground": _rows(Thread, name__startswith="playground-")[0],
        "run": _rows(Run, thread=thread)[0],
        "context": _rows(Context)[0],
        "task": _rows(Task).get(name="lost-suitcase"),
        "operation": _rows(Operation).get(name="ticket-AC-883104"),
        "done_task": _rows(Task).get(name="train-to-porto"),
        "done_operation": _rows(Operation).get(name="train-porto-friday"),
        "conflict": _rows(Operation).get(name="refund-KZ-5521"),
        "evaluation": evaluation,
        "other_evaluation": other_evaluation,
        "trial": Trial.objects.filter(evaluation=evaluation).latest("id"),
        "saved_case": _rows(SavedCase)[0],
        "preview": _rows(Import).get(name="customers.csv"),
        "imported": _rows(Import).get(name="log.json"),
        "person": people.list_people(_admin()).get(user__email=_COLLEAGUE),
    }
    found |= {kind.__name__.lower(): _rows(kind)[0] for kind in (Artifact, Erasure, Check, Webhook)}
    return {name: row.id for name, row in found.items()} | {
        "invitation": _path(people.invite(_admin(), email="new@example.com", role=Role.READER)),
        "reset": _path(accounts.issue_signin_link(reset_password=True)),
        "review": link_for("member"),
    }


def leaver_id() -> object:
    return Subject.objects.get(name=_LEAVER).id


def _add_what_the_demo_lacks() -> None:
    admin = _admin()
    if not User.objects.filter(email=_COLLEAGUE).exists():
        invitation = people.invite(admin, email=_COLLEAGUE, role=Role.OPERATOR).link
        people.accept_invitation(invitation, user=User.objects.create(email=_COLLEAGUE))
        demo = {"workspace_id": admin.workspace_id, "url": _NOWHERE}
        Check.objects.create(**demo, action="order_taxi", found_field="id")
        Webhook.objects.create(**demo, events=["operation.unknown"], enabled=False)
        log = json.dumps([{"role": "user", "content": "Is there a night train?"}]).encode()
        about = {"size": len(log), "name": "log.json", "options": Options(consolidate=False)}
        job = directing.upload(admin, io.BytesIO(log), by_worker=False, **about)
        foreground.see_through(job)
        foreground.see_through(directing.start(admin, job.id, by_worker=False))
        load_evaluation(admin)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _rows(Evaluation, finished_at=None).exists() or _rows(Job, status=Status.RUNNING):
        if time.monotonic() > deadline:
            raise TimeoutError("The worker did not finish the demo's jobs.")
        time.sleep(1)
    tallies.catch_up()


def _admin() -> Actor:
    return Actor.command_line(Workspace.objects.get(name=WORKSPACE).id)


def _rows(model: Any, **filters: object) -> QuerySet[Any]:
    rows: QuerySet[Any] = model.objects.filter(workspace__name=WORKSPACE, **filters)
    return rows.order_by("id")


def _path(link: links.NewLink) -> str:
    return urlsplit(link.url).path
