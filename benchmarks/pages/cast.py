"""Who looks at a grown workspace, and the rows that they look at."""

from typing import Any

from django.db.models import QuerySet
from django.test import Client

from agents.access import keys
from agents.access.actor import Actor
from agents.access.models import AuditEntry, Membership, Subject, User, Workspace
from agents.access.roles import Role
from agents.checkpoints.models import Checkpoint
from agents.consolidation.models import Run
from agents.contexts.models import Context
from agents.core.paging import paginate
from agents.dashboard.demo.loading import WORKSPACE
from agents.dashboard.models import Measurement
from agents.dashboard.overview import storage, tallies
from agents.erasure.models import Erasure
from agents.evaluation import directing
from agents.evaluation.models import Evaluation, SavedCase, Trial
from agents.evaluation.running.job import see_through
from agents.evaluation.suite import Case, Clue, Line, Say, Scenario, Suite
from agents.execution.models import Artifact, Check, Operation, Task
from agents.integrations.models import Webhook
from agents.jobs import runner
from agents.jobs.models import Job, Status
from agents.memory.models import Dispute, Record
from agents.threads.models import Message, Thread
from agents.transfer.models import Export, Import
from benchmarks.pages.databases import NEIGHBOUR
from benchmarks.pages.shape import HEAVY, TYPICAL

_HOST = "localhost"
_SUITE = "one question"
_DEPTH = 0.9
_TALLY_TURNS = 5
_NOWHERE = "http://receiver.invalid/"  # No worker runs, so nothing is ever sent.


def viewers() -> dict[str, Client]:
    """`member` is the heavy subject, and `neighbour` runs the small workspace."""
    demo, other = (Workspace.objects.get(name=name) for name in (WORKSPACE, NEIGHBOUR))
    heavy = Subject.objects.get(workspace=demo, name=HEAVY)
    secret = keys.create_key(Actor.command_line(demo.id), role=Role.ADMIN).secret
    return {
        "admin": _signed_in("admin", demo, Role.ADMIN),
        "member": _signed_in("member", demo, Role.MEMBER, heavy),
        "neighbour": _signed_in("neighbour", other, Role.ADMIN),
        "key": Client(headers={"Host": _HOST, "Authorization": f"Bearer {secret}"}),
    }


def _signed_in(name: str, workspace: Workspace, role: Role, of: Subject | None = None) -> Client:
    user, _ = User.objects.get_or_create(email=f"{name}@example.com")
    Membership.objects.get_or_create(workspace=workspace, user=user, role=role, subject=of)
    client = Client(headers={"Host": _HOST})
    client.force_login(user)
    return client


def places() -> dict[str, Any]:
    """What goes into the paths: names, ids, and cursors nine tenths down their lists."""
    demo = Workspace.objects.get(name=WORKSPACE)
    _add_what_the_demo_lacks(demo)

    def rows(model: Any, **filters: Any) -> QuerySet[Any]:
        found: QuerySet[Any] = model.objects.filter(workspace=demo, **filters).order_by("-id")
        return found

    heavy = rows(Subject).get(name=HEAVY)
    thread = rows(Thread, subject=heavy)[0]
    graph = rows(Thread).get(name="weekend-in-madrid")
    evaluation, other_evaluation = rows(Evaluation, suite_name=_SUITE)[:2]
    found = {
        "subject": heavy,
        "typical_subject": rows(Subject).get(name=TYPICAL),
        "thread": thread,
        "graph": graph,
        "message": rows(Message, thread=thread, role="user")[0],
        "graph_message": rows(Message, thread=graph, role="user")[0],
        "checkpoint": Checkpoint.objects.filter(thread=graph, namespace="").latest("position"),
        "memory": rows(Record, subject=heavy, corrected_at__isnull=False)[0],
        "playground": rows(Thread, name__startswith="playground-")[0],
        "run": rows(Run, subject=heavy)[0],
        "done_import": rows(Import).earliest("id"),
        "person": rows(Membership, role=Role.MEMBER)[0],
        "saved_case": rows(SavedCase)[0],
        "other_evaluation": other_evaluation,
        "evaluation": evaluation,
        "trial": Trial.objects.filter(evaluation=evaluation).latest("id"),
        "artifact": rows(Artifact).exclude(encoding="")[0],
    }
    latest = (Context, Task, Operation, Dispute, Erasure, Export, Job, Webhook, Check)
    found |= {model.__name__.lower(): rows(model)[0] for model in latest}
    lists = {
        "records": rows(Record),
        "subjects": rows(Subject),
        "threads": rows(Thread),
        "active_threads": rows(Thread).order_by("-last_message_at", "-id"),
        "messages": rows(Message).order_by("created_at", "position", "id"),
        "checkpoints": Checkpoint.objects.order_by("-position", "-name", "-id"),
        "contexts": rows(Context),
        "runs": rows(Run),
        "tasks": rows(Task),
        "operations": rows(Operation),
        "artifacts": rows(Artifact),
        "jobs": rows(Job),
        "audit": rows(AuditEntry),
    }
    return (
        {name: row.id for name, row in found.items()}
        | {"thread_name": thread.name}
        | {f"deep_{name}": _deep_cursor(ordered) for name, ordered in lists.items()}
    )


def _deep_cursor(rows: QuerySet[Any]) -> str | None:
    depth = int(rows.count() * _DEPTH)
    there = list(rows.values_list("id", flat=True)[depth : depth + 2])
    return paginate(rows.filter(id__in=there), size=1).next_cursor


def _add_what_the_demo_lacks(demo: Workspace) -> None:
    """And does what workers would have done by now."""
    for _ in range(_TALLY_TURNS):
        tallies.catch_up()
    if not Measurement.objects.filter(workspace=demo).exists():
        storage.measure(demo.id, demo.id)
    Check.objects.get_or_create(workspace=demo, action="other", url=_NOWHERE, found_field="id")
    Webhook.objects.get_or_create(workspace=demo, url=_NOWHERE, events=[], enabled=False)
    for job in Job.objects.filter(workspace=demo, kind="erase", status=Status.QUEUED):
        runner.run(job.id)
    said = Say(thread="spring", lines=[Line(id="1", role="user", text="I live in Kazan.")])
    asked = Case(id="home", question="Where do I live?", evidence=[Clue(words="Kazan")])
    suite = Suite(name=_SUITE, format="yaml", scenarios=[Scenario(id="1", steps=[said, asked])])
    while Evaluation.objects.filter(workspace=demo, suite_name=_SUITE).count() < 2:
        see_through(directing.start(Actor.command_line(demo.id), suite, {}, by_worker=False))
