"""Putting an import's subject right, and what a merge does to an import."""

import json

import pytest

from agents.access.models import Subject
from agents.access.subjects import merge_subject
from agents.erasure import erase
from agents.memory.models import Evidence, Record
from agents.threads.models import Thread
from agents.transfer.importing import applying, assigning, directing, reports
from tests.cast import run_jobs
from tests.transfer.importing import chat, facts, imported, previewed, problems, undone

TEA = {"statement": "Likes tea"}
KAZAN = {"statement": "Lives in Kazan", "key": "home", "value": "Kazan"}


def assign(api, job, subject="ann"):
    api.post(f"imports/{job.id}/assign/", subject_id=subject)
    run_jobs()
    return api.get(f"imports/{job.id}/")


def names():
    return sorted(Subject.objects.values_list("name", flat=True))


def test_facts_go_to_a_new_subject_and_an_undo_still_removes_them(acme, operator):
    job = imported(acme.id, json.dumps([TEA, KAZAN, {"statement": "Rows", "subject_id": "bob"}]))

    after = assign(operator, job)

    assert (after["status"], after["problems"], names()) == ("done", [], ["ann", "bob"])
    assert sorted(operator.statements()) == ["Likes tea", "Lives in Kazan"]
    assert problems(undone(job)) == {}
    assert (Record.objects.count(), names()) == (0, [])


@pytest.mark.parametrize("dated", [{}, {"valid_from": "2020-01-01"}])
@pytest.mark.parametrize("city", ["Kazan", "Perm"])
@pytest.mark.parametrize("writer", ["agent", "operator"])
def test_an_undo_leaves_what_the_subject_had_before(acme, request, writer, city, dated):
    api = request.getfixturevalue(writer)
    api.home(city)
    api.remember("Likes tea")
    job = imported(acme.id, json.dumps([TEA | dated, KAZAN | dated]))
    directing.assign(job.requester, job.id, subject="ann")
    run_jobs()

    assert problems(undone(job)) == {}

    assert sorted(api.statements()) == ["Likes tea", f"Lives in {city}"]
    assert Record.objects.count() == 2
    assert not Evidence.objects.filter(ref__startswith="import:").exists()


def test_only_its_own_conversations_with_no_subject_are_assigned(acme, operator, monkeypatch):
    monkeypatch.setattr(assigning, "_THREADS_AT_ONCE", 1)
    imported(acme.id, chat("other", "Hi"))
    job = imported(acme.id, json.dumps([json.loads(chat(id, id))[0] for id in "abc"]))
    *_ours, bobs = job.threads.order_by("name")
    operator.post(f"threads/{bobs.id}/assign/", subject_id="bob")

    assign(operator, job)

    owners = Thread.objects.order_by("name").values_list("subject__name", flat=True)
    assert list(owners) == ["ann", "ann", "bob", None]
    undone(job)
    assert (Thread.objects.count(), names()) == (1, ["bob"])


def test_assigning_is_refused_where_it_makes_no_sense(acme, operator):
    def code(job, subject, status):
        return operator.post(f"imports/{job.id}/assign/", status, subject_id=subject)["code"]

    nobodys = imported(acme.id, json.dumps([TEA]))

    assert code(previewed(acme.id, json.dumps([KAZAN])), "bob", 409) == "wrong_status"
    assert code(imported(acme.id, facts("Rows")), "bob", 409) == "nothing_to_assign"
    assert code(nobodys, nobodys.stand_in, 400) == code(nobodys, "", 400) == "invalid"
    assert names() == ["ann", nobodys.stand_in]


def test_a_subject_that_is_erased_before_the_job_runs_does_not_come_back(acme, operator):
    job = imported(acme.id, json.dumps([TEA]))
    directing.assign(job.requester, job.id, subject="ann")

    erase.erase(job.requester, "subject", Subject.objects.get(name="ann").id)
    run_jobs()

    after = operator.get(f"imports/{job.id}/")
    assert (after["status"], after["options"]["subject_id"]) == ("done", None)
    assert names() == [job.stand_in]


def test_a_log_that_was_assigned_is_known_again_under_its_subject(acme, operator):
    log = json.dumps([{"role": "user", "content": "Hi"}])
    assign(operator, imported(acme.id, log))

    anns, bobs = (imported(acme.id, log, subject_id=name) for name in ("ann", "bob"))

    assert (anns.counts["threads"]["repeated"], bobs.counts["threads"]["created"]) == (1, 1)


def test_the_preview_warns_of_names_that_look_alike(acme):
    rows = [TEA | {"subject_id": name} for name in ("Аня", "bob", "аня", None, "bob")]

    [problem] = reports.describe([previewed(acme.id, json.dumps(rows), subject_id="Аня ")])[
        0
    ].problems

    assert problem.code == "subjects_alike"
    assert [each.value for each in problem.where] == ["“Аня”, “аня”", "“Аня”, “Аня ”"]


def test_a_merge_stops_an_import_that_would_bring_the_subject_back(acme, operator, monkeypatch):
    monkeypatch.setattr(applying, "_TURN_SECONDS", 0)
    operator.remember("Likes chess", subject_id="anna")
    job, other = previewed(acme.id, facts("Likes tea", "Rows")), previewed(acme.id, chat("c", "Hi"))
    for each in (job, other):
        directing.start(each.requester, each.id)
    applying.run(acme.id, job.id)

    merge_subject(job.requester, Subject.objects.get(name="ann").id, into="anna")
    run_jobs()

    after = operator.get(f"imports/{job.id}/")
    assert (after["status"], after["error"]["code"]) == ("cancelled", "merged_meanwhile")
    assert (names(), operator.get(f"imports/{other.id}/")["status"]) == (["anna"], "done")
