"""What a new claim does to what is already known."""

from itertools import permutations

import pytest

from tests.cast import at_once

SAID = "explicit_user_statement"


def periods(api, subject="ann"):
    records = api.get("memories/", subject_id=subject, status="all")["results"]
    return sorted((m["valid_from"][:4], (m["valid_to"] or "")[:4], m["value"]) for m in records)


def test_a_repeat_adds_evidence_and_no_confidence(agent):
    first = agent.remember("Has a cat.", 201, confidence=0.4, evidence_ref=agent.say("Cat!"))
    ref = agent.say("My cat", id="m2")

    again = agent.remember("has a  CAT", 200, confidence=0.9, evidence_ref=ref)

    assert (again["id"], again["outcome"], again["confidence"]) == (first["id"], "repeat", 0.4)
    assert [e["message_id"] for e in again["evidence"]] == ["m1", "m2"]


def test_ten_identical_writes_at_once_make_one_record(transactional_db, agent):
    body = {"statement": "Has a cat", "subject_id": "ann", "evidence_ref": "t/m"}

    answers = at_once(*[lambda: agent.send("POST", "memories/", body)] * 10)

    assert sorted(answer.status_code for answer in answers) == [200] * 9 + [201]
    (memory,) = agent.get("memories/")["results"]
    assert len(memory["evidence"]) == 1


def test_rival_values_written_at_once_leave_one_in_force(transactional_db, agent):
    at_once(*[lambda n=n: agent.home(f"City {n}") for n in range(8)])

    assert len(agent.statements()) == 1
    assert len(agent.statements(status="superseded")) == 7


def test_a_new_value_supersedes_the_old_one(agent):
    kazan = agent.home("Kazan")
    perm = agent.home("Perm")

    old = agent.read(kazan)
    assert (old["status"], old["valid_to"]) == ("superseded", perm["valid_from"])
    assert (old["superseded_by"], perm["supersedes"]) == (perm["id"], kazan["id"])
    assert agent.profile() == {"home": "Perm"}


def test_a_changed_taste_leaves_the_new_one_in_force(agent):
    agent.remember("I love fish", key="likes.fish", value=True)
    agent.remember("I hate fish", key="likes.fish", value=False)

    assert agent.statements() == ["I hate fish"]
    assert agent.profile() == {"likes.fish": False}


def test_facts_with_no_key_leave_each_other_alone(agent):
    for statement in ["Ann works at X", "Ann owns a cat", "Bob left X"]:
        agent.remember(statement)

    assert agent.statements() == ["Ann owns a cat", "Ann works at X", "Bob left X"]


def test_values_line_up_alike_in_any_order_of_arrival(agent):
    moves = [("2019", "Kazan"), ("2020", "Kazan"), ("2021", "Perm"), ("2023", "Kazan")]
    for number, order in enumerate(permutations(moves)):
        for year, city in order:
            agent.home(city, subject_id=f"s{number}", valid_from=f"{year}-01-01")

        assert periods(agent, f"s{number}") == [
            ("2019", "2021", "Kazan"),
            ("2021", "2023", "Perm"),
            ("2023", "", "Kazan"),
        ], order


def test_an_earlier_value_displaces_nothing(agent):
    perm = agent.home("Perm", evidence_kind=SAID)

    assert agent.home("Kazan", valid_from="2019-01-01")["status"] == "superseded"
    assert (agent.read(perm)["version"], agent.disputes()) == (1, [])


def test_times_are_compared_as_instants(agent):
    agent.home("Later", valid_from="2026-03-01T10:00")
    agent.home("Earlier", valid_from="2026-03-01T12:00+03:00")

    assert agent.profile() == {"home": "Later"}


def test_a_tie_goes_to_the_one_said_later(agent):
    late = agent.say("Perm", id="late", at="2024-02-01")
    early = agent.say("Kazan", id="early", at="2024-01-01")

    agent.home("Perm", valid_from="2020-01-01", evidence_ref=late)
    agent.home("Kazan", valid_from="2020-01-01", evidence_ref=early)

    assert agent.statements() == ["Lives in Perm"]


def test_a_fact_that_returns_after_it_ended_is_a_new_period(agent):
    first = agent.remember("Is on holiday")
    agent.act("expire", first)

    second = agent.remember("Is on holiday", 201)

    assert (second["status"], agent.read(first)["status"]) == ("active", "expired")


def test_the_same_event_on_another_day_is_another_event(agent):
    event = {"statement": "Complained about a long answer", "kind": "episodic"}
    agent.post("memories/", 201, valid_from="2026-03-01T09:00", **event)
    agent.post("memories/", 200, valid_from="2026-03-01T17:00", **event)
    agent.post("memories/", 201, valid_from="2026-03-02T09:00", **event)

    assert len(agent.get("memories/")["results"]) == 2


def test_the_same_words_with_a_key_give_the_record_that_key(agent):
    plain = agent.remember("Lives in Kazan")

    assert agent.home("Kazan", 200)["id"] == plain["id"]
    assert agent.profile() == {"home": "Kazan"}


def test_weaker_evidence_opens_a_dispute_and_the_earlier_value_stays(agent):
    kazan = agent.home("Kazan", evidence_kind=SAID)
    perm = agent.home("Perm", evidence_kind="inferred")
    agent.home("Perm", 200, evidence_kind="inferred")

    (dispute,) = agent.disputes()
    assert (dispute["held"]["id"], dispute["challenger"]["id"]) == (kazan["id"], perm["id"])
    held = agent.read(kazan)
    assert (held["status"], perm["status"]) == ("disputed", "disputed")
    assert held["disputes"][0]["rival"]["statement"] == "Lives in Perm"
    entry = agent.get("profile/", subject_id="ann")["values"]["home"]
    assert (entry["value"], entry["disputed"]) == ("Kazan", True)


@pytest.mark.parametrize(
    ("decision", "winner", "loser"),
    [("keep", "Kazan", "retracted"), ("accept", "Perm", "superseded")],
)
def test_a_dispute_is_decided_once(agent, operator, decision, winner, loser):
    agent.home("Kazan", evidence_kind=SAID)
    agent.home("Perm")
    path = f"disputes/{agent.disputes()[0]['id']}/resolve/"

    assert operator.post(path, decision=decision)["status"] == "closed"

    assert agent.statements(status="active") == [f"Lives in {winner}"]
    assert len(agent.statements(status=loser)) == 1
    assert operator.post(path, 409, decision="keep")["code"] == "already_settled"


def test_a_claim_that_was_turned_down_does_not_nag(agent, operator):
    agent.home("Kazan", evidence_kind=SAID)
    agent.home("Perm")
    operator.post(f"disputes/{agent.disputes()[0]['id']}/resolve/", decision="keep")

    assert agent.home("Perm", 200)["outcome"] == "overruled"
    assert agent.disputes() == []


def test_better_evidence_settles_a_dispute_without_a_person(agent):
    agent.home("Kazan", evidence_kind=SAID)
    perm = agent.home("Perm")

    again = agent.home("Perm", evidence_kind=SAID, evidence_ref=agent.say("I live in Perm"))

    assert (again["id"], again["status"], agent.disputes()) == (perm["id"], "active", [])
    assert agent.statements() == ["Lives in Perm"]


def test_a_newer_value_makes_a_dispute_lapse(agent):
    agent.home("Kazan", evidence_kind=SAID)
    agent.home("Perm")

    agent.home("Omsk", evidence_kind=SAID)

    assert (agent.statements(), agent.disputes()) == (["Lives in Omsk"], [])


def test_a_challenger_does_not_win_because_the_held_record_went(agent):
    kazan = agent.home("Kazan", evidence_kind=SAID)
    perm = agent.home("Perm")

    agent.act("retract", kazan)

    assert (agent.read(perm)["status"], agent.statements()) == ("proposed", [])


def test_a_proposal_displaces_nothing_until_it_is_confirmed(agent, operator):
    agent.home("Kazan")
    perm = agent.home("Perm", propose=True)
    assert (perm["status"], agent.profile()) == ("proposed", {"home": "Kazan"})

    assert operator.act("confirm", perm)["status"] == "active"
    assert agent.statements() == ["Lives in Perm"]


def test_a_backdated_value_does_not_swallow_its_own_later_period(agent):
    for year, city in [(2019, "Kazan"), (2021, "Kazan"), (2023, "Perm"), (2020, "Perm")]:
        agent.home(city, valid_from=f"{year}-01-01")

    assert [value for *_, value in periods(agent)] == ["Kazan", "Perm", "Kazan", "Perm"]
    assert agent.profile() == {"home": "Perm"}


def test_a_number_is_the_same_value_however_it_is_written(agent):
    for value in (1e16, 10**16):
        memory = agent.remember("Owes a lot", key="debt", value=value)
    for value in (30, 30.0):
        agent.remember("Is thirty", key="age", value=value)

    assert (memory["outcome"], agent.statements(status="superseded")) == ("repeat", [])
