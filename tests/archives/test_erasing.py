"""Erasure reaches archives, and nothing that it took comes back from one."""

import pytest

from agents.archives.models import Archive
from tests import canary
from tests.archives.shelving import archive, archived_names, restore, talk
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.checkpoints.erased import ERASED, SECRET, traces
from tests.checkpoints.graphs import line
from tests.checkpoints.scripted import held, on, say, transcript

IN_THE_ARCHIVE = {"archives_chunk.body"}
TARGETS = {
    "message": {"thread_id": "t1", "message_id": "secret"},
    "thread": {"thread_id": "t1"},
    "subject": {"subject_id": "ann"},
}


@pytest.fixture
def told(new_saver):
    """Ann has told her agent the secret, in its second turn."""
    graph = line(new_saver(consolidate=False))
    say(graph, "Hello")
    graph.invoke({"messages": [{"id": "secret", "role": "user", "content": SECRET}]}, on())


@pytest.mark.parametrize("target", TARGETS)
def test_nothing_is_left_and_the_counts_are_those_of_a_thread_in_place(told, operator, target):
    in_place = operator.post("erasures/", dry_run=True, **TARGETS[target])["counts"]
    archive(operator)
    assert canary.in_tables() == IN_THE_ARCHIVE

    preview = operator.post("erasures/", dry_run=True, **TARGETS[target])["counts"]
    assert (canary.in_tables(), archived_names(operator)) == (IN_THE_ARCHIVE, ["t1"])
    counts = operator.post("erasures/", **TARGETS[target])["counts"]

    assert counts == preview
    assert counts["messages"] == (1 if target == "message" else 4)
    assert counts["checkpoints"] == in_place["checkpoints"] > 0
    assert counts["archives"] == (target != "message")
    assert (traces(), Archive.objects.count()) == (set(), 0)


def test_an_erased_message_leaves_every_archived_copy_and_they_still_resume(
    told, operator, new_saver
):
    operator.post("checkpoints/copy/", thread_id="t1", to_thread_id="t2")
    operator.post("checkpoints/copy/", thread_id="t2", to_thread_id="t3")
    archive(operator, "t1")
    archive(operator, "t3")

    erasure = operator.post("erasures/", thread_id="t2", message_id="secret")

    assert (erasure["counts"]["messages"], traces()) == (3, set())
    for name in ("t1", "t2", "t3"):
        archive(operator, name)
        assert held(line(new_saver()), on(name)) == ["Hello", "Reply 1", ERASED, "Reply 3"]
    assert traces() == set()


def test_a_message_that_stayed_in_place_is_erased_from_archived_checkpoints(saver, operator):
    graph = line(saver, note=str)
    opening = {"id": "first", "role": "user", "content": SECRET}
    graph.invoke({"messages": [opening], "note": f"She said: {SECRET}"}, on())
    archive(operator)
    assert canary.in_tables() >= IN_THE_ARCHIVE

    operator.post("erasures/", thread_id="t1", message_id="first")

    assert traces() == set()


def test_a_message_whose_erasure_is_under_way_is_not_archived(agent, operator):
    talk(agent, "Hello", CANARY, "Bye")
    thread = agent.get("threads/")["results"][0]
    operator.post(f"threads/{thread['id']}/archive/")
    operator.post("erasures/", thread_id="t1", message_id="m1")
    operator.post(f"threads/{thread['id']}/archive/")  # Its job is the older of the two.

    run_jobs()

    assert (Archive.objects.count(), canary.in_tables()) == (1, set())
    restore(operator)
    assert transcript(agent) == ["Hello", "Bye"]


def test_an_erased_archive_is_not_taken_back_from_a_client(agent, operator):
    talk(agent, "Hello", CANARY)
    archive(operator)
    operator.post("erasures/", thread_id="t1")

    assert {sent["outcome"] for sent in talk(agent, "Hello", CANARY)} == {"erased"}
    assert traces() == set()


def test_an_archive_follows_its_subject_into_a_merge(agent, operator):
    talk(agent, "Hello", CANARY, subject="visitor")
    talk(agent, "Other", "Words", thread="t2", subject="bob")
    agent.remember("Likes tea")
    archive(operator)
    archive(operator, "t2")
    visitor = operator.get("subjects/", subject_id="visitor")["results"][0]
    operator.post(f"subjects/{visitor['id']}/merge/", into="ann")
    assert canary.in_tables() == IN_THE_ARCHIVE

    operator.post("erasures/", subject_id="ann")

    assert (traces(), archived_names(operator)) == (set(), ["t2"])


def test_a_workspace_goes_with_its_archives_and_counts_their_messages(told, admin):
    archive(admin)
    assert canary.in_tables() == IN_THE_ARCHIVE

    counts = admin.post("erasures/", workspace="acme")["counts"]

    assert (counts["messages"], counts["archives"], traces()) == (4, 1, set())


def test_words_of_an_erased_fact_are_withheld_in_the_subjects_archives_too(agent, operator):
    for thread, subject in [("t1", "ann"), ("old", "ann"), ("his", "bob")]:
        talk(agent, "Hello", "Hi", "I smoke a pipe", thread=thread, subject=subject)
    fact = agent.remember("Smokes a pipe", evidence_ref="t1/m2")
    archive(operator, "old")
    archive(operator, "his")

    operator.post("erasures/", memory_id=fact["id"])
    restore(operator, "old")

    assert not any("pipe" in hit["text"] for hit in agent.search("smoke a pipe"))
    assert archived_names(agent) == ["his"]
