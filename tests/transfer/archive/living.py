"""A workspace with a little of everything."""

from uuid import UUID

from agents.integrations.mem0 import adding, changing
from agents.threads.writing import NewMessage
from tests.cast import Api, run_jobs
from tests.contexts import chats
from tests.execution import ledger

SAID = "explicit_user_statement"
FILE = "Заказ 17\nrefunded\n".encode("cp1251")


def live(workspace):
    agent, operator = Api(workspace, "agent"), Api(workspace, "operator")
    _converse(agent)
    _remember(agent, operator)
    _work(agent, operator)
    name = {"namespace": ["users", "ann"], "key": "prefs"}
    for value in ({"theme": "light"}, {"theme": "dark", "size": 1e16}):
        agent.post("store/write/", puts=[name | {"value": value}])
    (ann,) = agent.get("subjects/", subject_id="ann")["results"]
    operator.patch(f"subjects/{ann['id']}/privacy/", version=1, words=["divorce"])
    ids = {"user_id": "bob", "run_id": "r1"}
    note = NewMessage(role="user", content="Rehearses on Fridays")
    adding.add(agent.actor, ids=ids, messages=[note], notes={}, infer=False, ends_at=None)
    (added,) = agent.get("memories/", q="Rehearses")["results"]
    changing.give_feedback(agent.actor, UUID(added["id"]), verdict="POSITIVE", reason="Right")
    run_jobs()
    return agent, operator


def _converse(agent):
    call = {"id": "c1", "function": {"name": "look_up", "arguments": '{"secret": "tool input"}'}}
    parts = [
        {"type": "text", "text": "Nice city"},
        {"type": "reasoning", "text": "private thought"},
    ]
    messages = [
        {"id": "m0", "role": "system", "content": "The system prompt"},
        {"id": "m1", "role": "user", "content": "I live in Kazan", "created_at": "2024-03-01"},
        {"id": "m2", "role": "assistant", "content": parts, "tool_calls": [call]},
        {"id": "m3", "role": "tool", "content": "The tool's answer", "tool_call_id": "c1"},
    ]
    agent.post("messages/", thread_id="t1", subject_id="ann", messages=messages, consolidate=False)
    agent.say("Я играю на виолончели", thread="bobs", subject="bob")

    said = [chats.user("Help me plan a trip to Lisbon. " * 20, "told"), *chats.small_talk(5)]
    where = {"thread_id": "run", "checkpoint_id": "first"}
    state = {"messages": said, "notes": ["a note in the state"]}
    agent.post("checkpoints/", **where, subject_id="ann", state=state, consolidate=False)
    agent.post("checkpoints/writes/", **where, task_id="a", writes=[{"channel": "n", "value": 1}])


def _remember(agent, operator):
    cited = [{"thread_id": "t1", "message_id": "m1", "quote": "live in Kazan"}]
    agent.home("Kazan", evidence=cited, evidence_kind=SAID)
    agent.home("Perm", evidence_kind=SAID, valid_from="2025-01-01")
    agent.home("Omsk", evidence_kind="inferred")
    tea = agent.remember("Likes tea")
    operator.act("correct", tea, statement="Likes green tea")
    agent.remember("Might like matcha", derived_from=[tea["id"]])
    agent.remember("Has a gold card", evidence=[{"ref": "t1/m3", "quote": "tool's answer"}])
    agent.remember("Has a friend", evidence=[{"ref": "bobs/m1", "quote": "виолончели"}])
    agent.remember("Plays the cello", subject_id="bob", evidence_ref="bobs/m1")
    operator.remember("Refunds take five days", subject_id=None)


def _work(agent, operator):
    task = ledger.new_task(agent, "refund", goal="Refund order 17", subject_id="ann")
    started = ledger.start(agent, "pay", task_id="refund")
    ledger.report(agent, started, "unknown")
    ledger.decide(operator, started, "failed", allow_retry=True)
    ledger.report(agent, ledger.start(agent, "pay", task_id="refund"), "succeeded", {"id": 7})
    assert agent.send("POST", "artifacts/?name=log.txt&task_id=refund", FILE).status_code == 201
    ledger.move(agent, task, "completed")
    ledger.report(agent, ledger.start(agent, "mail", subject_id="bob", action="mail"), "unknown")
