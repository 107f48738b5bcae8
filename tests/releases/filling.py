"""A made-up installation with rows in every table that holds lasting data."""

from contextlib import contextmanager

import httpx
from django.utils import timezone
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.types import interrupt
from memoryadmin_client.langgraph import MemoryAdminSaver

from agents.access import identities, people
from agents.access.workspaces import ensure_workspace
from agents.archives import retention
from agents.consolidation.models import Spending
from agents.jobs.models import Job, Status
from tests.cast import Api, run_jobs
from tests.checkpoints import graphs
from tests.checkpoints.wire import URL
from tests.contexts import chats
from tests.evaluation import runs
from tests.execution import ledger
from tests.transfer import exporting, importing
from tests.transfer.archive import living

# Every release's fixtures have these, so they can't change.
WORKSPACE = "acme"
PERSON = {"email": "vera@example.org", "password": "a made-up password"}
ERASED = {"thread": "private", "id": "m1", "text": "My locker code is marmalade"}
PAUSED = {"configurable": {"thread_id": "paused"}}
RECEIVER = "receiver.example"


@contextmanager
def approving(wire, key):
    def ask(_state):
        return {"messages": [AIMessage(f"The answer was {interrupt('Book it?')}")]}

    with MemoryAdminSaver(URL, key, http_client=httpx.Client(transport=wire)) as saver:
        yield graphs.line(saver, graphs.reply, ask)


def fill(wire):
    """Gives an admin's key."""
    workspace = ensure_workspace(WORKSPACE)
    agent, operator = living.live(workspace)
    admin = Api(workspace, "admin")
    _set_up(admin)
    with approving(wire, agent.secret) as graph:
        graph.invoke({"messages": [HumanMessage("A train to Porto")]}, PAUSED)
    _converse(agent, operator)
    _work(agent)
    _erase(agent, operator)
    importing.imported(workspace.id, importing.facts("Collects stamps", {"statement": ""}))
    importing.previewed(workspace.id, importing.facts("Waits for a start"))
    runs.evaluated(workspace.id, runs.suite_of(runs.MOVED))
    Spending.objects.create(workspace=workspace, day=timezone.localdate(), tokens=1_200)
    _archive(agent, admin)
    exporting.made(operator, format="csv")
    admin.post("webhooks/", url=f"https://{RECEIVER}/hook", events=["task.finished"])
    ledger.move(agent, ledger.new_task(agent, "announced"), "cancelled")
    return admin


def _settle():
    """Does not wait for the jobs that are put off by a few seconds."""
    Job.objects.filter(status=Status.QUEUED).update(due_at=timezone.now())
    run_jobs()


def _set_up(admin):
    invitation = people.invite(admin.actor, email=PERSON["email"], role="operator")
    people.accept_invitation(invitation.link, user=None, password=PERSON["password"])
    claims = {"issuer": "https://id.example", "sub": "17", "verified_email": PERSON["email"]}
    identities.sign_in(identities.Claims(**claims, name="Vera"))
    asked = {"url": f"https://{RECEIVER}/{{operation_id}}", "headers": {"X-Token": "made-up"}}
    admin.post("checks/", action="look_up", **asked)


def _converse(agent, operator):
    said = [
        chats.user("My name is Cy. Help me plan a trip to Oslo.", "told"),
        *chats.small_talk(10),
    ]
    agent.post("messages/", thread_id="long", subject_id="cy", messages=said)
    for day in (1, 2, 3):
        when = {"kind": "episodic", "valid_from": f"2026-03-0{day}"}
        agent.remember("Missed the early train", subject_id="cy", **when)
    _settle()
    context = agent.post("contexts/", thread_id="long", query="Who am I?", max_turns=1)
    (name,) = agent.get("memories/", subject_id="cy", key="name")["results"]
    agent.post(f"contexts/{context['id']}/feedback/", memory_id=name["id"], verdict="wrong")
    operator.act("correct", name, statement="Is called Cyrus", value="Cyrus")
    operator.post("evaluation-cases/", memory_id=name["id"])


def _work(agent):
    started = ledger.start(agent, "looked for", action="refund")
    ledger.report(agent, started, "unknown")
    agent.post(f"operations/{started['id']}/not-found/", looked_at=started["as_of"])


def _erase(agent, operator):
    agent.say(**ERASED)
    agent.say("This one stays", thread=ERASED["thread"], id="m2")
    operator.post("erasures/", thread_id=ERASED["thread"], message_id=ERASED["id"])
    _settle()


def _archive(agent, admin):
    state = {"messages": chats.small_talk(3)}
    agent.post("checkpoints/", thread_id="old", checkpoint_id="first", state=state)
    (thread,) = agent.get("threads/", thread_id="old")["results"]
    admin.post(f"threads/{thread['id']}/archive/")
    admin.patch("workspace/", archive_after_days=3_000)
    retention.go_round()
    _settle()
