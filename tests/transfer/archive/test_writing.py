"""What an archive holds, and what it must not."""

import hashlib
import json
from dataclasses import replace
from functools import cache

import pytest

from agents.access.models import Subject
from agents.archives import archiving, moving
from agents.archives.models import Archive
from agents.execution.artifacts import storage
from agents.execution.models import Artifact
from agents.threads.models import Thread
from agents.transfer.archive.selecting import Selection
from tests.cast import at_once
from tests.transfer.archive import living
from tests.transfer.archive.packing import (
    content_of,
    exported,
    files_of,
    moved,
    outcomes_of,
    rows_of,
)


@cache
def text_of(archive):
    return b"".join(files_of(archive).values()).decode(errors="replace")


def test_each_archive_holds_what_its_reader_may_see_and_no_more(acme, other, outsider):
    outsider.remember("Another workspace's fact")
    agent, operator = living.live(acme)
    ann = Subject.objects.get(workspace=acme, name="ann")
    member = replace(agent.actor, role="member", subject_id=ann.id)
    whole, anns, own = exported(acme), exported(acme, "ann"), exported(acme, actor=member)

    others = [
        "виолончели",
        "Plays the cello",
        "bob",
        "Refunds take five days",
        '"mail"',
        '"r1"',
        "POSITIVE",
    ]
    inner = ["system prompt", "tool input", "tool's answer", "private thought", '"refund"', '"pay"']
    for words in ["I live in Kazan", "Nice city", "Likes tea", "green tea", "dark", "divorce"]:
        assert all(words in text_of(archive) for archive in (whole, anns, own)), words
    for words in others:
        assert [words in text_of(each) for each in (whole, anns, own)] == [True, False, False], (
            words
        )
    for words in inner:
        assert [words in text_of(each) for each in (whole, anns, own)] == [True, True, False], words
    assert "Another workspace" not in text_of(whole)
    assert {name for name, rows in rows_of(own).items() if not rows} == {
        *("pieces", "checkpoints", "writes", "tasks", "operations", "artifacts")
    }

    assert outcomes_of(moved(own, other)) == {"created"}
    assert "skipped" not in outcomes_of(moved(anns, other))

    files = files_of(whole)
    manifest = json.loads(files.pop("memoryadmin.json"))
    assert (manifest["format"], manifest["version"]) == ("archive", 1)
    assert manifest["counts"]["threads"] == 4
    for name, listed in manifest["files"].items():
        assert hashlib.sha256(files.pop(name)).hexdigest() == listed["sha256"]
    assert list(files.values()) == [living.FILE]

    # A cold thread is read where it lies.
    for thread in Thread.objects.filter(workspace=acme):
        archiving.archive_thread(operator.actor, thread.id)
        moving.pack(thread)
    assert content_of(exported(acme)) == content_of(whole)
    assert content_of(exported(acme, actor=member)) == content_of(own)
    assert Archive.objects.filter(checkpoints=1).exists()

    # Their job has not run, so the rows are only hidden.
    for target in ({"subject_id": "bob"}, {"task_id": "refund"}, {"thread_id": "t1"}):
        operator.post("erasures/", **target)
    left = text_of(exported(acme))
    for words in ["cello", "виолончели", "bob", "Refund order", "live in Kazan", '"pay"']:
        assert words not in left, words


@pytest.mark.parametrize("harm", [storage.delete, lambda id: storage.save(id, iter([b"{1}"]))])
def test_a_lost_or_changed_file_does_not_stop_the_rest(acme, agent, harm):
    agent.send("POST", "artifacts/?name=log", b"{0}")
    storage.delete(id := Artifact.objects.get().id)
    harm(id)
    assert [row["file"] for row in rows_of(exported(acme))["artifacts"]] == [None]


@pytest.mark.django_db(transaction=True)
def test_an_archive_is_of_one_moment(acme, agent, monkeypatch):
    agent.remember("Before", evidence_ref=agent.say("Before"))
    memories = Selection.memories

    def late(selection):
        at_once(lambda: agent.remember("After", evidence_ref=agent.say("After", id="m2")))
        return memories(selection)

    monkeypatch.setattr(Selection, "memories", late)
    archive = exported(acme)

    assert agent.statements() == ["After", "Before"]
    assert [row["statement"] for row in rows_of(archive)["memories"]] == ["Before"]
