"""A person's decision stands until a person changes it, or the subject says something newer."""

import pytest

SAID = "explicit_user_statement"


@pytest.fixture(params=[{"key": "home", "value": "Kazan"}, {}], ids=["keyed", "plain"])
def kazan(request):
    """The fields of one fact, with and without a key."""
    return {
        "statement": "Lives in Kazan",
        "subject_id": "ann",
        "evidence_kind": SAID,
    } | request.param


def corrected(operator, memory):
    value = {"value": "Perm"} if memory["key"] else {}
    return operator.act("correct", memory, statement="Lives in Perm", **value)


def test_writing_the_old_value_again_changes_nothing_and_opens_a_dispute(agent, operator, kazan):
    ref = agent.say("I live in Kazan")
    memory = corrected(operator, agent.post("memories/", evidence_ref=ref, **kazan))

    for evidence in [{"evidence_ref": ref}, {}, {"evidence_ref": "nowhere/at-all"}]:
        assert agent.post("memories/", **kazan, **evidence)["outcome"] == "disputed"

    assert agent.statements() == ["Lives in Perm"]
    assert agent.read(memory)["version"] == memory["version"]
    assert [dispute["ground"] for dispute in agent.disputes()] == ["persons_decision"]


@pytest.mark.parametrize("act", ["expire", "retract"])
def test_what_a_person_removed_does_not_come_back(agent, operator, kazan, act):
    operator.act(act, agent.post("memories/", **kazan))

    assert agent.post("memories/", **kazan)["status"] == "proposed"
    assert (agent.statements(), len(agent.disputes())) == ([], 1)


@pytest.mark.parametrize("act", ["correct", "expire", "retract"])
def test_the_subjects_newer_words_overrule_the_decision(agent, operator, kazan, act):
    memory = agent.post("memories/", **kazan)
    corrected(operator, memory) if act == "correct" else operator.act(act, memory)

    agent.post("memories/", evidence_ref=agent.say("I'm back in Kazan"), **kazan)

    assert (agent.statements(), agent.disputes()) == (["Lives in Kazan"], [])


@pytest.mark.parametrize(
    "message",
    [{"role": "assistant"}, {"subject": "bob"}, {"at": "2020-01-01"}],
    ids=["the assistant's", "someone else's", "an older one"],
)
def test_other_messages_do_not_overrule_it(agent, operator, clock, message):
    corrected(operator, agent.home("Kazan", valid_from="2019-01-01"))
    ref = agent.say("Omsk it is", **message)

    agent.home("Omsk", evidence_kind=SAID, evidence_ref=ref, valid_from=clock.now())

    assert (agent.profile(), len(agent.disputes())) == ({"home": "Perm"}, 1)


def test_a_message_dated_in_the_future_does_not_outrank_a_later_decision(agent, operator):
    ref = agent.say("I live in Kazan", at="2999-01-01")
    corrected(operator, agent.home("Kazan", evidence_kind=SAID, evidence_ref=ref))

    agent.home("Kazan", evidence_kind=SAID, evidence_ref=ref)

    assert agent.profile() == {"home": "Perm"}


ACTS = [
    ("correct", {"statement": "Lives in Omsk", "value": "Omsk"}, ["Lives in Omsk"]),
    ("correct", {"valid_to": "2020-01-01"}, []),
    ("supersede", {"statement": "Lives in Omsk", "value": "Omsk"}, ["Lives in Omsk"]),
    ("expire", {}, []),
    ("retract", {}, []),
]


@pytest.mark.parametrize(("act", "body", "if_accepted"), ACTS)
@pytest.mark.parametrize("decision", ["keep", "accept"])
def test_an_agents_act_waits_for_a_person(agent, operator, act, body, if_accepted, decision):
    memory = corrected(operator, agent.home("Kazan", valid_from="2019-01-01"))

    for _ in range(2):
        assert agent.act(act, memory, **body)["outcome"] == "disputed"
    assert agent.statements() == ["Lives in Perm"]
    (dispute,) = agent.disputes()

    operator.post(f"disputes/{dispute['id']}/resolve/", decision=decision)

    assert agent.statements() == (if_accepted if decision == "accept" else ["Lives in Perm"])
    assert agent.disputes() == []


def test_an_agent_cannot_restore_what_a_person_expired(agent, operator):
    memory = operator.act("expire", agent.home("Kazan"))

    assert agent.act("restore", memory)["status"] == "expired"

    operator.post(f"disputes/{agent.disputes()[0]['id']}/resolve/", decision="accept")
    assert agent.statements() == ["Lives in Kazan"]


def test_an_agent_cannot_move_its_own_record_over_a_persons(agent, operator):
    corrected(operator, agent.home("Kazan"))
    own = agent.remember("Likes Omsk")

    agent.act("correct", own, key="home", value="Omsk")

    assert (agent.profile(), len(agent.disputes())) == ({"home": "Perm"}, 1)


def test_confirming_the_held_record_decides_its_dispute(agent, operator):
    kazan = agent.home("Kazan", evidence_kind=SAID)
    agent.home("Perm")

    operator.act("confirm", kazan)

    assert (agent.statements(status="active"), agent.disputes()) == (["Lives in Kazan"], [])


def test_only_an_operator_changes_a_shared_record_that_a_person_wrote(agent, operator):
    shared = agent.remember("Closes at six", subject_id=None)
    operator.act("correct", shared, statement="Closes at five")

    agent.act("expire", shared, 403)
    agent.post("erasures/", 403, memory_id=shared["id"])

    assert operator.act("expire", shared)["status"] == "expired"


def test_a_bound_key_reads_shared_records_and_cannot_write_them(agent, anns_agent):
    shared = agent.remember("Closes at six", subject_id=None)

    anns_agent.act("expire", shared, 403)
    anns_agent.remember("Closes at five", 403, subject_id=None)

    assert anns_agent.post("memories/", statement="Has a cat")["subject_id"] == "ann"


def test_an_agent_cannot_start_its_scheduled_value_early_over_a_persons(clock, agent, operator):
    perm = agent.home("Perm", valid_from="2030-01-01")
    operator.act("confirm", agent.home("Kazan"))

    assert agent.home("Perm")["outcome"] == "disputed"
    assert agent.act("correct", perm, valid_from="2027-01-01")["outcome"] == "disputed"
    assert agent.statements(valid_at="2029-01-01") == ["Lives in Kazan"]


def test_an_agent_cannot_revive_a_called_off_value_over_a_persons(clock, agent, operator):
    perm = agent.act("expire", agent.home("Perm", valid_from="2030-01-01"))
    operator.act("confirm", agent.home("Kazan"))

    assert agent.act("correct", perm, valid_to=None)["outcome"] == "disputed"
    assert agent.statements(valid_at="2031-01-01") == ["Lives in Kazan"]


def test_an_agent_cannot_make_a_persons_record_depend_on_its_own(agent, operator):
    kazan, own = operator.act("confirm", agent.home("Kazan")), agent.remember("Likes rivers")

    assert agent.act("correct", kazan, derived_from=[own["id"]])["outcome"] == "disputed"
    agent.act("retract", own)

    assert agent.profile() == {"home": "Kazan"}


def test_an_agent_cannot_reword_its_challenger_into_what_a_person_retracted(agent, operator):
    operator.act("retract", agent.home("Omsk"))
    agent.home("Kazan", evidence_kind=SAID)

    agent.act("correct", agent.home("Perm"), statement="Lives in Omsk", value="Omsk")

    assert "Lives in Omsk" not in agent.statements()


def test_a_retracted_value_does_not_return_as_the_rival_of_another(agent, operator):
    operator.act("retract", agent.home("Omsk"))
    agent.home("Kazan", evidence_kind=SAID)

    assert agent.home("Omsk")["status"] == "proposed"
    assert agent.statements(status="active") == ["Lives in Kazan"]


def test_the_same_value_cannot_take_over_from_a_persons_record(agent, operator):
    own = agent.act("retract", agent.home("Kazan"))
    decided = operator.act("confirm", agent.home("Kazan", valid_from="2020-01-01"))

    assert agent.act("restore", own)["outcome"] == "disputed"
    assert agent.read(decided)["valid_to"] is None


def test_a_merge_adds_evidence_to_a_persons_record_that_says_the_same(agent, operator):
    decided = operator.act("confirm", agent.home("Kazan"))
    agent.home("Kazan", subject_id="visitor", evidence_ref=agent.say("Kazan", subject="visitor"))
    (visitor,) = agent.get("subjects/", subject_id="visitor")["results"]

    operator.post(f"subjects/{visitor['id']}/merge/", into="ann")

    kept = agent.read(decided)
    assert (kept["status"], kept["evidence_ref"], agent.disputes()) == ("active", "t1/m1", [])


def test_an_agent_cannot_restore_its_proposal_into_force(agent):
    proposal = agent.home("Perm", propose=True, valid_to="2999-01-01")

    assert agent.act("restore", proposal, 409)["code"] == "wrong_status"


def test_accepting_a_correction_keeps_what_a_person_changed_while_it_waited(clock, agent, operator):
    kazan = operator.act("confirm", agent.home("Kazan"))
    agent.act("correct", kazan, statement="Lives in Perm", value="Perm")
    operator.act("expire", kazan, valid_to="2030-01-01")
    operator.act("correct", kazan, pinned=True)

    operator.post(f"disputes/{agent.disputes()[0]['id']}/resolve/", decision="accept")

    now = agent.read(kazan)
    assert (now["value"], now["valid_to"], now["pinned"]) == ("Perm", "2030-01-01T00:00:00Z", True)


def test_two_different_corrections_both_reach_the_person(agent, operator):
    kazan = operator.act("confirm", agent.home("Kazan", valid_from="2019-01-01"))

    for year in (2020, 2021):
        agent.act("correct", kazan, valid_from=f"{year}-01-01")

    assert [d["challenger"]["valid_from"][:4] for d in agent.disputes()] == ["2020", "2021"]
