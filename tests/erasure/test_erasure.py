"""What an erasure takes, what it leaves, and when."""

import pytest

from agents.erasure import erase
from agents.jobs import runner
from agents.jobs.models import Job
from agents.memory.models import Record
from agents.threads.models import Message
from tests import canary
from tests.cast import at_once, run_jobs

SAID = "explicit_user_statement"


@pytest.fixture
def kazan(agent):
    """A record, its message, and a bystander of each kind."""
    agent.say("Bob lives in Omsk", thread="bobs", subject="bob")
    agent.home("Omsk", subject_id="bob")
    return agent.home("Kazan", evidence_ref=agent.say("I live in Kazan"))


@pytest.fixture(params=["memory", "message", "thread", "subject"])
def target(request, kazan):
    return {
        "memory": {"memory_id": kazan["id"]},
        "message": {"thread_id": "t1", "message_id": "m1"},
        "thread": {"thread_id": "t1"},
        "subject": {"subject_id": "ann"},
    }[request.param]


def many_messages(count, thread="t1"):
    messages = [{"role": "user", "content": f"Line {n}"} for n in range(count)]
    return {"thread_id": thread, "subject_id": "ann", "consolidate": False, "messages": messages}


def test_a_preview_changes_nothing_and_counts_what_the_receipt_will(agent, kazan, target):
    before = agent.read(kazan)

    preview = agent.post("erasures/", 200, dry_run=True, **target)

    assert (preview["id"], preview["status"], preview["counts"]["memories"]) == (None, "preview", 1)
    assert (agent.read(kazan), agent.get("erasures/")["results"]) == (before, [])
    assert len(agent.search("Kazan")) == 2
    assert agent.post("erasures/", 202, **target)["counts"] == preview["counts"]


def test_it_is_hidden_at_once_and_gone_when_the_job_ends(clock, agent, kazan, target):
    earlier = clock.now()

    receipt = agent.post("erasures/", 202, **target)

    assert receipt["status"] == "pending"
    assert (agent.search("Kazan"), agent.profile()) == ([], {})
    assert agent.statements(status="all") == agent.statements(known_at=earlier) == []
    run_jobs()
    assert agent.get(f"erasures/{receipt['id']}/")["status"] == "done"
    assert [record.value for record in Record.with_hidden.all()] == ["Omsk"]
    assert len(agent.search("Omsk", subject_id="bob")) == 2


def test_an_erased_id_answers_410_to_those_who_knew_it(acme, agent, outsider, kazan, target):
    path = f"memories/{kazan['id']}/"
    agent.post("erasures/", **target)

    for _ in ("while hidden", "when gone"):
        assert agent.get(path, 410)["code"] == "erased"
        agent.get(f"{path}history/", 410)
        agent.post(f"{path}restore/", 410, version=1)
        agent.post("erasures/", 410, memory_id=kazan["id"])
        outsider.get(path, 404)
        run_jobs()


def test_nobody_erases_what_they_cannot_change(reader, outsider, kazan, target):
    reader.post("erasures/", 403, **target)
    outsider.post("erasures/", 404, **target)

    assert reader.statements() == ["Lives in Kazan"]


@pytest.mark.parametrize(
    "body", [{}, {"message_id": "m1"}, {"thread_id": "t1", "subject_id": "ann"}]
)
def test_a_target_that_is_not_one_of_the_four_is_refused(agent, kazan, body):
    assert "Give one of" in agent.post("erasures/", 400, **body)["detail"]


def test_what_an_erased_record_had_superseded_goes_to_review(agent, operator):
    omsk, kazan = agent.home("Omsk"), agent.home("Kazan")

    agent.post("erasures/", memory_id=agent.home("Perm")["id"])

    waiting = agent.read(kazan)
    assert (waiting["status"], waiting["review_reason"]) == ("proposed", "successor_erased")
    assert (agent.profile(), agent.read(omsk)["status"]) == ({}, "superseded")
    operator.act("confirm", kazan)
    assert agent.profile() == {"home": "Kazan"}


def test_a_record_with_other_evidence_loses_only_the_quote(agent):
    for id, text in [("m1", "I live in Kazan"), ("m2", "Kazan is my home")]:
        agent.say(text, id=id)
        cited = {"thread_id": "t1", "message_id": id, "quote": text}
        memory = agent.home("Kazan", evidence=[cited])

    counts = agent.post("erasures/", thread_id="t1", message_id="m1")["counts"]

    left = agent.read(memory)
    assert (counts["memories"], counts["quotes"]) == (0, 1)
    assert (left["status"], left["version"]) == ("active", 1)
    assert [row["quote"] for row in left["evidence"]] == ["Kazan is my home"]


def test_a_persons_correction_outlives_the_message_and_the_old_words_do_not(agent, operator, kazan):
    operator.act("correct", kazan, statement="Lives in Perm", value="Perm")

    agent.post("erasures/", thread_id="t1")

    history = agent.get(f"memories/{kazan['id']}/history/")["results"]
    assert [(v["statement"], v["redacted"]) for v in history] == [
        ("", True),
        ("Lives in Perm", False),
    ]
    assert agent.profile() == {"home": "Perm"}


def test_erasing_a_record_leaves_the_value_that_replaced_it(agent, operator, kazan):
    operator.act("confirm", kazan)
    agent.act("correct", kazan, statement="Lives in Perm", value="Perm")
    agent.home("Perm", evidence_kind=SAID, evidence_ref=agent.say("I live in Perm", id="m2"))

    agent.post("erasures/", memory_id=kazan["id"])

    assert agent.profile() == {"home": "Perm"}


@pytest.mark.parametrize(("side", "left"), [("held", "proposed"), ("challenger", "active")])
def test_erasing_either_side_ends_a_dispute(agent, side, left):
    sides = {"held": agent.home("Kazan", evidence_kind=SAID), "challenger": agent.home("Perm")}

    agent.post("erasures/", memory_id=sides.pop(side)["id"])

    assert (agent.read(*sides.values())["status"], agent.disputes()) == (left, [])


@pytest.mark.parametrize("names", [{"thread_id": "t1"}, {"subject_id": "ann"}])
def test_an_erased_name_can_be_used_again_even_before_the_job_has_run(agent, kazan, names):
    agent.post("erasures/", **names)

    agent.home("Perm", evidence_ref=agent.say("I live in Perm"))
    run_jobs()

    assert [m["content"] for m in agent.get("messages/", thread_id="t1")["results"]] == [
        "I live in Perm"
    ]
    assert agent.statements(status="all") == ["Lives in Perm"]


def test_a_run_that_goes_on_does_not_bring_an_erased_conversation_back(agent, kazan):
    agent.post("erasures/", thread_id="t1")
    run_jobs()
    history = [
        {"id": "m1", "role": "user", "content": "I live in Kazan"},
        {"id": "m2", "role": "user", "content": "Thanks"},
    ]

    sent = agent.post("messages/", thread_id="t1", subject_id="ann", messages=history)
    run_jobs()

    assert [message["outcome"] for message in sent["messages"]] == ["erased", "stored"]
    assert agent.search("Kazan") == []


def test_a_key_that_erased_its_subject_can_read_the_receipt_and_nothing_else(anns_agent, kazan):
    receipt = anns_agent.post("erasures/", subject_id="ann")
    run_jobs()

    assert anns_agent.get(f"erasures/{receipt['id']}/")["status"] == "done"
    anns_agent.get("memories/", 401)


def test_a_large_erasure_goes_in_batches_and_is_done_only_after_the_last(agent):
    agent.post("messages/", **many_messages(erase.BATCH + 10))
    receipt = agent.post("erasures/", subject_id="ann")

    runner.run(Job.objects.get(kind=erase.JOB).id)

    assert Message.with_hidden.count() == 10
    assert agent.get(f"erasures/{receipt['id']}/")["status"] == "pending"
    run_jobs()
    assert Message.with_hidden.count() == 0
    assert agent.get(f"erasures/{receipt['id']}/")["status"] == "done"


def test_done_means_gone_even_if_an_earlier_erasure_has_not_run(agent, kazan):
    agent.post("erasures/", thread_id="t1")
    receipt = agent.post("erasures/", subject_id="ann")

    runner.run(Job.objects.get(target_id=receipt["id"]).id)

    assert agent.get(f"erasures/{receipt['id']}/")["status"] == "done"
    assert canary.in_tables("kazan") == set()


def test_an_erasure_that_races_writes_and_jobs_leaves_no_part_of_the_old_subject(
    transactional_db, agent
):
    for n in range(6):
        about = {"subject_id": f"s{n}"}
        ref = agent.say("I live in Kazan", thread=f"t{n}", subject=f"s{n}", consolidate=True)
        memory = agent.remember("Likes Kazan", evidence_ref=ref, **about)
        correction = {"version": 1, "statement": "Loves Kazan"}
        derived = {"statement": "Knows Kazan", "derived_from": [memory["id"]], **about}
        requests = [
            ("POST", "erasures/", about),
            ("PATCH", f"memories/{memory['id']}/", correction),
            ("POST", "memories/", derived),
            ("POST", "messages/", many_messages(2, f"t{n}") | about),
        ]

        *answers, _ = at_once(*[lambda r=r: agent.send(*r) for r in requests], run_jobs)

        assert [answer.status_code for answer in answers if answer.status_code >= 500] == []
    at_once(run_jobs, run_jobs)
    assert agent.get("status/")["jobs"] == {"pending": 0, "failed": 0}
    assert canary.in_tables("kazan") == set()
