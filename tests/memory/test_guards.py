"""Ways in which a write could get round a decision, an erasure or a subject's privacy."""

from tests import canary
from tests.cast import run_jobs

SAID = "explicit_user_statement"


def test_a_dispute_is_not_decided_on_words_that_changed_since_they_were_read(agent, operator):
    agent.home("Kazan", evidence_kind=SAID)
    rival = agent.home("Perm")
    (seen,) = agent.disputes()
    agent.act("correct", rival, statement="Lives in Omsk", value="Omsk")

    operator.post(
        f"disputes/{seen['id']}/resolve/", 409, decision="accept", version=seen["version"]
    )


def test_a_newer_message_about_something_else_does_not_overrule_a_correction(agent, operator):
    operator.act("correct", agent.home("Kazan"), statement="Lives in Perm", value="Perm")

    agent.home("Kazan", evidence_kind=SAID, evidence_ref=agent.say("Thanks!"))

    assert agent.profile() == {"home": "Perm"}


def test_a_corrected_fact_does_not_return_in_a_narrower_scope(agent, operator):
    operator.act("correct", agent.home("Kazan"), statement="Lives in Perm", value="Perm")

    assert agent.home("Kazan", scope="app")["outcome"] == "disputed"
    assert agent.profile(scope="app") == {"home": "Perm"}


def test_an_agent_does_not_unpin_what_a_person_decided_on(agent, operator):
    memory = operator.act("confirm", agent.remember("Is allergic to nuts", pinned=True))

    agent.act("correct", memory, 403, pinned=False)


def test_a_late_job_does_not_let_a_weaker_claim_win(agent):
    agent.say("I live in Kazan.", consolidate=True)
    agent.home("Perm", evidence_kind="inferred")

    run_jobs()

    assert agent.profile() == {"home": "Kazan"}
    assert [dispute["challenger"]["value"] for dispute in agent.disputes()] == ["Perm"]


def test_an_erased_fact_is_not_drawn_from_the_same_message_again(agent):
    ref = agent.say("I have asthma and a cat")
    agent.post("erasures/", memory_id=agent.remember("Has asthma", evidence_ref=ref)["id"])

    agent.remember("Has asthma", 410, evidence_ref=ref)
    agent.remember("Has a cat", 201, evidence_ref=ref)


def test_a_write_that_cites_an_erased_message_is_refused_until_its_name_is_used_again(agent):
    ref = agent.say("I have asthma")
    agent.post("erasures/", subject_id="ann")

    agent.post("memories/", 410, statement="Has asthma", evidence_ref=ref)

    agent.remember("Has a cat", 201, evidence_ref=agent.say("I have a cat"))


def test_a_quote_from_a_message_that_came_later_is_erased_with_it(agent):
    cited = {"thread_id": "t1", "message_id": "m1", "quote": canary.CANARY}
    agent.remember("Is Ann's brother", subject_id="bob", evidence=[cited])
    agent.say(canary.CANARY)

    agent.post("erasures/", subject_id="ann")
    run_jobs()

    assert canary.in_tables() == set()


def test_notes_that_came_with_an_erased_message_leave_the_record_that_stays(agent):
    notes = {"metadata": {"said": canary.CANARY}, "external_id": canary.CANARY}
    agent.remember("Has a cat", evidence_ref=agent.say("My cat"), **notes)
    agent.remember("Has a cat", evidence_ref=agent.say("That cat again", id="m2"))

    agent.post("erasures/", thread_id="t1", message_id="m1")
    run_jobs()

    assert (agent.statements(), canary.in_tables()) == (["Has a cat"], set())


def test_a_bound_key_gets_no_hold_on_a_thread_by_citing_it_early(agent, anns_agent):
    memory = anns_agent.remember("Anything", evidence_ref="t1/m1")

    agent.say("Hello", subject=None)

    assert agent.read(memory)["evidence"][0]["verified"] is False


def test_a_fact_from_a_thread_that_has_not_arrived_needs_its_subject(agent):
    cited = [{"thread_id": "t1", "message_id": "m1"}]

    error = agent.post("memories/", 400, statement="Has asthma", evidence=cited)

    assert [e["field"] for e in error["errors"]] == ["subject_id"]


def test_a_search_for_one_subject_quotes_no_other_through_a_shared_record(agent):
    agent.say("I am stuck in the lift")
    cited = [{"thread_id": "t1", "message_id": "m1", "quote": "I am stuck"}]
    agent.remember("The lift is broken", subject_id=None, evidence=cited)

    (hit,) = agent.search("lift", subject_id="bob")

    assert (hit["thread_id"], hit["memory"]["evidence"]) == (None, [])
