"""Storing a conversation and reading it back."""

from dataclasses import replace

import pytest

from agents.threads.reading import list_messages
from tests.cast import at_once, run_jobs

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
TURN = [
    {"id": "1", "role": "system", "content": "Be brief"},
    {"id": "2", "role": "user", "name": "Ann", "content": [{"type": "text", "text": "Rain?"}]},
    {"id": "3", "role": "assistant", "content": None, "tool_calls": [CALL]},
    {"id": "4", "role": "tool", "content": "", "tool_call_id": "c1"},
    {"id": "5", "role": "assistant", "content": "  No.\n"},
]


def send(api, messages, expect=201, **body):
    body = {"thread_id": "t1", "subject_id": "ann", "messages": messages} | body
    return api.post("messages/", expect, **body)


def contents(api, **query):
    return [message["content"] for message in api.get("messages/", **query)["results"]]


def test_a_turn_with_parts_and_tool_calls_reads_back_as_it_was_sent(agent):
    send(agent, TURN)

    stored = agent.get("messages/", thread_id="t1")["results"]

    assert [
        {name: got[name] for name in sent} for sent, got in zip(TURN, stored, strict=True)
    ] == TURN


def test_sending_the_whole_history_again_adds_only_what_is_new(agent):
    send(agent, TURN[:3])

    answer = send(agent, [*TURN, TURN[4]])

    assert [m["outcome"] for m in answer["messages"]] == [
        *["repeat"] * 3,
        "stored",
        "stored",
        "repeat",
    ]
    assert len(contents(agent)) == 5


def test_the_same_id_with_other_content_is_refused_with_its_whole_batch(agent):
    agent.say("Hello")
    batch = [{"role": "user", "content": "New"}, {"id": "m1", "role": "user", "content": "Bye"}]

    error = send(agent, batch, 409)

    assert (error["errors"][0]["field"], contents(agent)) == ("messages[1].id", ["Hello"])


def test_messages_with_no_id_are_never_taken_for_repeats(agent):
    answer = send(agent, [{"role": "user", "content": "Yes"}] * 2)

    assert len({message["id"] for message in answer["messages"]}) == 2


def test_messages_are_ordered_by_instant_and_then_by_arrival(agent):
    times = ["2026-03-01T10:00", "2026-03-01T12:00+03:00", "2026-03-01T10:00Z", "2999-01-01"]
    for n, at in enumerate(times):
        agent.say(f"{n}", id=f"m{n}", at=at)
    agent.say("4", id="m4")

    seen, page = [], {"next": "messages/?limit=2"}
    while page["next"]:
        page = agent.get(page["next"])
        seen += [message["content"] for message in page["results"]]

    assert seen == ["1", "0", "2", "3", "4"]


def test_a_thread_keeps_its_subject(agent, anns_agent):
    agent.say("Hello", subject="bob")

    assert send(agent, TURN, 409)["code"] == "subject_differs"
    send(anns_agent, TURN, 404, subject_id=None)
    assert send(agent, TURN, subject_id=None)["thread"]["subject_id"] == "bob"
    assert contents(anns_agent) == []


def test_names_that_look_alike_stay_apart(agent):
    names = ["ann-lee", "ann_lee", "%", " ann", "ann", "a/b", "😀" * 512]
    for name in names:
        agent.say(name, id=name, thread=name, subject=name)

    for name in names:
        assert contents(agent, thread_id=name) == contents(agent, subject_id=name) == [name]


@pytest.mark.parametrize(
    ("body", "field", "says"),
    [
        ({"thread_id": "t" * 4_000}, "thread_id", "512"),
        ({"messages": []}, "messages", "1"),
        ({"messages": [{"role": "user"}] * 1_001}, "messages", "1000"),
        ({"messages": [{"role": "robot"}]}, "messages[0].role", "robot"),
        ({"messages": [{"role": "user", "content": 5}]}, "messages[0].content", "text"),
        ({"messages": [{"role": "user", "content": "x" * 2**21}]}, "messages[0].content", "bytes"),
        ({"messages": [{"role": "user", "tool_calls": "x"}]}, "messages[0].tool_calls", "list"),
    ],
)
def test_a_refusal_names_the_field_and_the_limit(agent, body, field, says):
    (error,) = agent.post("messages/", 400, **{"thread_id": "t1", "messages": TURN} | body)[
        "errors"
    ]

    assert (error["field"], says in error["message"]) == (field, True)
    assert agent.get("threads/")["results"] == []


def test_a_message_too_long_for_the_index_is_still_stored_whole(agent):
    text = " ".join(f"w{n}" for n in range(200_000))

    agent.say(text)

    assert contents(agent) == [text]
    assert len(agent.search("w17")) == 1


def test_writers_to_one_new_thread_at_once_lose_and_repeat_nothing(transactional_db, agent):
    def write(n):
        return send(agent, [TURN[0], {"id": f"own-{n}", "role": "user", "content": f"{n}"}])

    at_once(*[lambda n=n: write(n) for n in range(6)])

    assert sorted(contents(agent)) == [*"012345", "Be brief"]
    assert len(agent.get("threads/")["results"]) == 1


def test_a_thread_with_no_subject_is_in_nobodys_memory_until_it_is_assigned(agent, operator):
    agent.say("I live in Kazan", subject=None, consolidate=True)
    run_jobs()
    assert agent.search("Kazan", subject_id=None) == agent.get("memories/")["results"] == []
    path = f"threads/{agent.get('threads/')['results'][0]['id']}/assign/"

    agent.post(path, 403, subject_id="ann")
    operator.post(path, subject_id="ann")
    run_jobs()

    assert agent.profile() == {"home": "Kazan"}


def test_a_member_reads_what_was_said_and_no_prompts_or_tool_traffic(anns_agent):
    send(anns_agent, TURN)

    member = replace(anns_agent.actor, role="member")

    assert [message.name for message in list_messages(member)] == ["2", "5"]


def test_storing_and_listing_take_the_same_number_of_queries_however_many_messages(
    agent, django_assert_max_num_queries
):
    with django_assert_max_num_queries(25):
        send(agent, [{"role": "user", "content": f"{n}"} for n in range(100)])
    with django_assert_max_num_queries(2):
        assert len(contents(agent)) == 100


def test_a_reply_from_openais_sdk_is_taken_as_it_stands_unless_that_would_lose_something(agent):
    reply = {
        "role": "assistant",
        "content": "Hi",
        "refusal": None,
        "annotations": [],
        "audio": None,
    }

    agent.post("messages/", 201, thread_id="t", messages=[reply])
    agent.post("messages/", 400, thread_id="t", messages=[reply | {"refusal": "I can't"}])


def test_reasoning_is_stored_but_is_not_what_was_said(agent):
    parts = [{"type": "reasoning", "text": "musing"}, {"type": "text", "text": "answer"}]
    agent.say(parts, role="assistant")

    assert agent.get("messages/")["results"][0]["content"] == parts
    assert (agent.search("musing"), len(agent.search("answer"))) == ([], 1)
