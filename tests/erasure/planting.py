"""Every way in for the canary. A `plant_in_…` gives the target whose erasure must take it."""

import json
from urllib.parse import urlencode

from tests.canary import CANARY
from tests.contexts import chats
from tests.execution import ledger

SAID = "explicit_user_statement"
TOLD = f"My name is {CANARY.title()}. Help me plan a trip to {CANARY.title()}."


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
    admin.post("evaluation-cases/", memory_id=rebuilt["id"])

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
    admin.act("correct", wrong, statement="Right", key="mended", value="right")
    admin.post("evaluation-cases/", memory_id=wrong["id"])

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


def an_agents_run(agent, subject, thread, *replies):
    """Only the message `told` and the replies say it. All else that has it is derived from them."""
    said = [chats.user(TOLD, "told"), *replies, *chats.small_talk(10)]
    state = {"messages": said, "notes": [TOLD]}
    where = {"thread_id": thread, "checkpoint_id": "first"}
    agent.post("checkpoints/", **where, subject_id=subject, state=state, metadata={"last": TOLD})
    writes = [{"channel": "notes", "value": TOLD}]
    agent.post("checkpoints/writes/", **where, task_id="step", writes=writes)
    agent.wait_for_jobs()
    agent.post("contexts/", thread_id=thread, query="Go on", max_turns=1)


def what_is_learnt(agent, name, **about):
    """An episode and a procedure, from a task with a verified result."""
    task = ledger.new_task(agent, name, goal=f"Refund {CANARY}", **about)
    started = ledger.start(agent, name, action=CANARY, arguments={CANARY: CANARY}, task_id=name)
    ledger.report(agent, started, "succeeded", {CANARY: CANARY})
    ledger.move(agent, task, "completed")
    agent.wait_for_jobs()
    learnt = agent.get("memories/", subject_id=task["subject_id"], status="proposed")["results"]
    assert any(each["derived_from"] and CANARY in each["statement"] for each in learnt)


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
    what_is_learnt(agent, "learnt", thread_id=f"thread {CANARY}")
    return {"thread_id": f"thread {CANARY}"}


def plant_in_a_subject(agent, admin):
    subject = f"{CANARY}@example.com"
    plant_in_conversation(agent, admin, subject, f"chat {CANARY}", messages())
    admin.remember(f"With no source {CANARY}", subject_id=subject)
    admin.post("keys/", role="agent", name=CANARY, subject_id=subject)
    admin.post("invitations/", role="member", email=subject, subject_id=subject)
    admin.post("review-links/", subject_id=subject)
    a_store_items_life(agent, admin, subject)
    an_agents_run(agent, subject, "run")
    what_is_learnt(agent, "learnt", subject_id=subject)
    for day in (1, 2, 3):
        when = {"kind": "episodic", "valid_from": f"2026-03-0{day}"}
        agent.remember(f"Missed the {CANARY} train", subject_id=subject, **when)
    agent.wait_for_jobs()
    general = agent.get("memories/", subject_id=subject, status="proposed")["results"]
    assert any(len(each["derived_from"]) == 3 and CANARY in each["statement"] for each in general)

    visitor = f"visitor {CANARY}"
    agent.say(CANARY, thread=visitor, subject=visitor)
    admin.post("keys/", role="agent", name=CANARY, subject_id=visitor)
    a_tasks_life(agent, admin, CANARY, subject_id=visitor)
    (found,) = agent.get("subjects/", subject_id=visitor)["results"]
    admin.post(f"subjects/{found['id']}/merge/", into=subject)
    return {"subject_id": subject}


def plant_in_a_task(agent, admin):
    what_is_learnt(agent, CANARY, subject_id="ann")
    return {"task_id": CANARY}


def plant_in_an_operation(agent, admin):
    started = ledger.start(agent, CANARY, action=CANARY, arguments={CANARY: CANARY})
    ledger.report(agent, started, "unknown", CANARY, source=CANARY)
    ledger.decide(admin, started, "succeeded", reason=CANARY, receipt=CANARY)
    return {"operation_id": CANARY}


def plant_in_an_artifact(agent, admin):
    """It verifies a task's result, so what is learnt from that names it."""
    task = ledger.new_task(agent, "report", goal="Write the report", subject_id="ann")
    file = agent.post(f"artifacts/?name={CANARY}&task_id=report", log=CANARY)
    agent.patch(f"tasks/{task['id']}/", state_version=1, merge={"artifact_refs": [file["id"]]})
    ledger.move(agent, task, "completed")
    return {"artifact_id": file["id"]}


def plant_in_a_context(agent, admin):
    sent = [chats.user(TOLD), chats.assistant(None, None, "c"), chats.result("c", TOLD * 100)]
    asked = {"messages": sent, "instructions": CANARY, "scope": CANARY, "tool_result_tokens": 100}
    return {"context_id": agent.post("contexts/", **asked)["id"]}


def plant_in_settings(admin, url):
    """What only the erasure of a workspace takes."""
    admin.post("webhooks/", url=f"{url}/{CANARY}", events=["task.finished"])
    admin.post("checks/", action="look", url=f"{url}/{CANARY}/{{operation_id}}")
    admin.post("keys/", role="reader", name=CANARY)
    admin.post("invitations/", role="operator", email=f"{CANARY}@example.org")
    admin.remember(f"Shared {CANARY}", subject_id=None)
    admin.say(CANARY, thread="nobodys", subject=None)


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
