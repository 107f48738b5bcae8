"""The calls for tasks, operations, checks, artifacts and webhooks, against a live server."""

import hashlib
import io
import os

import httpx
import memoryadmin_client as ma
import pytest
from memoryadmin_client import _files

from tests.cast import run_jobs
from tests.loopback import Loopback
from tests.python_client.relay import Fault

LOG = "compiling\nОшибка: no disk\nlinking\nошибка again\n".encode()
ID = "00000000-0000-0000-0000-000000000000"
TAG = {"ETag": f'W/"{hashlib.sha256(LOG).hexdigest()}"'}


@pytest.fixture
def receiver(settings):
    with Loopback(lambda received: (200, {"id": "T-1"})) as receiver:
        settings.OUTBOUND_HOSTS = [receiver.host]
        yield receiver


def test_a_task_goes_from_creation_to_erasure(client):
    tasks = client.tasks
    task = tasks.create("t/1", status="running", external_refs=[{"kind": "order", "id": "7"}])
    for _ in range(2):
        task = tasks.update(task.id, state_version=1, merge={"scratchpad.step_count": 1})
    task = tasks.transition(task.id, state_version=3, status="waiting", question="Refund?")
    assert [*tasks.list(needs_person=True)] == [task]
    task = tasks.answer(task.id, state_version=task.state_version, answer="Yes")

    assert (task.status, task.scratchpad["step_count"]) == ("running", 2)
    assert tasks.get(task.id, state_version=2).scratchpad["step_count"] == 1
    assert [event.act for event in tasks.events(task.id)][-2:] == ["transition", "answered"]
    assert tasks.check_resume(task.id).external_objects[0].condition == "unchecked"
    assert client.erasures.create(task_id="t/1").target_type == "task"


def test_a_check_settles_an_operation_and_a_webhook_tells_of_it(client, receiver):
    operations, webhooks = client.operations, client.webhooks
    created = webhooks.create(receiver.url, events=["operation.unknown"])
    hook = webhooks.update(created.webhook.id, events=["operation.settled"])
    check = client.checks.create("pay", url=receiver.url + "/{operation_id}", in_flight_seconds=5)
    check = client.checks.update(check.id, in_flight_seconds=None)
    start = operations.start("op-1", action="pay")
    operations.add_receipt(start.id, attempt_token=start.attempt_token, outcome="unknown")
    operations.check(start.id)
    run_jobs()

    assert operations.get(start.id).settled_by == "check"
    [delivery] = webhooks.deliveries(hook.id, status="delivered")
    assert (delivery.target_id, delivery.tries[0].status) == (start.id, 200)
    assert webhooks.retry_delivery(delivery.id).status == "pending"
    assert webhooks.test(hook.id).type == "webhook.test"
    assert webhooks.rotate_secret(hook.id).secret not in (created.secret, "")
    assert created.secret not in repr(created)
    assert [*webhooks.list()] == [webhooks.get(hook.id)]
    assert ([*client.checks.list()], check.in_flight_seconds) == ([check], None)
    assert (webhooks.remove(hook.id).id, client.checks.remove(check.id).id) == (hook.id, check.id)


def test_a_file_survives_lost_answers_both_ways(
    connect, relay, admin, waits, tmp_path, monkeypatch
):
    monkeypatch.setattr(_files, "BLOCK_BYTES", 7)
    artifacts = connect(relay.url, admin.secret).artifacts
    source, copy = tmp_path / "сборка.log", tmp_path / "copy.log"
    source.write_bytes(LOG)

    relay.faults.extend([Fault.LOSE_REQUEST, Fault.LOSE_ANSWER])
    log = artifacts.upload(source, task_id="build", media_type="text/plain")

    assert [found.id for found in artifacts.list(name="сборка.log")] == [log.id]
    assert (artifacts.get(log.id).size, artifacts.get(log.id).lines) == (len(LOG), 4)
    assert [line.number for line in artifacts.search(log.id, "ошибка", page_size=1)] == [2, 4]
    part = artifacts.lines(log.id, start=3, count=1)
    assert (part.results[0].text, part.next_start) == ("linking", 4)
    direct = connect(f"http://{relay.upstream}", admin.secret).artifacts
    direct.download(log.id, copy)
    assert copy.read_bytes() == direct.read(log.id) == LOG
    assert direct.read(direct.upload(b"", name="empty").id) == b""
    with pytest.raises(ma.NotFoundError):
        direct.download(ID, copy)
    with pytest.raises(ma.APIError, match=r"sha256|SHA"):
        direct.upload(LOG, name="log", sha256="0" * 64)


def pipe():
    reading, writing = os.pipe()
    os.write(writing, LOG)
    os.close(writing)
    return os.fdopen(reading, "rb")


def half_read():
    file = io.BytesIO(b"head" + LOG)
    file.read(4)
    return file


@pytest.mark.parametrize("opened", [pipe, half_read])
def test_every_try_of_an_upload_sends_the_same_bytes_and_their_hash(connect, waits, opened):
    server = Loopback(lambda received: (503, {}))
    with server, opened() as file, pytest.raises(ma.ServerError):
        connect(server.url, max_retries=1).artifacts.upload(file, name="log")

    assert [received.body for received in server.received] == [LOG, LOG]
    assert hashlib.sha256(LOG).hexdigest() in server.received[0].path


@pytest.mark.parametrize(("source", "name"), [(io.StringIO("text"), "log"), (b"nameless", None)])
def test_a_source_that_cannot_be_sent_is_refused(connect, source, name):
    with pytest.raises(TypeError):
        connect(answer=pytest.fail).artifacts.upload(source, name=name)


def test_a_cut_download_starts_again(connect, waits):
    head = f"HTTP/1.1 200 OK\r\nETag: {TAG['ETag']}\r\nContent-Length: {len(LOG)}\r\n\r\n".encode()
    answers = [lambda out: out.write(head + LOG[:9]), (200, LOG, TAG)]
    with Loopback(lambda received: answers.pop(0)) as server:
        assert connect(server.url).artifacts.read(ID) == LOG


@pytest.mark.parametrize(
    ("headers", "error"), [(TAG, ma.IntegrityError), ({}, ma.UnexpectedResponseError)]
)
def test_a_download_that_is_not_verified_writes_nothing(connect, tmp_path, headers, error):
    client = connect(answer=lambda request: httpx.Response(200, headers=headers, content=b"other"))
    path, file = tmp_path / "log", io.BytesIO()
    path.write_bytes(b"mine")

    for target in (path, file):
        with pytest.raises(error):
            client.artifacts.download(ID, target)

    assert ([*tmp_path.iterdir()], path.read_bytes(), file.getvalue()) == ([path], b"mine", b"")
