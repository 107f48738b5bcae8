"""Lists take other ways through the database as they grow, and must show the same."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.dashboard import inbox
from agents.dashboard.views import erasure
from tests.visitors import with_account


@pytest.mark.parametrize("matches", [2, 7], ids=["rare", "common"])
def test_words_find_the_same_whether_they_are_rare_or_common(agent, staff, matches):
    for n in range(matches):
        agent.remember(f"Brews coffees, pot {n}", subject_id=f"person {n}")
        agent.say("I brew coffee", thread=f"said-{n}")
    agent.remember("Drinks tea")
    agent.say("I drink tea", thread="other")
    agent.say("Hello", thread="coffee-break")

    for words in ("pot coffee", "offe"):
        found = [memory["statement"] for memory in agent.get("memories/", q=words)["results"]]
        assert found == [f"Brews coffees, pot {n}" for n in reversed(range(matches))]
    page = staff.read("/threads/", q="coffee")
    listed = dict.fromkeys(re.findall(r"said-\d|coffee-break|>other<", page))
    assert list(listed) == ["coffee-break", *(f"said-{n}" for n in reversed(range(matches)))]


def test_the_buttons_of_each_card_act_on_its_own_record(agent, operator, ann):
    memories = [agent.remember(f"Owns {thing}") for thing in ("a kite", "a sled", "a drum")]
    memories[1] = operator.act("correct", memories[1], statement="Owns a sleigh")
    memories[2] = operator.act("correct", memories[2], pinned=True)

    cards = re.findall(r'<article class="memory".*?</article>', ann.read("/me/"), re.DOTALL)

    assert len(cards) == len(memories)
    for memory in memories:
        (card,) = (card for card in cards if memory["statement"] in card)
        assert set(re.findall(r"[0-9a-f-]{36}", card)) == {memory["id"]}
        items = set(re.findall(r'name="item" value="(.*?)"', card))
        assert items == {f"{memory['id']}:{memory['version']}"}
        assert ("Unpin" in card) == memory["pinned"]


def test_the_inbox_shows_the_oldest_of_all_its_queues(agent, operator, clock, monkeypatch):
    monkeypatch.setattr(inbox, "SHOWN", 3)
    agent.remember("Lives in Kazan", key="home", evidence_ref=agent.say("Kazan", id="first"))
    clock.advance(days=1)
    agent.remember("Works at Acme", key="employer")
    clock.advance(days=30)
    # The first to be recorded is then the last to be due.
    agent.remember("Lives in Kazan", key="home", evidence_ref=agent.say("Kazan", id="again"))
    agent.remember("Plays chess", review_after=(timezone.now() + timedelta(days=2)).isoformat())
    clock.advance(days=3)
    agent.remember("May like jazz", propose=True)
    clock.advance(days=400)

    items = inbox.oldest_items(operator.actor, inbox.queues(operator.actor))

    statements = [item.content.record.statement for item in items]
    assert statements == ["Plays chess", "May like jazz", "Works at Acme"]


def test_a_large_workspace_is_counted_in_part_before_it_is_erased(acme, agent, monkeypatch):
    monkeypatch.setattr(erasure, "_COUNTED", 2)
    for n in range(4):
        agent.remember(f"Fact {n}")

    page = with_account(acme, "admin").read("/settings/danger/erase/")

    assert "<dt>Memories</dt><dd>2+</dd>" in page
    assert "<dt>Subjects</dt><dd>1</dd>" in page


def test_the_sidebar_counts_the_inbox_up_to_its_cap(agent, operator, monkeypatch):
    monkeypatch.setattr(inbox, "BADGE_CAP", 3)
    counts = []
    for n in range(4):
        agent.remember(f"May like jazz {n}", subject_id=f"person {n}", propose=True)
        counts.append(inbox.badge_count(operator.actor))

    assert counts == [1, 2, 3, 3]


@pytest.mark.parametrize("matches", [2, 7], ids=["rare", "common"])
def test_what_was_known_is_the_same_whether_few_or_many_match(agent, clock, matches):
    before = timezone.now().isoformat()
    clock.advance(days=1)
    notes = [agent.remember(f"Step {n}", kind="procedural") for n in range(matches)]
    agent.remember("Drinks tea")
    clock.advance(days=1)
    then = timezone.now().isoformat()
    clock.advance(days=1)
    agent.act("retract", notes[0])
    agent.remember("A later step", kind="procedural")

    def known(at):
        found = agent.get("memories/", known_at=at, kind="procedural")["results"]
        return [memory["statement"] for memory in found]

    assert known(then) == [f"Step {n}" for n in reversed(range(matches))]
    assert known(before) == []
