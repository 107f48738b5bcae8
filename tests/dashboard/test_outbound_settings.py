import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from agents.execution.checks.configuring import headers_of
from agents.execution.models import Check
from agents.integrations.models import Webhook
from tests.loopback import Loopback
from tests.visitors import with_account
from tests.webhooks.hooks import Hook, verified, work

TABS = ["/settings/webhooks/", "/settings/checks/"]
CHECK = {
    "action": "create_ticket",
    "url": "https://desk.example.test/tickets?ref={operation_id}",
    "found_field": "results",
}


@pytest.fixture
def boss(acme):
    return with_account(acme, "admin")


@pytest.fixture
def receiver(settings):
    with Loopback() as loopback:
        settings.OUTBOUND_HOSTS = [loopback.host, "desk.example.test"]
        yield loopback


@pytest.fixture
def hook(admin, receiver):
    return Hook(admin, receiver)


def secret_in(response):
    return re.search(r"whsec_[\w+/=]+", response.content.decode())[0]


def test_the_tabs_name_the_allowed_hosts_or_say_how_to_allow_one(boss, settings):
    for path in (*TABS, *(f"{tab}new/" for tab in TABS)):
        settings.OUTBOUND_HOSTS = []
        assert "may not call any host yet" in boss.read(path)
        assert "MEMORYADMIN_OUTBOUND_HOSTS=" in boss.read(path)
        settings.OUTBOUND_HOSTS = ["*.example.test"]
        assert "<code>*.example.test</code>" in boss.read(path)


def test_the_pages_are_for_admins(staff, hook):
    for path in (*TABS, *(f"{tab}new/" for tab in TABS), f"/settings/{hook.path}"):
        assert staff.get(path).status_code == 403


def test_a_new_webhook_shows_its_secret_once_and_signs_with_it(boss, admin, receiver):
    form = {"url": receiver.url, "label": "<b>Pager</b>", "events": ["operation.unknown"]}
    secret = secret_in(boss.submit("/settings/webhooks/new/", **form))
    [webhook] = admin.get("webhooks/")["results"]
    path = f"/settings/webhooks/{webhook['id']}/"
    boss.submit(f"{path}test/")
    work()
    assert verified(receiver.received[0], secret)["type"] == "webhook.test"
    assert "HTTP 200" in boss.read(path)
    for page in map(boss.read, ["/settings/webhooks/", path, f"{path}edit/"]):
        assert secret not in page
        assert "&lt;b&gt;Pager" in page
        assert "<b>Pager" not in page


def test_a_refused_address_is_explained_and_what_was_typed_stays(boss, admin, receiver):
    form = {"url": "https://other.example.test/x", "label": "Pager", "events": ["task.finished"]}
    response = boss.submit("/settings/webhooks/new/", **form)
    assert response.status_code == 400
    assert "may not call other.example.test" in response.content.decode()
    assert 'value="https://other.example.test/x"' in response.content.decode()
    assert admin.get("webhooks/")["results"] == []


def test_a_webhook_is_changed_disabled_given_a_new_secret_and_removed(boss, admin, hook):
    path = f"/settings/{hook.path}"
    boss.submit(f"{path}edit/", url=hook.receiver.url, label="Pager", events=["task.finished"])
    assert (hook.read()["label"], hook.read()["events"]) == ("Pager", ["task.finished"])
    boss.submit(f"{path}disable/")
    assert "while this webhook is disabled" in boss.read(path)
    boss.submit(f"{path}enable/")
    assert hook.read()["enabled"]
    assert secret_in(boss.submit(f"{path}rotate-secret/")) != hook.secret
    assert "Also signs until" in boss.read(path)
    boss.submit(f"{path}remove/")
    assert "No webhooks yet" in boss.read("/settings/webhooks/")


def test_a_failing_webhook_says_so_until_a_retry_gets_through(boss, agent, hook):
    path = f"/settings/{hook.path}"
    hook.answers(503)
    agent.remember("Likes tea")
    work()
    assert "Failing since" in boss.read("/settings/webhooks/")
    assert "HTTP 503" in boss.read(path, status="pending")
    assert "answered with an error. (HTTP 503)" in boss.read(path, status="delivered")
    assert "CANARY" not in boss.read(path)
    hook.answers(200)
    boss.submit(f"/settings/deliveries/{hook.log()[0]['id']}/retry/")
    work()
    assert "Failing since" not in boss.read("/settings/webhooks/")
    assert "No match" in boss.read(path, status="pending")
    assert re.search("HTTP 200.*Earlier tries: 1.*HTTP 503", boss.read(path), re.DOTALL)


def test_a_webhook_that_its_receiver_ended_says_why(boss, admin, hook):
    hook.answers(410)
    admin.post(f"{hook.path}test/")
    work()
    assert "Disabled by the receiver" in boss.read("/settings/webhooks/")
    assert "410 Gone" in boss.read(f"/settings/{hook.path}")


def test_a_checks_headers_are_never_shown_and_stay_unless_replaced_or_removed(boss, receiver):
    def after_saving(**form):
        assert boss.submit(path, **CHECK | form).status_code == 200
        return headers_of(Check.objects.get())

    boss.submit("/settings/checks/new/", **CHECK, headers="Authorization: Key a:b\r\n\r\nX-Org: 7")
    path = f"/settings/checks/{Check.objects.get().id}/"
    assert "Saved: Authorization, X-Org." in boss.read(path)
    assert "Key a:b" not in boss.read(path) + boss.read("/settings/checks/")
    assert after_saving() == {"Authorization": "Key a:b", "X-Org": "7"}
    assert after_saving(headers="X-Key: new") == {"X-Key": "new"}
    assert after_saving(drop_headers="on") == {}


def test_the_list_says_what_finding_nothing_means_for_each_check(boss, receiver):
    boss.submit("/settings/checks/new/", **CHECK)
    path = f"/settings/checks/{Check.objects.get().id}/"
    assert "A person decides" in boss.read("/settings/checks/")
    boss.submit(path, **CHECK, in_flight_seconds=0)
    assert "Counts as failed after 0 s" in boss.read("/settings/checks/")
    assert 'name="in_flight_seconds" value="0"' in boss.read(path)
    boss.submit(path, **CHECK, in_flight_seconds="")
    assert Check.objects.get().in_flight_seconds is None
    boss.submit(f"{path}remove/")
    assert "No checks yet" in boss.read("/settings/checks/")


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"url": "https://desk.example.test/tickets"}, "needs a placeholder"),
        ({"url": "https://other.example.test/{id}"}, "may not call other.example.test"),
        ({"headers": "A: 1\nno colon"}, "Line 2"),
        ({"headers": "A: 1\na: 2"}, "Line 2"),
        ({"headers": "Host: desk"}, "not a header that a check can set"),
        ({"in_flight_seconds": "-1"}, "greater than or equal to 0"),
    ],
)
def test_a_bad_check_is_explained_and_not_saved(boss, receiver, change, why):
    response = boss.submit("/settings/checks/new/", **CHECK | change)
    assert response.status_code == 400
    assert why in unescape(response.content.decode())
    assert not Check.objects.exists()


@pytest.mark.parametrize("path", ["/review/", "/health/"])
def test_an_operator_who_counts_on_a_page_is_told_that_it_fails(acme, admin, hook, path):
    operator = with_account(acme, "operator")
    assert "keeps failing" not in operator.get(path).content.decode()

    Webhook.objects.update(failing_since=timezone.now() - timedelta(minutes=6))

    assert "keeps failing" in operator.get(path).content.decode()
