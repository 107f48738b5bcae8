import base64
import hmac
import json
import threading
from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone
from django.utils.http import http_date

from agents.access.events import Event, EventType, publish
from agents.core import limits, outbound
from agents.core.ids import new_id
from agents.integrations.models import Delivery, Webhook
from agents.integrations.webhooks import configuring, queueing, sending
from agents.jobs import runner
from agents.jobs.models import Job, Status
from tests.cast import run_jobs
from tests.loopback import Loopback
from tests.webhooks.hooks import Hook, verified, work

PATIENCE = 60


@pytest.fixture
def happen(acme):
    def publish_some(count=1, type=EventType.MEMORY_CHANGED):
        publish(acme.id, *(Event(type, new_id(), 1) for _ in range(count)))

    return publish_some


@pytest.fixture
def pager(admin, receiver, settings):
    """A second webhook, with a receiver of its own."""
    with Loopback() as loopback:
        settings.OUTBOUND_HOSTS = [receiver.host, loopback.host]
        yield Hook(admin, loopback, ["operation.unknown"])


def wait_of(delivery):
    return datetime.fromisoformat(delivery["next_try_at"]) - timezone.now()


def errors(hook):
    return [[made["error"] for made in delivery["tries"]] for delivery in hook.log()]


def test_a_signature_can_be_checked_with_plain_hmac(hook, happen):
    happen()
    work()
    [message] = hook.receiver.received
    id, timestamp = message.headers["webhook-id"], message.headers["webhook-timestamp"]
    key = base64.b64decode(hook.secret.removeprefix("whsec_"), validate=True)
    mac = hmac.digest(key, f"{id}.{timestamp}.".encode() + message.body, "sha256")
    assert message.headers["webhook-signature"] == f"v1,{base64.b64encode(mac).decode()}"
    assert (message.method, message.headers["Content-Type"]) == ("POST", "application/json")
    assert id == hook.log()[0]["id"]


def test_a_retry_has_the_same_id_and_body_and_a_fresh_timestamp(clock, hook, happen):
    hook.answers(500)
    happen()
    work()
    hook.answers(204)
    clock.advance(hours=1)
    assert len(hook.payloads()) == 1  # The verifier refuses a timestamp that is five minutes old.
    first, second = hook.receiver.received
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    [delivery] = hook.log()
    tries = [(made["status"], made["error"]) for made in delivery["tries"]]
    assert (delivery["status"], tries) == ("delivered", [(500, "status"), (204, None)])
    assert "CANARY" not in str(Delivery.objects.values())
    clock.advance(days=1)
    assert hook.payloads() == []


def test_tries_back_off_for_about_a_day_and_then_an_admin_can_retry(clock, admin, hook, happen):
    hook.answers(500)
    happen()
    began = timezone.now()
    work()
    while (delivery := hook.log()[0])["status"] == "pending":
        clock.advance(seconds=wait_of(delivery).total_seconds() + 1)
        assert len(hook.payloads()) == 1
    assert (delivery["status"], delivery["try_count"]) == ("failed", 10)
    assert timedelta(hours=23) < timezone.now() - began < timedelta(hours=25)
    hook.answers(200)
    admin.post(f"deliveries/{delivery['id']}/retry/", 202)
    work()
    assert hook.log()[0]["status"] == "delivered"


def test_waiting_for_the_next_try_is_not_a_pending_job(admin, hook, happen):
    hook.answers(503, Retry_After=600)
    happen()
    work()
    queueing.queue_due()
    assert hook.log()[0]["status"] == "pending"
    assert admin.get("status/")["jobs"] == {"pending": 0, "failed": 0}


@pytest.mark.parametrize(
    ("header", "minutes"),
    [
        ("600", 10),
        ("in 20 minutes as a date", 20),
        ("999999999999", 60),
        ("Fri, 31 Dec 9999 23:59:59 -2359", 60),
        ("-5", 0),
        ("soon", 0),
    ],
)
def test_retry_after_holds_the_whole_webhook_up_to_an_hour(clock, hook, happen, header, minutes):
    if "date" in header:
        header = http_date(timezone.now().timestamp() + 20 * 60)
    hook.answers(429, Retry_After=header)
    happen()
    work()
    hook.answers(200)
    happen()
    if minutes:
        clock.advance(minutes=minutes - 2)
        assert hook.payloads() == []
    clock.advance(minutes=3)
    assert len(hook.payloads()) == 2


def test_410_disables_the_webhook_until_an_admin_enables_it(clock, admin, hook, happen):
    hook.answers(410)
    happen()
    work()
    assert (hook.read()["enabled"], hook.read()["gone"]) == (False, True)
    assert admin.get("audit/", action="webhook.gone")["results"][0]["actor"]["type"] == "system"
    assert configuring.count_failing(admin.actor) == 1
    hook.answers(200)
    clock.advance(hours=1)
    assert hook.payloads() == []
    assert admin.patch(hook.path, enabled=True)["gone"] is False
    assert len(hook.payloads()) == 1


def test_a_410_from_an_address_that_was_replaced_meanwhile_disables_nothing(
    admin, hook, happen, monkeypatch
):
    def send_then_move(*args, **options):
        answers = send_timed(*args, **options)
        admin.patch(hook.path, url=f"{hook.receiver.url}/new")
        return answers

    send_timed = outbound.send_timed
    monkeypatch.setattr(outbound, "send_timed", send_then_move)
    hook.answers(410)
    happen()
    work()
    assert errors(hook) == [["status"]]
    assert hook.read()["enabled"]


def test_a_host_that_was_disallowed_later_is_not_called(hook, happen, settings):
    settings.OUTBOUND_HOSTS = []
    happen()
    assert hook.payloads() == []
    assert errors(hook) == [["not_allowed"]]


def test_a_redirect_is_a_failure(hook, pager, happen):
    hook.answers(307, Location=pager.receiver.url)
    happen()
    work()
    assert errors(hook) == [["redirect"]]
    assert pager.receiver.received == []


def test_under_another_secret_key_nothing_goes_unsigned(clock, admin, hook, happen, settings):
    settings.SECRET_KEY = "another"
    happen()
    assert hook.payloads() == []
    assert errors(hook) == [["sealed"]]
    hook.secret = admin.post(f"{hook.path}rotate-secret/")["secret"]
    clock.advance(minutes=1)
    assert len(hook.payloads()) == 1


def test_a_commit_queues_one_job_however_often_it_published(
    hook, happen, django_capture_on_commit_callbacks, django_assert_max_num_queries
):
    with django_capture_on_commit_callbacks() as after_commit:
        for _ in range(10):
            happen()
    assert not Job.objects.exists()
    with django_assert_max_num_queries(4):
        for callback in after_commit:
            callback()
    assert str(Job.objects.get().target_id) == hook.id


def test_a_dead_receiver_gets_one_batch_and_is_then_left_alone(hook, pager, happen, monkeypatch):
    monkeypatch.setattr(sending, "PAUSES", [timedelta(hours=1)])
    hook.answers(503)
    happen(1_000)
    work()
    happen(type=EventType.OPERATION_UNKNOWN)
    assert len(pager.payloads()) == 1
    assert len(hook.receiver.received) == outbound.AT_ONCE


def test_urgent_types_go_ahead_and_a_job_yields_after_its_turn(acme, hook, happen, monkeypatch):
    monkeypatch.setattr(sending, "TURN", timedelta())
    happen(2 * outbound.AT_ONCE)
    happen(type=EventType.OPERATION_UNKNOWN)
    queueing.queue_due()
    runner.run(Job.objects.get().id)
    types = [json.loads(message.body)["type"] for message in hook.receiver.received]
    assert (len(types), types.count("operation.unknown")) == (outbound.AT_ONCE, 1)
    run_jobs()
    ids = [message.headers["webhook-id"] for message in hook.receiver.received]
    assert sorted(ids) == sorted(delivery["id"] for delivery in hook.log())


def test_a_slow_receiver_holds_one_worker_no_transaction_and_no_page(
    transactional_db, acme, admin, hook, pager, happen
):
    called, may_answer = threading.Event(), threading.Event()

    def answer(received):
        called.set()
        may_answer.wait(PATIENCE)
        return 200, {}

    def first_worker():
        run_jobs()
        connection.close()

    hook.receiver.answer = answer
    happen()  # Its commit queues the job, with no sweep.
    worker = threading.Thread(target=first_worker)
    worker.start()
    try:
        assert called.wait(PATIENCE)
        happen(type=EventType.OPERATION_UNKNOWN)
        run_jobs()
        admin.patch(hook.path, label="Not locked")
        assert verified(pager.receiver.received[0], pager.secret)["type"] == "operation.unknown"
        assert [delivery["try_count"] for delivery in hook.log()] == [0, 0]
        assert len(hook.receiver.received) == 1
    finally:
        may_answer.set()
        worker.join()
    assert [delivery["status"] for delivery in hook.log()] == ["delivered", "delivered"]
    assert hook.read()["label"] == "Not locked"


def test_a_worker_that_dies_before_it_records_the_answer_loses_nothing(
    clock, hook, happen, monkeypatch
):
    def die(*_):
        raise SystemExit

    happen()
    with monkeypatch.context() as patch:
        patch.setattr(sending, "_record", die)
        with pytest.raises(SystemExit):
            work()
    Webhook.objects.update(claimed_until=timezone.now() + sending._CLAIM)  # A kill frees nothing.
    assert Job.objects.get().status == Status.RUNNING
    for _ in ("the lease", "the job's pause"):
        clock.advance(seconds=61)
        runner.sweep()
    run_jobs()
    first, second = hook.receiver.received
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert hook.log()[0]["status"] == "delivered"


def test_operators_can_learn_that_a_webhook_keeps_failing(clock, operator, hook, happen):
    hook.answers(500)
    happen()
    work()
    assert hook.read()["failing_since"]
    assert configuring.count_failing(operator.actor) == 0
    clock.advance(minutes=6)
    work()
    assert configuring.count_failing(operator.actor) == 1
    hook.answers(200)
    clock.advance(minutes=6)
    work()
    assert hook.read()["failing_since"] is None
    assert configuring.count_failing(operator.actor) == 0


def test_a_backlog_is_given_up_if_the_receiver_is_dead_but_not_if_the_worker_was(
    clock, hook, pager, happen
):
    hook.answers(500)
    happen(2 * outbound.AT_ONCE)
    work()
    happen(type=EventType.OPERATION_UNKNOWN)
    clock.advance(days=2)
    runner.tidy()
    assert {delivery["status"] for delivery in hook.log()} == {"failed"}
    assert len(pager.payloads()) == 1


def test_the_log_keeps_the_latest_tries_for_thirty_days(clock, admin, hook, monkeypatch):
    monkeypatch.setattr(limits, "TRIES_KEPT", 2)
    delivery = admin.post(f"{hook.path}test/")
    for status in (200, 201, 202):
        hook.answers(status)
        admin.post(f"deliveries/{delivery['id']}/retry/")
        work()
    clock.advance(days=29)
    runner.tidy()
    assert [made["status"] for made in hook.log()[0]["tries"]] == [201, 202]
    clock.advance(days=2)
    runner.tidy()
    assert hook.log() == []
