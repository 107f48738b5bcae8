"""The pages of threads that real LangGraph graphs wrote."""

import re
from typing import Annotated, TypedDict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from langchain_core.messages import AIMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import add_messages
from langgraph.types import Send, interrupt
from memoryadmin_client.langgraph import MemoryAdminSaver

from agents.checkpoints import sql
from agents.checkpoints.models import Checkpoint
from agents.dashboard.checkpoints import tree
from agents.threads.models import Message, Thread
from tests.checkpoints.scripted import chat, on, say
from tests.dashboard.pages import link, words


@pytest.fixture
def new_saver(live_server, agent, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    return lambda **options: MemoryAdminSaver(live_server.url, agent.secret, **options)


def home(name="t1"):
    return f"/threads/{Thread.objects.get(name=name).id}/"


def one_node(name, node, state=MessagesState):
    return StateGraph(state).add_node(name, node).add_edge(START, name)


def test_subgraphs_nest_under_the_step_that_started_them(new_saver, staff):
    inner = one_node("ask", lambda state: {"messages": [AIMessage(interrupt("Go on?"))]})
    middle = one_node("check", inner.compile())
    with new_saver() as saver:
        say(one_node("research", middle.compile()).compile(checkpointer=saver), "Look it up")

    html = staff.read(f"{home()}checkpoints/")

    assert re.search(
        "Latest Waiting Next: research .* Subgraph research .* Next: check "
        ".* Subgraph research › check .* Asked a person Next: ask",
        words(html),
    )
    assert "Other namespaces" not in html
    assert "Go on?" in staff.read("/")
    innermost = Checkpoint.objects.filter(namespace__contains="|").latest("position")
    assert "The step that started it" in staff.read(f"/checkpoints/{innermost.id}/")
    alone = words(staff.read(f"{home()}checkpoints/", namespace=innermost.namespace))
    assert ("Next: ask" in alone, "Next: check" in alone) == (True, False)


def test_rows_name_sent_and_joined_nodes_and_a_failure(new_saver, staff):
    def fail(state):
        raise RuntimeError("No paper")

    graph = StateGraph(MessagesState).add_node("print", fail)
    for name in ("left", "right"):
        graph.add_node(name, lambda state: {})
    graph.add_conditional_edges(START, lambda state: [Send("left", state), Send("right", state)])
    graph.add_edge(["left", "right"], "print")
    with new_saver() as saver, pytest.raises(RuntimeError):
        say(graph.compile(checkpointer=saver), "Go")

    rows = words(staff.read(f"{home()}checkpoints/"))

    assert "Ran “left, right” Latest The next step failed Next: print" in rows
    state = staff.read(f"{home()}state/")
    assert "No paper" in state
    assert "join:" not in state.partition("own channels")[0]


def test_a_delta_channel_of_messages_reads_like_any_other(new_saver, staff):
    def reduce(state, writes):
        for write in writes:
            state = add_messages(state, write)
        return state

    class State(TypedDict):
        messages: Annotated[list, DeltaChannel(reduce)]

    graph = one_node("reply", lambda state: {"messages": [AIMessage("Hello, Ann")]}, State)
    with new_saver() as saver:
        say(graph.compile(checkpointer=saver), "Hi there")

    rows = staff.read(f"{home()}checkpoints/")

    assert re.search("Assistant: Hello, Ann .* User: Hi there", words(rows))
    assert "User Hi there Assistant Hello, Ann" in words(staff.read(f"{home()}state/"))
    assert "Message 2 Added" in words(staff.read(link(rows, "What changed")))


def test_an_encrypted_thread_is_shown_as_opaque(new_saver, staff):
    with new_saver(serde=EncryptedSerializer.from_pycryptodome_aes(key=b"k" * 16)) as saver:
        say(chat(saver), "A secret")

    rows = staff.read(f"{home()}checkpoints/")
    latest = link(rows, "Ran “model”")

    assert "messages Opaque: encrypted" in words(staff.read(latest))
    assert "messages Changed Opaque: encrypted" in words(staff.read(f"{latest}diff/"))
    assert "/edit/" not in staff.read(latest)
    assert "no telling which tool calls" in staff.read(f"{latest}fork/")
    assert staff.get(f"{latest}edit/?value=messages").status_code == 400


@pytest.mark.long
def test_no_page_does_more_for_a_long_thread_than_for_a_short_one(new_saver, staff, monkeypatch):
    """A list's pieces form a tree, so reading it takes a query for each of a few more levels."""
    monkeypatch.setattr(tree, "SHOWN", 4)
    with new_saver(consolidate=False) as saver:
        for name, count, turns in (("short", 150, 2), ("long", 2_400, 4)):
            said = [(("user", "ai")[n % 2], f"Message {n}") for n in range(count)]
            agent = chat(saver)
            agent.invoke({"messages": said}, on(name))
            for _ in range(turns):
                say(agent, "And then?", on(name))
    loaded, bodies_of = [], sql.bodies_of
    monkeypatch.setattr(
        sql, "bodies_of", lambda id, ds: loaded.append(len(ds)) or bodies_of(id, ds)
    )

    def work(path):
        loaded.clear()
        with CaptureQueriesContext(connection) as queries:
            staff.read(path)
        others = [query for query in queries if "checkpoints_piece" not in query["sql"]]
        return len(others), len(loaded), sum(loaded)

    assert all(work(f"{home('long')}state/"))
    for short, long in zip(_pages("short"), _pages("long"), strict=True):
        (queries, levels, pieces), (more_queries, more_levels, more_pieces) = map(
            work, (short, long)
        )
        assert more_queries == queries, long
        assert more_levels <= levels + 20, long
        assert more_pieces <= pieces + 150, long


def _pages(name):
    checkpoints = Checkpoint.objects.filter(thread__name=name).order_by("position")
    messages = Message.objects.filter(thread__name=name).order_by("position")
    latest, empty = f"/checkpoints/{checkpoints.last().id}/", f"/checkpoints/{checkpoints[0].id}/"
    return [
        *(home(name) + page for page in ("", "?latest=1", "checkpoints/", "state/")),
        *(latest + page for page in ("", "diff/", "edit/?message=70")),
        *(empty + page for page in ("", "fork/")),  # Its input is the whole list.
        f"/checkpoints/{checkpoints[2].id}/",
        *(f"/threads/messages/{row.id}/edit/" for row in (messages[30], messages.last())),
    ]
