import json
from contextlib import suppress

import pytest

from agents.core import limits
from agents.transfer.notes import Unreadable
from tests import canary
from tests.cast import run_jobs
from tests.transfer.chats.made_up import Reading, agent_file, memfs, older_agent_file
from tests.transfer.importing import imported, zipped


@pytest.mark.parametrize(
    "file",
    [agent_file(), older_agent_file(), json.dumps(json.dumps(agent_file(), indent=2))],
    ids=["newer", "older", "in a string"],
)
def test_an_agent_file_gives_what_was_said_and_its_blocks(file):
    found = Reading(file)

    assert found.format == "letta"
    assert found.said == [
        ("user", "I live in Kazan."),
        ("assistant", None),
        ("tool", "OK"),
        ("assistant", "Noted!"),
        ("system", "Summary: I live in Omsk."),
    ]
    assert [(fact.statement, fact.pinned) for fact in found.facts] == [("human: Name: Ann", True)]
    assert found.notes == {"agent_event": 3, "agent_setup": 2, "reasoning": 2}


def test_a_newer_agent_speaks_beside_its_calls():
    file = agent_file("<system-reminder>I am a bot.</system-reminder>\nHello", '{"type": "cat"}')
    file["agents"][0]["agent_type"] = "letta_v1_agent"

    said = Reading(file).said

    assert said[1] == ("assistant", "Worth keeping.")
    assert said[-2:] == [("user", "Hello"), ("user", '{"type": "cat"}')]


def test_a_block_too_long_for_a_record_loses_no_word():
    words = [f"word{number}" for number in range(2_000)]

    found = Reading(agent_file(human=" ".join(words)))

    assert len({fact.id for fact in found.facts}) == 2
    assert all(len(fact.statement) <= limits.STATEMENT_CHARS for fact in found.facts)
    assert [word for fact in found.facts for word in fact.statement.split()[1:]] == words


def test_a_later_file_of_an_agent_adds_to_its_thread_and_another_agent_has_its_own(acme, agent):
    later = agent_file("Bye", human="Name: Anna", saved="2025-04-01T00:00:00Z")
    for message in later["agents"][0]["messages"]:
        message["id"] += "0"  # Each export numbers them anew.
    files = [agent_file(), later, agent_file(name="Max", human="Has a cat")]

    jobs = [imported(acme.id, json.dumps(file), subject_id="ann") for file in files]
    run_jobs()

    assert [job.counts["messages"]["created"] for job in jobs] == [5, 1, 5]
    assert [thread["title"] for thread in agent.get("threads/")["results"]] == ["Max", "Sam"]
    assert agent.statements(pinned=True) == ["human: Has a cat", "human: Name: Anna"]
    assert list(agent.profile().values()) == ["Kazan"]
    assert canary.in_tables("hunter2") == set()


@pytest.mark.parametrize("root", ["", "agent/memory/"])
def test_of_a_memfs_folder_only_system_is_pinned(root):
    found = Reading(zipped(memfs(root)))

    assert found.format == "memfs"
    assert [
        (f.statement, f.pinned, f.kind, f.metadata.get("description")) for f in found.facts
    ] == [
        ("notes/system/bees: Two hives.", False, "semantic", "Bees"),
        ("skills/brew/SKILL: Boil the water.", False, "procedural", None),
        ("human: Name: Ann", True, "semantic", "Who it is: the user"),
    ]
    assert found.notes == {"empty_memory": 1, "other_file": 1}


def test_our_own_folder_is_not_taken_for_memfs():
    with suppress(Unreadable):
        assert Reading(zipped(memfs() | {"memoryadmin.json": "{}"})).format != "memfs"


def test_a_changed_page_replaces_its_record(acme, agent):
    for human in ("Name: Ann", "Name: Anna", "Name: Anna"):
        imported(acme.id, zipped(memfs(human=human)), subject_id="ann")

    assert agent.statements(pinned=True) == ["human: Name: Anna"]
    assert agent.statements(status="superseded") == ["human: Name: Ann"]
