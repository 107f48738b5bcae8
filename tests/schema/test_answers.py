"""A real answer of every route matches the schema."""

import json
import re

import pytest
from django.utils import timezone
from jsonschema import Draft4Validator, FormatChecker

from agents.access.models import Membership, User
from agents.dashboard.overview import storage
from agents.integrations.webhooks.queueing import queue_due
from agents.jobs.models import Job
from tests.cast import Api, run_jobs
from tests.evaluation import sending
from tests.execution import files, ledger
from tests.loopback import Loopback
from tests.openapi import operations
from tests.schema.editing import changed, field, shape
from tests.transfer import importing, uploading


def as_json_schema(node):
    """Spells OpenAPI's `nullable` as JSON Schema does, and allows no undescribed field."""
    if isinstance(node, list):
        return [as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: as_json_schema(value) for key, value in node.items()}
    if "properties" in node:
        node["additionalProperties"] = False
    return {"anyOf": [{"type": "null"}, node]} if node.pop("nullable", False) else node


class CheckedApi(Api):
    """An admin who holds every answer against the schema."""

    def __init__(self, workspace, document):
        super().__init__(workspace, "admin")
        self.operations = operations(document)
        self.components = as_json_schema(document["components"])
        self.answered = set()

    def send(self, method, path, body=None, **options):
        return self.held(method, path, super().send(method, path, body, **options))

    def held(self, method, path, response):
        name = f"{method} /api/v1/{re.sub('[0-9a-f-]{36}', '{id}', path)}"
        name = name.replace("trials/{id}", "trials/{trial_id}")
        status = "default" if response.status_code >= 400 else str(response.status_code)
        answer = as_json_schema(self.operations[name].answers[status])
        schema = {**answer, "components": self.components}
        validator = Draft4Validator(schema, format_checker=FormatChecker())
        faults = [f"{e.json_path}: {e.message}" for e in validator.iter_errors(response.json())]
        assert faults == [], name
        self.answered.add((name, status))
        return response


def test_every_answer_matches_the_schema(acme, agent, served, settings):
    api = CheckedApi(acme, served)

    visit_threads(api)
    visit_checkpoints(api)
    visit_memories(api, agent)
    visit_contexts(api)
    visit_consolidations(api)
    visit_store(api)
    with Loopback(lambda _: (404, {})) as receiver:
        settings.OUTBOUND_HOSTS = [receiver.host]
        visit_operations(api, receiver.url)
        visit_tasks(api)
        visit_webhooks(api, receiver.url)
    visit_imports(api)
    visit_exports(api)
    visit_evaluations(api)
    visit_saved_cases(api)
    visit_access(api)
    visit_erasure(api)

    described = {(name, status) for name, op in api.operations.items() for status in op.answers}
    unseen = {name for name, status in described - api.answered if status != "default"}
    not_json = {f"GET /api/v1/{files}/{{id}}/content/" for files in ("artifacts", "exports")}
    not_json.add("GET /api/v1/evaluations/{id}/hypotheses/")
    assert unseen == not_json


@pytest.mark.parametrize(
    "change",
    [
        lambda d: shape(d, "Backlog")["properties"].pop("failed"),
        lambda d: shape(d, "Backlog")["required"].append("more"),
        lambda d: field(d, "Backlog.failed").update(type="string"),
    ],
)
def test_an_answer_that_differs_from_the_schema_is_noticed(acme, change):
    with pytest.raises(AssertionError, match="GET /api/v1/status/"):
        CheckedApi(acme, changed(change)).get("status/")


def visit_threads(api):
    said = [
        {"role": "user", "content": ["Look:", {"type": "image_url"}], "name": "Ann"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1"}]},
        {"role": "tool", "content": "A cat.", "tool_call_id": "c1"},
    ]
    thread = api.post("messages/", thread_id="t0", messages=said)["thread"]
    api.get("messages/", limit=2)
    api.get("threads/")
    api.get(f"threads/{thread['id']}/")
    run_jobs()
    api.post(f"threads/{thread['id']}/archive/")
    api.post(f"threads/{thread['id']}/restore/")
    api.get(f"threads/{thread['id']}/summary/")
    api.post(f"threads/{thread['id']}/assign/", subject_id="visitor")
    api.post("checkpoints/", 201, thread_id="asking", state={}, waiting_for="May I?")
    api.post(f"threads/{api.get('threads/', thread_id='asking')['results'][0]['id']}/set-aside/")
    api.post("messages/", 400, thread_id="t0")


def visit_checkpoints(api):
    asking = {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "args": {}}]}
    sent = {"thread_id": "job", "checkpoint_id": "a", "state": {"messages": [asking], "n": 1}}
    first = api.post("checkpoints/", 201, **sent, waiting_for="May I?", run_id="run")
    api.post("checkpoints/", 200, **sent)
    task = {"thread_id": "job", "checkpoint_id": "a", "task_id": "t"}
    api.post("checkpoints/writes/", **task, writes=[{"channel": "n", "value": None}])
    api.get("checkpoints/latest/", thread_id="job")
    api.get(f"checkpoints/{first['id']}/")
    api.get(f"checkpoints/{first['id']}/replay/")
    fork = api.post(f"checkpoints/{first['id']}/fork/", values={"n": 2, "m": 1})
    api.get(f"checkpoints/{fork['id']}/diff/", against=first["id"])
    api.get("checkpoints/")
    api.post("checkpoints/copy/", thread_id="job", to_thread_id="copy")
    api.post("checkpoints/prune/", thread_ids=["copy"])
    api.post("checkpoints/delete-runs/", run_ids=["run"])

    empty = {"checkpoint_id": "a", "frame": {}, "state": "gA=="}
    write = {"checkpoint_id": "a", "task_id": "t", "index": 0, "channel": "n", "value": "AQ=="}
    api.post("checkpoints/packed/read/", thread_id="graph")
    api.post("checkpoints/packed/save/", thread_id="graph", checkpoint=empty, writes=[write])
    api.post("checkpoints/packed/read/", thread_id="graph")
    api.post("checkpoints/packed/list/")
    api.post("checkpoints/packed/pieces/", thread_id="graph", digests=[])
    api.post("checkpoints/packed/histories/", thread_id="graph", channels=["n"])


def visit_memories(api, agent):
    home = api.home("Kazn", evidence_ref=api.say("I live in Kazan."))
    api.home("Kazn", 200)
    api.act("correct", home, statement="Lives in Kazan", value="Kazan")
    for act in ("confirm", "expire", "restore", "retract", "restore"):
        api.act(act, home)
    api.remember("Check", subject_id=None, kind="procedural", pitfalls=["a"], verification="b")
    api.remember("Knows Tatarstan", derived_from=[home["id"]], confidence=0.5)
    agent.home("Omsk")
    (dispute,) = api.disputes()
    api.profile()
    assert {hit["type"] for hit in api.search("lives")} == {"memory", "message"}
    api.get(f"disputes/{dispute['id']}/")
    api.post(f"disputes/{dispute['id']}/resolve/", decision="keep")
    api.act("supersede", home, statement="Lives in Perm", value="Perm")
    assert any(hit["outdated"] for hit in api.search("lives"))
    api.statements(status="all")
    api.get(f"memories/{home['id']}/history/")


def visit_consolidations(api):
    said = [{"role": "user", "content": "Hello! I live in Perm."}]
    api.post("messages/", thread_id="read", subject_id="bob", messages=said, wait=True)
    (run,) = api.post("consolidations/", thread_id="read", again=True, wait=True)["runs"]
    api.get("consolidations/")
    api.get(f"consolidations/{run['id']}/")
    api.get(f"consolidations/{run['id']}/decisions/")


def visit_contexts(api):
    api.say("Hello", id="s", role="system")
    context = api.post("contexts/", query="Who lives where?", thread_id="t1", max_turns=0)
    used = {"memory_id": context["included"][0]["id"]}
    assert context["dropped"]
    api.post("contexts/", 422, query="Hello", budget_tokens=1)
    api.post(f"contexts/{context['id']}/feedback/", verdict="helpful", **used)
    api.get(f"contexts/{context['id']}/")
    api.get("contexts/")
    api.get("contexts/", **used)


def visit_store(api):
    name = {"namespace": ["users", "ann"], "key": "profile"}
    puts = [name | {"value": {"city": "Omsk"}}, name | {"key": "missing", "value": None}]
    written, _ = api.post("store/write/", puts=puts)["puts"]
    api.act("correct", {"id": written["memory_id"]}, value={"city": "Perm"})
    api.post(
        "store/read/",
        gets=[name, name | {"key": "missing"}],
        searches=[{}, {"query": "Perm"}],
        listings=[{}],
    )


def visit_operations(api, url):
    check = api.post("checks/", action="create_ticket", url=url + "/{operation_id}")
    api.patch(f"checks/{check['id']}/", headers={"X-Key": "k"})
    api.get("checks/")
    started = ledger.abandoned(api, task_id="task-1")
    path = f"operations/{started['id']}/"
    assert ledger.start(api, "op-2")["warnings"]
    api.post(f"{path}heartbeat/", attempt_token=started["attempt_token"])
    api.post(f"{path}not-found/", looked_at=ledger.start(api)["as_of"], in_flight_seconds=60)
    api.post(f"{path}check/")
    run_jobs()
    ledger.decide(api, started, "failed")
    ledger.permit(api, started)
    ledger.report(api, started, "succeeded", {"id": 7})
    api.get("operations/")
    api.post(f"checks/{check['id']}/remove/")


def visit_tasks(api):
    refs = [{"kind": "order", "id": "1"}]
    task = ledger.new_task(api, "task-2", external_refs=refs)
    ledger.new_task(api, "task-2", 200, external_refs=refs)
    path = f"tasks/{task['id']}/"
    api.patch(path, state_version=1, merge={"scratchpad.step_count": 1})
    asking = ledger.move(api, task, "waiting", question="Go on?")
    api.post(f"{path}answer/", state_version=asking["state_version"], answer="Yes")
    ledger.start(api, "op-3", task_id="task-2")
    artifact = api.held("POST", "artifacts/", files.send(api, b"a\nb", task_id="task-2")).json()
    api.post(f"{path}resume-check/")
    api.get(f"{path}events/")
    api.get("tasks/")
    api.get("artifacts/")
    api.get(f"artifacts/{artifact['id']}/")
    files.lines(api, artifact, count=1)
    files.search(api, artifact, "b")


def visit_webhooks(api, url):
    webhook = api.post("webhooks/", url=url, events=["operation.unknown"])["webhook"]
    path = f"webhooks/{webhook['id']}/"
    api.patch(path, label="Pager")
    api.post(f"{path}rotate-secret/")
    delivery = api.post(f"{path}test/")
    queue_due()
    run_jobs()
    assert api.get(f"{path}deliveries/")["results"][0]["tries"]
    api.post(f"deliveries/{delivery['id']}/retry/")
    api.get(path)
    api.get("webhooks/")
    api.post(f"{path}remove/")


def visit_imports(api):
    log = json.dumps([{"role": "user", "content": "I row"}, {"role": "user", "content": "\0"}])
    good, bad = (
        f"imports/{api.held('POST', 'imports/', uploading.send(api, body)).json()['id']}/"
        for body in (importing.zipped({"log.json": log, "other": "?"}), b"")
    )
    run_jobs()
    assert api.get(bad)["error"]
    api.post(f"{bad}cancel/")
    api.post(f"{good}reread/", date_order="dmy")
    run_jobs()
    preview = api.get(good)
    assert preview["samples"]
    assert preview["problems"]
    api.post(f"{good}start/")
    run_jobs()
    api.get("imports/")
    api.post(f"{good}assign/", subject_id="rower")
    run_jobs()
    api.post(f"{good}undo/")


def visit_saved_cases(api):
    for subject in ("cy", None):
        wrong = api.remember("Drives a red car", subject_id=subject)
        api.act("correct", wrong, statement="Drives a blue car")
        saved = api.post("evaluation-cases/", memory_id=wrong["id"])
    api.post("evaluation-cases/", 200, memory_id=wrong["id"])
    api.get("evaluation-cases/")
    api.get(f"evaluation-cases/{saved['id']}/")
    api.patch(f"evaluation-cases/{saved['id']}/", question="Which car?")
    api.post(f"evaluation-cases/{saved['id']}/remove/")


def visit_exports(api):
    export = api.post("exports/", subject_id="ann", format="csv", delimiter=";")
    run_jobs()
    api.post("exports/", format="markdown")
    api.get(f"exports/{export['id']}/")
    api.get("exports/")
    api.post(f"exports/{export['id']}/remove/")


def visit_evaluations(api):
    api.get("evaluations/catalogue/")
    named = f"evaluations/{api.post('evaluations/', first=1)['id']}/"
    api.get(f"{named}report/")
    for act in ("cancel", "resume", "remove"):
        api.post(f"{named}{act}/")
    sent = sending.send(api, sending.SUITE, arms="baseline,memory")
    path = f"evaluations/{api.held('POST', 'evaluations/upload/', sent).json()['id']}/"
    run_jobs()
    assert api.get(f"{path}report/")["faulty_trials"]
    trial = api.get(f"{path}trials/", arm="memory")["results"][0]
    assert api.get(f"{path}trials/{trial['id']}/")["context"]["included"]
    api.get(path)
    api.get("evaluations/")


def visit_access(api):
    (visitor,) = api.get("subjects/", subject_id="visitor")["results"]
    privacy = f"subjects/{visitor['id']}/privacy/"
    api.patch(privacy, version=api.get(privacy)["version"], topics=["money"], words=["debts"])
    api.post(f"subjects/{visitor['id']}/merge/", into="ann")
    link = api.post("review-links/", subject_id="ann")
    api.post(f"review-links/{link['id']}/revoke/")
    key = api.post("keys/", role="agent", subject_id="ann")["key"]
    api.post(f"keys/{key['id']}/revoke/")
    api.get("keys/")
    api.post("invitations/", email="ann@example.com", role="reader")
    user = User.objects.create(email="bob@example.com")
    bob = Membership.objects.create(workspace_id=api.actor.workspace_id, user=user, role="reader")
    api.get("workspace/")
    api.patch("workspace/", needs_approval=["inferred"], archive_after_days=365)
    api.get("people/")
    api.patch(f"people/{bob.id}/", role="member", subject_id="bob")
    api.post(f"people/{bob.id}/reset-link/")
    api.post(f"people/{bob.id}/remove/")
    api.get("audit/")
    storage.measure(api.actor.workspace_id, api.actor.workspace_id)
    api.get("overview/", time_zone="Asia/Tokyo")


def visit_erasure(api):
    record = api.remember("Likes tea", evidence_ref=api.say("I like tea", thread="erasable"))
    assert api.post("erasures/", memory_id=record["id"], with_sources=True, dry_run=True)["sources"]
    api.post("erasures/", subject_id="ann", dry_run=True)
    erasure = api.post("erasures/", subject_id="ann")
    api.get("erasures/")
    api.get(f"erasures/{erasure['id']}/")
    Job.objects.update(status="failed", finished_at=timezone.now())
    job = api.get("jobs/")["results"][0]
    api.get(f"jobs/{job['id']}/")
    api.post(f"jobs/{job['id']}/retry/")
    api.get("status/")
