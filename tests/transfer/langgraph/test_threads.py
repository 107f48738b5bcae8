"""An imported thread is what LangGraph's own saver held, and goes on through ours."""

from datetime import UTC, datetime
from decimal import Decimal
from random import Random

import pytest
import time_machine
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.types import Command, interrupt
from memoryadmin_client.langgraph import _config

from agents.checkpoints.models import Checkpoint, Piece
from agents.threads.models import Message, Thread
from agents.transfer.formats.langgraph import contents, metadata
from agents.transfer.importing import reports
from tests import canary
from tests.cast import run_jobs
from tests.checkpoints.graphs import line, reply
from tests.checkpoints.scripted import Bank, held, histories, on, say, transcript
from tests.checkpoints.test_differential import Player
from tests.dashboard.pages import words
from tests.memory.seeds import seeds
from tests.transfer.importing import imported, previewed, undone
from tests.transfer.langgraph.comparing import codes, outcomes, tuples
from tests.visitors import with_account

pytestmark = pytest.mark.usefixtures("short_stretches")


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(contents, "_STRETCH_STEPS", 4)


def asks(state):
    return {"messages": [AIMessage(f"You said {interrupt('Go on?')}")]}


def asks_twice(state):
    return {"messages": [AIMessage(f"{interrupt('First?')} and {interrupt('Second?')}")]}


def talk(source, *texts, channel="list", config=None):
    graph = line(source.saver, channel=channel)
    for text in texts:
        graph.invoke({"messages": [HumanMessage(text, id=text)]}, config or on())


@pytest.mark.parametrize("channel", ["list", "delta"])
def test_every_checkpoint_comes_back_as_its_own_saver_gives_it(source, saver, acme, channel):
    odd = {"price": Decimal("1.10"), "raw": b"\x00\xff", "tags": {"я"}, "deep": {1: ["a\x00\t"]}}
    keys = dict.fromkeys(odd, object)
    graph = line(source.saver, channel=channel, **keys)
    graph.invoke({"messages": [HumanMessage("Привет\n\\N")], **odd}, on())
    first = graph.get_state(on()).config
    talk_on = [say(graph, text) for text in ("two", "three", "four")]
    say(graph, "a fork", on(**first["configurable"]))

    job = imported(acme.id, source.file())

    assert tuples(saver) == tuples(source.saver)
    ours = line(saver, channel=channel, **keys)
    assert histories(ours) == histories(graph)
    assert say(ours, "five") == ["Привет\n\\N", "Reply 1", "a fork", "Reply 3", "five", "Reply 5"]
    assert set(talk_on[-1]) <= set(Message.objects.values_list("text", flat=True))
    assert outcomes(job, "checkpoints") == {"created": 15}
    assert codes(job) == set()


@pytest.mark.parametrize("seed", seeds(1))
def test_random_graphs_imported_as_they_grow_end_up_the_same(sqlite, saver, new_saver, acme, seed):
    def played(seed):
        player = Player(seed, lambda: sqlite.saver)
        return None if "Transcript" in repr(player.graph.channels) else player

    player = next(filter(None, map(played, Random(seed).sample(range(1000), 50))))
    player.graph.ainvoke = as_async(player.graph.invoke)
    player.graph.aupdate_state = as_async(player.graph.update_state)
    player.restart = lambda: None
    for _ in range(4):
        before = tuples(sqlite.saver)
        player.act()
        job = imported(acme.id, sqlite.file())
    assert tuples(saver) == tuples(sqlite.saver) != []
    is_kept = "kept" in codes(undone(job))
    assert is_kept == ("changed" in outcomes(job, "writes"))
    assert tuples(new_saver()) == (tuples(sqlite.saver) if is_kept else before)


def as_async(function):
    async def call(*arguments, **options):
        return function(*arguments, **options)

    return call


def test_a_waiting_agent_shows_in_the_inbox_and_goes_on_once_approved(source, saver, acme):
    bank = Bank(("bob", 5))
    say(bank.on(source.saver), "Pay Bob")

    imported(acme.id, source.file())

    assert Thread.objects.get().subject.name == "ann"
    assert "Waiting threads 1" in words(with_account(acme, "operator").read("/"))
    assert bank.go_on(saver)["messages"][-1].text == "Done"
    assert bank.paid == [("bob", 5)]
    assert Thread.objects.get().waiting_since is None


def test_a_question_inside_a_subgraph_is_answered_after_the_import(source, saver, acme):
    say(line(source.saver, line(None, asks)), "Hello")

    imported(acme.id, source.file())

    assert tuples(saver) == tuples(source.saver)
    assert Thread.objects.get().waiting_since
    answered = line(saver, line(None, asks)).invoke(Command(resume="yes"), on())
    assert answered["messages"][-1].text == "You said yes"


def test_yesterday_is_read_from_the_checkpoints_time(sqlite, acme, agent):
    then = datetime(2023, 5, 8, 12, tzinfo=UTC)
    with time_machine.travel(then, tick=False):
        talk(sqlite, "I moved to Perm yesterday.")

    imported(acme.id, sqlite.file(), scope="shop")
    run_jobs()

    thread = Thread.objects.get()
    assert (thread.created_at, thread.last_message_at, thread.scope) == (then, then, "shop")
    assert {row.created_at for row in [*Checkpoint.objects.all(), *Message.objects.all()]} == {then}
    facts = agent.get("memories/", subject_id="ann", scope="shop")["results"]
    assert "2023-05-07" in {
        fact["valid_from"][:10] for fact in facts if "Perm" in fact["statement"]
    }


def test_secrets_that_langgraph_copied_into_metadata_are_not_kept(sqlite, saver, acme):
    secret = canary.CANARY
    talk(sqlite, "Hi", config=on(openai_api_key=secret, db=f"mysql://a:{secret}@b", plan="pro"))

    job = imported(acme.id, sqlite.file())
    run_jobs()

    assert saver.get_tuple(on()).metadata.keys() == {"source", "step", "parents", "user_id", "plan"}
    assert canary.in_tables() == set()
    assert codes(job) == {"secret_in_metadata"}
    assert metadata.SECRET_NAME == _config._SECRET_NAME


def test_a_conversation_of_several_users_is_none_of_theirs(sqlite, acme):
    talk(sqlite, "I am Ann")
    talk(sqlite, "I am Bob", config=on(user_id="bob"))

    assert codes(imported(acme.id, sqlite.file())) == {"several_users", "no_subject"}
    assert Thread.objects.get().subject is None


def test_it_takes_no_more_room_than_through_our_saver(sqlite, saver, acme):
    said = [f"Message {n}, " + "long " * 30 for n in range(8)]
    graph = line(
        sqlite.saver,
        lambda state: {"messages": [AIMessage("Yes", id=f"a{len(state['messages'])}")]},
    )
    for each in (graph, graph.builder.compile(checkpointer=saver)):
        for n, text in enumerate(said):
            thread = "t1" if each is graph else "direct"
            each.invoke({"messages": [HumanMessage(text, id=f"u{n}")]}, on(thread))

    imported(acme.id, sqlite.file())

    ours, direct = (
        set(Piece.objects.filter(thread__name=name).values_list("digest", "body"))
        for name in ("t1", "direct")
    )
    assert ours == direct != set()


def test_the_preview_shows_first_words_and_counts(sqlite, acme):
    talk(sqlite, "Where is my parcel?")

    [report] = reports.describe([previewed(acme.id, sqlite.file())])

    assert [(sample.subject, sample.text) for sample in report.samples] == [
        ("ann", "Where is my parcel?")
    ]
    assert not Thread.objects.exists()


class TestImportingAgain:
    def test_changes_nothing(self, sqlite, saver, acme):
        talk(sqlite, "one", "two")
        imported(acme.id, sqlite.file())

        job = imported(acme.id, sqlite.file())

        assert [*map(outcomes, [job] * 2, ["threads", "checkpoints"])] == [
            {"repeated": 1},
            {"repeated": 6},
        ]
        assert not job.made.exists()
        assert tuples(saver) == tuples(sqlite.saver)

    def test_adds_what_the_database_gained_and_an_undo_takes_only_that(
        self, sqlite, new_saver, acme, agent
    ):
        graph = line(sqlite.saver, asks)
        say(graph, "one")
        first, before = imported(acme.id, sqlite.file()), tuples(sqlite.saver)
        graph.invoke(Command(resume="yes"), on())
        talk(sqlite, "two", "three")

        second = imported(acme.id, sqlite.file())
        assert tuples(new_saver()) == tuples(sqlite.saver)
        assert outcomes(second, "threads") == {"changed": 1}
        assert Thread.objects.get().waiting_since is None

        assert codes(undone(second)) == set()
        assert tuples(new_saver()) == before
        assert transcript(agent) == ["one"]
        assert Thread.objects.get().waiting_since

        undone(first)
        assert not Thread.with_hidden.exists()
        imported(acme.id, sqlite.file())
        assert tuples(new_saver()) == tuples(sqlite.saver)

    def test_adds_the_answer_that_a_subgraph_got_meanwhile(self, sqlite, saver, acme):
        graph = line(sqlite.saver, line(None, reply, reply, asks))
        say(graph, "one")
        imported(acme.id, sqlite.file())
        graph.invoke(Command(resume="yes"), on())

        imported(acme.id, sqlite.file())

        assert tuples(saver) == tuples(sqlite.saver)

    def test_an_undo_leaves_the_draft_of_a_message_that_it_takes_back(self, sqlite, saver, acme):
        draft = "Dear Bob, the parcel is on its way. " * 3
        graph = line(sqlite.saver, lambda state: {"draft": draft}, draft=str)
        say(graph, "Write to Bob")
        first, before = imported(acme.id, sqlite.file()), tuples(sqlite.saver)
        graph.update_state(on(), {"messages": [AIMessage(draft)]})
        second = imported(acme.id, sqlite.file())

        assert codes(undone(first)) == {"kept"}
        undone(second)

        assert tuples(saver) == before

    def test_follows_a_node_to_its_next_question_and_never_back(self, sqlite, saver, acme):
        graph = line(sqlite.saver, asks_twice)
        say(graph, "one")
        older = sqlite.file()
        imported(acme.id, older)
        graph.invoke(Command(resume="A"), on())

        second = imported(acme.id, sqlite.file())
        imported(acme.id, older)

        assert codes(undone(second)) == {"kept"}
        done = line(saver, asks_twice).invoke(Command(resume="B"), on())
        assert done["messages"][-1].text == "A and B"

    def test_leaves_a_thread_that_went_on_here(self, sqlite, saver, acme):
        talk(sqlite, "one")
        first = imported(acme.id, sqlite.file())
        here = say(line(saver), "here")
        talk(sqlite, "there")

        second = imported(acme.id, sqlite.file())

        assert outcomes(second, "checkpoints") == {"repeated": 3, "skipped": 3}
        assert codes(second) == {"thread_differs"}
        assert codes(undone(first)) == {"kept"}
        assert held(line(saver)) == here

    def test_leaves_an_answer_that_was_given_here(self, sqlite, saver, acme):
        say(line(sqlite.saver, asks_twice), "one")
        first = imported(acme.id, sqlite.file())
        ours = line(saver, asks_twice)
        ours.invoke(Command(resume="here"), on())
        line(sqlite.saver, asks_twice).invoke(Command(resume="there"), on())

        imported(acme.id, sqlite.file())
        undone(first)

        assert ours.invoke(Command(resume="B"), on())["messages"][-1].text == "here and B"

    def test_does_not_mix_two_conversations_of_one_name(self, sqlite, saver, acme):
        talk(sqlite, "one")
        imported(acme.id, sqlite.file())
        sqlite.saver.delete_thread("t1")
        talk(sqlite, "another", "and more")

        job = imported(acme.id, sqlite.file())

        assert outcomes(job, "threads") == {"skipped": 1}
        assert held(line(saver)) == ["one", "Reply 1"]

    def test_brings_back_nothing_that_was_pruned(self, sqlite, saver, acme):
        talk(sqlite, "one", "two")
        imported(acme.id, sqlite.file())
        saver.prune(["t1"])
        talk(sqlite, "three")

        imported(acme.id, sqlite.file())

        assert tuples(saver) == tuples(sqlite.saver)[-4:]

    @pytest.mark.parametrize("went_on", [False, True])
    def test_brings_back_no_erased_thread(self, sqlite, saver, acme, went_on):
        talk(sqlite, canary.CANARY, "two")
        imported(acme.id, sqlite.file())
        if went_on:  # Then none of the file's checkpoints is left to be recognised.
            say(line(saver), "here")
            saver.prune(["t1"])
        saver.delete_thread("t1")

        job = imported(acme.id, sqlite.file())
        run_jobs()

        assert codes(job) == {"erased", "beginning_left_out"}
        assert not Thread.with_hidden.exists()
        assert canary.in_tables() == set()

    def test_brings_back_no_state_of_an_erased_subject(self, sqlite, saver, acme, agent):
        def draft(saver, text):
            line(saver, lambda state: {}, draft=str).invoke({"draft": text}, on())

        draft(sqlite.saver, canary.CANARY)
        imported(acme.id, sqlite.file(), subject_id="ann")
        draft(saver, "here")
        saver.prune(["t1"])  # Neither a checkpoint nor a message is left to be recognised.
        agent.post("erasures/", subject_id="ann")
        run_jobs()

        assert "erased" in codes(imported(acme.id, sqlite.file(), subject_id="ann"))
        assert canary.in_tables() == set()

    @pytest.mark.parametrize("channel", ["list", "delta"])
    def test_brings_back_no_erased_message(self, sqlite, saver, acme, agent, channel):
        said = {"messages": [HumanMessage(f"My word is {canary.CANARY}", id="m1")]}
        line(sqlite.saver, channel=channel).invoke(said, on())
        imported(acme.id, sqlite.file())
        agent.post("erasures/", thread_id="t1", message_id="m1")
        talk(sqlite, "two", "three", "four", channel=channel)

        imported(acme.id, sqlite.file())
        run_jobs()

        assert canary.in_tables() == set()
        assert held(line(saver, channel=channel)) == [
            "[erased]",
            *held(line(sqlite.saver, channel=channel))[1:],
        ]

    def test_brings_back_no_question_that_quotes_an_erased_message(self, sqlite, acme, agent):
        bank = Bank((f"Mister {canary.CANARY}", 5))
        say(bank.on(sqlite.saver), "Pay him")
        imported(acme.id, sqlite.file())
        agent.post("erasures/", thread_id="t1", message_id="asks-1")
        bank.go_on(sqlite.saver)

        job = imported(acme.id, sqlite.file())
        run_jobs()

        assert outcomes(job, "threads") == {"changed": 1}
        assert canary.in_tables() == set()
