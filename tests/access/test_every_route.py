"""Walks every route and page as every role, as another subject and as another workspace."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass, replace
from uuid import uuid4

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver

from agents.access import accounts, links, people
from agents.access.actor import Actor
from agents.access.models import AuditEntry, Membership, Subject
from agents.access.workspaces import ensure_workspace
from agents.dashboard.playground import chatting
from agents.evaluation import directing
from agents.evaluation.suite import Scenario, Suite
from agents.jobs import runner
from agents.jobs.models import Job
from agents.transfer.importing import reports
from tests.access.routes import ANN, ANYONE, API, PAGES, WEBHOOK
from tests.cast import Api
from tests.evaluation import runs
from tests.execution import files, ledger
from tests.markup.marks import mark
from tests.transfer import importing
from tests.visitors import Visitor, through_review_link, with_account

# Ann's texts hold this. Others must never get it, and no page may hold it as markup.
SECRET = "zqxsecret"
MARKED = f"{mark('')}{SECRET}"
OF_THE_WORKSPACE = [
    "workspace",
    "job",
    "key",
    "person",
    "invitation",
    "check",
    "webhook",
    "delivery",
]
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


@dataclass
class Caller:
    role: str  # letters, as in routes.py
    client: Visitor
    sees_ann: bool = True
    in_acme: bool = True
    secret: str = ""


@pytest.fixture
def anns_work(agent, admin, settings):
    """A task with operations and an artifact. No worker runs, so nothing calls `desk.test`."""
    settings.OUTBOUND_HOSTS = ["desk.test"]
    check = admin.post("checks/", action=MARKED, url="http://desk.test/<i-marked>{operation_id}")
    webhook = admin.post("webhooks/", **WEBHOOK, label=MARKED)["webhook"]
    texts = dict.fromkeys(["run_id", "owner", "phase", "goal", "goal_ref", "next_action"], MARKED)
    task = ledger.new_task(
        agent,
        MARKED,
        subject_id=ANN,
        thread_id="t<i-marked>",
        scratchpad={MARKED: [MARKED], "results": [MARKED], "finished_subtasks": [MARKED]},
        artifact_refs=[MARKED],
        external_refs=[{"kind": f"other {MARKED}", "id": MARKED, "version": MARKED}],
        **texts,
    )
    artifact = files.upload(agent, MARKED.encode(), name=MARKED, task_id=MARKED)
    ledger.move(agent, task, "waiting", question=MARKED, reason=MARKED)
    intent = {"action": MARKED, "arguments": {MARKED: MARKED}, "task_id": MARKED}
    failed, unknown, conflict = (ledger.start(agent, f"{n}{MARKED}", **intent) for n in range(3))
    ledger.report(agent, failed, "failed", MARKED)
    for operation in (unknown, conflict):
        ledger.report(agent, operation, "unknown", {"error": MARKED, "message": MARKED})
    ledger.decide(admin, conflict, "failed", reason=MARKED, receipt=MARKED)
    ledger.report(agent, conflict, "succeeded", {MARKED: MARKED}, source=MARKED)
    return {
        "check": check["id"],
        "webhook": webhook["id"],
        "delivery": admin.get(f"webhooks/{webhook['id']}/deliveries/")["results"][0]["id"],
        "task": task["id"],
        "state_version": ledger.read_task(agent, task)["state_version"],
        "artifact": artifact["id"],
        "operation": unknown["id"],
        "operation_version": ledger.read(agent, unknown)["version"],
        "token": unknown["attempt_token"],
        "failed_operation": failed["id"],
        "conflict": conflict["id"],
    }


@pytest.fixture
def anns_imports(acme):
    """One that shows its preview, one that can be undone, and one that can be assigned."""
    log = json.dumps([{"role": "user", "content": f"Imported {MARKED}"}])
    done = importing.imported(acme.id, log, MARKED, subject_id=ANN, consolidate=False)
    archive = importing.zipped({"log.json": log, MARKED: "Another file"})
    ready = importing.previewed(acme.id, archive, MARKED, subject_id=MARKED, scope=MARKED)
    report = reports.describe([ready])[0]
    assert MARKED in report.samples[0].text
    assert (report.subjects, report.problems[0].where[0].value) == ([MARKED], MARKED)
    nobodys = importing.imported(acme.id, importing.chat("nobodys", "Hello"), consolidate=False)
    return {"import": ready.id, "done_import": done.id, "unassigned_import": nobodys.id}


@pytest.fixture
def anns_evaluations(acme):
    """One that is done, one that can be resumed, and one that can be cancelled."""
    texts = dict.fromkeys(["id", "category", "answer", "thread"], MARKED)
    lists = {name: [MARKED] for name in ("accept", "stale", "foreign", "ignore")}
    steps = [runs.say(MARKED, MARKED), runs.ask(MARKED, MARKED, **texts, **lists)]
    suite = Suite(name=MARKED, format="yaml", scenarios=[Scenario(id=MARKED, steps=steps)])
    done = runs.evaluated(acme.id, replace(suite, notice=MARKED), arms=["memory"], max_turns=0)
    stopped = directing.cancel(Actor.command_line(acme.id), runs.started(acme.id, suite).id)
    return {
        "evaluation": done.id,
        "trial": runs.trials_of(done)[0].id,
        "stopped_evaluation": stopped.id,
        "queued_evaluation": runs.started(acme.id, suite).id,
    }


@pytest.fixture
def anns_case(agent, admin):
    said = agent.say(f"A red car {MARKED}", thread="car", subject=ANN)
    car = {"subject_id": ANN, "key": f"car {MARKED}", "value": MARKED, "evidence_ref": said}
    wrong = agent.remember(f"A red car {MARKED}", **car)
    admin.act("correct", wrong, statement=f"A blue car {MARKED}")
    saved = admin.post("evaluation-cases/", memory_id=wrong["id"])
    return {"corrected": wrong["id"], "saved_case": saved["id"]}


@pytest.fixture
def anns(acme, agent, anns_case, anns_work, anns_imports, anns_evaluations):
    """One of everything, with Ann's secret in every field that a page shows."""
    admin = Actor.command_line(acme.id)
    call = {"id": "c", "function": {"name": MARKED, "arguments": json.dumps({MARKED: MARKED})}}
    said = [
        {"id": "m<i-marked>", "role": "user", "name": MARKED, "content": f"My cat {MARKED}"},
        {"role": "assistant", "content": [{"image": MARKED}, MARKED], "tool_calls": [call]},
    ]
    stored = agent.post("messages/", thread_id="t<i-marked>", subject_id=ANN, messages=said)
    framed = {"checkpoint_id": "c0", "frame": {}, "metadata": {MARKED: MARKED}, "state": "gA=="}
    agent.post(
        "checkpoints/packed/save/", thread_id="t<i-marked>", namespace="g", checkpoint=framed
    )
    agent.post("checkpoints/", thread_id="t<i-marked>", checkpoint_id="c0", state={})
    checkpoint = agent.post(
        "checkpoints/",
        thread_id="t<i-marked>",
        checkpoint_id=MARKED,
        parent_checkpoint_id="c0",
        state={"messages": said, MARKED: [MARKED]},
        metadata={MARKED: MARKED},
        waiting_for={MARKED: MARKED},
    )
    cited = {"thread_id": "t<i-marked>", "message_id": "m<i-marked>", "quote": MARKED}
    fields = {"subject_id": ANN, "key": MARKED, "scope": MARKED, "kind": "procedural"}
    agent.remember(f"Earlier {MARKED}", value=[MARKED], valid_from="2020-01-01", **fields)
    memory = agent.remember(
        f"Has a cat {MARKED}",
        value={MARKED: MARKED},
        evidence_kind="explicit_user_statement",
        evidence=[cited, {"ref": MARKED, "quote": MARKED}],
        metadata={"topic": MARKED},
        external_id=MARKED,
        pitfalls=[MARKED],
        valid_to="2999-01-01",
        **fields,
    )
    agent.remember(f"Rival {MARKED}", value=MARKED, **fields)
    agent.remember(MARKED, subject_id=ANN, derived_from=[memory["id"]], metadata={"topic": MARKED})
    agent.remember(f"Proposed {MARKED}", subject_id=ANN, propose=True)
    put = {"namespace": ["users", ANN, MARKED], "key": MARKED, "value": {MARKED: [MARKED]}}
    (stored_item, _) = agent.post("store/write/", puts=[put, put | {"namespace": [MARKED]}])["puts"]
    agent.remember("Plays chess", subject_id="bob")
    erasure = agent.post("erasures/", memory_id=agent.remember("Gone", subject_id=ANN)["id"])
    asked = {"thread_id": "t<i-marked>", "task_id": MARKED, "scope": MARKED, "max_turns": 0}
    said = [{"role": "user", "content": f"Is it {MARKED}?"}]
    read = agent.post("messages/", thread_id=f"r{MARKED}", subject_id=ANN, messages=said, wait=True)
    context = agent.post("contexts/", query=f"Cat {MARKED}", instructions=MARKED, **asked)
    played = chatting.begin(admin, subject=ANN, scope=MARKED, text=MARKED, token="", confirmed=True)
    chatting.answer(admin, played.id, chatting.Window(turns=3, budget_tokens=2_000))
    export = agent.post("exports/", subject_id=ANN, format="csv")
    runner.run(Job.objects.get(target_id=export["id"]).id)
    Job.objects.update(status="failed", finished_at=memory["created_at"])
    with_account(acme, "member", subject=ANN, email=f"{SECRET}@example.com")
    return {
        **anns_case,
        **anns_work,
        **anns_imports,
        **anns_evaluations,
        "workspace": acme.id,
        "subject": Subject.objects.get(name=ANN).id,
        "thread": stored["thread"]["id"],
        "message": stored["messages"][0]["uid"],
        "checkpoint": checkpoint["id"],
        "latest": checkpoint["checkpoint_id"],
        "memory": memory["id"],
        "context": context["id"],
        "playground": played.id,
        "run": read["consolidation"]["runs"][0]["id"],
        "store_item": stored_item["memory_id"],
        "version": memory["version"],
        "item": f"{memory['id']}:{memory['version']}",
        "ref": "t<i-marked>/m<i-marked>",
        "dispute": agent.disputes()[0]["id"],
        "erasure": erasure["id"],
        "export": export["id"],
        "job": Job.objects.first().id,
        "key": Api(acme, "agent", name=MARKED).key.id,
        "person": Membership.objects.get().id,
        "review_link": links.issue_review_link(admin, subject=ANN).link.id,
        "invitation": people.invite(admin, email="x@example.com", role="reader").link.id,
    }


@pytest.fixture
def keys(acme):
    def key(letter, role, workspace=acme, subject=None, **rest):
        return Caller(
            letter, Visitor(), secret=Api(workspace, role, subject=subject).secret, **rest
        )

    elsewhere = ensure_workspace("elsewhere")
    return {
        "nobody": Caller("", Visitor(), sees_ann=False),
        "a signed-in admin with no key": Caller("", with_account(acme, "admin"), sees_ann=False),
        "reader": key("R", "reader"),
        "agent": key("A", "agent"),
        "Ann's agent": key("A", "agent", subject=ANN),
        "Bob's agent": key("A", "agent", subject="bob", sees_ann=False),
        "operator": key("O", "operator"),
        "admin": key("X", "admin"),
        "another workspace's admin": key("X", "admin", elsewhere, sees_ann=False, in_acme=False),
    }


@pytest.fixture
def visitors(acme):
    owner = Visitor()
    owner.open_link(accounts.issue_signin_link(email="owner@example.com", workspace="acme").url)
    owner.email = "owner@example.com"
    outsider = with_account(ensure_workspace("elsewhere"), "admin")
    return {
        "nobody": Caller("", Visitor(), sees_ann=False),
        "an admin's key": Caller("", Visitor(), sees_ann=False, secret=Api(acme, "admin").secret),
        "Ann, by link": Caller("M", through_review_link(acme, ANN)),
        "Ann, by account": Caller("Mm", with_account(acme, "member", subject=ANN)),
        "Bob, by link": Caller("M", through_review_link(acme, "bob"), sees_ann=False),
        "reader": Caller("R", with_account(acme, "reader")),
        "operator": Caller("O", with_account(acme, "operator")),
        "admin": Caller("X", with_account(acme, "admin")),
        "owner": Caller("XW", owner),
        "another workspace's admin": Caller("X", outsider, sees_ann=False, in_acme=False),
    }


def test_every_route_has_an_entry(admin):
    """A method is served unless it is answered with 405."""
    served = set()
    for pattern in _patterns(get_resolver()):
        if pattern.startswith("mem0/"):
            continue  # tests/mem0/test_access.py walks those.
        path = "/" + re.sub(r"<\w+:\w+>", str(uuid4()), pattern)
        for method in METHODS[:2] if pattern == "language/" else METHODS:  # Django's own view
            with transaction.atomic():
                headers = {"Authorization": f"Bearer {admin.secret}"}
                if Visitor().generic(method, path, headers=headers).status_code != 405:
                    served.add(f"{method} {pattern}")
                transaction.set_rollback(True)

    assert served == {*(name.replace(" ", " api/v1/") for name in API), *PAGES}


def test_each_api_route_serves_only_those_who_may_use_it(anns, keys):
    assert _walk(API, "/api/v1/", anns, keys) == []


@pytest.mark.long
def test_each_page_serves_only_those_who_may_use_it_and_shows_text_as_text(anns, visitors):
    assert _walk(PAGES, "/", anns, visitors) == []


def _walk(entries, prefix, anns, callers):
    faults, audited = [], AuditEntry.objects.count()
    for name, entry in entries.items():
        method, pattern = name.split(" ")
        for path in entry.paths(prefix + pattern, anns):
            for who, caller in callers.items():
                if entries is PAGES and method == "GET" and _is_in_between(caller, entry):
                    continue
                send = entry.sent(anns | {"email": getattr(caller.client, "email", "")})
                with transaction.atomic():
                    fault = _try(entry, caller, method, path, send, audited)
                    transaction.set_rollback(True)
                if fault:
                    faults.append(f"{method} {path} as {who}: {fault}")
    return faults


def _is_in_between(caller, entry):
    """Rights only grow from reader to operator to admin. So of these a page is drawn for the
    least who may see it, and for the owner, who sees the most of it.
    """
    next_lower = {"O": "R", "X": "O"}.get(caller.role)
    return caller.in_acme and next_lower and {next_lower, caller.role} <= set(entry.roles)


def _try(entry, caller, method, path, send, audited):
    client = Visitor(headers={"Authorization": f"Bearer {caller.secret}"} if caller.secret else {})
    client.cookies = deepcopy(caller.client.cookies)
    is_api = path.startswith("/api/")
    if method == "GET":
        response = client.get(path, send)
    elif is_api or entry.is_raw:
        response = client.generic(method, path, json.dumps(send), content_type="application/json")
    else:
        response = client.post(path, send)
    status, body = response.status_code, response.getvalue().decode(errors="replace")
    to_sign_in = response.headers.get("Location", "").startswith("/signin/?")

    if not caller.sees_ann and SECRET in body:
        return "got Ann's text"
    is_download = response.headers.get("Content-Disposition", "").startswith("attachment")
    if not (is_api or is_download) and "<i-marked>" in body:
        return "got markup"
    has_role = entry.roles == ANYONE or set(caller.role) & set(entry.roles)
    owned_by_workspace = entry.of in OF_THE_WORKSPACE
    is_foreign = (entry.of or entry.names_ann) and not (
        caller.in_acme if owned_by_workspace else caller.sees_ann
    )
    if has_role and not is_foreign:
        succeeded = status == entry.answers if entry.answers else status < 400 and not to_sign_in
        return "" if succeeded else f"was refused with {status}: {body[:300]}"
    if AuditEntry.objects.count() != audited:
        return "changed something"
    if not caller.role:
        return "" if status == 401 or to_sign_in else f"got {status}, and was not asked to sign in"
    return "" if status in ([404] if has_role else [403, 404]) else f"got {status}"


def _patterns(resolver, prefix=""):
    for entry in resolver.url_patterns:
        if isinstance(entry, URLResolver):
            yield from _patterns(entry, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)
