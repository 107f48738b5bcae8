import json
from random import Random

import pytest

from agents.threads.models import Thread
from agents.transfer.notes import Unreadable
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.transfer.chats.made_up import (
    HIDDEN,
    Reading,
    T,
    busy_gpt_chat,
    gpt,
    gpt_chat,
    gpt_instructions,
    gpt_memories,
)
from tests.transfer.importing import imported, undone, zipped


def hello(id="c1", **fields):
    return gpt_chat(gpt("u", "user", "Hello", 1), gpt("a", "assistant", "Hi", 2), id=id, **fields)


def test_the_open_branch_is_read_and_all_else_is_counted():
    found = Reading([busy_gpt_chat()])

    assert [(said.id, said.role, said.as_new().text) for said in found.messages] == [
        ("u1", "user", "I live in Kazan."),
        ("run", "assistant", None),
        ("out", "tool", "4"),
        ("bio", "assistant", None),
        ("a1", "assistant", "It is 4."),
    ]
    asked, run, out, *_ = found.messages
    assert [part.get("name") for part in asked.content] == ["flat.jpg", None, "lease.pdf"]
    assert run.tool_calls[0]["function"] == {"name": "python", "arguments": "2+2"}
    assert out.tool_call_id == run.tool_calls[0]["id"]
    assert found.notes == {
        "hidden": 1,
        "other_branch": 1,
        "reasoning": 1,
        "attachment": 2,
        "citation": 1,
    }


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([None, hello("c1"), hello("c2")]),
        json.dumps({"conversations": [hello("c1"), hello("c2")]}).encode("utf-16"),
        zipped({"a.json": json.dumps(hello("c1")), "b.json": json.dumps(hello("c2"))}),
        zipped(
            {
                "export/conversations-000.json": json.dumps([hello("c1")]),
                "export/conversations-001.json": json.dumps([hello("c2")]),
                "export/file-1-uploaded.json": json.dumps([hello("somebody-elses")]),
                "export/chat.html": "<html>",
            }
        ),
    ],
    ids=["list", "wrapped", "one to a file", "split"],
)
def test_an_export_is_known_however_it_is_packed(content):
    found = Reading(content)

    assert (found.format, [each.thread for each in found.conversations]) == (
        "chatgpt",
        ["c1", "c2"],
    )


def test_an_export_that_is_cut_short_is_refused_with_the_cause():
    with pytest.raises(Unreadable, match="malformed"):
        Reading(json.dumps([hello()])[:-30])


def test_with_no_open_branch_named_the_latest_is_read():
    tries = gpt("new", "assistant", "New", 9), gpt("old", "assistant", "Old", 2)
    chat = gpt_chat(gpt("u", "user", "Hi", 1), *tries, parents={"old": "u"}, current_node=None)

    assert Reading(chat).said == [("user", "Hi"), ("assistant", "New")]


@pytest.mark.parametrize("seed", range(40))
def test_in_any_graph_each_message_is_read_or_counted_and_times_never_go_back(seed):
    random, ids = Random(seed), [f"m{number}" for number in range(12)]
    messages = [
        gpt(id, "user", random.choice([id, id, ""]), random.choice([None, random.randint(1, 99)]))
        | {"metadata": random.choice([{}, {}, {}, HIDDEN])}
        for id in ids
    ]
    parents = {id: random.choice([*ids, "missing"]) for id in random.sample(ids, 3)}

    found = Reading(gpt_chat(*messages, parents=parents, current_node=random.choice([*ids, None])))

    left_out = sum(found.notes[code] for code in ("other_branch", "hidden", "empty_message"))
    assert len({said.id for said in found.messages}) + left_out == len(ids)
    times = [said.created_at for said in found.messages]
    assert times == sorted(times)


def test_one_wrong_time_moves_no_other():
    times = [1, 900_000, 3, None, 5]

    found = Reading(gpt_chat(*(gpt(f"m{n}", "user", "Hi", at) for n, at in enumerate(times))))

    assert [said.created_at.timestamp() - T for said in found.messages] == [1, 1, 3, 3, 5]
    assert found.notes == {"time_moved": 1}


def test_only_the_latest_instructions_and_memories_are_still_meant():
    older = gpt_chat(
        gpt_instructions("I am a student.", "Be brief."),
        gpt_memories("1. [2022-01-01]. Was deleted since.", -50),
        gpt("bio", "assistant", "Was deleted too.", -40, recipient="bio"),
        id="c0",
        create_time=T - 99,
    )
    later = gpt_chat(gpt("bio", "assistant", "Forget that user keeps bees.", 20, recipient="bio"))
    private = gpt_chat(
        gpt("b", "assistant", "Is ill.", 30, recipient="bio"), is_do_not_remember=True
    )

    found = Reading([later, busy_gpt_chat(), older, private])

    assert [(fact.statement, fact.pinned, fact.status) for fact in found.facts] == [
        ("I am a nurse.", True, "active"),
        ("Be brief.", True, "active"),
        ("Keeps bees.", False, "proposed"),
        ("Likes tea.", False, "active"),
        ("Has a cat.", False, "active"),
    ]
    assert str(found.facts[3].recorded_at.date()) == "2023-06-01"
    assert found.notes["older_memory"] == 3


def test_an_export_is_stored_once_with_its_ids_times_and_title_and_can_be_undone(acme, agent):
    content = json.dumps([busy_gpt_chat()])

    job = imported(acme.id, content, subject_id="ann")
    run_jobs()
    again = imported(acme.id, content, subject_id="ann")

    (thread,) = agent.get("threads/")["results"]
    assert (thread["thread_id"], thread["title"]) == ("c1", "Moving house")
    assert thread["created_at"].startswith("2023-11-14T22:13:20")
    assert agent.get("messages/", thread_id="c1")["results"][0]["id"] == "u1"
    assert "Kazan" in agent.profile().values()
    assert {"Be brief.", "Has a cat."} < set(agent.statements())
    assert all(
        set(counts) - {"skipped"} == {"found", "repeated"} for counts in again.counts.values()
    )
    messages = job.counts["messages"]
    assert messages["found"] - messages["created"] == messages["skipped"] > 0
    undone(job)
    run_jobs()
    assert (agent.get("threads/")["results"], agent.statements()) == ([], [])


def test_what_the_user_did_not_say_or_want_remembered_feeds_no_memory(acme, agent):
    page = {"content_type": "app_pairing_content", "text": "My name is Bob."}
    chats = [
        gpt_chat(gpt("u", "user", "I live in Kazan.", 1), is_do_not_remember=True),
        gpt_chat(gpt("u", "user", page, 1), gpt("h", "user", "I am 40.", 2, **HIDDEN), id="c2"),
    ]

    job = imported(acme.id, json.dumps(chats), subject_id="ann")
    run_jobs()

    assert job.counts["messages"]["created"] == 2
    assert (agent.statements(), agent.search("Kazan Bob")) == ([], [])


@pytest.mark.parametrize("target", [{"message_id": "u"}, {}], ids=["message", "thread"])
def test_an_erased_title_does_not_come_back_with_a_later_export(acme, agent, target):
    first = gpt("u", "user", f"I live in {CANARY}", 1)
    imported(acme.id, json.dumps(gpt_chat(first, title=CANARY)), subject_id="ann")
    assert "threads_thread.title" in canary.in_tables()
    agent.post("erasures/", thread_id="c1", **target)
    run_jobs()

    grown = gpt_chat(first, gpt("a", "assistant", "Noted", 2), title=CANARY)
    imported(acme.id, json.dumps(grown), subject_id="ann")
    run_jobs()

    assert (Thread.objects.get().title, canary.in_tables()) == ("", set())
