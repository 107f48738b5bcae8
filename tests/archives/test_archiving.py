"""An archived thread takes less room, and comes back whole when anything needs it."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents.archives import archiving, chunks, moving, reading
from agents.archives.models import Archive, Chunk
from agents.core import limits
from agents.jobs.models import Job
from agents.recall.models import Passage
from agents.threads.models import Message, Thread
from tests.archives.shelving import archive, archived_names, restore, rows, talk, thread_of
from tests.cast import Api, at_once, run_jobs, waiting_for_me
from tests.checkpoints.graphs import line
from tests.checkpoints.scripted import Bank, held, on, say, transcript
from tests.running import eventually

SAID = ["Hello", "Hello, Ann", "The ferry to Valaam leaves at nine", "Noted"]


@pytest.fixture
def stored(agent):
    """The thread t1, with a checkpoint of the run r1."""
    talk(agent, *SAID)
    sent = {"thread_id": "t1", "checkpoint_id": "a", "run_id": "r1", "state": {"n": "x" * 99}}
    return agent.post("checkpoints/", **sent)


def names_in_place():
    return sorted(Message.objects.values_list("name", flat=True))


def test_a_thread_leaves_the_tables_and_search_and_comes_back(stored, operator):
    before, found = rows(), operator.search("ferry")

    assert archive(operator)["archived_at"]

    assert [len(table) for table in rows().values()] == [1, 0, 0, 0]
    assert (Passage.objects.count(), operator.search("ferry")) == (0, [])
    assert archived_names(operator) == ["t1"]
    assert operator.get("threads/", archived=False)["results"] == []

    assert restore(operator)["archived_at"] is None
    assert (rows(), operator.search("ferry")) == (before, found)
    assert found
    assert not Chunk.objects.exists()
    actions = [entry["action"] for entry in operator.get("audit/")["results"]]
    assert actions[:2] == ["thread.restore", "thread.archive"]


def test_doing_either_twice_changes_nothing(stored, operator):
    before = rows()

    assert archive(operator) == archive(operator)
    assert restore(operator) == restore(operator)
    assert rows() == before


def test_every_fact_keeps_its_source_and_a_withheld_message_stays_withheld(agent, operator):
    talk(agent, "Hello", "Hi", "I like tea", "Good", "I smoke a pipe", "Hm")
    tea = agent.remember("Likes tea", evidence_ref="t1/m2")
    pipe = agent.remember("Smokes a pipe", evidence_ref="t1/m4")
    agent.post("erasures/", memory_id=pipe["id"])
    before = agent.read(tea)

    archive(operator)

    assert names_in_place() == ["m0", "m2", "m4"]
    assert agent.read(tea) == before
    restore(operator)
    assert not any("pipe" in hit["text"] for hit in agent.search("smoke a pipe"))


def count(found):
    return len(found["results"])


def cite(api, _):
    memory = api.remember("Takes the ferry", evidence_ref="t1/m2")
    return [source["verified"] for source in api.read(memory)["evidence"]]


def turns_of_context(api, _):
    given = api.post("contexts/", thread_id="t1", query="When?")["messages"]
    return [message["content"] for message in given if message["content"] in SAID]


def copy(api, _):
    api.post("checkpoints/copy/", thread_id="t1", to_thread_id="t2")
    return transcript(api, "t2")


def assign(api, _):
    api.post(f"threads/{thread_of(api)['id']}/assign/", subject_id="bob")
    return api.search("ferry", subject_id="bob")[0]["text"]


def go_on(api, _):
    return api.post("checkpoints/", thread_id="t1", parent_checkpoint_id="a", state={})["thread_id"]


def read_again(api, _):
    runs = api.post("consolidations/", thread_id="t1", again=True, wait=True)["runs"]
    return [run["messages"] for run in runs]


USES = {
    "a resend": (lambda api, _: {m["outcome"] for m in talk(api, *SAID)}, {"repeat"}),
    "the transcript": (lambda api, _: transcript(api), SAID),
    "a context": (turns_of_context, SAID),
    "a citation": (cite, [True]),
    "a search in it": (lambda api, _: api.search("ferry", thread_id="t1")[0]["text"], SAID[2]),
    "a copy": (copy, SAID),
    "an assignment": (assign, SAID[2]),
    "a save": (go_on, "t1"),
    "consolidating again": (read_again, [2]),
    "its checkpoints": (lambda api, _: count(api.get("checkpoints/", thread_id="t1")), 1),
    "a run's checkpoints": (lambda api, _: count(api.get("checkpoints/", run_id="r1")), 1),
    "the latest": (lambda api, _: api.get("checkpoints/latest/", thread_id="t1")["run_id"], "r1"),
    "one by its id": (lambda api, c: api.get(f"checkpoints/{c['id']}/")["run_id"], "r1"),
    "a fork": (lambda api, c: api.post(f"checkpoints/{c['id']}/fork/")["thread_id"], "t1"),
    "pruning": (lambda api, _: api.post("checkpoints/prune/", thread_ids=["t1"], keep=0), None),
    "deleting a run": (lambda api, _: api.post("checkpoints/delete-runs/", run_ids=["r1"]), None),
}


@pytest.mark.parametrize("use", USES)
def test_any_use_of_an_archived_thread_finds_it_whole(stored, operator, use):
    act, expected = USES[use]
    archive(operator)

    assert act(operator, stored) == (expected or {"deleted": 1})
    assert archived_names(operator) == []


def test_the_same_id_with_other_words_is_still_refused(stored, operator):
    archive(operator)

    other = {"id": "m2", "role": "user", "content": "Other words"}
    problem = operator.post("messages/", 409, thread_id="t1", messages=[other])

    assert (problem["code"], transcript(operator)) == ("message_differs", SAID)


def test_those_who_cannot_see_a_thread_cannot_restore_it(stored, operator, acme, outsider):
    archive(operator)

    for stranger in (Api(acme, "agent", subject="bob"), outsider):
        stranger.get(f"checkpoints/{stored['id']}/", 404)
        assert count(stranger.get("messages/", thread_id="t1")) == 0
        assert stranger.post("checkpoints/delete-runs/", run_ids=["r1"]) == {"deleted": 0}

    assert archived_names(operator) == ["t1"]


def test_an_agent_goes_on_in_an_archived_thread(saver, new_saver, operator, channel):
    for turn in range(3):
        said = say(line(saver, channel=channel), f"Turn {turn}")

    archive(operator)
    assert held(line(new_saver(), channel=channel)) == said
    archive(operator)

    # This saver remembers which pieces the server has.
    assert say(line(saver, channel=channel), "Again") == [*said, "Again", "Reply 7"]
    assert transcript(operator) == [*said, "Again", "Reply 7"]


def test_a_use_before_the_job_calls_the_move_off(stored, operator):
    operator.post(f"threads/{thread_of(operator)['id']}/archive/")

    operator.say("One more", id="m9")
    run_jobs()

    assert (archived_names(operator), Archive.objects.count()) == ([], 0)
    assert operator.search("ferry")[0]["text"] == SAID[2]


def test_a_thread_that_waits_is_refused(saver, operator):
    operator.say("I live in Kazan", thread="fresh", consolidate=True)
    Bank(("Bob", 5)).on(saver).invoke({"messages": ["Pay Bob"]}, on())

    for name, cause in [("fresh", "consolidated"), ("t1", "waits for a person")]:
        problem = operator.post(f"threads/{thread_of(operator, name)['id']}/archive/", 409)
        assert (problem["code"], cause in problem["detail"]) == ("thread_busy", True)


@pytest.mark.parametrize("limit", ["ARCHIVE_MESSAGES", "ARCHIVE_ROWS", "ARCHIVE_BYTES"])
def test_a_thread_over_the_limit_is_refused(stored, operator, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)

    problem = operator.post(f"threads/{thread_of(operator)['id']}/archive/", 409)

    assert (problem["code"], archived_names(operator)) == ("thread_too_large", [])


def test_messages_with_no_subject_are_consolidated_once_assigned(operator):
    operator.say("Hello", id="m0", subject=None)
    operator.say("I live in Kazan", subject=None, consolidate=True)
    thread = archive(operator)

    operator.post(f"threads/{thread['id']}/assign/", subject_id="ann")
    run_jobs()

    assert operator.profile() == {"home": "Kazan"}


def failing_at(call, function):
    calls = iter(range(1, 1000))

    def fail(*arguments):
        if next(calls) == call:
            raise MemoryError
        return function(*arguments)

    return fail


def test_a_crash_half_way_leaves_the_thread_whole_in_one_place(
    stored, operator, monkeypatch, clock
):
    before = rows()
    monkeypatch.setattr(chunks, "encode", failing_at(2, chunks.encode))
    monkeypatch.setattr(chunks, "insert", failing_at(2, chunks.insert))

    operator.post(f"threads/{thread_of(operator)['id']}/archive/")
    run_jobs()
    assert (rows(), Chunk.objects.count()) == (before, 0)
    assert Job.objects.get(kind="retention").error == "MemoryError"

    clock.advance(minutes=1)
    run_jobs()
    packed = rows()
    with pytest.raises(MemoryError):
        restore(operator)
    assert rows() == packed != before

    restore(operator)
    assert rows() == before


def test_of_many_who_come_at_once_each_finds_it_whole(transactional_db, stored, operator):
    archive(operator)

    def read():
        return transcript(operator)[:4]

    *reads, _ = at_once(read, read, read, lambda: operator.say("More", id="m9"))

    assert (reads, transcript(operator)) == ([SAID] * 3, [*SAID, "More"])
    assert count(operator.get("audit/", action="thread.restore")) == 1


@pytest.mark.parametrize("act", ["correct", "supersede"])
def test_citing_it_during_a_write_to_it_is_no_deadlock(transactional_db, stored, operator, act):
    record = operator.home("Kazan")
    archive(operator)

    def cite():
        return operator.act(act, record, statement="Valaam", value="Valaam", evidence_ref="t1/m2")

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        archiving.lock(operator.actor.workspace_id, Thread.objects.get().id)  # as a write begins
        citing = pool.submit(at_once, cite)
        eventually(waiting_for_me)
        operator.say("More", id="m9")

    assert citing.result()[0]["value"] == "Valaam"


def test_a_large_thread_moves_through_little_memory(agent, operator, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 20_000)
    monkeypatch.setattr(chunks, "_FETCH_BYTES", 40_000)
    talk(agent, *[". " * 50_000] * 40, subject=None)
    thread = Thread.objects.get()

    tracemalloc.start()
    moving.pack(thread)
    moving.unpack(Archive.objects.get())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert Message.objects.count() == 40
    assert peak < 40 * 100_000 / 2


def test_a_thread_that_is_not_archived_pays_nothing(saver, operator):
    say(line(saver), "Hello")

    with CaptureQueriesContext(connection) as queries:
        say(line(saver), "Again")
        operator.post("contexts/", thread_id="t1", query="When?")
        transcript(operator)

    assert len(queries)
    assert not [query for query in queries if "archives_" in query["sql"]]


def test_an_archive_is_read_in_order_and_left_as_it_is(agent, operator, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 400)
    monkeypatch.setattr(reading, "_PAGE", 2)
    talk(agent, *(f"Said {n}" for n in range(9)))
    agent.say([{"type": "text", "text": "Parts", "n": 1.5}], id="parts")
    agent.say("Be brief", id="rules", role="system")
    agent.remember("Said four", evidence_ref="t1/m4")
    expected = transcript(agent)
    archive(operator)
    thread = Thread.objects.get()
    member = replace(agent.actor, role="member")

    assert [m.content for m in reading.messages_of(agent.actor, thread)] == expected
    assert [m.content for m in reading.messages_of(member, thread)] == expected[:-1]
    assert archived_names(agent) == ["t1"]

    going, read = reading.messages_of(agent.actor, thread), []
    for move in (restore, archive, restore):
        read += islice(going, 3)
        move(operator)
    assert [message.content for message in (*read, *going)] == expected
