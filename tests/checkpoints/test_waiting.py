"""A thread shows as waiting for exactly as long as its agent waits for a person."""

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from tests.checkpoints.graphs import line, schema
from tests.checkpoints.scripted import Bank, on, say
from tests.visitors import with_account


def waiting(api):
    return sorted(thread["thread_id"] for thread in api.get("threads/", waiting=True)["results"])


def asking(*questions):
    def ask(state):
        for question in questions:
            interrupt(question)

    return ask


def test_a_thread_waits_until_its_last_question_is_answered(saver, agent, checkpoints, durability):
    graph = line(saver, line(None, asking("Who?", {"when": 1})))
    say(line(saver), "Hello", on("idle"))

    say(graph, "Book it", durability=durability)
    for question in ("Who?", {"when": 1}):
        assert (waiting(agent), checkpoints.latest("t1").waiting_for) == (["t1"], [question])
        graph.invoke(Command(resume="So"), on(), durability=durability)

    assert (waiting(agent), checkpoints.latest("t1").waiting_for) == ([], [])


def test_a_thread_that_is_set_aside_still_waits_and_returns_with_its_next_question(
    saver, acme, agent, operator
):
    graph, person = line(saver, asking("Who?", "When?")), with_account(acme, "operator")
    say(graph, "Book it")
    path = f"threads/{agent.get('threads/')['results'][0]['id']}/set-aside/"
    assert f'action="/{path}"' in person.read("/")

    toast = person.submit(f"/{path}", into="toasts").text
    assert (waiting(agent), "Who?" in person.read("/")) == (["t1"], False)
    assert f'hx-post="/{path}?undo"' in toast
    person.submit(f"/{path}?undo", into="toasts")
    assert "Who?" in person.read("/")

    operator.post(path)
    graph.invoke(Command(resume="Ann"), on())
    assert "When?" in person.read("/")

    graph.invoke(Command(resume="Now"), on())
    operator.post(path, 409)


def test_an_answered_question_is_not_shown_beside_an_open_one(saver, agent, checkpoints):
    builder = StateGraph(schema())
    for name in ("a", "b"):
        builder.add_node(name, asking(name)).add_edge(START, name)
    graph = builder.compile(saver)
    asked = {each.value: each.id for each in graph.invoke({"messages": []}, on())["__interrupt__"]}

    graph.invoke(Command(resume={asked["a"]: "So"}), on())

    assert (waiting(agent), checkpoints.latest("t1").waiting_for) == (["t1"], ["b"])


def test_a_new_turn_that_passes_over_the_question_ends_the_wait(saver, agent):
    say(line(saver, asking("Who?")), "Book it")
    assert waiting(agent) == ["t1"]

    say(line(saver), "Never mind")

    assert waiting(agent) == []


def test_an_edit_a_prune_and_a_copy_keep_the_wait(saver, agent, checkpoints):
    bank = Bank(("Bob", 500))
    say(bank.on(saver), "Pay Bob")
    (before,) = agent.get("threads/")["results"]

    checkpoints.fork(checkpoints.latest("t1").id, messages=[{"index": 0, "content": "Pay"}])
    saver.prune(["t1"])
    assert agent.get(f"threads/{before['id']}/")["waiting_since"] == before["waiting_since"]
    saver.copy_thread("t1", "t2")
    assert waiting(agent) == ["t1", "t2"]

    bank.go_on(saver)
    assert waiting(agent) == ["t2"]
    saver.prune(["t2"], strategy="delete")
    assert waiting(agent) == []
