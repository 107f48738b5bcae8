"""A word goes in by every way in. After an erasure it is nowhere."""

import json
from itertools import count
from urllib.parse import urlencode

import httpx
import pytest

from agents.access.links import find_unused
from agents.access.people import accept_invitation
from tests import canary
from tests.canary import CANARY
from tests.cast import Api, run_jobs
from tests.execution import ledger
from tests.running import Instance, eventually

SAID = "explicit_user_statement"


class Recorded(Api):
    """Sends each write with an `Idempotency-Key`. Stored answers are sealed, so it replays them."""

    numbers = count()

    def __init__(self, send, wait_for_jobs):
        self.transport, self.wait_for_jobs, self.sent = send, wait_for_jobs, []

    def send(self, method, path, body=None, *, query=None, headers=None):
        headers = {"Idempotency-Key": f"{CANARY}-{next(self.numbers)}"}
        response = self.transport(method, path, body, query=query, headers=headers)
        if (
            method != "GET"
            and path not in ("search/", "store/read/", "operations/")
            and response.status_code < 300
        ):
            self.sent.append((method, path, body, headers))
        return response

    def replays(self):
        answers = {
            path + sent["Idempotency-Key"]: self.transport(method, path, body, headers=sent)
            for method, path, body, sent in self.sent
        }
        return {
            f"replay {name}" for name, answer in answers.items() if canary.holds(answer.content)
        }


def procedure(**fields):
    return {
        "kind": "procedural",
        "key": f"key {CANARY}",
        "value": {CANARY: [CANARY]},
        "scope": f"org/{CANARY}",
        "metadata": {CANARY: CANARY},
        "preconditions": [CANARY],
        "pitfalls": CANARY,
        "verification": [CANARY],
        "external_id": CANARY,
    } | fields


def messages():
    call = {"id": CANARY, "function": {"name": CANARY, "arguments": json.dumps({"q": CANARY})}}
    parts = [{"type": "text", "text": CANARY}, {"type": "image_url", "image_url": {"url": CANARY}}]
    return [
        {"id": CANARY, "role": "user", "name": CANARY, "content": f"My name is {CANARY.title()}."},
        {"id": f"{CANARY}-2", "role": "assistant", "content": parts, "tool_calls": [call]},
        {"id": f"{CANARY}-3", "role": "tool", "content": CANARY, "tool_call_id": CANARY},
    ]


def ask_and_be_refused(agent, subject):
    agent.search(CANARY, subject_id=subject, scope=CANARY)
    agent.get("memories/", q=CANARY, key=CANARY)
    agent.post("memories/", 400, statement=f"{CANARY}\0", subject_id=f"{CANARY}-refused")
    agent.remember(CANARY, 400, subject_id=f"{CANARY}-refused", valid_to="2000-01-01")
    agent.post("memories/", 400, statement=CANARY, **{CANARY: CANARY})
    agent.post("erasures/", 404, thread_id=f"{CANARY}-missing")
    assert agent.send("POST", "memories/", f'{{"statement": "{CANARY}').status_code == 400
    assert agent.send("GET", f"{CANARY}/").status_code == 404


def a_records_life(agent, admin, subject, **evidence):
    """Corrected, repeated, derived from and disputed. All of it rests on this evidence alone."""
    about = {"subject_id": subject}
    record = agent.remember(f"First {CANARY}", **procedure(**about, **evidence))
    agent.act("correct", record, statement=f"Second {CANARY}", **evidence)
    derived = agent.remember(f"Derived {CANARY}", derived_from=[record["id"]], **about)
    agent.remember(f"Further {CANARY}", derived_from=[derived["id"]], **about)
    rebuilt = agent.remember(f"Once derived {CANARY}", derived_from=[record["id"]], **about)
    admin.act("correct", rebuilt, statement="Stands alone", derived_from=[])

    taken = agent.remember("Taken", key="taken", value=1, scope=record["scope"], **about)
    admin.act("confirm", taken)
    assert (
        agent.act("correct", record, key="taken", valid_from="2999-01-01")["outcome"] == "disputed"
    )
    admin.post("erasures/", memory_id=taken["id"])

    context = agent.post("contexts/", query="Hello", scope=record["scope"], **about)
    agent.post(f"contexts/{context['id']}/feedback/", memory_id=record["id"], verdict="wrong")
    admin.act("confirm", record)
    for decision in ("keep", "accept", None):
        agent.act(
            "correct",
            record,
            statement=f"{decision} {CANARY}",
            value=f"{decision}{CANARY}",
            **evidence,
        )
        if decision:
            dispute = agent.read(record)["disputes"][0]
            admin.post(f"disputes/{dispute['id']}/resolve/", decision=decision)
    return record


def what_outlives_a_message(agent, admin, subject, cited):
    """Records that stand without the message, and hold its words somewhere."""
    about = {"subject_id": subject}
    other = agent.say("I live in Perm", thread=f"other-{subject}", **{"subject": subject})

    twice = agent.remember(f"Perm {CANARY}", key="home", value="Perm", evidence=[cited], **about)
    agent.home("Perm", evidence_ref=other, **about)
    admin.act("confirm", twice)
    agent.act("correct", twice, valid_to="2999-01-01")

    wrong = agent.remember(f"Wrong {CANARY}", key=CANARY, value=CANARY, evidence=[cited], **about)
    agent.remember(f"From the wrong one {CANARY}", derived_from=[wrong["id"]], **about)
    admin.act("correct", wrong, statement="Right", key="right", value="right")

    redated = agent.remember(f"Redated {CANARY}", evidence=[cited], **about)
    admin.act("correct", redated, valid_from="2020-01-01")

    held = agent.remember("A cook", key="job", value="cook", evidence_kind=SAID, **about)
    agent.remember(f"A pilot {CANARY}", key="job", value="pilot", evidence=[cited], **about)
    admin.act("correct", held, statement="A pilot", value="pilot")

    agent.remember(f"Shared {CANARY}", subject_id=None, evidence=[cited])


def a_store_items_life(agent, admin, subject):
    """Deleted, put again, replaced, corrected and disputed. Gives its latest record."""
    name = {"namespace": [CANARY, f"{CANARY}-2"], "key": CANARY}

    def put(value):
        sent = name | {"value": value, "index": [CANARY], "subject_id": subject, "ttl": 60}
        return {"id": agent.post("store/write/", puts=[sent])["puts"][0]["memory_id"]}

    put({CANARY: f"first {CANARY}"})
    put(None)
    item = admin.act("supersede", put({CANARY: 1}), statement=CANARY, value={CANARY: 2})
    admin.act("correct", item, value={CANARY: f"right {CANARY}"})
    put({CANARY: f"wrong {CANARY}"})
    agent.post("store/read/", gets=[name], searches=[{"query": CANARY}], listings=[{}])
    return item


def a_tasks_life(agent, admin, name, **about):
    """With a question, an artifact, and an operation that fails, is retried and conflicts."""
    texts = dict.fromkeys(["run_id", "owner", "phase", "goal", "goal_ref", "next_action"], CANARY)
    refs = {"artifact_refs": [CANARY], "external_refs": [{"kind": CANARY, "id": CANARY}]}
    rules = {f"scratchpad.{CANARY}": "union"}
    task = ledger.new_task(agent, name, **texts, **refs, merge_rules=rules, **about)
    agent.patch(f"tasks/{task['id']}/", state_version=1, merge={f"scratchpad.{CANARY}": [CANARY]})
    asking = ledger.move(agent, task, "waiting", question=CANARY, reason=CANARY)
    admin.post(f"tasks/{task['id']}/answer/", state_version=asking["state_version"], answer=CANARY)
    agent.post(f"artifacts/?{urlencode({'name': CANARY, 'task_id': name})}", log=CANARY)

    intent = {"action": CANARY, "arguments": {CANARY: CANARY}, "task_id": name}
    started = ledger.start(agent, name, **intent)
    ledger.report(agent, started, "unknown", CANARY, source=CANARY)
    ledger.decide(admin, started, "failed", reason=CANARY, receipt=CANARY, allow_retry=True)
    ledger.start(agent, name, **intent)
    ledger.report(agent, started, "succeeded", {CANARY: CANARY})
    agent.post("contexts/", query="Hello", task_id=name)
    ledger.start(agent, f"{name} alone", action=CANARY, arguments=CANARY, **about)
    agent.post(f"artifacts/?{urlencode({'name': CANARY, **about})}", log=CANARY)


def plant_in_a_record(agent, admin):
    cited = [{"ref": f"https://example.com/{CANARY}", "quote": CANARY}]
    return {"memory_id": a_records_life(agent, admin, "ann", evidence=cited)["id"]}


def plant_in_a_message(agent, admin):
    message = messages()[1] | messages()[0] | {"content": messages()[1]["content"]}
    message["content"].insert(0, {"type": "text", "text": messages()[0]["content"]})
    agent.say("Hello", thread="t", subject="bob")
    plant_in_conversation(agent, admin, "bob", "t", [message | {"tool_call_id": CANARY}])
    return {"thread_id": "t", "message_id": CANARY}


def plant_in_a_thread(agent, admin):
    plant_in_conversation(agent, admin, "cy", f"thread {CANARY}", messages())
    agent.remember(CANARY, subject_id="cy", evidence_ref=f"thread {CANARY}/never-sent")
    a_tasks_life(agent, admin, CANARY, thread_id=f"thread {CANARY}")
    return {"thread_id": f"thread {CANARY}"}


def plant_in_a_subject(agent, admin):
    subject = f"{CANARY}@example.com"
    plant_in_conversation(agent, admin, subject, f"chat {CANARY}", messages())
    admin.remember(f"With no source {CANARY}", subject_id=subject)
    admin.post("keys/", role="agent", name=CANARY, subject_id=subject)
    admin.post("invitations/", role="member", email=subject, subject_id=subject)
    admin.post("review-links/", subject_id=subject)
    a_store_items_life(agent, admin, subject)

    visitor = f"visitor {CANARY}"
    agent.say(CANARY, thread=visitor, subject=visitor)
    admin.post("keys/", role="agent", name=CANARY, subject_id=visitor)
    a_tasks_life(agent, admin, CANARY, subject_id=visitor)
    (found,) = agent.get("subjects/", subject_id=visitor)["results"]
    admin.post(f"subjects/{found['id']}/merge/", into=subject)
    return {"subject_id": subject}


def plant_in_conversation(agent, admin, subject, thread, sent):
    cited = {"thread_id": thread, "message_id": CANARY, "quote": CANARY}
    for about in (subject, None):
        agent.remember(f"Ahead of its message {CANARY}", subject_id=about, evidence=[cited])
    agent.post("messages/", thread_id=thread, subject_id=subject, scope=CANARY, messages=sent)
    differing = [sent[0] | {"content": f"Other {CANARY}"}]
    agent.post("messages/", 409, thread_id=thread, messages=differing)
    agent.wait_for_jobs()
    assert agent.profile(subject_id=subject, scope=CANARY) == {"name": CANARY.title()}
    agent.post("contexts/", thread_id=thread, messages=sent, instructions=CANARY)
    a_records_life(agent, admin, subject, evidence=[cited])
    what_outlives_a_message(agent, admin, subject, cited)


PLANTS = [plant_in_a_record, plant_in_a_message, plant_in_a_thread, plant_in_a_subject]


def plant_and_erase(plant, agent, admin, look):
    target = plant(agent, admin)
    ask_and_be_refused(agent, target.get("subject_id", "ann"))
    admin.post("erasures/", 200, dry_run=True, **target)
    assert {"memory_record.keywords", "memory_version.value", "memory_evidence.quote"} <= look()
    assert agent.replays()

    receipt = admin.post("erasures/", 202, **target)
    admin.wait_for_jobs()

    assert admin.get(f"erasures/{receipt['id']}/")["status"] == "done"
    assert agent.replays() | admin.replays() | look() == set()


@pytest.mark.parametrize("plant", PLANTS)
def test_an_erased_word_is_in_no_table_and_no_stored_answer(agent, admin, plant):
    callers = [Recorded(api.send, run_jobs) for api in (agent, admin)]

    plant_and_erase(plant, *callers, look=canary.in_tables)


@pytest.mark.parametrize("subject", ["ann", None])
def test_an_erased_store_item_takes_its_name_and_its_past(agent, admin, subject):
    agent, admin = (Recorded(api.send, run_jobs) for api in (agent, admin))
    item = a_store_items_life(agent, admin, subject)
    named = {f"integrations_item.{column}" for column in ("namespace", "key", "indexed_fields")}
    assert named | {"integrations_entry.keywords"} <= canary.in_tables()

    admin.post("erasures/", memory_id=item["id"])
    run_jobs()

    assert agent.replays() | admin.replays() | canary.in_tables() == set()


def test_a_members_account_goes_with_their_subject(admin):
    email = f"{CANARY}@example.com"
    url = admin.post("invitations/", role="member", email=email, subject_id="ann")["url"]
    link = find_unused(url.split("/")[-2])
    accept_invitation(link, user=None, name=CANARY, password="a long enough one")
    assert {"access_user.email", "access_user.name"} <= canary.in_tables()

    admin.post("erasures/", subject_id="ann")
    run_jobs()

    assert canary.in_tables() == set()


def test_an_erased_word_is_nowhere_in_a_running_instance():
    with (
        Instance() as instance,
        httpx.Client(base_url=f"{instance.url}/api/v1/", timeout=60) as http,
    ):

        def caller(secret):
            def send(method, path, body=None, *, query=None, headers):
                content = body if body is None or isinstance(body, str) else json.dumps(body)
                own = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
                return http.request(
                    method, path, content=content, params=query, headers=own | headers
                )

            def wait_for_jobs():
                idle = {"pending": 0, "failed": 0}
                eventually(lambda: api.get("status/")["jobs"] == idle, explain=lambda: instance.log)

            api = Recorded(send, wait_for_jobs)
            return api

        admin = caller(instance.command("createkey", "--workspace", "acme", "--role", "admin"))
        agent = caller(admin.post("keys/", role="agent")["secret"])

        plant_and_erase(plant_in_a_subject, agent, admin, lambda: canary.in_instance(instance))
