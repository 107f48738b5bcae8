"""A doubt is one question, and only a person's answer makes a claim false."""

import pytest

from agents.access.models import Workspace
from agents.core import limits
from agents.memory import likeness
from agents.memory.vocabulary import Relation
from tests.consolidation.telling import tell, tell_all
from tests.contexts.chats import ask, items
from tests.visitors import through_review_link

CAT, JAZZ, CHESS = "I have a cat", "I love jazz", "I love chess"


@pytest.fixture(autouse=True)
def all_doubts_the_cat(monkeypatch):
    judge = likeness.judges[0]

    def doubting(earlier, later):
        return Relation.UNSURE if earlier == CAT != later else judge(earlier, later)

    monkeypatch.setattr(likeness, "judges", [doubting])


def the(api, statement):
    found = api.get("memories/", status="all")["results"]
    return next(memory for memory in found if memory["statement"] == statement)


def decide(operator, decision):
    """The latest dispute."""
    operator.post(f"disputes/{operator.disputes()[-1]['id']}/resolve/", decision=decision)


@pytest.mark.parametrize("confirmed", [False, True])
@pytest.mark.parametrize("loss", ["accept", "supersede", "expire", "retract", "erase"])
def test_a_doubter_is_in_force_once_the_held_record_loses_to_something_else(
    agent, operator, loss, confirmed
):
    tell(agent, CAT, at="2026-01-01")
    if confirmed:
        operator.act("confirm", the(agent, CAT))
    tell(agent, JAZZ, id="m2")

    if loss == "accept":
        tell(agent, CHESS, id="m3")
        decide(operator, "accept")
    elif loss == "erase":
        operator.post("erasures/", memory_id=the(agent, CAT)["id"])
    else:
        operator.act(loss, the(agent, CAT), **{"statement": CHESS} if loss == "supersede" else {})

    left = [CHESS, JAZZ] if loss in ("accept", "supersede") else [JAZZ]
    assert (agent.statements(status="active"), agent.disputes()) == (left, [])


def test_a_doubter_that_needs_approval_still_waits_for_it(agent, operator):
    tell(agent, CAT, at="2026-01-01")
    Workspace.objects.update(needs_approval=["explicit_user_statement"])
    tell(agent, JAZZ, id="m2")

    operator.act("expire", the(agent, CAT))

    assert (agent.statements(status="proposed"), agent.disputes()) == ([JAZZ], [])


def test_doubters_that_oppose_each_other_go_to_a_person_until_that_is_undone(acme, agent, operator):
    tell_all(agent, CAT, JAZZ, "I hate jazz")
    person = through_review_link(acme, "ann")
    last = agent.disputes()[-1]

    person.submit(f"/disputes/{last['id']}/resolve/", decision="accept", version=last["version"])
    (dispute,) = agent.disputes()
    assert (dispute["held"]["statement"], dispute["cause"]["statement"]) == (JAZZ, "I hate jazz")

    person.act("undo", the(agent, CAT))
    assert [dispute["held"]["statement"] for dispute in agent.disputes()] == [CAT, CAT]
    operator.act("confirm", the(agent, JAZZ))
    assert the(agent, CAT)["superseded_by"] == the(agent, JAZZ)["id"]


@pytest.mark.parametrize(("decision", "status"), [("accept", "expired"), ("both", "active")])
def test_one_message_raises_one_question_about_one_record(agent, operator, decision, status):
    tell_all(agent, CAT, f"{JAZZ}. {CHESS}")
    assert len(agent.disputes()) == 1

    decide(operator, decision)

    assert the(agent, CAT)["status"] == status
    assert len(set(agent.statements(status="active")) - {CAT}) == 2


def test_a_fact_in_doubt_is_shown_with_what_put_it_in_doubt(acme, agent):
    tell_all(agent, CAT, "I am vegan")

    (found,) = [item for item in items(ask(agent, "My cat?"), "recalled") if item["text"] == CAT]
    assert [rival["text"] for rival in found["rivals"]] == ["I am vegan"]
    (dispute,) = agent.search("cat")[0]["memory"]["disputes"]
    assert dispute["rival"]["statement"] == "I am vegan"
    page = through_review_link(acme, "ann").read(f"/memories/{the(agent, CAT)['id']}/")
    assert "stays in use either way" in page
    assert [f'data-key="{key}"' in page for key in "123"] == [True, True, False]


def test_a_fact_that_comes_back_beside_an_opposite_goes_to_a_person(agent, operator):
    tell_all(agent, "I love fish", "I hate fish", "I no longer like fish")

    operator.act("retract", the(agent, "I hate fish"))

    assert "I love fish" not in agent.statements(status="active")


def test_a_return_home_ends_having_left_it(agent):
    kazan = "I live in Kazan"

    tell_all(agent, kazan, "I live in Perm", "I no longer live in Kazan", kazan)

    assert (agent.statements(), agent.disputes()) == ([kazan], [])


def test_only_the_latest_records_with_a_shared_word_are_ranked(agent, monkeypatch):
    monkeypatch.setattr(limits, "FACTS_RANKED", 2)
    for statement in ("Loves fish", "Loves jazz", "Sells fish", "Cooks fish"):
        agent.remember(statement)

    assert agent.remember("Hates jazz")["supersedes"] == the(agent, "Loves jazz")["id"]
    assert agent.remember("Hates fish")["supersedes"] is None
