"""Erasing from plain JSON states, whose messages are in a provider's form and have no ids."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from tests.canary import CANARY
from tests.cast import at_once
from tests.checkpoints.erased import ERASED, SECRET, SHORT, erase_message, traces
from tests.running import eventually


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def add(checkpoints, *messages):
    latest = checkpoints.latest("t1")
    state = {"messages": [*latest.state["messages"], *messages]}
    checkpoints.put("t1", state, parent_checkpoint_id=latest.checkpoint_id)


def conversation(checkpoints):
    return checkpoints.latest("t1").state["messages"]


@pytest.mark.parametrize("text", [SECRET, SHORT], ids=["long", "short"])
def test_a_message_with_no_id_is_erased_and_a_writer_cannot_bring_it_back(
    checkpoints, client, text
):
    said = [user("Hello"), user(text), assistant("Noted")]
    saved = checkpoints.put("t1", {"messages": said})

    erase_message(client, 1)
    assert traces(text) == set()
    checkpoints.put(
        "t1", {"messages": [*said, user("More")]}, parent_checkpoint_id=saved.checkpoint_id
    )

    assert conversation(checkpoints) == [said[0], user(ERASED), said[2], user("More")]
    assert traces(text) == set()


def test_the_text_leaves_metadata_writes_and_stored_answers(checkpoints, client):
    checkpoints.put(
        "t1",
        {"messages": [user(SECRET)]},
        checkpoint_id="A",
        metadata={"title": SECRET},
        waiting_for=f"Is this right? {SECRET}",
    )
    checkpoints.put_writes("t1", "A", "task", {"draft": SECRET})

    erase_message(client)

    assert traces() == set()
    assert checkpoints.latest("t1").waiting_for == [f"Is this right? {ERASED}"]


def test_a_message_that_quotes_an_erased_one_stays_as_the_transcript_has_it(checkpoints, client):
    quoting = assistant(f"You said: {SECRET}")
    checkpoints.put("t1", {"messages": [user(SECRET), quoting]})

    erase_message(client)

    assert conversation(checkpoints) == [user(ERASED), quoting]


def test_the_same_words_can_be_said_again(checkpoints, client):
    checkpoints.put("t1", {"messages": [user("Yes"), assistant("Sure?")]})
    erase_message(client)

    add(checkpoints, user("Yes"))

    assert conversation(checkpoints) == [user(ERASED), assistant("Sure?"), user("Yes")]


@pytest.mark.parametrize("payee", [SECRET, SHORT], ids=["long", "short"])
def test_an_openai_tool_call_is_erased_wherever_its_arguments_stand(checkpoints, client, payee):
    function = {"name": "pay", "arguments": json.dumps({"to": payee})}
    call = {"id": "c1", "type": "function", "function": function}
    state = {"messages": [assistant(None, tool_calls=[call])], "queue": [call]}
    checkpoints.put("t1", state, waiting_for={"tool": "pay", "args": {"to": payee}})

    erase_message(client)

    assert traces(payee) == set()
    blank = call | {"function": {"name": "erased", "arguments": "{}"}}
    assert checkpoints.latest("t1").state == {
        "messages": [assistant(ERASED, tool_calls=[blank])],
        "queue": [blank],
    }


def anthropic_step(id, text):
    return [
        assistant([{"type": "tool_use", "id": id, "name": "look", "input": {"for": text}}]),
        user([{"type": "tool_result", "tool_use_id": id, "content": text}]),
    ]


def test_an_anthropic_call_and_its_result_are_erased_and_stay_a_pair(checkpoints, client):
    other, later = anthropic_step("toolu_2", "tea"), anthropic_step("toolu_3", "milk")
    checkpoints.put("t1", {"messages": anthropic_step("toolu_0000000001", CANARY) + other})

    for _ in range(2):
        erase_message(client)
    add(checkpoints, *later)

    assert traces() == set()
    call, result, *rest = conversation(checkpoints)
    assert call["content"][-1] == {
        "type": "tool_use",
        "id": "toolu_0000000001",
        "name": "erased",
        "input": {},
    }
    assert result["content"][0]["tool_use_id"] == "toolu_0000000001"
    assert rest == other + later


@pytest.mark.parametrize("target", [{}, {"message_id": "m"}], ids=["thread", "message"])
def test_a_save_that_waited_for_an_erasure_sees_it(transactional_db, agent, target):
    def save_waits():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            return cursor.fetchone()

    sent = {
        "thread_id": "t1",
        "state": {"messages": [{"id": "m", "role": "user", "content": SECRET}]},
    }
    agent.post("checkpoints/", **sent, checkpoint_id="a")

    def save():
        return agent.send("POST", "checkpoints/", sent | {"parent_checkpoint_id": "a"}).status_code

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        agent.post("erasures/", thread_id="t1", **target)
        saving = pool.submit(at_once, save)
        eventually(save_waits)

    assert saving.result() == [201 if target else 410]
    assert traces() == set()
