"""An erased message leaves every checkpoint and write, and its thread still resumes."""

import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.types import Command, interrupt

from tests.canary import CANARY
from tests.cast import run_jobs
from tests.checkpoints.erased import ERASED, SECRET, SHORT, erase_message, traces
from tests.checkpoints.graphs import CHANNELS, line, reply
from tests.checkpoints.scripted import Bank, chat, held, histories, on, say, texts, transcript


@pytest.mark.parametrize("text", [SECRET, SHORT], ids=["long", "short"])
def test_a_users_message_leaves_every_checkpoint(saver, client, agent, channel, text):
    graph = line(saver, line(None, reply, channel=channel), channel=channel)
    for said in ("One", text, "Three"):
        say(graph, said)
    before = histories(graph)
    assert traces(text)

    erase_message(client, 2)

    assert traces(text) == set()
    assert histories(graph) == [[ERASED if t == text else t for t in each] for each in before]
    assert say(graph, "Four")[::2] == ["One", ERASED, "Three", "Four"]
    assert transcript(agent)[:3] == ["One", "Reply 1", "Reply 3"]
    assert traces(text) == set()


def test_the_search_for_traces_finds_a_digest(saver):
    say(line(saver), SECRET)

    assert {"digest in checkpoints_piece", "threads_message.text"} <= traces()


@pytest.mark.parametrize(
    "said",
    [
        SHORT,
        [SHORT],
        [("user", SHORT)],
        {"role": "user", "content": SHORT},
        [{"type": "human", "content": [{"type": "text", "text": SHORT}]}],
        HumanMessage(SHORT),
        HumanMessage("Look", name=CANARY, additional_kwargs={"note": CANARY}),
        HumanMessage([{"type": "image", "url": f"data:{CANARY}"}, {"type": "text", "text": "See"}]),
    ],
    ids=["text", "texts", "pair", "dict", "parts", "object", "extras", "image"],
)
def test_a_message_is_erased_in_whatever_form_it_came(saver, client, said):
    graph = line(saver)
    graph.invoke({"messages": said}, on())

    erase_message(client)

    assert traces() == set()
    assert say(graph, "Next") == [ERASED, "Reply 1", "Next", "Reply 3"]


def test_a_short_text_is_erased_from_a_conversation_under_another_key(new_saver, client):
    graph = line(new_saver(messages_key="chat"), lambda state: None, chat=CHANNELS["list"])
    graph.invoke({"chat": SHORT}, on())

    erase_message(client)

    assert traces() == set()


def test_a_message_in_the_middle_of_a_long_list_is_erased(saver, client, channel):
    said = [SECRET if n == 77 else f"Message {n}" for n in range(95)]
    graph = line(saver, channel=channel)
    graph.invoke({"messages": [("user", text) for text in said]}, on())

    erase_message(client, 77)

    assert traces() == set()
    assert held(graph)[:-1] == [*said[:77], ERASED, *said[78:]]


def test_copies_of_the_text_elsewhere_in_the_state_are_erased(saver, client):
    def note(state):
        text = state["messages"][0].text
        chat(None).invoke({"messages": [("user", f"Look into this: {text}")]})
        return {"notes": {"query": f"Find {text}!", text: {text}}}

    def ask(state):
        return {"messages": [AIMessage(interrupt(f"Is “{state['messages'][0].text}” right?"))]}

    graph = line(saver, note, ask, notes=dict)
    say(graph, SECRET)

    erase_message(client)

    assert traces() == set()
    state = graph.invoke(Command(resume="Yes"), on())
    assert state["notes"] == {"query": f"Find {ERASED}!", ERASED: {ERASED}}


@pytest.mark.parametrize("quote", [json.dumps, repr], ids=["JSON", "repr"])
def test_an_escaped_copy_of_the_text_is_erased(saver, client, quote):
    say(line(saver, lambda state: {"log": quote([state["messages"][0].text])}, log=str), SECRET)

    erase_message(client)

    assert traces() == set()


def test_a_short_text_stays_where_it_is_not_a_message(saver, client):
    graph = line(saver, lambda state: {"status": "done"}, status=str)
    say(graph, "done")

    erase_message(client)

    assert (held(graph), graph.get_state(on()).values["status"]) == ([ERASED], "done")


def test_another_message_with_the_same_words_stays(saver, new_saver, client, channel):
    for _ in range(2):
        say(line(saver, channel=channel), SECRET)

    erase_message(client, 0)
    run_jobs()

    assert held(line(new_saver(), channel=channel)) == [ERASED, "Reply 1", SECRET, "Reply 3"]
    erase_message(client, 1)
    assert traces() == set()


def test_the_same_words_can_be_said_again(saver, client, agent, channel, durability):
    graph = line(saver, channel=channel)
    say(graph, "Yes", durability=durability)
    erase_message(client)

    say(graph, "Yes", durability=durability)

    assert held(graph) == [ERASED, "Reply 1", "Yes", "Reply 3"]
    assert transcript(agent) == ["Reply 1", "Yes", "Reply 3"]


@pytest.mark.parametrize("approval", [True, False], ids=["awaiting approval", "queued"])
@pytest.mark.parametrize("payee", [SECRET, SHORT], ids=["long", "short"])
def test_an_erased_tool_call_leaves_nothing_and_never_runs(saver, client, approval, payee):
    bank = Bank((payee, 5), approval=approval)
    say(bank.on(saver), "Pay")

    erase_message(client, 1)

    assert traces(payee) == set()
    _, asked, result, done = bank.go_on(saver)["messages"]
    assert (asked.text, result.status, done.text) == (ERASED, "error", "Done")
    assert result.tool_call_id == asked.tool_calls[0]["id"]
    assert bank.paid == []


@pytest.mark.parametrize("erased", [0, 1], ids=["the user's words", "an earlier call"])
def test_a_queued_call_still_matches_its_message_after_another_is_erased(saver, client, erased):
    bank = Bank(("The Kazan Water Company", 5), approval=False)
    say(bank.on(saver), "The Kazan Water Company")
    bank.go_on(saver)
    say(bank.on(saver), "Once more")

    erase_message(client, erased)

    assert texts(bank.go_on(saver))[-2:] == ["Paid 5", "Done"]
    assert bank.paid == [("The Kazan Water Company", 5)] * 2


def test_a_tools_result_goes_with_its_artifact_and_still_answers_its_call(saver, client, channel):
    asked = AIMessage("", tool_calls=[{"id": "c1", "name": "look", "args": {}}])
    result = ToolMessage(SECRET, tool_call_id="c1", artifact={"rows": [CANARY]})
    graph = line(saver, lambda state: {"messages": [asked, result]}, channel=channel)
    say(graph, "Look")

    erase_message(client, 2)

    assert traces() == set()
    left = graph.get_state(on()).values["messages"][2]
    assert (type(left), left.text, left.tool_call_id) == (ToolMessage, ERASED, "c1")


@pytest.mark.parametrize("form", [0, 1], ids=["the first", "the rewording"])
def test_every_wording_of_a_message_goes_from_every_copy(saver, client, checkpoints, channel, form):
    graph = line(saver, channel=channel)
    say(graph, SECRET)
    saver.copy_thread("t1", "t2")
    checkpoints.fork(checkpoints.latest("t2").id, messages=[{"index": 0, "content": SHORT}])
    saver.copy_thread("t2", "t3")
    saver.prune(["t3"])

    erase_message(client, form, thread="t3")

    assert traces() == set()
    for thread in ("t1", "t2", "t3"):
        assert say(graph, "Next", on(thread))[:3] == [ERASED, "Reply 1", "Next"]


def test_a_preview_counts_checkpoints_and_changes_none(saver, agent):
    graph = line(saver)
    graph.invoke({"messages": [HumanMessage(SECRET, id="m1")]}, on())

    preview = agent.post("erasures/", thread_id="t1", message_id="m1", dry_run=True)

    assert preview["counts"]["checkpoints"] == 3
    assert held(graph) == [SECRET, "Reply 1"]


@pytest.mark.parametrize("target", ["thread", "subject"])
def test_an_erased_thread_is_gone_and_its_name_starts_empty(saver, client, checkpoints, target):
    bank, config = Bank((SECRET, 5)), on(CANARY) | {"metadata": {"note": CANARY}}
    graph = line(saver, bank.on(None))
    say(graph, SECRET, config)
    checkpoints.fork(checkpoints.latest(CANARY).id, messages=[{"index": 0, "content": SHORT}])
    say(line(saver), "Bob's own", on("t2", user_id="bob"))

    if target == "thread":
        saver.delete_thread(CANARY)
    else:
        saver.copy_thread(CANARY, "copy")
        client.erasures.create(subject_id="ann")

    assert {each.config["configurable"]["thread_id"] for each in saver.list(None)} == {"t2"}
    assert traces() == set()
    assert say(line(saver), "Anew", on(CANARY)) == ["Anew", "Reply 1"]


def test_a_copy_outlives_the_thread_that_it_was_made_from(saver, new_saver):
    say(line(saver), SECRET)
    saver.copy_thread("t1", "t2")

    saver.delete_thread("t1")
    run_jobs()

    assert held(line(new_saver()), on("t2")) == [SECRET, "Reply 1"]
