"""HTTP checks, as a worker runs them and as the resume check uses them."""

from datetime import timedelta

import pytest

from agents.core import limits
from agents.execution.checks import running
from agents.execution.models import Check, Operation
from agents.execution.operations.changing import database_time
from tests.cast import run_jobs
from tests.execution.ledger import abandoned, age, decide, move, new_task, read, report, start


def add_check(admin, receiver, expect=None, path="/tickets?key={operation_id}", **body):
    body = {"action": "create_ticket", "url": receiver.url + path, **body}
    return admin.post("checks/", expect, **body)


def work(api, operation):
    """What a worker does in one sweep."""
    read(api, operation)
    running.queue_due()
    run_jobs()
    return read(api, operation)


def test_a_check_that_finds_the_effect_settles_it(admin, agent, receiver, published):
    receiver.answer = lambda _: (200, {"id": "T-7"})
    check = add_check(admin, receiver, headers={"Authorization": "Bearer s3cret"})
    started = abandoned(agent, "заявка/1?x=&", task_id="task-1")

    settled = work(agent, started)

    assert (settled["outcome"], settled["settled_by"]) == ("succeeded", "check")
    assert (settled["receipt"], settled["next_check_at"]) == ({"id": "T-7"}, None)
    assert agent.get("tasks/")["results"][0]["status"] == "running"
    assert published == ["operation.unknown", "operation.settled"]
    [asked] = receiver.received
    assert asked.path == "/tickets?key=%D0%B7%D0%B0%D1%8F%D0%B2%D0%BA%D0%B0%2F1%3Fx%3D%26"
    assert (asked.method, asked.headers["Authorization"]) == ("GET", "Bearer s3cret")
    assert check["header_names"] == ["Authorization"]
    assert "s3cret" not in f"{admin.get('checks/')} {bytes(Check.objects.get().sealed_headers)}"


def test_a_check_backs_off_and_then_stops(admin, agent, receiver, monkeypatch):
    monkeypatch.setattr(running, "BACKOFF", running.BACKOFF[:6])
    monkeypatch.setattr(limits, "FINDINGS_KEPT", 3)
    receiver.answer = lambda _: (503, {})
    add_check(admin, receiver)
    started, pauses = abandoned(agent), []

    while work(agent, started)["next_check_at"]:
        pause = Operation.objects.get().next_check_at - database_time()
        pauses.append(pause)
        running.queue_due()
        run_jobs()  # It is not due yet.
        age(started, pause.total_seconds())

    assert len(receiver.received) == len(pauses) + 1
    assert pauses[0] <= timedelta(seconds=5) < pauses[2] < pauses[4] < pauses[-1]
    last = read(agent, started)
    assert (last["outcome"], last["version"]) == ("unknown", 2)
    assert len(last["findings"]) == limits.FINDINGS_KEPT
    assert agent.get("status/")["jobs"] == {"pending": 0, "failed": 0}


def test_not_found_waits_for_a_request_that_is_still_in_flight(admin, agent, receiver):
    receiver.answer = lambda _: (404, {})
    add_check(admin, receiver, in_flight_seconds=300)
    slow, lost = abandoned(agent, "slow"), abandoned(agent, "lost")
    assert [work(agent, op)["outcome"] for op in (slow, lost)] == ["unknown", "unknown"]

    receiver.answer = lambda asked: (200, {"id": 7}) if "slow" in asked.path else (404, {})
    for operation in (slow, lost):
        age(operation, 300)

    assert [work(agent, op)["outcome"] for op in (slow, lost)] == ["succeeded", "failed"]
    assert start(agent, "lost")["execute"] is False


def test_without_a_bound_on_the_flight_not_found_never_settles(admin, agent, receiver):
    receiver.answer = lambda _: (404, {})
    add_check(admin, receiver)
    started = abandoned(agent)
    age(started, 10**7)

    assert work(agent, started)["outcome"] == "unknown"


@pytest.mark.parametrize(
    ("answer", "result", "error"),
    [
        ((200, {"data": {"items": [{"id": 1}]}}), "found", None),
        ((200, {"data": {"items": []}}), "not_found", None),
        ((200, {"error": "Sign in"}), "error", "no_field"),
        ((200, b"<html>Sign in</html>"), "error", "not_json"),
        ((200, {"data": {"items": ["a\0"]}}), "error", "not_json"),
        ((200, b"[" * 100_000), "error", "not_json"),
        ((200, b" " * (limits.OUTBOUND_ANSWER_BYTES + 1)), "error", "too_large"),
        ((401, {"data": {"items": []}}), "error", "status"),
        ((302, {}, {"Location": "/elsewhere"}), "error", "redirect"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_a_clear_answer_settles_anything(admin, agent, receiver, answer, result, error):
    receiver.answer = lambda _: answer
    add_check(admin, receiver, found_field="data.items", in_flight_seconds=0)

    after = work(agent, abandoned(agent))

    [finding] = after["findings"]
    assert (finding["result"], finding["error"], len(receiver.received)) == (result, error, 1)
    assert after["outcome"] == {"found": "succeeded", "not_found": "failed"}.get(result, "unknown")


@pytest.mark.parametrize("order", ["..", "", None, {"a": 1}])
def test_an_argument_cannot_lead_a_check_to_another_address(admin, agent, receiver, order):
    add_check(admin, receiver, path="/orders/{arguments.order}/ticket", in_flight_seconds=0)

    after = work(agent, abandoned(agent, arguments={"order": order}))

    assert (after["outcome"], after["findings"][0]["error"]) == ("unknown", "no_value")
    assert receiver.received == []


def test_a_host_that_is_no_longer_allowed_is_not_called(admin, agent, receiver, settings):
    add_check(admin, receiver)
    settings.OUTBOUND_HOSTS = []

    assert work(agent, abandoned(agent))["findings"][0]["error"] == "not_allowed"
    assert receiver.received == []
    assert add_check(admin, receiver, 400, action="other")["code"] == "host_not_allowed"


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"path": "/tickets"}, "url"),
        ({"path": "/tickets/{ticket}"}, "url"),
        ({"path": "/tickets#{operation_id}"}, "url"),
        ({"path": "{operation_id}/"}, "url"),
        ({"headers": {"Host": "other"}}, "headers"),
        ({"headers": {"X-Key": "a\r\nX-Other: b"}}, "headers"),
        ({"headers": {"X-Key": "ключ"}}, "headers"),
        ({"in_flight_seconds": -1}, "in_flight_seconds"),
    ],
)
def test_a_check_that_could_not_work_is_refused(admin, receiver, body, field):
    assert add_check(admin, receiver, 400, **body)["errors"][0]["field"] == field
    assert not Check.objects.exists()


def test_a_new_or_mended_check_reaches_what_is_already_unknown(admin, agent, receiver):
    receiver.answer = lambda asked: (200, {"id": 7}) if "/v2/" in asked.path else (500, {})
    started = abandoned(agent)
    work(agent, started)
    check = add_check(admin, receiver, headers={"X-Key": "k"})
    assert add_check(admin, receiver, 409)["code"] == "check_exists"
    assert work(agent, started)["findings"][0]["status"] == 500

    admin.patch(f"checks/{check['id']}/", url=receiver.url + "/v2/{operation_id}")

    assert work(agent, started)["outcome"] == "succeeded"
    assert receiver.received[-1].headers["X-Key"] == "k"


def test_check_now_asks_at_once(admin, operator, agent, receiver):
    started = abandoned(agent)
    path = f"operations/{started['id']}/check/"
    assert operator.post(path, 409)["code"] == "no_check"
    check = add_check(admin, receiver)
    work(agent, started)

    operator.post(path, 202)
    run_jobs()

    assert len(receiver.received) == 2
    admin.post(f"checks/{check['id']}/remove/")
    age(started, 100)
    assert work(agent, started)["next_check_at"] is None
    decide(operator, started, "failed")
    assert operator.post(path, 409)["code"] == "not_in_doubt"


def test_a_check_that_returns_after_a_decision_is_weighed_against_it(
    admin, operator, agent, receiver, monkeypatch
):
    receiver.answer = lambda _: (200, {"id": 7})
    add_check(admin, receiver)
    started, ask = abandoned(agent), running.ask

    def ask_slowly(*arguments, **options):
        looks = ask(*arguments, **options)
        decide(operator, started, "failed", allow_retry=True)
        return looks

    monkeypatch.setattr(running, "ask", ask_slowly)

    after = work(agent, started)

    assert (after["outcome"], after["retry_allowed"]) == ("conflict", False)


def resume(api, task, **body):
    return api.post(f"tasks/{task['id']}/resume-check/", **body)


def obstacles(api, task, **body):
    found = resume(api, task, **body)
    assert found["can_resume"] is (not found["obstacles"])
    return [obstacle["code"] for obstacle in found["obstacles"]]


def test_the_resume_check_names_what_stands_in_the_way(agent):
    task = new_task(agent, schema_version=2, next_action="Send the reply")
    assert obstacles(agent, task, schema_versions=[1, 2]) == []
    assert obstacles(agent, task, schema_versions=[1]) == ["schema"]
    assert resume(agent, task)["schema_condition"] == "unchecked"

    started = abandoned(agent, task_id="task-1")
    found = resume(agent, task)
    assert (found["status"], found["next_action"]) == ("waiting", "Send the reply")
    assert found["unresolved_operations"][0]["outcome"] == "unknown"
    assert obstacles(agent, task) == ["unresolved_operation"]

    report(agent, started, "succeeded")
    move(agent, task, "waiting", question="Send it?")
    assert obstacles(agent, task) == ["needs_person"]
    move(agent, task, "cancelled")
    assert obstacles(agent, task) == ["task_finished"]


def test_external_objects_are_current_only_if_their_check_says_so(admin, agent, receiver):
    orders = {
        "/1": (200, {"id": 1, "rev": 7}),
        "/2": (404, {}),
        "/3": (500, {}),
        "/4": (200, {"id": 4}),
    }
    receiver.answer = lambda asked: orders[asked.path]
    add_check(admin, receiver, action="order", path="/{id}", version_field="rev")
    refs = [
        ("order", "1", "7", "current", None),
        ("order", "1", None, "current", None),
        ("invoice", "1", "7", "unchecked", "no_check"),
        ("order", "3", "7", "unchecked", "status"),
        ("order", "4", "7", "unchecked", "no_field"),
        ("order", "1", "6", "changed", None),
        ("order", "2", "7", "gone", None),
    ]
    given = [{"kind": kind, "id": id, "version": version} for kind, id, version, *_ in refs]
    task = new_task(agent, external_refs=given)

    found = resume(agent, task)["external_objects"]

    columns = ("kind", "id", "version", "condition", "why_unchecked")
    assert [tuple(state[name] for name in columns) for state in found] == refs
    assert obstacles(agent, task) == ["object_gone", "object_changed"]
    assert obstacles(agent, new_task(agent, "task-2", external_refs=given[:5])) == []
