"""The acts on a record, and the two clocks."""

import pytest

from tests.cast import at_once


def test_correcting_the_text_keeps_everything_else(agent, operator):
    ref = agent.say("I have a kat")
    before = agent.remember("Has a kat", metadata={"a": 1}, evidence_ref=ref, scope="home")

    after = operator.act("correct", before, statement="Has a cat")

    kept = ["id", "metadata", "evidence", "evidence_ref", "subject_id", "scope", "created_at"]
    assert {name: after[name] for name in kept} == {name: before[name] for name in kept}
    assert (after["version"], after["evidence_kind"]) == (2, "human_edit")
    history = agent.get(f"memories/{before['id']}/history/")["results"]
    assert [(v["act"], v["statement"]) for v in history] == [
        ("create", "Has a kat"),
        ("correct", "Has a cat"),
    ]


def test_an_agent_may_reword_a_statement_but_a_new_value_is_its_own_claim(agent):
    memory = agent.home("Kazan", evidence_kind="explicit_user_statement")

    assert agent.act("correct", memory, statement="Is based in Kazan")["outcome"] == "changed"
    assert agent.act("correct", memory, value="Perm")["outcome"] == "disputed"
    assert agent.profile() == {"home": "Kazan"}


def test_pinning_is_not_a_correction(agent, operator):
    pinned = operator.act("correct", agent.remember("Has a cat"), pinned=True)

    assert (pinned["pinned"], pinned["decided_at"]) == (True, None)
    assert pinned["evidence_kind"] == "agent_claim"


@pytest.mark.parametrize("act", ["correct", "confirm", "supersede", "expire", "retract", "restore"])
def test_a_stale_version_is_refused(agent, operator, act):
    memory = agent.remember("Has a cat")
    agent.act("correct", memory, statement="Has two cats")
    body = {"statement": "Has a dog"} if act in ("correct", "supersede") else {}

    assert operator.act(act, memory, 409, version=1, **body)["code"] == "stale_version"


def test_of_two_corrections_at_once_one_wins(transactional_db, agent):
    path = f"memories/{agent.remember('Has a cat')['id']}/"

    answers = at_once(
        *[
            lambda n=n: agent.send("PATCH", path, {"version": 1, "statement": f"{n}"})
            for n in (1, 2)
        ]
    )

    assert sorted(answer.status_code for answer in answers) == [200, 409]


def test_confirming_moves_the_review_date_on(clock, agent, operator):
    memory = agent.remember("Has a cat", review_after="2026-01-01")

    assert operator.act("confirm", memory)["review_after"].startswith("2027-06-01")


def test_a_date_takes_effect_on_read(clock, agent):
    kazan = agent.home("Kazan")
    cat = agent.act("expire", agent.remember("Has a cat"), valid_to="2026-06-20")
    perm = agent.act("supersede", kazan, statement="Lives in Perm", valid_from="2026-07-01")
    assert (perm["status"], agent.statements()) == ("scheduled", ["Has a cat", "Lives in Kazan"])

    clock.advance(days=31)

    assert agent.statements() == ["Lives in Perm"]
    assert [agent.read(m)["status"] for m in (kazan, cat)] == ["superseded", "expired"]


def test_calling_off_a_scheduled_value_lets_the_old_one_go_on(clock, agent):
    agent.home("Kazan")
    perm = agent.home("Perm", valid_from="2026-07-01")

    assert agent.act("expire", perm)["status"] == "expired"

    clock.advance(days=60)
    assert agent.statements() == ["Lives in Kazan"]


def test_retracting_lets_the_predecessor_hold_up_to_the_next_value(agent):
    first = agent.remember("Junior", valid_from="2019-01-01")
    second = agent.act("supersede", first, statement="Middle", valid_from="2021-01-01")
    agent.act("supersede", second, statement="Senior", valid_from="2023-01-01")

    agent.act("retract", second)

    assert agent.statements(valid_at="2022-01-01") == ["Junior"]
    assert agent.statements() == ["Senior"]

    agent.act("restore", second)
    assert agent.statements(valid_at="2022-01-01") == ["Middle"]


def test_expiring_a_value_does_not_bring_back_the_one_before(agent):
    agent.home("Kazan")

    agent.act("expire", agent.home("Perm"))

    assert agent.statements() == []


def test_restoring_gives_back_the_end_that_the_record_had(clock, agent):
    memory = agent.remember("Is on holiday", valid_to="2026-06-20")
    agent.act("expire", memory)

    restored = agent.act("restore", memory)

    assert (restored["status"], restored["valid_to"]) == ("active", "2026-06-20T00:00:00Z")


def test_a_restored_record_is_reconciled_like_a_new_write(agent):
    weak = agent.act("retract", agent.home("Perm", valid_from="2021-01-01"))
    agent.home("Kazan", valid_from="2019-01-01", evidence_kind="tool_result")

    assert agent.act("restore", weak)["outcome"] == "disputed"
    assert agent.profile() == {"home": "Kazan"}


@pytest.mark.parametrize(
    ("first", "then"),
    [("expire", "expire"), ("expire", "confirm"), ("retract", "retract"), ("confirm", "restore")],
)
def test_an_act_that_makes_no_sense_says_why(agent, operator, first, then):
    memory = agent.remember("Has a cat")
    operator.act(first, memory)

    assert operator.act(then, memory, 409)["code"] == "wrong_status"


def test_a_successor_cannot_start_before_its_predecessor_or_change_its_key(agent):
    kazan = agent.home("Kazan", valid_from="2020-01-01")

    for bad in [{"valid_from": "2019-01-01"}, {"key": "city"}]:
        error = agent.act("supersede", kazan, 400, statement="Lives in Perm", **bad)
        assert [e["field"] for e in error["errors"]] == list(bad)


def test_known_at_shows_what_was_believed_and_valid_at_what_held(clock, agent, operator):
    kazan = agent.home("Kazan", valid_from="2019-01-01")
    first_belief = clock.now()
    operator.act("correct", kazan, statement="Lives in Omsk", value="Omsk")
    operator.act("supersede", kazan, statement="Lives in Perm", valid_from="2024-01-01")

    assert agent.statements(known_at=first_belief) == ["Lives in Kazan"]
    assert agent.statements(known_at=first_belief, valid_at="2025-01-01") == ["Lives in Kazan"]
    assert agent.statements(valid_at="2023-12-31T23:59:59") == ["Lives in Omsk"]
    assert agent.statements(valid_at="2024-01-01") == ["Lives in Perm"]
    assert agent.statements(known_at="2020-01-01") == []


@pytest.mark.parametrize(
    ("act", "body"),
    [
        ("correct", {"statement": "Has a dog"}),
        ("supersede", {"statement": "Has a dog"}),
        ("expire", {}),
        ("retract", {}),
    ],
)
def test_what_was_derived_from_a_changed_record_leaves_recall(agent, operator, act, body):
    source = agent.remember("Has a cat")
    derived = agent.remember("Likes animals", derived_from=[{"id": source["id"], "version": 1}])
    further = agent.remember("Would like the zoo", derived_from=[derived["id"]])

    agent.act(act, source, **body)

    assert [agent.read(m)["status"] for m in (derived, further)] == ["proposed", "proposed"]
    assert agent.search("animals") == []
    assert operator.act("confirm", derived)["status"] == "active"


def test_a_derived_record_returns_when_it_is_rebuilt(agent):
    source = agent.remember("Has a cat")
    agent.remember("Likes animals", derived_from=[source["id"]])
    agent.act("correct", source, statement="Has two cats")

    agent.remember("Likes animals", 409, derived_from=[{"id": source["id"], "version": 1}])
    rebuilt = agent.remember("Likes animals", 200, derived_from=[source["id"]])

    assert rebuilt["status"] == "active"
    assert rebuilt["derived_from"] == [{"id": source["id"], "version": 2}]


def test_confirming_or_pinning_a_source_leaves_what_was_derived_alone(agent, operator):
    source = agent.remember("Has a cat")
    derived = agent.remember("Likes animals", derived_from=[source["id"]])

    operator.act("confirm", source)
    operator.act("correct", source, pinned=True)

    assert agent.read(derived)["status"] == "active"


def test_merging_subjects_reconciles_their_memories(agent, operator):
    agent.home("Kazan", valid_from="2019-01-01", evidence_kind="tool_result")
    agent.remember("Has a cat")
    agent.remember("Is thirty", key="age", value=30, valid_from="2020-01-01")
    agent.say("Hello", subject="visitor")
    agent.home("Perm", subject_id="visitor")
    agent.remember("Has a cat", subject_id="visitor")
    agent.remember("Is thirty-six", subject_id="visitor", key="age", value=36)
    (visitor,) = agent.get("subjects/", subject_id="visitor")["results"]

    operator.post(f"subjects/{visitor['id']}/merge/", into="ann")

    assert agent.profile() == {"home": "Kazan", "age": 36}
    assert agent.statements(status="active") == ["Has a cat", "Is thirty-six"]
    assert [dispute["challenger"]["value"] for dispute in agent.disputes()] == ["Perm"]
    assert [thread["subject_id"] for thread in agent.get("threads/")["results"]] == ["ann"]
    assert agent.get("subjects/", subject_id="visitor")["results"] == []
