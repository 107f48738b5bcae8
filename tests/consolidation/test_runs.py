"""Runs: what they record, and that each is whole, alone and repeatable."""

import json
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.consolidation import job, pipeline, upkeep, writing
from agents.consolidation import runs as leases
from agents.consolidation.models import Run
from agents.consolidation.vocabulary import Trigger
from agents.core import limits
from agents.jobs import runner
from agents.jobs.models import Job
from agents.threads.models import Thread
from tests import canary
from tests.cast import at_once, run_jobs
from tests.consolidation.telling import decisions, runs, send, tell
from tests.visitors import with_account


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen once, after a run has read its messages and before it writes."""

    def arrange(happen):
        write = writing.write

        def late(*arguments):
            monkeypatch.setattr(writing, "write", write)
            happen()
            write(*arguments)

        monkeypatch.setattr(writing, "write", late)

    return arrange


def begin_elsewhere(thread="t1"):
    return leases.begin(Thread.objects.get(name=thread), Trigger.INLINE, waits=timedelta())


def test_a_run_says_what_came_of_each_sentence(agent):
    tell(agent, "I live in Kazan", at="2024-01-01")

    tell(agent, "Thanks! I now live in Perm. What is the weather?", id="m2")

    run = runs(agent)[0]
    assert (run["status"], run["trigger"], run["messages"]) == ("succeeded", "messages", 1)
    assert (run["counts"], run["model"]) == ({"skipped": 2, "superseded": 1}, None)
    thanks, home, question = decisions(agent)
    assert (thanks["reason"], question["reason"]) == ("pleasantry", "question")
    assert (home["text"], home["message_id"]) == ("I now live in Perm", "m2")
    assert agent.get(f"memories/{home['other_memory_id']}/")["value"] == "Kazan"


def test_the_log_neither_holds_nor_shows_a_secret(agent, acme):
    tell(agent, f"My password is {canary.CANARY}77")

    (decision,) = decisions(agent)

    assert (decision["reason"], decision["text"]) == ("secret", None)
    assert not [table for table in canary.in_tables() if "consolidation" in table]
    page = with_account(acme, "operator").read(f"/consolidation/{runs(agent)[0]['id']}/")
    assert "A password, key or card number" in page
    assert canary.CANARY not in page


def test_a_secret_is_not_recalled_into_another_conversation(agent):
    send(
        agent,
        f"My wifi password is {canary.CANARY}77",
        "The wifi at home broke in " + "3f9a" * 10,
        wait=True,
    )

    made = agent.post("contexts/", query="What about my wifi password?", subject_id="ann")

    assert "wifi at home" in json.dumps(made["messages"])
    assert canary.CANARY not in json.dumps(made)


def test_a_message_past_the_limits_is_skipped_with_the_reason(agent):
    many = " ".join(f"I like the band Number{n}." for n in range(limits.FACTS_PER_MESSAGE + 5))
    send(agent, "I live in Kazan. " * 2_000, many, wait=True)

    reasons = [decision["reason"] for decision in decisions(agent)]

    assert reasons == ["too_long", *[None] * limits.FACTS_PER_MESSAGE, "too_many"]


def test_a_run_that_fails_while_writing_changes_nothing_and_is_tried_again(
    agent, clock, monkeypatch
):
    send(agent, "I live in Kazan", "I have a cat")
    with monkeypatch.context() as patch:
        patch.setattr(leases, "succeed", lambda *_: 1 / 0)
        run_jobs()

    (failed,) = runs(agent)
    assert (failed["status"], failed["stage"]) == ("failed", "reconcile")
    assert (agent.statements(status="all"), decisions(agent)) == ([], [])

    clock.advance(minutes=1)
    run_jobs()
    assert agent.statements() == ["I have a cat", "I live in Kazan"]


def test_runs_on_one_subject_never_overlap(transactional_db, acme, agent):
    for n in range(4):
        send(agent, "I have a cat", f"I like the band Number{n}", thread=f"t{n}")

    at_once(*[lambda t=t: job.consolidate(acme.id, t.id) for t in Thread.objects.all()])
    run_jobs()

    periods = sorted((run["started_at"], run["finished_at"]) for run in runs(agent))
    assert len(periods) == 4
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(periods))
    assert agent.statements().count("I have a cat") == 1


def test_a_job_waits_for_its_subject_and_for_no_other(agent, clock, monkeypatch):
    monkeypatch.setattr(job, "_PATIENCE", timedelta())
    send(agent, "I live in Kazan")
    send(agent, "I live in Perm", thread="t2", subject="bob")
    begin_elsewhere()

    run_jobs()
    assert (agent.profile(), agent.profile(subject_id="bob")) == ({}, {"home": "Perm"})
    assert agent.get("status/")["jobs"] == {"pending": 1, "failed": 0}

    clock.advance(seconds=runner.LEASE.total_seconds())
    run_jobs()
    assert agent.profile() == {"home": "Kazan"}
    assert [run["error"] for run in runs(agent, status="failed")] == [runner.WORKER_LOST]


def test_a_run_that_was_presumed_dead_writes_nothing(agent, clock, meanwhile):
    send(agent, "I live in Kazan")
    meanwhile(lambda: (clock.advance(minutes=2), begin_elsewhere()))

    pipeline.run_once(Thread.objects.get().id, Trigger.MESSAGES, patience=timedelta())

    assert agent.statements(status="all") == []
    assert [run["status"] for run in runs(agent)] == ["running", "failed"]


def test_facts_follow_a_thread_that_changes_hands_during_a_run(agent, operator, meanwhile):
    thread = send(agent, "I live in Kazan")["thread"]
    meanwhile(lambda: operator.post(f"threads/{thread['id']}/assign/", subject_id="bob"))

    run_jobs()

    assert (agent.profile(), agent.profile(subject_id="bob")) == ({}, {"home": "Kazan"})
    assert [run["subject_id"] for run in runs(agent)] == ["bob"]


def test_facts_follow_a_subject_that_is_merged_during_a_run(agent, operator, meanwhile):
    agent.say("Hello", thread="t2", subject="bob")
    send(agent, "I live in Kazan")
    (ann,) = operator.get("subjects/", subject_id="ann")["results"]
    meanwhile(lambda: operator.post(f"subjects/{ann['id']}/merge/", into="bob"))

    run_jobs()

    assert agent.profile(subject_id="bob") == {"home": "Kazan"}
    assert operator.get("subjects/", subject_id="ann")["results"] == []


@pytest.mark.parametrize(
    "target", [{"subject_id": "ann"}, {"thread_id": "t1"}, {"thread_id": "t1", "message_id": "m1"}]
)
def test_an_erasure_in_the_middle_of_a_run_leaves_nothing(agent, meanwhile, target):
    send(agent, f"I work at {canary.CANARY.title()}")
    meanwhile(lambda: agent.post("erasures/", **target))

    run_jobs()

    assert agent.get("status/")["jobs"] == {"pending": 0, "failed": 0}
    assert (canary.in_tables(), runs(agent, status="running")) == (set(), [])


def test_an_erased_record_leaves_the_log_at_once(agent):
    (memory,) = send(agent, "I live in Kazan. Why?", wait=True)["consolidation"]["memories"]

    agent.post("erasures/", memory_id=memory["id"])

    assert [(d["reason"], d["text"]) for d in decisions(agent)] == [("question", None)]


def test_reading_a_thread_again_changes_nothing(agent, operator):
    said = ["I love fish", "I live in Kazan", "I hate fish", "I moved to Perm yesterday"]
    send(agent, *said, "I have a cat", "I play chess", "I have a dog", wait=True)
    known = {m["statement"]: m for m in agent.get("memories/")["results"]}
    operator.act("correct", known["I have a cat"], statement="I have a lynx")
    operator.act("retract", known["I play chess"])
    operator.post("erasures/", memory_id=known["I have a dog"]["id"])
    before = agent.get("memories/", status="all"), agent.disputes()

    again = agent.post("consolidations/", thread_id="t1", again=True, wait=True)

    assert [run["messages"] for run in again["runs"]] == [6]
    assert (agent.get("memories/", status="all"), agent.disputes()) == before


def test_a_caller_who_waits_gets_the_facts_with_no_worker(agent):
    done = send(agent, "I live in Kazan", "Thanks", wait=True)["consolidation"]

    assert (done["status"], [run["trigger"] for run in done["runs"]]) == ("done", ["inline"])
    assert [memory["value"] for memory in done["memories"]] == ["Kazan"]
    run_jobs()
    assert len(runs(agent)) == 1


def test_a_repeated_request_that_waits_gets_the_same_facts(agent):
    messages = [{"role": "user", "content": "I live in Kazan"}]
    body = {"thread_id": "t1", "subject_id": "ann", "messages": messages, "wait": True}

    first, second = (
        agent.send("POST", "messages/", body, headers={"Idempotency-Key": "k"}) for _ in range(2)
    )

    assert second.headers["Idempotent-Replayed"] == "true"
    assert json.loads(second.content) == json.loads(first.content)
    assert len(first.json()["consolidation"]["memories"]) == 1


def test_a_caller_who_has_waited_long_enough_is_told_that_the_work_is_queued(agent, monkeypatch):
    monkeypatch.setattr(limits, "INLINE_WAIT", timedelta(milliseconds=50))
    agent.say("Hello", thread="t2")
    begin_elsewhere("t2")

    answer = send(agent, "I live in Kazan", wait=True)

    assert answer["consolidation"]["status"] == "pending"
    assert agent.get("status/")["jobs"]["pending"] == 1


def test_waiting_on_a_thread_with_no_subject_says_why_nothing_comes(agent):
    answer = send(agent, "I live in Kazan", subject=None, wait=True)["consolidation"]

    assert (answer["status"], "subject" in answer["detail"]) == ("pending", True)
    assert agent.post("consolidations/", 409, thread_id="t1")["errors"][0]["field"] == "thread_id"


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"thread_id": "missing"}, 404, "thread_id"),
        ({"subject_id": "missing"}, 404, "subject_id"),
        ({"subject_id": "ann", "again": True}, 400, "thread_id"),
        ({"rules_only": True}, 400, "rules_only"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_field(agent, body, status, field):
    agent.say("Hello")

    assert agent.post("consolidations/", status, **body)["errors"][0]["field"] == field


def test_a_bound_key_runs_and_sees_only_its_subject(agent, anns_agent):
    send(agent, "I live in Kazan")
    send(agent, "I live in Perm", thread="t2", subject="bob")

    done = anns_agent.post("consolidations/", wait=True)

    assert [memory["value"] for memory in done["memories"]] == ["Kazan"]
    run_jobs()
    assert [run["subject_id"] for run in runs(anns_agent)] == ["ann"]


def test_the_schedule_takes_up_messages_whose_job_has_failed(agent, clock):
    send(agent, "I live in Kazan")
    Job.objects.update(status="failed", finished_at=clock.now())
    clock.advance(minutes=15)
    runner.tidy()
    run_jobs()
    assert (runs(agent), agent.get("status/")["jobs"]) == ([], {"pending": 0, "failed": 1})

    clock.advance(minutes=20)
    runner.tidy()
    run_jobs()

    assert [run["trigger"] for run in runs(agent)] == ["schedule"]
    assert agent.get("status/")["jobs"] == {"pending": 0, "failed": 0}


def test_a_run_asks_no_more_of_the_database_in_a_long_thread(agent):
    def queries(thread, length):
        send(agent, *["Hello"] * length, thread=thread, subject=thread, wait=True)
        agent.say("I live in Kazan", id="new", thread=thread, subject=thread, consolidate=True)
        id = Thread.objects.get(name=thread).id
        with CaptureQueriesContext(connection) as made:
            pipeline.run_once(id, Trigger.MESSAGES, patience=timedelta())
        assert runs(agent)[0]["messages"] == 1
        return len(made)

    assert queries("short", 1) == queries("long", 300)


def test_old_runs_go_and_their_records_stay(agent, clock):
    tell(agent, "I live in Kazan")
    clock.advance(days=limits.RUN_LIFETIME.days + 1)
    tell(agent, "Hello", id="m2")

    upkeep.delete_old()

    assert (Run.objects.count(), agent.profile()) == (1, {"home": "Kazan"})


def test_an_operator_retries_a_failed_run_from_its_page(acme, agent):
    send(agent, "I live in Kazan")
    leases.fail(failed := begin_elsewhere(), "The model is away.")
    person = with_account(acme, "operator")
    assert "The model is away." in person.read("/consolidation/", show="failed")
    assert "Retry" in person.read(f"/consolidation/{failed.id}/")

    person.submit("/consolidation/run/", thread=failed.thread_id)

    assert "Retry" not in person.read(f"/consolidation/{failed.id}/")
    assert "I live in Kazan" in person.read(f"/consolidation/{runs(agent)[0]['id']}/")
