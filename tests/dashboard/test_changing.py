"""The forms and buttons that change memory, checked by what the agent reads next."""

import re

import pytest

from agents.jobs.models import Job
from tests import canary
from tests.cast import run_jobs
from tests.visitors import with_account


def edit(visitor, act, memory, **form):
    form = {"version": memory["version"], "value": memory["value"] or "", **form}
    return visitor.submit(f"/memories/{memory['id']}/{act}/", **form)


def undo(visitor, response):
    toast = response.content.decode()
    act = re.search(r'name="act" value="(\w+)"', toast)[1]
    items = re.findall(r'name="item" value="([^"]+)"', toast)
    assert visitor.submit("/memories/act/", into="toasts", act=act, item=items).status_code == 200


def test_what_a_person_adds_is_theirs(agent, ann):
    ann.submit("/memories/new/", statement="I am left-handed", subject_id="bob")

    (memory,) = agent.get("memories/")["results"]
    assert (memory["subject_id"], memory["evidence_kind"]) == ("ann", "human_edit")


def test_an_operator_must_say_that_a_memory_is_shared(agent, staff):
    assert staff.submit("/memories/new/", statement="For whom?").status_code == 400
    assert agent.get("memories/")["results"] == []


@pytest.mark.parametrize("act", ["correct", "supersede"])
@pytest.mark.parametrize(
    "typed",
    [{"statement": "Lives in Perm"}, {"statement": "Lives in Kazan", "value": "Perm"}],
    ids=["the statement", "the value"],
)
def test_the_statement_and_the_profiles_value_change_together(agent, ann, act, typed):
    edit(ann, act, agent.home("Kazan"), **typed)

    assert (agent.statements(), agent.profile()) == (["Lives in Perm"], {"home": "Perm"})


def test_a_value_that_cannot_be_worked_out_is_asked_about_once(agent, ann):
    memory = agent.remember("Я живу в Казани", key="home", value="Казань")

    asked = edit(ann, "correct", memory, statement="Я живу в Перми")
    assert "Does this value still fit?" in asked.content.decode()
    assert agent.statements() == ["Я живу в Казани"]

    edit(ann, "correct", memory, statement="Я живу в Перми", value="Пермь", value_checked=1)
    assert agent.profile() == {"home": "Пермь"}


def test_a_number_stays_a_number(agent, ann):
    edit(ann, "supersede", agent.remember("I am 31", key="age", value=31), statement="I am 32")

    assert agent.profile() == {"age": 32}


def test_correcting_the_words_leaves_the_dates_to_the_second(agent, ann):
    memory = agent.remember("Has a kat", valid_from="2020-01-01T10:20:30Z")

    edit(ann, "correct", memory, statement="Has a cat", valid_from="2020-01-01", valid_to="")

    assert agent.read(memory)["valid_from"] == "2020-01-01T10:20:30Z"


def test_after_an_edit_conflict_the_form_keeps_what_was_typed_and_can_be_saved(agent, ann):
    memory = agent.remember("Has a cat")
    agent.act("correct", memory, statement="Has two cats")

    refused = edit(ann, "correct", memory, statement="Has a dog")

    page = refused.content.decode()
    assert refused.status_code == 409
    assert "Has two cats" in page
    assert "Has a dog</textarea>" in page
    version = re.search(r'name="version" value="(\d+)"', page)[1]
    edit(ann, "correct", memory, statement="Has a dog", version=version)
    assert agent.statements() == ["Has a dog"]


@pytest.mark.parametrize("act", ["expire", "retract", "correct", "supersede"])
def test_undo_gives_the_agent_back_what_it_read_before(agent, ann, act):
    memory = agent.home("Kazan")
    has_form = act in ("correct", "supersede")
    done = edit(ann, act, memory, statement="Lives in Perm") if has_form else ann.act(act, memory)
    assert agent.profile() != {"home": "Kazan"}

    undo(ann, done)

    assert (agent.statements(), agent.profile()) == (["Lives in Kazan"], {"home": "Kazan"})


def test_rejecting_a_proposal_offers_no_undo_that_would_accept_it(agent, ann):
    assert b"Undo" not in ann.act("retract", agent.remember("Skis", propose=True)).content


def test_a_bulk_act_does_what_it_can_and_says_what_it_could_not(agent, staff):
    memories = [agent.remember(f"Fact {n}") for n in range(3)]
    agent.act("correct", memories[1], statement="Changed meanwhile")

    done = staff.act("expire", *memories)

    assert "Done for 2 of 3. This has changed since it was read." in done.content.decode()
    assert agent.statements() == ["Changed meanwhile"]
    undo(staff, done)
    assert len(agent.statements()) == 3


def test_without_javascript_an_act_leads_to_the_memory(agent, ann):
    memory = agent.remember("Has a cat")

    page = ann.post("/memories/act/", {"act": "pin", "item": f"{memory['id']}:1"}, follow=True)

    assert page.redirect_chain == [(f"/memories/{memory['id']}/", 302)]
    assert "Pinned." in page.content.decode()


def test_the_retry_button_runs_a_failed_job_again(agent, staff):
    agent.say("My name is Ann.", consolidate=True)
    Job.objects.update(status="failed", finished_at="2026-01-01T00:00Z")
    retry = re.search(r'hx-post="(/jobs/[^"]+)"', staff.read("/"))[1]

    staff.submit(retry, into="toasts")
    run_jobs()

    assert agent.profile() == {"name": "Ann"}


def test_a_preview_erases_nothing(agent, ann):
    memory = agent.remember("Has a cat")

    assert "Has a cat" in ann.read(f"/erase/memory/{memory['id']}/")
    assert agent.statements() == ["Has a cat"]


def test_what_was_typed_into_any_form_is_gone_after_a_member_erases_everything(acme, agent):
    word = canary.CANARY
    member = with_account(acme, "member", subject=word, email=f"{word}@example.com")
    staff = with_account(acme, "admin")
    member.post("/account/", {"name": word, "email": member.email})
    member.post("/signin/", {"email": member.email, "password": word})
    member.post("/memories/new/", {"statement": word, "key": word, "value": word, "scope": word})
    (memory,) = agent.get("memories/")["results"]
    edit(member, "supersede", memory, statement=f"{word} 2", value=f"{word} 2")
    edit(staff, "correct", agent.read(memory), statement=f"{word} 3", value=f"{word} 3")
    member.read("/me/", q=word)
    staff.post("/settings/keys/new/", {"name": word, "role": "agent", "subject_id": word})
    invitation = {"email": f"2{word}@example.com", "role": "member", "subject_id": word}
    staff.post("/settings/people/invite/", invitation)
    agent.say("Hello", subject=None)
    thread = agent.get("threads/")["results"][0]["id"]
    staff.post(f"/threads/{thread}/assign/", {"subject_id": word})
    held_in = {place.partition(".")[0] for place in canary.in_tables()}
    assert held_in >= {"access_user", "access_key", "access_link", "memory_version"}

    subject = agent.get("subjects/")["results"][0]["id"]
    receipt = member.post(f"/erase/subject/{subject}/", follow=True).content.decode()
    assert "already hidden" in receipt
    run_jobs()

    assert canary.in_tables() == set()
    assert "gone from the database" in member.read("/erased/")
    assert not member.is_signed_in
