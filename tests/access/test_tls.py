"""What the public URL makes of Django's security settings, and the headers on every answer."""

import runpy

import pytest
from django.core import checks
from django.test import Client

from memoryadmin import settings as source
from tests.execution.files import own_folder, upload  # noqa: F401
from tests.visitors import PASSWORD, with_account

PUBLIC = "memory.example.com"


@pytest.fixture
def configure(settings, monkeypatch):
    def configure(url=f"https://{PUBLIC}", *, behind_proxy=False):
        monkeypatch.setenv("MEMORYADMIN_PUBLIC_URL", url)
        monkeypatch.setenv("MEMORYADMIN_BEHIND_PROXY", str(behind_proxy))
        monkeypatch.setenv("MEMORYADMIN_ALLOWED_HOSTS", "web,testserver")
        for name, value in runpy.run_path(source.__file__).items():
            if "SECURE" in name or name.startswith(("SILENCED", "ALLOWED", "CSRF", "BEHIND")):
                setattr(settings, name, value)

    return configure


@pytest.mark.parametrize(
    ("url", "behind_proxy", "warnings"),
    [
        (f"https://{PUBLIC}", True, []),
        (f"https://{PUBLIC}", False, []),
        ("", False, []),
        ("http://[::1]:8000", False, []),
        (f"http://{PUBLIC}", True, ["W004", "W008", "W012", "W016"]),
    ],
)
def test_the_deployment_check_warns_only_of_plain_http_on_a_public_name(
    configure, settings, url, behind_proxy, warnings
):
    configure(url, behind_proxy=behind_proxy)
    settings.SECRET_KEY = "0123456789abcdef" * 4

    found = checks.run_checks(tags=["security"], include_deployment_checks=True)

    assert sorted(each.id[-4:] for each in found if not each.is_silenced()) == warnings


@pytest.mark.parametrize("behind_proxy", [True, False])
@pytest.mark.parametrize("host", ["web:8000", "127.0.0.1:8000", f"{PUBLIC}:8000"])
def test_direct_calls_are_never_redirected(configure, acme, agent, host, behind_proxy):
    email = with_account(acme, "reader").email
    agent.remember("Likes tea")
    agent.remember("Plays chess")
    configure(behind_proxy=behind_proxy)
    browser = Client(enforce_csrf_checks=True, headers={"Host": host, "Origin": f"http://{host}"})

    listed = agent.send("GET", "memories/?limit=1", headers={"Host": host})
    token = browser.get("/signin/").cookies["memoryadmin_csrf"].value
    form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": token}

    assert listed.json()["next"].startswith(f"http://{host}/")
    assert browser.post("/signin/", form).url == "/"
    assert browser.get("/readyz").status_code == 200


def test_a_proxy_that_is_not_trusted_causes_no_redirect_and_gets_https_links(configure, agent):
    agent.remember("Likes tea")
    agent.remember("Plays chess")
    configure()
    headers = {"Host": PUBLIC, "X-Forwarded-Proto": "http"}

    page = Client().get("/signin/", headers=headers)
    listed = agent.send("GET", "memories/?limit=1", headers=headers)

    assert (page.status_code, page["Strict-Transport-Security"]) == (200, "max-age=31536000")
    assert listed.json()["next"].startswith(f"https://{PUBLIC}/")


def test_a_browser_on_https_is_not_redirected_in_circles_by_a_second_proxy(configure, db):
    configure(behind_proxy=True)
    headers = {"Host": PUBLIC, "X-Forwarded-Proto": "http"}

    over_http = Client().get("/signin/", headers=headers)
    over_https = Client().get("/signin/", headers=headers | {"Sec-Fetch-Mode": "navigate"})

    assert (over_http.status_code, over_https.status_code) == (301, 200)


def test_every_kind_of_answer_has_the_protective_headers(acme, agent):
    person, artifact = with_account(acme, "reader"), upload(agent, b"<script>")
    answers = {
        "a page": person.get("/threads/"),
        "the API's docs": person.get("/api/v1/docs/"),
        "a redirect": Client().get("/threads/"),
        "no such page": person.get("/nowhere/"),
        "a refused form": Client(enforce_csrf_checks=True).post("/signin/"),
        "an unknown host": Client().get("/", headers={"Host": "unknown.example"}),
        "a probe": Client().get("/healthz"),
        "the API": agent.send("GET", "status/"),
        "its refusal": Client().get("/api/v1/status/"),
        "a download": agent.send("GET", f"artifacts/{artifact['id']}/content/"),
        "a static file": Client().get("/static/logo.svg"),
    }

    for kind, answer in answers.items():
        answer.getvalue()
        policy = answer["Content-Security-Policy"]
        assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; ")), kind
        assert "unsafe" not in policy, kind
        assert answer["X-Content-Type-Options"] == "nosniff", kind
        assert answer["Referrer-Policy"] == answer["Cross-Origin-Opener-Policy"] == "same-origin"
        assert "camera=()" in answer["Permissions-Policy"], kind
        assert ("no-store" in answer["Cache-Control"]) == (kind != "a static file"), kind
