"""API keys, review links and the audit log."""

import re

import pytest
from django.core.management import CommandError

from agents.access.tidy import delete_expired
from tests import canary
from tests.access.commands import command
from tests.cast import Api
from tests.visitors import Visitor, with_account


def review(api, subject="ann", **body):
    link = api.post("review-links/", subject_id=subject, **body)
    visitor = Visitor()
    visitor.open_link(link["url"])
    return visitor, link


def test_createkey_makes_the_workspace_and_prints_only_the_key(db):
    printed = command("createkey", "--workspace", "new", "--role", "agent", "--subject", "ann")

    assert re.fullmatch(r"ma_[\w-]{43}\n", printed)
    headers = {"Authorization": f"Bearer {printed.strip()}"}
    subjects = Visitor().get("/api/v1/subjects/", headers=headers).json()["results"]
    assert [subject["subject_id"] for subject in subjects] == ["ann"]


def test_createkey_says_why_only_an_agent_is_bound(db):
    with pytest.raises(CommandError, match="Only an agent's key"):
        command("createkey", "--workspace", "new", "--role", "admin", "--subject", "ann")


def test_no_secret_is_stored_readable_even_for_a_replay(admin):
    once = {"Idempotency-Key": "k"}
    key = admin.send("POST", "keys/", {"role": "agent"}, headers=once).json()
    link = admin.post("review-links/", subject_id="ann")["url"].split("/")[-2]

    assert admin.send("POST", "keys/", {"role": "agent"}, headers=once).json() == key
    assert canary.in_tables(key["key"]["hint"].lower()) == {"access_key.hint"}
    for secret in (key["secret"], link):
        assert canary.in_tables(secret.lower()) == set()


def test_a_revoked_key_stops_at_once_and_so_does_the_visit_that_it_opened(acme, admin):
    issuer = Api(acme, "agent", may_issue_review_links=True)
    ann, _ = review(issuer)
    assert ann.is_signed_in

    admin.post(f"keys/{issuer.key.id}/revoke/")

    assert issuer.get("status/", 401)["detail"] == "This key was revoked."
    assert not ann.is_signed_in


def test_a_bound_key_issues_review_links_for_its_own_subject_only(acme):
    issuer = Api(acme, "agent", subject="ann", may_issue_review_links=True)

    issuer.post("review-links/", 403, subject_id="bob")
    issuer.post("review-links/", 201)


def test_a_review_link_works_once_and_expires(operator, clock):
    ann, used = review(operator)
    unused = operator.post("review-links/", subject_id="ann", lifetime_seconds=60)
    assert Visitor().open_link(used["url"]).status_code == 410
    assert ann.get(used["url"]).url == "/me/"

    clock.advance(minutes=2)
    assert Visitor().open_link(unused["url"]).status_code == 410
    assert ann.is_signed_in

    clock.advance(hours=12)
    assert not ann.is_signed_in


def test_tidying_keeps_a_visit_that_is_still_going_on(operator, clock):
    ann, _ = review(operator, lifetime_seconds=60)
    clock.advance(hours=11)

    delete_expired()

    assert ann.is_signed_in


def test_an_operator_who_tries_a_review_link_is_only_the_member_until_they_leave(acme, operator):
    person = with_account(acme, "operator")
    url = operator.post("review-links/", subject_id="ann")["url"]
    assert "data-submit-on-load" not in person.read(url)

    person.open_link(url)
    assert person.get("/audit/").status_code == 403

    person.post("/signout/")
    assert person.get("/audit/").status_code == 200


def test_the_audit_log_names_the_issuer_beside_what_was_done_through_a_link(agent, operator):
    memory = agent.remember("Has a cat")
    ann, link = review(operator)

    ann.act("expire", memory)

    (entry,) = operator.get("audit/", action="memory.expire", subject_id="ann")["results"]
    assert entry["target_id"] == memory["id"]
    assert entry["issuer"] == {"type": "key", "id": str(operator.key.id)}
    assert entry["actor"] == {"type": "link", "id": link["id"]}


def test_the_audit_log_holds_no_content(agent, operator):
    word = canary.CANARY
    ref = agent.say(word, subject=word, thread=word, id=word)
    operator.act("correct", agent.remember(word, subject_id=word, evidence_ref=ref), statement="x")

    assert len(operator.get("audit/", action="memory")["results"]) == 2
    assert not [place for place in canary.in_tables() if "audit" in place]
