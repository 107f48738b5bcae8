import asyncio
import json
from random import Random

import pytest

from agents.threads.models import Thread
from agents.transfer.items.log import Log
from tests.cast import run_jobs
from tests.transfer.chats.made_up import Reading, chat, lines, pydantic_messages, response_items
from tests.transfer.importing import imported
from tests.transfer.mutating import assert_mutants_are_survived

HELLO = chat("Hi", "Hello")


def stored():
    threads = Thread.objects.order_by("id")
    return [list(t.messages.order_by("position").values_list("text", flat=True)) for t in threads]


def bring(workspace, *texts, subject="ann"):
    return imported(workspace.id, json.dumps(chat(*texts)), subject_id=subject, consolidate=False)


@pytest.mark.parametrize(
    ("content", "conversations"),
    [
        (HELLO, 1),
        (lines(*HELLO), 1),
        ({"model": "m", "messages": HELLO}, 1),
        ({"request": {"messages": HELLO[:1]}, "response": {"choices": [{"message": HELLO[1]}]}}, 1),
        ({"input": "Hi", "output": HELLO[1:]}, 1),
        (lines({"messages": HELLO}, {"messages": HELLO}), 2),
        (lines(HELLO, HELLO), 2),
        ([HELLO, HELLO], 2),
        (lines(*(each | {"session_id": id} for id in "ab" for each in HELLO)), 2),
    ],
)
def test_a_log_falls_into_its_conversations(content, conversations):
    found = Reading(content)

    assert (found.format, len(found.conversations)) == ("openai", conversations)
    assert found.said == [("user", "Hi"), ("assistant", "Hello")] * conversations


@pytest.mark.parametrize(
    "items", [response_items(), pydantic_messages()], ids=["openai", "pydantic"]
)
def test_a_call_stays_with_its_result_and_a_picture_is_only_mentioned(items):
    found = Reading(items)

    asked, calling, result, answer = found.messages
    assert asked.content == [{"type": "text", "text": "Weather?"}, {"type": "image"}]
    assert (calling.tool_calls[0]["id"], result.role, result.tool_call_id) == ("k1", "tool", "k1")
    assert (answer.content, found.notes["attachment"]) == ("It rains.", 1)


def test_people_who_share_a_log_are_kept_apart():
    turns = [(HELLO[0] | {"user_id": name}, HELLO[1]) for name in ("ann", "bob", "ann")]

    found = Reading(lines(*(message for turn in turns for message in turn)))

    assert [
        (each.subject, len(each.messages), each.is_continued) for each in found.conversations
    ] == [
        ("ann", 2, False),
        ("bob", 2, False),
        ("ann", 2, True),
    ]


def test_an_id_is_kept_only_if_no_other_log_could_have_it():
    ids = [said.id for said in Reading([*response_items(), HELLO[0] | {"id": "1"}]).messages]

    assert ids[3] == response_items()[4]["id"]
    assert ids[4] != "1"


def test_a_bad_record_is_counted_and_the_rest_is_read():
    found = Reading(
        [HELLO[0], 7, {"role": "narrator", "content": "So"}, {"role": "user"}, HELLO[1]]
    )

    assert (len(found.said), found.notes) == (2, {"not_a_message": 2, "empty_message": 1})


def test_a_grown_log_adds_its_new_messages_and_one_that_opens_alike_stays_apart(acme):
    bring(acme, "Hi")
    bring(acme, "Hi", "Hello", "Hi")
    bring(acme, "Hi", "Hello", "Bye")
    bring(acme, "Hi", "Hello", "Bye", "See you")
    bring(acme, "Hi", "Hello")
    bring(acme, "Hi", subject="bob")

    assert stored() == [["Hi", "Hello", "Hi"], ["Hi", "Hello", "Bye", "See you"], ["Hi"]]


@pytest.mark.parametrize("seed", range(3))
def test_however_logs_grow_each_is_whole_in_one_thread(acme, monkeypatch, seed):
    monkeypatch.setattr(Log, "OPENING_MESSAGES", 4)
    random = Random(seed)
    logs = [[*random.choices("ab", k=3), f"own {n}", *random.choices("ab", k=5)] for n in range(3)]

    for length in (random.randint(1, 3), random.randint(4, 8), 9, 9):
        content = lines(*({"messages": chat(*log[:length])} for log in random.sample(logs, 3)))
        imported(acme.id, content, subject_id="ann", consolidate=False)

    assert sorted(stored()) == sorted(logs)


@pytest.mark.parametrize("whole_thread", [True, False])
def test_what_was_erased_of_a_grown_log_does_not_come_back(acme, agent, whole_thread):
    bring(acme, "Hi")
    bring(acme, "Hi", "Hello", "A secret")
    last = agent.get("messages/")["results"][-1]
    named = {} if whole_thread else {"message_id": last["id"]}
    agent.post("erasures/", thread_id=last["thread_id"], **named)
    run_jobs()

    bring(acme, "Hi", "Hello", "A secret", "More")
    bring(acme, "Hi", "Hello", "A secret")

    assert stored() == [["More"] if whole_thread else ["Hi", "Hello", "More"]]


def test_pydantic_ais_own_log_is_read_with_its_deferred_call(acme, agent):
    from pydantic_ai import Agent, DeferredToolRequests, ModelRetry
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    replies = iter([TextPart("Guess"), TextPart("Noted"), ToolCallPart("book", {}, "k1")])

    async def reply(_messages, _info):
        return ModelResponse(parts=[next(replies)])

    bot = Agent(FunctionModel(reply), output_type=[str, DeferredToolRequests], system_prompt="Help")
    bot.tool_plain(name="book", requires_approval=True)(lambda: "Booked")

    @bot.output_validator
    async def no_guess(output):
        if output == "Guess":
            raise ModelRetry("I live in Tver.")
        return output

    first = asyncio.run(bot.run("I live in Kazan."))
    second = asyncio.run(bot.run("Book it", message_history=first.all_messages()))
    for log in (first.all_messages_json(), second.new_messages_json(), second.all_messages_json()):
        job = imported(acme.id, log, subject_id="ann")
    run_jobs()

    messages = agent.get("messages/", thread_id=first.conversation_id)["results"]
    assert job.format == "pydantic_ai"
    assert [message["role"] for message in messages] == [
        *("system", "user", "assistant", "system", "assistant", "user", "assistant")
    ]
    assert messages[-1]["tool_calls"][0]["id"] == "k1"
    assert list(agent.profile().values()) == ["Kazan"]


@pytest.mark.parametrize("format", ["chatgpt", "claude", "letta", "memfs", "openai", "pydantic_ai"])
def test_a_damaged_file_is_read_or_refused(format):
    assert_mutants_are_survived(format)
