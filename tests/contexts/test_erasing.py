"""An erasure leaves nothing in contexts, their saved results or their replays."""

import pytest

from agents.contexts import making
from agents.contexts.models import Context
from agents.execution.models import Artifact
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.contexts.chats import ask, assistant, contents, everything, result, store, user
from tests.execution import files, ledger
from tests.execution.files import own_folder  # noqa: F401

SECRET = f"My password is {CANARY}"
LOG = f"{CANARY} " * 400


def a_record(agent):
    record = agent.remember(SECRET, key="password")
    bodies = [{"query": "Hi"}, {"query": "Hi", "subject_id": None, "instructions": f"({SECRET})"}]
    return {"memory_id": record["id"]}, bodies


def a_message(agent):
    agent.say(SECRET, id=CANARY)
    return {"thread_id": "t1", "message_id": CANARY}, [
        {"thread_id": "t1"},
        {"query": "password"},
        {"query": "password", "budget_tokens": 30},  # It is only named, among the dropped.
        {"query": SECRET, "limit": 0},
        {"query": f"She said: {SECRET}!", "subject_id": None},
        {"messages": [user(f'"{SECRET}"'), assistant("Noted"), user("Hi")], "max_turns": 0},
    ]


def a_result(agent):
    said = [user("Read the log"), assistant(None, None, "c"), result("c", LOG, "log")]
    store(agent, said)
    other_form = [*said[:2], result("c", f"[{LOG}]", "log")]
    return {"thread_id": "t1", "message_id": "log"}, [
        {**source, "tool_result_tokens": 100}
        for source in (
            {"thread_id": "t1"},
            {"messages": said},
            {"thread_id": "t1", "messages": other_form},
        )
    ]


def a_thread(agent):
    agent.say(SECRET, thread=CANARY)
    live = [user(f"Not stored: {CANARY}"), assistant(None, None, "c"), result("c", LOG)]
    return {"thread_id": CANARY}, [
        {"thread_id": CANARY, "messages": live, "tool_result_tokens": 100},
        {"query": "password"},
        {"query": SECRET, "subject_id": None},
    ]


def a_subject(agent):
    live = [user(CANARY), assistant(None, None, "c"), result("c", LOG)]
    return {"subject_id": CANARY}, [
        {"subject_id": CANARY, "scope": CANARY, "messages": live, "tool_result_tokens": 100}
    ]


def a_task(agent):
    ledger.new_task(agent, CANARY, goal=CANARY)
    return {"task_id": CANARY}, [{"query": "Hi", "task_id": CANARY}]


def an_operation(agent):
    ledger.report(agent, ledger.start(agent, CANARY, task_id="task"), "succeeded", CANARY)
    return {"operation_id": CANARY}, [{"query": "Hi", "task_id": "task"}]


PLANTS = [a_record, a_message, a_result, a_thread, a_subject, a_task, an_operation]


def send(agent, number, body):
    headers = {"Idempotency-Key": str(number)}
    return agent.send("POST", "contexts/", {"subject_id": "ann"} | body, headers=headers)


def places(folder):
    run_jobs()
    return canary.in_tables() | canary.in_files(folder)


@pytest.mark.parametrize("plant", PLANTS)
def test_what_is_erased_leaves_every_context(agent, folder, plant):
    unrelated = ask(agent, "Good morning", thread_id="t9")
    target, bodies = plant(agent)
    made = [send(agent, number, body) for number, body in enumerate(bodies)]
    assert all(
        canary.holds(answer.content) or "max_turns" in b
        for answer, b in zip(made, bodies, strict=True)
    )

    erasure = agent.post("erasures/", **target)

    assert erasure["counts"]["contexts"] == len(bodies)
    for number, (body, answer) in enumerate(zip(bodies, made, strict=True)):
        agent.get(f"contexts/{answer.json()['id']}/", 410)
        assert send(agent, number, body).status_code == 410
    assert places(folder) == set()
    assert [str(context.id) for context in Context.with_hidden.all()] == [unrelated["id"]]


def test_an_erased_artifact_takes_the_contexts_that_point_to_it(agent):
    said = [user("Go"), assistant(None, None, "c"), result("c", LOG)]
    ask(agent, messages=said, tool_result_tokens=100)
    saved = str(Artifact.objects.get().id)
    report = files.upload(agent, b"Report", task_id="task")
    ask(agent, "Hi", task_id="task")

    for id in (saved, report["id"]):
        assert agent.post("erasures/", artifact_id=id)["counts"]["contexts"] == 1


@pytest.mark.parametrize(
    ("plant", "number", "status"),
    [
        (a_record, 0, 200),
        (a_message, 1, 200),
        (a_message, 3, 200),
        (a_result, 0, 200),
        (a_thread, 0, 410),
        (a_task, 0, 410),
        (an_operation, 0, 200),
    ],
)
def test_an_erasure_during_assembly_leaves_nothing_either(
    agent, folder, monkeypatch, plant, number, status
):
    target, bodies = plant(agent)
    pending, assemble = [target], making.assemble

    def overtaken(*arguments):
        assembly = assemble(*arguments)
        if pending:
            agent.post("erasures/", **pending.pop())
            run_jobs()
        return assembly

    monkeypatch.setattr(making, "assemble", overtaken)

    assert send(agent, 0, bodies[number]).status_code == status
    assert places(folder) == set()
    assert "Idempotent-Replayed" not in (again := send(agent, 0, bodies[number])) or (
        not canary.holds(again.content)
    )


def test_an_erased_message_that_is_sent_again_does_not_come_back(agent, folder):
    said = [user(SECRET, "m1"), assistant(CANARY, "a" * 32, "c"), result("c", "Done", "m3")]
    store(agent, said)
    for id in ("m1", "a" * 32):
        agent.post("erasures/", thread_id="t1", message_id=id)

    resent = ask(agent, "Hi", thread_id="t1", messages=said)
    said_anew = ask(agent, SECRET, thread_id="t1")

    assert contents(resent) == ["[erased]", "[erased]", "Done", "Hi"]
    assert CANARY not in everything(agent.get(f"contexts/{said_anew['id']}/"))
    assert contents(said_anew) == [SECRET]
    assert places(folder) == set()


def test_an_erased_result_that_is_sent_with_no_id_is_not_saved_or_kept_in_part(agent, folder):
    target, bodies = a_result(agent)
    agent.post("erasures/", **target)

    assert CANARY in everything(ask(agent, **bodies[1]))
    assert places(folder) == set()


def test_a_thread_of_the_same_name_gives_no_hold_on_another_subjects_context(agent, anns_agent):
    agent.say("Good morning to you all", subject="bob")
    ask(anns_agent, "Good morning to you all", thread_id="t1")

    assert agent.post("erasures/", thread_id="t1")["counts"]["contexts"] == 0
