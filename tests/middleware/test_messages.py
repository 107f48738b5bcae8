"""Whatever a conversation holds, the model gets a valid one, made of LangChain's own objects."""

import json
import random

import pytest
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from memoryadmin_client.langchain import _outgoing

from agents.core import limits
from tests.middleware.rig import Replacing, assert_valid, calling

CACHED = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
IMAGE = {"type": "image", "base64": "cGljdHVyZQ==", "mime_type": "image/png"}
THOUGHT = {"type": "thinking", "thinking": "I should look. " * 20, "signature": "c2lnbmVk"}


def give(assistant, messages, **options):
    assistant.build(before=[Replacing(messages)], **options).run("Unused")


def same(first, second):
    return list(map(id, first)) == list(map(id, second))


@pytest.mark.parametrize("is_single", [True, False])
def test_what_is_unchanged_stays_the_same_object(assistant, agent, wire, is_single):
    agent.home("Kazan")
    prompt = SystemMessage([CACHED], additional_kwargs={"__openai_role__": "developer"})
    messages = [
        HumanMessage(["What is this?", IMAGE], name="Ann Lee"),
        calling("c1", name="файлы.look", content=[THOUGHT], additional_kwargs={"signed": "c1"}),
        ToolMessage([IMAGE], tool_call_id="c1", artifact=object(), status="error"),
        calling("c1"),
        ToolMessage("A cat", tool_call_id="c1"),
    ]

    give(assistant, messages, single_system_message=is_single, agent={"system_prompt": prompt})

    system, *sections = assistant.seen[: -len(messages)]
    assert same(assistant.spoken, messages)
    assert (system.content[0], system.additional_kwargs) == (CACHED, prompt.additional_kwargs)
    assert ("Kazan" in system.text, system is prompt) == (is_single, not is_single)
    assert ("Kazan" in repr(sections), assistant.told.count("Be brief.")) == (not is_single, 1)
    assert (prompt.content, assistant.contexts[0].reserve_tokens > 100) == ([CACHED], True)
    assert not any(b"cGljdHVyZQ" in body or b"should look" in body for body in wire.sent)


def test_system_messages_in_the_conversation_are_kept(assistant):
    old, new, last = (SystemMessage(f"It is {hour} o'clock.") for hour in (1, 2, 3))
    turns = ["One", AIMessage("1"), old, "Two", AIMessage("2"), new, "Three", last]

    give(assistant, [{"role": "system", "content": "Be brief."}, *turns], max_turns=0, limit=0)

    assert assistant.model.last_seen == ["Be brief.", new.text, "Three", last.text]


def test_results_are_cleared_cut_and_stood_in_for(assistant, client):
    log = "A line of the log.\n" * 500
    results = [ToolMessage([log, IMAGE], tool_call_id=id, name="look") for id in ("c1", "c2")]
    messages = [HumanMessage("Look"), calling("c1", "c2"), *results, calling("c1")]

    give(assistant, messages, keep_tool_results=1, tool_result_tokens=200)

    _, _, cleared, excerpt, _, missing = assistant.spoken
    assert_valid(assistant.seen)
    assert ("cleared" in cleared.content, cleared.name) == (True, "look")
    assert (len(excerpt.text) < 1_000, excerpt.content[1]) == (True, IMAGE)
    address = excerpt.text.rpartition("/artifacts/")[2][:36]
    assert (client.artifacts.get(address).size, results[0].content[0]) == (len(log), log)
    assert "unknown" in missing.text


def nested(depth):
    return {"in": nested(depth - 1)} if depth else float("nan")


ODD = "a\x00b\ud83d"
UNPARSED = {"id": "c1", "name": "look", "args": "{oops", "error": "Not JSON"}
RESULT = ToolMessage("Seen", tool_call_id="c1")
CONVERSATIONS = {
    "unstorable": [
        HumanMessage(ODD, id=ODD, name=ODD),
        calling(ODD, name=ODD, content=ODD, args={ODD: ODD}),
        ToolMessage([ODD], tool_call_id=ODD),
    ],
    "ids": [HumanMessage(str(id), id=id) for id in (None, "unnamed-0", "a", "a", "x" * 999, " ")],
    "arguments": [HumanMessage("Hi"), calling("c1", args={"a": nested(99), "b": {1}}), RESULT],
    "unparsed": [HumanMessage("Hi"), AIMessage("", invalid_tool_calls=[UNPARSED]), RESULT],
    "blank request": [HumanMessage("Hi"), AIMessage("Yes?"), HumanMessage(" ")],
    "only an image": [HumanMessage([IMAGE])],
    "no request": [calling("c1"), RESULT],
    "nothing": [],
    "roles": [ChatMessage("Hi", role="user"), ChatMessage("Hm", role="critic"), HumanMessage("So")],
}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_an_odd_conversation_reaches_the_model_as_it_is(assistant, name):
    give(assistant, CONVERSATIONS[name], agent={"system_prompt": ODD})

    assert same(assistant.seen[1:], CONVERSATIONS[name])
    assert assistant.seen[0].text.startswith(ODD)


def test_results_in_anthropics_own_form_stay_with_their_calls(assistant):
    use = AIMessage([{"type": "tool_use", "id": "c1", "name": "look", "input": {}}])
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "Seen"}

    give(assistant, ["Look", use, HumanMessage([result, "And now?"])])

    assert assistant.spoken[1:] == [use, RESULT, HumanMessage(["And now?"])]


def test_a_request_that_took_more_steps_than_one_call_may_carry_is_still_there(assistant):
    steps = [[calling(f"c{n}"), ToolMessage("Seen", tool_call_id=f"c{n}")] for n in range(600)]
    messages = [HumanMessage("Look everywhere"), *(message for step in steps for message in step)]

    give(assistant, messages, budget_tokens=500)

    assert_valid(assistant.seen)
    assert same(assistant.spoken, [messages[0], *messages[1 - len(assistant.spoken) :]])


def test_a_result_too_large_for_the_server_is_cut(assistant):
    huge = ToolMessage("\x01" * (limits.MESSAGE_BYTES // 2), tool_call_id="c1")

    give(assistant, ["Look", calling("c1"), huge], budget_tokens=500)

    assert_valid(assistant.seen)
    assert len(assistant.spoken[-1].text) < 1_000


@pytest.mark.parametrize(
    "messages",
    [
        lambda: [HumanMessage("Hi"), AIMessage("Yes?")] * 2_000,
        lambda: [HumanMessage("я" * 1_100_000), AIMessage("Yes?")] * 9,
        lambda: ["Go", *[calling("c1"), ToolMessage("\n" * 1_500_000, tool_call_id="c1")] * 20],
        lambda: [
            "Go",
            *[calling("c1", args={"a": "x" * n}) for n in [1_900_000] * 6 + [2_200_000]],
        ],
    ],
    ids=["many", "long", "results", "arguments"],
)
def test_what_is_sent_stays_within_the_servers_limits(messages):
    sent = _outgoing.read(None, messages(), limits.CONTEXT_TOKENS_MAX).messages

    sizes = [len(json.dumps(message, ensure_ascii=False).encode()) for message in sent]
    assert (sent[0]["role"], 2 < len(sent) <= limits.MESSAGES_PER_REQUEST) == ("user", True)
    assert max(sizes) < limits.MESSAGE_BYTES
    assert sum(sizes) + 6 * limits.CONTEXT_TEXT_CHARS < limits.BODY_BYTES


def test_any_conversation_comes_out_valid_and_ends_in_its_request(assistant):
    for seed in range(10):
        dice = random.Random(seed)
        messages = [HumanMessage("First")]
        for n in range(dice.randrange(25)):
            words, id = f"word{n} " * dice.choice([0, 3, 200]), dice.choice([None, "a", f"m{n}"])
            ids = dice.sample(["c1", "c2", "c3"], dice.randrange(3))
            result = ToolMessage(words, tool_call_id=dice.choice(["c1", "c2"]), id=id)
            kinds = [HumanMessage(words, id=id), calling(*ids, content=words, id=id), result]
            messages.append(dice.choice(kinds))
        options = {name: dice.choice([None, 0, 2]) for name in ("max_turns", "keep_tool_results")}

        give(assistant, messages, budget_tokens=dice.choice([1_500, 8_000]), **options)

        assert_valid(assistant.seen)
        asked = [[m for m in some if m.type == "human"] for some in (assistant.seen, messages)]
        assert same(asked[0], asked[1][-len(asked[0]) :]), seed
