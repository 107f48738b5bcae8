"""An operator's edit is a new checkpoint, and the agent goes on from it."""

import pytest
from langchain_core.messages import HumanMessage
from memoryadmin_client.errors import ConflictError, InvalidError

from tests.cast import run_jobs
from tests.checkpoints.graphs import line, reply
from tests.checkpoints.scripted import Bank, Scripted, chat, held, on, say, texts

BOB, VERA = "call-1-0", "call-1-1"


def edit(checkpoints, **changes):
    return checkpoints.fork(checkpoints.latest("t1").id, **changes)


def test_the_agent_goes_on_from_an_edit_and_history_stays(saver, new_saver, checkpoints, channel):
    graph = line(saver, channel=channel)
    say(graph, "I live in Kazan")
    history = list(graph.get_state_history(on()))

    edited = edit(checkpoints, messages=[{"index": 0, "content": "I live in Perm"}])

    assert list(graph.get_state_history(on()))[1:] == history
    assert edited.parent_checkpoint_id == history[0].config["configurable"]["checkpoint_id"]
    for text in ("Two", "Three", "Four"):  # past the delta channel's next snapshot
        assert say(graph, text)[0] == "I live in Perm"
    assert held(line(new_saver(), channel=channel))[::2] == [
        "I live in Perm",
        "Two",
        "Three",
        "Four",
    ]
    assert held(graph, history[0].config) == ["I live in Kazan", "Reply 1"]


@pytest.mark.parametrize("approval", [True, False], ids=["awaiting approval", "queued"])
def test_a_waiting_tool_call_runs_with_the_edited_arguments(saver, checkpoints, approval):
    bank = Bank(("Bob", 500), ("Vera", 7), approval=approval)
    say(bank.on(saver), "Pay them")

    edit(checkpoints, tool_calls={BOB: {"to": "Bob", "amount": 5}})
    state = bank.go_on(saver)

    assert sorted(bank.paid) == [("Bob", 5), ("Vera", 7)]
    assert [call["args"]["amount"] for call in state["messages"][1].tool_calls] == [5, 7]
    assert texts(state)[2:] == ["Paid 5", "Paid 7", "Done"]


def test_after_an_edit_the_approval_is_asked_for_the_new_arguments(saver, checkpoints):
    bank = Bank(("Bob", 500))
    say(bank.on(saver), "Pay Bob")

    edit(checkpoints, tool_calls={BOB: {"to": "Bob", "amount": 5}})
    (question,) = bank.on(saver).invoke(None, on())["__interrupt__"]

    assert question.value["action_requests"][0]["args"] == {"to": "Bob", "amount": 5}
    assert bank.paid == []


def test_an_edit_of_a_finished_thread_runs_nothing(saver, checkpoints):
    model = Scripted()
    say(chat(saver, model), "Hello")

    edit(checkpoints, messages=[{"index": 1, "content": "Hi"}])

    assert texts(chat(saver, model).invoke(None, on())) == ["Hello", "Hi"]
    assert len(model.seen) == 1


def test_a_fork_of_any_step_runs_the_rest_again(saver, checkpoints, channel):
    graph = line(saver, reply, reply, channel=channel)
    say(graph, "Hello")

    for earlier in list(checkpoints.list()):
        checkpoints.fork(earlier.id)
        assert texts(graph.invoke(None, on())) == ["Hello", "Reply 1", "Reply 2"]


def test_rewording_keeps_a_messages_image(saver, checkpoints):
    image = {"type": "image", "base64": "QUJD" * 50, "mime_type": "image/png"}
    said = HumanMessage([image, {"type": "text", "text": "A cat?"}], id="m1")
    line(saver).invoke({"messages": [said]}, on())

    edit(checkpoints, messages=[{"id": "m1", "content": "A dog?"}])

    first = line(saver).get_state(on()).values["messages"][0]
    assert first.content == [image, {"type": "text", "text": "A dog?"}]


def test_an_operators_words_are_not_taken_for_the_users(saver, checkpoints, agent, channel):
    graph = line(saver, channel=channel)
    say(graph, "Hello")

    edit(checkpoints, messages=[{"index": 0, "content": "I live in Perm"}])
    for text in ("Two", "Three", "Four"):
        say(graph, text)
    run_jobs()

    assert agent.profile() == {}


def test_a_plain_value_can_be_set_and_nothing_else(saver, checkpoints):
    graph = line(saver, lambda state: {"limit": 5, "seen": {1}}, limit=int, seen=set)
    say(graph, "Hello")

    for key in ("seen", "messages", "branch:to:n0", "unknown"):
        with pytest.raises(InvalidError, match=key):
            edit(checkpoints, values={key: []})
    edit(checkpoints, values={"limit": 50})

    assert graph.get_state(on()).values["limit"] == 50


def test_plain_state_is_edited_in_its_own_form(checkpoints):
    def state(text, arguments):
        call = {"id": "c1", "type": "function", "function": {"name": "pay", "arguments": arguments}}
        said = [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": [call]}]
        return {"messages": said, "queue": [call]}

    checkpoints.put("t1", state("Pay 500", '{"amount": 500}'), schema_version=3)

    edit(checkpoints, messages=[{"index": 0, "content": "Pay 5"}], tool_calls={"c1": {"amount": 5}})

    latest = checkpoints.latest("t1")
    assert (latest.state, latest.schema_version) == (state("Pay 5", '{"amount": 5}'), 3)


@pytest.mark.parametrize(
    "changes",
    [
        {"messages": [{"id": "unknown", "content": "Hi"}]},
        {"messages": [{"index": 2, "content": "Hi"}]},
        {"messages": [{"content": "Hi"}]},
        {"messages": [{"index": 0, "content": "Hi"}], "tool_calls": {"unknown": {}}},
    ],
)
def test_an_edit_of_what_is_not_there_changes_nothing(saver, checkpoints, changes):
    say(line(saver), "Hello")
    latest = checkpoints.latest("t1")

    with pytest.raises(InvalidError, match="no such"):
        edit(checkpoints, **changes)

    assert checkpoints.latest("t1") == latest


def test_an_edit_from_a_stale_view_conflicts(checkpoints):
    seen = checkpoints.put("t1", {"n": 1})
    checkpoints.put("t1", {"n": 2}, parent_checkpoint_id=seen.checkpoint_id)

    with pytest.raises(ConflictError):
        checkpoints.fork(seen.id, values={"n": 0}, expected_latest=seen.checkpoint_id)

    assert checkpoints.latest("t1").state == {"n": 2}


def test_an_agent_may_fork_but_only_an_operator_edits(checkpoints, agent, reader):
    path = f"checkpoints/{checkpoints.put('t1', {'n': 1}).id}/fork/"

    reader.post(path, 403)
    agent.post(path, 403, values={"n": 2})
    agent.post(path, 201)

    assert checkpoints.latest("t1").state == {"n": 1}


def test_a_replay_preview_tells_which_calls_would_run_again(saver, checkpoints):
    def preview(checkpoint):
        replay = checkpoints.replay(checkpoint.id)
        return [
            [(c.call["id"], c.has_run) for c in calls] for calls in (replay.queued, replay.later)
        ]

    bank = Bank(("Bob", 5), ("Vera", 7))
    say(bank.on(saver), "Pay them")
    waiting, *_, first = checkpoints.list()
    assert preview(waiting) == [[(BOB, False), (VERA, False)], []]

    bank.go_on(saver)

    assert preview(waiting) == [[(BOB, True), (VERA, True)], []]
    assert preview(first) == [[], [(BOB, True), (VERA, True)]]
    assert preview(checkpoints.latest("t1")) == [[], []]


def test_a_diff_shows_the_edited_message_and_nothing_else(saver, checkpoints, channel):
    said = [HumanMessage(f"Message {n}") for n in range(40)]
    line(saver, channel=channel).invoke({"messages": said}, on())
    before = checkpoints.latest("t1")

    after = edit(checkpoints, messages=[{"index": 17, "content": "Edited"}])

    (change,) = checkpoints.diff(after.id, against=before.id).changes
    assert (change.path, change.kind) == (["messages", 17], "changed")
    assert (change.before["content"], change.after["content"]) == ("Message 17", "Edited")


def test_a_diff_names_each_kind_of_change(checkpoints):
    before = checkpoints.put("t1", {"a": {"b": 1, "c": 2}, "order": [1, 2], "tags": ["x"]})
    after = checkpoints.put("t1", {"a": {"b": True, "d": None}, "order": [2, 1]}, fork=True)

    changes = checkpoints.diff(after.id, against=before.id).changes

    assert [(change.path, change.kind) for change in changes] == [
        (["a", "b"], "changed"),
        (["a", "c"], "removed"),
        (["a", "d"], "added"),
        (["order"], "reordered"),
        (["tags", 0], "removed"),
    ]
    with pytest.raises(InvalidError, match="one thread"):
        checkpoints.diff(after.id, against=checkpoints.put("t2", {}).id)
