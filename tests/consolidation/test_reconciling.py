"""Facts with no key: repeats merge, changes supersede, doubts go to a person."""

import random

import pytest

from agents.memory import likeness
from agents.memory.vocabulary import Relation
from tests import canary
from tests.cast import run_jobs
from tests.consolidation.telling import decisions, send, tell, tell_all
from tests.memory.seeds import seeds
from tests.visitors import through_review_link

UNSURE = ["I have two children", "I have three children"]


@pytest.fixture
def judged(monkeypatch):
    """Sets what any two different statements are to each other, to reach the rarer paths."""

    def judge(relation):
        judges = [lambda earlier, later: Relation.SAME if earlier == later else relation]
        monkeypatch.setattr(likeness, "judges", judges)

    return judge


@pytest.fixture
def doubt(agent, judged):
    judged(Relation.UNSURE)
    tell_all(agent, *UNSURE)
    (dispute,) = agent.disputes()
    return dispute


def facts(api, **query):
    return api.statements(kind="semantic", **query)


def the(api, statement):
    return next(
        m for m in api.get("memories/", status="all")["results"] if m["statement"] == statement
    )


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "backwards"])
@pytest.mark.parametrize(
    "said",
    [
        ("I love fish", "I hate fish"),
        ("I smoke", "I no longer smoke"),
        ("Я люблю рыбу", "Я больше не люблю рыбу"),
    ],
)
def test_the_later_of_two_opposites_is_in_force_and_the_earlier_is_history(agent, said, order):
    for year, text in list(enumerate(said, start=2024))[::order]:
        tell(agent, text, thread=f"t{year}", at=f"{year}-01-01")

    assert (facts(agent), facts(agent, status="superseded")) == ([said[1]], [said[0]])


def test_compatible_facts_all_stay(agent):
    said = ["I have a cat", "I have a dog", "I like coffee", "I like tea"]

    tell_all(agent, *said)

    assert facts(agent, status="active") == said


def test_facts_about_different_people_all_stay(agent):
    said = ["Ann owns a cat", "Ann works at Initech", "Bob left Initech"]

    for statement in said:
        agent.remember(statement, compare=True)

    assert facts(agent, status="active") == said


def test_an_agents_write_ends_its_plain_opposite_and_no_more_unless_it_asks(agent, judged):
    agent.remember("Loves fish")
    assert agent.remember("Hates fish")["supersedes"] == the(agent, "Loves fish")["id"]

    judged(Relation.REPLACES)
    agent.remember("Hates bony fish")
    assert facts(agent) == ["Hates bony fish", "Hates fish"]


def test_an_agents_opposite_of_what_the_person_said_is_a_dispute(agent):
    tell(agent, "I love fish")

    assert agent.remember("Hates fish")["outcome"] == "disputed"
    assert [dispute["ground"] for dispute in agent.disputes()] == ["weaker_evidence"]


def test_a_fact_that_returns_is_a_new_period(agent):
    tell_all(agent, "I love fish", "I hate fish", "I love fish")

    assert facts(agent) == ["I love fish"]
    assert facts(agent, status="superseded") == ["I hate fish", "I love fish"]


def test_retracting_the_change_brings_the_old_fact_back(agent, operator):
    tell_all(agent, "I love fish", "I hate fish")

    operator.act("retract", the(agent, "I hate fish"))

    assert facts(agent) == ["I love fish"]


def test_an_ending_with_a_vague_date_still_ends_what_was_said_before_it(agent):
    tell(agent, "I work at Initech", at="2026-01-25")

    tell(agent, "I left Initech last month", id="m2", at="2026-02-10")

    assert agent.profile() == {}


def test_having_left_a_place_ends_that_home_and_no_other(agent):
    tell_all(agent, "I live in Kazan", "I no longer live in Kazan")
    assert agent.profile() == {}

    tell(agent, "I live in Perm", thread="next", at="2026-04-01")
    tell(agent, "I no longer live in Kazan", thread="again", at="2026-05-01")

    assert agent.profile() == {"home": "Perm"}


def test_a_move_that_is_told_late_is_not_ended_by_having_left(agent):
    tell_all(agent, "I live in Kazan", "I no longer live in Kazan")

    tell(agent, "I moved to Perm yesterday", thread="late", at="2026-02-01T00:05")

    assert agent.profile() == {"home": "Perm"}


def test_an_ending_moves_with_its_key_when_subjects_merge(agent, operator):
    tell_all(agent, "I live in Kazan", "I no longer live in Kazan")
    agent.say("Hello", thread="bobs", subject="bob")
    (ann,) = operator.get("subjects/", subject_id="ann")["results"]

    operator.post(f"subjects/{ann['id']}/merge/", into="bob")

    assert agent.profile(subject_id="bob") == {}


def test_a_profile_value_replaces_a_fact_that_had_no_key(agent):
    old = agent.remember("Lives in Kazan", valid_from="2024-01-01")

    tell(agent, "I live in Perm")

    assert (agent.read(old)["status"], agent.profile()) == ("superseded", {"home": "Perm"})


def test_a_repeat_in_other_words_adds_evidence(agent, judged):
    judged(Relation.SAME)

    tell_all(agent, "I love fish", "I adore fish")

    (memory,) = agent.get("memories/", status="all")["results"]
    assert [row["quote"] for row in memory["evidence"]] == ["I love fish", "I adore fish"]
    assert decisions(agent)[0]["outcome"] == "repeat"


def test_a_record_whose_first_message_is_erased_takes_the_words_of_its_repeat(agent, judged):
    judged(Relation.SAME)
    tell_all(agent, f"I love {canary.CANARY} fish", "I adore fish", "I enjoy fish")

    for thread, left in (("t1", "I enjoy fish"), ("t3", "I adore fish")):
        agent.post("erasures/", thread_id=thread)
        run_jobs()
        assert facts(agent, status="all") == [left]
    assert canary.in_tables() == set()


@pytest.mark.parametrize("act", ["correct", "expire", "retract"])
def test_a_decision_stands_against_an_old_message_in_other_words(agent, operator, act):
    tell(agent, "I love fish", at="2024-01-01")
    body = {"statement": "I love figs"} if act == "correct" else {}
    operator.act(act, the(agent, "I love fish"), **body)
    decided = facts(agent)

    tell(agent, "I really love fish", thread="imported", at="2024-02-01")

    assert (facts(agent), agent.disputes()) == (decided, [])


def test_a_doubt_keeps_both_in_force_as_rivals(agent, doubt):
    assert (doubt["ground"], doubt["challenger"]["statement"]) == ("unsure", UNSURE[1])
    assert facts(agent, status="disputed") == sorted(UNSURE)


@pytest.mark.parametrize(
    ("decision", "left"), [("keep", UNSURE[:1]), ("accept", UNSURE[1:]), ("both", sorted(UNSURE))]
)
def test_a_person_settles_a_doubt_for_good(agent, operator, doubt, decision, left):
    operator.post(f"disputes/{doubt['id']}/resolve/", decision=decision)

    agent.post("consolidations/", thread_id="t2", again=True, wait=True)

    assert (facts(agent, status="active"), agent.disputes()) == (left, [])


def test_keeping_both_can_be_undone(acme, agent, operator, doubt):
    person = through_review_link(acme, "ann")
    assert "Both are true" in person.read("/review/")
    person.submit(f"/disputes/{doubt['id']}/resolve/", decision="both", version=doubt["version"])

    person.act("undo", the(agent, UNSURE[0]))

    operator.post(f"disputes/{agent.disputes()[0]['id']}/resolve/", decision="accept")
    assert facts(agent) == UNSURE[1:]


def test_two_values_of_one_key_cannot_both_be_kept(agent, operator):
    tell(agent, "I live in Kazan")
    agent.home("Perm")

    operator.post(f"disputes/{agent.disputes()[0]['id']}/resolve/", 409, decision="both")


def test_a_doubt_about_a_confirmed_fact_is_not_lost(agent, operator, judged):
    judged(Relation.UNSURE)
    tell(agent, UNSURE[0], at="2024-01-01")
    operator.act("confirm", the(agent, UNSURE[0]))

    tell(agent, UNSURE[1], id="m2")

    assert [dispute["challenger"]["statement"] for dispute in agent.disputes()] == UNSURE[1:]


@pytest.mark.parametrize("then", ["accept", "both", "retract", "erase"])
def test_a_fact_that_a_profile_value_puts_in_doubt_goes_to_a_person(agent, operator, judged, then):
    judged(Relation.UNSURE)
    tell_all(agent, "I love steak", "I am vegan")
    (dispute,) = agent.disputes()
    assert (dispute["cause"]["statement"], agent.profile()) == ("I am vegan", {"diet": "vegan"})

    if then == "retract":
        operator.act("retract", dispute["cause"])
    elif then == "erase":
        operator.post("erasures/", memory_id=dispute["cause"]["id"])
    else:
        operator.post(f"disputes/{dispute['id']}/resolve/", decision=then)

    status = "expired" if then == "accept" else "active"
    assert (the(agent, "I love steak")["status"], agent.disputes()) == (status, [])


def test_saying_an_ageing_fact_again_puts_off_its_review(agent):
    tell(agent, "I live in Kazan", at="2024-01-01")
    tell(agent, "I live in Kazan", id="m2", at="2025-03-01")

    assert the(agent, "I live in Kazan")["review_after"].startswith("2026-03-01")


@pytest.mark.parametrize("seed", seeds(4))
def test_what_was_said_last_of_each_thing_holds_whatever_the_order_of_arrival(agent, seed):
    chance = random.Random(seed)
    things = ["fish", "jazz", "chess"]
    said = [f"I {chance.choice(['love', 'hate'])} {chance.choice(things)}" for _ in range(8)]

    for day, text in chance.sample(list(enumerate(said, start=1)), len(said)):
        messages = [{"role": "user", "content": text, "created_at": f"2026-01-{day:02}"}]
        agent.post("messages/", thread_id=f"t{day}", subject_id="ann", messages=messages, wait=True)

    last = {text.split()[-1]: text for text in said}
    assert facts(agent) == sorted(last.values())


def test_opposites_in_one_request_end_with_the_later(agent):
    send(agent, "I love fish", "I hate fish", wait=True)

    assert facts(agent) == ["I hate fish"]


@pytest.mark.parametrize("move", ["I moved to Perm last week", "Месяц назад я переехала в Пермь"])
def test_a_recent_move_is_one_event_that_replaces_the_home_stated_a_moment_before(agent, move):
    tell(agent, "I live in Kazan")

    tell(agent, move, id="m2")

    (memory,) = agent.get("memories/")["results"]
    assert (memory["statement"], memory["kind"], memory["key"]) == (move, "episodic", "home")


def test_moves_line_up_by_their_dates_and_not_by_when_they_were_told(agent):
    tell(agent, "I moved to Perm in June", at="2026-09-01")

    tell(agent, "I moved to Kazan in March", id="m2", at="2026-09-02")

    assert agent.profile() == {"home": "Perm"}


def test_a_new_employer_leaves_the_occupation_that_was_said_with_the_old_one(agent):
    tell_all(agent, "I work as a nurse at Initech", "I now work at Globex")

    assert (agent.profile(), agent.disputes()) == ({"role": "nurse", "employer": "Globex"}, [])


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "backwards"])
def test_an_event_ends_a_fact(agent, order):
    said = [("2025-01-01", "I have a Honda"), ("2026-01-01", "I sold my Honda yesterday")]
    for at, text in said[::order]:
        tell(agent, text, thread=at, at=at)

    assert agent.statements() == ["I sold my Honda yesterday"]


def test_a_person_can_say_that_the_home_from_a_move_has_changed(acme, agent):
    tell(agent, "I moved to Perm yesterday")

    assert "It changed" in through_review_link(acme, "ann").read("/me/")
