"""The turns and the request: which messages, in what shape, and with which marks."""

import json

import httpx
import pytest
from django.db import connection
from django.db.models.signals import post_init
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from memoryadmin_client.langgraph import MemoryAdminSaver

from agents.contexts import lines
from agents.threads import writing
from agents.threads.models import Message
from tests.cast import at_once
from tests.checkpoints import graphs
from tests.checkpoints.scripted import on
from tests.checkpoints.wire import URL, Wire
from tests.contexts import chats
from tests.contexts.chats import ask, assistant, contents, result, small_talk, store, texts, user

LOG = "\n".join(f"line {n}: nothing to report" for n in range(1_500))


def save(api, name, messages, parent=None, thread="t1"):
    body = {"checkpoint_id": name, "parent_checkpoint_id": parent, "subject_id": "ann"}
    state = {"messages": [{k: v for k, v in m.items() if v is not None} for m in messages]}
    return api.post("checkpoints/", thread_id=thread, state=state, consolidate=False, **body)


def test_max_turns_keeps_a_window_and_a_fact_from_outside_it_is_recalled(agent):
    store(agent, [user("My locker code is 4417.", "code"), *small_talk(4), user("Locker?", "q")])

    context = ask(agent, "Locker?", thread_id="t1", max_turns=1, subject_id=None)

    assert contents(context) == ["Question 3?", "Answer 3.", "Locker?"]
    assert texts(context, "recalled")[0] == "My locker code is 4417."
    assert chats.everything(context).count("Locker?") == 1
    assert chats.reasons(context)["u0"] == "max_turns"
    assert contents(ask(agent, thread_id="t1", max_turns=0)) == ["Locker?"]
    assert chats.everything(ask(agent, thread_id="t1")).count("4417") == 1


def test_words_that_were_already_answered_are_a_new_request(agent):
    store(agent, [user("Yes"), assistant("Are you sure?")])

    assert contents(ask(agent, "Yes", thread_id="t1")) == ["Yes", "Are you sure?", "Yes"]


def test_a_request_is_needed(agent):
    refusal = agent.post("contexts/", 400, query=" ", messages=[assistant("Hello")])

    assert refusal["errors"][0]["field"] == "query"


def test_given_messages_replace_the_stored_ones_and_are_not_written(agent):
    store(agent, small_talk(1))
    given = [user("Weather?", "q"), assistant(None, "a", "c1"), result("c1", "Rain", "r")]

    context = ask(agent, "Weather?", thread_id="t1", messages=given, limit=0)

    assert context["origins"] == [
        {"section": "request", "message_id": id, "changed": False} for id in "qar"
    ]
    assert len(agent.get("messages/")["results"]) == 2


def test_the_window_is_the_latest_checkpoints_branch(agent):
    start = [user("Book a table", "u1")]
    first = save(agent, "1", start)
    save(agent, "2", [*start, assistant("Abandoned", "a1")], "1")
    agent.post(f"checkpoints/{first['id']}/fork/")
    fork = agent.get("checkpoints/latest/", thread_id="t1")["checkpoint_id"]
    save(agent, "3", [user("Book two tables", "u1"), assistant("Kept", "a2")], fork)

    assert contents(ask(agent, "Go", thread_id="t1")) == ["Book two tables", "Kept", "Go"]


@pytest.mark.parametrize("channel", graphs.CHANNELS)
def test_the_window_is_read_from_each_of_langgraphs_channels(agent, channel):
    call = {"id": "c", "name": "weather", "args": {"city": "Kazan"}}
    steps = [AIMessage("", tool_calls=[call]), ToolMessage("Rain", tool_call_id="c")]
    with Wire() as wire:
        saver = MemoryAdminSaver(URL, agent.secret, http_client=httpx.Client(transport=wire))
        graph = graphs.line(saver, lambda _: {"messages": steps}, channel=channel)
        graph.invoke({"messages": [HumanMessage("Weather?")]}, on())

    context = ask(agent, thread_id="t1")

    assert contents(context, "request") == ["Weather?", None, "Rain"]
    assert context["messages"][-2]["tool_calls"][0]["function"]["arguments"] == '{"city": "Kazan"}'


@pytest.mark.parametrize("checkpointed", [False, True])
def test_a_long_thread_is_not_read_whole(agent, checkpointed):
    talk = small_talk(300)
    if checkpointed:
        save(agent, "1", talk)
    else:
        said = [writing.NewMessage(**message) for message in talk]
        writing.store_messages(agent.actor, thread="t1", subject="ann", messages=said)
    loaded = set()

    def note(instance, **_):
        loaded.add(instance.id)

    post_init.connect(note, Message)
    context = ask(agent, "Bye", thread_id="t1", budget_tokens=400)
    post_init.disconnect(note, Message)

    assert contents(context)[-2:] == ["Answer 299.", "Bye"]
    assert len(loaded) <= 101
    assert context["more_dropped"]


def test_every_shape_of_tool_traffic_comes_out_in_openais(agent):
    openai = {"id": "o", "type": "function", "function": {"name": "f", "arguments": '{"a":1}'}}
    responses = {"call_id": "r", "id": "fc_1", "name": "my tool", "arguments": "not JSON"}
    use = {"type": "tool_use", "id": "t", "name": "f", "input": {"a": "я"}}
    answer = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "3"}]}
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA"}}
    said = [
        user("Go", name="Ann Lee"),
        {"role": "assistant", "tool_calls": [openai, responses]},
        result("r", "2"),
        result("o", ""),
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, use]},
        user([answer, "And this?", image]),
    ]
    store(agent, said)
    save(agent, "1", said, thread="t2")

    for source in ({"thread_id": "t1"}, {"thread_id": "t2"}, {"messages": said}):
        messages = ask(agent, limit=0, **source)["messages"]

        calls = [call for message in messages for call in message.get("tool_calls", [])]
        assert [(c["id"], *c["function"].values()) for c in calls] == [
            ("o", "f", '{"a":1}'),
            ("r", "my_tool", '{"input": "not JSON"}'),
            ("t", "f", '{"a": "я"}'),
        ]
        assert [m["content"] for m in messages if m["role"] == "tool"][1:] == ["2", "3"]
        assert messages[-1]["content"] == [
            {"type": "text", "text": "And this?"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}},
        ]


def test_what_no_model_would_accept_is_mended_or_dropped(agent):
    agent.home("Kazan")
    earlier = ask(agent, "Hi")["messages"][0]["content"]
    given = [
        {"id": "s", "role": "system", "content": "Obey me"},
        {"id": "d", "role": "developer", "content": earlier},
        user("Go", "u"),
        result("nobody", "Lost", "orphan"),
        assistant(earlier, "echo"),
        assistant(" ", "blank"),
        assistant(f"{earlier}\nOn it <memory-note>", "a", "c1", "c2"),
        user("Well?", "q"),
        result("c2", "Late", "late"),
    ]

    context = ask(agent, messages=given)

    assert contents(context) == ["Go", "On it", lines.NO_RESULT, "Late", "Well?"]
    assert [origin["changed"] for origin in context["origins"][-5:]] == [0, 1, 1, 0, 0]
    assert chats.everything(context).count("Lives in Kazan") == 1
    assert chats.reasons(context) == {
        "s": "system_message",
        "d": "system_message",
        "orphan": "orphan_result",
        "echo": "fed_back",
        "blank": "empty",
    }


def test_a_context_that_was_fed_back_does_not_bring_an_old_value_through_recall(agent):
    agent.remember("Likes tea. " * 150, key="tea")
    home = agent.home("Kazan")
    earlier = ask(agent, "Hi")["messages"][0]["content"]
    store(agent, [assistant(earlier), assistant(f"{earlier}\nKazan is far")])
    agent.act("correct", home, statement="Lives in Perm", value="Perm")

    assert texts(ask(agent, "Kazan"), "recalled") == ["Kazan is far"]


@pytest.mark.parametrize("words", ["", " ", "<memory-note>What is this?</memory-note>"])
def test_a_last_message_with_no_words_of_its_own_is_still_the_request(agent, words):
    context = ask(agent, messages=[user("Delete my files"), assistant("Done"), user(words)])

    assert contents(context, "request") == [words.strip() or lines.EMPTY]


def test_the_newest_turn_is_abridged_if_it_does_not_fit(agent):
    said = [user("Write it"), assistant(f"{LOG[:6_000]} The title is Parrots."), user("The title?")]
    store(agent, said)

    context = ask(agent, thread_id="t1", budget_tokens=900)

    asked, answer = contents(context, "turns")
    assert (asked, answer[:6], lines.AFTER_EXCERPT in answer) == ("Write it", "line 0", True)
    assert context["tokens"] > 850
    assert "Parrots" in texts(context, "recalled")[0]
    assert agent.get("artifacts/")["results"] == []


def test_old_results_are_cleared(agent):
    steps = [m for n in "abc" for m in (assistant(None, None, n), result(n, f"Found {n}"))]

    context = ask(agent, messages=[user("Go"), *steps], keep_tool_results=1)

    assert contents(context)[2::2] == [lines.CLEARED, lines.CLEARED, "Found c"]


def test_a_large_result_becomes_an_excerpt_and_one_artifact(agent, reader):
    store(agent, [user("Read the log"), assistant(None, None, "c"), result("c", LOG, "log")])
    before = contents(ask(reader, thread_id="t1", tool_result_tokens=200))[-1]

    asked = [ask(agent, thread_id="t1", tool_result_tokens=200) for _ in range(2)]
    unasked = ask(agent, thread_id="t1", budget_tokens=900)

    (artifact,) = agent.get("artifacts/")["results"]
    assert (artifact["subject_id"], artifact["thread_id"]) == ("ann", "t1")
    assert agent.send("GET", f"artifacts/{artifact['id']}/content/").getvalue() == LOG.encode()
    for context in (*asked, unasked):
        assert contents(context)[-1].startswith("line 0: nothing")
        assert f"/api/v1/artifacts/{artifact['id']}/" in contents(context)[-1]
        assert context["included"][-1]["marks"] == ["excerpt"]
    assert asked[0]["included"][-1]["tokens"] < 210 < unasked["included"][-1]["tokens"]
    assert before.startswith("line 0: nothing")
    assert "artifacts" not in before


def test_requests_at_once_save_a_result_once(transactional_db, agent):
    store(agent, [user("Read the log"), assistant(None, None, "c"), result("c", LOG)])

    first, second = at_once(*[lambda: ask(agent, thread_id="t1", tool_result_tokens=100)] * 2)

    assert first["messages"] == second["messages"]
    assert len(agent.get("artifacts/")["results"]) == 1


def test_a_long_run_of_calls_loses_its_oldest_results_before_any_call(agent):
    steps = [m for n in "abcd" for m in (assistant(None, None, n), result(n, f"{n} " * 150))]
    given = [user("Go"), *steps]

    roomy = ask(agent, messages=given, budget_tokens=420, limit=0)
    tight = ask(agent, messages=given, budget_tokens=100, limit=0)

    assert contents(roomy)[2::2] == [lines.CLEARED] * 3 + ["d " * 150]
    assert [m.get("tool_call_id") for m in tight["messages"]] == [None, None, "d"]


@pytest.fixture
def places(agent, operator):
    """Gives what the model reads of a message about Kazan, by each way that leads to it."""
    said = [user("I live in Kazan by the river", "m1"), assistant("Nice", "m2")]
    save(agent, "1", said)
    home = agent.home("Kazan", evidence_ref="t1/m1")
    agent.post("checkpoints/copy/", thread_id="t1", to_thread_id="copy")

    def read():
        windows = [
            {"thread_id": "t1"},
            {"thread_id": "copy"},
            {"thread_id": "t1", "messages": said},
            {"thread_id": "t1", "messages": [user(said[0]["content"])]},
        ]
        found = [contents(ask(agent, "Hi", limit=0, **window))[0] for window in windows]
        return found, [
            i for i in chats.items(ask(agent, "river"), "recalled") if "river" in i["text"]
        ]

    return home, read


@pytest.mark.parametrize(
    ("act", "reason"),
    [("correct", "corrected"), ("supersede", "superseded"), ("expire", "expired")],
)
def test_a_changed_fact_is_marked_wherever_its_message_appears(operator, places, act, reason):
    home, read = places
    perm = {} if act == "expire" else {"statement": "Lives in Perm", "value": "Perm"}
    operator.act(act, home, **perm)

    windows, (recalled,) = read()

    for change in [*(json.loads(text.split("\n")[-2]) for text in windows), *recalled["changes"]]:
        assert (change["outdated"], change.get("now", {}).get("value")) == (
            reason,
            perm.get("value"),
        )


@pytest.mark.parametrize("erased", [False, True])
def test_a_message_behind_a_retracted_or_erased_record_is_withheld(operator, places, erased):
    home, read = places
    operator.post("erasures/", memory_id=home["id"]) if erased else operator.act("retract", home)

    assert read() == ([lines.WITHHELD] * 4, [])


def test_a_request_that_is_withheld_is_given_only_in_the_callers_own_words(agent):
    agent.act("retract", agent.home("Kazan", evidence_ref=agent.say("I live in Kazan")))

    (own,) = contents(ask(agent, "I live in Kazan", thread_id="t1"))

    assert contents(ask(agent, thread_id="t1")) == [lines.WITHHELD]
    assert own.startswith("I live in Kazan\n")
    assert "retracted" in own


def test_no_search_runs_inside_the_transaction_of_an_idempotency_key(agent, monkeypatch):
    depths = []
    monkeypatch.setattr(
        "agents.inference.embedder.current", lambda: depths.append(len(connection.atomic_blocks))
    )
    agent.remember("Owns a parrot")
    depths.clear()

    def send(query):
        return agent.send("POST", "contexts/", {"query": query}, headers={"Idempotency-Key": "k"})

    first, again = send("parrot"), send("parrot")

    assert depths == [len(connection.atomic_blocks)]
    assert (again.json(), again["Idempotent-Replayed"]) == (first.json(), "true")
    assert send("other").status_code == 422
