import json

from agents.core import limits
from tests.cast import run_jobs
from tests.transfer.chats.made_up import (
    Reading,
    busy_claude_chat,
    claude,
    claude_chat,
    claude_memories,
)
from tests.transfer.importing import imported, zipped


def test_an_answer_falls_into_its_words_calls_and_results():
    found = Reading(busy_claude_chat())

    assert found.format == "claude"
    assert [(said.id, said.role, said.as_new().text) for said in found.messages] == [
        ("u1", "user", "I live in Kazan."),
        ("a1", "assistant", "Let me look."),
        ("a1#2", "tool", "A city"),
        ("a1#3", "assistant", "It is a city."),
    ]
    assert found.messages[2].tool_call_id == found.messages[1].tool_calls[0]["id"]
    assert found.notes == {"other_branch": 1, "hidden": 1, "reasoning": 1, "attachment": 1}


def test_the_branch_that_the_file_names_is_the_one_read():
    found = Reading(busy_claude_chat() | {"current_leaf_message_uuid": "old"})

    assert [said.id for said in found.messages] == ["u1", "old"]


def test_an_older_export_has_only_text_and_no_parents():
    messages = [claude(id, "human", [], text=id) for id in ("one", "", "two")]

    found = Reading([claude_chat(*messages), claude_chat(uuid="c2")])

    assert found.said == [("user", "one"), ("user", "two")]
    assert found.notes == {"empty_message": 1, "empty_conversation": 1}


def test_a_huge_attachment_does_not_cost_the_message():
    huge = {"file_name": "book.txt", "extracted_content": "x" * limits.MESSAGE_BYTES}

    found = Reading(claude_chat(claude("u", "human", "Sum it up", attachments=[huge])))

    assert (found.said, found.notes) == ([("user", "Sum it up")], {"attachment": 1})


def test_each_point_of_the_memory_is_a_record():
    found = Reading([claude_memories()], "memories.json")

    assert [(fact.statement, fact.scope, fact.metadata.get("section")) for fact in found.facts] == [
        ("Is a nurse.", "", "Work"),
        ("Keeps bees", "", "Home"),
        ("Likes tea", "", "Home"),
        ("The budget is 400.", "projects/p1", None),
        ("people/bob: Is a pilot", "", None),
    ]


def test_the_people_of_a_team_are_kept_apart():
    chats = [claude_chat(claude("u", "human", "Hi"), uuid=id, account=id) for id in ("a1", "a2")]
    people = [{"uuid": id, "email_address": f"{id}@team.example"} for id in ("a1", "a2")]
    files = {"conversations.json": chats, "memories.json": [claude_memories("a2")]}

    def export(people):
        return zipped({n: json.dumps(body) for n, body in (files | {"users.json": people}).items()})

    team = Reading(export(people))

    assert [each.subject for each in team.conversations] == ["a1@team.example", "a2@team.example"]
    assert {fact.subject for fact in team.facts} == {"a2@team.example"}
    assert {each.subject for each in Reading(export(people[:1])).conversations} == {None}
    assert Reading(chats).notes == {"several_accounts": 1}


def test_a_pasted_text_is_kept_and_is_not_the_users_words(acme, agent):
    imported(
        acme.id, zipped({"conversations.json": json.dumps([busy_claude_chat()])}), subject_id="ann"
    )
    run_jobs()

    assert "Omsk" in json.dumps(agent.get("messages/", thread_id="c1"))
    assert list(agent.profile().values()) == ["Kazan"]
    assert not any("Bob" in statement for statement in agent.statements())
