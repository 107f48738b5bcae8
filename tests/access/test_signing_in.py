"""Passwords, sign-in links, invitations and resets."""

import re

import pytest
from django.core.management import CommandError

from agents.access.models import User
from agents.access.workspaces import ensure_workspace
from tests.access.commands import command
from tests.cast import Api, at_once
from tests.visitors import PASSWORD, Visitor, with_account


def sign_in(email, password=PASSWORD, *, path="/signin/", **request):
    return Visitor().post(path, {"email": email, "password": password}, **request)


def person_id(admin, email):
    return next(p["id"] for p in admin.get("people/")["results"] if p["email"] == email)


def test_the_first_link_makes_an_owner_with_no_password(db):
    url = command("signin")

    owner = Visitor()
    owner.open_link(url.strip())

    assert re.fullmatch(r"http://\S+\n", url)
    assert "Connect an agent" in owner.read("/")
    assert not User.objects.get().has_usable_password()


def test_the_first_address_claims_the_owners_account_and_a_second_is_an_error(db):
    command("signin", "Me@example.com")

    assert User.objects.get(is_owner=True).email == "me@example.com"
    with pytest.raises(CommandError, match="No account has the address"):
        command("signin", "typo@example.com")


def test_a_link_works_once_and_looking_at_it_does_not_spend_it(db):
    url = command("signin").strip()
    assert Visitor().get(url).status_code == 200

    assert [Visitor().open_link(url).status_code for _ in range(2)] == [302, 410]


def test_of_two_who_open_a_link_at_once_one_gets_in(transactional_db):
    url = command("signin").strip()

    answers = at_once(*[lambda: Visitor().open_link(url)] * 2)

    assert sorted(answer.status_code for answer in answers) == [302, 410]


def test_a_sign_in_link_expires(db, clock):
    url = command("signin").strip()
    clock.advance(minutes=61)

    assert Visitor().open_link(url).status_code == 410


def test_a_password_signs_in_and_returns_only_to_a_page_of_ours(acme):
    email = with_account(acme, "reader").email

    assert sign_in(email.upper(), path="/signin/?next=/audit/").url == "/audit/"
    assert sign_in(email, path="/signin/?next=//elsewhere.example/").url == "/"


def test_guessing_a_password_is_throttled_whether_or_not_the_account_exists(acme, clock):
    email = with_account(acme, "reader").email
    for address in (email, "nobody@example.com"):
        assert [sign_in(address, "wrong").status_code for _ in range(6)] == [400] * 5 + [429]
    refused = sign_in(email)
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 15 * 60

    clock.advance(minutes=16)

    assert sign_in(email).status_code == 302


def test_one_address_cannot_try_many_accounts_by_forging_a_header(db, settings):
    settings.BEHIND_PROXY = True

    def guess(n, seen_by_proxy="127.0.0.2"):
        forwarded = {"X-Forwarded-For": f"127.0.1.{n}, {seen_by_proxy}"}
        return sign_in(f"{n}@example.com", "wrong", headers=forwarded).status_code

    assert [guess(n) for n in range(51)] == [400] * 50 + [429]
    assert guess(51, "127.0.0.3") == 400


def test_a_weak_password_is_refused_and_the_invitation_still_works(admin):
    url = admin.post("invitations/", email="new@example.com", role="reader")["url"]
    visitor = Visitor()

    assert visitor.open_link(url, password="password12").status_code == 400
    assert visitor.open_link(url, password=PASSWORD).status_code == 302
    assert visitor.is_signed_in


def test_an_invitation_never_opens_an_existing_account_without_its_password(acme, outsider):
    email = with_account(acme, "admin").email
    url = outsider.post("invitations/", email=email, role="reader")["url"]
    visitor = Visitor()

    assert visitor.open_link(url, password="a new long password").status_code == 400
    assert not visitor.is_signed_in

    visitor.open_link(url, password=PASSWORD)
    assert "elsewhere" in visitor.read("/threads/")


def test_a_reset_link_sets_the_password_and_ends_other_sessions(acme, admin):
    before = with_account(acme, "reader")
    url = admin.post(f"people/{person_id(admin, before.email)}/reset-link/")["url"]

    Visitor().open_link(url, password="another long password")

    assert not before.is_signed_in
    assert sign_in(before.email).status_code == 400
    assert sign_in(before.email, "another long password").status_code == 302


def test_an_admin_cannot_take_an_account_that_opens_another_workspace(acme, admin):
    email = with_account(acme, "reader").email
    with_account(ensure_workspace("elsewhere"), "admin", email=email)

    admin.post(f"people/{person_id(admin, email)}/reset-link/", 403)


def test_a_reset_link_dies_when_its_account_joins_another_workspace(acme, admin):
    email = with_account(acme, "reader").email
    url = admin.post(f"people/{person_id(admin, email)}/reset-link/")["url"]

    with_account(ensure_workspace("elsewhere"), "admin", email=email)

    assert Visitor().open_link(url, password="another long password").status_code == 410


def test_a_forgotten_password_is_reset_by_mail_without_telling_who_has_an_account(
    acme, settings, mailoutbox
):
    settings.EMAIL_URL = "memorymail://"
    email = with_account(acme, "reader").email

    for address in (email, "nobody@example.com"):
        assert "on its way" in Visitor().post("/forgot/", {"email": address}).content.decode()

    (mail,) = mailoutbox
    Visitor().open_link(re.search(r"http\S+", mail.body)[0], password="another long password")
    assert sign_in(email, "another long password").status_code == 302


def test_changing_a_password_takes_the_current_one(acme):
    person = with_account(acme, "reader")
    change = {"email": person.email, "password": "another long password"}

    assert person.post("/account/", change).status_code == 400
    assert person.post("/account/", change | {"current_password": PASSWORD}).status_code == 302
    assert person.is_signed_in


def test_a_removed_person_is_out_at_once_and_so_are_their_links(acme, admin):
    admin.remember("Has a cat")
    operator = with_account(acme, "operator")
    subject = admin.get("subjects/")["results"][0]["id"]
    page = operator.submit(f"/subjects/{subject}/review-link/").content.decode()

    admin.post(f"people/{person_id(admin, operator.email)}/remove/")

    assert not operator.is_signed_in
    assert Visitor().open_link(re.search(r"http://[^<]+/link/[^<]+", page)[0]).status_code == 410


def test_an_admin_cannot_lock_themself_out(acme):
    person = with_account(acme, "admin")
    own = person_id(Api(acme, "admin"), person.email)

    assert person.post(f"/settings/people/{own}/remove/").status_code == 409


def test_a_form_from_another_site_is_refused(acme):
    person = with_account(acme, "admin")
    person.handler.enforce_csrf_checks = True

    assert person.post("/connect/").status_code == 403
