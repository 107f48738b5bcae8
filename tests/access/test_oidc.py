"""Signing in through a real OpenID Connect provider on loopback."""

import base64
import hashlib
import subprocess
import sys
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.utils import timezone
from joserfc.jwk import KeySet, RSAKey

from agents.access import accounts, options
from agents.access.models import AuditEntry, Identity, Link, User
from agents.access.workspaces import ensure_workspace
from agents.core import limits
from benchmarks.server import reserved_port
from tests.access.provider import ANN, running_provider
from tests.visitors import PASSWORD, Visitor, with_account

UNVERIFIABLE = "could not be verified"


@pytest.fixture(scope="module")
def running():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def provider(running, settings, db):
    running.answers.clear()
    settings.PUBLIC_URL = "http://localhost"
    settings.OIDC = options.Provider(running.url, *running.register(settings.PUBLIC_URL), "ID")
    return running


@pytest.fixture
def ann(acme):
    return with_account(acme, "reader", email=ANN)


def assert_refused(visitor, status, words):
    assert (visitor.answer.status_code, visitor.is_signed_in) == (status, False)
    assert words in visitor.answer.text
    assert 'action="/signin/"' in visitor.answer.text


def invite(admin, role="operator", email=ANN):
    return urlsplit(admin.post("invitations/", email=email, role=role)["url"]).path


def test_a_verified_address_opens_its_account_and_afterwards_the_providers_id_does(provider, ann):
    assert 'href="/signin/oidc/?next=%2Faudit%2F"' in Visitor().read("/signin/", next="/audit/")

    first = provider.sign_in(start="/signin/oidc/?next=/audit/", email=ANN.upper())
    later = provider.sign_in(start="/signin/oidc/?next=//other.example/", email="new@example.com")

    assert (first.answer.url, later.answer.url) == ("/audit/", "/")
    assert ANN in first.read("/account/")
    assert ANN in later.read("/account/")
    assert User.objects.get().check_password(PASSWORD)
    actions = list(AuditEntry.objects.order_by("id").values_list("action", flat=True))
    assert actions[-3:] == ["person.tie_identity", "person.sign_in", "person.sign_in"]


@pytest.mark.parametrize("by_link", [False, True])
def test_an_invited_person_gets_the_invitations_role_and_no_other(provider, admin, by_link):
    link = invite(admin, "reader")
    assert f'href="{link}oidc/"' in Visitor().read(link)

    start = f"{link}oidc/" if by_link else "/signin/oidc/"
    visitor = provider.sign_in(start=start, name="Ann", role="admin", groups=["admin"])

    assert visitor.is_signed_in
    assert [(p["email"], p["role"]) for p in admin.get("people/")["results"]] == [(ANN, "reader")]
    assert (User.objects.get().name, User.objects.get().has_usable_password()) == ("Ann", False)
    assert Visitor().get(link).status_code == 410


def test_a_stranger_and_an_expired_invitation_get_no_account(provider, admin):
    invite(admin, email="bob@example.com")
    assert_refused(provider.sign_in(), 403, f"{ANN} has no account here")
    invite(admin)
    Link.objects.update(expires_at=timezone.now())

    assert_refused(provider.sign_in(), 403, f"{ANN} has no account here")
    assert not User.objects.exists()


@pytest.mark.parametrize(
    "claims",
    [
        {"email_verified": False},
        {"email_verified": "false"},
        {"email_verified": None},
        {"email": None},
        {"email": "\N{KELVIN SIGN}im@example.com"},
        {"email": accounts.UNCLAIMED_EMAIL},
    ],
)
def test_an_address_that_is_not_verified_opens_nothing(provider, acme, ann, claims):
    with_account(acme, "reader", email="kim@example.com")
    accounts.issue_signin_link()

    assert_refused(provider.sign_in(**claims), 403, "did not give a verified e-mail address")
    assert not Identity.objects.exists()


def test_an_address_that_passes_to_someone_else_opens_nothing_until_a_reset(provider, ann, admin):
    provider.sign_in()
    assert_refused(provider.sign_in("newcomer"), 403, "tied to another identity")

    (person,) = admin.get("people/")["results"]
    Visitor().open_link(admin.post(f"people/{person['id']}/reset-link/")["url"], password=PASSWORD)

    assert provider.sign_in("newcomer").is_signed_in
    assert not provider.sign_in().is_signed_in


def test_whoever_registered_an_address_first_does_not_follow_it_into_a_workspace(provider, admin):
    squatter = with_account(ensure_workspace("elsewhere"), "admin", email=ANN)
    link = invite(admin)
    provider.sign_in()
    assert admin.get("people/")["results"] == []

    assert provider.sign_in(start=f"{link}oidc/").is_signed_in

    assert [person["role"] for person in admin.get("people/")["results"]] == ["operator"]
    assert not squatter.is_signed_in
    assert Visitor().post("/signin/", {"email": ANN, "password": PASSWORD}).status_code == 400


def test_an_invitation_is_only_for_its_own_address(provider, ann, admin):
    link = invite(admin, "admin", "bob@example.com")

    assert_refused(provider.sign_in(start=f"{link}oidc/"), 403, "is for bob@example.com")
    assert Visitor().get(link).status_code == 200


def test_a_person_who_was_removed_is_refused(provider, ann, admin):
    provider.sign_in()

    admin.post(f"people/{admin.get('people/')['results'][0]['id']}/remove/")

    assert_refused(provider.sign_in(), 403, "has no account here")


def test_the_way_back_works_once_and_only_in_the_browser_that_left(provider, ann):
    visitor, other = Visitor(), Visitor()
    back = provider.approve(visitor.get("/signin/oidc/").url)
    other.get("/signin/oidc/")

    other.answer = other.get(back)

    assert_refused(other, 400, "began in another browser")
    assert [visitor.get(back).status_code for _ in range(2)] == [302, 400]


def test_the_code_is_exchanged_with_the_verifier_of_its_challenge(provider, ann):
    visitor = Visitor()
    url = visitor.get("/signin/oidc/").url
    visitor.get(provider.approve(url))

    asked = dict(parse_qsl(urlsplit(url).query))
    *_, exchange = (got for got in provider.received if got.path == "/oauth2/token")
    digest = hashlib.sha256(dict(parse_qsl(exchange.body))[b"code_verifier"]).digest()
    assert asked["code_challenge_method"] == "S256"
    assert asked["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")


def test_a_token_for_another_sign_in_is_refused(provider, ann):
    visitor = Visitor()
    url = visitor.get("/signin/oidc/").url.replace("nonce=", "nonce=other")

    visitor.answer = visitor.get(provider.approve(url))

    assert_refused(visitor, 403, UNVERIFIABLE)


def test_a_token_that_the_providers_key_did_not_sign_is_refused(provider, ann):
    (real,) = provider.http.get("/jwks").json()["keys"]
    other = RSAKey.generate_key(parameters={"kid": real["kid"]})
    provider.answers["/jwks"] = KeySet([other]).as_dict(private=False)

    assert_refused(provider.sign_in(), 403, UNVERIFIABLE)


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/oauth2/token", []),
        ("/oauth2/token", {"access_token": "a", "token_type": "Bearer"}),
        ("/oauth2/token", {"access_token": "a", "id_token": "not a token"}),
        ("/jwks", {}),
    ],
)
def test_a_malformed_answer_is_refused(provider, ann, path, answer):
    provider.answers[path] = answer

    assert_refused(provider.sign_in(), 403, UNVERIFIABLE)


def test_a_wrong_secret_is_named_in_the_log_by_its_error_code(provider, ann, settings, caplog):
    settings.OIDC = replace(settings.OIDC, client_secret="mistyped")

    assert_refused(provider.sign_in(), 403, UNVERIFIABLE)
    assert "invalid_client" in caplog.text
    assert "mistyped" not in caplog.text


def test_a_person_who_declines_at_the_provider_is_told_so(provider):
    visitor = Visitor()
    declined = provider.http.post(visitor.get("/signin/oidc/").url, data={"action": "deny"})

    visitor.answer = visitor.get(declined.headers["Location"])

    assert_refused(visitor, 403, "ID did not sign you in.")


def test_a_provider_that_is_down_or_is_another_issuer_leaves_the_password(provider, settings):
    for issuer, status, words in [
        (f"http://127.0.0.1:{reserved_port()}", 503, "be reached"),
        (f"{provider.url}/", 403, UNVERIFIABLE),
    ]:
        settings.OIDC, visitor = replace(settings.OIDC, issuer=issuer), Visitor()

        visitor.answer = visitor.get("/signin/oidc/")

        assert_refused(visitor, status, words)


def test_one_address_cannot_keep_the_server_calling_the_provider(provider, monkeypatch):
    monkeypatch.setattr(limits, "SIGNIN_TRIES_PER_ADDRESS", 2)

    answers = [Visitor().get("/signin/oidc/") for _ in range(3)]

    assert [answer.status_code for answer in answers] == [302, 302, 429]
    assert int(answers[-1]["Retry-After"]) > 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"ISSUER": "https://id.example", "CLIENT_ID": "a"}, "set MEMORYADMIN_OIDC_CLIENT_SECRET"),
        ({"ISSUER": "http://id.example", "CLIENT_ID": "a", "CLIENT_SECRET": "b"}, "like https://"),
    ],
)
def test_incomplete_or_unsafe_settings_are_refused_by_name(given, words):
    with pytest.raises(ValueError, match=words):
        options.provider({f"MEMORYADMIN_OIDC_{name}": value for name, value in given.items()})


@pytest.mark.long
def test_a_server_starts_without_importing_the_library():
    script = (
        "import sys, django; django.setup(); import memoryadmin.urls;"
        "assert 'agents.dashboard.views.provider' in sys.modules and 'authlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
