"""The forms and buttons that change memory, checked by what the agent reads next."""

import re
from itertools import product
from urllib.parse import quote

import pytest

from agents.core import limits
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


@pytest.mark.parametrize(
    ("old", "value", "new", "expected"),
    [
        ("I live in Kazan", "Kazan", "I live in Perm, not Kazan", "Perm"),
        ("I live in Kazan", "Kazan", "I live in Berlin now", "Berlin"),
        ("Я живу в Казани", "Казань", "Я живу в Самаре", "Самара"),
    ],
)
def test_the_value_is_read_from_a_new_self_description(agent, ann, old, value, new, expected):
    edit(ann, "correct", agent.remember(old, key="city", value=value), statement=new)

    assert agent.profile() == {"city": expected}


@pytest.mark.parametrize("typed", ["Does not live in Kazan", "Lives in Perm for now"])
def test_a_value_that_cannot_be_worked_out_is_asked_about_once(agent, ann, typed):
    memory = agent.home("Kazan")

    assert "if it no longer fits" in edit(ann, "correct", memory, statement=typed).content.decode()
    assert agent.statements() == ["Lives in Kazan"]

    edit(ann, "correct", memory, statement=typed, value_checked=1)
    assert agent.statements() == [typed]


def test_a_home_that_a_person_adds_replaces_the_one_in_the_profile(agent, ann):
    agent.home("Madrid")

    ann.submit("/memories/new/", statement="I live in Rome")

    assert (agent.profile(), agent.statements()) == ({"home": "Rome"}, ["I live in Rome"])


def test_a_number_stays_a_number(agent, ann):
    edit(ann, "supersede", agent.remember("I am 31", key="age", value=31), statement="I am 32")

    assert agent.profile() == {"age": 32}


def test_correcting_the_words_leaves_the_dates_to_the_second(agent, ann):
    memory = agent.remember("Has a kat", valid_from="2020-01-01T10:20:30Z")

    edit(ann, "correct", memory, statement="Has a cat", valid_from="2020-01-01", valid_to="")

    assert agent.read(memory)["valid_from"] == "2020-01-01T10:20:30Z"


def test_dates_beyond_what_can_be_typed_do_not_block_a_correction(agent, ann):
    dates = {"valid_from": "0800-01-01", "valid_to": "9998-12-31"}
    memory = agent.remember("Has a kat", **dates)
    assert 'value="0800-01-01"' in ann.read(f"/memories/{memory['id']}/correct/")

    typed = edit(ann, "correct", memory, statement="Has a cat", valid_to="9999-12-31")
    edit(ann, "correct", memory, statement="Has a cat", **dates)

    assert (typed.status_code, agent.statements()) == (400, ["Has a cat"])


def test_a_line_break_in_a_statement_is_one_character_as_in_the_box(agent, ann):
    lines = ["Step"] * (limits.STATEMENT_CHARS // 5)

    edit(ann, "correct", agent.remember("Steps"), statement="\r\n".join(lines))

    assert agent.statements() == ["\n".join(lines)]


@pytest.mark.parametrize(
    "value", ["1 Main Street\nKazan", "x" * (limits.STATEMENT_CHARS + 1)], ids=["lines", "long"]
)
def test_a_value_that_was_not_touched_survives_a_correction(agent, ann, value):
    memory = agent.remember("Her adress", key="address", value=value)
    page = ann.read(f"/memories/{memory['id']}/correct/")
    # A browser drops the line breaks of an input, and sends a textarea's as CR LF.
    sent = value.replace("\n", "\r\n" if '<textarea name="value"' in page else "")

    edit(ann, "correct", memory, statement="Her address", value=sent, value_checked=1)

    assert (agent.statements(), agent.profile()) == (["Her address"], {"address": value})


@pytest.mark.parametrize(("offered", "stored"), [("ann ", "ann "), ("", "ann")])
def test_spaces_are_trimmed_off_a_typed_subject_but_not_off_the_one_offered(
    agent, staff, offered, stored
):
    path = f"/memories/new/?subject={quote(offered)}"

    staff.submit(path, statement="Has a cat", subject_id="ann ")

    assert [memory["subject_id"] for memory in agent.get("memories/")["results"]] == [stored]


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


def beliefs(agent):
    """All that an agent can read of the records, apart from version numbers."""
    names = ["statement", "status", "value", "evidence_kind", "decided_at", "valid_to", "pinned"]
    records = agent.get("memories/", status="all")["results"]
    return {m["id"]: [*(m[name] for name in names), len(m["disputes"])] for m in records}


@pytest.mark.parametrize(
    ("act", "which"),
    [
        *product(["confirm", "retract", "correct"], ["held", "rival", "proposal"]),
        *[("expire", "held"), ("expire", "rival"), ("supersede", "held"), ("pin", "held")],
    ],
)
def test_undo_puts_back_everything_that_an_act_changed(agent, ann, act, which):
    agent.home("Omsk", valid_from="2019-01-01")
    records = {"held": agent.home("Kazan", evidence_kind="tool_result")}
    records |= {"rival": agent.home("Tver"), "proposal": agent.home("Ufa", propose=True)}
    agent.remember("Speaks Tatar", derived_from=[records["held"]["id"]])
    memory, before = agent.read(records[which]), beliefs(agent)
    has_form = act in ("correct", "supersede")
    done = edit(ann, act, memory, statement="Lives in Perm") if has_form else ann.act(act, memory)
    assert beliefs(agent) != before

    undo(ann, done)

    after = beliefs(agent)
    assert {id: after[id] for id in before} == before
    assert all(after[id][1] == "retracted" for id in after.keys() - before.keys())


@pytest.mark.parametrize("decision", ["keep", "accept"])
def test_undo_opens_a_decided_dispute_again(agent, ann, decision):
    agent.home("Kazan", evidence_kind="tool_result")
    agent.home("Perm")
    before, (dispute,) = beliefs(agent), agent.disputes()
    path = f"/disputes/{dispute['id']}/resolve/"

    undo(ann, ann.submit(path, into="toasts", decision=decision, version=dispute["version"]))

    assert (beliefs(agent), len(agent.disputes())) == (before, 1)


def test_nobody_undoes_another_persons_act_or_one_that_was_built_on(agent, ann, staff):
    source = agent.remember("Has a cat")
    derived = agent.remember("Likes animals", derived_from=[source["id"]])
    ann.act("expire", source)

    assert staff.act("undo", agent.read(source)).status_code == 409
    staff.act("confirm", agent.read(derived))
    assert ann.act("undo", agent.read(source)).status_code == 409


def test_restoring_a_selection_leaves_end_dates_that_are_still_ahead(agent, staff):
    holiday = agent.remember("Is on holiday", valid_to="2999-01-01")
    expired = agent.act("expire", agent.remember("Has a cat"))

    staff.act("restore", holiday, expired)

    assert agent.statements() == ["Has a cat", "Is on holiday"]
    assert agent.read(holiday)["valid_to"] == holiday["valid_to"]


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


@pytest.mark.parametrize("path", ["/", "/health/"])
def test_a_failed_job_of_another_release_is_shown_and_can_be_retried(agent, staff, path):
    agent.say("My name is Ann.", consolidate=True)
    Job.objects.update(kind="newer", status="failed", finished_at="2026-01-01T00:00Z")
    retry = re.search(r'hx-post="(/jobs/[^"]+)"', staff.read(path))[1]

    staff.submit(retry, into="toasts")

    assert Job.objects.filter(status="queued").count() == 1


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


def test_a_procedure_that_changed_keeps_its_steps(agent, ann):
    steps = {"preconditions": "CI is green", "pitfalls": ["Fridays"]}
    memory = agent.remember("Deploy by hand", kind="procedural", **steps)

    typed = {"preconditions": "CI is green", "pitfalls": "Fridays\r\nHolidays"}
    edit(ann, "supersede", memory, statement="Deploy by script", **typed)

    (new,) = agent.get("memories/")["results"]
    assert (new["preconditions"], new["pitfalls"]) == ("CI is green", ["Fridays", "Holidays"])


def test_a_form_opened_as_one_person_is_not_carried_out_as_another(agent, operator, staff):
    staff.handler.enforce_csrf_checks = True
    token = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', staff.read("/memories/new/"))[1]
    link = operator.post("review-links/", subject_id="ann")["url"]
    staff.open_link(link, csrfmiddlewaretoken=token)

    form = {"statement": "Bob owes money", "subject_id": "bob", "csrfmiddlewaretoken": token}

    assert staff.post("/memories/new/", form).status_code == 403
    assert agent.get("memories/")["results"] == []


def test_what_was_never_true_is_not_said_to_hold_from_a_date(agent, ann):
    memory = agent.home("Kazan")
    path = f"/memories/{memory['id']}/"
    assert "at no time" not in ann.read(path)

    ann.act("retract", memory)

    assert "at no time" in ann.read(path)
