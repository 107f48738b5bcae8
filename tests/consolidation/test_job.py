"""The job that turns new messages into records."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from agents.consolidation import job
from agents.threads.models import Thread
from tests import canary
from tests.cast import at_once, run_jobs
from tests.consolidation.telling import tell
from tests.running import eventually


def test_a_self_description_becomes_a_record_with_its_quote(agent):
    tell(agent, "Hi! I live in Kazan. What is the weather?", at="2024-03-03T09:00", scope="trips")

    (memory,) = agent.get("memories/", subject_id="ann")["results"]

    (evidence,) = memory["evidence"]
    assert (evidence["ref"], evidence["quote"], evidence["verified"]) == (
        "t1/m1",
        "I live in Kazan",
        True,
    )
    assert (memory["evidence_kind"], memory["scope"]) == ("explicit_user_statement", "trips")
    assert memory["valid_from"] == "2024-03-03T09:00:00Z"


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "backwards"])
def test_a_later_home_is_in_force_and_the_earlier_one_is_history(agent, order):
    for year, text in [(2020, "I live in Kazan"), (2024, "I now live in Perm")][::order]:
        tell(agent, text, thread=f"t{year}", at=f"{year}-01-01")

    assert agent.profile() == {"home": "Perm"}
    assert agent.statements(status="superseded") == ["I live in Kazan"]


def test_yesterday_counts_from_when_it_was_said(agent):
    tell(agent, "I moved to Perm yesterday", at="2023-05-08T10:00")

    assert agent.get("memories/")["results"][0]["valid_from"].startswith("2023-05-07")


def test_a_move_yesterday_follows_what_was_said_yesterday_evening(agent):
    tell(agent, "I live in Kazan", at="2023-01-01")
    tell(agent, "I live in Kazan", id="m2", at="2023-05-07T18:00")

    tell(agent, "I moved to Perm yesterday", id="m3", at="2023-05-08T10:00")

    assert agent.profile() == {"home": "Perm"}


def test_recalled_context_that_is_fed_back_adds_nothing(agent):
    tell(agent, "I live in Kazan")
    before = agent.get("memories/", status="all")

    for n in range(10):
        role = ["system", "assistant", "tool", "developer"][n % 4]
        tell(agent, "I live in Kazan. My name is Claire.", id=f"echo{n}", role=role)

    assert agent.get("memories/", status="all") == before


def test_a_message_sent_without_consolidation_is_found_and_never_read(agent):
    agent.say("I live in Kazan", consolidate=False)

    tell(agent, "Hello", id="m2")

    assert (agent.statements(), agent.search("Kazan")[0]["text"]) == ([], "I live in Kazan")


@pytest.mark.parametrize("act", ["correct", "expire", "retract"])
def test_a_decision_stands_when_the_conversation_is_imported_again(agent, operator, act):
    tell(agent, "I live in Kazan", at="2024-01-01")
    body = {"statement": "I live in Perm", "value": "Perm"} if act == "correct" else {}
    operator.act(act, agent.get("memories/")["results"][0], **body)
    decided = agent.profile()

    for thread in ("t1", "imported again"):
        tell(agent, "I live in Kazan", at="2024-01-01", thread=thread)

    assert (agent.profile(), agent.disputes()) == (decided, [])
    assert [hit for hit in agent.search("Kazan") if not hit["outdated"]] == []


def test_a_newer_message_overrules_a_correction(agent, operator):
    operator.act("correct", agent.home("Omsk"), statement="Lives in Perm", value="Perm")

    tell(agent, "Я живу в Казани")

    assert agent.profile() == {"home": "Казань"}


def test_an_erased_record_is_not_drawn_again_from_its_message(agent):
    ref = agent.say("I live in Kazan", consolidate=True)
    agent.post("erasures/", memory_id=agent.home("Kazan", evidence_ref=ref)["id"])

    run_jobs()

    assert agent.statements(status="all") == []


def test_a_long_conversation_is_read_to_its_end(agent):
    texts = ["Hello"] * 120 + ["I live in Kazan"]
    messages = [{"role": "user", "content": text} for text in texts]

    agent.post("messages/", thread_id="t1", subject_id="ann", messages=messages)
    run_jobs()

    assert agent.profile() == {"home": "Kazan"}


def test_two_workers_on_one_thread_make_one_record(transactional_db, acme, agent):
    agent.say("I live in Kazan", consolidate=True)
    thread = Thread.objects.get()

    at_once(*[lambda: job.consolidate(acme.id, thread.id)] * 3)

    (memory,) = agent.get("memories/", status="all")["results"]
    assert (memory["version"], len(memory["evidence"])) == (1, 1)


def test_a_message_erased_after_the_job_has_read_it_leaves_nothing(transactional_db, agent):
    def job_waits_for_a_lock():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            return cursor.fetchone()

    agent.say("I live in Kazan", consolidate=True)

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        agent.post("erasures/", thread_id="t1", message_id="m1")
        # Until this commits, the job still sees the message.
        worker = pool.submit(at_once, run_jobs)
        eventually(job_waits_for_a_lock)
    worker.result()
    run_jobs()

    assert agent.get("status/")["jobs"] == {"pending": 0, "failed": 0}
    assert canary.in_tables("kazan") == set()
