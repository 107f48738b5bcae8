"""What holds for an import of any format: times, repeats, decisions, undoing and crashes."""

import json
import random

import pytest
from django.db import OperationalError

from agents.access.models import Subject
from agents.access.subjects import merge_subject
from agents.core import limits
from agents.erasure.models import Tombstone
from agents.jobs import runner
from agents.jobs.models import Job
from agents.memory.models import Evidence, Record
from agents.threads.models import Message
from agents.transfer.importing import applying, directing, foreground, reports
from agents.transfer.items.fact import Fact
from agents.transfer.models import Chunk, Import, Upload
from tests.cast import at_once, run_jobs
from tests.memory.seeds import seeds
from tests.transfer.importing import chat, facts, imported, previewed, problems, undone, uploaded

KAZAN = {"statement": "Lives in Kazan", "key": "home", "value": "Kazan", "valid_from": "2020-01-01"}
PERM = {"statement": "Lives in Perm", "key": "home", "value": "Perm", "valid_from": "2024-01-01"}


def everything(api, subject="ann"):
    found = api.get("memories/", subject_id=subject, status="all")["results"]
    return {memory["statement"]: memory for memory in found}


def test_a_preview_writes_nothing_and_shows_what_would_be(acme, operator):
    job = previewed(acme.id, facts("Likes tea", "x" * (limits.STATEMENT_CHARS + 1)))

    [report] = reports.describe([job])
    assert [sample.text for sample in report.samples] == ["Likes tea"]
    assert (report.counts["memories"]["found"], report.counts["memories"]["skipped"]) == (2, 1)
    assert [each.place.number for each in report.problems[0].where] == [2]
    assert not (Record.objects.exists())
    assert not (Subject.objects.exists())


def test_a_fact_keeps_its_id_and_times_and_names_its_file(acme, operator):
    row = {"id": "m-7", "statement": "Likes tea", "recorded_at": "2021-03-04T05:06:07Z"}

    job = imported(acme.id, facts(row))

    [memory] = operator.get("memories/", external_id="m-7", known_at="2021-06-01")["results"]
    assert memory["recorded_at"] == memory["valid_from"] == "2021-03-04T05:06:07Z"
    assert memory["evidence_kind"] == "imported"
    assert operator.read(memory)["evidence_ref"].startswith(f"import:{job.id}:")
    assert operator.statements(known_at="2021-01-01") == []
    assert not (Upload.objects.exists())
    assert not (Chunk.objects.exists())


@pytest.mark.parametrize("dates", [{}, {"recorded_at": "2020-01-01"}, {"valid_from": "2020-01-01"}])
@pytest.mark.parametrize("status", ["proposed", "retracted", "expired", "superseded"])
def test_what_the_file_does_not_hold_true_is_not_in_force(acme, operator, status, dates):
    imported(acme.id, facts({"statement": "Likes tea", "status": status, **dates}))

    assert operator.statements() == []
    assert everything(operator)["Likes tea"]["status"] == status.replace("superseded", "expired")


@pytest.mark.parametrize("end", [{}, {"valid_to": "2024-01-01"}])
def test_a_record_supersedes_the_one_that_it_names(acme, operator, end):
    old = {"id": "a", "statement": "Drives a van", "valid_from": "2020-01-01", **end}
    new = {"id": "b", "statement": "Rides a bike", "valid_from": "2024-01-01", "supersedes": "a"}

    imported(acme.id, facts(new, old | {"status": "superseded"}))

    stored = everything(operator)
    assert stored["Drives a van"]["status"] == "superseded"
    assert stored["Drives a van"]["superseded_by"] == stored["Rides a bike"]["id"]


def test_two_files_that_number_their_rows_alike_lose_nothing(acme, operator):
    imported(acme.id, facts({"id": "1", "statement": "Likes tea"}))

    second = imported(acme.id, facts({"id": "1", "statement": "Owns a cat"}))

    assert operator.statements() == ["Likes tea", "Owns a cat"]
    assert problems(second) == {"id_taken": 1}


def test_a_later_export_of_an_updated_memory_replaces_the_earlier_one(acme, operator):
    first = {"id": "1", "statement": "Likes tea", "recorded_at": "2020-01-01"}
    imported(acme.id, facts(first))

    imported(acme.id, facts(first | {"statement": "Likes coffee", "updated_at": "2021-01-01"}))
    imported(acme.id, facts(first))

    assert operator.statements() == ["Likes coffee"]


def test_facts_with_no_subject_reach_nobodys_recall_unless_they_are_called_shared(acme, operator):
    file = json.dumps([{"statement": "Likes tea"}])

    assert problems(imported(acme.id, file)) == {"no_subject": 1}
    assert operator.search("tea") == operator.search("tea", subject_id=None) == []
    imported(acme.id, file, shared=True)
    assert [hit["text"] for hit in operator.search("tea")] == ["Likes tea"]


def test_importing_again_leaves_a_correction_alone_and_asks_nobody(acme, operator):
    imported(acme.id, facts(KAZAN))
    wrong = everything(operator)["Lives in Kazan"]
    operator.act("correct", wrong, statement="Lives in Ufa", value="Ufa")

    same = imported(acme.id, facts(KAZAN))
    reworked = imported(acme.id, facts(KAZAN | {"confidence": 0.5}))

    assert same.counts["memories"] == {"found": 1, "repeated": 1}
    assert problems(reworked) == {"overruled": 1}
    assert (operator.profile(), operator.disputes()) == ({"home": "Ufa"}, [])


def test_an_import_disputes_what_the_subject_said_and_does_not_replace_it(acme, agent):
    said = agent.say("I live in Ufa", at="2022-01-01")
    agent.home("Ufa", evidence_kind="explicit_user_statement", evidence_ref=said)

    job = imported(acme.id, facts(PERM))

    assert job.counts["memories"] == {"found": 1, "disputed": 1}
    assert agent.profile() == {"home": "Ufa"}


def test_an_import_respects_what_a_subject_has_excluded(acme, operator):
    operator.remember("Likes chess")
    path = f"subjects/{Subject.objects.get().id}/privacy/"
    operator.patch(path, version=1, words=["salary"])

    job = imported(acme.id, facts("Has a salary of 90,000", "Likes tea"))

    assert problems(job) == {"topic_excluded": 1}
    assert operator.statements() == ["Likes chess", "Likes tea"]


def test_text_that_the_database_would_refuse_is_mended_and_counted(acme, operator):
    job = imported(acme.id, facts("a\x00b \ud83d"))

    assert (problems(job), operator.statements()) == ({"mended": 1}, ["a\ufffdb \ufffd"])


def test_what_was_said_is_read_by_the_day_on_which_it_was_said(acme, operator):
    said = chat("c1", "I moved to Perm yesterday.", at="2023-05-08T12:00:00Z")
    imported(acme.id, said, subject_id="ann")
    run_jobs()

    [memory] = operator.get("memories/", key="home")["results"]
    assert memory["valid_from"].startswith("2023-05-07")


def test_a_message_that_differs_is_left_out_alone(acme, operator):
    imported(acme.id, chat("c1", "One", "Two"), subject_id="ann")

    job = imported(acme.id, chat("c1", "One", "Another", "Three"), subject_id="ann")

    assert job.counts["messages"] == {"found": 3, "repeated": 1, "skipped": 1, "created": 1}
    assert sorted(Message.objects.values_list("text", flat=True)) == ["One", "Three", "Two"]


def test_undoing_leaves_things_as_they_were_and_the_file_can_come_again(acme, operator):
    operator.remember("Likes chess", evidence_ref="notes")
    imported(acme.id, facts(KAZAN))
    evidence = Evidence.objects.count()
    file = facts(PERM, "Likes chess", {"statement": "Owns a cat", "subject_id": "bob"})
    job = imported(acme.id, file)

    assert undone(job).state == "undone"

    assert operator.profile() == {"home": "Kazan"}
    assert Record.with_hidden.count() == 2
    assert Evidence.objects.count() == evidence
    assert [subject.name for subject in Subject.with_hidden.all()] == ["ann"]
    assert operator.get("erasures/")["results"] == []
    assert imported(acme.id, file).counts == job.counts


def test_undoing_takes_conversations_with_what_was_drawn_from_them(acme, operator):
    file = chat("c1", "I live in Perm.")
    job = imported(acme.id, file, subject_id="ann")
    run_jobs()
    assert operator.profile() == {"home": "Perm"}

    undone(job)
    assert not any(model.with_hidden.exists() for model in (Record, Message))
    assert not Tombstone.objects.exists()

    imported(acme.id, file, subject_id="ann")
    run_jobs()
    assert operator.profile() == {"home": "Perm"}


def test_undoing_keeps_what_was_used_since(acme, operator):
    said = imported(acme.id, chat("c1", "Hello"), subject_id="ann")
    grown = imported(acme.id, chat("c1", "Hello", "Hi"), subject_id="ann")
    noted = imported(acme.id, facts("Likes tea", "Likes jazz", "Owns a cat"))
    operator.say("Still here", thread="c1", id="later")
    operator.act("correct", everything(operator)["Likes tea"], statement="Likes green tea")
    operator.remember("Likes jazz", evidence_ref="c1/later")

    kept = [problems(undone(job)) for job in (noted, grown, said)]

    assert kept == [{"kept": 2}, {}, {"kept": 1}]
    assert operator.statements() == ["Likes green tea", "Likes jazz"]
    assert sorted(Message.objects.values_list("text", flat=True)) == ["Hello", "Still here"]


def test_a_crash_after_any_item_neither_loses_nor_repeats_one(acme, operator, monkeypatch):
    write, crashes = Fact.write, random.Random(7)

    def write_and_crash(fact, writing):
        write(fact, writing)
        if crashes.random() < 0.4:
            raise OperationalError

    monkeypatch.setattr(Fact, "write", write_and_crash)
    job = previewed(acme.id, facts(*(f"Fact {number}" for number in range(12))))
    directing.start(job.requester, job.id)
    tries = 0
    while Import.objects.get().state == "running":
        try:
            foreground.see_through(job)
        except OperationalError:
            tries += 1

    assert tries > 2
    assert Import.objects.get().counts["memories"] == {"found": 12, "created": 12}
    assert Record.objects.count() == 12


@pytest.mark.django_db(transaction=True)
def test_two_workers_on_one_import_store_each_item_once(acme):
    job = previewed(acme.id, facts(*(f"Fact {number}" for number in range(20))))
    directing.start(job.requester, job.id, by_worker=False)

    at_once(*[lambda: foreground.see_through(job)] * 2)

    assert Import.objects.get().counts["memories"] == {"found": 20, "created": 20}


def test_stopping_keeps_what_is_stored_and_deletes_the_rest(acme, operator, monkeypatch):
    monkeypatch.setattr(applying, "_TURN_SECONDS", 0)
    job = previewed(acme.id, facts("Likes tea", "Likes jazz"))
    directing.start(job.requester, job.id)
    applying.run(acme.id, job.id)

    directing.cancel(job.requester, job.id)
    run_jobs()

    assert (operator.statements(), Upload.objects.exists()) == (["Likes tea"], False)
    undone(job)
    assert operator.statements() == []


def test_a_worker_finishes_what_a_killed_command_began(acme, operator, clock):
    job = previewed(acme.id, facts("Likes tea"))
    run_jobs()
    directing.start(job.requester, job.id, by_worker=False)

    clock.advance(minutes=6)
    runner.tidy()
    run_jobs()

    assert operator.statements() == ["Likes tea"]


def test_a_file_that_nobody_imports_is_deleted_after_a_day(acme, clock):
    job = previewed(acme.id, facts("Likes tea"))

    clock.advance(hours=25)
    runner.tidy()

    [report] = reports.describe([Import.objects.get(id=job.id)])
    assert (report.job.state, report.error.code, report.samples) == ("cancelled", "expired", [])
    assert not Upload.with_hidden.exists()


def test_an_import_whose_job_has_failed_says_so_and_keeps_its_file_for_a_day(acme, operator, clock):
    job = uploaded(acme.id, facts("Likes tea"))
    Job.objects.update(status="failed")
    assert operator.get(f"imports/{job.id}/")["error"]["code"] == "job_failed"

    clock.advance(hours=25)
    runner.tidy()

    assert operator.get(f"imports/{job.id}/")["error"]["code"] == "expired"
    assert not Upload.with_hidden.exists()


def test_a_preview_follows_its_subject_into_a_merge(acme, operator):
    for name in ("visitor", "ann"):
        operator.remember("Likes chess", subject_id=name)
    job = previewed(acme.id, json.dumps([{"statement": "Likes tea"}]), subject_id="visitor")

    merge_subject(job.requester, Subject.objects.get(name="visitor").id, into="ann")
    run_jobs()
    foreground.see_through(directing.start(job.requester, job.id))

    assert Subject.objects.get() == Record.objects.get(statement="Likes tea").subject


def test_a_message_that_is_too_long_is_counted(acme, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 10)

    job = imported(acme.id, chat("c1", "Hello", "A longer message"), subject_id="ann")

    assert job.counts["messages"] == {"found": 2, "created": 1, "skipped": 1}


@pytest.mark.parametrize("seed", seeds(1))
def test_the_counts_add_up_and_a_second_import_changes_nothing(acme, seed):
    choose = random.Random(seed).choice
    fields = {
        "id": ["a", "b", "c"],
        "supersedes": ["a", "z"],
        "status": ["active", "proposed", "retracted", "expired", "superseded"],
        "key": ["home", "job"],
        "subject_id": ["ann", "bob"],
        "valid_from": ["2019-01-01", "2022-01-01", "2999-01-01"],
        "valid_to": ["2022-01-01", "2023-01-01"],
        "recorded_at": ["2018-01-01", "2024-01-01", "2999-01-01"],
    }
    rows = [
        {"statement": f"Fact {choose(range(8))}"}
        | {name: choose(values) for name, values in fields.items() if choose([True, False])}
        for _ in range(25)
    ]

    first = imported(acme.id, facts(*rows))
    stored = set(Record.objects.values_list("id", "version"))
    second = imported(acme.id, facts(*rows))

    for job in (first, second):
        counts = job.counts["memories"]
        assert counts.pop("found") == sum(counts.values()) == 25
        assert not {"not_stored", "invalid"} & {
            row.code for row in job.remarks.all() if not row.params
        }
    assert set(Record.objects.values_list("id", "version")) == stored
    undone(second), undone(first)
    assert not Record.with_hidden.exists()
