import pytest
from standardwebhooks import WebhookVerificationError

from agents.core import limits
from agents.integrations.models import Delivery, Webhook
from tests.webhooks.hooks import Hook, verified, work

EVENTS = ["operation.unknown"]


def test_the_secret_is_shown_once_and_not_stored_as_it_is(admin, hook):
    assert hook.secret.startswith("whsec_")
    assert hook.secret not in str([hook.read(), admin.get("webhooks/"), admin.get("audit/")])
    assert hook.secret[6:].encode() not in bytes(Webhook.objects.get().sealed_secret)


def test_a_change_leaves_the_other_fields(admin, hook):
    before = hook.read()
    assert admin.patch(hook.path, label="Pager") == before | {"label": "Pager"}
    changed = admin.patch(hook.path, events=["task.finished", *EVENTS, "task.finished"])
    assert changed == before | {"label": "Pager", "events": [*EVENTS, "task.finished"]}


@pytest.mark.parametrize(
    ("change", "field", "code"),
    [
        ({"url": "https://elsewhere.example.test/"}, "url", "host_not_allowed"),
        ({"url": "not an address"}, "url", "invalid"),
        ({"events": []}, "events", "invalid"),
        ({"events": ["webhook.test"]}, "events", "invalid"),
        ({"label": "x" * (limits.LABEL_CHARS + 1)}, "label", "invalid"),
        ({"secret": "whsec_mine"}, "secret", "invalid"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(admin, hook, change, field, code):
    before = admin.get("webhooks/")
    good = {"url": hook.receiver.url, "events": EVENTS, "label": "Changed"}
    for send, path in [(admin.post, "webhooks/"), (admin.patch, hook.path)]:
        refusal = send(path, 400, **good | change)
        assert refusal["code"] == code
        assert refusal["errors"][0]["field"].startswith(field)
    assert admin.get("webhooks/") == before


def test_a_workspace_has_a_limited_number(admin, hook, outsider, monkeypatch):
    monkeypatch.setattr(limits, "WEBHOOKS_PER_WORKSPACE", 1)
    refusal = admin.post("webhooks/", 409, url=hook.receiver.url, events=EVENTS)
    assert refusal["code"] == "limit_reached"
    outsider.post("webhooks/", 201, url=hook.receiver.url, events=EVENTS)


def test_only_the_workspaces_admins_see_or_change_anything(admin, hook, operator, outsider):
    delivery = admin.post(f"{hook.path}test/", 202)
    for api, status in [(operator, 403), (outsider, 404)]:
        api.get(hook.path, status)
        api.get(f"{hook.path}deliveries/", status)
        api.patch(hook.path, status, enabled=False)
        api.post(f"deliveries/{delivery['id']}/retry/", status)
        for act in ("test", "rotate-secret", "remove"):
            api.post(f"{hook.path}{act}/", status)
    operator.post("webhooks/", 403, url=hook.receiver.url, events=EVENTS)
    operator.get("webhooks/", 403)
    assert outsider.get("webhooks/")["results"] == []


def test_the_old_secret_also_signs_for_a_day(clock, admin, hook):
    def test_message():
        admin.post(f"{hook.path}test/")
        work()
        return hook.receiver.received[-1]

    new = admin.post(f"{hook.path}rotate-secret/")["secret"]
    assert new != hook.secret
    clock.advance(hours=23)
    message = test_message()
    assert verified(message, hook.secret) == verified(message, new)
    clock.advance(hours=2)
    message = test_message()
    assert verified(message, new)["type"] == "webhook.test"
    with pytest.raises(WebhookVerificationError, match="No matching signature"):
        verified(message, hook.secret)


def test_a_test_is_sent_whatever_the_events_and_tried_once(admin, receiver):
    hook = Hook(admin, receiver, EVENTS)
    hook.answers(500)
    admin.post(f"{hook.path}test/", 202)
    assert hook.news() == [("webhook.test", hook.id)]
    assert [(each["status"], each["try_count"]) for each in hook.log()] == [("failed", 1)]


def test_a_disabled_webhook_keeps_what_waits_and_takes_nothing_new(admin, agent, hook):
    waiting = agent.remember("Likes tea")
    admin.patch(hook.path, enabled=False)
    agent.remember("Has a cat")
    assert hook.news() == []
    assert admin.post(f"{hook.path}test/", 409)["code"] == "webhook_disabled"
    admin.patch(hook.path, enabled=True)
    assert hook.news() == [("memory.changed", waiting["id"])]


def test_it_can_be_disabled_after_its_host_was_disallowed(admin, hook, settings):
    settings.OUTBOUND_HOSTS = []
    assert admin.patch(hook.path, url=hook.read()["url"], enabled=False)["enabled"] is False


def test_removing_it_drops_what_was_waiting(admin, agent, hook):
    agent.remember("Likes tea")
    admin.post(f"{hook.path}remove/")
    assert hook.news() == []
    assert not Delivery.objects.exists()
    admin.get(hook.path, 404)


def test_every_act_is_audited(admin, hook):
    admin.patch(hook.path, label="Pager")
    admin.post(f"{hook.path}rotate-secret/")
    delivery = admin.post(f"{hook.path}test/")
    admin.post(f"deliveries/{delivery['id']}/retry/", 202)
    admin.post(f"{hook.path}remove/")
    entries = admin.get("audit/", target_id=hook.id)["results"]
    acts = ["create", "update", "rotate_secret", "test", "retry", "remove"]
    assert [entry["action"] for entry in entries[::-1]] == [f"webhook.{act}" for act in acts]
