"""A change takes effect however it arrives: late, after approval, or about half a sentence."""

import pytest

from agents.access.models import Workspace
from tests import canary
from tests.cast import run_jobs
from tests.consolidation.telling import tell, tell_all

BOTH = "I work as a nurse at Initech"


def of_key(api, key):
    return api.get("memories/", key=key, status="all")["results"][0]


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "backwards"])
@pytest.mark.parametrize(
    "said", [("I love fish", "I hate fish"), ("I live in Kazan", "I no longer live in Kazan")]
)
def test_of_two_opposites_that_waited_for_approval_the_later_holds(agent, operator, said, order):
    Workspace.objects.update(needs_approval=["explicit_user_statement"])
    tell_all(agent, *said)
    newest_first = agent.get("memories/", status="proposed")["results"]

    for memory in newest_first[::-order]:
        operator.act("confirm", memory)

    assert (agent.statements(), agent.disputes()) == ([said[1]], [])


def test_an_ending_that_arrives_before_its_profile_value_still_ends_it(agent):
    tell(agent, "I no longer live in Kazan", at="2026-02-01")

    tell(agent, "I live in Kazan", thread="imported", at="2026-01-01")

    assert (agent.profile(), agent.statements()) == ({}, ["I no longer live in Kazan"])


@pytest.mark.parametrize("last", ["I love fish", "I really love fish"])
def test_a_repeat_in_other_words_keeps_its_date_when_changes_arrive_late(agent, last):
    said = {1: "I love fish", 3: "I really love fish", 5: last, 2: "I hate fish", 4: "I hate fish"}

    for month, text in said.items():
        tell(agent, text, thread=f"t{month}", at=f"2026-{month:02}-01")

    assert agent.statements() == [last]


def test_a_late_fact_is_ended_by_an_opposite_that_has_replaced_another(agent):
    for month, text in {1: "I no longer like fish", 3: "I love fish", 2: "I hate fish"}.items():
        tell(agent, text, thread=f"t{month}", at=f"2026-{month:02}-01")

    assert agent.statements() == ["I love fish"]


def test_leaving_an_employer_is_about_the_employer_and_not_the_role_said_with_it(agent):
    tell_all(agent, BOTH, "I left Initech")

    assert of_key(agent, "role")["status"] == "active"
    assert of_key(agent, "employer")["status"] in ("disputed", "superseded")


def test_erasing_one_record_of_a_sentence_erases_the_other(agent):
    tell(agent, f"I work as a nurse at {canary.CANARY.title()}. I love fish")
    assert set(agent.profile()) == {"role", "employer"}

    agent.post("erasures/", memory_id=of_key(agent, "employer")["id"])
    run_jobs()

    assert agent.statements(status="all") == ["I love fish"]


@pytest.mark.parametrize("act", ["retract", "correct"])
def test_a_sentence_that_was_wrong_leaves_recall_until_its_other_half_is_said_again(
    agent, operator, act
):
    tell(agent, BOTH, at="2026-01-01")
    body = {"statement": "I work at Globex", "value": "Globex"} if act == "correct" else {}

    operator.act(act, of_key(agent, "employer"), **body)
    tell(agent, BOTH, thread="imported", at="2026-01-01")
    assert BOTH not in agent.statements()
    assert of_key(agent, "role")["review_reason"] == "source_changed"

    tell(agent, "I am a nurse", id="m2")
    assert (agent.profile()["role"], BOTH in agent.statements()) == ("nurse", False)


def test_an_agents_own_records_with_one_statement_stay_apart(agent, operator):
    agent.say(BOTH)
    for key, value in {"role": "nurse", "employer": "Initech"}.items():
        agent.remember(BOTH, key=key, value=value, evidence_ref="t1/m1")

    operator.act("retract", of_key(agent, "employer"))
    agent.post("erasures/", memory_id=of_key(agent, "employer")["id"])

    assert agent.profile() == {"role": "nurse"}
